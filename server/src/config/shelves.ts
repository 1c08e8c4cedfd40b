// The folders in which the user and a project keep instructions, skills, commands and agents, and what may be read there.
import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, sep } from 'node:path';
import { CairnError, hasCode, messageOf } from '../../../protocol/errors.ts';
import { NOT_TEXT, savedText } from '../../../protocol/saved-text.ts';
import { isWithin, locate, realPath } from '../workspace/paths.ts';
import { secretTest } from '../workspace/secrets.ts';

export const MAX_FILE_BYTES = 1024 * 1024;
const MAX_ENTRIES = 500;

export interface Shelf {
  folder: string;
  /** For a project's: the real folder that no link may leave. The user's own links may lead anywhere. */
  within?: string;
}

/** From the workspace up to the top of its repository. Outside a repository, the workspace alone. */
export function projectShelves(root: string): Required<Shelf>[] {
  const folders = [root];
  for (let top = root; !existsSync(join(top, '.git')); folders.push(top)) {
    // A repository of dotfiles does not make all that the user has one project.
    if (dirname(top) === top || dirname(top) === realPath(homedir())) return [{ folder: root, within: root }];
    top = dirname(top);
  }
  return folders.map((folder) => ({ folder, within: folders.at(-1) ?? root }));
}

export function under({ folder, within }: Shelf, ...path: string[]): Shelf {
  return { folder: join(folder, ...path), within };
}

/** Sorted, and without hidden ones. A folder that is missing has none. */
export function namesOn({ folder }: Shelf, problems: string[] = []): string[] {
  try {
    if (!existsSync(folder)) return [];
    const names = readdirSync(folder).filter((name) => !name.startsWith('.'));
    if (names.length > MAX_ENTRIES) problems.push(`${folder} has over ${MAX_ENTRIES} entries. The rest are left out.`);
    return names.toSorted().slice(0, MAX_ENTRIES);
  } catch (error) {
    problems.push(`${folder} cannot be listed: ${messageOf(error)}.`);
    return [];
  }
}

/** What is read here goes to a model unasked, so a link must not bring in a secret or, for a project, another's file. */
export function readShelved(path: string, { folder, within }: Shelf, root: string, secrets: readonly string[]): string {
  try {
    const place = locate(root, path);
    if (within && !isWithin(within, place.path)) throw new Error('it is a link that leads out of the project');
    const isGits = place.path.toLowerCase().split(sep).includes('.git') && !folder.split(sep).includes('.git');
    if (isGits || secretTest(root, secrets)(place)) throw new Error('it is, or leads to, a file that may hold secrets');
    return readText(place.path).replaceAll(/\r\n?/g, '\n');
  } catch (cause) {
    throw new CairnError('config_invalid', `${path} is left out: ${messageOf(cause).replace(/\.$/, '')}.`, { cause });
  }
}

/** What it throws follows the file's path. */
export function readText(path: string): string {
  const stats = statSync(path);
  if (!stats.isFile()) throw new Error('it is not a file');
  if (stats.size > MAX_FILE_BYTES) throw new Error('it is over the limit of 1 MB');
  const text = savedText(readFileSync(path));
  if (text === undefined) throw new Error(`it is ${NOT_TEXT}`);
  return text;
}

/** One broken file must not take the others with it. */
export function orProblem<T>(read: () => T): T | { problem: string } {
  try {
    return read();
  } catch (error) {
    if (hasCode(error, 'config_invalid')) return { problem: error.message };
    throw error;
  }
}

export function isSameFile(a: string, b: string): boolean {
  return existsSync(a) && existsSync(b) && realpathSync.native(a) === realpathSync.native(b);
}

/** It changes when the file does. Undefined when there is none. */
export function stampOf(path: string): string | undefined {
  try {
    const stats = statSync(path, { bigint: true, throwIfNoEntry: false });
    return stats && `${stats.dev}:${stats.ino}:${stats.size}:${stats.mtimeNs}:${stats.ctimeNs}`;
  } catch {
    // Reading it will say what is wrong.
    return `unreadable:${path}`;
  }
}
