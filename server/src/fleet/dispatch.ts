// `cairn dispatch`: one task for many repositories. Sending and attaching again are one path, led by the record.
import { randomBytes, randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Client } from '../../../protocol/client.ts';
import { CairnError, hasCode, messageOf } from '../../../protocol/errors.ts';
import { pause, persist } from './consume.ts';
import { gitWith } from './git.ts';
import { JobResult, WorkflowSource, type Job } from './job.ts';
import { openLocalQueue } from './local-queue.ts';
import { lockFolder } from './lock.ts';
import type { Queue, State } from './queue.ts';
import { folderOf, readDispatch, readReports, saveBundle, saveDispatch, saveReport, summarize } from './records.ts';
import type { Dispatch, Report, SentJob, Summary } from './records.ts';
import { connectHere, openSharedQueue, queueUrl, variablesForJobs, type Surroundings } from './surroundings.ts';
import { findTargets, readText } from './targets.ts';
import { checkHost, refuseWorkFlags, work, type WorkFlags } from './worker.ts';

const TITLE_CHARACTERS = 60;
/** After this long with no job running, the user is told what may be wrong. */
const UNTAKEN_MS = 10_000;

export interface DispatchFlags extends WorkFlags {
  prompt?: string;
  workflow?: string;
  param?: Record<string, string>;
  repos?: string;
  ref?: string;
  model?: string;
  queue?: string;
}

export type Progress =
  | ({ type: 'dispatch' } & Summary)
  | { type: 'started'; number: number; name: string; jobId: string; attempt: number }
  | ({ type: 'job'; finished: number; total: number } & Report);

export type Outcome = Summary & { jobs: Report[] };
type Show = (progress: Progress) => void;

function taskOf({ prompt, workflow, param: params }: DispatchFlags): { title: string; task: Job['task'] } {
  if (prompt?.trim() && workflow === undefined && !params)
    return { title: prompt.trim().replaceAll(/\s+/g, ' ').slice(0, TITLE_CHARACTERS), task: { prompt } };
  if (!workflow || prompt !== undefined)
    throw new CairnError('invalid_params', 'Give either --prompt TEXT, or --workflow FILE with any --param.');
  if (!/\.ya?ml$|[/\\]/i.test(workflow)) return { title: workflow, task: { name: workflow, params } };
  const { data: source } = WorkflowSource.safeParse(readText(workflow));
  if (!source) throw new CairnError('invalid_params', `${workflow} is empty or over 1 MB, so it is no workflow.`);
  return { title: basename(workflow), task: { source, path: basename(workflow), params } };
}

function resultOf({ id, repository, ref }: SentJob, state: State | undefined, stored: unknown): JobResult {
  if (stored !== undefined) return JobResult.parse(stored);
  const error = { code: 'not_found', message: 'The queue no longer has this job. Dispatch it again.' };
  const ending = state === 'cancelled' ? { verdict: state } : { verdict: 'error' as const, error };
  return { verdict: { jobId: id, repository, ref, ...ending } };
}

async function bringHome(
  client: Client,
  home: string,
  dispatch: Dispatch,
  job: SentJob,
  result: JobResult,
): Promise<Report> {
  const number = dispatch.jobs.indexOf(job) + 1;
  const report: Report = { ...result.verdict, number, name: job.name };
  if (result.bundle) report.bundle = saveBundle(home, dispatch.id, number, Buffer.from(result.bundle, 'base64'));
  if (result.session) {
    const workspace = job.checkout && existsSync(job.checkout) ? pathToFileURL(job.checkout).href : dispatch.workspace;
    const data = Buffer.from(result.session).toString('base64');
    try {
      // With the job's id, an import that was cut short is not made twice.
      const { id: sessionId, title } = await client.call('session/import', { commandId: job.id, workspace, data });
      report.sessionId = sessionId;
      if (!job.checkout)
        await client.call('session/update', { sessionId, title: `${basename(job.name)}: ${title}`.slice(0, 200) });
    } catch (error) {
      if (hasCode(error, 'host_unavailable', 'storage_failed')) throw error;
      report.notes = [...(report.notes ?? []), `The session could not be imported. ${messageOf(error)}`];
    }
  }
  saveReport(home, dispatch.id, report);
  return report;
}

/** Until every job is back, or the user stops it. */
async function collect(
  surroundings: Surroundings,
  client: Client,
  queue: Queue,
  dispatch: Dispatch,
  show: Show,
): Promise<void> {
  const { host, warn, stopping } = surroundings;
  const total = dispatch.jobs.length;
  const pending = new Map(dispatch.jobs.map((job) => [job.id, job]));
  for (const { jobId } of readReports(host.home, dispatch)) pending.delete(jobId);
  const attempts = new Map<string, number>();
  let hintAt = dispatch.queue ? Date.now() + UNTAKEN_MS : Infinity;
  while (pending.size > 0) {
    const states = await persist(queue, () => queue.states([...pending.keys()]), stopping, warn);
    if (!states) return;
    for (const job of pending.values()) {
      const { state, attempt = 0 } = states.get(job.id) ?? {};
      if (state === 'queued') continue;
      hintAt = Infinity;
      if (state === 'running') {
        const number = dispatch.jobs.indexOf(job) + 1;
        if (attempts.get(job.id) !== attempt) show({ type: 'started', number, name: job.name, jobId: job.id, attempt });
        attempts.set(job.id, attempt);
        continue;
      }
      const stored = await persist(queue, () => queue.result(job.id), stopping, warn);
      if (stopping.aborted) return;
      const report = await bringHome(client, host.home, dispatch, job, resultOf(job, state, stored));
      pending.delete(job.id);
      show({ type: 'job', finished: total - pending.size, total, ...report });
    }
    if (Date.now() > hintAt) {
      hintAt = Infinity;
      warn(`No worker has taken a job yet. They are busy, or no "cairn worker" runs on ${queue.name}.`);
    }
    if (pending.size > 0) await pause(queue.pollMs, stopping);
  }
}

