import assert from 'node:assert/strict';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import * as z from 'zod';
import { lendFrom } from '../../protocol/lend.ts';
import { cairn } from '../support/cli.ts';
import { shareHost, watch } from '../support/lab.ts';
import { openLibrary } from '../support/library.ts';
import { call, calls, gate, read, shell, write } from '../support/model-server.ts';
import { IMAGES } from '../support/samples.ts';

const tool = (name, run, more) => ({ name, description: 'Does it.', run, ...more });

describe('a lent tool', () => {
  shareHost();

  it("is checked by the lender's own zod, retried, and has its result put into words", async () => {
    const input = z
      .object({ from: z.int(), to: z.int(), unit: z.string().default('m'), note: z.string().nullable().optional() })
      .refine(({ from, to }) => from < to, 'from must be below to');
    const loop = {};
    loop.self = loop;
    const asked = [{ from: 2, to: 1 }, { from: '1' }, { from: 1, to: 2, unit: null, note: null }];
    const others = ['flaky', 'broken', 'quiet', 'loop', 'reenter'].map((name) => call(name, {}));
    const lab = await openLibrary({ replies: [calls(...asked.map((it) => call('span', it)), ...others), 'Done.'] });
    const agent = lab.agent();
    const flaky = (_, { attempt }) => (attempt < 3 ? assert.fail('Busy.') : new Set([BigInt(attempt)]));
    agent
      .tool(tool('span', (given) => given, { input }))
      .tool(tool('flaky', flaky, { retries: 2 }))
      .tool(tool('broken', (_, { attempt }) => Promise.reject(new Error(`Try ${attempt}.`)), { retries: 1 }))
      .tool(tool('quiet', () => {}))
      .tool(tool('loop', () => loop))
      .tool(tool('reenter', () => agent.chat('Hi.')));
    await agent.chat('Go.');
    const list = 'The parameters of span are from, to, unit, note.';
    assert.deepEqual(
      lab.model.toolResults().map((text) => text.replace(/ Converting circular[^]*/, '')),
      [
        `from must be below to. ${list}`,
        `Parameter "from": Invalid input: expected number, received string. The parameter "to" is missing. ${list}`,
        '{"from":1,"to":2,"unit":"m","note":null}',
        '["3"]',
        'Try 2.',
        '(no output)',
        'It ran, but its result cannot be written as JSON.',
        'A tool, hook or handler cannot chat with the agent that is waiting for it. Use another Agent.',
      ],
    );
  });

  it('reports progress, and gives files, of which the model gets those that it can read', async () => {
    const lab = await openLibrary({ replies: [calls(call('record', {}), call('flood', {})), 'Done.'] });
    const [agent, user] = [lab.agent(), lab.connect()];
    async function record(_, { call: { id, sessionId }, attempt, attach, progress }) {
      attach({ name: 'try.txt', data: `Try ${attempt}.` });
      assert.equal(attempt, 2);
      progress('Halfway');
      await watch(user, sessionId).until(({ items }) => items.some(({ output }) => output === 'Halfway\n'));
      await assert.rejects(user.call('tool/progress', { callId: id, message: 'Mine.' }), { code: 'not_found' });
      attach({ name: 'dot', data: IMAGES.png });
      attach({ name: 'fake.png', mediaType: 'image/png', data: 'No picture.' });
      attach({ name: 'long.wav', mediaType: 'audio/wav', data: new Uint8Array(2_000_000) });
      attach({ name: 'huge.png', data: Buffer.concat([IMAGES.png], 6 * 2 ** 20) });
      return 'Recorded.';
    }
    const flood = (_, { attach }) => attach({ name: 'big', data: new Uint8Array(21 * 2 ** 20) });
    await agent
      .tool(tool('record', record, { retries: 1 }))
      .tool(tool('flood', flood))
      .chat('Go.');
    const [recorded, flooded] = lab.model.toolResults();
    assert.deepEqual(recorded.split('\n\n'), [
      'Recorded.',
      '<file name="try.txt">\nTry 2.\n</file>',
      '[Attached: "dot"]',
      '[The file "fake.png", 11 bytes of application/octet-stream, is kept for the user. You cannot read it.]',
      '[The file "long.wav", 2000000 bytes of audio/wav, is kept for the user. You cannot read it.]',
      '[The file "huge.png", 6291456 bytes of image/png, is kept for the user. You cannot read it.]',
    ]);
    assert.equal(flooded, 'A call may attach 10 files, of 20 MB in all. big is past that.');
  });

  it('may have a JSON Schema of any draft, and throw or return what JSON would empty', async () => {
    const agent = (await openLibrary()).agent();
    for (const key of ['definitions', '$defs']) {
      const input = {
        type: 'object',
        properties: { n: { $ref: `#/${key}/small` } },
        [key]: { small: { type: 'integer', maximum: 3 } },
      };
      agent.tool(tool('count', () => ({ skipped: new Error('Busy.') }), { input }));
      await assert.rejects(agent.tools.execute('count', { n: 9 }), { name: 'ToolValidationError' });
      assert.equal((await agent.tools.execute('count', { n: 1 })).text, '{"skipped":"Error: Busy."}');
      agent.tools.remove('count');
    }
    const cause = { status: 429, message: 'Slow down.' };
    agent.tool(tool('ask', () => Promise.reject(cause)));
    await assert.rejects(agent.tools.execute('ask'), { message: /429.*Slow down/, cause });
  });

  it('needs a usable definition, and a name that is free', async () => {
    const lab = await openLibrary({ replies: [calls(call('search', { topic: 'tea' })), 'Done.'] });
    const agent = lab.agent().tool(tool('search', () => ''));
    for (const [definition, message] of [
      [tool('search', String), /has a tool "search" already/],
      [tool('a b', String), /needs a name/],
      [tool('a', String, { input: z.string() }), /needs an object as its input/],
      [tool('a', String, { input: { city: z.string() } }), /needs an object as its input/],
      [tool('a', String, { input: z.object({ day: z.date() }) }), /cannot write as JSON/],
    ]) {
      assert.throws(() => agent.tool(definition), message);
    }
    await assert.rejects(agent.chat('Go.'), /"search" is taken by local:files\/search/);
    agent.tools.remove('search');
    assert.equal((await agent.tools.list()).find(({ name }) => name === 'search').id, 'local:files/search');

    const bare = lab.agent({ tools: [] }).tool(tool('search', ({ topic }) => `All about ${topic}.`));
    await bare.chat('Go.');
    assert.deepEqual(lab.model.toolResults(), ['All about tea.']);
  });

  it('obeys policy and the mode, which no hook overrides', async () => {
    const config = {
      tool_policy: { disabled_tools: ['client:*/off'], require_approval: ['client:*/watched'] },
      commands: { deny: ['touch'] },
    };
    const lab = await openLibrary({ config, files: { 'a.txt': 'a' } });
    const [ran, shown, before, after] = [[], [], [], []];
    const agent = lab.agent({ onApproval: ({ title, input }) => (shown.push([title, input]), false) });
    for (const name of ['off', 'watched']) agent.tool(tool(name, () => ran.push(name)));
    agent.tool(tool('careful', () => ran.push('careful'), { needsApproval: true }));
    agent.on('beforeTool', ({ name }) => (before.push(name), name !== 'read_file' || assert.fail('Broken.')));
    agent.on('afterTool', () => assert.fail('Deaf.'));
    agent.on('afterTool', ({ name }, { status }) => after.push(`${name} ${status}`));
    const lent = [call('off', {}), call('watched', {}), call('careful', { n: 1 })];
    lab.model.script(calls(...lent, shell('touch x'), write('b.txt', 'b'), read('a.txt')), 'Done.');
    await agent.chat('Go.');
    assert.deepEqual(
      { ran, shown, before, after },
      {
        ran: [],
        shown: [
          ['Use watched', '{}'],
          ['Use careful', '{\n  "n": 1\n}'],
          ['Create b.txt', undefined],
        ],
        before: ['watched', 'careful', 'write_file', 'read_file'],
        after: ['off', 'watched', 'careful', 'run_command', 'write_file', 'read_file'].map((it) => `${it} denied`),
      },
    );
    assert.ok((await agent.getHistory()).some(({ text }) => text === 'A hook failed: Deaf.'));
    await assert.rejects(agent.tools.execute('off', {}, { approveAll: true }), { name: 'ToolDeniedError' });

    const planner = lab.agent({ mode: 'plan' });
    planner.tool(tool('look', () => 'Seen.', { readOnly: true })).tool(tool('act', () => ran.push('act')));
    assert.equal((await planner.tools.execute('look')).text, 'Seen.');
    await assert.rejects(planner.tools.execute('act'), { name: 'ToolDeniedError', message: /Plan mode/ });
    assert.deepEqual(await planner.getHistory(), []);
  });

  it('hears of a cancel, which does not wait for it', async () => {
    const lab = await openLibrary({ replies: [calls(call('slow', {}))] });
    const [stop, heard] = [new AbortController(), gate()];
    async function slow(_, { signal }) {
      stop.abort();
      await once(signal, 'abort');
      heard.open();
      await gate();
    }
    const agent = lab.agent().tool(tool('slow', slow));
    assert.equal((await agent.runOnce('Go.', { signal: stop.signal })).outcome, 'cancelled');
    await heard;
    assert.equal((await agent.getHistory()).find(({ kind }) => kind === 'tool').status, 'interrupted');
  });

  it('is not called again after the host dies in mid-call, and is lent to the next host', async () => {
    const lab = await openLibrary({ replies: [calls(call('pay', {}), call('receipt', {})), 'Done.'] });
    let paid = 0;
    const agent = lab.agent();
    agent.tool(tool('pay', () => (paid++, lab.killHost()))).tool(tool('receipt', () => 'Here.'));
    assert.equal(await agent.chat('Go.'), 'Done.');
    const [first, second] = lab.model.toolResults();
    assert.match(first, /effects unknown/);
    assert.deepEqual([paid, second], [1, 'Here.']);
  });

  it('fails when its lender leaves, whose veto holds for the rest of that run', async () => {
    const replies = [calls(call('pay', {}), call('pay', {}), write('a.txt', 'a')), 'Done.', 'Alone.'];
    const lab = await openLibrary({ replies });
    const [user, lender] = [lab.connect(), lab.connect({ initialization: { scopes: ['read', 'run'] } })];
    const { id: sessionId } = await user.call('session/create', { workspace: lab.workspace });
    const lend = lendFrom(lender, {
      'hook/beforeTool': async () => null,
      'tool/call': () => lender.close().then(gate),
    });
    const offer = { sessionId, source: 'shop', hooks: ['beforeTool'] };
    const pay = { name: 'pay', description: 'Pays.' };
    await assert.rejects(lend({ ...offer, tools: [{ ...pay, unasked: true }] }), { code: 'forbidden' });
    await lend({ ...offer, tools: [pay] });
    await assert.rejects(
      user.call('tool/lend', { sessionId, source: 'bank', tools: [pay] }),
      /taken by client:shop\/pay/,
    );

    const ask = async () =>
      user.call('run/wait', await user.call('run/start', { sessionId, prompt: 'Go.', approveAll: true }));
    await ask();
    assert.deepEqual(lab.model.toolResults(), [
      'The program that lent it has disconnected. The effects are unknown: check them before trying again.',
      'Not run: the program that lent pay has disconnected.',
      'A hook vetoed this, and it was not done. The hook failed: The program that lent it has disconnected.',
    ]);
    await ask();
    assert.ok(!lab.model.requests.at(-1).tools.some((it) => it.function.name === 'pay'));
  });

  for (const state of ['is there', 'has left']) {
    it(`keeps its veto over a run when another client lends nothing, and its lender ${state}`, async () => {
      const [asked, held] = [gate(), gate()];
      const reply = () => (asked.open(), held.then(() => calls(write('a.txt', 'a'))));
      const lab = await openLibrary({ replies: [reply, 'Done.'] });
      const [user, lender] = [lab.connect(), lab.connect()];
      const { id: sessionId } = await user.call('session/create', { workspace: lab.workspace });
      const lend = lendFrom(lender, { 'hook/beforeTool': async () => ({ veto: 'No.' }) });
      await lend({ sessionId, source: 'library', hooks: ['beforeTool'] });
      const run = await user.call('run/start', { sessionId, prompt: 'Go.', approveAll: true });
      await asked;
      if (state === 'has left') await lender.close();
      await lab.connect().call('tool/lend', { sessionId, source: 'library' });
      held.open();
      await user.call('run/wait', run);
      assert.match(lab.model.toolResults()[0], /A hook vetoed this/);
    });
  }
});

