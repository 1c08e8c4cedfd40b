// Wakes a run whose question or event has timed out. The host stays for that, as it does for a running run.
import type { Records } from './records.ts';
import type { Surroundings } from './surroundings.ts';

export class Alarms {
  readonly #records: Records;
  readonly #surroundings: () => Surroundings;
  /** By run. */
  readonly #cancels = new Map<string, () => void>();

  constructor(records: Records, surroundings: () => Surroundings) {
    this.#records = records;
    this.#surroundings = surroundings;
  }

  /** They take the place of the run's earlier ones. */
  set(runId: string, times: number[]): void {
    this.#cancels.get(runId)?.();
    this.#records.setDue(runId, times.length > 0 ? Math.min(...times) : undefined);
    if (times.length === 0) return;
    const release = this.#surroundings().hold();
    // A timer may be a millisecond ahead of the clock.
    const timers = times.map((time) =>
      setTimeout(() => this.#ring(runId, time >= Math.max(...times)), time - Date.now() + 2),
    );
    this.#cancels.set(runId, () => {
      this.#cancels.delete(runId);
      timers.forEach(clearTimeout);
      release();
    });
  }

  /** Sets again those of the last host. */
  resume(): void {
    for (const { runId, dueAt } of this.#records.due()) this.set(runId, [Math.max(dueAt, Date.now())]);
  }

  stop(): void {
    for (const cancel of this.#cancels.values()) cancel();
  }

  #ring(runId: string, isLast: boolean): void {
    const { parts, runner } = this.#surroundings();
    try {
      const run = parts.ledger.runs.find(runId);
      const active = run && runner.active(run.sessionId);
      if (active?.id === runId) runner.wake(runId, ['waiting', 'running'], { environment: active.environment });
      else if (run?.status === 'waiting') {
        // Its environment went with the last host, so a client must pick it up.
        parts.ledger.runs.setStatus(runId, 'interrupted');
        parts.feed.stateChanged(run.sessionId);
      }
    } catch (error) {
      parts.log.error(`Run ${runId} could not be told of its timeout`, error);
    }
    if (isLast) this.#cancels.get(runId)?.();
  }
}
