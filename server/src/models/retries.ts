import { setTimeout as delay } from 'node:timers/promises';
import { Failure, VERDICTS } from './failure.ts';

const MAX_DELAY_MS = 60_000;

/** For a request that is no reply of a run. `mayRetry` can only take tries away. It throws the last failure. */
export async function withRetries<T>(
  ask: () => Promise<T>,
  signal: AbortSignal,
  mayRetry: (failure: Failure, tries: number) => boolean,
): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      return await ask();
    } catch (error) {
      signal.throwIfAborted();
      if (!(error instanceof Failure)) throw error;
      const verdict = VERDICTS[error.kind];
      if (tries >= verdict.tries || !mayRetry(error, tries)) throw error;
      const wait = error.retryAfterMs ?? verdict.firstDelayMs * 2 ** (tries - 1);
      await delay(Math.min(wait, MAX_DELAY_MS), undefined, { signal });
    }
  }
}
