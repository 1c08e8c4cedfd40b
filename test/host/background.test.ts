import assert from 'node:assert/strict';
import { existsSync, readdirSync } from 'node:fs';
import { setImmediate as turn } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { Background } from '../../server/src/workspace/background.ts';
import { Capture } from '../../server/src/workspace/capture.ts';
import { Supervisor } from '../../server/src/workspace/supervisor.ts';
import { afterTest } from '../support/cleanup.ts';
import { openLab, watch } from '../support/lab.ts';
import { call, calls } from '../support/model-server.ts';
import { exited, hostPid, isAlive } from '../support/processes.ts';
import { scratchFolder } from '../support/scratch.ts';

const start = (command, more) => calls(call('run_command', { command, background: true, ...more }));
const idIn = (value) => /bg_\w+/.exec(JSON.stringify(value))[0];
const onIt =
  (tool, more) =>
  ({ messages }) =>
    calls(call(tool, { id: idIn(messages), ...more }));
const awaits = (file) => `until [ -e ${file} ]; do sleep 0.02; done`;
const results = (lab) => lab.model.toolResults().map((text) => text.replaceAll(/bg_\w+/g, 'ID'));

/** A server that a finished run has left. */
async function serving(...replies) {
  const lab = await openLab({ replies: [start('sleep 60 & echo $!'), ...replies, 'Done.'] });
  const run = await lab.start({ approveAll: true });
  await run.stop();
  const [result] = lab.model.toolResults();
  const pid = Number.parseInt(result);
  afterTest(() => isAlive(pid) && process.kill(pid) && exited(pid));
  return { lab, ...run, pid, processId: idIn(result) };
}

describe('a background command', () => {
  it('is in no list once its session is deleted', async () => {
    const lab = await openLab({ replies: [start('echo up'), 'Done.'] });
    const { client, sessionId, stop } = await lab.start({ approveAll: true });
    await stop();
    await client.call('session/delete', { sessionId });
    assert.deepEqual(await client.call('process/list', { workspace: lab.workspace }), { items: [] });
  });

  it('gives its first output, then only what is new, then its end', async () => {
    const lab = await openLab();
    const after = (file, more) => (request) => (lab.write({ [file]: '' }), onIt('check_command', more)(request));
    lab.model.script(
      start(`echo one; ${awaits('a')}; echo two; ${awaits('b')}; echo three; exit 3`),
      onIt('check_command'),
      after('a', { until: 'two' }),
      after('b', { wait_s: 20 }),
      'Done.',
    );
    const { stop, answer } = await lab.start();
    assert.equal((await answer((await stop()).wait, 'approve')).outcome, 'completed');
    assert.deepEqual(results(lab), [
      'one\n[ID is running]',
      '[ID is running]',
      'two\n[ID is running]',
      'three\n[ID failed]\n[Exit code 3]',
    ]);
  });

  it('can be stopped by the model', async () => {
    const { lab, pid } = await serving(onIt('stop_command'));
    assert.deepEqual([results(lab)[1], isAlive(pid)], ['[ID was stopped]', false]);
  });

  it('ends at a deadline that it was given', async () => {
    const replies = [start('echo up; sleep 60', { timeout_s: 0.6 }), onIt('check_command', { wait_s: 20 }), 'Done.'];
    const lab = await openLab({ replies });
    await lab.run({ approveAll: true });
    assert.match(results(lab)[1], /was stopped\]\n\[Timed out/);
  });

  it('outlives its run, and the user can see and stop it', async () => {
    const { lab, client, sessionId, pid, processId } = await serving();
    const watcher = watch(client, sessionId);
    await watcher.until(({ state }) => state.background[0]?.id === processId);
    const listed = async (params) => (await client.call('process/list', params)).items.map(({ id }) => id);
    const filters = [{}, { sessionId }, { workspace: lab.workspace }, { workspace: pathToFileURL(lab.scratch).href }];
    assert.deepEqual(await Promise.all(filters.map(listed)), [[processId], [processId], [processId], []]);
    const { status, output } = await client.call('process/output', { processId });
    assert.deepEqual([status, output, isAlive(pid)], ['running', `${pid}\n`, true]);

    assert.deepEqual([(await client.call('process/stop', { processId })).status, isAlive(pid)], ['stopped', false]);
    await watcher.until(({ state }) => state.background.length === 0);
    await assert.rejects(client.call('process/stop', { processId: 'other' }), { code: 'not_found' });
  });

  it('outlives a cancel, and is out of reach of another session', async () => {
    const { lab, client, sessionId, pid, processId: id } = await serving();
    lab.model.script(calls(call('check_command', { id, wait_s: 600 })), calls(call('stop_command', { id })), 'Done.');
    const { runId } = await client.call('run/start', { sessionId, prompt: 'Wait.' });
    await watch(client, sessionId).until(({ items }) =>
      items.some(({ kind, status }) => kind === 'tool' && status === 'running'),
    );
    await client.call('run/cancel', { runId });
    assert.equal((await client.call('run/wait', { runId })).outcome, 'cancelled');
    await lab.run();
    assert.match(results(lab)[0], /This session has no background command/);
    assert.ok(isAlive(pid));
  });

  it('ends with the host', async () => {
    const { lab, client, pid } = await serving();
    const host = hostPid(lab.home);
    await client.call('host/stop', {});
    await exited(host);
    assert.ok(!isAlive(pid));
  });

  it('ends with the next host after a crash', async () => {
    const { lab, client, pid } = await serving();
    await client.close();
    await lab.killHost();
    assert.ok(isAlive(pid));
    assert.deepEqual([await lab.connect().call('process/list', {}), isAlive(pid)], [{ items: [] }, false]);
  });

  it('gives the end of a flood, and the file that holds it', async () => {
    const lab = await openLab();
    const check = (request) => (lab.write({ a: '' }), onIt('check_command', { wait_s: 20 })(request));
    lab.model.script(start(`echo up; ${awaits('a')}; seq 100000`), check, 'Done.');
    await lab.run({ approveAll: true });
    const [, flood] = results(lab);
    assert.match(flood, /^1\n2\n[\d\n]+\[… 558898 characters left out …\]\n.*\n[\d\n]+100000\n\[ID finished\]$/);
    assert.ok(existsSync(/is in (.*)\]/.exec(flood)[1]));
  });

  it('is bounded in number, and the oldest that have ended are forgotten with their files', async () => {
    const folder = scratchFolder();
    const supervisor = new Supervisor({ add() {}, remove() {}, all: () => [] });
    afterTest(() => supervisor.stop());
    const background = new Background(supervisor, () => {});
    const job = { file: '/bin/sh', folder, variables: { PATH: process.env.PATH }, timeoutMs: 20_000 };
    const launch = (sessionId, command) =>
      background.start({
        sessionId,
        command,
        capture: new Capture(folder),
        explain() {},
        run: (_, more) => supervisor.run({ ...job, args: ['-c', command], ...more }),
      });

    await launch('a', 'seq 20000').ended;
    assert.equal(readdirSync(folder).length, 1);
    for (let count = 0; count < 32; count++) {
      launch(`s${count >> 3}`, 'exec sleep 60');
      if (count === 7) assert.throws(() => launch('s0', ''), /8 background commands is the limit/);
    }
    assert.throws(() => launch('b', ''), /all sessions may have 32/);
    await supervisor.stop();
    await turn();
    assert.deepEqual([background.list().length, readdirSync(folder)], [32, []]);
  });
});
