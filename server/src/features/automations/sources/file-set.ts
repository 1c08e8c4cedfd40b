// The files that a trigger's globs name, and what they hold.
import { createHash } from 'node:crypto';
import { lstat, readdir, readFile } from 'node:fs/promises';
import { join, posix } from 'node:path';
import picomatch from 'picomatch';
import { errorCode } from '../../../workspace/fs-errors.ts';
import { globTest } from '../../../workspace/globs.ts';
import { realPath } from '../../../workspace/paths.ts';
import { findProgram } from '../../../workspace/programs.ts';
import { gitWith, repositoryOf } from '../../../workspace/repository.ts';
import type { Watch } from '../source.ts';

const MAX_FILES = 5000;
const MAX_FOLDERS = 10_000;
/** A larger file goes by its size and time. */
const MAX_HASHED_BYTES = 1024 * 1024;
const GONE_OR_CLOSED = new Set<unknown>(['ENOENT', 'ENOTDIR', 'EISDIR', 'EACCES', 'EPERM']);

/** By path from the workspace, with slashes: a mark that changes with the content. */
export type Snapshot = Map<string, string>;

export const isExclusion = (glob: string): boolean => /^!(?!\()/.test(glob.trim());

export function patternOf(glob: string): string {
  return posix.normalize(glob.trim().slice(isExclusion(glob) ? 1 : 0)).replace(/(?<=.)\/$/, '');
}

/** A folder's name stands for all that it holds. */
function spellings(pattern: string): string[] {
  if (pattern === '.') return ['**'];
  return picomatch.scan(pattern).isGlob ? [pattern] : [pattern, `${pattern}/**`];
}

function skipIfGone(error: unknown): undefined {
  if (GONE_OR_CLOSED.has(errorCode(error))) return undefined;
  throw error;
}

/** Whether a match of the pattern could be under a folder. */
function reachOf(pattern: string): (folder: string) => boolean {
  const { base } = picomatch.scan(pattern, { unescape: true });
  const depth = pattern.includes('**') ? Infinity : pattern.split('/').length;
  return (folder) =>
    folder.split('/').length < depth && (!base || `${folder}/`.startsWith(`${base}/`) || base.startsWith(`${folder}/`));
}

export class FileSet {
  readonly #watch: Watch;
  readonly #home: string;
  /** Each with the names that it spells out. */
  readonly #globs: { matches(path: string): boolean; reaches(folder: string): boolean; names: string[] }[];
  readonly #isExcluded: (path: string) => boolean;
  #ignored = new Set<string>();
  #marks = new Map<string, { stamp: string; mark: string }>();

  constructor(globs: string[], watch: Watch) {
    this.#watch = watch;
    this.#home = realPath(watch.home);
    const patterns = (list: string[]): string[] => list.map(patternOf).flatMap(spellings);
    this.#isExcluded = globTest(patterns(globs.filter(isExclusion)));
    this.#globs = patterns(globs.filter((glob) => !isExclusion(glob))).map((pattern) => ({
      matches: globTest([pattern], { dot: false }),
      reaches: reachOf(pattern),
      names: pattern.split(/[/{},()|]/),
    }));
  }

  has(path: string): boolean {
    const folder = posix.dirname(path);
    return (
      posix.basename(path) !== '.git' &&
      !this.#isExcluded(path) &&
      this.#globs.some((it) => it.matches(path) && this.#isOpenTo(it.names, folder))
    );
  }

  enters(folder: string): boolean {
    return (
      join(this.#watch.root, folder) !== this.#home &&
      this.#globs.some((it) => it.reaches(folder) && this.#isOpenTo(it.names, folder))
    );
  }

  /** Links are not followed. */
  async snapshot(): Promise<Snapshot> {
    const { root, signal } = this.#watch;
    this.#ignored = new Set(await this.#ignoredFolders());
    const [folders, paths]: [string[], string[]] = [[''], []];
    for (const folder of folders) {
      signal.throwIfAborted();
      const entries = await readdir(join(root, folder), { withFileTypes: true }).catch(skipIfGone);
      if (!entries && !folder) throw new Error(`${root} cannot be read. Put it back, or archive this automation.`);
      for (const entry of entries ?? []) {
        const path = posix.join(folder, entry.name);
        if (entry.isDirectory() && this.enters(path)) folders.push(path);
        else if (entry.isFile() && this.has(path)) paths.push(path);
      }
      if (paths.length > MAX_FILES || folders.length > MAX_FOLDERS)
        throw new Error(`The globs cover more than ${MAX_FILES} files or ${MAX_FOLDERS} folders. Give narrower ones.`);
    }
    const marks = new Map<string, { stamp: string; mark: string }>();
    for (const path of paths.toSorted()) {
      signal.throwIfAborted();
      const found = await this.#markOf(path);
      if (found) marks.set(path, found);
    }
    this.#marks = marks;
    return new Map([...marks].map(([path, { mark }]) => [path, mark]));
  }

  #isOpenTo(names: string[], folder: string): boolean {
    if (folder === '.') return true;
    const name = posix.basename(folder);
    if (name.toLowerCase() === '.git') return false;
    const isShut = name === 'node_modules' || this.#ignored.has(folder);
    const isHidden = name.startsWith('.') && !names.some((it) => it.startsWith('.'));
    return (names.includes(name) || !(isShut || isHidden)) && this.#isOpenTo(names, posix.dirname(folder));
  }

  async #markOf(path: string): Promise<{ stamp: string; mark: string } | undefined> {
    const file = join(this.#watch.root, path);
    const stats = await lstat(file).catch(skipIfGone);
    if (!stats?.isFile()) return undefined;
    const stamp = `${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}`;
    const known = this.#marks.get(path);
    if (known?.stamp === stamp) return known;
    const bytes = stats.size > MAX_HASHED_BYTES ? undefined : await readFile(file).catch(skipIfGone);
    const hash = createHash('sha256').update(bytes ?? `${stats.size} ${stats.mtimeMs}`);
    return { stamp, mark: hash.digest('base64url').slice(0, 11) };
  }

  async #ignoredFolders(): Promise<string[]> {
    const { root } = this.#watch;
    const { variables } = this.#watch.environment();
    const git = gitWith(variables);
    if (!findProgram('git', variables) || !(await repositoryOf(git, root).catch(() => undefined))) return [];
    const listed = await git(root, 'ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--directory');
    const folders = listed.split('\0').flatMap((it) => (it.endsWith('/') && it !== './' ? `./${it.slice(0, -1)}` : []));
    // That list also has the folders that merely hold nothing but ignored files.
    const ignored: string[] = [];
    for (let at = 0; at < folders.length; at += 100) {
      const said = await git(root, '-c', 'core.quotePath=false', 'check-ignore', '--', ...folders.slice(at, at + 100));
      ignored.push(...said.split('\n').map((it) => it.slice(2)));
    }
    return ignored;
  }
}
