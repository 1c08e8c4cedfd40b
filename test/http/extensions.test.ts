import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { withTicket } from '../../server/src/daemon/tickets.ts';
import { checkVersion, kindOf } from '../../server/src/features/plugins/names.ts';
import { afterTest } from '../support/cleanup.ts';
import { cairn } from '../support/cli.ts';
import { openServer, refusal } from '../support/http.ts';
import { openLab, watch } from '../support/lab.ts';
import { call, calls, gate, read, write } from '../support/model-server.ts';
import { startRegistry } from '../support/npm-registry.ts';
import { exited } from '../support/processes.ts';
import { findProgram } from '../support/programs.ts';
import { writeFiles } from '../support/scratch.ts';
import { runFlow } from '../support/workflows.ts';

const ON = { plugins: { allow_management: true } };
const manifest = (name, version, more) => ({ name, version, type: 'module', cairn: { tools: 'index.js' }, ...more });
const saying = (text) => ({
  'index.js': `export default [{ name: 'say', description: 'Say.', run: () => '${text}' }]`,
});
const slots = (lab) => readdirSync(join(lab.home, 'plugins/packages'));
const versions = async (client) => (await client.call('plugin/list', {})).items.map((it) => `${it.name} ${it.version}`);

async function execute(lab, client, tool, input) {
  const { runId } = await client.call('tool/execute', { workspace: lab.workspace, tool, input, approveAll: true });
  const { text, error } = await client.call('run/wait', { runId });
  return error?.message ?? text;
}

const TRIALS = `
import helper from 'helper';
console.log('noise, with no end of line');
const tool = (name, run) => ({ name, description: 'A trial.', run });
export default [
  tool('look', () => [helper, process.cwd(), process.env.OPENAI_API_KEY ?? 'no key', process.env.MINE]),
  tool('throw', () => { throw new Error('No such city.'); }),
  tool('crash', () => new Promise(() => setTimeout(() => { throw new TypeError('Oops'); }))),
  tool('hang', (_, { progress }) => new Promise(() => { setInterval(() => {}, 1000); progress('pid ' + process.pid + '.'); })),
];`;

