// From flags to a trigger. The host judges the times, periods and days themselves.
import type { Command } from 'commander';
import { CairnError } from '../../../../../protocol/errors.ts';
import type { Trigger } from '../../../../../protocol/methods/automations.ts';
import { wholeNumber } from '../../parsers.ts';
import { collect } from '../../run-flags.ts';

/** False is from `--no-NAME`, which takes that part away. */
export interface TriggerFlags {
  every?: string;
  once?: string;
  daily?: string | true;
  weekly?: string;
  monthly?: number;
  webhook?: true;
  feed?: string;
  mail?: true;
  files?: string[];
  at?: string;
  start?: string | false;
  count?: number | false;
  until?: string | false;
  mailbox?: string;
  from?: string | false;
  subject?: string | false;
  timeZone?: string;
}

type Kind = Trigger['kind'];

const REPEATING: Kind[] = ['every', 'daily', 'weekly', 'monthly'];
const KINDS: Kind[] = [...REPEATING, 'once', 'webhook', 'feed', 'mail', 'files'];
/** The flags that refine a trigger, and the kinds that each fits. */
const DETAILS: [keyof TriggerFlags, Kind[]][] = [
  ['at', ['daily', 'weekly', 'monthly']],
  ['start', REPEATING],
  ['count', REPEATING],
  ['until', REPEATING],
  ['mailbox', ['mail']],
  ['from', ['mail']],
  ['subject', ['mail']],
];

export const wrongFlags = (message: string): CairnError => new CairnError('invalid_params', message);
const listOf = (kinds: Kind[], type: Intl.ListFormatType): string =>
  new Intl.ListFormat('en-GB', { type }).format(kinds.map((kind) => `--${kind}`));

/** What a flag leaves of a field. */
export const changed = <T>(flag: T | false | undefined, old: T | undefined): T | undefined =>
  flag === false ? undefined : (flag ?? old);

export function withTriggerFlags(command: Command): Command {
  return command
    .optionsGroup('Trigger:')
    .option('--every <period>', 'such as 15m, 2h or 1d; of a feed, how often it is read')
    .option('--once <when>', 'such as 2027-01-31T09:00')
    .option('--daily [time]', 'such as 09:00')
    .option('--weekly <days>', 'such as mon,fri or weekdays, with --at')
    .option('--monthly <day>', 'from 1 to 31, with --at; a shorter month takes its last', wholeNumber(1, 31))
    .option('--at <time>', 'the time of day')
    .option('--start <when>', 'no time is before this')
    .option('--count <number>', 'end after this many times', wholeNumber(1, 100_000))
    .option('--until <when>', 'no time is after this')
    .option('--time-zone <name>', "such as Europe/Paris (default: the host's)")
    .option('--webhook', 'when its URL is called')
    .option('--feed <url>', 'when an RSS or Atom feed has a new item')
    .option('--mail', 'when a mail arrives in the account of mail.imap in config')
    .option('--mailbox <name>', 'in this mailbox (default: INBOX)')
    .option('--from <address>', 'only mail from this address or @domain')
    .option('--subject <words>', 'only mail with these words in its subject')
    .option('--files <glob>', 'when such a file of the workspace changes (repeatable)', collect);
}

function kindOf(flags: TriggerFlags, old: Trigger | undefined): Kind {
  const named = KINDS.filter((kind) => flags[kind] !== undefined);
  const isFeed = flags.feed !== undefined || (old?.kind === 'feed' && named.length === 1);
  const kinds = isFeed ? named.filter((kind) => kind !== 'every') : named;
  if (kinds.length > 1)
    throw wrongFlags(`An automation has one trigger, and ${listOf(kinds, 'conjunction')} were given.`);
  const kind = kinds[0] ?? old?.kind;
  if (!kind) throw wrongFlags(`Say when it runs, with ${listOf(KINDS, 'disjunction')}.`);
  for (const [flag, fits] of DETAILS)
    if (flags[flag] !== undefined && !fits.includes(kind))
      throw wrongFlags(`--${flag} goes with ${listOf(fits, 'disjunction')}, and the trigger is --${kind}.`);
  return kind;
}

function timeOf({ daily, at }: TriggerFlags, old: Trigger | undefined): string {
  if (typeof daily === 'string' && at !== undefined) throw wrongFlags('Give the time after --daily or --at, not both.');
  const kept = old && old.kind !== 'once' && 'at' in old ? old.at : undefined;
  const time = typeof daily === 'string' ? daily : (at ?? kept);
  if (time === undefined) throw wrongFlags('Give the time of day, as in --at 09:00.');
  return time;
}

/** Of `old`, all stays that the flags do not name and that the new kind has too. */
export function triggerOf(flags: TriggerFlags, old?: Trigger): Trigger {
  const kind = kindOf(flags, old);
  const was: Partial<
    Record<'every' | 'at' | 'start' | 'until' | 'url' | 'mailbox' | 'from' | 'subject', string> &
      Record<'count' | 'day', number> & { kind: Kind; days: (string | number)[]; globs: string[] }
  > = old ?? {};
  const bounds = {
    start: changed(flags.start, was.start),
    count: changed(flags.count, was.count),
    until: changed(flags.until, was.until),
  };
  // A kind is either named by its flag or is the old one, so the blanks below are never used.
  switch (kind) {
    case 'every':
      return { kind, every: flags.every ?? was.every ?? '', ...bounds };
    case 'once':
      return { kind, at: flags.once ?? was.at ?? '' };
    case 'daily':
      return { kind, at: timeOf(flags, old), ...bounds };
    case 'weekly':
      return { kind, at: timeOf(flags, old), days: flags.weekly?.trim().split(/[\s,]+/) ?? was.days ?? [], ...bounds };
    case 'monthly':
      return { kind, at: timeOf(flags, old), day: flags.monthly ?? was.day ?? 0, ...bounds };
    case 'webhook':
      return { kind };
    case 'feed':
      return {
        kind,
        url: flags.feed ?? was.url ?? '',
        every: flags.every ?? (was.kind === kind ? was.every : undefined),
      };
    case 'mail':
      return {
        kind,
        mailbox: flags.mailbox ?? was.mailbox,
        from: changed(flags.from, was.from),
        subject: changed(flags.subject, was.subject),
      };
    case 'files':
      return { kind, globs: flags.files ?? was.globs ?? [] };
  }
}
