import assert from 'node:assert/strict';
import { existsSync, readFileSync, statSync } from 'node:fs';
import { openLab, shareHost, watch } from '../support/lab.ts';
import { call, calls } from '../support/model-server.ts';
import { exited, hostPid, isAlive } from '../support/processes.ts';

const shell = (command, more) => calls(call('run_command', { command, ...more }));
/** Prints the pid of a child that ignores TERM, and waits for it. */
const STUBBORN = `sh -c 'trap "" TERM; echo "pid $$."; exec sleep 60' & wait`;
const pidIn = (text) => Number(/pid (\d+)\./.exec(text)?.[1]);

async function told(reply, options) {
  const lab = await openLab({ replies: [reply, 'Done.'], ...options });
  assert.equal((await lab.run({ approveAll: true })).outcome, 'completed');
  return lab.model.toolResults()[0];
}

describe('a command', () => {
  shareHost();

  const check = (sentence, command, expected, options) =>
    it(sentence, async () => assert.match(await told(shell(command), options), expected));
  const GIT =
    'git init -q && git config user.name a && git config user.email a@example.com && git commit -q --allow-empty';

  check(
    'gives both streams in order, and the exit code',
    'echo a; echo b >&2; echo c; exit 3',
    /^a\nb\nc\n\[Exit code 3\]$/,
  );
  check('can write to /dev/stderr', 'echo a > /dev/stderr', /^a$/);
  check('says when there was no output', 'true', /^\[No output\]$/);
  check('names the signal that ended it', 'kill -KILL $$', /SIGKILL/);
  check('runs in the workspace, under bash', '[[ -f here ]] && echo yes', /^yes$/, { files: { here: '' } });
  check('has no stdin', 'cat; echo done', /^done$/);
  check('has no terminal to prompt on', 'read -r a < /dev/tty', /\/dev\/tty.*\n\[Exit code 1\]/);
  check('opens no editor', GIT, /empty commit message/, { variables: { GIT_EDITOR: 'sleep 60 #' } });
  check('opens no pager', 'git var GIT_PAGER', /^cat$/, { variables: { GIT_PAGER: 'less' } });
  check('loses its colours', "printf '\\033[31mred\\033[0m'", /^red$/);
  check('keeps a character that comes in two chunks', "printf '\\360\\237'; sleep 0.1; printf '\\230\\200'", /^😀$/);

  it('always has a deadline', async () =>
    assert.match(await told(shell('true', { timeout_s: 3601 })), /timeout_s.*3600/));

  it('returns when the shell exits, and names the survivor, which ends with the host', async () => {
    const lab = await openLab({ replies: [shell('sleep 60 & echo "pid $!."'), 'Done.'] });
    const { client, stop } = await lab.start({ approveAll: true });
    await stop();
    const [result] = lab.model.toolResults();
    const pid = pidIn(result);
    assert.match(result, new RegExp(`Still running in the background: pid ${pid}`));
    assert.ok(isAlive(pid));
    const host = hostPid(lab.home);
    await client.call('host/stop', {});
    await exited(host);
    assert.ok(!isAlive(pid));
  });

  it('keeps both ends of a flood, and saves a part that the model may read', async () => {
    const pathIn = (text) => /characters are in (.*)\]/.exec(text)[1];
    const readSaved = ({ messages }) => calls(call('read_file', { path: pathIn(messages.at(-1).content), limit: 2 }));
    const config = { tool_policy: { auto_approve: ['local:shell/*'] } };
    const lab = await openLab({
      config,
      ownHome: true,
      replies: [shell('echo first; yes | head -c 200000000; echo last'), readSaved, 'Done.'],
    });
    assert.equal((await lab.run()).outcome, 'completed');
    const [flood, saved] = lab.model.toolResults();
    assert.match(flood, /^first\n[y\n]+\[… 199970011 characters left out …\]\n.*\n[y\n]+last$/);
    assert.match(saved, /^first\ny\n/);
    assert.equal(statSync(pathIn(flood)).size, 20_000_000);
    if (process.platform !== 'linux') return;
    const peakKb = /VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${hostPid(lab.home)}/status`, 'utf8'))[1];
    assert.ok(Number(peakKb) < 250_000, `The host grew to ${peakKb} kB.`);
  });
});

describe('a child that ignores TERM', () => {
  shareHost();

  async function started(command) {
    const lab = await openLab({ replies: [shell(command)] });
    const run = await lab.start({ approveAll: true });
    const output = ({ items }) => items.find(({ kind }) => kind === 'tool')?.output ?? '';
    const watcher = watch(run.client, run.sessionId);
    const pid = pidIn(output(await watcher.until((view) => pidIn(output(view)))));
    return { lab, run, watcher, pid };
  }

  it('ends at the deadline', async () => {
    const result = await told(shell(STUBBORN, { timeout_s: 1 }));
    assert.match(result, /Timed out after 1 s/);
    assert.ok(pidIn(result) > 0 && !isAlive(pidIn(result)));
  });

  if (process.platform === 'linux') {
    it('ends though it has moved to a group of its own', async () => {
      const result = await told(shell(`set -m; ${STUBBORN}`, { timeout_s: 1 }));
      assert.ok(pidIn(result) > 0 && !isAlive(pidIn(result)));
    });
  }

  it('ends on cancel', async () => {
    const { run, pid } = await started(STUBBORN);
    await run.client.call('run/cancel', { runId: run.runId });
    assert.equal((await run.stop()).outcome, 'cancelled');
    await exited(pid);
  });

  it('ends with the next host after a crash', async () => {
    const { lab, run, watcher, pid } = await started(STUBBORN);
    watcher.stop();
    await run.client.close();
    await lab.killHost();
    assert.ok(isAlive(pid));
    await lab.connect().call('session/list', {});
    await exited(pid);
  });
});

describe('with echo allowed', () => {
  shareHost();
  const check = (command, outcome) =>
    it(`${command} ${outcome === 'completed' ? 'runs' : 'asks'}`, async () => {
      const lab = await openLab({ config: { commands: { allow: ['echo'] } }, replies: [shell(command), 'Done.'] });
      assert.deepEqual([(await lab.run()).outcome, existsSync(lab.path('m'))], [outcome, false]);
    });

  for (const command of ['echo a && touch m', 'echo $(touch m)', 'echo a > m']) check(command, 'approval_required');
  for (const command of ["echo 'a && b'", 'echo a && echo b']) check(command, 'completed');
});
