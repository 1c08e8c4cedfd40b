// Deleting and renaming on disk. All is synchronous, so that no other run can come between a check and its effect.
import * as fs from 'node:fs';
import { dirname } from 'node:path';
import { readBytes, refuseHuge, refuseReadOnly, withFile } from './disk.ts';
import { attempt, errorCode } from './fs-errors.ts';
import { foldPath, isSpelledSo } from './paths.ts';
import { WorkspaceError, type FileMove, type Place } from './workspace.ts';

/** Another device, or a file system or file that takes no more hard links. */
const NOT_LINKABLE = new Set(['EXDEV', 'EPERM', 'ENOTSUP', 'ENOSYS', 'EMLINK', 'EISDIR', 'EINVAL']);

function statEntry({ path, label }: Place): fs.Stats | undefined {
  return attempt(`read ${label}`, () => fs.lstatSync(path, { throwIfNoEntry: false }));
}

/** What a file holds, or what a link says. Undefined when nothing is there. */
export function readEntry(place: Place): { bytes: Buffer; isLink: boolean } | undefined {
  const stats = statEntry(place);
  if (stats?.isSymbolicLink()) {
    return { bytes: attempt(`read ${place.label}`, () => fs.readlinkSync(place.path, 'buffer')), isLink: true };
  }
  if (stats?.isDirectory()) {
    throw new WorkspaceError(`${place.label} is a folder. Name each of its files, or use a command.`);
  }
  refuseHuge(place, stats?.size ?? 0);
  const bytes = readBytes(place);
  return bytes && { bytes, isLink: false };
}

/** Where letter case is ignored, two paths that both exist may be one entry. */
function isOneEntry({ path: a }: Place, { path: b }: Place): boolean {
  return dirname(a) === dirname(b) && foldPath(a) === foldPath(b) && (a === b || !isSpelledSo(a) || !isSpelledSo(b));
}

/** The new name seems to be taken, by the file itself. */
function isRespelling(from: Place, to: Place): boolean {
  return statEntry(to) !== undefined && isOneEntry(from, to);
}

function taken({ label }: Place): WorkspaceError {
  return new WorkspaceError(`${label} already exists, and a move never overwrites. Delete it, or use another name.`);
}

export function refuseMove({ from, to }: FileMove, isLink: boolean): void {
  if (!to) return isLink ? undefined : refuseReadOnly(from);
  if (to.path === from.path) throw new WorkspaceError(`${from.label} already has that path. Give another new_path.`);
  const found = statEntry(to);
  if (found?.isDirectory()) throw new WorkspaceError(`${to.label} is a folder. Give the file's whole new path.`);
  if (found && !isRespelling(from, to)) throw taken(to);
}

/** Unlike a rename, each of these ways fails if something has appeared at `to`. */
function duplicate(from: string, to: string, isLink: boolean): void {
  if (isLink) return fs.symlinkSync(fs.readlinkSync(from, 'buffer'), to);
  try {
    return fs.linkSync(from, to);
  } catch (error) {
    if (!NOT_LINKABLE.has(errorCode(error) ?? '')) throw error;
  }
  const { mode, atime, mtime } = fs.statSync(from);
  const bytes = fs.readFileSync(from);
  const copy = fs.openSync(to, 'wx', mode);
  undoOnFailure(to, () =>
    withFile(copy, (file) => {
      fs.writeFileSync(file, bytes);
      if (fs.fstatSync(file).mode !== mode) fs.fchmodSync(file, mode);
      fs.futimesSync(file, atime, mtime);
      // Otherwise a power cut could keep the deletion and lose the copy.
      fs.fsyncSync(file);
    }),
  );
}

function undoOnFailure(made: string, work: () => void): void {
  try {
    work();
  } catch (error) {
    fs.unlinkSync(made);
    throw error;
  }
}

export function moveEntry({ from, to }: FileMove, isLink: boolean): void {
  if (!to) return attempt(`delete ${from.label}`, () => fs.unlinkSync(from.path));
  attempt(`move ${from.label} to ${to.label}`, () => {
    if (isRespelling(from, to)) return fs.renameSync(from.path, to.path);
    fs.mkdirSync(dirname(to.path), { recursive: true });
    try {
      duplicate(from.path, to.path, isLink);
    } catch (error) {
      throw errorCode(error) === 'EEXIST' ? taken(to) : error;
    }
    undoOnFailure(to.path, () => fs.unlinkSync(from.path));
  });
}

/**
 * How far a move got that a crash cut off. A new name beside the old one is only a link to the file, or some of a copy,
 * so it is removed: the move can then be made whole, or called off. `bytes` are what the file held.
 */
export function recoverMove({ from, to, bytes }: FileMove): 'done' | 'not begun' | 'unknown' {
  const hasArrived = to !== undefined && statEntry(to) !== undefined;
  if (!statEntry(from)) return !to || hasArrived ? 'done' : 'unknown';
  if (!hasArrived) return 'not begun';
  if (isOneEntry(from, to)) return from.path !== to.path && isSpelledSo(to.path) ? 'done' : 'not begun';
  const [old, made] = [readEntry(from), readEntry(to)];
  if (!old?.bytes.equals(bytes) || made?.isLink !== old.isLink) return 'unknown';
  if (!made.bytes.equals(made.isLink ? bytes : bytes.subarray(0, made.bytes.length))) return 'unknown';
  fs.unlinkSync(to.path);
  return 'not begun';
}
