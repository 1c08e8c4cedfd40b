import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { mock } from 'node:test';
import { systemClock } from '../../server/src/clock.ts';
import { afterTest } from '../support/cleanup.ts';
import { clockedHost } from '../support/clocked-host.ts';
import { checkLedger } from '../support/crashes/checks.ts';
import { openLab, shareHost, watch } from '../support/lab.ts';
import { call, calls, edit, gate, shell, write } from '../support/model-server.ts';
import { needs } from '../support/programs.ts';
import { hostOnSmallDisks } from '../support/small-disks.ts';

const LONG = 'x'.repeat(20_000);

async function promptsAndAnswers(client, sessionId) {
  const { items } = await client.call('session/subscribe', { sessionId });
  return items.filter(({ kind }) => kind !== 'tool' && kind !== 'notice').map(({ text }) => text);
}

describe('a full disk', () => {
  needs('bwrap');

  it('under the workspace fails each write, says why, and leaves the files whole', async () => {
    const writes = calls(edit('plain', 'a', LONG), edit('linked', 'a', LONG), write('new', LONG));
    const move = calls(call('move_file', { path: '../outside', new_path: 'moved' }));
    const files = { plain: 'a', linked: 'a', '../outside': LONG };
    const lab = await openLab({ files, replies: [writes, move, 'Full.', writes, move, 'Done.'] });
    const { client, seen, fill } = await hostOnSmallDisks(lab);
    const folder = seen(lab.folder);
    const contents = () =>
      Object.fromEntries(fs.readdirSync(folder).map((name) => [name, fs.readFileSync(join(folder, name), 'utf8')]));
    const run = async () => (await (await lab.start({ approveAll: true }, client)).stop()).text;
    fs.linkSync(join(folder, 'linked'), join(folder, 'link'));

    const free = fill(lab.folder);
    assert.equal(await run(), 'Full.');
    free();
    assert.deepEqual(
      lab.model.toolResults(),
      ['write plain', 'write linked', 'write new', `move ${lab.path('../outside')} to moved`].map(
        (doing) => `Cannot ${doing}: the disk is full. Ask the user to free some space.`,
      ),
    );
    assert.deepEqual([contents(), lab.read('../outside')], [{ plain: 'a', linked: 'a', link: 'a' }, LONG]);

    assert.equal(await run(), 'Done.');
    assert.deepEqual(contents(), { plain: LONG, linked: LONG, link: LONG, new: LONG, moved: LONG });
  });

  it('under the home holds the run and refuses messages, says why, and goes on once there is room', async () => {
    const [asked, hold] = [gate(), gate()];
    const command = shell('echo ran >> log');
    const replies = [() => (asked.open(), { text: [hold, LONG], calls: [command] }), calls(command), 'Done.'];
    const lab = await openLab({ replies });
    const { client, seen, fill } = await hostOnSmallDisks(lab);
    const { sessionId, runId, stop } = await lab.start({ approveAll: true }, client);
    const watcher = watch(client, sessionId);
    await Promise.all([asked, watcher.until(Boolean)]);

    const free = fill(lab.home);
    hold.open();
    const FULL = /cairn\.db: database or disk is full\. Check that its disk has room/;
    const { items } = await watcher.until(({ state }) => state.run.status === 'paused');
    assert.match(items.at(-1).text, FULL);
    await assert.rejects(client.call('run/steer', { runId, text: LONG }), { code: 'storage_failed', message: FULL });
    assert.deepEqual(fs.readdirSync(seen(lab.folder)), []);

    free();
    await client.call('run/resume', { runId });
    assert.equal((await stop()).text, 'Done.');
    assert.equal(fs.readFileSync(seen(lab.path('log')), 'utf8'), 'ran\n');
    assert.deepEqual(await promptsAndAnswers(client, sessionId), ['Go.', 'Done.']);
    checkLedger(seen(join(lab.home, 'cairn.db')));
  });
});

describe('a clock that jumps', () => {
  const YEAR_MS = 365 * 24 * 3600_000;

  for (const [way, jumpMs] of Object.entries({ forwards: YEAR_MS, backwards: -YEAR_MS })) {
    it(`${way} ends no run or approval, and changes no order`, async () => {
      mock.timers.enable({ apis: ['Date'], now: Date.now() });
      afterTest(() => mock.timers.reset());
      const jump = (reply) => (mock.timers.setTime(Date.now() + jumpMs), reply);
      const replies = [() => jump(calls(edit('f', '1', '2'))), () => jump('One.'), calls(edit('f', '2', '3')), 'Two.'];
      const lab = await openLab({ files: { f: '1' }, replies: [...replies, 'Three.'] });
      const host = clockedHost(lab, systemClock);
      const { sessionId, stop } = await lab.start({ timeoutSeconds: 3600 }, host);
      const { wait } = await stop();
      const queue = (prompt) => jump(host).call('run/start', { sessionId, prompt, approveAll: true });
      await queue('Second.');
      const last = await queue('Third.');

      await host.stop();
      jump(host).start();
      await host.call('wait/answer', { waitId: wait.id, decision: 'approve' });
      assert.deepEqual([(await host.call('run/wait', last)).text, (await stop()).text], ['Three.', 'One.']);
      assert.deepEqual(await promptsAndAnswers(host, sessionId), [
        'Go.',
        'One.',
        'Second.',
        'Two.',
        'Third.',
        'Three.',
      ]);

      const rewound = [];
      for (let turns = 0; turns < 3; turns++) {
        await jump(host).call('session/rewind', { sessionId });
        rewound.push(lab.read('f'));
      }
      assert.deepEqual(rewound, ['3', '2', '1']);
    });
  }
});

describe('a model server that dies in mid-stream', () => {
  shareHost();

  it('fails the run with its name, and the work goes on when it is back', async () => {
    const lab = await openLab({ replies: [calls(shell('echo ran >> log')), { text: ['Half', gate()] }, 'Whole.'] });
    const { client, sessionId, stop } = await lab.start({ approveAll: true });
    await watch(client, sessionId).until(({ items }) => items.at(-1).text === 'Half');
    lab.model.close();
    const { outcome, error } = await stop();
    assert.deepEqual([outcome, error.code], ['failed', 'model_failed']);
    assert.match(error.message, /^local: Could not reach http:.*Check that the server is running/);

    await lab.model.reopen();
    await client.call('run/wait', await client.call('run/start', { sessionId, prompt: 'Go on.' }));
    assert.deepEqual(await promptsAndAnswers(client, sessionId), ['Go.', 'Go on.', 'Whole.']);
    assert.deepEqual([lab.model.toolResults(), lab.read('log')], [['[No output]'], 'ran\n']);
  });
});

describe('a workspace that is deleted while an approval waits', () => {
  shareHost();

  const move = call('move_file', { path: '../outside', new_path: 'd/f' });
  for (const approved of [write('d/new', '1'), edit('f', '1', '2'), move, shell('mkdir -p "$PWD"')]) {
    it(`is not made again by ${approved.name}`, async () => {
      const lab = await openLab({ files: { f: '1', '../outside': '1' }, replies: [calls(approved), 'Gone.'] });
      const { stop, answer } = await lab.start();
      let { wait } = await stop();
      fs.rmSync(lab.folder, { recursive: true });
      // To tell why a file outside cannot be moved is a read of it, which asks too.
      while (wait) ({ wait } = await answer(wait, 'approve'));
      assert.deepEqual(lab.model.toolResults(), [`The folder ${lab.folder} no longer exists. Tell the user.`]);
      assert.deepEqual([fs.existsSync(lab.folder), lab.read('../outside')], [false, '1']);
    });
  }
});
