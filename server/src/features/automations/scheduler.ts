// One loop for each automation that has anything to do, so its occurrences cannot overlap. A change is written to the
// ledger first, and the loop finds it there.
import { Scope } from '../../../../protocol/methods/define.ts';
import { beginIfDue } from './firing.ts';
import { unattended } from './kept-keys.ts';
import { mailResult } from './mailing.ts';
import { Occurrences } from './occurrences.ts';
import type { AutomationRecord, Store } from './store.ts';
import type { Surroundings } from './surroundings.ts';
import { isSchedule } from './timetable.ts';
import { needAt } from './tries.ts';
import { keepWatching } from './watching.ts';
import { Worktrees } from './worktrees.ts';

const AFTER_FAULT_MS = 30_000;
/** How many of an automation's latest occurrences a new host looks at, for worktrees whose review is over. */
const RECENT = 50;
const MAIL = 'mail';

/** It resolves when there may be more to do. It gives undefined when there is nothing, and the loop ends. */
type Step = (nudge: AbortSignal) => Promise<unknown> | undefined;

export class Scheduler {
  readonly occurrences: Occurrences;
  /** By automation: why its source cannot be read. */
  readonly problems = new Map<string, string>();
  readonly #surroundings: Surroundings;
  readonly #store: Store;
  readonly #worktrees: Worktrees;
  readonly #stopping = new AbortController();
  /** By automation, and one for mail. */
  readonly #nudges = new Map<string, AbortController>();
  readonly #watches = new Map<string, { epoch: number; abort: AbortController }>();
  readonly #work = new Set<Promise<unknown>>();
  readonly #reviews = new Set<string>();

  constructor(surroundings: Surroundings, store: Store) {
    this.#surroundings = surroundings;
    this.#store = store;
    const { environment, parts } = surroundings;
    const client = surroundings.connect({ name: 'automations', scopes: Scope.options, environment });
    this.#stopping.signal.addEventListener('abort', () => void client.close());
    this.#worktrees = new Worktrees(parts.ledger, client, environment.variables);
    this.occurrences = new Occurrences(surroundings, store, this.#worktrees);
    store.changes.listen((id) => id && this.#review(id));
  }

  start(): void {
    const ids = [...this.#store.list().map(({ id }) => id), ...this.#store.allOpen().map((it) => it.automationId)];
    for (const id of new Set(ids)) {
      this.#review(id);
      this.#awaitReviews(id, RECENT);
    }
    this.#nudge(MAIL, (nudge) => this.#mail(nudge));
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    await Promise.all(this.#work);
  }

  #review(id: string): void {
    if (this.#stopping.signal.aborted) return;
    this.#watch(this.#store.get(id));
    this.#nudge(id, (nudge) => this.#step(id, nudge));
  }

  #nudge(key: string, step: Step): void {
    const waiting = this.#nudges.get(key);
    if (waiting) return waiting.abort();
    this.#nudges.set(key, new AbortController());
    this.#track(this.#loop(key, step));
  }

  async #loop(key: string, step: Step): Promise<void> {
    const { parts, clock } = this.#surroundings;
    const { signal } = this.#stopping;
    // Its caller finishes first.
    await Promise.resolve();
    const release = this.#surroundings.hold();
    while (!signal.aborted) {
      const nudge = new AbortController();
      const stop = (): void => nudge.abort();
      this.#nudges.set(key, nudge);
      signal.addEventListener('abort', stop);
      try {
        const stepping = step(nudge.signal);
        if (!stepping) break;
        await stepping;
      } catch (error) {
        if (signal.aborted || Object(error).name === 'AbortError') continue;
        parts.log.error(`Automations: ${key} cannot go on for now`, error);
        await clock.until(clock.now() + AFTER_FAULT_MS, signal).catch(() => {});
      } finally {
        signal.removeEventListener('abort', stop);
      }
    }
    this.#nudges.delete(key);
    release();
  }

  #step(id: string, nudge: AbortSignal): Promise<unknown> | undefined {
    const store = this.#store;
    const { clock } = this.#surroundings;
    const open = store.open(id);
    if (open) {
      return this.occurrences.step(open, nudge, this.#stopping.signal).then(() => {
        if (store.open(id)) return;
        this.#awaitReviews(id, 1);
        this.#nudge(MAIL, (signal) => this.#mail(signal));
      });
    }
    const automation = store.get(id);
    const { state, nextAt, definition } = automation;
    if (state !== 'active' || (isSchedule(definition.trigger) && nextAt === undefined)) return undefined;
    const isDue = nextAt === undefined ? store.countWaiting(id) > 0 : nextAt <= clock.now();
    return isDue ? this.#begin(automation) : clock.until(nextAt ?? Infinity, nudge);
  }

