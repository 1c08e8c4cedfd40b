// One `session/prompt`: from starting a run, or joining one, to the reason why it stopped.
import type { SessionUpdate, StopReason } from '@agentclientprotocol/sdk';
import type { Client } from '../../../../protocol/client.ts';
import { CairnError, hasCode, isErrorCode } from '../../../../protocol/errors.ts';
import type { Answer } from '../../../../protocol/methods/waits.ts';
import type { RunResult, Wait } from '../../../../protocol/resources.ts';
import { giveAnswer } from '../../../../protocol/waits.ts';
import { askPermission, askQuestion, cardOf, hasOwnCard, type Editor } from './asking.ts';

export interface TurnParts {
  client: Client;
  editor: Editor;
  sessionId: string;
  send: (update: SessionUpdate) => void;
  waits(): readonly Wait[];
  /** Resolves once `waits` is as late as this call. */
  catchUp(): Promise<void>;
}

export class Turn {
  readonly #parts: TurnParts;
  readonly #cancelled = new AbortController();
  /** A reason to stop, or a question that the next prompt must answer. */
  readonly #over = Promise.withResolvers<StopReason | Wait>();
  /** By wait. Each aborts when its wait is closed. */
  readonly #asked = new Map<string, AbortController>();
  #isFollowing = false;

  constructor(parts: TurnParts) {
    this.#parts = parts;
  }

  get isCancelled(): boolean {
    return this.#cancelled.signal.aborted;
  }

  cancel(): void {
    this.#cancelled.abort();
  }

  async follow(runId: string): Promise<StopReason | Wait> {
    const left = new AbortController();
    this.#isFollowing = true;
    this.stateChanged();
    this.#untilEnd(runId, left.signal).then(this.#over.resolve, this.#over.reject);
    try {
      return await this.#over.promise;
    } finally {
      this.#isFollowing = false;
      left.abort();
      for (const asking of this.#asked.values()) asking.abort();
    }
  }

  /** The waits of a run that is ahead in the queue count too: they hold up this one. */
  stateChanged(): void {
    if (!this.#isFollowing) return;
    const waits = this.#parts.waits();
    for (const [id, asking] of this.#asked) if (!waits.some((wait) => wait.id === id)) asking.abort();
    for (const wait of waits) {
      if (this.#asked.has(wait.id) || this.isCancelled) continue;
      const asking = new AbortController();
      this.#asked.set(wait.id, asking);
      this.#settle(wait, asking.signal).catch(this.#over.reject);
    }
  }

  async #untilEnd(runId: string, left: AbortSignal): Promise<StopReason> {
    const { client } = this.#parts;
    const signal = AbortSignal.any([left, this.#cancelled.signal]);
    let result: RunResult | undefined;
    try {
      while ((result = await client.call('run/wait', { runId }, signal)).wait) {
        await this.#parts.catchUp();
        const open = this.#asked.get(result.wait.id)?.signal;
        if (open) await aborted(AbortSignal.any([open, signal]));
      }
    } catch (error) {
      if (!this.isCancelled) throw error;
    }
    if (this.isCancelled) await client.call('run/cancel', { runId });
    await this.#parts.catchUp();
    return result && !this.isCancelled ? stopReasonOf(result) : 'cancelled';
  }

  async #settle(wait: Wait, closed: AbortSignal): Promise<void> {
    const { client, editor, sessionId, send } = this.#parts;
    const card = wait.kind === 'approval' && hasOwnCard(wait) ? cardOf(wait) : undefined;
    if (card) send({ sessionUpdate: 'tool_call', ...card, status: 'pending' });
    let answer: Answer | undefined;
    try {
      answer = await (wait.kind === 'question'
        ? askQuestion(editor, sessionId, wait, closed)
        : askPermission(client, editor, sessionId, wait, closed));
      if (answer) await giveAnswer(client, wait.id, answer);
      else if (wait.kind === 'question') this.#over.resolve(wait);
      else this.cancel();
    } catch (error) {
      // Another client was first.
      if (!closed.aborted && !hasCode(error, 'wait_closed')) throw error;
    } finally {
      const status = answer?.decision === 'deny' || this.isCancelled ? 'failed' : 'completed';
      if (card) send({ sessionUpdate: 'tool_call_update', toolCallId: card.toolCallId, status });
    }
  }
}

function aborted(signal: AbortSignal): Promise<unknown> {
  return new Promise((resolve) => (signal.aborted ? resolve(true) : signal.addEventListener('abort', resolve)));
}

function stopReasonOf({ outcome, error }: RunResult): StopReason {
  if (error?.code === 'iteration_limit') return 'max_turn_requests';
  if (error) throw new CairnError(isErrorCode(error.code) ? error.code : 'internal', error.message);
  return outcome === 'completed' ? 'end_turn' : 'cancelled';
}
