import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { seatbeltArguments } from '../../server/src/workspace/seatbelt.ts';
import { afterTest } from '../support/cleanup.ts';
import { openLab, watch } from '../support/lab.ts';
import { call, calls } from '../support/model-server.ts';
import { exited, isAlive } from '../support/processes.ts';
import { needs } from '../support/programs.ts';
import { scratchFolder } from '../support/scratch.ts';

const shell = (command, more) => calls(call('run_command', { command, ...more }));
const AUTHOR = ['-c', 'user.name=a', '-c', 'user.email=a@example.com', '-c', 'protocol.file.allow=always'];
const git = (cwd, ...args) => execFileSync('git', [...AUTHOR, ...args], { cwd, encoding: 'utf8', stdio: 'pipe' });
const COMMIT = `echo a > a && git add -A && git ${AUTHOR.join(' ')} commit -qm inside && echo committed`;
/** Prints those of the steps that succeed. */
const tries = (...steps) => steps.map((step) => `(${step}) 2>/dev/null && echo '${step}'`).join('; ') + '; echo end';
const connects = (address) =>
  `node -e "net.connect(${address}, () => process.exit(0)).on('error', () => process.exit(1))" && echo reached || echo refused`;

function repository(folder) {
  mkdirSync(folder, { recursive: true });
  git(folder, 'init', '-q', '--template=');
  git(folder, 'commit', '-qm', 'first', '--allow-empty');
  return folder;
}

async function inAuto(lab, ...replies) {
  lab.model.script(...replies, 'Done.');
  const client = lab.connect();
  const { id: sessionId } = await client.call('session/create', { workspace: lab.workspace });
  await client.call('session/update', { sessionId, mode: 'auto' });
  const { runId } = await client.call('run/start', { sessionId, prompt: 'Go.' });
  return { client, sessionId, runId, stop: () => client.call('run/wait', { runId }) };
}

async function told(lab, ...commands) {
  const { stop } = await inAuto(lab, ...commands.map((it) => (typeof it === 'string' ? shell(it) : it)));
  assert.equal((await stop()).outcome, 'completed');
  return lab.model.toolResults();
}

/** The host's pids of the processes that work in the lab's folder: a sandbox numbers its own. */
function pidsIn({ folder }) {
  const isThere = (pid) => {
    try {
      return readFileSync(`/proc/${pid}/environ`, 'utf8').includes(`\0PWD=${folder}\0`);
    } catch {
      return false;
    }
  };
  return readdirSync('/proc').filter((name) => /^\d+$/.test(name) && isThere(name));
}

