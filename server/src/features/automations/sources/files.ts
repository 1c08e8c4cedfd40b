// Files changing. The watcher only says when to look: what fires is the difference from the last saved snapshot, so
// changes made while the host was down take the same path.
import { randomUUID } from 'node:crypto';
import { relative, resolve, sep, win32 } from 'node:path';
import { watch as watchFolder } from 'chokidar';
import * as z from 'zod';
import type { Source, SourceEvent, Watch } from '../source.ts';
import { wrongTrigger } from '../times.ts';
import { Bell } from './bell.ts';
import { FileSet, isExclusion, patternOf, type Snapshot } from './file-set.ts';

const QUIET_MS = 1000;
/** Files that never come to rest fire after this many times QUIET_MS. */
const MAX_DELAYS = 30;
const POLL_MS = 60_000;
const MAX_LIST_CHARACTERS = 25_000;

const State = z.array(z.tuple([z.string(), z.string()]));

const pathIn = (root: string, path: string): string => relative(root, resolve(root, path)).replaceAll(sep, '/');

function eventOf(changes: Record<'added' | 'changed' | 'removed', string[]>): SourceEvent | undefined {
  const all = Object.values(changes).flat();
  if (all.length === 0) return undefined;
  const lists = Object.entries(changes).map(([name, paths]): [string, string[]] => {
    let room = MAX_LIST_CHARACTERS;
    return [name, paths.filter((path) => (room -= JSON.stringify(path).length + 1) >= 0)];
  });
  return {
    // It is saved in one write with the snapshot, so it cannot be found twice.
    key: randomUUID(),
    summary: `${all.slice(0, 3).join(', ')}${all.length > 3 ? ` and ${all.length - 3} more` : ''} changed`,
    payload: { ...Object.fromEntries(lists), count: all.length },
  };
}

async function look(files: FileSet, before: Snapshot | undefined, watch: Watch): Promise<Snapshot> {
  const own = new Set<string>();
  let now: Snapshot | undefined;
  // An occurrence may begin while the files are read, and then they are read again.
  for (;;) {
    const written = before ? await watch.idle() : [];
    if (now && written.length === 0) break;
    for (const path of written) own.add(pathIn(watch.root, path));
    now = await files.snapshot();
  }
  const [old, current] = [before ?? now, now];
  const others = (snapshot: Snapshot): string[] => [...snapshot.keys()].filter((path) => !own.has(path));
  const event = eventOf({
    added: others(current).filter((path) => !old.has(path)),
    changed: others(current).filter((path) => old.has(path) && old.get(path) !== current.get(path)),
    // One in a folder that has become ignored is still there.
    removed: others(old).filter((path) => !current.has(path) && files.has(path)),
  });
  watch.save({ events: event ? [event] : [], state: [...current] });
  return current;
}

export const source: Source<'files'> = {
  check({ globs }) {
    for (const glob of globs) {
      const pattern = patternOf(glob);
      const names = pattern.split('/');
      if (!/[^\s!]/.test(glob) || win32.isAbsolute(pattern) || names.includes('..') || names[0] === '~')
        throw wrongTrigger(`"${glob}" is not inside the workspace. Write it from there, such as docs/**/*.md.`);
      if (/\\[\w*]/.test(pattern)) throw wrongTrigger(`Write "${glob}" with forward slashes.`);
      if (names.includes('.git') && !isExclusion(glob))
        throw wrongTrigger(`"${glob}" is in .git, which is never watched. Use a git hook that calls a webhook.`);
    }
    if (globs.every(isExclusion)) throw wrongTrigger('Those globs only leave files out. Add one such as **/*.md.');
  },

  async watch({ globs }, watch) {
    const { root } = watch;
    const files = new FileSet(globs, watch);
    const saved = State.safeParse(watch.state).data;
    // First, so that the limits hold before anything is watched.
    let snapshot = await look(files, saved && new Map(saved), watch);
    const bell = new Bell(watch, POLL_MS);
    const watcher = watchFolder(root, {
      ignoreInitial: true,
      followSymlinks: false,
      ignorePermissionErrors: true,
      ignored(file, stats) {
        const path = pathIn(root, file);
        if (!stats || !path || path.split('/')[0] === '..') return false;
        return stats.isDirectory() ? !files.enters(path) : !files.has(path);
      },
    });
    // Where the system has no watches left, the poll still finds every change.
    watcher.on('all', bell.ring).on('ready', bell.ring).on('error', bell.ring);
    try {
      for (;;) {
        await bell.next();
        for (let delays = 0, count = -1; count !== bell.count && delays < MAX_DELAYS; delays++) {
          ({ count } = bell);
          await watch.sleep(QUIET_MS);
        }
        snapshot = await look(files, snapshot, watch);
      }
    } finally {
      await watcher.close();
    }
  },
};
