// What the service runs. It is a client and not the host, since any client may have started the home's one host first.
import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../../../protocol/errors.ts';
import { findSocket, type HostSocket, type SocketOptions } from '../connect.ts';
import { launchHost } from '../launch.ts';
import { openLink } from '../link.ts';
import { HEAL_MS, readPointer } from '../pointer.ts';
import { makeServiceFolder, serviceRipgrep, takeStop } from './folder.ts';

const FIRST_PAUSE_MS = 250;
const MAX_PAUSE_MS = 60_000;
/** A host that lived this long was not failing at its start. */
const STEADY_MS = 10_000;
const PROMPT_TRIES = 3;

/** A client touches its copy as it starts a host or asks to take over, so the first is the release in use. */
function copiesIn(home: string): string[] {
  const folder = join(home, 'runtime');
  return (existsSync(folder) ? readdirSync(folder) : [])
    .filter((name) => /^[\da-z]+$/.test(name))
    .map((name) => join(folder, name))
    .map((path) => ({ path, touched: statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0 }))
    .toSorted((a, b) => b.touched - a.touched)
    .map(({ path }) => path);
}

/** A release that cannot start, such as one older than the ledger, gives way to the next. */
async function start(options: SocketOptions): Promise<void> {
  const { home, environment, warn } = options;
  const ripgrep = environment.ripgrep ?? [serviceRipgrep(home)].find((path) => existsSync(path));
  for (const runtime of [...copiesIn(home), options.runtime]) {
    try {
      return await launchHost({ ...options, runtime, environment: { ...environment, ripgrep } });
    } catch (error) {
      warn(`The host in ${runtime} could not start. ${messageOf(error)}`);
    }
  }
}

/** The connection keeps the host from being idle. It names no protocol, so that a host of any version takes it. */
async function attend({ socket, token }: HostSocket): Promise<void> {
  const link = await openLink(socket, { initialization: { token } });
  await link.closed;
}

/** Never resolves. */
export async function keepHost(options: SocketOptions, say: (message: string) => void): Promise<void> {
  const { home, warn } = options;
  makeServiceFolder(home);
  let isStopped = false;
  for (let failures = 0; ;) {
    const began = performance.now();
    try {
      let found = await findSocket(options);
      if (!found && !isStopped) {
        await start(options);
        found = await findSocket(options);
      }
      if (found) {
        const pid = readPointer(home).pointer?.pid;
        isStopped = false;
        say(`Keeping the host, Cairn ${found.version}, process ${pid}.`);
        await attend(found);
        isStopped = takeStop(home, pid);
        say(isStopped ? 'The host was stopped. It stays so until a client starts it.' : 'The host has gone.');
      }
    } catch (error) {
      warn(messageOf(error));
    }
    failures = isStopped || performance.now() - began > STEADY_MS ? 0 : failures + 1;
    const pauseMs = Math.min(FIRST_PAUSE_MS * 2 ** Math.max(failures - PROMPT_TRIES, 0), MAX_PAUSE_MS);
    await sleep(isStopped ? HEAL_MS : pauseMs);
  }
}
