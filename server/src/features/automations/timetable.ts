// A schedule's times. Each has a number and is worked out from that alone, so a year of downtime costs no more than a day.
import { Temporal } from 'temporal-polyfill';
import type { Schedule, Trigger } from '../../../../protocol/methods/automations.ts';
import { instantOf, periodOf, timeOfDay, weekdaysOf, wrongTrigger } from './times.ts';

const LAST_MS = Date.UTC(9999, 0);

export function isSchedule(trigger: Trigger): trigger is Schedule {
  return ['every', 'once', 'daily', 'weekly', 'monthly'].includes(trigger.kind);
}

/** The time of each number from 0. The first few may be before `from`. */
function numbered(schedule: Schedule, zone: string, from: number): (index: number) => number {
  if (schedule.kind === 'once') {
    const time = instantOf(schedule.at, zone);
    return (index) => (index === 0 ? time : Infinity);
  }
  if (schedule.kind === 'every') {
    const period = periodOf(schedule.every);
    return (index) => from + index * period;
  }
  const plainTime = timeOfDay(schedule.at);
  const first = Temporal.Instant.fromEpochMilliseconds(from).toZonedDateTimeISO(zone).toPlainDate();
  let dateOf = (index: number): Temporal.PlainDate => first.add({ days: index });
  if (schedule.kind === 'weekly') {
    const days = weekdaysOf(schedule.days);
    const sunday = first.subtract({ days: first.dayOfWeek });
    dateOf = (index) => sunday.add({ days: Math.floor(index / days.length) * 7 + (days[index % days.length] ?? 0) });
  }
  if (schedule.kind === 'monthly') {
    const { day } = schedule;
    dateOf = (index) => first.with({ day: 1 }).add({ months: index }).with({ day }, { overflow: 'constrain' });
  }
  return (index) => dateOf(index).toZonedDateTime({ timeZone: zone, plainTime }).epochMilliseconds;
}

export class Timetable {
  readonly #timeOf: (index: number) => number;
  readonly #first: number;
  readonly #count: number;
  readonly #until: number;

  /** `setAt` is when the trigger was set. Throws for one that cannot work. */
  constructor(schedule: Schedule, zone: string, setAt: number) {
    const bounds: { start?: string; until?: string; count?: number } = schedule.kind === 'once' ? {} : schedule;
    const start = bounds.start === undefined ? undefined : instantOf(bounds.start, zone);
    this.#until = bounds.until === undefined ? LAST_MS : instantOf(bounds.until, zone, 'end');
    if (start !== undefined && start > this.#until) throw wrongTrigger('"until" is before "start". Swap them.');
    this.#timeOf = numbered(schedule, zone, start ?? setAt);
    this.#first = schedule.kind === 'once' ? 0 : this.#indexAfter(start === undefined ? setAt : start - 1);
    this.#count = bounds.count ?? Infinity;
  }

  /** The first time after this one. */
  next(after: number): number | undefined {
    return this.upcoming(after, 1)[0];
  }

  upcoming(after: number, count: number): number[] {
    const times = new Set<number>();
    for (let index = Math.max(this.#first, this.#indexAfter(after)); times.size < count; index++) {
      const time = this.#timeOf(index);
      if (index - this.#first >= this.#count || time > this.#until) break;
      times.add(time);
    }
    return [...times];
  }

  /** The latest time from `first`, which is one, up to `now`, and how many there are before it. */
  due(first: number, now: number): { time: number; missed: number } {
    const last = Math.min(this.#indexAfter(Math.min(now, this.#until)), this.#first + this.#count) - 1;
    return { time: this.#timeOf(last), missed: Math.max(0, last - this.#indexAfter(first - 1)) };
  }

  #indexAfter(time: number): number {
    let [low, high] = [-1, 0];
    while (this.#timeOf(high) <= time) [low, high] = [high, high * 2 + 1];
    while (high - low > 1) {
      const middle = Math.floor((low + high) / 2);
      if (this.#timeOf(middle) <= time) low = middle;
      else high = middle;
    }
    return high;
  }
}
