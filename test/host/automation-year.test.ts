import assert from 'node:assert/strict';
import fc from 'fast-check';
import { automate } from '../support/automating.ts';
import { clockedHost, stillClock } from '../support/clocked-host.ts';
import { openLab } from '../support/lab.ts';

const [HOUR, DAY] = [3600_000, 86_400_000];
const [START, END] = [Date.UTC(2027, 0, 1), Date.UTC(2028, 0, 1)];
/** When the clocks of Paris change in 2027. */
const [SPRING, AUTUMN] = [Date.UTC(2027, 2, 28, 1), Date.UTC(2027, 9, 31, 1)];

/** By arithmetic, and not by the host's library. The skipped 02:30 is the winter one, and the repeated the summer one. */
function inParis(day, hours) {
  const summer = day + (hours - 2) * HOUR;
  return summer >= SPRING && summer < AUTUMN ? summer : summer + HOUR;
}

/** They go past the year's end, so that no schedule is finished by then unless it says so. */
const days = Array.from({ length: 400 }, (_, at) => START + at * DAY);
const SCHEDULES = [
  [{ kind: 'daily', at: '02:30' }, days.map((day) => inParis(day, 2.5))],
  [
    { kind: 'weekly', days: ['sun'], at: '02:00', until: '2027-11-07' },
    days.filter((day) => new Date(day).getUTCDay() === 0 && day <= Date.UTC(2027, 10, 7)).map((day) => inParis(day, 2)),
  ],
  [
    { kind: 'monthly', day: 31, at: '23:30' },
    days.filter((day) => new Date(day + DAY).getUTCDate() === 1).map((day) => inParis(day, 23.5)),
  ],
  [
    { kind: 'every', every: '170h', start: '2027-02-01T00:00', count: 40 },
    days.slice(0, 40).map((_, at) => Date.UTC(2027, 0, 31, 23) + at * 170 * HOUR),
  ],
  [{ kind: 'once', at: '2027-10-31T02:30' }, [Date.UTC(2027, 9, 31, 0, 30)]],
];

describe('a year of automations', () => {
  it('fires exactly the expected set, across both clock changes, restarts, downtime and sleep', async function () {
    this.timeout(120_000);
    const lab = await openLab({ files: { '.cairn/workflows/tick.yaml': 'steps: [{ assert: true }]' } });
    const clock = stillClock('2027-01-01T00:00Z');
    const host = clockedHost(lab, clock);
    const all = [];
    for (const [trigger, times] of SCHEDULES) {
      const automation = await automate(lab, host, {
        trigger,
        timeZone: 'Europe/Paris',
        task: { workflow: 'tick' },
        edits: 'none',
      });
      all.push({ automation, left: [...times], expected: [] });
    }

    const dice = fc.sample(fc.noBias(fc.integer({ min: 0, max: 99 })), { seed: 2027, numRuns: 2000 });
    let restarts = 0;
    for (let next; (next = Math.min(...all.flatMap(({ left }) => left[0] ?? []))) < END;) {
      const [fate, amount] = [dice.pop(), dice.pop()];
      // Most times come alone. Some find the host down, or the machine asleep, for up to four days.
      const isNearChange = [SPRING, AUTUMN].some((change) => next > change - 6 * DAY && next < change + DAY);
      const now = fate < 6 && !isNearChange ? next + amount * HOUR : next;
      if (fate < 3) await host.stop();
      clock.set(now);
      // And some are cut off a few turns into their occurrence.
      if (fate >= 90) for (let turn = 0; turn < amount % 12; turn++) await new Promise(setImmediate);
      if (fate >= 90) await host.stop();
      if (fate < 3 || fate >= 90) host.start(restarts++);
      for (const { left, expected } of all) {
        const due = left.splice(0, left.filter((time) => time <= now).length);
        if (due.length > 0) expected.push([new Date(due.at(-1)).toISOString(), due.length - 1, 'completed', 1]);
      }
      await clock.asleep(all.filter(({ left }) => left.length > 0).length);
      for (const { automation, left } of all)
        if (left.length === 0) await automation.until(({ busy, state }) => !busy && state === 'finished');
    }

    for (const { automation, expected } of all) {
      const history = await automation.history();
      assert.deepEqual(
        history.map(({ dueAt, missed, status, tries }) => [dueAt, missed, status, tries]),
        expected,
        automation.sentence,
      );
    }
    const fired = all.flatMap(({ expected }) => expected);
    const { items: runs } = await host.call('workflow/runs', { limit: 500 });
    assert.equal(runs.length, fired.length);
    assert.ok(restarts > 30 && fired.filter(([, missed]) => missed > 0).length > 5);
    assert.deepEqual((await host.call('inbox/list', {})).items, []);
  });
});
