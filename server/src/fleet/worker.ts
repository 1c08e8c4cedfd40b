// Working through a queue's jobs on this machine's host. `cairn worker` is this alone.
import { hostname } from 'node:os';
import type { Client } from '../../../protocol/client.ts';
import { CairnError, messageOf } from '../../../protocol/errors.ts';
import { repositoryList } from './addresses.ts';
import { discardJob, keepClones, sweepAbandoned } from './clones.ts';
import { consume, persist } from './consume.ts';
import { describeVerdict, Job, MAX_JOB_SECONDS, type JobResult } from './job.ts';
import { errorOf, perform, type Findings } from './perform.ts';
import type { Claim, Queue } from './queue.ts';
import { connectHere, listOf, openSharedQueue, queueUrl, variablesForJobs, type Surroundings } from './surroundings.ts';

const MAX_ATTEMPTS = 5;
const DEFAULT_JOBS = 2;
const DEFAULT_SECONDS = 60 * 60;

/** The worker's own policy, beside its host's config. */
export interface WorkFlags {
  yes?: boolean;
  jobs?: number;
  timeout?: number;
}

export interface Work extends WorkFlags {
  isAllowed?: (repository: string) => boolean;
  /** Aborts the jobs that are under way, which then have no result yet. */
  abandon?: AbortSignal;
}

/** A worker whose config is broken would fail every job in the queue. */
export async function checkHost(client: Client): Promise<void> {
  const { valid, errors } = await client.call('config/validate', {});
  if (!valid) throw new CairnError('config_invalid', errors.join('\n'));
}

/** For a command that only sends jobs. */
export function refuseWorkFlags({ yes, jobs }: WorkFlags): void {
  if (!yes && jobs === undefined) return;
  const remedy = `Give ${yes ? '--yes' : '--jobs'} to "cairn worker".`;
  throw new CairnError('invalid_params', `With a PostgreSQL queue, the workers decide how jobs are run. ${remedy}`);
}

function refusalOf(job: Job, { attempt }: Claim, { isAllowed }: Work): Findings | undefined {
  try {
    if (isAllowed && !isAllowed(job.repository))
      throw new CairnError('forbidden', 'The worker does not allow this repository. Add it to its --allow-repo.');
    if (attempt <= MAX_ATTEMPTS) return undefined;
    const remedy = "See the workers' logs, and send it again.";
    throw new CairnError('host_unavailable', `${MAX_ATTEMPTS} attempts at this job ended with no result. ${remedy}`);
  } catch (error) {
    return errorOf(error);
  }
}

/** Resolves once `stopping` has aborted, and the jobs that it had are over. */
export async function work(surroundings: Surroundings, client: Client, queue: Queue, options: Work): Promise<void> {
  const { host, say, warn, stopping } = surroundings;
  const { yes: approveAll = false, jobs: concurrency = DEFAULT_JOBS, abandon } = options;
  const timeoutSeconds = Math.min(options.timeout ?? DEFAULT_SECONDS, MAX_JOB_SECONDS);
  const variables = variablesForJobs(surroundings);
  const worker = `${hostname()}:${process.pid}`;
  const untidy = (error: unknown): void => warn(`A clone stays until a worker next starts. ${messageOf(error)}`);
  await sweepAbandoned(client, host.home).catch(untidy);
  const clones = keepClones(host.home);

  async function handle(claim: Claim, taken: AbortSignal): Promise<void> {
    const { id: jobId, attempt } = claim;
    const lost = abandon ? AbortSignal.any([taken, abandon]) : taken;
    const { data: job } = Job.safeParse(claim.data);
    if (!job) {
      const { verdict } = errorOf(
        new CairnError('invalid_params', 'This worker cannot read the job. Update Cairn on it.'),
      );
      const result = { verdict: { ...verdict, jobId, repository: '' } };
      await persist(queue, () => queue.finish(claim, result, undefined), lost, warn);
      return;
    }
    const { repository, ref, metadata, callback } = job;
    const startedAt = new Date().toISOString();
    say(`${jobId}: started on ${repository}${attempt > 1 ? `, attempt ${attempt}` : ''}`);
    const folder = clones.open();
    try {
      const findings =
        refusalOf(job, claim, options) ??
        (await perform(job, { client, variables, folder, approveAll, timeoutSeconds, lost }));
      const origin = {
        jobId,
        repository,
        ref,
        metadata,
        worker,
        attempt,
        startedAt,
        endedAt: new Date().toISOString(),
      };
      const result: JobResult = { ...findings, verdict: { ...origin, ...findings.verdict } };
      const delivery = callback === undefined ? undefined : { url: callback };
      const counts = await persist(queue, () => queue.finish(claim, result, delivery), lost, warn);
      say(`${jobId}: ${counts ? describeVerdict(result.verdict) : 'dropped, as it was cancelled or taken over'}`);
    } finally {
      await discardJob(client, folder).catch(untidy);
    }
  }

  try {
    await consume(queue, { lane: 'jobs', concurrency, stopping, handle, warn });
  } finally {
    await clones.close();
  }
}

export interface WorkerFlags extends WorkFlags {
  queue?: string;
  allowRepo?: string[];
}

export async function runWorker(surroundings: Surroundings, flags: WorkerFlags): Promise<void> {
  const url = queueUrl(surroundings, flags.queue);
  if (url === undefined) {
    const remedy = 'Set CAIRN_QUEUE_URL. With no queue, "cairn runner" and "cairn dispatch" run their own jobs.';
    throw new CairnError('invalid_params', `A worker takes its jobs from PostgreSQL. ${remedy}`);
  }
  const allowed = listOf(surroundings, flags.allowRepo, 'CAIRN_ALLOWED_REPOS');
  const isAllowed = allowed.length > 0 ? repositoryList(allowed) : undefined;
  const queue = await openSharedQueue(surroundings, url);
  const client = connectHere(surroundings);
  try {
    await checkHost(client);
    surroundings.say(`Taking jobs from ${queue.name}, ${flags.jobs ?? DEFAULT_JOBS} at a time.`);
    await work(surroundings, client, queue, { ...flags, isAllowed });
  } finally {
    await Promise.all([client.close(), queue.close()]);
  }
}
