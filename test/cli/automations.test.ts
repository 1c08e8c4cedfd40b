import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { triggerOf } from '../../server/src/cli/commands/automations/trigger-flags.ts';
import { cairn, jsonLines, startCairn } from '../support/cli.ts';
import { openLab } from '../support/lab.ts';
import { call, calls, shell } from '../support/model-server.ts';

const automations = (lab, line, options) => cairn(lab, ['automations', ...line.split(' ')], options);
const json = async (lab, line) => JSON.parse((await automations(lab, `${line} --json`)).stdout);

describe('cairn automations', () => {
  it('makes a trigger of flags, and keeps what they do not name', () => {
    const weekly = { kind: 'weekly', at: '09:00', days: ['mon'], count: 3 };
    const feed = { kind: 'feed', url: 'http://127.0.0.1/feed' };
    for (const [flags, old, expected] of [
      [{ at: '10:00', count: false }, weekly, { kind: 'weekly', at: '10:00', days: ['mon'] }],
      [{ daily: true }, weekly, { kind: 'daily', at: '09:00', count: 3 }],
      [{ every: '1h' }, feed, { ...feed, every: '1h' }],
      [{ feed: feed.url }, { kind: 'every', every: '10s' }, feed],
      [{ from: false }, { kind: 'mail', from: '@a.test', subject: 'x' }, { kind: 'mail', subject: 'x' }],
    ])
      assert.equal(JSON.stringify(triggerOf(flags, old)), JSON.stringify(expected));
    assert.throws(() => triggerOf({}), /Say when it runs/);
    assert.throws(() => triggerOf({ every: '1h', webhook: true }), /one trigger, and --every and --webhook/);
    assert.throws(() => triggerOf({ every: '1h', at: '09:00' }), /--at goes with --daily, --weekly or --monthly/);
    assert.throws(() => triggerOf({ monthly: 1 }, { kind: 'once', at: '2090-01-01' }), /Give the time of day/);
  });

  it('creates in a zone, edits by revision, and keeps keys only with consent', async () => {
    const lab = await openLab({ variables: { OPENAI_API_KEY: 'sk-kept' } });
    const when = '--weekly mon,fri --at 09:00 --start 2090-01-01 --time-zone Europe/Paris';
    const made = await automations(lab, `create audit Look. ${when} --retries 1 -m local/mock`);
    assert.match(made.stdout, /Every Monday and Friday at 09:00, .* Next: Mon 2090-01-02 09:00 CET\./);
    assert.match((await automations(lab, 'preview --once 2020-01-01T09:00')).stderr, /no time in the future/);
    const { trigger, task, retries, timeZone, revision } = await json(lab, 'edit audit --at 7:30 --no-model');
    assert.deepEqual(
      [trigger, task, retries, timeZone, revision],
      [
        { kind: 'weekly', at: '7:30', days: ['mon', 'fri'], start: '2090-01-01' },
        { prompt: 'Look.' },
        1,
        'Europe/Paris',
        2,
      ],
    );
    const [stale, unasked] = await Promise.all(
      ['edit audit --name other --revision 1', 'keep-keys'].map((line) => automations(lab, line)),
    );
    assert.deepEqual([stale.status, /at revision 2/.test(stale.stderr)], [2, true]);
    const file = join(lab.home, 'unattended-keys.json');
    assert.deepEqual([unasked.status, unasked.stderr.includes(file), existsSync(file)], [3, true, false]);
    assert.deepEqual(await json(lab, 'keep-keys --yes'), { file, names: ['OPENAI_API_KEY'] });
    assert.match(readFileSync(file, 'utf8'), /sk-kept/);
  });

  it('follows an occurrence as `run` does, pages them, and tells the inbox', async () => {
    const replies = [calls(call('notify', { message: 'Two \u001b[2Jadvisories.' })), 'Done.', calls(shell('touch a'))];
    const lab = await openLab({ replies });
    const client = lab.connect();
    const definition = { name: 'audit', task: { prompt: 'Look.' }, trigger: { kind: 'every', every: '30d' } };
    await client.call('automation/create', { ...definition, workspace: lab.workspace });
    const follower = startCairn(lab, ['inbox', 'follow', '--after', '0']);
    const first = await automations(lab, 'run audit');
    assert.deepEqual([first.status, first.stdout], [0, 'Done.\n']);
    assert.match(first.stderr, /It asks for attention: Two ␛/);
    await follower.printed('Two ␛[2Jadvisories.');
    assert.equal((await cairn(lab, ['inbox', 'seen', '--automation', 'audit'])).stdout, 'Nothing is unseen now.\n');

    const second = await automations(lab, 'run audit --json');
    assert.deepEqual([second.status, jsonLines(second.stdout).at(-1).outcome], [3, 'approval_required']);
    await follower.printed('cairn attach');
    assert.equal((await json(lab, 'stop audit')).status, 'stopped');
    const { occurrences, next } = await json(lab, 'show audit -n 1');
    const [earlier] = (await json(lab, `show audit --cursor ${next}`)).occurrences;
    assert.deepEqual([occurrences.length, earlier.text, earlier.unseen], [1, 'Done.', false]);
    assert.equal((await json(lab, `discuss ${earlier.id}`)).title, 'Discuss: audit');
  });
});
