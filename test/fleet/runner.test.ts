import assert from 'node:assert/strict';
import { cairn } from '../support/cli.ts';
import { clonesOf, commit, git, KEY, startCallback, startRunner, stop, swept } from '../support/fleet.ts';
import { openLab } from '../support/lab.ts';
import { gate } from '../support/model-server.ts';

const VERIFY = `name: verify
params: { word: { type: string } }
steps:
  - { id: look, tool: local:shell/run_command, with: { command: 'cat state.txt' } }
  - { id: check, assert: 'steps.look.output.contains(params.word)' }
output: \${steps.look.exit_code}
`;

const only = (step) => `name: one\nsteps:\n  - { id: only, ${step} }\n`;
const command = (line) => only(`tool: local:shell/run_command, with: { command: '${line}' }`);

async function setUp(options) {
  const [lab, callback] = [await openLab(options), await startCallback()];
  const repository = lab.path('repos/app');
  const head = commit(repository, {
    'state.txt': 'good\n',
    '.cairn/workflows/verify.yaml': VERIFY,
    '.cairn/config.yaml': 'commands: { allow: [touch] }\n',
  });
  const args = ['--allow-repo', lab.path('repos/*'), '--allow-callback', callback.origin];
  return { lab, callback, repository, head, args, job: { repository, callback: `${callback.origin}/hook` } };
}

describe('cairn runner', () => {
  it("gives each job's verdict under the worker's own policy, and refuses what is not allowed", async () => {
    const { lab, callback, repository, head, args, job } = await setUp({ config: { commands: { allow: ['cat'] } } });
    const broken = commit(repository, { 'state.txt': 'bad\n' });
    git(repository, 'update-ref', 'refs/pull/7/head', broken);
    git(repository, 'reset', '--hard', head);
    // As a repository it answers with a redirect, and as a callback it is not allowed.
    const other = await startCallback();
    other.answers.push([302, { Location: `${other.origin}/moved/info/refs?service=git-upload-pack` }]);
    const runner = await startRunner(lab, [...args, '--allow-repo', `${other.origin}/app`]);

    const verify = { ...job, workflow: 'verify', params: { word: 'good' } };
    const refusals = await Promise.all([
      runner.post(verify, { 'X-Internal-Key': `${KEY}x` }),
      runner.post('{'),
      runner.post({ ...verify, approveAll: true }),
      runner.post({ ...verify, ref: '--upload-pack=true' }),
      runner.post(job),
      runner.post({ ...verify, repository: lab.folder }),
      runner.post({ ...verify, callback: other.origin }),
      runner.post({ ...verify, metadata: 'x'.repeat(2 ** 20) }),
      ...['/health', '/run', '/v1/sessions'].map((path) => fetch(runner.url + path)),
    ]);
    assert.deepEqual(
      refusals.map(({ status }) => status),
      [401, 400, 400, 400, 400, 403, 403, 413, 200, 405, 404],
    );

    const bodies = [
      { ...verify, metadata: { build: 7 } },
      { ...verify, ref: 'refs/pull/7/head', evidence: false },
      {
        ...job,
        source: `params: { pass: { type: string, secret: true } }\n${command('touch ${params.pass}')}`,
        params: { pass: 'swordfish' },
      },
      { ...job, source: only('ask: Ship it?') },
      { ...job, source: only('event: deployed') },
      { ...job, source: 'steps: 7' },
      { ...verify, ref: 'gone' },
      { ...verify, repository: `${other.origin}/app` },
    ];
    const verdicts = await Promise.all(bodies.map(async (body) => callback.verdict((await runner.post(body)).jobId)));
    assert.deepEqual(
      verdicts.map(({ verdict, commit: at, error, wait }) => [verdict, at, error?.code ?? wait?.event ?? wait?.title]),
      [
        ['passed', head, undefined],
        ['failed', broken, 'step_failed'],
        ['approval_required', head, 'Run a command'],
        ['clarification_required', head, 'Ship it?'],
        ['event_required', head, 'deployed'],
        ['error', head, 'workflow_invalid'],
        ['error', undefined, 'tool_failed'],
        ['error', undefined, 'tool_failed'],
      ],
    );
    const [{ metadata, output, evidence }, failed] = verdicts;
    assert.deepEqual([metadata, output, evidence.source], [{ build: 7 }, 0, VERIFY]);
    assert.match(evidence.steps[0].output.output, /good/);
    assert.deepEqual([failed.evidence, failed.steps.map(({ status }) => status)], [undefined, ['done', 'failed']]);
    assert.equal(other.requests.length, 1);
    assert.doesNotMatch(JSON.stringify(verdicts), /swordfish/);

    assert.equal((await stop(runner)).status, 0);
    assert.deepEqual([clonesOf(lab), (await lab.connect().call('session/list', {})).items], [[], []]);
  });

  it('loses no job and no delivery when it is killed, and keeps its key from the jobs', async () => {
    const { lab, callback, args: allowed, job } = await setUp();
    const args = [...allowed, '--yes', '--jobs', '1', '--max-queued', '1'];
    const keyless = await startRunner(lab, args, {});
    assert.equal((await keyless.post(job, { 'X-Internal-Key': '' })).status, 503);
    assert.match((await cairn(lab, ['runner', '--port', '0'])).stderr, /Another process has the queue/);
    await stop(keyless);

    const first = await startRunner(lab, args);
    callback.answers.push(...Array.from({ length: 9 }, () => [307, { Location: `${callback.origin}/moved` }]));
    const undelivered = await first.post({ ...job, source: command('echo "key: $CAIRN_RUNNER_KEY." | wc -c') });
    await first.printed('answered 307, and no redirect is followed');
    const asked = gate();
    lab.model.script(() => (asked.open(), { raw: [], hold: true }), 'Fine.');
    const running = await first.post({ ...job, source: only('prompt: Look.') });
    await asked;
    const body = { ...job, source: only('assert: "true"') };
    const queued = await first.post(body, { 'Idempotency-Key': 'build-7' });
    assert.deepEqual(await first.post(body, { 'Idempotency-Key': 'build-7' }), queued);
    assert.equal((await first.post(body)).status, 429);
    await stop(first, 'SIGKILL');
    await swept(lab);

    callback.answers.length = 0;
    const second = await startRunner(lab, args);
    const verdicts = await Promise.all([undelivered, running, queued].map(({ jobId }) => callback.verdict(jobId)));
    await stop(second);
    assert.deepEqual(
      verdicts.map(({ verdict, attempt }) => `${verdict} ${attempt}`),
      ['passed 1', 'passed 2', 'passed 1'],
    );
    assert.equal(Number(verdicts[0].evidence.steps[0].output.output), 'key: .\n'.length);
    assert.deepEqual(new Set(callback.requests.map(({ path }) => path)), new Set(['/hook']));
    assert.equal(callback.requests.filter(({ status }) => status === 200).length, 3);
  });
});
