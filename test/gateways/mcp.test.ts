import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { openMcpGateway } from '../../server/src/gateways/mcp/index.ts';
import { afterTest } from '../support/cleanup.ts';
import { CAIRN } from '../support/cli.ts';
import { openLab, shareHost } from '../support/lab.ts';
import { calls, write } from '../support/model-server.ts';
import { IMAGES } from '../support/samples.ts';

const textOf = ({ content }) => content.map(({ text }) => text).join('\n');

async function openCaller(lab, args = [], options = {}) {
  const mcp = new Client({ name: 'tester', version: '1' }, options);
  const command = { command: process.execPath, args: [CAIRN, 'mcp', ...args], cwd: lab.folder, env: lab.variables };
  await mcp.connect(new StdioClientTransport(command));
  afterTest(() => mcp.close());
  const call = (name, input = {}, more) => mcp.callTool({ name, arguments: input }, more);
  return {
    mcp,
    call,
    text: async (...given) => textOf(await call(...given)),
    /** Resolves once progress says that the call waits for the user. */
    waiting: (name, input, more) =>
      new Promise((resolve, reject) => {
        const onprogress = ({ message }) => {
          const waitId = /cairn approve (\w+)/.exec(message)?.[1];
          if (waitId) resolve({ waitId, result });
        };
        const result = call(name, input, { ...more, onprogress });
        result.then((early) => reject(new Error(`It did not wait: ${textOf(early)}`)), reject);
      }),
  };
}

const titles = async (user) =>
  (await user.call('session/list', { archived: 'include' })).items.map(({ title }) => title);

