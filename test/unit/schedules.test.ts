import assert from 'node:assert/strict';
import { sentenceOf } from '../../server/src/features/automations/sentence.ts';
import { zoneOf } from '../../server/src/features/automations/times.ts';
import { Timetable } from '../../server/src/features/automations/timetable.ts';

function timesOf(trigger, zone, from) {
  const start = Date.parse(from);
  return new Timetable(trigger, zone, start).upcoming(start, 3).map((it) => new Date(it).toISOString().slice(5, 16));
}

describe('a schedule', () => {
  const [PARIS, YORK] = ['Europe/Paris', 'America/New_York'];
  const CASES = [
    [
      { kind: 'daily', at: '02:30' },
      PARIS,
      '2027-03-27T00:00Z',
      '03-27T01:30 03-28T01:30 03-29T00:30',
      'Every day at 02:30 (Europe/Paris).',
    ],
    [{ kind: 'daily', at: '1:30am' }, YORK, '2027-11-06T12:00Z', '11-07T05:30 11-08T06:30 11-09T06:30'],
    // From between the two 01:30s.
    [{ kind: 'daily', at: '01:30' }, YORK, '2027-11-07T06:00Z', '11-08T06:30 11-09T06:30 11-10T06:30'],
    // Its clocks move by half an hour.
    [{ kind: 'daily', at: '02:15' }, 'Australia/Lord_Howe', '2027-10-02T00:00Z', '10-02T15:45 10-03T15:15 10-04T15:15'],
    [
      { kind: 'monthly', day: 31, at: '09:00' },
      'UTC',
      '2028-01-31T09:00Z',
      '02-29T09:00 03-31T09:00 04-30T09:00',
      'On day 31 of every month, or the last day of a shorter one, at 09:00 (UTC).',
    ],
    [
      { kind: 'weekly', days: ['Fri', 0, 'monday'], at: '5pm' },
      'UTC',
      '2027-01-01T18:00Z',
      '01-03T17:00 01-04T17:00 01-08T17:00',
      'Every Monday, Friday and Sunday at 17:00 (UTC).',
    ],
    [
      { kind: 'every', every: '1h30m' },
      PARIS,
      '2027-03-28T00:07Z',
      '03-28T01:37 03-28T03:07 03-28T04:37',
      'Every 90 minutes.',
    ],
    [
      { kind: 'every', every: '15m', start: '2020-01-01T00:05' },
      'UTC',
      '2027-01-01T00:06Z',
      '01-01T00:20 01-01T00:35 01-01T00:50',
    ],
    [
      { kind: 'every', every: '1h', start: '2027-01-01T10:00+02:00', count: 3 },
      'UTC',
      '2027-01-01T08:30Z',
      '01-01T09:00 01-01T10:00',
      'Every hour, from 1 January 2027 at 08:00, 3 times (UTC).',
    ],
    [
      { kind: 'daily', at: '23:00', until: '2027-01-02' },
      YORK,
      '2027-01-01T12:00Z',
      '01-02T04:00 01-03T04:00',
      'Every day at 23:00, until 2 January 2027 (America/New_York).',
    ],
    [
      { kind: 'once', at: '2027-03-28T02:30' },
      PARIS,
      '2027-01-01T00:00Z',
      '03-28T01:30',
      'Once, on 28 March 2027 at 03:30 (Europe/Paris).',
    ],
    [{ kind: 'once', at: '2026-01-01T00:00' }, PARIS, '2027-01-01T00:00Z', ''],
  ];
  for (const [trigger, zone, from, times, sentence] of CASES) {
    it(`has its times for ${JSON.stringify([trigger, zone, from])}`, () => {
      assert.equal(timesOf(trigger, zone, from).join(' '), times);
      if (sentence) assert.equal(sentenceOf(trigger, zone), sentence);
    });
  }

  it('is refused with the cause', () => {
    const refused = (trigger, pattern) =>
      assert.throws(() => timesOf(trigger, 'UTC', '2027-01-01'), { code: 'invalid_trigger', message: pattern });
    refused({ kind: 'daily', at: '24:00' }, /no time of day/);
    refused({ kind: 'daily', at: '9' }, /no time of day/);
    refused({ kind: 'once', at: '2027-02-30T09:00' }, /no date and time that exists/);
    refused({ kind: 'once', at: '01/02/2027' }, /Write it as 2027-01-31T09:00/);
    refused({ kind: 'every', every: '15' }, /no period/);
    refused({ kind: 'every', every: '0m' }, /from 10s/);
    refused({ kind: 'weekly', days: ['t'], at: '09:00' }, /no day of the week/);
    refused({ kind: 'daily', at: '09:00', start: '2027-03-01', until: '2027-02-01' }, /before "start"/);
    assert.throws(() => zoneOf('new york'), /Did you mean "America\/New_York"/);
    assert.throws(() => zoneOf('+02:00'), /no time zone/);
  });
});
