// Posting verdicts to callbacks.
import { createHmac } from 'node:crypto';
import { messageOf } from '../../../protocol/errors.ts';
import { checkCallback } from './addresses.ts';
import { consume, persist } from './consume.ts';
import { Delivery, JobResult } from './job.ts';
import type { Claim, Queue } from './queue.ts';
import type { Surroundings } from './surroundings.ts';

/** With the queue's pauses, about a day. */
const MAX_ATTEMPTS = 36;
const ANSWER_MS = 15_000;
const CONCURRENCY = 8;

export interface Sender {
  secret: string;
  isAllowed: (callback: URL) => boolean;
}

async function post(queue: Queue, { id, data }: Claim, { secret, isAllowed }: Sender): Promise<void> {
  // The list may have changed since the job was accepted.
  const url = checkCallback(Delivery.parse(data).url);
  if (!isAllowed(url)) throw new Error(`${url.origin} is no longer an allowed callback.`);
  const body = JSON.stringify(JobResult.parse(await queue.result(id)).verdict);
  const timestamp = String(Math.floor(Date.now() / 1000));
  const signature = createHmac('sha256', secret).update(`${id}.${timestamp}.${body}`).digest('hex');
  const headers = {
    'Content-Type': 'application/json',
    'X-Cairn-Delivery': id,
    'X-Cairn-Timestamp': timestamp,
    'X-Cairn-Signature': `sha256=${signature}`,
  };
  const signal = AbortSignal.timeout(ANSWER_MS);
  // Messages name only the origin, since a path or query may hold a token.
  const response = await fetch(url, { method: 'POST', headers, body, redirect: 'manual', signal }).catch(
    (cause: unknown) => {
      throw new Error(`Cannot post to ${url.origin}: ${messageOf(Object(cause).cause ?? cause)}`, { cause });
    },
  );
  await response.body?.cancel();
  const isRedirect = response.status >= 300 && response.status < 400;
  if (!response.ok)
    throw new Error(`${url.origin} answered ${response.status}${isRedirect ? ', and no redirect is followed' : ''}.`);
}

export function deliver({ say, warn, stopping }: Surroundings, queue: Queue, sender: Sender): Promise<void> {
  async function handle(claim: Claim, lost: AbortSignal): Promise<void> {
    let failure: string | undefined;
    try {
      await post(queue, claim, sender);
    } catch (error) {
      if (claim.attempt < MAX_ATTEMPTS) throw error;
      failure = messageOf(error);
    }
    await persist(queue, () => queue.finish(claim, { failure }), lost, warn);
    if (failure) warn(`${claim.id}: not delivered in ${MAX_ATTEMPTS} attempts, and given up. ${failure}`);
    else say(`${claim.id}: delivered`);
  }
  return consume(queue, { lane: 'deliveries', concurrency: CONCURRENCY, stopping, handle, warn });
}
