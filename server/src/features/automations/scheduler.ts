// One loop for each automation that has anything to do, so its occurrences cannot overlap. A change is written to the
// ledger first, and the loop finds it there.
import { messageOf } from '../../../../protocol/errors.ts';
import { Scope } from '../../../../protocol/methods/define.ts';
import { beginIfDue } from './firing.ts';
import { unattended } from './kept-keys.ts';
import { mailResult } from './mailing.ts';
import { Occurrences } from './occurrences.ts';
import type { AutomationRecord, Store } from './store.ts';
import type { Surroundings } from './surroundings.ts';
import { isSchedule } from './timetable.ts';
import { needAt } from './tries.ts';
import { Watches } from './watching.ts';
import { MAX_WORKTREES, Worktrees } from './worktrees.ts';

const AFTER_FAULT_MS = 30_000;
const HELD = `It is held, as ${MAX_WORKTREES} of its occurrences have changes left in worktrees. Review them, or remove the worktrees.`;
const MAIL = 'mail';

/** It resolves when there may be more to do. It gives undefined when there is nothing, and the loop ends. */
type Step = (nudge: AbortSignal) => Promise<unknown> | undefined;

export class Scheduler {
  readonly occurrences: Occurrences;
  readonly #surroundings: Surroundings;
  readonly #store: Store;
  readonly #worktrees: Worktrees;
  readonly #stopping = new AbortController();
  /** By automation, and one for mail. */
  readonly #nudges = new Map<string, AbortController>();
  readonly #watches: Watches;
  /** By automation: why its loop cannot go on. */
  readonly #faults = new Map<string, string>();
  readonly #work = new Set<Promise<unknown>>();

  constructor(surroundings: Surroundings, store: Store) {
    this.#surroundings = surroundings;
    this.#store = store;
    const { environment } = surroundings;
    const client = surroundings.connect({ name: 'automations', scopes: Scope.options, environment });
    this.#stopping.signal.addEventListener('abort', () => void client.close());
    this.#worktrees = new Worktrees(surroundings, store, client);
    this.#watches = new Watches(surroundings, store);
    this.occurrences = new Occurrences(surroundings, store, this.#worktrees);
    store.changes.listen((id) => id && this.#review(id));
  }

  start(): void {
    const ids = [...this.#store.list().map(({ id }) => id), ...this.#store.allOpen().map((it) => it.automationId)];
    for (const id of new Set(ids)) {
      this.#review(id);
      for (const occurrence of this.#store.inWorktrees(id))
        this.#track(this.#worktrees.tidy(occurrence, this.#stopping.signal));
    }
    this.#nudge(MAIL, (nudge) => this.#mail(nudge));
  }

  problemOf(id: string): string | undefined {
    return this.#faults.get(id) ?? this.#watches.problems.get(id);
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    await Promise.all(this.#work);
  }

  #review(id: string): void {
    if (this.#stopping.signal.aborted) return;
    const watching = this.#watches.review(this.#store.get(id), this.#stopping.signal);
    if (watching) this.#track(watching);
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
        if (this.#faults.get(key) !== HELD) this.#faults.delete(key);
        const stepping = step(nudge.signal);
        if (!stepping) break;
        await stepping;
      } catch (error) {
        if (signal.aborted || Object(error).name === 'AbortError') continue;
        parts.log.error(`Automations: ${key} cannot go on for now`, error);
        this.#faults.set(key, messageOf(error));
        this.#store.changes.note('');
        await clock.until(clock.now() + AFTER_FAULT_MS, nudge.signal).catch(() => {});
      } finally {
        signal.removeEventListener('abort', stop);
      }
    }
    this.#nudges.delete(key);
    this.#faults.delete(key);
    release();
  }

  #step(id: string, nudge: AbortSignal): Promise<unknown> | undefined {
    const store = this.#store;
    const { clock } = this.#surroundings;
    const open = store.open(id);
    if (open) {
      return this.occurrences.step(open, nudge, this.#stopping.signal).then(() => {
        if (store.open(id)) return;
        this.#track(this.#worktrees.tidy(store.occurrence(open.id), this.#stopping.signal));
        this.#nudge(MAIL, (signal) => this.#mail(signal));
      });
    }
    const automation = store.get(id);
    const { state, nextAt, definition } = automation;
    if (state !== 'active' || (isSchedule(definition.trigger) && nextAt === undefined)) return undefined;
    const isDue = nextAt === undefined ? store.countWaiting(id) > 0 : nextAt <= clock.now();
    if (isDue && this.#isHeld(automation)) return clock.until(clock.now() + AFTER_FAULT_MS, nudge);
    this.#faults.delete(id);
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

  /** An automation whose changes nobody reviews must not fill the disk. What is due meanwhile collapses as usual. */
  #isHeld({ id, root, definition }: AutomationRecord): boolean {
    const isHeld = definition.edits === 'worktree' && this.#store.inWorktrees(id).length >= MAX_WORKTREES;
    if (!isHeld || this.#faults.get(id) === HELD) return isHeld;
    this.#faults.set(id, HELD);
    this.#surroundings.parts.ledger.inbox.add({
      kind: 'news',
      title: definition.name,
      text: HELD,
      project: root,
      automationId: id,
    });
    return true;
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
