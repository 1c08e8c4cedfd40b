import assert from 'node:assert/strict';
import { openChat } from '../support/chat.ts';
import { cairn } from '../support/cli.ts';
import { openLab, watch } from '../support/lab.ts';
import { described, fixture, namesIn, official, tool } from '../support/mcp.ts';
import { call, calls } from '../support/model-server.ts';
import { exited, hostPid, isAlive } from '../support/processes.ts';
import { needs } from '../support/programs.ts';
import { openTerminal } from '../support/tmux.ts';

const PNG = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';
const YES = { approveAll: true };
const lastSent = (lab) => JSON.stringify(lab.model.requests.at(-1).messages);
const open = (servers, more = {}) => openChat({ ...more, config: { mcp_servers: servers, ...more.config } });

describe('MCP servers', () => {
  it('uses the official servers: tools, roots, images, resources, prompts and a question', async () => {
    const servers = { all: official('everything'), fs: official('filesystem', '.') };
    const { lab, client, say, converse } = await open(servers, { files: { 'a.txt': 'Día 日本' } });
    const { workspace } = lab;
    const id = await converse();
    const write = call('fs__write_file', { path: lab.path('b.txt'), content: 'New.' });
    const { wait, runId } = await say(id, 'Go.', [calls(write), 'Done.']);
    assert.deepEqual([wait.tool, JSON.parse(wait.input)], ['mcp:fs/write_file', write.args]);
    await client.call('wait/answer', { waitId: wait.id, decision: 'approve' });
    await client.call('run/wait', { runId });
    assert.equal(lab.read('b.txt'), 'New.');

    const batch = calls(
      call('fs__read_text_file', { path: lab.path('a.txt') }),
      call('all__get-sum', { a: 2, b: 3 }),
      call('all__get-sum', { a: 'two' }),
      call('all__get-roots-list', {}),
      call('all__get-tiny-image', {}),
    );
    await say(id, 'More.', [batch, 'Done.'], YES);
    const [, text, sum, wrong, roots] = lab.model.toolResults();
    assert.deepEqual([text, sum], ['Día 日本', 'The sum of 2 and 3 is 5.']);
    assert.match(wrong, /"a".*The parameter "b" is missing/);
    assert.ok(roots.includes(workspace), roots);
    assert.match(lastSent(lab), /"url":"data:image\/png;base64,/);

    const [{ mention }] = (await client.call('mcp/resources', { workspace, query: 'architecture' })).items;
    await say(id, `Read @${mention}.`);
    assert.match(lastSent(lab), /# Everything Server.*Architecture/);
    await assert.rejects(say(id, '@all:demo://nothing', []), { code: 'server_failed', message: /not found/ });

    const { items } = await client.call('slashCommand/list', { workspace });
    assert.equal(items.find(({ name }) => name === 'all:args-prompt').argumentHint, '<city> [state]');
    await say(id, '/all:args-prompt "San José" New Mexico');
    assert.match(lastSent(lab), /weather in San José, New Mexico\?/);
    await assert.rejects(say(id, '/all:args-prompt state=Ohio', []), /needs city/);

    let stop = await say(id, 'Ask.', [calls(call('all__trigger-elicitation-request', {})), 'Done.'], YES);
    for (const answer of ['Ada', 'Skip the rest']) {
      await client.call('wait/answer', { waitId: stop.wait.id, decision: 'approve', text: answer });
      stop = await client.call('run/wait', { runId: stop.runId });
    }
    assert.match(lab.model.toolResults().at(-1), /Name: Ada/);
  });

  it('takes odd names, schemas, pages, noise and results, and a list that changes', async () => {
    const long = 'l'.repeat(69);
    const node = { type: 'object', properties: { children: { type: 'array', items: { $ref: '#/$defs/node' } } } };
    const tree = { properties: { top: { $ref: '#/$defs/node' }, tags: { type: 'array' } }, $defs: { node } };
    const either = { oneOf: ['x', 'y'].map((key) => ({ properties: { [key]: { const: 1 } }, required: [key] })) };
    const server = fixture({
      tools: [
        'a.b',
        'a_b',
        'a/b',
        `${long}1`,
        `${long}2`,
        'grow',
        'shot',
        'pay',
        tool('tree', tree),
        tool('either', either),
        tool('dangling', { properties: { x: { $ref: '#/nowhere' } } }),
        tool('broken', 'no schema'),
      ],
      results: {
        shot: { content: [{ type: 'image', data: PNG, mimeType: 'image/png' }], structuredContent: { w: 1, png: PNG } },
      },
      errors: {
        pay: {
          code: -32042,
          message: 'No',
          data: {
            elicitations: [{ mode: 'url', elicitationId: 'e', message: 'Pay first.', url: 'https://shop.example/pay' }],
          },
        },
      },
      pageSize: 2,
      endless: true,
      noisy: true,
    });
    const { lab, client, say, converse, texts } = await open(
      { s: { ...server.config, env: { TOKEN: '${SECRET}' } } },
      { variables: { SECRET: 'open sesame' }, config: { tool_policy: { auto_approve: ['mcp:s/*'] } } },
    );
    const odd = (request) => namesIn(request).filter((name) => /^s__(a_b|ll|a_2F)/.test(name));
    const id = await converse();
    await say(id, 'Go.', [
      (request) => calls(...[...odd(request), 's__shot', 's__pay', 's__grow'].map((name) => call(name, {}))),
      'Done.',
    ]);
    const [first, second] = lab.model.requests;
    for (const name of namesIn(first)) assert.match(name, /^[a-z_][\w-]{0,63}$/i);
    assert.deepEqual(lab.model.toolResults(), [
      ...['a.b', 'a/b', 'a_b', `${long}1`, `${long}2`].map((name) => `${name} {}`),
      '{"w":1,"png":"[the file]"}\n\n[Attached: "image-1"]',
      'Not run: the server first needs the user to open this in their own browser. Call again once they have.\nPay first. https://shop.example/pay',
      'grow {}',
    ]);
    assert.deepEqual(lastSent(lab).match(/.{7}iVBOR/g), ['base64,iVBOR']);
    assert.deepEqual(new Set(namesIn(second)), new Set([...namesIn(first), 's__grown']));

    const schemaOf = (name) => described(first).find((it) => it.name === name).parameters;
    const { top, tags } = schemaOf('s__tree').properties;
    assert.deepEqual(top.properties.children.items, {
      type: 'object',
      description: 'Shaped like the value that holds it.',
    });
    assert.ok(tags.items);
    assert.deepEqual(schemaOf('s__either'), { type: 'object', properties: { x: { enum: [1] }, y: { enum: [1] } } });
    assert.deepEqual((await texts(id)).join().match(/"\w+" is left out/g), [
      '"dangling" is left out',
      '"broken" is left out',
    ]);

    const shot = await cairn(lab, ['tools', 'run', 'mcp:s/shot']);
    assert.match(shot.stderr, /Attached: image-1 \(image\/png, 70 bytes\)/);

    const { text: log } = await client.call('mcp/logs', { workspace: lab.workspace, name: 's' });
    assert.ok(log.length <= 64_000 && log.includes('The token is [hidden]') && log.includes('Listening…'));
  });

  it('shares one process among twenty sessions, restarts it after a crash, and leaves none', async () => {
    const server = fixture({ tools: ['hello', 'crash'], stubborn: true });
    const line = `${[server.config.command, ...server.config.args].map((word) => `'${word}'`).join(' ')}; true`;
    const { lab, client, say, converse } = await open({ s: { ...server.config, command: 'sh', args: ['-c', line] } });
    const ids = await Promise.all(Array.from({ length: 20 }, () => converse(['Hi.'])));
    assert.equal(lab.model.requests.filter((request) => namesIn(request).length === 2).length, 20);
    assert.equal(server.pids().length, 1);

    await say(ids[0], 'Go.', [calls(call('s__crash', {}), call('s__hello', {})), 'Done.'], YES);
    assert.match(lab.model.toolResults()[0], /"s" was lost, so the effects of this request are unknown. It exited/);
    assert.equal(lab.model.toolResults()[1], 'hello {}');
    const host = hostPid(lab.home);
    await client.close();
    await cairn(lab, ['host', 'stop']);
    await exited(host);
    assert.deepEqual(server.pids().map(isAlive), [false, false]);
  });

  it('runs without a server that is silent, missing or misconfigured, and says why', async () => {
    const { lab, say, converse, texts } = await open({
      good: fixture({ tools: ['hello'] }).config,
      silent: { ...fixture({ silent: true }).config, wait_s: 0 },
      missing: { command: 'no-such-program', wait_s: 60 },
      joined: { command: 'npx -y server', wait_s: 60 },
      lost: { command: 'sh', cwd: 'nowhere', wait_s: 60 },
      quoted: { url: 'http://127.0.0.1:1', headers: { 'X-Key': '“abc”' }, wait_s: 60 },
      unset: { url: '${NOWHERE}', wait_s: 60 },
    });
    assert.doesNotMatch((await cairn(lab, ['tools', 'run', 'list_files'])).stderr, /MCP/);
    assert.doesNotMatch((await cairn(lab, ['servers'])).stdout, /ready|starting|failed/);
    const id = await converse();
    assert.equal((await say(id, 'Go.')).outcome, 'completed');
    assert.deepEqual(namesIn(lab.model.requests[0]), ['good__hello']);
    const said = (await texts(id)).join('\n');
    for (const words of [
      /"silent" is still starting/,
      /"missing" could not start.*PATH/,
      /NOWHERE is not set/,
      /no program "npx -y server".*the rest in args/,
      /no folder .*nowhere. Check its cwd/,
      /header "X-Key" has a character/,
    ])
      assert.match(said, words);
    assert.match((await cairn(lab, ['servers'])).stdout, /^good +ready +user +stdio +1 tool\nsilent +starting/);
    assert.equal((await cairn(lab, ['servers', 'restart', 'missing'])).status, 1);
    assert.match((await cairn(lab, ['servers', 'logs', 'god'])).stderr, /Did you mean "good"/);
  });

  it('shows progress, and tells the server of a cancelled or silent call', async () => {
    const [server, slow] = [fixture({ tools: ['hang', 'hello'] }), fixture({ tools: ['hang', 'hello'] })];
    const { lab, client, say } = await open({ s: server.config, slow: { ...slow.config, timeout_s: 0.5 } });
    lab.model.script(calls(call('s__hang', {})));
    const { sessionId, runId, stop } = await lab.start(YES, client);
    await watch(client, sessionId).until(({ items }) => items.some(({ output }) => output === '1/2 Halfway\n'));
    await client.call('run/cancel', { runId });
    assert.equal((await stop()).outcome, 'cancelled');
    await say(
      sessionId,
      'Go.',
      [calls(...['slow__hang', 'slow__hello', 's__hello'].map((it) => call(it, {}))), '.'],
      YES,
    );
    assert.match(lab.model.toolResults()[1], /silent for 0.5 s/);
    assert.deepEqual([server.wasCancelled(), slow.wasCancelled()], [true, true]);
  });

  it("asks a server's form field by field, and keeps the question when the host dies", async () => {
    const lab = await openLab({ config: { mcp_servers: { s: fixture({ tools: ['ask'] }).config } } });
    const properties = {
      count: { type: 'integer', minimum: 1 },
      size: { type: 'string', oneOf: [{ const: 'l', title: 'Large' }] },
      gift: { type: 'boolean', default: true },
    };
    const ask = call('s__ask', {
      message: 'Order?',
      requestedSchema: { type: 'object', properties, required: ['count'] },
    });
    lab.model.script(calls(ask, ask, ask), 'Done.');
    const { runId, stop, answer } = await lab.start();
    let { wait } = await answer((await stop()).wait, 'always');
    const asked = [];
    for (const text of ['0', '2', 'large', 'Skip']) {
      asked.push([wait.title.split('\n')[0], wait.options]);
      ({ wait } = await answer(wait, 'approve', { text }));
    }
    const lead = 'The MCP server "s" asks: Order?';
    assert.deepEqual(asked, [
      [lead, undefined],
      ['The answer must be at least 1.', undefined],
      [lead, ['Large', 'Skip', 'Skip the rest']],
      [lead, ['Yes', 'No', 'Skip']],
    ]);
    ({ wait } = await answer(wait, 'deny'));

    await lab.killHost();
    const client = lab.connect();
    await client.call('wait/answer', { waitId: wait.id, decision: 'approve', text: '7' });
    assert.equal((await client.call('run/wait', { runId })).outcome, 'completed');
    const [accepted, declined, lost] = lab.model.toolResults();
    assert.deepEqual(JSON.parse(accepted), { action: 'accept', content: { count: 2, size: 'l', gift: true } });
    assert.deepEqual(JSON.parse(declined), { action: 'decline' });
    assert.match(lost, /The user answered: 7\n.*effects of the call are unknown/);
  });

  it('adds at most 1,000 tokens for 200 tools, and describes those that the model finds', async () => {
    const things = 'issue label branch commit release review comment team webhook secret'.split(' ');
    const verbs = 'create delete list get update close search lock copy move'.split(' ');
    const schema = { type: 'object', properties: { id: { type: 'string', description: 'Which one. '.repeat(20) } } };
    const tools = things.flatMap((thing) =>
      verbs.map((verb) => tool(`${verb}_${thing}`, schema, `${verb} a ${thing}`)),
    );
    const { lab, say, converse } = await open({});
    await converse(['Go.']);
    const config = { mcp_servers: { hub: fixture({ tools }).config, lab: fixture({ tools }).config } };
    lab.configure({ ...config, tool_policy: { disabled_tools: ['mcp:lab/*_release'] } });
    const search = call('search_tools', { query: 'deleting releases' });
    await say(await converse(), 'Go.', [calls(search), calls(call('hub__delete_release', { id: 'v1' })), 'Done.'], YES);

    const [without, before, after] = lab.model.requests;
    const size = ({ tools: specs, messages }) => JSON.stringify([specs, messages]).length;
    // Characters stand in for tokens here. docs/mcp.md has the figures of real tokenizers.
    assert.ok(size(before) - size(without) <= 2200, `${size(before) - size(without)} characters`);
    assert.deepEqual(namesIn(before), []);
    assert.match(lab.model.toolResults()[0], /^You can now call:\nhub__delete_release: /);
    assert.deepEqual(described(after).at(-1).parameters, schema);
    assert.ok(namesIn(after).length === 5 && !namesIn(after).includes('lab__delete_release'));
    assert.equal(lab.model.toolResults()[1], 'delete_release {"id":"v1"}');
  });

  it('gives a session the servers of a client, for as long as that client stays', async () => {
    const server = fixture({ tools: ['env'] });
    const { lab, client, say, converse } = await open({});
    const [sessionId, lender] = [await converse(), lab.connect()];
    await lender.call('mcp/lend', { sessionId, servers: [{ name: 'My IDE', ...server.program, env: { A: '${B}' } }] });
    const { items } = await client.call('mcp/list', { sessionId, start: true });
    assert.deepEqual([items[0].name, items[0].origin, items[0].status], ['My-IDE', 'session', 'ready']);
    await say(sessionId, 'Go.', [calls(call('My-IDE__env', { name: 'A' })), 'Done.'], YES);
    assert.deepEqual(lab.model.toolResults(), ['${B}']);
    await converse(['Another.']);
    assert.deepEqual(namesIn(lab.model.requests.at(-1)), []);
    await lender.close();
    await exited(server.pids()[0]);
    await say(sessionId, 'Again.');
    assert.deepEqual(namesIn(lab.model.requests.at(-1)), []);
  });

  describe('of a project', () => {
    needs('tmux');

    it('start only under trust, and with the inputs that the user types', async () => {
      const [a, b] = [fixture({ tools: ['hello'] }), fixture({ tools: ['env'] })];
      const inputs = [{ id: 'key', type: 'promptString', description: 'Your key', password: true }];
      const theirs = {
        inputs,
        servers: { b: { ...b.program, env: { KEY: '${input:key} ${workspaceFolderBasename}' } } },
      };
      const { lab, client, say, converse, texts } = await open(undefined, {
        files: {
          '.mcp.json': JSON.stringify({ mcpServers: { a: { ...a.program, autoApprove: ['hello'] }, c: {} } }),
          '.vscode/mcp.json': `\uFEFF// Ours\r\n${JSON.stringify(theirs).replace(/}$/, ',}')}`,
        },
      });
      const { workspace } = lab;
      const statuses = async () =>
        (await client.call('mcp/list', { workspace, start: true })).items.map((it) => it.status);
      const id = await converse(['Go.']);
      assert.match((await texts(id)).join('\n'), /\.mcp\.json:1: .*needs a command[^]*cairn trust/);
      assert.deepEqual([await statuses(), a.pids(), b.pids()], [['untrusted', 'untrusted'], [], []]);

      await client.call('project/trust', {
        workspace,
        hash: (await client.call('project/status', { workspace })).hash,
      });
      assert.deepEqual(await statuses(), ['needs_input', 'ready']);
      const terminal = openTerminal(lab, 'cairn servers restart b');
      await terminal.shows('Your key\n>');
      terminal.type('hunter2');
      assert.doesNotMatch(await terminal.shows('status 0.'), /hunter2/);
      await say(id, 'Go.', [calls(call('b__env', { name: 'KEY' })), 'Done.'], YES);
      assert.deepEqual(lab.model.toolResults(), ['hunter2 project']);
      assert.equal((await say(id, 'Go.', calls(call('a__hello', {})))).outcome, 'approval_required');

      lab.write({ '.mcp.json': lab.read('.mcp.json').replace('"args":[', '"args":["-i",') });
      assert.deepEqual(await statuses(), ['untrusted', 'untrusted']);
      await Promise.all([...a.pids(), ...b.pids()].map(exited));
    });
  });
});
