// The built host, with its home and its workspace each on a small disk that only it has mounted. Linux only.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { Client } from '../../protocol/client.ts';
import { openLink } from '../../server/src/daemon/link.ts';
import { copyRuntime } from '../../server/src/daemon/runtime.ts';
import { afterTest } from './cleanup.ts';
import { ROOT } from './homes.ts';

const DISK_BYTES = 8 * 2 ** 20;

/** The disks start with the lab's config and files. `seen` turns a path of the host's into one for the test. */
export async function hostOnSmallDisks({ home, folder, variables }) {
  const disks = [home, folder].flatMap((path) => ['--size', String(DISK_BYTES), '--tmpfs', path]);
  const program = join(copyRuntime(join(ROOT, 'dist/server'), join(ROOT, '.cache')), 'host.mjs');
  const command = ['sh', '-c', 'echo $$; exec "$@"', 'sh', process.execPath, program, home];
  const child = spawn('bwrap', ['--dev-bind', '/', '/', '--die-with-parent', ...disks, ...command], {
    env: variables,
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  const exit = once(child, 'exit');
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const { value: pid } = await lines.next();
  if (!pid) throw new Error('bwrap could not mount the disks.');
  afterTest(() => (process.kill(Number(pid), 'SIGKILL'), exit));

  const seen = (path) => `/proc/${pid}/root${path}`;
  writeFileSync(seen(join(home, 'config.yaml')), readFileSync(join(home, 'config.yaml')));
  for (const name of readdirSync(folder)) writeFileSync(seen(join(folder, name)), readFileSync(join(folder, name)));
  child.stdin.end(JSON.stringify({ variables }));
  await lines.next();

  const { socket } = JSON.parse(readFileSync(seen(join(home, 'host.json')), 'utf8'));
  const client = new Client((onPatch) => openLink(connect(seen(socket)), { initialization: {}, onPatch }));
  afterTest(() => client.close());

  /** Takes all the room that is left on a disk, and gives what frees it. */
  function fill(disk) {
    const filler = seen(join(disk, 'filler'));
    assert.throws(() => writeFileSync(filler, Buffer.alloc(DISK_BYTES + 1)), { code: 'ENOSPC' });
    return () => rmSync(filler);
  }
  return { client, seen, fill };
}
