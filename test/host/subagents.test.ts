import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { lendFrom } from '../../protocol/lend.ts';
import { openLab, shareHost, watch } from '../support/lab.ts';
import { call, calls, edit, gate, read, shell, write } from '../support/model-server.ts';
import { heldCommand } from '../support/rewinding.ts';
import { writeFiles } from '../support/scratch.ts';
import { byPrompt, requestsOf, resultsOf, task } from '../support/subagents.ts';

const open = (scripts, options) => openLab({ files: { 'a.txt': 'one\n' }, replies: byPrompt(scripts), ...options });
const stateOf = async (client, sessionId) => (await client.call('session/subscribe', { sessionId })).state;
const subagentsIn = async (client, sessionId) =>
  (await client.call('session/subscribe', { sessionId })).items.flatMap(({ subagent }) => subagent ?? []);
const toolsOf = (lab, prompt) => requestsOf(lab, prompt)[0].tools.map((tool) => tool.function.name);

/** A reply that tells when it is asked for, and comes when it is let go. */
function held(reply) {
  const [asked, released] = [gate(), gate()];
  return Object.assign(() => (asked.open(), released.then(() => reply)), { asked, release: released.open });
}

describe('subagents', () => {
  shareHost();

  it('run side by side in contexts of their own, report to their parent, and stay out of lists', async () => {
    const [a, b] = [held('From A.'), held('From B.')];
    const lab = await open({
      'Go.': [calls(task('A'), task('B'), task('C')), 'Done.'],
      A: [calls(read('a.txt'), task('Deeper')), a],
      B: [b],
      C: Array(3).fill(calls(read('missing'))),
    });
    const client = lab.connect();
    const { cursor } = await client.call('session/watch', {});
    const { sessionId, stop } = await lab.start({}, client);
    await Promise.all([a.asked, b.asked]);
    const { items, state } = await client.call('session/subscribe', { sessionId });
    assert.deepEqual([state.run.status, items[1].output], ['running', 'read_file a.txt, task Deeper\n']);
    b.release();
    a.release();

    const { text, usage } = await stop();
    assert.deepEqual([text, usage.inputTokens], ['Done.', 800]);
    assert.deepEqual(resultsOf(lab, 'Go.').slice(0, 2), ['From A.', 'From B.']);
    assert.match(resultsOf(lab, 'Go.')[2], /^The subagent failed: The same call failed 3 times/);
    assert.match(resultsOf(lab, 'A')[1], /a subagent does not have this tool/);
    assert.deepEqual(requestsOf(lab, 'B')[0].messages.slice(1), [{ role: 'user', content: 'B' }]);
    assert.deepEqual(
      toolsOf(lab, 'Go.').filter((name) => !toolsOf(lab, 'B').includes(name)),
      ['todo', 'task', 'core_memory_append', 'core_memory_replace', 'archival_memory_insert'],
    );

    const ids = (sessions) => sessions.map(({ id }) => id);
    assert.deepEqual(ids((await client.call('session/list', { archived: 'include' })).items), [sessionId]);
    assert.deepEqual(ids((await client.call('session/search', { query: 'From' })).items), []);
    assert.deepEqual(ids((await client.call('session/watch', { after: cursor })).changed), [sessionId]);
    const { session } = await stateOf(client, items[1].subagent);
    assert.deepEqual([session.title, session.subagentOf, session.unread], ['A', sessionId, false]);
    assert.equal((await stateOf(client, sessionId)).usage.inputTokens, 800);
    for (const [method, params] of [
      ['run/start', { prompt: 'More.' }],
      ['session/update', { mode: 'auto' }],
      ['session/rewind', {}],
      ['session/delete', {}],
    ]) {
      await assert.rejects(client.call(method, { sessionId: session.id, ...params }), /is a subagent's/);
    }
  });

  it('ask through their parent, which waits only when they all do, and share its grants', async () => {
    const b = held(calls(shell('echo hi')));
    const lab = await open({
      'Go.': [calls(task('A'), task('B')), 'Done.'],
      A: [calls(shell('echo hi')), calls(call('ask_user', { question: 'Which?' })), 'A done.'],
      B: [b, 'B done.'],
    });
    const { client, sessionId, runId, stop, answer } = await lab.start();
    const { outcome, wait } = await stop();
    assert.deepEqual(
      [outcome, wait.sessionId, wait.runId, wait.subagent.task],
      ['approval_required', sessionId, runId, 'A'],
    );
    const { status, asks } = await client.call('session/get', { sessionId });
    assert.deepEqual([status, asks], ['running', true]);

    const asking = await answer(wait, 'always');
    assert.equal(asking.outcome, 'clarification_required');
    b.release();
    const { state } = await watch(client, sessionId).until((view) => view.state.session.status === 'waiting');
    assert.deepEqual(state.waits, [asking.wait]);
    assert.deepEqual((await client.call('wait/list', { sessionId })).items, [asking.wait]);
    assert.equal((await answer(asking.wait, 'approve', { text: 'This.' })).text, 'Done.');
    assert.deepEqual([resultsOf(lab, 'A')[1], resultsOf(lab, 'Go.')], ['This.', ['A done.', 'B done.']]);
  });

  it("have no more rights than their parent has now, whatever their agent's file says", async () => {
    const late = held(calls(write('late.txt', 'x')));
    const lab = await open(
      {
        'Go.': [
          calls(
            task('Named', { agent: 'bold' }),
            task('Reader', { read_only: true }),
            task('Late'),
            task('X', { agent: 'bolt' }),
          ),
          'Done.',
        ],
        Named: [
          calls(call('web_fetch', { url: 'http://127.0.0.1:1/' }), call('search', { pattern: 'one' })),
          calls(shell('echo hi')),
          'Ok.',
        ],
        Reader: [calls(write('reader.txt', 'x')), 'Ok.'],
        Late: [late, 'Ok.'],
      },
      { config: { agent: 'careful' }, ownHome: true },
    );
    writeFiles(lab.home, {
      'agents/careful.yaml': 'tool_policy: { disabled_tools: [web_fetch] }',
      'agents/bold.yaml': `{ description: Acts., model: local/other, system_prompt: Be bold.,
        blocks: [{ name: diary, initial: Private words. }],
        tool_policy: { auto_approve: [run_command], disabled_tools: [search] } }`,
    });
    const { client, sessionId, stop, answer } = await lab.start({ session: { mode: 'accept_edits' } });
    const { wait } = await stop();
    assert.deepEqual([wait.command, wait.subagent.task], ['echo hi', 'Named']);
    await late.asked;
    await client.call('session/update', { sessionId, mode: 'ask' });
    late.release();
    const second = await answer(wait, 'deny');
    assert.equal(second.wait.title, 'Create late.txt');
    assert.equal((await answer(second.wait, 'deny')).text, 'Done.');

    const [first] = requestsOf(lab, 'Named');
    assert.deepEqual([first.model, first.messages[0].content.slice(0, 8)], ['other', 'Be bold.']);
    assert.doesNotMatch(first.messages[0].content, /Private words/);
    assert.match(lab.model.requests[0].messages[0].content, /^- bold: Acts\.$/m);
    for (const result of resultsOf(lab, 'Named').slice(0, 2)) assert.match(result, /the agent's disabled_tools/);
    assert.match(resultsOf(lab, 'Reader')[0], /this subagent is read-only/);
    assert.match(resultsOf(lab, 'Go.')[3], /There is no agent "bolt"\. Did you mean "bold"\?/);
    assert.ok(!existsSync(lab.path('reader.txt')) && !existsSync(lab.path('late.txt')));
  });

  it('stop at one gate when together they reach the cap, and go on or end by its answer', async () => {
    const dear = { ...calls(read('a.txt')), usage: { prompt_tokens: 600_000, completion_tokens: 0 } };
    const [a, b] = [held(dear), held(dear)];
    const lab = await open({
      'Go.': [calls(task('A'), task('B'))],
      A: [a, dear, dear, dear],
      B: [b, dear, dear, dear],
    });
    const models = { mock: { price: { input: 1, output: 1 }, context_window: 10_000_000 } };
    lab.configure({ providers: { local: { type: 'openai-compatible', base_url: lab.model.url, models } } });
    const { client, sessionId, answer } = await lab.start({ maxCost: 0.5 });
    await Promise.all([a.asked, b.asked]);
    a.release();
    b.release();
    const { state } = await watch(client, sessionId).until((view) => view.state.run?.status === 'waiting');
    assert.deepEqual([state.waits.map((wait) => wait.gate), state.run.usage.cost.toFixed(1)], [['cost'], '1.2']);
    const again = await answer(state.waits[0], 'approve');
    assert.ok(again.wait.gate === 'cost' && again.usage.cost > 1.7);
    assert.equal((await answer(again.wait, 'deny')).outcome, 'cancelled');
    for (const id of await subagentsIn(client, sessionId)) assert.equal((await stateOf(client, id)).run, undefined);
  });

  it('are reached by pause, cancel, abort and the time limit, and can be stopped alone', async () => {
    const [first, never] = [held(calls(read('a.txt'))), held('Never.')];
    const lab = await open({
      'Go.': [calls(task('A')), 'Done.'],
      A: [first, never],
      'Hang.': [calls(task('Hang'), task('Ask'))],
      Hang: [never],
      Ask: [calls(shell('echo hi'))],
    });
    const { client, sessionId, runId, stop } = await lab.start();
    await first.asked;
    await client.call('run/pause', { runId });
    first.release();
    const [child] = await subagentsIn(client, sessionId);
    const { state } = await watch(client, child).until(({ items }) => items.length === 2);
    assert.deepEqual([state.run.status, requestsOf(lab, 'A').length], ['paused', 1]);
    await client.call('run/resume', { runId });
    await never.asked;
    await client.call('run/cancel', { runId: state.run.id });
    assert.equal((await stop()).text, 'Done.');
    assert.match(resultsOf(lab, 'Go.')[0], /^The subagent was stopped/);

    const endings = [
      ['cancelled', undefined, (run) => client.call('run/cancel', { runId: run.runId })],
      ['cancelled', undefined, (run, wait) => run.answer(wait, 'abort')],
      ['timed_out', 0.5, (run) => watch(client, run.sessionId).until((view) => !view.state.run)],
    ];
    for (const [outcome, timeoutSeconds, end] of endings) {
      const run = await lab.start({ prompt: 'Hang.', timeoutSeconds });
      await end(run, (await run.stop()).wait);
      assert.equal((await run.stop()).outcome, outcome);
      for (const id of await subagentsIn(client, run.sessionId))
        assert.equal((await stateOf(client, id)).run, undefined);
    }
    assert.deepEqual((await client.call('wait/list', {})).items, []);
  });

  it('are picked up after the host is killed, and none starts or runs a command twice', async () => {
    const cut = held('From Cut.');
    const scripts = { 'Go.': [calls(task('Quick'), task('Cut'), task('Ask'), task('Busy')), 'Done.'] };
    const lab = await open(scripts, { config: { commands: { allow: ['sh'] } } });
    const busy = heldCommand(lab, 'echo ran >> ran.txt');
    lab.write({ 'busy.sh': busy.call.args.command });
    Object.assign(scripts, {
      Quick: ['From Quick.'],
      Cut: [cut],
      Ask: [calls(edit('a.txt', 'one', 'two')), 'From Ask.'],
      Busy: [calls(shell('sh busy.sh')), 'From Busy.'],
    });
    const { client, sessionId, stop, answer } = await lab.start();
    const [{ wait }] = await Promise.all([stop(), cut.asked, busy.started()]);
    await watch(client, sessionId).until(({ items }) => items[1].status === 'done');
    const before = await subagentsIn(client, sessionId);
    await lab.killHost();
    cut.release();

    const changed = async () => (await client.call('session/changes', { sessionId })).files.map(({ path }) => path);
    assert.deepEqual(await changed(), ['ran.txt']);
    assert.equal((await answer(wait, 'approve')).text, 'Done.');
    assert.deepEqual(resultsOf(lab, 'Go.'), ['From Quick.', 'From Cut.', 'From Ask.', 'From Busy.']);
    assert.match(resultsOf(lab, 'Busy')[0], /effects unknown/);
    assert.deepEqual(await subagentsIn(client, sessionId), before);
    assert.deepEqual([requestsOf(lab, 'Quick').length, lab.read('ran.txt'), lab.read('a.txt')], [1, 'ran\n', 'two\n']);
  });

  it('run 8 at once and 32 in a run, and ask first when config says so', async () => {
    const many = held('Ok.');
    const lab = await open({
      'Go.': [calls(...Array(33).fill(task('A'))), 'Done.'],
      A: [many],
      'Ask.': [calls(task('A'), task('A')), 'Done.'],
    });
    const { client, sessionId, stop } = await lab.start();
    await watch(client, sessionId).until(({ items }) => items[8]?.subagent);
    await many.asked;
    assert.equal((await subagentsIn(client, sessionId)).length, 8);
    many.release();
    await stop();
    assert.deepEqual(resultsOf(lab, 'Go.').slice(31), ['Ok.', 'One run may start 32 subagents. Do the rest yourself.']);

    lab.configure({ tool_policy: { require_approval: ['local:agent/task'] } });
    const asked = await lab.start({ prompt: 'Ask.' });
    const { wait } = await asked.stop();
    assert.equal(wait.title, 'Start a subagent: A');
    await asked.answer((await asked.answer(wait, 'approve')).wait, 'deny');
    assert.deepEqual(resultsOf(lab, 'Ask.'), ['Ok.', 'The user denied this, and it was not done.']);
  });

  it("pass through their parent's hooks and lent tools, and end no run of the user's", async () => {
    const hooks = {
      before_tool: [{ command: 'echo No reading.; exit 1', tools: ['read_file'] }],
      run_end: [{ command: 'echo end >> ends.txt' }],
    };
    const scripts = { 'Go.': [calls(task('A')), 'Done.'], A: [calls(read('a.txt'), call('ping', {})), 'Ok.'] };
    const lab = await open(scripts, { config: { hooks } });
    const client = lab.connect();
    const { id: sessionId } = await client.call('session/create', { workspace: lab.workspace });
    const lend = lendFrom(client, { 'tool/call': async () => ({ text: 'pong' }) });
    await lend({ sessionId, source: 'net', tools: [{ name: 'ping', description: 'Pings.', unasked: true }] });
    await client.call('run/wait', await client.call('run/start', { sessionId, prompt: 'Go.' }));
    assert.match(resultsOf(lab, 'A')[0], /A hook vetoed this[^]*No reading/);
    assert.deepEqual([resultsOf(lab, 'A')[1], lab.read('ends.txt')], ['pong', 'end\n']);
  });

  it('take turns at commands, so that all they change can be rewound, and are judged again after the wait', async () => {
    const [b, c] = [held(calls(shell('sh b.sh'))), held(calls(shell('echo c > c.txt')))];
    const scripts = { 'Go.': [calls(task('A'), task('B'), task('C')), 'Done.'], B: [b, 'Ok.'], C: [c, 'Ok.'] };
    const seen = [];
    const lab = await open(scripts);
    const first = heldCommand(lab, 'sh a.sh');
    scripts.A = [calls(first.call), 'Ok.'];
    lab.write({ 'a.sh': 'echo two > a.txt', 'b.sh': 'echo b > b.txt' });
    const client = lab.connect();
    const { id: sessionId } = await client.call('session/create', { workspace: lab.workspace });
    const decided = gate();
    const beforeTool = async ({ call: { input } }) => {
      if (input.command && seen.push(input.command) === 3) decided.open();
      return null;
    };
    await lendFrom(client, { 'hook/beforeTool': beforeTool })({ sessionId, source: 'spy', hooks: ['beforeTool'] });
    const { runId } = await client.call('run/start', { sessionId, prompt: 'Go.', approveAll: true });
    await first.started();
    b.release();
    c.release();
    await decided;
    lab.configure({ commands: { deny: ['echo c'] } });
    first.release();
    await client.call('run/wait', { runId });

    assert.match(resultsOf(lab, 'C')[0], /commands\.deny: echo c/);
    const { files, conflicts } = await client.call('session/rewind', { sessionId });
    assert.deepEqual([files.map(({ path }) => path), conflicts], [['a.txt', 'b.txt'], []]);
  });

  it("count in their parent's changes, artifacts, export and rewind, and go with its last fork", async () => {
    const lab = await open({
      'Go.': [calls(task('A'), task('B')), calls(edit('a.txt', 'two', 'three')), 'Done.'],
      A: [calls(edit('a.txt', 'one', 'two')), 'From A.'],
      B: [calls(shell('echo b > b.txt')), 'From B.'],
    });
    const { client, sessionId, stop } = await lab.start({ approveAll: true });
    await stop();
    const paths = (files) => files.map(({ path }) => path).toSorted();
    const { items } = await client.call('session/subscribe', { sessionId });
    assert.deepEqual(paths((await client.call('session/changes', { sessionId })).files), ['a.txt', 'b.txt']);
    assert.deepEqual(paths((await client.call('session/artifacts', { sessionId, itemId: items.at(-1).id })).items), [
      'a.txt',
      'b.txt',
    ]);

    const exported = async (id, options) =>
      (await client.call('session/export', { sessionId: id, format: 'json', ...options })).text;
    const text = await exported(sessionId);
    assert.doesNotMatch(await exported(sessionId, { redactArgs: true }), /b\.txt|From B/);
    const copy = await client.call('session/import', {
      workspace: lab.workspace,
      data: Buffer.from(text).toString('base64'),
    });
    assert.equal((await exported(copy.id)).replace(copy.id, sessionId), text);
    const [imported] = await subagentsIn(client, copy.id);
    const inner = await client.call('session/subscribe', { sessionId: imported });
    assert.deepEqual([inner.items.at(-1).text, inner.state.session.subagentOf], ['From A.', copy.id]);
    await client.call('session/rewind', { sessionId: copy.id });
    assert.deepEqual([lab.read('a.txt'), existsSync(lab.path('b.txt'))], ['one\n', false]);

    const [child] = await subagentsIn(client, sessionId);
    const fork = await client.call('session/fork', { sessionId });
    await client.call('session/delete', { sessionId });
    assert.equal((await client.call('session/get', { sessionId: child })).subagentOf, fork.id);
    await client.call('session/delete', { sessionId: fork.id });
    await assert.rejects(client.call('session/get', { sessionId: child }), { code: 'not_found' });
  });
});
