// A real PostgreSQL server on loopback, for one test.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, realpathSync } from 'node:fs';
import { createServer } from 'node:net';
import { dirname, join } from 'node:path';
import { afterTest } from './cleanup.ts';
import { findProgram } from './programs.ts';
import { scratchFolder } from './scratch.ts';

export const PASSWORD = 'elephant-4711';
const NOBODY = 65_534;

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** Resolves with its URL. */
export async function startPostgres() {
  const programs = dirname(realpathSync(findProgram('postgres')));
  const folder = scratchFolder({ password: PASSWORD });
  // It refuses to run as root.
  const user = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : {};
  if (user.uid) for (const path of [folder, join(folder, 'password')]) chownSync(path, NOBODY, NOBODY);
  const options = { ...user, cwd: folder, env: { LC_ALL: 'C' } };
  const setUp = ['-D', 'data', '-U', 'cairn', '-E', 'UTF8', '--auth=scram-sha-256', '--pwfile=password', '--no-sync'];
  execFileSync(join(programs, 'initdb'), setUp, { ...options, stdio: 'pipe' });

  const port = await freePort();
  const args = ['-D', 'data', '-h', '127.0.0.1', '-p', String(port), '-k', '', '-F'];
  const server = spawn(join(programs, 'postgres'), args, { ...options, stdio: ['ignore', 'ignore', 'pipe'] });
  const closed = once(server, 'close');
  afterTest(() => {
    server.kill('SIGQUIT');
    return closed;
  });
  let log = '';
  await new Promise((resolve, reject) => {
    server.stderr.on('data', (bytes) => (log += bytes).includes('ready to accept connections') && resolve());
    void closed.then(() => reject(new Error(log)));
  });
  return `postgres://cairn:${PASSWORD}@127.0.0.1:${port}/postgres`;
}
