import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { stringify } from 'yaml';
import { openLab, shareHost, watch } from '../support/lab.ts';
import { official } from '../support/mcp.ts';
import { calls, gate, write } from '../support/model-server.ts';
import { runFlow, sh, startFlow } from '../support/workflows.ts';

const ASKING = { approveAll: false };
/** Ends only if the other command runs at the same time. */
const meet = (own, other) => `touch ${own}; until [ -e ${other} ]; do sleep 0.01; done`;
const stepIn = (view, id) => view.state.workflow?.steps.find((step) => step.id === id);

describe('a workflow', () => {
  shareHost();

  it('passes typed results from tools to an agent and to its output, with each call approved', async () => {
    const lab = await openLab({ replies: ['The notes.'], files: { 'a.json': '{"n": 2}\n' } });
    const { stop, answer, evidence } = await startFlow(
      lab,
      {
        params: { since: { default: 'a; touch pwned' } },
        steps: [
          sh('log', 'echo ${params.since}..'),
          { id: 'read', tool: 'read_file', with: { path: 'a.json' } },
          { id: 'notes', prompt: 'From: ${steps.log.output}' },
          { id: 'save', tool: 'local:files/write_file', with: { path: 'a.json', content: '${steps.notes.text}\n' } },
        ],
        output: { code: '${steps.log.exit_code}', n: '${steps.read.json.n + 1}', was: '${steps.read.content}' },
      },
      ASKING,
    );
    const first = await stop();
    assert.equal(first.wait.command, "echo 'a; touch pwned'..");
    const second = await answer(first.wait, 'approve');
    assert.equal(lab.read('a.json'), '{"n": 2}\n');
    const { outcome, output } = await answer(second.wait, 'approve');

    assert.deepEqual([outcome, output], ['completed', { code: 0, n: 3, was: '{"n": 2}\n' }]);
    assert.equal(lab.model.requests[0].messages.at(-1).content, 'From: a; touch pwned..');
    assert.deepEqual([lab.read('a.json'), existsSync(lab.path('pwned'))], ['The notes.\n', false]);
    assert.match((await evidence()).steps[3].changes[0].diff, /-\{"n": 2\}\n\+The notes\./);
  });

  it('runs nothing when a later step has a mistake or is against policy, and names each line', async () => {
    const config = { tool_policy: { disabled_tools: ['local:files/write_file'] }, commands: { deny: ['git push'] } };
    const lab = await openLab({ config });
    const source = [
      'steps:',
      '  - { tool: run_command, with: { command: touch ran } }',
      '  - { tool: write_file, with: { path: a, content: b } }',
      '  - { tool: run_command, with: { command: \'true && git push ${"x"}\' } }',
      '  - { tool: local:files/raed_file }',
      "  - { tool: read_file, with: { pth: a, limit: '${1}' } }",
      '  - { prompt: Hi, agent: nobody }',
    ].join('\n');
    const { code, message } = await startFlow(lab, source, { path: 'ci.yaml' }).catch((error) => error);
    assert.equal(code, 'workflow_invalid');
    const lines = message.split('\n');
    const expected = [
      /^ci.yaml:3: Policy refuses .*disabled_tools/,
      /^ci.yaml:4: Policy refuses .*commands.deny: git push/,
      /^ci.yaml:5: .*Did you mean "local:files\/read_file"/,
      /^ci.yaml:6: The parameter "path" is missing/,
      /^ci.yaml:6: There is no parameter "pth"/,
      /^ci.yaml:7: There is no agent "nobody"/,
    ];
    assert.equal(lines.length, expected.length, message);
    for (const [at, pattern] of expected.entries()) assert.match(lines[at], pattern);
    assert.deepEqual((await lab.connect().call('session/list', {})).items, []);
    assert.equal(existsSync(lab.path('ran')), false);
  });

  it('needs a model before it starts only if it has a prompt', async () => {
    const lab = await openLab({ config: { model: undefined } });
    assert.equal((await runFlow(lab, { steps: [{ assert: true }], output: 1 })).output, 1);
    await assert.rejects(startFlow(lab, { steps: [{ prompt: 'Hi' }] }), { code: 'model_not_configured' });
  });

  it('skips by when, chooses items, and gives results in order', async () => {
    const lab = await openLab();
    const { stop, statuses } = await startFlow(lab, {
      steps: [
        { id: 'never', when: '1 > 2', steps: [sh('inner', 'touch no')] },
        { id: 'none', when: 'steps.inner.status == "done"', foreach: 'steps.inner.output.lines()', assert: false },
        {
          id: 'rows',
          foreach: ['a', 'b', 'c'],
          as: 'row',
          when: 'row != "b"',
          steps: [sh('cell', 'echo ${row}${item}${index}', { foreach: [7, 8] })],
        },
      ],
      output: '${steps.rows.results.filter(r, r.status == "done").map(r, r.steps.cell.results.map(c, c.output))}',
    });
    assert.deepEqual((await stop()).output, [
      ['a70', 'a81'],
      ['c70', 'c81'],
    ]);
    assert.deepEqual(await statuses(), {
      never: 'skipped',
      inner: 'skipped',
      none: 'skipped',
      rows: 'done',
      cell: 'done',
    });
  });

  it('runs parallel commands at the same time once all are approved, beside an agent', async () => {
    const lab = await openLab({ replies: ['Hello.'] });
    const steps = [{ parallel: [sh('a', meet('a', 'b')), sh('b', meet('b', 'a')), { id: 'c', prompt: 'Hi' }] }];
    const { stop, answer } = await startFlow(lab, { steps, output: '${steps.c.text}' }, ASKING);
    const second = await answer((await stop()).wait, 'approve');
    assert.equal((await answer(second.wait, 'approve')).output, 'Hello.');
  });

  it('runs as many items at once as it is told, and begins none after a failure', async () => {
    const lab = await openLab();
    const step = sh('each', `${meet('${item[0]}', '${item[1]}')}; false`, { parallel: 2 });
    const { error } = await runFlow(lab, {
      steps: [
        {
          ...step,
          foreach: [
            ['a', 'b'],
            ['b', 'a'],
            ['c', 'c'],
          ],
        },
      ],
    });
    assert.match(error.message, /^The step each failed \(workflow.yaml:2\). each\[0\]: \[Exit code 1\]/);
    assert.equal(existsSync(lab.path('c')), false);
  });

  it('retries with back-off, and a group as a whole', async () => {
    const lab = await openLab();
    const { stop, evidence } = await startFlow(lab, {
      steps: [
        sh('flaky', 'echo >> a; [ $(wc -l < a) = 3 ]', { retry: { times: 5, delay: '40ms', backoff: 3 } }),
        {
          id: 'group',
          retry: { times: 1, delay: 0 },
          steps: [sh('add', 'echo >> b; wc -l < b'), { id: 'two', assert: 'steps.add.json == 2' }],
        },
      ],
    });
    assert.equal((await stop()).outcome, 'completed');
    const { steps } = await evidence();
    assert.deepEqual(
      steps.map(({ key, status, tries }) => `${key} ${status} ${tries.length}`),
      ['flaky done 3', 'group done 2', 'add done 1', 'two failed 1', 'add#2 done 1', 'two#2 done 1'],
    );
    const [first, second, third] = steps[0].tries;
    assert.ok(Date.parse(second.startedAt) - Date.parse(first.endedAt) >= 40);
    assert.ok(Date.parse(third.startedAt) - Date.parse(second.endedAt) >= 120);
  });

  it('times out a command, an agent, a question, an event and a group, and goes on as on_error says', async () => {
    const lab = await openLab({ replies: Array.from({ length: 2 }, () => ({ text: [gate()] })) });
    const late = { timeout: '100ms', on_error: 'continue' };
    const { client, sessionId, stop } = await startFlow(lab, {
      steps: [
        sh('command', 'sleep 600', late),
        { id: 'agent', prompt: 'Hi', ...late },
        { id: 'question', ask: 'Well?', ...late },
        { id: 'event', event: 'never', ...late },
        { id: 'group', steps: [sh('slow', 'sleep 600')], timeout: '100ms', on_error: [sh('tidy', 'echo ${error}')] },
      ],
      output: '${[steps.command.error, steps.agent.error, steps.question.error, steps.event.error, steps.tidy.output]}',
    });
    await watch(client, sessionId).until(({ state }) => !state.run);
    const { output } = await stop();
    assert.deepEqual(
      output.map((error) => error.includes('Timed out after 0.1 s.')),
      [true, true, true, true, true],
    );
    assert.deepEqual((await client.call('wait/list', {})).items, []);
  });

  it('gets long results whole or not at all, and none of the words that are meant for a model', async () => {
    const lab = await openLab({ files: { 'same.txt': 'same' } });
    const steps = [
      sh('long', 'echo warning > /dev/stderr; echo "[$(seq -s, 20000)]"'),
      { id: 'none', tool: 'list_files', with: { glob: '*.zzz' } },
      { tool: 'write_file', with: { path: 'same.txt', content: 'same' } },
      sh('huge', 'seq 400000'),
      { id: 'cut', foreach: 'steps.huge.output.lines()', assert: true, on_error: 'continue' },
      { id: 'null', foreach: 'steps.none.json', assert: true, on_error: 'continue' },
    ];
    const output =
      '${[size(steps.long.json), steps.long.output.contains("warning"), steps.none.output, steps.cut.error, steps["null"].status]}';
    const [count, warned, listed, cut, status] = (await runFlow(lab, { steps, output })).output;
    assert.deepEqual([count, warned, listed, status], [20000, true, '', 'failed']);
    assert.match(cut, /too large to keep whole/);
  });

  it('lets no branch hold up or time out another', async () => {
    const lab = await openLab();
    const quick = { id: 'quick', timeout: '2s', steps: [sh('one', 'true'), sh('two', 'true')] };
    const { stop, statuses } = await startFlow(lab, {
      steps: [{ id: 'all', parallel: [{ id: 'go', event: 'go' }, sh('slow', 'sleep 2'), quick] }],
    });
    assert.equal((await stop()).wait.event, 'go');
    assert.deepEqual(await statuses(), {
      all: 'running',
      go: 'waiting',
      slow: 'done',
      quick: 'done',
      one: 'done',
      two: 'done',
    });
  });

  it('does not retry what the user denied', async () => {
    const lab = await openLab();
    const steps = [{ id: 'group', retry: 3, parallel: [{ assert: false }, sh('a', 'touch a', { retry: 3 })] }];
    const { stop, answer } = await startFlow(lab, { steps }, ASKING);
    assert.equal((await answer((await stop()).wait, 'deny')).error.code, 'step_denied');
  });

  it("asks again for JSON that fits, without redoing the agent's work", async () => {
    const lab = await openLab({ replies: [calls(write('made.txt', 'x\n')), 'All is well.', '{"ok": true}'] });
    const schema = { type: 'object', required: ['ok'], properties: { ok: { type: 'boolean' } } };
    const { stop, evidence } = await startFlow(lab, {
      steps: [{ id: 'a', prompt: 'Do it.', schema }],
      output: '${steps.a.json.ok}',
    });
    assert.equal((await stop()).output, true);
    assert.match(lab.model.requests[0].messages.at(-1).content, /^Do it\.\n\n.*"required":\["ok"\]/s);
    assert.match(JSON.stringify(lab.model.requests[2].messages), /It is not JSON.*All is well/);
    assert.deepEqual(
      (await evidence()).steps[0].changes.map(({ operation, path }) => [operation, path]),
      [['create', 'made.txt']],
    );
  });

  it('takes an answer, an event that came early and one that comes late, and shows its steps live', async () => {
    const lab = await openLab();
    const { client, sessionId, runId, stop, answer } = await startFlow(lab, {
      steps: [
        { id: 'go', ask: 'Ship?', options: ['Yes', 'No'] },
        { id: 'built', event: 'built' },
        { id: 'live', event: 'live' },
      ],
      output: ['${steps.go.answer}', '${steps.built.data.sha}', '${steps.live.data}'],
    });
    const { outcome, wait } = await stop();
    assert.equal(outcome, 'clarification_required');
    assert.deepEqual(await client.call('workflow/send', { event: 'built', data: { sha: 'abc' } }), { runIds: [runId] });
    await assert.rejects(client.call('workflow/send', { event: 'other', runId }), /has no step that waits for "other"/);
    const again = (await answer(wait, 'approve', { text: 'maybe' })).wait;
    assert.equal(again.title, 'Ship? (Choose one of the options.)');
    assert.equal((await answer(again, 'approve', { text: 'y' })).wait.event, 'live');
    const view = await watch(client, sessionId).until((it) => stepIn(it, 'live').status === 'waiting');
    assert.equal(view.items.find(({ id }) => id === stepIn(view, 'built').itemId).step, 'built');

    await client.call('workflow/send', { event: 'live', data: '7', runId });
    assert.deepEqual((await stop()).output, ['Yes', 'abc', '7']);
  });

  it('keeps what finished when it is cancelled', async () => {
    const lab = await openLab();
    const steps = [{ id: 'both', parallel: [sh('quick', 'true'), sh('slow', 'sleep 600')] }, sh('last', 'true')];
    const { client, sessionId, runId, statuses } = await startFlow(lab, { steps });
    await watch(client, sessionId).until((view) => stepIn(view, 'quick')?.status === 'done');
    await client.call('run/cancel', { runId });
    assert.deepEqual(await statuses(), { both: 'stopped', quick: 'done', slow: 'stopped', last: 'pending' });
  });

  it('masks secrets in its trace and evidence, and keeps no evidence when told', async () => {
    const lab = await openLab({ files: { '.env': 'colour=mauve-and-gold\n' } });
    const environment = { variables: { ...lab.variables, DEPLOY_TOKEN: 'from-the-env-42' } };
    const workflow = {
      params: { word: { secret: true, default: 'open-sesame' } },
      steps: [
        sh('a', 'echo ${params.word} $DEPLOY_TOKEN | tee out.txt'),
        { id: 'env', tool: 'read_file', with: { path: '.env' } },
        sh('b', 'echo ${steps.env.content.split("=")[1]} ${[params.word]}'),
      ],
      output: '${steps.a.output}',
    };
    const params = { word: `it's "hush` };
    const { client, sessionId, stop, trace, evidence } = await startFlow(
      lab,
      workflow,
      { params },
      lab.connect({ environment }),
    );
    assert.equal((await stop()).output, `it's "hush from-the-env-42`);
    const kept = await evidence();
    assert.doesNotMatch(JSON.stringify([await trace(), kept]), /hush|sesame|from-the-env|mauve/);
    const { id: fork } = await client.call('session/fork', { sessionId });
    const exported = await client.call('session/export', { sessionId: fork, format: 'json' });
    assert.doesNotMatch(exported.text, /hush|sesame|from-the-env|mauve/);
    assert.match(kept.source, /echo \$\{params.word\}/);
    assert.match(kept.steps[0].changes[0].diff, /\+\[masked\] \[masked\]/);

    const bare = await startFlow(lab, workflow, { evidence: false });
    await bare.stop();
    await assert.rejects(bare.evidence(), /keep no evidence/);
    assert.deepEqual(await bare.statuses(), { a: 'done', env: 'done', b: 'done' });
  });

  it('replays from a step with the earlier results, as a new run that asks again', async () => {
    const lab = await openLab();
    const steps = (last) => [
      sh('first', 'echo first >> log; echo $$'),
      { id: 'group', steps: [{ parallel: [sh('good', 'echo good >> log'), sh('bad', 'test -e mended')] }] },
      sh('last', last),
    ];
    const original = await startFlow(lab, { steps: steps('exit 9') });
    assert.equal((await original.stop()).outcome, 'failed');
    await assert.rejects(original.replay('last'), /"group" failed in that run/);
    await assert.rejects(original.replay('lsat'), /Did you mean "last"/);

    lab.write({ mended: '' });
    const source = stringify({ steps: steps('echo ${steps.first.output}'), output: '${steps.last.output}' });
    const { stop, answer, trace } = await original.replay('bad', { source });
    const asked = await stop();
    assert.equal(asked.wait.command, 'test -e mended');
    const { output } = await answer((await answer(asked.wait, 'approve')).wait, 'approve');
    assert.equal(output, (await original.evidence()).steps[0].output.output);
    assert.equal(lab.read('log'), 'first\ngood\n');
    assert.deepEqual(
      (await trace()).steps.flatMap(({ id, reused }) => (reused ? id : [])),
      ['first', 'good'],
    );
  });

  it("is a slash command and a session's target, queues what is sent meanwhile, and leaves the model as it was", async () => {
    const greet = { description: 'Greets', params: { who: {} }, steps: [{ id: 'a', ask: 'Hi ${params.who}?' }] };
    const files = { '.cairn/workflows/greet.yml': stringify(greet), '.cairn/workflows/broken.yaml': 'steps: 1' };
    const lab = await openLab({ files, replies: ['Welcome.'] });
    const { client, sessionId, stop, answer } = await lab.start({ prompt: '/greet the world' });
    const { items } = await client.call('slashCommand/list', { sessionId });
    assert.deepEqual(
      items.find(({ name }) => name === 'greet'),
      { name: 'greet', description: 'Greets', argumentHint: 'who=…' },
    );
    await assert.rejects(
      client.call('session/send', { sessionId, text: '/broken' }),
      /broken.yaml:1: steps must be a list/,
    );
    const { wait } = await stop();
    assert.equal(wait.title, 'Hi the world?');
    const queued = await client.call('session/send', { sessionId, text: 'Thanks', waitId: null });
    assert.equal(queued.effect, 'queued');
    assert.equal((await answer(wait, 'approve', { text: 'Hi' })).text, 'greet has finished.');
    assert.equal((await client.call('run/wait', queued)).text, 'Welcome.');

    await assert.rejects(client.call('session/update', { sessionId, workflow: 'great' }), /Did you mean "greet"/);
    const session = await client.call('session/update', { sessionId, workflow: 'greet' });
    assert.deepEqual([session.workflow, session.model], ['greet', 'local/mock']);
    const sent = await client.call('session/send', { sessionId, text: 'Ada' });
    assert.equal((await client.call('run/wait', sent)).wait.title, 'Hi Ada?');
    assert.equal((await client.call('session/update', { sessionId, agent: null })).workflow, undefined);
  });
});