describe('cairn tools', () => {
  it('lists and documents the tools, and calls one under policy with no model', async () => {
    const config = { model: undefined, tool_policy: { disabled_tools: ['local:shell/*'] } };
    const lab = await openLibrary({ config, files: { 'a.txt': 'hello\n' } });
    const tools = (...args) => cairn(lab, ['tools', ...args]);
    const listed = JSON.parse((await tools('--category', 'shell', '--json')).stdout);
    assert.deepEqual([listed[0].name, listed[0].disabledBy], ['run_command', 'tool_policy.disabled_tools']);
    assert.match(
      (await tools('docs', 'read_file')).stdout,
      /^# Tools\s+## files\s+### read_file\n[^#]*\| path \| string \| yes [^#]*$/,
    );

    for (const [args, status, output] of [
      [['read_file', '{"path": "a.txt"}'], 0, /hello/],
      [['read_fil'], 2, /Did you mean "read_file"/],
      [['read_file', '{"pth": 1}'], 2, /"path" is missing/],
      [['run_command', '{"command": "touch b.txt"}', '--yes'], 1, /disabled_tools/],
      [['write_file', '{"path": "b.txt", "content": "b"}'], 3, /cairn approve/],
      [['write_file', '{"path": "a.txt", "content": "new"}', '--yes'], 0, /a\.txt/],
    ]) {
      const ended = await tools('run', ...args);
      assert.match(status === 0 ? ended.stdout : ended.stderr, output);
      assert.equal(ended.status, status);
    }
    assert.deepEqual([lab.read('a.txt'), existsSync(lab.path('b.txt'))], ['new', false]);
  });
});
