import assert from 'node:assert/strict';
import {
  chmodSync,
  chownSync,
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { Client } from '../../protocol/client.ts';
import { openSocket } from '../../server/src/daemon/connect.ts';
import { openLink } from '../../server/src/daemon/link.ts';
import { afterTest } from '../support/cleanup.ts';
import { openLab, ROOT, watch } from '../support/lab.ts';
import { lspClient } from '../support/lsp.ts';
import { call, calls, gate, write } from '../support/model-server.ts';
import { exited, hostPid, killHost } from '../support/processes.ts';

const status = (client) => client.call('host/status', {});
const pointerIn = (home) => JSON.parse(readFileSync(join(home, 'host.json'), 'utf8'));
const mode = (path) => statSync(path).mode & 0o777;

/** The build, as another release would have installed it. */
function release(lab, version) {
  const runtime = join(lab.scratch, version);
  cpSync(join(ROOT, 'dist/server'), runtime, { recursive: true });
  writeFileSync(join(runtime, 'build.json'), JSON.stringify({ version, hash: version }));
  return { runtime };
}

describe('the host process', () => {
  it('is one, when eight clients start at once', async () => {
    const lab = await openLab();
    const all = await Promise.all(Array.from({ length: 8 }, () => status(lab.connect())));
    assert.deepEqual([...new Set(all.map(({ pid }) => pid))], [hostPid(lab.home)]);
  });

  it('keeps its home and its pointer private', async () => {
    const lab = await openLab();
    const { pid, version } = await status(lab.connect());
    assert.deepEqual(pointerIn(lab.home), { schema: 1, pid, socket: join(lab.home, 'host.sock'), version });
    assert.deepEqual([mode(lab.home), mode(join(lab.home, 'host.json'))], [0o700, 0o600]);
  });

  it('is replaced after a kill, and the client goes on', async () => {
    const lab = await openLab();
    const client = lab.connect();
    const { pid } = await status(client);
    await lab.killHost();
    assert.notEqual((await status(client)).pid, pid);
  });

  it('is replaced for every client that comes just after `host/stop`', async () => {
    const lab = await openLab();
    const stopper = lab.connect();
    const { pid } = await status(stopper);
    await stopper.call('host/stop', {});
    // The last has no second try, like a client behind `cairn host --stdio`.
    const all = await Promise.all([status(stopper), status(lab.connect()), lspClient(lab).then(status)]);
    assert.notEqual(hostPid(lab.home), pid);
    assert.deepEqual([...new Set(all.map((it) => it.pid))], [hostPid(lab.home)]);
  });

  it('serves a home whose path is too long for a socket', async () => {
    const lab = await openLab();
    const home = join(lab.scratch, 'é'.repeat(60), 'a b'.repeat(30));
    afterTest(() => killHost(home));
    const client = lab.connect({ home });
    const { pid } = await status(client);
    const { socket } = pointerIn(home);
    assert.deepEqual([Buffer.byteLength(socket) < 100, mode(dirname(socket))], [true, 0o700]);
    await client.call('host/stop', {});
    await exited(pid);
    assert.equal(existsSync(dirname(socket)), false);
  });

  it('keeps the variables of its own process out of the commands that it runs', async () => {
    const lab = await openLab({
      replies: [calls(call('run_command', { command: 'echo "<$FOR_HOST|$FOR_RUNS>"' })), 'Done.'],
      variables: { FOR_RUNS: 'yes' },
    });
    // A plain client lends no environment, so its run gets the host's own.
    const { socket } = await openSocket({
      home: lab.home,
      runtime: join(ROOT, 'dist/server'),
      environment: { variables: { ...lab.variables, FOR_HOST: '1' } },
      node: { path: process.execPath, variables: { FOR_HOST: '1' } },
      warn() {},
    });
    const plain = new Client(() => openLink(socket, { initialization: {} }));
    afterTest(() => plain.close());
    await (await lab.start({ approveAll: true }, plain)).stop();
    assert.match(lab.model.toolResults()[0], /<\|yes>/);
  });

  describe('leaves, taking its pointer', () => {
    async function check(cause, variables = {}) {
      const lab = await openLab({ variables });
      const client = lab.connect();
      const { pid } = await status(client);
      await cause({ lab, client, pid });
      await exited(pid);
      assert.equal(hostPid(lab.home), undefined);
      return lab;
    }
    it('when idle', () => check(({ client }) => client.close(), { CAIRN_IDLE_SECONDS: '0.5' }));
    it('when asked', () => check(({ client }) => client.call('host/stop', {})));
    it('when its home is deleted', () => check(({ lab }) => renameSync(lab.home, `${lab.home}-gone`)));
    it('on SIGTERM, and says so in its log', async () => {
      const lab = await check(({ pid }) => process.kill(pid, 'SIGTERM'));
      assert.match(readFileSync(join(lab.home, 'logs/host.log'), 'utf8'), /serves as process[^]*Stopped\./);
    });
  });

  describe('tells the client why it cannot start', () => {
    async function check(message, prepare) {
      const lab = await openLab();
      await assert.rejects(status(lab.connect(await prepare(lab))), { code: 'host_unavailable', message });
    }
    it('on a ledger from a newer version', () =>
      check(/newer/, async (lab) => {
        await status(lab.connect());
        await lab.killHost();
        const database = new DatabaseSync(join(lab.home, 'cairn.db'));
        database.exec('PRAGMA user_version = 9999');
        database.close();
      }));
    it('on a Node without node:sqlite', () =>
      check(/needs Node 22\.16 or later with node:sqlite/, () => ({
        node: { path: process.execPath, variables: { NODE_OPTIONS: '--no-experimental-sqlite' } },
      })));
    it('with no such Node', () => check(/no-node ENOENT/, (lab) => ({ node: { path: lab.path('no-node') } })));
    it('with an idle time that is no number', () =>
      check(/CAIRN_IDLE_SECONDS/, () => ({ environment: { variables: { CAIRN_IDLE_SECONDS: 'soon' } } })));
  });

  describe('is still found', () => {
    async function check(damage, ...reasons) {
      const lab = await openLab();
      const { pid } = await status(lab.connect());
      const path = join(lab.home, 'host.json');
      damage(path);
      const warnings = [];
      assert.equal((await status(lab.connect({ warn: (message) => warnings.push(message) }))).pid, pid);
      assert.deepEqual(
        warnings,
        reasons.map((reason) => `Ignoring ${path}: it ${reason}.`),
      );
    }
    it('when the pointer is cut short', () => check((path) => writeFileSync(path, '{"schema":'), 'is malformed'));
    it('when the pointer lacks a field', () => check((path) => writeFileSync(path, '{"schema":1}'), 'is malformed'));
    it('when others can write the pointer', () => check((path) => chmodSync(path, 0o666), 'is writable by others'));
    it('when the pointer is a symlink', () =>
      check((path) => {
        renameSync(path, `${path}.real`);
        symlinkSync(`${path}.real`, path);
      }, 'is a symlink'));
    // Only root can give a file away.
    if (process.getuid() === 0) {
      it("when the pointer is another user's", () =>
        check((path) => chownSync(path, 1234, 1234), 'is owned by another user'));
    }
    it('when the pointer is deleted', () => check((path) => rmSync(path)));
    it('when the socket is deleted', () => check((path) => rmSync(join(dirname(path), 'host.sock'))));
  });

  describe('across releases', () => {
    async function check(running, connecting, serving) {
      const lab = await openLab();
      await status(lab.connect(release(lab, running)));
      assert.equal((await status(lab.connect(release(lab, connecting)))).version, serving);
    }
    it('gives way to a newer client', () => check('0.9.0', '0.10.0', '0.10.0'));
    it('stays for an older client', () => check('0.10.0', '0.9.0', '0.10.0'));

    it('finishes its run before it gives way', async () => {
      const rest = gate();
      const lab = await openLab({ replies: [{ text: ['Half', rest, ' and half.'] }] });
      const run = await lab.start({}, lab.connect(release(lab, '0.0.1')));
      const watcher = watch(run.client, run.sessionId);
      await watcher.until(({ items }) => items.at(-1)?.text === 'Half');
      await run.client.close();
      const client = lab.connect();
      const { pid, version } = await status(client);
      assert.equal(version, '0.0.1');
      rest.open();
      await exited(pid);
      assert.equal((await client.call('run/wait', { runId: run.runId })).text, 'Half and half.');
    });

    it('hands over a waiting run, and the older client that restarts the host starts the newer one', async () => {
      const rest = gate();
      const lab = await openLab({ replies: [{ text: ['Half', rest], ...calls(write('f', 'x\n')) }, 'Done.'] });
      const [older, newer] = [release(lab, '1.0.0'), release(lab, '2.0.0')];
      const run = await lab.start({}, lab.connect(older));
      const watcher = watch(run.client, run.sessionId);
      await watcher.until(({ items }) => items.at(-1)?.text === 'Half');
      const visitor = lab.connect(newer);
      const first = await status(visitor);
      await visitor.close();

      rest.open();
      await exited(first.pid);
      const second = await status(run.client);
      assert.deepEqual([first.version, second.version], ['1.0.0', '2.0.0']);
      assert.equal((await run.answer((await run.stop()).wait, 'approve')).text, 'Done.');
      await watcher.until(({ items }) => items.at(-1)?.text === 'Done.');
      assert.deepEqual([lab.read('f'), lab.model.requests.length], ['x\n', 2]);
      for (const build of [newer, older]) assert.equal((await status(lab.connect(build))).pid, second.pid);

      // Going back to the older release stays possible.
      await lab.killHost();
      assert.equal((await status(run.client)).version, '1.0.0');
    });

    it('leaves to the next host a prompt that comes while it gives way', async () => {
      const lab = await openLab({ replies: ['Done.'] });
      const client = lab.connect();
      const { id: sessionId } = await client.call('session/create', { workspace: lab.workspace });
      const { pid } = await status(client);
      await client.call('host/retire', { version: '999.0.0' });
      const run = await client.call('run/start', { sessionId, prompt: 'Go.' });
      assert.notEqual(hostPid(lab.home), pid);
      assert.deepEqual([(await client.call('run/wait', run)).text, lab.model.requests.length], ['Done.', 1]);
    });

    it('serves the older client still when the newer release cannot start', async () => {
      const lab = await openLab();
      const older = lab.connect(release(lab, '1.0.0'));
      await status(older);
      const broken = release(lab, '2.0.0');
      writeFileSync(join(broken.runtime, 'host.mjs'), 'throw new Error("Broken.");');
      await assert.rejects(status(lab.connect(broken)), { code: 'host_unavailable', message: /Broken/ });
      assert.equal((await status(older)).version, '1.0.0');
    });

    it('is not asked for what it lacks, while a run keeps an older host in place', async () => {
      const rest = gate();
      const lab = await openLab({ replies: [{ text: [rest, 'Done.'] }] });
      const older = release(lab, '0.0.1');
      for (const name of readdirSync(older.runtime).filter((it) => it.endsWith('.mjs'))) {
        const path = join(older.runtime, name);
        const code = readFileSync(path, 'utf8');
        writeFileSync(path, code.replaceAll('"process/list"', '"process/all"').replaceAll('noTools', 'bare'));
      }
      const { sessionId } = await lab.start({}, lab.connect(older));
      const client = lab.connect();
      const { pid } = await status(client);
      const outdated = (what) => ({ code: 'host_outdated', message: new RegExp(`0\\.0\\.1, lacks ${what}\\.`) });
      await assert.rejects(client.call('process/list', {}), outdated('process/list'));
      await assert.rejects(
        client.call('run/start', { sessionId, prompt: 'Go.', noTools: true }),
        outdated('noTools of run/start'),
      );
      await assert.rejects(client.request('no/such', {}), { code: 'unknown_method' });
      assert.equal((await client.call('session/get', { sessionId, stray: 1 })).id, sessionId);

      rest.open();
      await exited(pid);
      assert.deepEqual(await client.call('process/list', {}), { items: [] });
    });

    it('works on after an update has deleted the installed files', async () => {
      const lab = await openLab({ replies: ['Done.'] });
      const { runtime } = release(lab, '9.0.0');
      await status(lab.connect({ runtime }));
      rmSync(runtime, { recursive: true });
      assert.equal((await lab.run()).text, 'Done.');
    });

    it('removes only the copies of itself that nobody has used for a day', async () => {
      const lab = await openLab({ ownRuntime: true });
      const copies = join(lab.home, 'runtime');
      for (const name of ['old', 'recent']) mkdirSync(join(copies, name), { recursive: true });
      utimesSync(join(copies, 'old'), 0, 0);
      await status(lab.connect(release(lab, '1.0.0')));
      assert.deepEqual(readdirSync(copies), ['1.0.0', 'recent']);
    });
  });
});
