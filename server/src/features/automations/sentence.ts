// A trigger in words. Only the host makes them, so that every client shows the same.
import type { EventTrigger, Schedule, Trigger } from '../../../../protocol/methods/automations.ts';
import { DAYS, instantOf, periodOf, timeOfDay, weekdaysOf } from './times.ts';
import { isSchedule } from './timetable.ts';

export const FEED_PERIOD = '15m';
const UNITS = { day: 86_400_000, hour: 3600_000, minute: 60_000, second: 1000 };

const listOf = (words: string[], type: Intl.ListFormatType = 'conjunction'): string =>
  new Intl.ListFormat('en-GB', { type }).format(words);

function periodInWords(text: string): string {
  const ms = periodOf(text);
  const [unit, size = 1] = Object.entries(UNITS).find(([, it]) => ms % it === 0) ?? [];
  // It is 24 hours, which on two days of the year is not the same time of day.
  if (ms === UNITS.day) return '24 hours';
  return ms === size ? `${unit}` : `${ms / size} ${unit}s`;
}

function momentInWords(text: string, timeZone: string, hasTime = /\d:\d/.test(text)): string {
  const time = instantOf(text, timeZone);
  const part = (options: Intl.DateTimeFormatOptions): string =>
    new Intl.DateTimeFormat('en-GB', { timeZone, ...options }).format(time);
  return part({ dateStyle: 'long' }) + (hasTime ? ` at ${part({ timeStyle: 'short' })}` : '');
}

function daysInWords(given: (string | number)[]): string {
  const days = weekdaysOf(given);
  if (days.length === DAYS.length) return 'day';
  return days.join('') === '12345' ? 'weekday' : listOf(days.map((day) => DAYS[day - 1] ?? ''));
}

function rhythmInWords(schedule: Exclude<Schedule, { kind: 'once' }>): string {
  if (schedule.kind === 'every') return `Every ${periodInWords(schedule.every)}`;
  const at = timeOfDay(schedule.at).toString({ smallestUnit: 'minute' });
  if (schedule.kind !== 'monthly')
    return `Every ${schedule.kind === 'daily' ? 'day' : daysInWords(schedule.days)} at ${at}`;
  return `On day ${schedule.day} of every month${schedule.day > 28 ? ', or the last day of a shorter one,' : ''} at ${at}`;
}

function scheduleInWords(schedule: Schedule, zone: string): string {
  if (schedule.kind === 'once') return `Once, on ${momentInWords(schedule.at, zone, true)} (${zone})`;
  const { start, count, until } = schedule;
  const words = [
    rhythmInWords(schedule),
    start && `from ${momentInWords(start, zone)}`,
    count && (count === 1 ? 'once' : `${count} times`),
    until && `until ${momentInWords(until, zone)}`,
  ];
  return words.filter(Boolean).join(', ') + (schedule.kind === 'every' && !start && !until ? '' : ` (${zone})`);
}

function eventInWords(trigger: EventTrigger): string {
  switch (trigger.kind) {
    case 'webhook':
      return 'When its webhook is called';
    case 'feed': {
      // The rest of the URL may hold a token.
      const { host = trigger.url, pathname = '' } = URL.parse(trigger.url) ?? {};
      return `When ${host}${pathname.replace(/\/$/, '')} has a new item, checked every ${periodInWords(trigger.every ?? FEED_PERIOD)}`;
    }
    case 'mail': {
      const { from, subject, mailbox = 'INBOX' } = trigger;
      return `When mail${from ? ` from ${from}` : ''}${subject ? ` with "${subject}" in its subject` : ''} arrives in ${mailbox}`;
    }
    case 'files': {
      const { within = [], except = [] } = Object.groupBy(trigger.globs, (glob) =>
        glob.startsWith('!') ? 'except' : 'within',
      );
      const rest = except.length > 0 ? `, except ${listOf(except.map((glob) => glob.slice(1)))}` : '';
      return `When a file that matches ${listOf(within, 'disjunction')} changes${rest}`;
    }
  }
}

export function sentenceOf(trigger: Trigger, zone: string): string {
  return `${isSchedule(trigger) ? scheduleInWords(trigger, zone) : eventInWords(trigger)}.`;
}
