import assert from 'node:assert/strict';
import { cairn, jsonLines, startCairn } from '../support/cli.ts';
import { clonesOf, commit, KEY, startCallback, startRunner, stop, swept } from '../support/fleet.ts';
import { openLab } from '../support/lab.ts';
import { gate } from '../support/model-server.ts';
import { PASSWORD, startPostgres } from '../support/postgres.ts';
import { needs } from '../support/programs.ts';

const JOBS = 30;

describe('workers on PostgreSQL', () => {
  needs('postgres');

  it('give 30 results for 30 jobs, though one is killed and one comes back from the dead', async function () {
    this.timeout(120_000);
    const variables = { CAIRN_QUEUE_URL: await startPostgres() };
    const [lab, callback] = [await openLab(), await startCallback()];
    commit(lab.folder, { 'a.txt': 'a\n' });

    // Each has a home, a host and a model of its own, as on three machines.
    const [doomed, frozen, sound] = [await openLab(), await openLab(), await openLab()];
    const [inJob, alsoInJob, thawed, allUp] = [gate(), gate(), gate(), gate()];
    doomed.model.script('By the first.', (request) => (inJob.open(request), { raw: [], hold: true }));
    frozen.model.script('By the second.', () => (alsoInJob.open(), thawed.then(() => 'Too late.')));
    // A NUL is what jsonb cannot hold.
    sound.model.script(...Array.from({ length: JOBS }, () => () => allUp.then(() => 'By the third.\0')));
    const workers = [doomed, frozen, sound].map((its) => startCairn(its, ['worker', '--jobs', '1'], { variables }));
    const repositories = Array.from({ length: JOBS }, () => '.');
    const sending = startCairn(lab, ['dispatch', '--json', '--prompt', 'Look.', ...repositories], { variables });

    const [request] = await Promise.all([inJob, alsoInJob]);
    workers[0].child.kill('SIGKILL');
    workers[1].child.kill('SIGSTOP');
    thawed.open();
    allUp.open();
    // The dead worker's host does not go on alone.
    await Promise.all([request.closed, swept(doomed)]);
    assert.deepEqual((await doomed.connect().call('session/list', {})).items, []);

    await sending.printed('"finished":5');
    const { id } = jsonLines((await stop(sending, 'SIGKILL')).stdout)[0];
    const attaching = cairn(lab, ['dispatch', 'attach', id, '--json'], { variables });

    const allowed = ['--allow-repo', lab.folder, '--allow-callback', callback.origin];
    const runner = await startRunner(lab, allowed, { ...variables, CAIRN_RUNNER_KEY: KEY });
    const source = 'name: check\nsteps:\n  - { id: sum, assert: "1 + 1 == 2" }\n';
    const { jobId } = await runner.post({ repository: lab.folder, source, callback: callback.origin });
    const wrong = await cairn(lab, ['worker', '--queue', variables.CAIRN_QUEUE_URL.replace(PASSWORD, `${PASSWORD}x`)]);
    assert.match(wrong.stderr, /Cannot use PostgreSQL at 127\.0\.0\.1:\d+\/postgres as the queue\. password auth/);
    assert.equal((await callback.verdict(jobId)).verdict, 'passed');

    const attached = await attaching;
    workers[1].child.kill('SIGCONT');
    await workers[1].printed('dropped, as it was cancelled or taken over');
    const ended = await Promise.all([workers[0].done, stop(workers[1]), stop(workers[2]), stop(runner)]);

    const { jobs } = jsonLines(attached.stdout).at(-1);
    const tally = Object.entries(Object.groupBy(jobs, ({ verdict, text, attempt }) => `${verdict} ${attempt} ${text}`));
    assert.deepEqual(Object.fromEntries(tally.map(([kind, { length }]) => [kind, length])), {
      'passed 1 By the first.': 1,
      'passed 1 By the second.': 1,
      'passed 1 By the third.\0': JOBS - 4,
      'passed 2 By the third.\0': 2,
    });
    // By the workers' own account too, each job was finished once.
    const finished = ended.flatMap(({ stderr }) => stderr.match(/^\S+(?=: passed$)/gm) ?? []);
    assert.deepEqual(
      [finished.length, new Set(finished)],
      [JOBS + 1, new Set([jobId, ...jobs.map((job) => job.jobId)])],
    );
    const { items } = await lab.connect().call('session/list', {});
    assert.deepEqual(new Set(items.map((session) => session.id)), new Set(jobs.map(({ sessionId }) => sessionId)));
    assert.deepEqual([attached.status, items.length, callback.requests.length], [0, JOBS, 1]);
    assert.deepEqual([frozen, sound].flatMap(clonesOf), []);
    assert.ok(!JSON.stringify([ended, attached, wrong]).includes(PASSWORD));
  });
});
