// What travels through a queue: a job on its way out, and its result on the way back.
import * as z from 'zod';
import { MAX_WORKFLOW_CHARACTERS } from '../../../protocol/methods/workflows.ts';
import { Failure, Usage } from '../../../protocol/resources.ts';

export const MAX_JOB_SECONDS = 12 * 60 * 60;

export const WorkflowSource = z.string().min(1).max(MAX_WORKFLOW_CHARACTERS);
export const WorkflowName = z.string().min(1).max(200);

/** It has no field that approves or trusts anything: those are the worker's. */
export const Job = z.object({
  repository: z.string(),
  ref: z.string().optional(),
  task: z.union([
    z.object({ prompt: z.string() }),
    z.object({
      name: WorkflowName.optional(),
      source: WorkflowSource.optional(),
      path: z.string().optional(),
      params: z.record(z.string(), z.unknown()).optional(),
      evidence: z.boolean().optional(),
    }),
  ]),
  model: z.string().optional(),
  timeoutSeconds: z.number().positive().optional(),
  /** With it the verdict is posted there. Without it, the session and its changes are kept for the sender. */
  callback: z.string().optional(),
  metadata: z.unknown().optional(),
});
export type Job = z.infer<typeof Job>;

export const Verdict = z.object({
  jobId: z.string(),
  verdict: z.enum([
    'passed',
    'failed',
    'approval_required',
    'clarification_required',
    'event_required',
    'timed_out',
    'cancelled',
    'error',
  ]),
  repository: z.string(),
  ref: z.string().optional(),
  commit: z.string().optional(),
  metadata: z.unknown().optional(),
  worker: z.string().optional(),
  attempt: z.int().optional(),
  startedAt: z.string().optional(),
  endedAt: z.string().optional(),
  error: Failure.optional(),
  wait: z
    .object({ title: z.string(), tool: z.string(), command: z.string(), rule: z.string(), event: z.string() })
    .partial()
    .optional(),
  text: z.string().optional(),
  output: z.unknown().optional(),
  usage: Usage.optional(),
  steps: z.unknown().optional(),
  evidence: z.unknown().optional(),
  changedFiles: z.int().optional(),
  /** What could not be brought back, and why. */
  notes: z.array(z.string()).optional(),
});
export type Verdict = z.infer<typeof Verdict>;

export const JobResult = z.object({
  verdict: Verdict,
  /** The session's JSON export. */
  session: z.string().optional(),
  /** In base64. */
  bundle: z.string().optional(),
});
export type JobResult = z.infer<typeof JobResult>;

/** It has the id of the job whose verdict it posts. */
export const Delivery = z.object({ url: z.string() });
export type Delivery = z.infer<typeof Delivery>;

/** The verdict in a line, for a person. */
export function describeVerdict({ verdict, error, wait }: Verdict): string {
  const reason = error?.message ?? wait?.title;
  return `${verdict.replace('_', ' ')}${reason ? `: ${reason.replaceAll(/\s*\n\s*/g, ' ')}` : ''}`;
}
