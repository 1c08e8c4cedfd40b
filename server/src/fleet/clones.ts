// Where jobs' clones lie, and how they and their sessions are removed, also after a crash.
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, mkdtempSync, realpathSync } from 'node:fs';
import { readdir, rm } from 'node:fs/promises';
import { join, parse } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Client } from '../../../protocol/client.ts';
import { takeLock } from '../daemon/lock.ts';
import { lockFolder } from './lock.ts';

const FOR_GOOD = { recursive: true, force: true, maxRetries: 5 };

/** Beside the home, since in it every edit would ask. It has a folder for each working process. */
const rootOf = (home: string): string => `${home}-jobs`;
/** It is made once its owner holds the lock, so no sweep takes a folder that is only being set up. */
const jobsIn = (owned: string): string => join(owned, 'jobs');
export const cloneIn = (jobFolder: string): string => join(jobFolder, 'clone');

const namesIn = (folder: string): Promise<string[]> => readdir(folder).catch(() => []);

/** Deleting a session ends its run and its commands. */
export async function discardJob(client: Client, jobFolder: string): Promise<void> {
  const query = { workspace: pathToFileURL(cloneIn(jobFolder)).href, archived: 'include' as const };
  const sessions = existsSync(cloneIn(jobFolder)) ? (await client.call('session/list', query)).items : [];
  for (const { id } of sessions) await client.call('session/delete', { sessionId: id });
  await rm(jobFolder, FOR_GOOD);
}

/** Removes what dead processes left. The OS has released their locks. */
export async function sweepAbandoned(client: Client, home: string): Promise<void> {
  for (const name of await namesIn(rootOf(home))) {
    const owned = join(rootOf(home), name);
    const lock = existsSync(jobsIn(owned)) && takeLock(owned);
    if (!lock) continue;
    try {
      for (const job of await namesIn(jobsIn(owned))) await discardJob(client, join(jobsIn(owned), job));
      await rm(jobsIn(owned), FOR_GOOD);
    } finally {
      lock.release();
    }
    await rm(owned, FOR_GOOD);
  }
}

export interface Clones {
  /** A folder for one attempt. Its path is new, so no trust was ever given to it. */
  open(): string;
  close(): Promise<void>;
}

/** Until `close`, a second process waits for this one's death, and then stops its runs. */
export function keepClones(home: string): Clones {
  const owned = join(rootOf(home), randomUUID());
  const lock = lockFolder(owned);
  mkdirSync(jobsIn(owned));
  const watcher = spawn(process.execPath, [join(import.meta.dirname, 'sweeper.mjs'), home], {
    cwd: parse(home).root,
    env: {},
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
    windowsHide: true,
  });
  // Without it, the next worker's sweep and each run's time limit remain.
  watcher.on('error', () => {});
  return {
    open: () => realpathSync.native(mkdtempSync(join(jobsIn(owned), 'job-'))),
    async close() {
      watcher.kill();
      const isEmpty = (await namesIn(jobsIn(owned))).length === 0;
      if (isEmpty) await rm(jobsIn(owned), FOR_GOOD);
      lock?.release();
      if (isEmpty) await rm(owned, FOR_GOOD);
    },
  };
}
