import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, renameSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { fileURLToPath } from 'node:url';
import { Likeness } from '../../server/src/features/replay/likeness.ts';
import { afterTest } from '../support/cleanup.ts';
import { cairn } from '../support/cli.ts';
import { openLab, shareHost, watch } from '../support/lab.ts';
import { call, calls } from '../support/model-server.ts';
import { findProgram, needs } from '../support/programs.ts';
import { openTerminal } from '../support/tmux.ts';

const shell = (command, more) => calls(call('run_command', { command, ...more }));
const write = (path, content) => calls(call('write_file', { path, content }));
const edit = (path, old_text, new_text) => calls(call('edit_file', { path, old_text, new_text }));

async function record(lab, ...replies) {
  lab.model.script(...replies, 'Done.');
  const { outcome, sessionId } = await lab.run({ approveAll: true });
  assert.equal(outcome, 'completed');
  return sessionId;
}

async function replay(lab, id, ...flags) {
  const { status, stdout, stderr } = await cairn(lab, ['sessions', 'replay', id, '--json', ...flags]);
  assert.ok(stdout, stderr);
  return { status, ...JSON.parse(stdout) };
}

function plansIn(lab) {
  const db = new DatabaseSync(join(lab.home, 'cairn.db'), { readOnly: true });
  const rows = db.prepare('SELECT id FROM replays').all();
  db.close();
  return rows;
}

const verdict = ({ status, same, recalled, difference }) => [status, same, recalled, difference?.diff];