describe('a workflow with an MCP server', () => {
  it('has its tools checked once the server is started, and gets their structured results', async () => {
    const lab = await openLab({ config: { mcp_servers: { demo: official('everything') } } });
    const flow = (tool) => ({ steps: [{ id: 'a', tool, with: { location: 'Chicago' } }], output: '${steps.a.json}' });
    const wrong = { workspace: lab.workspace, source: stringify(flow('mcp:demo/get-structured')) };
    assert.deepEqual((await lab.connect().call('workflow/check', wrong)).problems, []);
    await assert.rejects(startFlow(lab, wrong.source), /workflow.yaml:3: There is no tool/);
    const { output } = await runFlow(lab, flow('mcp:demo/get-structured-content'));
    assert.equal(typeof output.temperature, 'number');
  });
});

describe('a workflow whose host is killed', () => {
  it('in each of its steps finishes, and repeats none that completed', async () => {
    const asked = gate();
    const half = () => (asked.open(), { text: ['Half', gate()] });
    const lab = await openLab({ replies: [calls(write('agent.txt', 'x')), half, 'Whole.'] });
    /** It hangs the first time. */
    const once = (name) => `echo ${name} >> log; [ -e ${name} ] || { touch ${name}; echo hanging; exec sleep 600; }`;
    const { client, sessionId, runId, stop, answer, evidence } = await startFlow(lab, {
      steps: [
        sh('first', 'echo first >> log'),
        sh('unsure', once('unsure')),
        { id: 'agent', prompt: 'Go.' },
        { id: 'question', ask: 'Name?' },
        { id: 'edit', tool: 'write_file', with: { path: '.cairn/name', content: '${steps.question.answer}' } },
        { id: 'event', event: 'go' },
        sh('each', once('${item}'), { foreach: ['first', 'two'], retry: { times: 1, delay: 0 } }),
        {
          parallel: [
            sh('quick', 'echo quick >> log'),
            sh('slow', `until grep -q quick log; do :; done; ${once('slow')}`),
          ],
        },
        sh('backoff', 'echo backoff >> log; [ -e again ] || ! touch again', { retry: { times: 1, delay: '1s' } }),
        { id: 'late', event: 'never', timeout: '1s', on_error: 'continue' },
        { assert: 'steps.late.status == "failed"' },
      ],
      output: '${steps.agent.text} ${steps.event.data}',
    });
    lab.write({ first: '' });
    const watcher = watch(client, sessionId);
    const killWhen = (check) => watcher.until(check).then(lab.killHost);
    const hangs = (step) => (view) => view.items.some((it) => it.step === step && it.output.includes('hanging'));
    const killAtWait = async (result) => (await lab.killHost(), result.wait);

    await killWhen(hangs('unsure'));
    const doubt = await killAtWait(await stop());
    assert.match(doubt.title, /unsure was interrupted, and its effects are unknown/);
    await client.call('wait/answer', { waitId: doubt.id, decision: 'approve', text: 'Run it again' });
    await asked.then(lab.killHost);
    const review = await answer(await killAtWait(await stop()), 'approve', { text: 'Ada' });
    await killAtWait(await answer(await killAtWait(review), 'approve'));
    await client.call('workflow/send', { event: 'go', data: 7 });
    await killWhen(hangs('each[1]'));
    await client.call('run/resume', { runId });
    await killWhen((view) => hangs('slow')(view) && stepIn(view, 'quick').status === 'done');
    await client.call('wait/answer', { waitId: (await stop()).wait.id, decision: 'approve', text: 'Go on' });
    await killWhen((view) => stepIn(view, 'backoff').retryAt);
    assert.equal((await killAtWait(await stop())).event, 'never');
    // The next host sees the timeout, and leaves the run for a client to pick up.
    await watch(lab.connect(), sessionId).until(({ state }) => state.run.status === 'interrupted');
    const result = await stop();

    assert.deepEqual([result.outcome, result.output, lab.read('.cairn/name')], ['completed', 'Whole. 7', 'Ada']);
    assert.equal(
      lab.read('log').replaceAll('\n', ' '),
      'first unsure unsure first two two quick slow backoff backoff ',
    );
    assert.equal(lab.model.requests.length, 3);
    assert.deepEqual(
      (await evidence()).steps.filter(({ status }) => status !== 'done').map(({ key }) => key),
      ['late'],
    );
  });
});