/** With no shared queue, this process is the worker too, for as long as it collects. */
async function attend(surroundings: Surroundings, queue: Queue, dispatch: Dispatch, show: Show): Promise<void> {
  const client = connectHere(surroundings);
  const over = new AbortController();
  let working: Promise<void> | undefined;
  try {
    if (!dispatch.queue) {
      await checkHost(client);
      const quiet = { ...surroundings, say() {}, stopping: over.signal };
      working = work(quiet, client, queue, { ...dispatch.work, abandon: over.signal });
    }
    const collecting = collect(surroundings, client, queue, dispatch, show);
    await Promise.race([collecting, working ?? collecting]);
  } finally {
    over.abort();
    await working?.catch(() => {});
    await client.close();
  }
}

async function follow(
  surroundings: Surroundings,
  dispatch: Dispatch,
  shared: Queue | undefined,
  show: Show,
  cancel = false,
): Promise<Outcome> {
  const { home } = surroundings.host;
  const folder = folderOf(home, dispatch.id);
  const remedy = 'Stop that one with Ctrl+C first.';
  const lock = lockFolder(folder);
  if (!lock) throw new CairnError('session_busy', `Another command follows dispatch ${dispatch.id}. ${remedy}`);
  const queue = shared ?? openLocalQueue(join(folder, 'queue'), remedy);
  try {
    saveDispatch(home, dispatch);
    show({ type: 'dispatch', ...summarize(dispatch, readReports(home, dispatch)) });
    if (!dispatch.isSent) {
      for (const { id, repository, ref } of dispatch.jobs)
        await queue.add(id, { ...dispatch.request, repository, ref });
      saveDispatch(home, { ...dispatch, isSent: true });
    }
    if (cancel) await queue.cancel(dispatch.jobs.map(({ id }) => id));
    await attend(surroundings, queue, dispatch, show);
  } finally {
    if (!shared) await queue.close();
    lock.release();
  }
  const outcome = outcomeOf(home, dispatch);
  if (outcome.finished === outcome.total) await rm(join(folder, 'queue'), { recursive: true, force: true });
  return outcome;
}

function outcomeOf(home: string, dispatch: Dispatch): Outcome {
  const jobs = readReports(home, dispatch);
  return { ...summarize(dispatch, jobs), jobs };
}

export async function sendDispatch(
  surroundings: Surroundings,
  given: DispatchFlags & { names: string[]; workspace: string },
  show: Show,
): Promise<Outcome> {
  const { names, repos: file, ref, model, yes, jobs, timeout, workspace } = given;
  const { title, task } = taskOf(given);
  const url = queueUrl(surroundings, given.queue);
  const isShared = url !== undefined;
  if (isShared) refuseWorkFlags(given);
  const targets = await findTargets(gitWith(variablesForJobs(surroundings)), { names, file, ref, isShared });
  for (const { name, isDirty } of targets)
    if (isDirty) surroundings.warn(`${name} has changes that are not committed. Its job will not see them.`);
  const shared = isShared ? await openSharedQueue(surroundings, url) : undefined;
  const dispatch: Dispatch = {
    id: randomBytes(4).toString('hex'),
    title,
    createdAt: new Date().toISOString(),
    workspace,
    queue: shared?.name,
    work: { yes, jobs, timeout },
    request: { task, model, timeoutSeconds: timeout },
    isSent: false,
    jobs: targets.map((it) => ({
      id: randomUUID(),
      name: it.name,
      repository: it.repository,
      ref: it.ref,
      checkout: it.checkout,
    })),
  };
  return follow(surroundings, dispatch, shared, show).finally(() => shared?.close());
}

export async function attachDispatch(
  surroundings: Surroundings,
  given: { id: string; queue?: string; cancel?: boolean },
  show: Show,
): Promise<Outcome> {
  const dispatch = readDispatch(surroundings.host.home, given.id);
  const known = outcomeOf(surroundings.host.home, dispatch);
  for (const [at, report] of known.jobs.entries())
    show({ type: 'job', finished: at + 1, total: known.total, ...report });
  if (known.finished === known.total) return known;
  const url = dispatch.queue && queueUrl(surroundings, given.queue);
  const shared = url ? await openSharedQueue(surroundings, url) : undefined;
  try {
    // In another database the jobs would all seem lost.
    if (shared?.name !== dispatch.queue)
      throw new CairnError(
        'invalid_params',
        `That dispatch went to ${dispatch.queue}. Set CAIRN_QUEUE_URL to its URL.`,
      );
    return await follow(surroundings, dispatch, shared, show, given.cancel);
  } finally {
    await shared?.close();
  }
}
