// Times, periods and zones as people type them.
import { Temporal } from 'temporal-polyfill';
import { CairnError } from '../../../../protocol/errors.ts';
import { durationMs } from '../../text/duration.ts';
import { nearest } from '../../text/nearest.ts';

const MIN_PERIOD_MS = 10_000;
const MAX_PERIOD_MS = 366 * 24 * 3600_000;
export const DAYS = ['Monday', 'Tuesday', 'Wednesday', 'Thursday', 'Friday', 'Saturday', 'Sunday'];

export function wrongTrigger(message: string): CairnError {
  return new CairnError('invalid_trigger', message);
}

/** With none, this machine's. */
export function zoneOf(name = Temporal.Now.timeZoneId()): string {
  try {
    // An offset knows nothing of summer time, and Temporal would take a whole date and time for its zone.
    if (/^[A-Za-z]/.test(name.trim())) return Temporal.Now.zonedDateTimeISO(name.trim()).timeZoneId;
  } catch {}
  const zones = Intl.supportedValuesOf('timeZone');
  const city = `/${name.trim().replaceAll(' ', '_').toLowerCase()}`;
  const guess = zones.find((zone) => zone.toLowerCase().endsWith(city)) ?? nearest(name, zones);
  throw wrongTrigger(
    `"${name}" is no time zone. ${guess ? `Did you mean "${guess}"?` : 'Give a name such as Europe/Paris.'}`,
  );
}

/** A skipped time is moved on by the skip, and a repeated one is the first: Temporal's default. A date alone is a whole day. */
export function instantOf(text: string, zone: string, edge: 'start' | 'end' = 'start'): number {
  const typed = text.trim().replace(/(?<=[T ])(\d):/, '0$1:');
  try {
    if (/^\d{4}-\d\d-\d\d$/.test(typed)) {
      const date = Temporal.PlainDate.from(typed);
      return edge === 'start'
        ? date.toZonedDateTime(zone).epochMilliseconds
        : date.add({ days: 1 }).toZonedDateTime(zone).epochMilliseconds - 1;
    }
    if (/^\d{4}-.*(Z|[+-]\d\d(:?\d\d)?)$/i.test(typed)) return Temporal.Instant.from(typed).epochMilliseconds;
    if (/^\d{4}-[^[]*$/.test(typed)) return Temporal.PlainDateTime.from(typed).toZonedDateTime(zone).epochMilliseconds;
  } catch {}
  throw wrongTrigger(`"${text}" is no date and time that exists. Write it as 2027-01-31T09:00.`);
}

export function timeOfDay(text: string): Temporal.PlainTime {
  const [, hours, minutes, half] = /^(\d\d?)(?::(\d\d)(?::00)?)? ?([ap]m)?$/i.exec(text.trim()) ?? [];
  const [hour, minute] = [Number(hours), Number(minutes ?? (half ? 0 : NaN))];
  if (!(minute < 60 && (half ? hour >= 1 && hour <= 12 : hour < 24)))
    throw wrongTrigger(`"${text}" is no time of day. Write it as 09:00 or 17:30.`);
  return new Temporal.PlainTime(half ? (hour % 12) + (/p/i.test(half) ? 12 : 0) : hour, minute);
}

export function periodOf(text: string): number {
  const ms = durationMs(text);
  if (Number.isNaN(ms)) throw wrongTrigger(`"${text}" is no period. Write it as 15m, 2h, 1h30m or 1d.`);
  if (ms < MIN_PERIOD_MS || ms > MAX_PERIOD_MS || ms % 1000 !== 0)
    throw wrongTrigger(`A period is whole seconds, from 10s to 366d, and "${text}" is not.`);
  return ms;
}

/** In order, from 1 for Monday. */
export function weekdaysOf(days: (string | number)[]): number[] {
  const numbers = days.flatMap((day) => {
    const typed = String(day).trim().toLowerCase();
    if (/^week(day|end)s?$/.test(typed)) return typed.includes('day') ? [1, 2, 3, 4, 5] : [6, 7];
    if (/^[0-7]$/.test(typed)) return Number(typed) || 7;
    const at = DAYS.findIndex((name) => typed.length > 1 && name.toLowerCase().startsWith(typed));
    if (at < 0) throw wrongTrigger(`"${day}" is no day of the week. Write mon, tue, wed, thu, fri, sat or sun.`);
    return at + 1;
  });
  return [...new Set(numbers)].toSorted((a, b) => a - b);
}
