import { setTimeout as sleep } from 'node:timers/promises';
import { Failure, VERDICTS } from './failure.ts';

const MAX_WAIT_MS = 60_000;

/** Throws when there is to be no other try. */
export function delayAfter(failure: Failure, tries: number, maxTries: number): number {
  const verdict = VERDICTS[failure.kind];
  if (tries >= Math.min(verdict.tries, maxTries)) throw failure;
  const delayMs = Math.ceil(failure.retryAfterMs ?? verdict.firstDelayMs * 2 ** (tries - 1));
  if (delayMs <= MAX_WAIT_MS) return delayMs;
  failure.message += ` It asks for a wait of ${Math.ceil(delayMs / 60_000)} minutes: try again then, or use another model.`;
  throw failure;
}

/** For a request that is no reply of a run. `maxTries` can only take tries away. */
export async function withRetries<T>(
  ask: () => Promise<T>,
  signal: AbortSignal,
  maxTries: (failure: Failure) => number,
): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      return await ask();
    } catch (error) {
      signal.throwIfAborted();
      if (!(error instanceof Failure)) throw error;
      await sleep(delayAfter(error, tries, maxTries(error)), undefined, { signal });
    }
  }
}
