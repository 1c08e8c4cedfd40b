// What the two queues have in common.
import type { Delivery } from './job.ts';

export type Lane = 'jobs' | 'deliveries';
export type State = 'queued' | 'running' | 'done' | 'cancelled';

/** One attempt at an entry. Once another attempt has begun, nothing done with this one counts. */
export interface Claim {
  lane: Lane;
  id: string;
  /** From 1. */
  attempt: number;
  data: unknown;
}

/** How long a result is kept. */
export const KEEP_SECONDS = 14 * 24 * 60 * 60;
/** A failed attempt is followed by a pause that doubles from one second, up to this. */
export const MAX_PAUSE_SECONDS = 60 * 60;

export interface Queue {
  /** How messages name it. It holds no password. */
  readonly name: string;
  readonly pollMs: number;
  /** Once it resolves, the job is stored for good. An id that is there already adds nothing. */
  add(id: string, job: unknown): Promise<void>;
  take(lane: Lane): Promise<Claim | undefined>;
  /** False once the claim is lost. */
  renew(claim: Claim): Promise<boolean>;
  /** Stores the result and queues its delivery, as one write. False, with neither done, if the claim is lost. */
  finish(claim: Claim, result: unknown, delivery?: Delivery): Promise<boolean>;
  /** Gives it back, for another attempt after a pause. */
  retry(claim: Claim): Promise<void>;
  cancel(ids: string[]): Promise<void>;
  /** Of the jobs that it has. */
  states(ids: string[]): Promise<Map<string, { state: State; attempt: number }>>;
  result(id: string): Promise<unknown>;
  /** How many jobs no worker has yet. */
  length(): Promise<number>;
  close(): Promise<void>;
}