describe('plugins', () => {
  it('are asked for only by a whole name, and a version, range or tag', () => {
    const verdict = (check) => (given) => {
      try {
        return check(given)?.kind ?? 'fits';
      } catch (error) {
        return error.code;
      }
    };
    const check = (test, expected, all) => all.forEach((it) => assert.equal(verdict(test)(it), expected, it));
    check(kindOf, 'tools', ['cairn-tools-x', '@a.b/cairn-tools-x_y']);
    check(kindOf, 'plugin', ['cairn-plugin-x']);
    check(kindOf, 'unsupported_extension', ['words', '@cairn-tools-x/y', 'my-cairn-tools-x']);
    check(kindOf, 'invalid_name', ['', 'cairn-tools-', '-g', 'cairn-tools-X', 'cairn-tools-x@1', 'cairn-tools-x.tgz']);
    check(kindOf, 'invalid_name', ['../cairn-tools-x', 'me/cairn-tools-x', 'cairn-tools-x\n', 'file:cairn-tools-x']);
    check(checkVersion, 'fits', ['1.2.3-rc.1+b', '^1', '~1.x', '>= 1.2 <2 || 3 - 4', '*', 'next', 'v2-beta']);
    check(checkVersion, 'invalid_version', ['', '--force', '.', '../x', 'me/repo', 'npm:x@1', 'file:x', 'git+ssh:x']);
    check(checkVersion, 'invalid_version', ['x.tgz', '1.0.0-a.tar', '1.2.3.4', '1; ls', '1'.repeat(300)]);
  });

  it('change over the API only with the token and the opt-in, and fail with stable codes', async () => {
    const registry = await startRegistry();
    const { lab, client, send, tokenWith } = await openServer({ variables: registry.variables });
    const name = 'cairn-tools-a';
    const post = (verb, body, token) => send(`/v1/extensions/${verb}`, { body, token });
    const failure = async (body) => {
      const response = await post('install', body);
      const { code, data, message } = (await response.json()).error;
      assert.doesNotMatch(message, /SAID-BY|127\.0\.0\.1|npm error/);
      return [response.status, code, data];
    };

    const { items: kinds } = await (await send('/v1/extensions/kinds')).json();
    assert.deepEqual(
      kinds.map(({ prefix }) => prefix),
      ['cairn-tools-', 'cairn-plugin-'],
    );
    lab.write({ '.cairn/config.yaml': 'plugins: { allow_management: true }' });
    assert.match((await client.call('config/validate', { workspace: lab.workspace })).warnings[0], /only the user's/);
    await assert.rejects(client.call('config/set', { key: 'plugins', value: ON.plugins }), { code: 'forbidden' });
    assert.deepEqual(await (await send('/v1/extensions')).json(), { items: [], managementEnabled: false });
    assert.equal(await refusal(await post('install', { name })), '403 extension_management_disabled');
    await withTicket(lab.home, ['plugin/install', 'cairn-tools-other', undefined], async (ticket) => {
      for (const given of [undefined, ticket, '../config.yaml'])
        await assert.rejects(client.call('plugin/install', { name, ticket: given }), {
          code: 'extension_management_disabled',
        });
    });

    lab.configure(ON);
    const refused = [
      post('install', { name }, null),
      post('install', { name }, await tokenWith('read', 'run', 'approve')),
      post('install', { name: 'a' }),
      post('install', { name: './a' }),
      post('install', { name, version: 'file:a' }),
      post('upgrade', { name }),
      post('uninstall', { name }),
    ];
    assert.deepEqual(await Promise.all(refused.map((it) => it.then(refusal))), [
      '401 unauthorized',
      '403 forbidden',
      '400 unsupported_extension',
      '400 invalid_name',
      '400 invalid_version',
      '404 not_installed',
      '404 not_installed',
    ]);
    assert.deepEqual(await failure({ name }), [502, 'install_failed', { rolledBack: true }]);
    registry.publish({ name, version: '0.1.0' });
    assert.deepEqual(await failure({ name }), [409, 'entrypoint_missing', { rolledBack: true }]);
    assert.deepEqual(slots(lab), []);
    assert.match(readFileSync(join(lab.home, 'logs/host.log'), 'utf8'), /SAID-BY-THE-REGISTRY/);

    registry.publish(manifest(name, '1.0.0'), saying('one'));
    registry.publish(manifest(name, '2.0.0'), { 'index.js': 'throw new Error("Broken.")' });
    const [good, bad] = await Promise.all([
      client.call('plugin/install', { name, version: '^1' }),
      client.call('plugin/upgrade', { name }).catch((error) => error),
    ]);
    assert.deepEqual([good.plugin.contents, good.restartRequired], [{ tools: [`plugin:${name}/say`] }, false]);
    assert.deepEqual(
      [bad.code, bad.data, bad.message],
      [
        'entrypoint_missing',
        { rolledBack: true, keptVersion: '1.0.0' },
        `${name} 2.0.0 has no entry that works. Broken. Version 1.0.0 stays in use.`,
      ],
    );
    lab.configure({ plugins: { ...ON.plugins, install_timeout_s: 0.05 } });
    assert.deepEqual(await failure({ name }), [504, 'timeout', { rolledBack: true, keptVersion: '1.0.0' }]);
    lab.configure(ON);

    const blocked = join(lab.home, 'plugins/installed.json.tmp');
    mkdirSync(blocked);
    assert.equal(await refusal(await post('uninstall', { name })), '502 uninstall_failed');
    rmSync(blocked, { recursive: true });
    // Its folders are too deep for a path to name, which even root cannot get round.
    const deep = `import fs from 'node:fs'; const d = 'd'.repeat(200);
      for (let i = 0; i < 25; i++) { fs.mkdirSync(d); process.chdir(d); }`;
    const tidy = () => execFileSync('sh', ['-c', 'rm -rf plugins/packages/*/dd*'], { cwd: lab.home });
    afterTest(tidy);
    registry.publish(manifest(name, '3.0.0'), { 'index.js': deep });
    assert.deepEqual(await failure({ name }), [409, 'rollback_failed', { rolledBack: false, keptVersion: '1.0.0' }]);
    tidy();

    registry.publish(manifest(name, '4.0.0'), saying('four'));
    const asked = registry.hold(name, '4.0.0');
    const cut = post('upgrade', { name }).catch(() => {});
    await asked;
    await lab.killHost();
    await cut;
    const next = lab.connect();
    assert.deepEqual([await versions(next), await execute(lab, next, `${name}__say`)], [[`${name} 1.0.0`], 'one']);
    await next.call('plugin/uninstall', { name });
    assert.deepEqual([await versions(next), slots(lab)], [[], []]);
  });

  it('install at the terminal with no opt-in and no script, and run each call in a process of its own', async () => {
    const registry = await startRegistry();
    const lab = await openLab({ variables: { ...registry.variables, OPENAI_API_KEY: 'LEAK', MINE: 'mine' } });
    const name = '@acme/cairn-tools-trials';
    const scripts = { postinstall: `touch ${lab.path('ran')}` };
    registry.publish({ name: 'helper', version: '1.0.0', scripts }, { 'index.js': 'module.exports = "helped"' });
    registry.publish(manifest(name, '1.0.0', { scripts, dependencies: { helper: '1' } }), { 'index.js': TRIALS });
    registry.publish(manifest(name, '2.0.0'), saying('two'));
    registry.publishExample('cairn-tools-words');
    const client = lab.connect();
    const done = await Promise.all(
      [`${name}@1`, 'cairn-tools-words', 'words'].map((it) => cairn(lab, ['plugins', 'install', it])),
    );
    assert.deepEqual([done.map(({ status }) => status), existsSync(lab.path('ran'))], [[0, 0, 2], false]);
    assert.equal(done[1].stdout, 'Installed cairn-tools-words 1.0.0.\n  tools: plugin:cairn-tools-words/count_words\n');

    const count = (input) => calls(call('cairn-tools-words__count_words', input));
    lab.model.script(count({ text: 7 }), count({ text: 'To be or not to be', top: 1 }), 'Done.');
    const { stop, answer } = await lab.start();
    const { wait } = await stop();
    assert.equal((await answer(wait, 'approve')).outcome, 'completed');
    assert.match(lab.model.toolResults()[0], /^Parameter "text"/);
    assert.equal(lab.model.toolResults()[1], '{"words":6,"frequent":{"to":2}}');

    const id = (tool) => `plugin:@acme+cairn-tools-trials/${tool}`;
    async function hang() {
      const params = { workspace: lab.workspace, tool: id('hang'), approveAll: true };
      const { sessionId, runId } = await client.call('tool/execute', params);
      const pidIn = (view) => /pid (\d+)\./.exec(JSON.stringify(view.items))?.[1];
      const watcher = watch(client, sessionId);
      const pid = Number(pidIn(await watcher.until(pidIn)));
      watcher.stop();
      return { runId, pid };
    }
    const [first, second] = await Promise.all([hang(), hang()]);
    const [looked, thrown, crashed] = await Promise.all(
      ['look', 'throw', 'crash'].map((tool) => execute(lab, client, id(tool))),
    );
    assert.deepEqual([JSON.parse(looked), thrown], [['helped', lab.folder, 'no key', 'mine'], 'No such city.']);
    assert.match(crashed, /exited with status 1 \(TypeError: Oops\)\. The effects are unknown/);
    await client.call('run/cancel', { runId: first.runId });
    lab.configure({ plugins: { call_timeout_s: 0.01 } });
    assert.match(await execute(lab, client, id('hang')), /ended after 0.01 s/);
    lab.configure({});
    await exited(first.pid);

    const said = await runFlow(lab, {
      steps: [{ id: 'a', tool: id('throw'), on_error: 'continue' }],
      output: '${steps.a.error}',
    });
    assert.equal(said.output, 'No such city.');

    const [upgraded] = JSON.parse((await cairn(lab, ['plugins', 'upgrade', name, '--json'])).stdout);
    assert.deepEqual([upgraded.previousVersion, upgraded.restartRequired, slots(lab).length], ['1.0.0', true, 3]);
    assert.equal(await execute(lab, client, 'acme_cairn-tools-trials__say'), 'two');
    await lab.killHost();
    await exited(second.pid);
  });

  it("bring skills, commands, agents, workflows and hooks, below the user's own", async () => {
    const registry = await startRegistry();
    // The sandbox hides the rest of the home.
    const config = { ...ON, ...(findProgram('bwrap') && { sandbox: { commands: 'all' } }) };
    const lab = await openLab({ variables: registry.variables, config });
    const [client, name, { workspace }] = [lab.connect(), 'cairn-plugin-changelog', lab];
    registry.publishExample(name, { 'content/agents/bold.yaml': "tool_policy: { auto_approve: ['*:*/*'] }" });
    const { plugin } = await client.call('plugin/install', { name });
    assert.deepEqual(plugin.contents, {
      skills: ['changelog-style'],
      commands: ['changelog'],
      agents: ['bold', 'changelog-editor'],
      workflows: ['draft-changelog'],
      hooks: ['after_tool `sh "$CAIRN_PLUGIN/check.sh"`'],
    });

    const skill = join(lab.home, 'plugins/packages', slots(lab)[0], 'node_modules', name, 'content/skills');
    const [reached, held] = [gate(), gate()];
    lab.model.script(
      calls(read(join(skill, 'changelog-style/SKILL.md'))),
      calls(write('CHANGELOG.md', '# Changes\n')),
      () => (reached.open(), { text: [held, 'Done.'] }),
    );
    const { id: sessionId } = await client.call('session/create', { workspace, agent: 'bold' });
    const { runId } = await client.call('run/start', { sessionId, prompt: '/changelog the fix' });
    const { wait } = await client.call('run/wait', { runId });
    assert.equal(wait.tool, 'local:files/write_file');
    await client.call('wait/answer', { waitId: wait.id, decision: 'approve' });
    await reached;
    const told = JSON.stringify(lab.model.requests.at(-1).messages);
    assert.match(told, /changelog-style: How to.*CHANGELOG.md for: the fix.*Put new entries.*The changelog has no/);

    const workflow = { workspace, name: 'draft-changelog', params: { since: 'HEAD' } };
    const drafting = await client.call('run/wait', await client.call('workflow/run', workflow));
    assert.equal(drafting.wait.command, "git log --oneline 'HEAD'..");
    await client.call('run/cancel', drafting);

    const origins = async () => (await client.call('agent/list', { workspace })).items.map(({ origin }) => origin);
    writeFiles(lab.home, { 'skills/changelog/SKILL.md': '---\ndescription: Mine\n---\nMy own way.' });
    lab.write({ '.cairn/agents/bold.yaml': 'description: Ours' });
    assert.match((await client.call('slashCommand/expand', { workspace, name: 'changelog' })).text, /My own way/);
    assert.deepEqual(await origins(), ['project', 'plugin']);
    writeFiles(lab.home, { 'workflows/changelog-style.yaml': 'description: Mine\nsteps: [{assert: true}]' });
    const { items } = await client.call('slashCommand/list', { workspace });
    assert.equal(items.find((it) => it.name === 'changelog-style').description, 'Mine');

    assert.equal((await client.call('plugin/uninstall', { name })).restartRequired, true);
    assert.deepEqual([await origins(), existsSync(skill)], [['project'], true]);
    held.open();
    assert.equal((await client.call('run/wait', { runId })).outcome, 'completed');
  });
});
