// The places in a writable folder whose content makes git or Cairn run a program later, outside any sandbox.
import { existsSync, lstatSync, readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';

export interface Guarded {
  path: string;
  /** For a file, the text that means the same as its absence. A folder has none. */
  blank?: string;
  /** It lies in a guarded folder, and may be written all the same. */
  isOpen?: true;
}

const MAX_FILE_BYTES = 1_000_000;
const MAX_MODULE_DEPTH = 12;

/** Unlike `entryAt` it throws where it cannot tell, so that nothing goes unguarded. */
export function isPresent(path: string): boolean {
  return lstatSync(path, { throwIfNoEntry: false }) !== undefined;
}

/** The real path that a file of git's names, from `base`. A command may have left anything there, a pipe included. */
function pathIn(file: string, pattern: RegExp, base = dirname(file)): string | undefined {
  try {
    const stats = statSync(file);
    const named = stats.isFile() && stats.size < MAX_FILE_BYTES && pattern.exec(readFileSync(file, 'utf8'))?.[1];
    return named ? realpathSync.native(resolve(base, named.trim())) : undefined;
  } catch {
    return undefined;
  }
}

function foldersIn(folder: string): string[] {
  if (!lstatSync(folder, { throwIfNoEntry: false })?.isDirectory()) return [];
  return readdirSync(folder, { withFileTypes: true }).flatMap((it) => (it.isDirectory() ? join(folder, it.name) : []));
}

function checkoutOf(repository: string): string | undefined {
  return pathIn(join(repository, 'config'), /^\s*worktree = (.+)/m);
}

/** A submodule's name may hold slashes. */
function modulesIn(folder: string, depth: number): Guarded[] {
  if (depth > MAX_MODULE_DEPTH) return [];
  return foldersIn(folder).flatMap((module) => {
    if (!isPresent(join(module, 'config'))) return modulesIn(module, depth + 1);
    const checkout = checkoutOf(module);
    const link = checkout && join(checkout, '.git');
    return [
      ...(link && isPresent(link) ? [{ path: link }] : []),
      { path: module, isOpen: true },
      ...inRepository(module, depth + 1),
    ];
  });
}

/** No command may add a worktree or a module, or it would choose what the next sandbox mounts. */
function inRepository(repository: string, depth = 0): Guarded[] {
  const worktrees = foldersIn(join(repository, 'worktrees'));
  return [
    { path: join(repository, 'worktrees') },
    ...worktrees.map((path): Guarded => ({ path, isOpen: true })),
    { path: join(repository, 'hooks') },
    { path: join(repository, 'config'), blank: '' },
    ...[repository, ...worktrees].flatMap((folder) => [
      // Git takes hooks and config from wherever this file points.
      { path: join(folder, 'commondir'), blank: './\n' },
      { path: join(folder, 'config.worktree'), blank: '' },
      { path: join(folder, 'modules') },
      ...modulesIn(join(folder, 'modules'), depth),
    ]),
  ];
}

/** The repository of a worktree or submodule. It must point back, since a `.git` file could name any folder. */
export function linkedRepository(root: string): string | undefined {
  const link = join(root, '.git');
  const own = pathIn(link, /^gitdir: (.+)/);
  if (!own) return undefined;
  if (checkoutOf(own) === root) return own;
  const common = pathIn(join(own, 'commondir'), /(.+)/);
  return common === dirname(dirname(own)) && pathIn(join(own, 'gitdir'), /(.+)/) === link ? common : undefined;
}

/** They need not exist. */
export function guardedIn(root: string): Guarded[] {
  const git = join(root, '.git');
  const config = join(root, '.cairn/config.yaml');
  // The file may be a link that leads out of its folder.
  const cairn = [join(root, '.cairn'), ...(existsSync(config) ? [realpathSync.native(config)] : [])].map((path) => ({
    path,
  }));
  if (lstatSync(git, { throwIfNoEntry: false })?.isDirectory() && isPresent(join(git, 'HEAD')))
    return [...cairn, ...inRepository(git)];
  const repository = linkedRepository(root) ?? pathIn(git, /^gitdir: (.+)/);
  return [...cairn, { path: git }, ...(repository ? inRepository(repository) : [])];
}
