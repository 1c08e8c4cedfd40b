// Taking entries from a queue and keeping their claims alive: one way for jobs and for deliveries.
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../../protocol/errors.ts';
import type { Claim, Lane, Queue } from './queue.ts';

const RENEW_MS = 3000;
const TROUBLE_MS = 2000;

export interface Consumer {
  lane: Lane;
  concurrency: number;
  /** Nothing is taken after it aborts. What is under way goes on to its end. */
  stopping: AbortSignal;
  /** `lost` aborts when the entry was cancelled or went to another. If it throws, the entry is tried again. */
  handle: (claim: Claim, lost: AbortSignal) => Promise<void>;
  warn: (message: string) => void;
}

/** Ends early, and without an error, when the signal aborts. */
export function pause(ms: number, signal: AbortSignal): Promise<void> {
  return sleep(ms, undefined, { signal }).catch(() => {});
}

/** Outlasts a database that is away for a while. Undefined when the signal aborted first. */
export async function persist<T>(
  queue: Queue,
  work: () => Promise<T>,
  signal: AbortSignal,
  warn: (message: string) => void,
): Promise<T | undefined> {
  for (let tries = 0; !signal.aborted; tries++) {
    try {
      return await work();
    } catch (error) {
      if (tries === 0) warn(`The queue on ${queue.name} failed, and is tried until it answers. ${messageOf(error)}`);
      await pause(TROUBLE_MS, signal);
    }
  }
  return undefined;
}

async function attend(queue: Queue, claim: Claim, { handle, warn }: Consumer): Promise<void> {
  const lost = new AbortController();
  // A renewal that fails says nothing of the claim. The queue decides when the result is offered.
  const renew = (): unknown =>
    queue.renew(claim).then(
      (isOurs) => isOurs || lost.abort(),
      () => {},
    );
  const renewing = setInterval(renew, RENEW_MS);
  try {
    await handle(claim, lost.signal);
  } catch (error) {
    warn(`${claim.id}: attempt ${claim.attempt} failed, and another will follow. ${messageOf(error)}`);
    await persist(queue, () => queue.retry(claim), lost.signal, warn);
  } finally {
    clearInterval(renewing);
  }
}

/** Resolves once it has stopped, and all that it took is over. */
export async function consume(queue: Queue, consumer: Consumer): Promise<void> {
  const { lane, concurrency, stopping, warn } = consumer;
  const active = new Set<Promise<void>>();
  let freed: (() => void) | undefined;
  while (!stopping.aborted) {
    const claim = await persist(queue, () => queue.take(lane), stopping, warn);
    if (claim) {
      const attending = attend(queue, claim, consumer).finally(() => {
        active.delete(attending);
        freed?.();
      });
      active.add(attending);
    } else await pause(queue.pollMs, stopping);
    if (active.size >= concurrency) await new Promise<void>((resolve) => (freed = resolve));
  }
  await Promise.all(active);
}
