// Keeps an automation's source of events going, and stores what it finds.
import { messageOf } from '../../../../protocol/errors.ts';
import type { EventTrigger } from '../../../../protocol/methods/automations.ts';
import { readSteps } from '../../checkpoints/steps.ts';
import type { Config } from '../../config/schema.ts';
import { unattended } from './kept-keys.ts';
import type { Source, Watch } from './source.ts';
import type { AutomationRecord, Store } from './store.ts';
import type { Surroundings } from './surroundings.ts';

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

/** What an automation's occurrences have changed in its own folder, after an event of the ledger. */
function changesOf({ parts }: Surroundings, store: Store, { id, root }: AutomationRecord, after: number): string[] {
  const { events, sessions } = parts.ledger;
  return store
    .occurrencesOf(id, 2)
    .flatMap(({ sessionId, reviewSessionId }) => [sessionId, reviewSessionId])
    .flatMap((it) =>
      it && sessions.find(it)?.workspace === root ? [...readSteps(events, it, after).steps.keys()] : [],
    );
}

export async function keepWatching(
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
  let idleSeq = automation.idleSeq ?? parts.ledger.events.latestSeq();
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
        for (const key of known) store.note(id, key, clock.now());
        const fresh = events.filter((event) => store.note(id, event.key, clock.now(), event));
        if (fresh.length > 0) store.forgetOldKeys(id);
        if (fresh.length > 0 || JSON.stringify(state) !== JSON.stringify(now.sourceState))
          store.update(id, { sourceState: state, idleSeq });
      });
      if (failing) report(undefined);
      failing = undefined;
    },
    async idle() {
      while (store.open(id)) await store.changes.next(signal);
      const changed = changesOf(surroundings, store, automation, idleSeq);
      idleSeq = parts.ledger.events.latestSeq();
      return changed;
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