  async #begin(automation: AutomationRecord): Promise<void> {
    const { parts, clock } = this.#surroundings;
    const { id } = automation;
    const isSingly = automation.nextAt === undefined && (await this.#takesOneEvent(automation));
    parts.ledger.db.transaction(
      () => this.#store.open(id) ?? beginIfDue(this.#store, this.#store.get(id), clock.now(), isSingly),
    );
  }

  /** So does a workflow that cannot be read now: it may be mended before the last try. */
  async #takesOneEvent({ root, definition: { task } }: AutomationRecord): Promise<boolean> {
    if (task.workflow === undefined) return false;
    const { parts, environment } = this.#surroundings;
    try {
      const need = needAt(this.#surroundings, root, unattended(parts.home, environment), this.#stopping.signal);
      const names = (await this.#surroundings.workflow(task.workflow, need)).params.map(({ name }) => name);
      return names.includes('event') && !names.includes('events');
    } catch {
      return true;
    }
  }

  #watch(automation: AutomationRecord): void {
    const { id, epoch, state, definition } = automation;
    const { trigger } = definition;
    const watch = this.#watches.get(id);
    if (watch?.epoch === epoch) return;
    watch?.abort.abort();
    this.#watches.delete(id);
    this.problems.delete(id);
    if (state !== 'active' || isSchedule(trigger) || trigger.kind === 'webhook') return;
    const abort = new AbortController();
    this.#watches.set(id, { epoch, abort });
    const report = (problem: string | undefined): void => {
      if (problem === undefined) this.problems.delete(id);
      else this.problems.set(id, problem);
      this.#store.changes.note(id);
    };
    const signal = AbortSignal.any([abort.signal, this.#stopping.signal]);
    this.#track(keepWatching(this.#surroundings, this.#store, automation, trigger, report, signal));
  }

  /** A worktree goes once its review has brought everything back. */
  #awaitReviews(automationId: string, count: number): void {
    const { parts, runner } = this.#surroundings;
    const { signal } = this.#stopping;
    for (const { sessionId, reviewSessionId: review } of this.#store.occurrencesOf(automationId, count)) {
      if (!review || this.#reviews.has(review) || !this.#worktrees.has(sessionId)) continue;
      this.#reviews.add(review);
      const tidy = async (): Promise<void> => {
        const run = parts.ledger.runs.current(review);
        if (run) await runner.until(run.id, ({ status }) => status === 'ended' || undefined, signal);
        const isInUse = this.#store.open(automationId)?.sessionId === sessionId;
        if (!isInUse && this.#worktrees.has(sessionId)) await this.#worktrees.remove(sessionId, signal);
        this.#store.changes.note(automationId);
      };
      this.#track(tidy().finally(() => this.#reviews.delete(review)));
    }
  }

  #mail(nudge: AbortSignal): Promise<unknown> | undefined {
    const { clock } = this.#surroundings;
    const occurrence = this.#store.nextToMail();
    if (!occurrence?.mail) return undefined;
    if (occurrence.mail.dueAt > clock.now()) return clock.until(occurrence.mail.dueAt, nudge);
    return mailResult(this.#surroundings, this.#store, occurrence, this.#stopping.signal);
  }

  #track(work: Promise<unknown>): void {
    const tracked = work
      .catch(
        (error: unknown) =>
          this.#stopping.signal.aborted || this.#surroundings.parts.log.error('An automation has a fault', error),
      )
      .finally(() => this.#work.delete(tracked));
    this.#work.add(tracked);
  }
}