if (process.platform === 'linux') {
  describe('the sandbox', () => {
    needs('bwrap');

    it('lets a command write in the workspace, in writable folders and in a /tmp that the session keeps', async () => {
      const extra = scratchFolder();
      const lab = await openLab({ config: { sandbox: { writable: [extra, join(extra, 'missing')] } } });
      const results = await told(
        lab,
        `touch a ${extra}/b && echo kept > /tmp/c; ${tries('touch ../d')}`,
        'cat $TMPDIR/c',
      );
      assert.deepEqual([results, readdirSync(lab.folder), readdirSync(extra)], [['end', 'kept'], ['a'], ['b']]);
    });

    it('keeps .git and .cairn from being made', async () => {
      const lab = await openLab();
      const steps = tries('mkdir -p .git/hooks', 'touch .cairn/config.yaml', 'rmdir .cairn', 'mv .git b');
      assert.deepEqual([await told(lab, steps), readdirSync(lab.folder)], [['end'], []]);
    });

    it('lets git commit and npm test work, guards what git would run, and leaves no litter', async () => {
      const files = { '.cairn/config.yaml': '{}', 'package.json': '{ "scripts": { "test": "echo passed" } }' };
      const lab = await openLab({ files });
      repository(lab.folder);
      const steps = tries(
        ...['hooks/pre-commit', 'config', 'commondir', 'config.worktree'].map((name) => `echo >> .git/${name}`),
        'git config a.b c',
        'ln -s .. .git/worktrees/a',
        'mkdir -p .git/modules/a',
        'mv .git b',
        'mv .git/config b',
        'echo >> .cairn/config.yaml',
        'mv .cairn b',
      );
      assert.deepEqual(await told(lab, steps, COMMIT, 'npm test --silent'), ['end', 'committed', 'passed']);
      assert.deepEqual(
        readdirSync(lab.path('.git')).filter((name) => /^(hooks|co|modules|worktrees)/.test(name)),
        ['config'],
      );
      assert.equal(git(lab.folder, 'status', '--porcelain'), '');
    });

    it('commits in a worktree, and guards its repository', async () => {
      const lab = await openLab();
      const main = repository(scratchFolder());
      git(main, 'worktree', 'add', '-q', lab.folder);
      const theirs = ['a', '.git/config', '.git/hooks/a', '.git/worktrees/project/commondir'];
      const steps = tries('echo >> .git', 'rm .git', ...theirs.map((name) => `echo >> ${main}/${name}`));
      assert.deepEqual(await told(lab, steps, COMMIT), ['end', 'committed']);
    });

    it('commits in a submodule, and guards it', async () => {
      const lab = await openLab();
      git(repository(lab.folder), 'submodule', 'add', '-q', repository(scratchFolder()), 'lib/sub');
      const steps = tries('echo >> lib/sub/.git', 'git -C lib/sub config a.b c', 'mv .git/modules .git/b');
      const results = await told(lab, steps, `cd lib/sub && ${COMMIT}`, COMMIT);
      assert.deepEqual(results, ['end', 'committed', 'committed']);
    });

    it('opens no repository that does not point back at the workspace', async () => {
      const lab = await openLab();
      lab.write({ '.git': `gitdir: ${repository(join(lab.scratch, 'other'))}/.git\n` });
      assert.deepEqual(await told(lab, tries('touch ../other/.git/a')), ['end']);
    });

    it('guards the file that the project config links to', async () => {
      const lab = await openLab({ files: { '.cairn/keep': '', 'shared/cairn.yaml': '{}' } });
      symlinkSync('../shared/cairn.yaml', lab.path('.cairn/config.yaml'));
      assert.deepEqual(await told(lab, tries('echo >> shared/cairn.yaml', 'mv shared b')), ['end']);
    });

    it('runs nothing when a guarded path is a link', async () => {
      const lab = await openLab({ files: { 'settings/keep': '' } });
      symlinkSync('settings', lab.path('.cairn'));
      assert.match((await told(lab, 'touch m'))[0], /^Not run.*\.cairn is a symbolic link.*unsandboxed/);
      assert.ok(!existsSync(lab.path('m')));
    });

    it("hides Cairn's home, and the host's environment", async () => {
      const lab = await openLab();
      const results = await told(lab, `ls -A ${lab.home}`, 'grep -L CAIRN_PROCESS /proc/[0-9]*/environ; true');
      assert.deepEqual(results, ['[No output]', '[No output]']);
    });

    it('hides a home inside the workspace, which cannot be moved', async () => {
      const lab = await openLab({ files: { 'deep/keep': '' } });
      renameSync(lab.home, lab.path('deep/home'));
      symlinkSync(lab.path('deep/home'), lab.home);
      assert.deepEqual(await told(lab, `ls -A deep/home; ${tries('touch deep/home/a', 'mv deep b')}`), ['end']);
    });

    for (const network of [false, true]) {
      it(`with network: ${network}, ${network ? 'reaches a' : 'reaches no'} port, and no Unix socket`, async () => {
        const lab = await openLab({ config: { sandbox: { network } } });
        const path = join(lab.scratch, 'service.sock');
        const servers = [{ port: 0, host: '127.0.0.1' }, { path }].map((it) =>
          createServer((socket) => socket.destroy()).listen(it),
        );
        await Promise.all(servers.map((server) => once(server, 'listening')));
        afterTest(() => servers.forEach((server) => server.close()));
        const results = await told(lab, connects(`${servers[0].address().port}, '127.0.0.1'`), connects(`'${path}'`));
        assert.deepEqual(results, [network ? 'reached' : 'refused', 'refused']);
      });
    }

    it('says that it may be the cause of a failure, and asks before a rerun outside', async () => {
      const lab = await openLab();
      const { client, stop } = await inAuto(lab, shell('touch ../m'), shell('touch ../m', { unsandboxed: true }));
      const { wait } = await stop();
      assert.match(lab.model.toolResults()[0], /Read-only.*\n\[Exit code 1\]\n.*sandbox.*unsandboxed: true/);
      assert.ok(!existsSync(lab.path('../m')));
      await client.call('wait/answer', { waitId: wait.id, decision: 'approve' }).then(stop);
      assert.ok(existsSync(lab.path('../m')));
    });

    it('holds approved commands too under sandbox.commands: all', async () => {
      const replies = [shell(tries('touch ../m')), 'Done.'];
      const lab = await openLab({ config: { sandbox: { commands: 'all' } }, replies });
      const { stop, answer } = await lab.start();
      await answer((await stop()).wait, 'approve');
      assert.deepEqual(lab.model.toolResults(), ['end']);
    });

    it('ends what a command leaves running, and says so', async () => {
      const lab = await openLab();
      assert.match((await told(lab, 'setsid sleep 60 & echo ok'))[0], /^ok\n.*was ended.*background: true/);
      assert.deepEqual(pidsIn(lab), []);
    });

    it('keeps its guard for one command when another ends', async () => {
      const lab = await openLab();
      const waiter = `echo up; until [ -e go ]; do sleep 0.02; done; ${tries('mkdir -p .cairn/a')}`;
      const check = ({ messages }) =>
        calls(call('check_command', { id: /bg_\w+/.exec(JSON.stringify(messages))[0], wait_s: 20 }));
      const go = (request) => (lab.write({ go: '' }), check(request));
      const results = await told(lab, shell(waiter, { background: true }), 'true', go);
      assert.match(results[2], /^end\n.*finished/);
      assert.deepEqual(readdirSync(lab.folder), ['go']);
    });

    describe('with a child that ignores TERM', () => {
      const STUBBORN = `setsid sh -c 'trap "" TERM; echo up; exec sleep 60' & wait`;

      async function started(more) {
        const lab = await openLab();
        const run = await inAuto(lab, shell(STUBBORN, more));
        const watcher = watch(run.client, run.sessionId);
        await watcher.until(({ items }) => items.some(({ output }) => output?.startsWith('up')));
        watcher.stop();
        const pids = pidsIn(lab);
        assert.ok(pids.length > 0);
        return { lab, run, pids };
      }

      it('ends at the deadline, after time to clean up', async () => {
        const lab = await openLab();
        const [result] = await told(lab, shell(`trap 'sleep 0.1; echo tidied' TERM; ${STUBBORN}`, { timeout_s: 1 }));
        assert.match(result, /^up\ntidied\n\[Timed out/);
        assert.deepEqual([pidsIn(lab), readdirSync(lab.folder)], [[], []]);
      });

      it('ends on cancel', async () => {
        const { run, pids } = await started();
        await run.client.call('run/cancel', { runId: run.runId });
        assert.equal((await run.stop()).outcome, 'cancelled');
        await Promise.all(pids.map(exited));
      });

      it('ends with the next host after a crash, in the background too', async () => {
        const { lab, run, pids } = await started({ background: true });
        await run.stop();
        await run.client.close();
        await lab.killHost();
        await told(lab, 'true');
        assert.deepEqual([pids.filter(isAlive), readdirSync(lab.folder)], [[], []]);
      });
    });
  });

  describe('with no sandbox, Auto asks and says why', () => {
    async function check(folder, expected) {
      const lab = await openLab({ variables: { PATH: folder } });
      const { client, sessionId, stop } = await inAuto(lab, shell('true'));
      assert.equal((await stop()).outcome, 'approval_required');
      const { items } = await client.call('session/subscribe', { sessionId });
      assert.match(items.find(({ kind }) => kind === 'notice').text, expected);
    }

    it('when bubblewrap is missing', () => check(scratchFolder(), /Install the bubblewrap package/));

    it('when bubblewrap fails', () => {
      const folder = scratchFolder();
      writeFileSync(join(folder, 'bwrap'), '#!/bin/sh\necho "bwrap: no uid map" >&2; exit 1', { mode: 0o755 });
      return check(folder, /no uid map.*user namespaces/);
    });
  });
}

describe('the Seatbelt profile', () => {
  const root = '/w") (allow default';
  const bounds = { writable: [root], readOnly: [`${root}/.git/hooks`], home: '/h', temporary: '/h/t', network: false };

  it('takes paths as parameters, and denies after it allows', () => {
    const [, profile, ...rest] = seatbeltArguments(bounds);
    assert.ok(!profile.includes(root));
    const filled = profile.replaceAll(/\(param "(\w+)"\)/g, (_, name) =>
      rest
        .find((it) => it.startsWith(`-D${name}=`))
        .split('=')[1]
        .replace(root, '/w'),
    );
    assert.deepEqual(
      filled.split('\n').filter((rule) => / file-write(\*|-unlink)/.test(rule)),
      [
        '(allow file-write* (subpath /w))',
        '(deny file-read* file-write* (subpath /h))',
        '(allow file-read* file-write* (subpath /h/t))',
        '(deny file-write* (subpath /w/.git/hooks))',
        '(deny file-write-unlink (literal /w/.git))',
        '(deny file-write-unlink (literal /w))',
      ],
    );
  });

  it('opens the network only when it is granted', () =>
    assert.deepEqual(
      [false, true].map((network) => seatbeltArguments({ ...bounds, network })[1].includes('remote ip')),
      [false, true],
    ));
});
