// The clients that lend their models: editor windows, as a rule. Together they are the provider `vscode`.
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { CairnError, fromWire } from '../../../protocol/errors.ts';
import {
  modelClientMethods,
  type ChatDelta,
  type ChatReply,
  type ChatRequest,
  type LentModel,
} from '../../../protocol/methods/asking.ts';
import { suggest } from '../text/nearest.ts';
import type { Facts } from './facts.ts';
import { Failure } from './failure.ts';
import { refusal } from './refusal.ts';

export const LENT_PROVIDER = 'vscode';

/** The extension behind a model may first have to start, and sign in. */
const OFFER_MS = 10_000;
/** For a window to find a host that has just started. */
const ARRIVAL_MS = 4000;
/** For a window to reload. */
const RETURN_MS = 20_000;
const POLL_MS = 250;
const GONE = `The models of "${LENT_PROVIDER}" work only while a VS Code window with Cairn is open. Open one, or choose another model.`;

export interface Lender {
  left: AbortSignal;
  ask(method: string, params: object, signal: AbortSignal): Promise<unknown>;
}

export class ModelLenders {
  /** The latest first, each with what it last offered. */
  #lenders: { lender: Lender; models: LentModel[] }[] = [];
  readonly #streams = new Map<string, { lender: Lender; hear: (deltas: ChatDelta[]) => void }>();
  readonly #startedAt = performance.now();
  #leftAt = -Infinity;

  add(lender: Lender): void {
    if (lender.left.aborted || this.#lenders.some((it) => it.lender === lender)) return;
    this.#lenders.unshift({ lender, models: [] });
    lender.left.addEventListener('abort', () => {
      this.#lenders = this.#lenders.filter((it) => it.lender !== lender);
      this.#leftAt = performance.now();
    });
  }

  /** By id. A lender that does not answer in time counts with its last offer. */
  async offer(timeoutMs: number, signal: AbortSignal): Promise<Map<string, Facts>> {
    const over = AbortSignal.any([signal, AbortSignal.timeout(timeoutMs)]);
    const asking = this.#lenders.map(async (entry) => {
      const answer = await entry.lender.ask('model/offer', {}, over).catch(() => undefined);
      entry.models = modelClientMethods['model/offer'].result.safeParse(answer).data?.models ?? entry.models;
    });
    await Promise.all(asking);
    return new Map(this.#lenders.flatMap(({ models }) => models.map(({ id, ...facts }) => [id, facts])));
  }

  /** Nothing is known of a model that nobody lends now. Asking it says why. */
  async factsOf(modelId: string, signal: AbortSignal): Promise<Facts> {
    if (!this.#holderOf(modelId)) await this.offer(OFFER_MS, signal);
    const { contextWindow, capabilities } = this.#holderOf(modelId)?.model ?? {};
    return { contextWindow, capabilities };
  }

  /** Fails with a Failure, as a wire does. A run that `isUnderWay` waits for a window that may be reloading. */
  async ask(
    request: ChatRequest,
    isUnderWay: boolean,
    onDelta: (delta: ChatDelta) => void,
    signal: AbortSignal,
  ): Promise<ChatReply> {
    const deadline = Math.max(this.#startedAt + ARRIVAL_MS, isUnderWay ? this.#leftAt + RETURN_MS : 0);
    const lender = await this.#find(request.model, deadline, signal);
    const streamId = randomUUID();
    const refused = new AbortController();
    function hear(deltas: ChatDelta[]): void {
      try {
        for (const delta of deltas) onDelta(delta);
      } catch (error) {
        refused.abort(error);
      }
    }
    this.#streams.set(streamId, { lender, hear });
    const over = AbortSignal.any([signal, refused.signal]);
    try {
      const answer = await lender.ask('model/ask', { ...request, streamId }, over);
      const { data } = modelClientMethods['model/ask'].result.safeParse(answer);
      if (!data) throw new CairnError('model_failed', 'Its answer to model/ask is no reply.');
      return data;
    } catch (error) {
      over.throwIfAborted();
      if (!lender.left.aborted) throw failureOf(error);
      throw new Failure('unreachable', 'The VS Code window that lent the model has closed, or is reloading.');
    } finally {
      this.#streams.delete(streamId);
    }
  }

  hear(lender: Lender, streamId: string, deltas: ChatDelta[]): void {
    const stream = this.#streams.get(streamId);
    if (stream?.lender !== lender) throw new CairnError('not_found', 'Nobody waits for that reply.');
    stream.hear(deltas);
  }

  #holderOf(modelId: string): { lender: Lender; model: LentModel } | undefined {
    for (const { lender, models } of this.#lenders) {
      const model = models.find(({ id }) => id === modelId);
      if (model) return { lender, model };
    }
    return undefined;
  }

  /** A window that has just connected may not have its models yet, so it is asked again until the deadline. */
  async #find(modelId: string, deadline: number, signal: AbortSignal): Promise<Lender> {
    for (;;) {
      const offered = this.#holderOf(modelId) ? [] : [...(await this.offer(OFFER_MS, signal)).keys()];
      const holder = this.#holderOf(modelId);
      if (holder) return holder.lender;
      if (performance.now() > deadline) {
        if (this.#lenders.length === 0) throw new Failure('final', GONE);
        const remedy = offered.length > 0 ? suggest(modelId, offered) : 'Sign in to the extension that provides it.';
        throw new Failure('final', `VS Code has no model "${modelId}". ${remedy}`);
      }
      await sleep(POLL_MS, undefined, { signal });
    }
  }
}

/** The editor passes on a server's complaint in words alone, which are judged as any other. */
function failureOf(error: unknown): Failure {
  const { code, message } = fromWire(error);
  if (code === 'forbidden') return new Failure('final', message);
  if (/exceeds token limit/i.test(message)) return new Failure('overflow', message);
  const { kind } = refusal(message);
  const failure = new Failure(kind === 'key' ? 'final' : kind, message);
  failure.complaint = { status: undefined, words: message };
  return failure;
}