describe('a replay', () => {
  needs('bwrap', 'tmux');
  shareHost();

  it('runs every prompt from the starting files, with no model, and leaves nothing behind', async () => {
    const lab = await openLab({
      ownHome: true,
      files: { 'a.txt': 'a\n', 'node_modules/m': 'm\n', '.gitignore': 'node_modules\n' },
    });
    execFileSync('git', ['init', '-q'], { cwd: lab.folder });
    const id = await record(lab, edit(lab.path('a.txt'), 'a', 'b'), shell(`echo c >> ${lab.path('a.txt')}; pwd`));
    lab.model.script(shell('cat a.txt node_modules/m; git status --short; false'), 'Again.');
    await cairn(lab, ['run', 'More', '--yes', '--session', id]);
    lab.write({ 'a.txt': 'mine\n' });
    writeFileSync(join(lab.home, 'config.yaml'), '');

    const { status, stdout } = await cairn(lab, ['sessions', 'replay', id, '--yes']);
    assert.deepEqual([status, stdout, lab.read('a.txt')], [0, 'No difference in 3 tool results.\n', 'mine\n']);
    const { items } = await lab.connect().call('session/list', {});
    assert.deepEqual([items.length, plansIn(lab)], [1, []]);
  });

  it('stops at the first result that differs, with a diff', async () => {
    const lab = await openLab();
    const id = await record(lab, shell('echo same'), shell('echo $WORD'), shell('echo $WORD $WORD'));
    const { status, stdout } = await cairn(lab, ['sessions', 'replay', id, '--yes'], { variables: { WORD: 'new' } });
    assert.equal(status, 1);
    assert.match(stdout, /^After 1 tool result as recorded, this differs: run_command echo \$WORD \(/);
    assert.match(stdout, /\n-\[No output\]\n\+new\n$/);
  });

  it('asks without --yes, and keeps to its copy under the next host', async () => {
    const lab = await openLab({ files: { 'a.txt': 'a\n' } });
    const id = await record(lab, edit(lab.path('a.txt'), 'a', 'aa'));
    const { status, wait, sessionId } = await replay(lab, id);
    const copied = fileURLToPath(wait.change.uri);
    assert.deepEqual([status, readFileSync(copied, 'utf8')], [3, 'a\n']);
    await lab.killHost();
    assert.equal((await cairn(lab, ['approve', wait.id])).status, 0);
    assert.deepEqual(verdict(await replay(lab, sessionId)), [0, 1, 0, undefined]);
    assert.deepEqual([existsSync(copied), lab.read('a.txt')], [false, 'aa\n']);
  });

  it('asks on a terminal, where an abort ends the later prompts too', async () => {
    const lab = await openLab();
    const id = await record(lab, write('one', '1'), write('two', '2'));
    lab.model.script(write('three', '3'), 'Again.');
    await cairn(lab, ['run', 'More', '--yes', '--session', id]);
    const terminal = openTerminal(lab, `cairn sessions replay ${id}`);
    await terminal.shows('Approve?');
    terminal.type('y');
    await terminal.shows('b/two');
    terminal.type('q');
    assert.doesNotMatch(await terminal.shows('status 130.'), /three/);
    assert.deepEqual(plansIn(lab), []);
  });

  it("repeats the user's part: a plan, an answer, an amendment, a denial and steering", async () => {
    const lab = await openLab({ files: { 'a.txt': 'a\n' } });
    const question = calls(call('ask_user', { question: 'Which?' }));
    lab.model.script(write('early', 'x'), question, 'The plan.', edit('a.txt', 'a', 'b'), shell('touch no'));
    lab.model.script(shell('cat a.txt; ls'), 'Done.');
    const { client, runId, sessionId, stop, answer } = await lab.start({ session: { mode: 'plan' } });
    let { wait } = await answer((await stop()).wait, 'approve', { text: 'That.' });
    ({ wait } = await answer(wait, 'approve'));
    ({ wait } = await answer(wait, 'approve', { content: 'amended\n' }));
    await client.call('run/steer', { runId, text: 'Be quick.' });
    ({ wait } = await answer(wait, 'deny', { reason: 'No.' }));
    assert.equal((await answer(wait, 'approve')).outcome, 'completed');

    const started = await client.call('session/replay', { sessionId, approveAll: true });
    await client.call('run/wait', { runId: started.runIds[0] });
    const texts = async (id) => (await watch(client, id).until(() => true)).items.map(({ text }) => text);
    assert.deepEqual(await texts(started.sessionId), await texts(sessionId));
    const { outcome, same, recalled } = await client.call('replay/wait', { sessionId: started.sessionId });
    assert.deepEqual([outcome, same, recalled], ['completed', 3, 2]);
  });

  it('follows the new names of output files and background commands', async () => {
    const lab = await openLab();
    lab.model.script(shell('seq 20000'), shell('echo up; sleep 60', { background: true }), 'Started.');
    const { sessionId } = await lab.run({ approveAll: true });
    const [long, started] = lab.model.toolResults();
    const path = /is in (.*)\]/.exec(long)[1];
    const id = /bg_\w+/.exec(started)[0];
    lab.model.script(calls(call('read_file', { path, limit: 2 })), calls(call('stop_command', { id })), 'Done.');
    await cairn(lab, ['run', 'More', '--yes', '--session', sessionId]);
    assert.deepEqual(verdict(await replay(lab, sessionId, '--yes')), [0, 4, 0, undefined]);
  });

  it('takes network results from the record', async () => {
    let requests = 0;
    const server = createServer((_, response) =>
      response.setHeader('content-type', 'text/plain').end(`n${++requests}`),
    );
    await once(server.listen(0, '127.0.0.1'), 'listening');
    afterTest(() => server.close().closeAllConnections());
    const url = `http://127.0.0.1:${server.address().port}/`;
    const lab = await openLab({ replies: [calls(call('web_fetch', { url })), 'Done.'] });
    const { stop, answer, sessionId } = await lab.start();
    await answer((await stop()).wait, 'approve');
    assert.deepEqual([...verdict(await replay(lab, sessionId, '--yes')), requests], [0, 0, 1, undefined, 1]);
  });

  it('maps the paths of a folder that was renamed', async () => {
    const lab = await openLab({ files: { 'a.txt': 'a\n' } });
    const id = await record(lab, edit(lab.path('a.txt'), 'a', 'b'), shell(`cd ${lab.folder} && cat a.txt && pwd`));
    const moved = { ...lab, folder: join(lab.scratch, 'renamed') };
    renameSync(lab.folder, moved.folder);
    mkdirSync(lab.folder);
    lab.write({ 'a.txt': 'a stranger\n' });
    assert.deepEqual(verdict(await replay(moved, id, '--yes')), [0, 2, 0, undefined]);
    assert.equal(lab.read('a.txt'), 'a stranger\n');
  });

  it('maps the paths of an imported session, and starts from the folder with its changes taken back', async () => {
    const lab = await openLab({ files: { 'a.txt': 'a\n' } });
    const id = await record(lab, edit(lab.path('a.txt'), 'a', 'b'), shell(`cd ${lab.folder} && cat a.txt && pwd`));
    lab.write({ 'a.txt': 'a stranger\n' });
    const { stdout: input } = await cairn(lab, ['sessions', 'export', id, '--format', 'json']);
    const other = await openLab({ files: { 'a.txt': 'b\n' } });
    const imported = JSON.parse((await cairn(other, ['sessions', 'import', '--json'], { input })).stdout);
    const result = await replay(other, imported.id, '--yes');
    assert.deepEqual(verdict(result), [0, 2, 0, undefined]);
    assert.match(result.notes.join(), /no checkpoint/);
    assert.deepEqual([lab.read('a.txt'), other.read('a.txt')], ['a stranger\n', 'b\n']);
  });

  it('overlooks how long a test run took', async () => {
    const lab = await openLab({ files: { 'a.test.js': "require('node:test')('passes', () => {});" } });
    const id = await record(lab, shell('node --test'));
    assert.deepEqual(verdict(await replay(lab, id, '--yes')), [0, 1, 0, undefined]);
  });

  it('takes a masked result as the same, and refuses a redacted session', async () => {
    const lab = await openLab({ files: { 'a.txt': 'DB_PASSWORD=correcthorse\n' } });
    const id = await record(lab, shell('cat a.txt'));
    async function imported(...flags) {
      const { stdout: input } = await cairn(lab, ['sessions', 'export', id, '--format', 'json', ...flags]);
      return JSON.parse((await cairn(lab, ['sessions', 'import', '--json'], { input })).stdout).id;
    }
    assert.deepEqual(verdict(await replay(lab, await imported(), '--yes')), [0, 1, 0, undefined]);
    assert.match((await cairn(lab, ['sessions', 'replay', await imported('--redact-args')])).stderr, /redacted/);
  });

  it('refuses to write outside its copy, also through a link', async () => {
    for (const path of ['outside/x', 'project/link/x']) {
      const lab = await openLab();
      writeFileSync(join(lab.scratch, 'x'), 'a');
      mkdirSync(join(lab.scratch, 'outside'));
      renameSync(join(lab.scratch, 'x'), join(lab.scratch, 'outside/x'));
      symlinkSync('../outside', lab.path('link'));
      const id = await record(lab, edit(join(lab.scratch, path), 'a', 'aa'));
      writeFileSync(join(lab.scratch, 'outside/x'), 'a');
      const { status } = await replay(lab, id, '--yes');
      assert.deepEqual([status, readFileSync(join(lab.scratch, 'outside/x'), 'utf8')], [1, 'a']);
    }
  });

  it('sandboxes a command that asked not to be', async () => {
    const lab = await openLab();
    writeFileSync(lab.path('where'), lab.folder);
    const id = await record(lab, shell('echo x >> "$(cat where)/log"', { unsandboxed: true }));
    assert.deepEqual([(await replay(lab, id, '--yes')).status, lab.read('log')], [1, 'x\n']);
  });

  it('says so where there is no sandbox, and then has no link that leads out', async () => {
    const lab = await openLab({ ownHome: true, files: { 'd/log': '' } });
    const bin = join(lab.scratch, 'bin');
    mkdirSync(bin);
    symlinkSync(findProgram('git'), join(bin, 'git'));
    symlinkSync(lab.path('d'), lab.path('own'));
    symlinkSync(lab.scratch, lab.path('out'));
    const id = await record(lab, shell('echo x >> own/log; echo x >> ~/project/d/log'), shell('echo x >> out/log'));
    const result = await replay({ ...lab, variables: { ...lab.variables, PATH: bin } }, id, '--yes');
    assert.match(result.notes.join(), /cannot be sandboxed/);
    assert.deepEqual([result.status, result.same], [1, 1]);
    assert.deepEqual([lab.read('d/log'), lab.read('out/log')], ['x\nx\n', 'x\n']);
  });

  it("maps the real folder's path in its dependencies, with a sandbox or without", async () => {
    const lab = await openLab({ files: { '.gitignore': '.venv\n' } });
    lab.write({ '.venv/bin/activate': `VIRTUAL_ENV="${lab.path('.venv')}"\n` });
    const bin = join(lab.scratch, 'bin');
    mkdirSync(bin);
    symlinkSync(findProgram('git'), join(bin, 'git'));
    const id = await record(lab, shell('. .venv/bin/activate; echo x >> $VIRTUAL_ENV/f'));
    for (const PATH of [lab.variables.PATH, bin]) {
      const result = await replay({ ...lab, variables: { ...lab.variables, PATH } }, id, '--yes');
      assert.deepEqual([verdict(result), lab.read('.venv/f')], [[0, 1, 0, undefined], 'x\n']);
    }
  });

  it('is an ordinary session from the moment that it is back in the real folder, and rewinds nothing there', async () => {
    const lab = await openLab();
    const id = await record(lab, write('b.txt', 'b\n'));
    lab.model.script(write('b.txt', 'b\n'), 'Mine.', write('../outside.txt', 'x'), 'Done.');
    const client = lab.connect();
    const { sessionId } = await client.call('session/replay', {
      sessionId: id,
      model: 'local/other',
      approveAll: true,
    });
    const over = client.call('replay/wait', { sessionId });
    while ((await client.call('session/get', { sessionId })).workspace !== lab.workspace);
    const { runId } = await client.call('run/start', { sessionId, prompt: 'More.', approveAll: true });
    await Promise.all([over, client.call('run/wait', { runId })]);
    assert.equal(lab.read('../outside.txt'), 'x');

    const { items } = await client.call('session/subscribe', { sessionId });
    await client.call('session/rewind', { sessionId, to: items[0].id });
    assert.equal(lab.read('b.txt'), 'b\n');
  });

  it('sends the prompts to another model, as a fork that works in a copy', async () => {
    const lab = await openLab({ files: { 'a.txt': 'a\n' } });
    const id = await record(lab, edit('a.txt', 'a', 'b'));
    lab.model.script(edit(lab.path('a.txt'), 'a', 'c'), shell('cat a.txt'), 'Mine.');
    const { status, text, sessionId } = await replay(lab, id, '--yes', '--model', 'local/other');
    assert.deepEqual([status, text, lab.model.toolResults().at(-1), lab.read('a.txt')], [0, 'Mine.', 'c', 'b\n']);
    const { parentId, model, workspace } = await lab.connect().call('session/get', { sessionId });
    assert.deepEqual([parentId, model, workspace], [id, 'local/other', lab.workspace]);
  });

  it("overlooks the editor's remarks and the copy's path, and nothing like them", () => {
    const likeness = new Likeness('/work/app', '/tmp/r/app', ['/old'], '/work');
    const isSame = (a, b) =>
      new Set(likeness.pair({ status: 'done', text: a }, { status: 'done', text: b })).size === 1;
    assert.ok(isSame('Edited /old/a.\nThe editor shows new errors:\na:1: no', 'Edited /tmp/r/app/a.'));
    assert.ok(!isSame('/work/app2', '/tmp/r/app2'));
    assert.ok(!isSame('took 1 ms', 'took 2 ms'));
    assert.deepEqual(likeness.translate({ command: 'cc -I/old "$HOME/app" /my/old /older', content: '/old' }), {
      command: 'cc -I/tmp/r/app "/tmp/r/app" /my/old /older',
      content: '/old',
    });
  });
});
