// One attempt at a job: a fresh clone, an ordinary run in it, and what is to be brought back.
import { pathToFileURL } from 'node:url';
import type { Client } from '../../../protocol/client.ts';
import { fromWire, hasCode, messageOf } from '../../../protocol/errors.ts';
import { isSetUpError } from '../../../protocol/outcomes.ts';
import type { RunResult } from '../../../protocol/resources.ts';
import { checkRef, checkRepository } from './addresses.ts';
import { cloneIn } from './clones.ts';
import { bundleChanges, clone, gitWith } from './git.ts';
import type { Job, JobResult, Verdict } from './job.ts';

const MAX_EVIDENCE_BYTES = 8 * 2 ** 20;
const BUNDLE_MS = 10 * 60 * 1000;

export interface Attempt {
  client: Client;
  variables: Record<string, string>;
  folder: string;
  approveAll: boolean;
  timeoutSeconds: number;
  lost: AbortSignal;
}

/** A result, before the worker adds which job it is of. */
export type Findings = Omit<JobResult, 'verdict'> & { verdict: Omit<Verdict, 'jobId' | 'repository'> };

export function errorOf(cause: unknown): Findings {
  const { code, message } = fromWire(cause);
  return { verdict: { verdict: 'error', error: { code, message } } };
}

function verdictOf({ outcome, wait, error }: RunResult): Verdict['verdict'] {
  if (wait?.event !== undefined) return 'event_required';
  if (error && isSetUpError(error.code)) return 'error';
  return outcome === 'completed' ? 'passed' : outcome;
}

async function start(job: Job, attempt: Attempt, timeoutSeconds: number): Promise<string> {
  const { client, approveAll, folder } = attempt;
  const workspace = pathToFileURL(cloneIn(folder)).href;
  const options = { model: job.model, approveAll, timeoutSeconds };
  if (!('prompt' in job.task)) return (await client.call('workflow/run', { ...job.task, ...options, workspace })).runId;
  const { id: sessionId } = await client.call('session/create', { workspace });
  return (await client.call('run/start', { ...options, sessionId, prompt: job.task.prompt })).runId;
}

/** The verdict stands even where a part of what goes with it cannot be had. */
async function gather(job: Job, attempt: Attempt, result: RunResult, commit: string): Promise<Findings> {
  const { client, variables, folder, lost } = attempt;
  const { runId, sessionId, wait, error, usage } = result;
  const notes: string[] = [];
  const optional = <T>(what: string, getting: Promise<T>): Promise<T | undefined> =>
    getting.catch((cause: unknown) => void notes.push(`${what} could not be brought back. ${messageOf(cause)}`));
  const verdict: Findings['verdict'] = { verdict: verdictOf(result), error, usage };
  if ('prompt' in job.task) {
    verdict.text = result.text;
    verdict.wait = wait && { title: wait.title, tool: wait.tool, command: wait.command, rule: wait.rule };
  } else {
    const trace = await client.call('workflow/get', { runId });
    // A command may hold a secret param. The evidence has it masked.
    const shown = trace.wait ?? wait;
    verdict.wait = shown && { title: shown.title, tool: shown.tool, rule: shown.rule, event: shown.event };
    Object.assign(verdict, { output: trace.output, steps: trace.steps });
    if (trace.evidence) verdict.evidence = await optional('The evidence', evidenceOf(client, runId));
  }
  // Nobody here can answer a wait.
  await client.call('session/stop', { sessionId });

  const findings: Findings = { verdict };
  if (job.callback === undefined) {
    const git = gitWith(variables, AbortSignal.any([lost, AbortSignal.timeout(BUNDLE_MS)]));
    const { title } = await client.call('session/get', { sessionId });
    const changes = await optional('The changes', bundleChanges(git, cloneIn(folder), commit, title || 'Cairn'));
    const exported = await optional('The session', client.call('session/export', { sessionId, format: 'json' }));
    verdict.changedFiles = changes?.files;
    if (changes?.nested.length)
      notes.push(`These are git repositories of their own, and were not brought back: ${changes.nested.join(', ')}.`);
    if (!changes && verdict.verdict === 'passed')
      Object.assign(verdict, { verdict: 'error', error: { code: 'tool_failed', message: notes[0] } });
    Object.assign(findings, { bundle: changes?.bundle?.toString('base64'), session: exported?.text });
  }
  if (notes.length > 0) verdict.notes = notes;
  return findings;
}

async function evidenceOf(client: Client, runId: string): Promise<unknown> {
  const evidence = await client.call('workflow/evidence', { runId });
  if (Buffer.byteLength(JSON.stringify(evidence)) <= MAX_EVIDENCE_BYTES) return evidence;
  throw new Error(`It is over ${MAX_EVIDENCE_BYTES / 2 ** 20} MB.`);
}

/** It throws only when the fault is this worker's, so that another attempt may do better. */
export async function perform(job: Job, attempt: Attempt): Promise<Findings> {
  const { client, variables, folder, lost } = attempt;
  const limitMs = Math.ceil(Math.min(job.timeoutSeconds ?? Infinity, attempt.timeoutSeconds) * 1000);
  const deadline = Date.now() + limitMs;
  const overdue = AbortSignal.timeout(limitMs);
  let commit: string | undefined;
  let findings: Findings;
  try {
    const git = gitWith(variables, AbortSignal.any([lost, overdue]));
    const ref = job.ref === undefined ? undefined : checkRef(job.ref);
    commit = await clone(git, checkRepository(job.repository), ref, cloneIn(folder));
    const runId = await start(job, attempt, Math.max(deadline - Date.now(), 1) / 1000);
    findings = await gather(job, attempt, await client.call('run/wait', { runId }, lost), commit);
  } catch (cause) {
    if (hasCode(cause, 'host_unavailable', 'host_outdated', 'storage_failed')) throw cause;
    findings = overdue.aborted && !commit ? { verdict: { verdict: 'timed_out' } } : errorOf(cause);
  }
  return { ...findings, verdict: { ...findings.verdict, commit } };
}
