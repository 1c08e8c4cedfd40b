// Beginning an occurrence. It is one write with the taking of its times or events, so none is lost or taken twice.
import type { Definition } from '../../../../protocol/methods/automations.ts';
import { newId } from '../../ledger/ids.ts';
import { headOf } from '../../text/cap.ts';
import type { AutomationRecord, OccurrenceRecord, Store, StoredEvent } from './store.ts';
import { isSchedule, Timetable } from './timetable.ts';

const MAX_EVENTS = 20;
const MAX_CHARACTERS = 100_000;
const MAX_SUMMARY_CHARACTERS = 200;

export function timetableOf({ trigger, timeZone }: Definition, setAt: number): Timetable | undefined {
  return isSchedule(trigger) ? new Timetable(trigger, timeZone, setAt) : undefined;
}

function begin(
  store: Store,
  automationId: string,
  now: number,
  details: Pick<OccurrenceRecord, 'cause' | 'dueAt' | 'missed'>,
  events: StoredEvent[] = [],
): OccurrenceRecord {
  const lines = events.map(({ summary }) => headOf(summary.replaceAll(/\s+/g, ' ').trim(), MAX_SUMMARY_CHARACTERS));
  const untrusted = !isSchedule(store.get(automationId).definition.trigger);
  const record = { id: newId('o'), automationId, untrusted, ...details, events: lines, tries: 0, startedAt: now };
  store.begin(record, events);
  return record;
}

export function beginByHand(store: Store, automationId: string, now: number): OccurrenceRecord {
  return begin(store, automationId, now, { cause: 'manual', dueAt: now, missed: 0 });
}

/** For an automation with no occurrence under way. With `isSingly`, each event has its own. */
export function beginIfDue(
  store: Store,
  automation: AutomationRecord,
  now: number,
  isSingly: boolean,
): OccurrenceRecord | undefined {
  const { id, definition, setAt, nextAt, state } = automation;
  if (state !== 'active') return undefined;
  if (nextAt !== undefined) {
    const timetable = nextAt <= now ? timetableOf(definition, setAt) : undefined;
    if (!timetable) return undefined;
    const { time, missed } = timetable.due(nextAt, now);
    store.update(id, { nextAt: timetable.next(now) });
    return begin(store, id, now, { cause: 'schedule', dueAt: time, missed });
  }
  let room = MAX_CHARACTERS;
  const events = store
    .events(id, null, isSingly ? 1 : MAX_EVENTS)
    .filter(({ payload }, at) => (room -= JSON.stringify(payload).length) >= 0 || at === 0);
  const last = events.at(-1);
  return last && begin(store, id, now, { cause: 'event', dueAt: last.time, missed: events.length - 1 }, events);
}
