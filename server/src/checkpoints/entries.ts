// Files and links as a rewind reads and writes them. A recorded path may come from an import, so none is trusted.
import * as fs from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { FileMode } from '../ledger/event-types.ts';
import { refuseReadOnly, temporaryPath, writeBytes } from '../workspace/disk.ts';
import { attempt } from '../workspace/fs-errors.ts';
import { readEntry } from '../workspace/moving.ts';
import { entryAt, placeOf } from '../workspace/paths.ts';
import { FolderGone, WorkspaceError, type Place } from '../workspace/workspace.ts';

export const MAX_FILE_BYTES = 16 * 2 ** 20;

/** Null means that there is no such file. */
export type Entry = { bytes: Buffer; mode: FileMode } | null;

/** Also in the spellings that Windows and macOS take for it. */
const GIT_FOLDER = /^(\.git|git~1)[. ]*(:.*)?$/i;

/** Changes whenever the file does. */
export function stampOf(stats: fs.Stats | undefined): string {
  return stats ? `${stats.ino} ${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}` : '';
}

export function modeOf(stats: fs.Stats | undefined): FileMode {
  if (stats?.isSymbolicLink()) return 'link';
  return stats && stats.mode & 0o100 ? 'executable' : 'file';
}

export function isSame(a: Entry, b: Entry): boolean {
  return a && b ? a.mode === b.mode && a.bytes.equals(b.bytes) : a === b;
}

/** Refuses a path that leaves the workspace, leads into a repository, or goes through a link. */
export function safePlace(root: string, path: string): Place {
  const place = placeOf(root, resolve(root, path));
  if (!place.inside || place.label !== path || path === '.' || path.includes('\0')) {
    throw new WorkspaceError('It is outside the workspace.');
  }
  if (path.split('/').some((name) => GIT_FOLDER.test(name.replace(/\p{Cf}/gu, '')))) {
    throw new WorkspaceError("It is one of git's own files.");
  }
  for (let folder = dirname(place.path); folder !== root; folder = dirname(folder)) {
    if (entryAt(folder)?.isSymbolicLink()) throw new WorkspaceError('Its path now goes through a link.');
  }
  return place;
}

/** A folder counts as no file. */
export function loadEntry(place: Place): Entry {
  const stats = entryAt(place.path);
  const found = stats && !stats.isDirectory() && readEntry(place);
  return found ? { bytes: found.bytes, mode: modeOf(stats) } : null;
}

/** Also removes the folders that this leaves empty. */
export function removeEntry(root: string, path: string): void {
  attempt(`delete ${path}`, () => fs.unlinkSync(join(root, path)));
  try {
    for (let folder = dirname(join(root, path)); folder !== root; folder = dirname(folder)) fs.rmdirSync(folder);
  } catch {
    // This one holds more.
  }
}

/** It is synchronous, and refuses unless the file is still `expected`. `journal` is as for `writeBytes`. */
export function replaceEntry(
  root: string,
  path: string,
  expected: Entry,
  entry: Entry,
  { journal = () => {}, isSecret }: { journal?: (bytes: Uint8Array) => void; isSecret?: boolean } = {},
): void {
  if (!fs.existsSync(root)) throw new FolderGone(root);
  const place = safePlace(root, path);
  const found = loadEntry(place);
  if (isSame(found, entry)) return;
  const stale = new WorkspaceError('It changed during the rewind.');
  if (!isSame(found, expected)) throw stale;
  if (!entry) return removeEntry(root, path);
  attempt(`write ${path}`, () => {
    if (entryAt(place.path)?.isDirectory()) fs.rmdirSync(place.path);
    if (found && found.mode !== 'link' && entry.mode !== 'link') {
      if (!found.bytes.equals(entry.bytes)) {
        refuseReadOnly(place);
        if (!writeBytes(place, found.bytes, entry.bytes, journal)) throw stale;
      }
      if (found.mode === entry.mode) return;
      const { mode } = fs.statSync(place.path);
      return fs.chmodSync(place.path, entry.mode === 'executable' ? mode | ((mode & 0o444) >> 2) : mode & ~0o111);
    }
    const temporary = temporaryPath(place.path);
    fs.mkdirSync(dirname(place.path), { recursive: true });
    fs.rmSync(temporary, { force: true });
    try {
      // Its permissions were not recorded, and others must not get to read a secret that they could not before.
      const mode = (entry.mode === 'executable' ? 0o777 : 0o666) & (isSecret ? 0o700 : 0o777);
      if (entry.mode === 'link') fs.symlinkSync(entry.bytes, temporary);
      else fs.writeFileSync(temporary, entry.bytes, { flag: 'wx', mode, flush: true });
      fs.renameSync(temporary, place.path);
    } finally {
      fs.rmSync(temporary, { force: true });
    }
  });
}
