// Wakes a run whose question or event has timed out. The host stays for that, as it does for a running run.
import { hasCode } from '../../../../protocol/errors.ts';
import type { Lender } from '../../agent/runner.ts';
import { systemClock } from '../../clock.ts';
import type { Records } from './records.ts';
import type { Surroundings } from './surroundings.ts';

/** A run cannot go on while config is half typed. */
const AGAIN_MS = 5000;

export class Alarms {
  readonly #records: Records;
  readonly #surroundings: () => Surroundings;
  /** By run. */
  readonly #set = new Map<string, AbortController>();
  readonly #stopping = new AbortController();

  constructor(records: Records, surroundings: () => Surroundings) {
    this.#records = records;
    this.#surroundings = surroundings;
  }

  /** They take the place of the run's earlier ones. */
  set(runId: string, times: number[]): void {
    this.#set.get(runId)?.abort();
    this.#set.delete(runId);
    this.#records.setDue(runId, times.length > 0 ? Math.min(...times) : undefined);
    if (times.length === 0) return;
    const abort = new AbortController();
    this.#set.set(runId, abort);
    const signal = AbortSignal.any([abort.signal, this.#stopping.signal]);
    for (const time of times) this.#at(time, signal, () => this.#ring(runId));
  }

  /** Now, or as soon as that can be done. */
  wake(runId: string, lender: Lender): void {
    const wake = (): void => this.#surroundings().runner.wake(runId, ['waiting', 'running', 'interrupted'], lender);
    if (!this.#try(wake)) this.#at(Date.now() + AGAIN_MS, this.#stopping.signal, wake);
  }

  /** Sets again those of the last host. */
  resume(): void {
    for (const { runId, dueAt } of this.#records.due()) this.set(runId, [dueAt]);
  }

  stop(): void {
    this.#stopping.abort();
  }

  #at(time: number, signal: AbortSignal, work: () => void): void {
    const release = this.#surroundings().hold();
    void systemClock
      .until(time, signal)
      .then(() => this.#try(work) || this.#at(Date.now() + AGAIN_MS, signal, work))
      .catch(() => {})
      .finally(release);
  }

  /** False when it is worth another try. */
  #try(work: () => void): boolean {
    try {
      work();
    } catch (error) {
      if (hasCode(error, 'config_invalid')) return false;
      if (!hasCode(error, 'not_found')) this.#surroundings().parts.log.error('A workflow could not be woken', error);
    }
    return true;
  }

  #ring(runId: string): void {
    const { parts, runner } = this.#surroundings();
    const { sessionId, status } = parts.ledger.runs.get(runId);
    const active = runner.active(sessionId);
    if (active?.id === runId) runner.wake(runId, ['waiting', 'running'], { environment: active.environment });
    else if (status === 'waiting') {
      // Its environment went with the last host, so a client must pick it up.
      parts.ledger.runs.setStatus(runId, 'interrupted');
      parts.feed.stateChanged(sessionId);
    }
  }
}
