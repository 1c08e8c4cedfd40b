// The time, as schedules see it. A test gives the host another.
import { setTimeout as sleep } from 'node:timers/promises';

/** A timer stands still while the machine sleeps, and knows nothing of a clock that is set. */
const LOOK_MS = 15_000;

export interface Clock {
  now(): number;
  /** Resolves at that time or later, and rejects when the signal aborts. */
  until(time: number, signal: AbortSignal): Promise<void>;
}

export const systemClock: Clock = {
  now: () => Date.now(),
  async until(time, signal) {
    signal.throwIfAborted();
    while (Date.now() < time) await sleep(Math.min(time - Date.now(), LOOK_MS), undefined, { signal });
  },
};
