import { lstatSync, readdirSync, readlinkSync, realpathSync, type Stats } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { attempt, errorCode } from './fs-errors.ts';
import { WorkspaceError, type Place } from './workspace.ts';

const MAX_LINKS = 40;

/** Where a write to `path` would land, though the file, its parents or a link's target may not exist yet. */
export function realPath(path: string, links = 0): string {
  try {
    return realpathSync.native(path);
  } catch (error) {
    if (errorCode(error) !== 'ENOENT' || dirname(path) === path || links > MAX_LINKS) throw error;
  }
  const parent = realPath(dirname(path), links);
  const entry = join(parent, basename(path));
  const dangles = lstatSync(entry, { throwIfNoEntry: false })?.isSymbolicLink();
  return dangles ? realPath(resolve(parent, readlinkSync(entry)), links + 1) : entry;
}

/** Of a link itself. Undefined when nothing is there, also when a part of the way is a file or cannot be entered. */
export function entryAt(path: string): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/** Whether `path` is `folder`, or lies under it. */
export function isWithin(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way !== '..' && !way.startsWith(`..${sep}`) && !isAbsolute(way);
}

/** The same for all the spellings that the usual disks of Windows and macOS take for one path. */
export function foldPath(path: string): string {
  return path.normalize().toLowerCase();
}

/** Whether its folder has that very name. Where letter case is ignored, an entry answers to others too. */
export function isSpelledSo(path: string): boolean {
  return attempt(`read ${dirname(path)}`, () => readdirSync(dirname(path))).includes(basename(path));
}

export function placeOf(root: string, path: string): Place {
  const inside = isWithin(root, path);
  return { path, inside, label: inside ? relative(root, path).replaceAll(sep, '/') || '.' : path };
}

export function expandHome(path: string): string {
  return path.replace(/^~(?=$|[/\\])/, homedir);
}

function locateBy(follow: (path: string) => string, root: string, given: string): Place {
  const alias = resolve(root, expandHome(given));
  const place = attempt(`use ${given}`, () => placeOf(root, follow(alias)));
  return place.path === alias ? place : { ...place, alias };
}

export function locate(root: string, given: string): Place {
  return locateBy(realPath, root, given);
}

/** A file as its folder spells it, where letter case is ignored: buffers and rewinds know it by that name. */
export function asSpelled(root: string, place: Place): Place {
  return entryAt(place.path)?.isFile() ? { ...place, ...locate(root, place.path) } : place;
}

export function refuseFolderName(given: string): void {
  if (given.endsWith('/') || given.endsWith(sep)) {
    throw new WorkspaceError(`${given} names a folder. Give the path of a file in it.`);
  }
}

export function locateEntry(root: string, given: string): Place {
  return locateBy((path) => join(realPath(dirname(path)), basename(path)), root, given);
}
