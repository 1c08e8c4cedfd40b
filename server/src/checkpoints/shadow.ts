// Taking, comparing and checking out snapshots of a workspace. Taking one only reads the workspace.
import * as fs from 'node:fs';
import { join, resolve } from 'node:path';
import { setImmediate as breathe } from 'node:timers/promises';
import type { FileMode } from '../ledger/event-types.ts';
import { entryAt, placeOf } from '../workspace/paths.ts';
import { MAX_FILE_BYTES, removeEntry, safePlace, stampOf } from './entries.ts';
import { asInput, fields, git, type GitPlace } from './git.ts';
import { createRepository, type Snapshot } from './marks.ts';

const MAX_NEW_FILES = 150_000;
const MAX_NEW_BYTES = 2 ** 30;
const SPARE_DISK_BYTES = 256 * 2 ** 20;
const MAX_NESTING = 8;
/** From this many files on, one pack is quicker to write than a file for each. */
const PACKED_FROM = 500;
const EMPTY_BLOB = 'e69de29bb2d1d6434b8b29ae775ad8c2e48c5391';
const MODES: Record<string, FileMode> = { '100644': 'file', '100755': 'executable', '120000': 'link' };

/** Trying again soon would cost as much, and end the same way. */
export class OverBudget extends Error {}

export interface Difference {
  path: string;
  before: { object: string; mode: FileMode } | null;
  after: { object: string; mode: FileMode } | null;
}

/** `lastTree` is that of the index, when known. */
export async function takeSnapshot(place: GitPlace, home: string, lastTree: string | undefined): Promise<Snapshot> {
  const { folder, workTree, program } = place;
  const time = Date.now();
  if (lastTree === undefined) {
    const { inside, label } = placeOf(workTree, home);
    const own = label === '.' ? '*' : `/${label.replace(/[\\*?[ ]/g, '\\$&')}/`;
    createRepository(folder, program, inside ? [own] : []);
    // Snapshots take turns, so a lock is what a killed one left.
    fs.rmSync(join(folder, 'index.lock'), { force: true });
  }
  const [known, found] = await Promise.allSettled([
    git(place, ['diff-files', '-z', '--name-status']).then(fields),
    untracked(place),
  ]);
  if (known.status === 'rejected') throw known.reason;
  if (found.status === 'rejected') throw found.reason;
  const { paths, removed } = await enterRepositories(place, found.value);
  const changed = new Set<string>();
  for (let at = 0; at < known.value.length; at += 2) {
    const [status, path = ''] = known.value.slice(at, at + 2);
    if (status === 'D') removed.push(path);
    else changed.add(path);
  }

  const committed = lastTree === undefined ? await trackedThoughIgnored(place) : [];
  const { added, skipped } = await withinBudget(place, [...new Set([...changed, ...paths, ...committed])]);
  for (const [path] of skipped) if (changed.has(path)) removed.push(path);
  if (removed.length > 0) await git(place, ['update-index', '--force-remove', '-z', '--stdin'], asInput(removed));
  if (added.length > 0) {
    const packing = added.length >= PACKED_FROM ? ['-c', 'core.bigFileThreshold=1'] : [];
    await git(place, [...packing, 'update-index', '--add', '--remove', '--replace', '-z', '--stdin'], asInput(added));
  }
  if (lastTree !== undefined && added.length + removed.length === 0) return { tree: lastTree, time, skipped };
  return { tree: (await git(place, ['write-tree'])).toString().trim(), time, skipped };
}

function untracked(place: GitPlace): Promise<string[]> {
  const own = join(place.workTree, '.git/info/exclude');
  const more = entryAt(own)?.isFile() ? [`--exclude-from=${own}`] : [];
  return git(place, ['ls-files', '-z', '--others', '--exclude-standard', ...more]).then(fields);
}

/** From the user's own index, which is only read. Once in ours, they are followed like any other file. */
async function trackedThoughIgnored(place: GitPlace): Promise<string[]> {
  const { workTree } = place;
  try {
    const dotGit = join(workTree, '.git');
    const link = entryAt(dotGit)?.isFile() ? /^gitdir: (.+)/.exec(fs.readFileSync(dotGit, 'utf8'))?.[1] : undefined;
    const index = resolve(workTree, link?.trim() ?? '.git', 'index');
    if (!entryAt(index)?.isFile()) return [];
    const paths = fields(
      await git({ ...place, index }, ['ls-files', '-z', '--cached', '--ignored', '--exclude-standard']),
    );
    return paths.filter((path) => entryAt(join(workTree, path))?.isFile() && safePlace(workTree, path));
  } catch {
    return []; // An index that only its own repository can read costs just these files.
  }
}