describe('cairn mcp', () => {
  shareHost();

  it('offers tools, memory and sessions, and leaves nothing in the lists', async () => {
    const config = { tool_policy: { disabled_tools: ['local:files/delete_file'] } };
    const lab = await openLab({ files: { 'a.txt': 'walrus\n', 'a.png': IMAGES.png }, replies: ['Use tabs.'], config });
    const { client: user, sessionId, stop } = await lab.start({ prompt: 'Tabs or spaces?' });
    await stop();
    const { mcp, call, text } = await openCaller(lab);
    for (const list of ['listTools', 'listPrompts', 'listResources', 'listResourceTemplates'])
      await assert.rejects(mcp[list]({ cursor: 'next' }), { code: -32602 });
    const { tools } = await mcp.listTools();
    const offered = (name) => tools.find((tool) => tool.name === name)?.annotations.readOnlyHint;
    assert.deepEqual(['read_file', 'edit_file', 'run_agent', 'delete_file', 'ask_user', 'task'].map(offered), [
      true,
      false,
      false,
      undefined,
      undefined,
      undefined,
    ]);

    assert.match(await text('read_file', { path: 'a.txt' }), /walrus/);
    assert.deepEqual((await call('read_file', { path: 'a.png' })).content[1], {
      type: 'image',
      mimeType: 'image/png',
      data: IMAGES.png.toString('base64'),
    });
    await call('archival_memory_insert', { content: 'Deploys go through Fly.' });
    await call('core_memory_append', { block: 'project', content: 'It is a shop.' });
    assert.match(await text('archival_memory_search', { query: 'deploys' }), /Fly/);
    assert.match(await text('core_memory_read'), /It is a shop\./);
    assert.match(await text('search_sessions', { query: 'tabs' }), new RegExp(sessionId));
    assert.equal(
      await text('read_session', { session_id: sessionId }),
      '# Tabs or spaces?\n\nUser: Tabs or spaces?\n\nAgent: Use tabs.',
    );

    const elsewhere = await user.call('session/create', { workspace: pathToFileURL(lab.scratch).href });
    for (const [name, input, why] of [
      ['read_file', {}, /path/],
      ['read_file', { path: 'none.txt' }, /none\.txt/],
      ['delete_file', { path: 'a.txt' }, /disabled_tools/],
      ['run_agent', { prompt: 'Go.', approveAll: true }, /approveAll/],
      ['run_agent', { prompt: 'Go.', session_id: sessionId }, /a session that it started/],
      ['read_session', { session_id: elsewhere.id }, /another project/],
    ]) {
      if (name === 'delete_file') assert.deepEqual(await titles(user), ['New session', 'Tabs or spaces?']);
      const result = await call(name, input);
      assert.equal(result.isError, true);
      assert.match(textOf(result), why);
    }
    await assert.rejects(call('nope'), { code: -32602 });
  });

  it('has a call wait for the user, holds up no other, and keeps one session for the series', async () => {
    const lab = await openLab({ files: { 'a.txt': 'one\n' } });
    const [user, { call, text, waiting }] = [lab.connect(), await openCaller(lab)];
    await call('read_file', { path: 'a.txt' });
    const denied = await waiting('write_file', { path: 'a.txt', content: 'no\n' });
    const { items } = await user.call('session/list', { archived: 'include' });
    assert.deepEqual(
      items.map(({ title, asks }) => [title, asks]),
      [['Calls from tester', true]],
    );
    assert.match(await text('read_file', { path: 'a.txt' }), /one/);
    await user.call('wait/answer', { waitId: denied.waitId, decision: 'deny', reason: 'Not that.' });
    assert.match(textOf(await denied.result), /Not that\./);

    const { waitId, result } = await waiting('write_file', { path: 'a.txt', content: 'two\n' });
    await user.call('wait/answer', { waitId, decision: 'always' });
    await result;
    await call('write_file', { path: 'a.txt', content: 'three\n' });
    assert.deepEqual([lab.read('a.txt'), await titles(user)], ['three\n', ['Calls from tester']]);
    assert.deepEqual((await user.call('session/search', { query: 'Edited' })).items, []);
    await user.call('session/rewind', { sessionId: items[0].id, to: 'start', what: 'files' });
    assert.equal(lab.read('a.txt'), 'one\n');
  });

  it('withdraws a wait when the caller cancels, or leaves', async () => {
    const lab = await openLab();
    const [user, { mcp, waiting }] = [
      lab.connect(),
      await openCaller(lab, [], { versionNegotiation: { mode: 'auto' } }),
    ];
    const cancel = new AbortController();
    for (const [end, signal] of [[() => cancel.abort(), cancel.signal], [() => mcp.close()]]) {
      await waiting('run_command', { command: 'touch x' }, { signal });
      const [{ runId }] = (await user.call('wait/list', {})).items;
      await end();
      let result;
      for (let cursor; (result = await user.call('run/wait', { runId })).wait;)
        ({ cursor } = await user.call('session/watch', { after: cursor }));
      assert.equal(result.outcome, 'cancelled');
    }
    assert.deepEqual([existsSync(lab.path('x')), new Set(await titles(user))], [false, new Set(['Calls from tester'])]);
  });

  it('runs an agent whose approvals go to the user, and goes on with its session', async () => {
    const lab = await openLab({ replies: [calls(write('b.txt', 'b')), 'Written.', 'Still here.'] });
    const [user, { mcp, text, waiting }] = [lab.connect(), await openCaller(lab, ['--tools', 'run_agent'])];
    assert.deepEqual(
      (await mcp.listTools()).tools.map(({ name }) => name),
      ['run_agent'],
    );
    await assert.rejects((await openCaller(lab, ['--tools', 'run_agnet'])).mcp.listTools(), /no tool "run_agnet"/);
    await assert.rejects(text('list_files'), { code: -32602 });
    const { waitId, result } = await waiting('run_agent', { prompt: 'Write b.' });
    const { sessionId } = await user.call('wait/answer', { waitId, decision: 'approve' });
    assert.equal(textOf(await result), `Written.\nsession_id: ${sessionId}`);
    assert.match(await text('run_agent', { prompt: 'And?', session_id: sessionId }), /^Still here\./);
    assert.deepEqual([lab.read('b.txt'), await titles(user)], ['b', ['Write b.']]);
  });

  it('can be among the servers of the host that it serves', async () => {
    const lab = await openLab();
    const env = { CAIRN_HOME: lab.home };
    lab.configure({ mcp_servers: { self: { command: process.execPath, args: [CAIRN, 'mcp'], env, wait_s: 60 } } });
    const { items } = await lab.connect().call('tool/list', { workspace: lab.workspace });
    assert.ok(items.some(({ id }) => id === 'mcp:self/run_agent'));
  });

  it('has a connection on which the host refuses to approve, change policy or trust', async () => {
    const lab = await openLab({ replies: [calls(write('b.txt', 'b'))] });
    const { workspace } = lab;
    let client;
    openMcpGateway({
      connect: (scopes) => (client = lab.connect({ initialization: { scopes } })),
      workspace,
      version: '0',
    });
    const { sessionId, stop } = await lab.start({}, client);
    const { wait } = await stop();
    for (const [method, params] of [
      ['wait/answer', { waitId: wait.id, decision: 'approve' }],
      ['session/update', { sessionId, mode: 'auto' }],
      ['session/create', { workspace, agent: { name: 'x', tool_policy: { auto_approve: ['*'] } } }],
      ['run/start', { sessionId, prompt: 'Go.', approveAll: true }],
      ['run/start', { sessionId, prompt: 'Go.', pins: { toolModes: { '*': 'auto' } } }],
      ['tool/execute', { workspace, tool: 'list_files', approveAll: true }],
      ['tool/setMode', { tool: 'write_file', mode: 'auto' }],
      ['config/get', {}],
      ['config/set', { key: 'model', value: 'local/other' }],
      ['mcp/lend', { sessionId, servers: [] }],
      ['project/trust', { workspace }],
    ])
      await assert.rejects(client.call(method, params), { code: 'forbidden' }, method);
  });
});
