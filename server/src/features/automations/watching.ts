// Keeps an automation's source of events going, and stores what it finds.
import { messageOf } from '../../../../protocol/errors.ts';
import type { EventTrigger } from '../../../../protocol/methods/automations.ts';
import type { Config } from '../../config/schema.ts';
import { unattended } from './kept-keys.ts';
import { OwnChanges } from './own-changes.ts';
import type { Source, Watch } from './source.ts';
import { MAX_WAITING, type AutomationRecord, type Store } from './store.ts';
import type { Surroundings } from './surroundings.ts';
import { isSchedule } from './timetable.ts';

const FIRST_PAUSE_MS = 5000;
const MAX_PAUSE_MS = 15 * 60_000;
/** A source that has failed for this long needs a person. */
const PATIENCE_MS = 30 * 60_000;

type Polled = Exclude<EventTrigger['kind'], 'webhook'>;
type TriggerOf<Kind extends Polled> = Extract<EventTrigger, { kind: Kind }>;

/** A webhook has none: its events come to the host. */
const SOURCES: { [Kind in Polled]: () => Promise<{ source: Source<Kind> }> } = {
  feed: () => import('./sources/feed.ts'),
  mail: () => import('./sources/mail.ts'),
  files: () => import('./sources/files.ts'),
};

async function sourceOf<Kind extends Polled>({ kind }: { kind: Kind }): Promise<Source<Kind>> {
  return (await SOURCES[kind]()).source;
}

export async function checkSource(trigger: TriggerOf<Polled>, config: Config): Promise<void> {
  (await sourceOf(trigger)).check(trigger, config);
}

async function keepWatching(
  surroundings: Surroundings,
  store: Store,
  automation: AutomationRecord,
  trigger: TriggerOf<Polled>,
  report: (problem: string | undefined) => void,
  signal: AbortSignal,
): Promise<void> {
  const { parts, clock } = surroundings;
  const { db, inbox } = parts.ledger;
  const { id, root, epoch } = automation;
  const own = new OwnChanges(parts.ledger, store, automation);
  let failing: { since: number; count: number; isTold: boolean } | undefined;

  const watch: Omit<Watch, 'state'> = {
    root,
    home: parts.home,
    config: () => parts.configFiles.load().config,
    environment: () => unattended(parts.home, surroundings.environment),
    save({ events = [], known = [], state }) {
      db.durably(() => {
        const now = store.get(id);
        // It was paused or edited a moment ago.
        if (now.epoch !== epoch) return;
        if (events.length > 0 && store.countWaiting(id) >= MAX_WAITING)
          throw new Error(`${MAX_WAITING} events are waiting, so it takes no more until its occurrence has ended.`);
        for (const key of known) store.note(id, key, clock.now());
        const fresh = events.filter((event) => store.note(id, event.key, clock.now(), event));
        if (fresh.length > 0) store.forgetOldKeys(id);
        if (fresh.length > 0 || JSON.stringify(state) !== JSON.stringify(now.sourceState))
          store.update(id, { sourceState: state, idleSeq: own.seq });
      });
      if (failing) report(undefined);
      failing = undefined;
    },
    async idle() {
      while (store.open(id)) await store.changes.next(signal);
      return own.take();
    },
    sleep: (ms) => clock.until(clock.now() + ms, signal),
    signal,
  };

  while (!signal.aborted) {
    try {
      await (await sourceOf(trigger)).watch(trigger, { ...watch, state: store.get(id).sourceState });
    } catch (error) {
      if (signal.aborted) return;
      failing ??= { since: clock.now(), count: 0, isTold: false };
      failing.count++;
      report(messageOf(error));
      if (!failing.isTold && clock.now() - failing.since >= PATIENCE_MS) {
        failing.isTold = true;
        const text = `It has not been able to fire for half an hour. ${messageOf(error)}`;
        inbox.add({ kind: 'news', title: store.get(id).definition.name, text, project: root, automationId: id });
      }
    }
    await watch.sleep(Math.min(FIRST_PAUSE_MS * 2 ** ((failing?.count ?? 1) - 1), MAX_PAUSE_MS)).catch(() => {});
  }
}

/** One watch for each active automation that has a source. */
export class Watches {
  /** By automation: why its source cannot be read. */
  readonly problems = new Map<string, string>();
  readonly #surroundings: Surroundings;
  readonly #store: Store;
  readonly #running = new Map<string, { epoch: number; abort: AbortController }>();

  constructor(surroundings: Surroundings, store: Store) {
    this.#surroundings = surroundings;
    this.#store = store;
  }

  /** Ends the watch that no longer fits. It gives the work of one that it starts. */
  review(automation: AutomationRecord, stopping: AbortSignal): Promise<void> | undefined {
    const { id, epoch, state, definition } = automation;
    const { trigger } = definition;
    if (this.#running.get(id)?.epoch === epoch) return undefined;
    this.#running.get(id)?.abort.abort();
    this.#running.delete(id);
    this.problems.delete(id);
    if (state !== 'active' || isSchedule(trigger) || trigger.kind === 'webhook') return undefined;
    const abort = new AbortController();
    this.#running.set(id, { epoch, abort });
    const report = (problem: string | undefined): void => {
      if (problem === undefined) this.problems.delete(id);
      else this.problems.set(id, problem);
      this.#store.changes.note(id);
    };
    const signal = AbortSignal.any([abort.signal, stopping]);
    return keepWatching(this.#surroundings, this.#store, automation, trigger, report, signal);
  }
}