/** Git lists a nested repository as `name/`, and looks inside only once the index has a path there. */
async function enterRepositories(place: GitPlace, paths: string[]): Promise<{ paths: string[]; removed: string[] }> {
  let removed: string[] = [];
  for (let depth = 0; depth < MAX_NESTING; depth++) {
    const placeholders = paths.filter((path) => path.endsWith('/')).map((path) => `${path}.cairn-nested.tmp`);
    if (placeholders.length === 0) break;
    const entries = placeholders.map((path) => `100644 ${EMPTY_BLOB}\t${path}`);
    await git(place, ['update-index', '-z', '--index-info'], asInput(entries));
    removed = [...removed, ...placeholders];
    paths = await untracked(place);
  }
  return { paths, removed };
}

function isReadable(path: string): boolean {
  try {
    fs.accessSync(path, fs.constants.R_OK);
    return true;
  } catch {
    return false;
  }
}

async function withinBudget(
  { folder, workTree, signal }: GitPlace,
  paths: string[],
): Promise<{ added: string[]; skipped: Snapshot['skipped'] }> {
  if (paths.length > MAX_NEW_FILES) throw new OverBudget(`the folder has over ${MAX_NEW_FILES} files to save`);
  const added: string[] = [];
  const skipped: Snapshot['skipped'] = [];
  let bytes = 0;
  for (const [at, path] of paths.entries()) {
    if (at % 1000 === 999) await breathe(undefined, { signal });
    const whole = join(workTree, path);
    const stats = entryAt(whole);
    if (stats && (stats.isSymbolicLink() || (stats.isFile() && stats.size <= MAX_FILE_BYTES && isReadable(whole)))) {
      added.push(path);
      bytes += stats.size;
    } else {
      skipped.push([path, stampOf(stats)]);
    }
  }
  if (bytes > MAX_NEW_BYTES) throw new OverBudget('the folder has over 1 GB of files to save');
  const { bavail, bsize } = fs.statfsSync(folder);
  if (bytes > 0 && bavail * bsize < bytes + SPARE_DISK_BYTES)
    throw new Error("the disk of Cairn's home is nearly full");
  return { added, skipped };
}

export async function compare(place: GitPlace, from: string, to: string): Promise<Difference[]> {
  if (from === to) return [];
  const list = fields(await git(place, ['diff-tree', '-r', '-z', '--no-renames', from, to]));
  const version = (bits = '', object = ''): Difference['before'] => {
    const mode = MODES[bits];
    return mode ? { object, mode } : null;
  };
  const differences: Difference[] = [];
  for (let at = 0; at < list.length; at += 2) {
    const [line = '', path = ''] = list.slice(at, at + 2);
    const [oldBits, newBits, oldObject, newObject] = line.slice(1).split(' ');
    differences.push({ path, before: version(oldBits, oldObject), after: version(newBits, newObject) });
  }
  return differences;
}

export async function missingFrom(place: GitPlace, tree: string, paths: string[]): Promise<string[]> {
  if (paths.length === 0) return [];
  const held = fields(
    await git(place, ['--literal-pathspecs', 'ls-tree', '-z', '-t', '--name-only', tree, '--', ...paths]),
  );
  return paths.filter((path) => !held.includes(path));
}

export async function sizesOf(place: GitPlace, objects: string[]): Promise<Map<string, number>> {
  const output = await git(place, ['cat-file', '--batch-check=%(objectsize)'], `${objects.join('\n')}\n`);
  const sizes = output.toString().split('\n');
  return new Map(objects.map((object, at) => [object, Number(sizes[at])]));
}

export async function readObjects(place: GitPlace, objects: string[]): Promise<Map<string, Buffer>> {
  const contents = new Map<string, Buffer>();
  if (objects.length === 0) return contents;
  const output = await git(place, ['cat-file', '--batch=%(objectsize)'], `${objects.join('\n')}\n`);
  let at = 0;
  for (const object of objects) {
    const start = output.indexOf('\n', at) + 1;
    const size = Number(output.toString('latin1', at, start));
    if (Number.isNaN(size)) throw new Error('the shadow repository is damaged');
    contents.set(object, output.subarray(start, start + size));
    at = start + size + 1;
  }
  return contents;
}

/** Makes the work tree hold the snapshot. What is ignored there stays, and so does what the snapshot left out. */
export async function checkOut(given: GitPlace, { tree, skipped }: Snapshot): Promise<void> {
  const place = { ...given, index: join(given.folder, 'checkout-index') };
  try {
    fs.rmSync(`${place.index}.lock`, { force: true });
    // Splitting this index would expire the shared part of the other.
    await git(place, ['-c', 'core.splitIndex=false', 'read-tree', tree]);
    await git(place, ['checkout-index', '--all', '--force']);
    const kept = new Set(skipped.map(([path]) => path));
    for (const path of await untracked(place)) {
      if (!path.endsWith('/') && !kept.has(path)) removeEntry(place.workTree, path);
    }
  } finally {
    fs.rmSync(place.index, { force: true });
  }
}
