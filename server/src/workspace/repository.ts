// The user's own git repository. Nothing here runs a hook or a file monitor of theirs.
import { constants, existsSync } from 'node:fs';
import { cp, realpath } from 'node:fs/promises';
import { devNull } from 'node:os';
import { join, relative } from 'node:path';
import { simpleGit } from 'simple-git';
import { CairnError, messageOf } from '../../../protocol/errors.ts';
import { entryAt, isWithin } from './paths.ts';
import { findProgram } from './programs.ts';

/** Enough for git to find itself and the user's settings. GIT_DIR and its like would lead it elsewhere. */
const PASSED = /^(path|home|userprofile|homedrive|homepath|systemroot|xdg_config_home|tmpdir|temp)$/i;

/** Git knows this name on every system, and does not know Node's for it on Windows. */
export const NO_FILE = '/dev/null';

export type Git = (folder: string, ...args: string[]) => Promise<string>;

export function gitWith(variables: Record<string, string>): Git {
  const environment = Object.fromEntries(Object.entries(variables).filter(([name]) => PASSED.test(name)));
  return async (folder, ...args) => {
    const binary = findProgram('git', variables, folder);
    if (!binary)
      throw new CairnError(
        'not_found',
        `git is not on PATH, outside ${folder}. Install it, or work in a folder that does not hold it.`,
      );
    const git = simpleGit({
      baseDir: folder,
      // For a bare name Windows would try the folder first. The whole path may hold a space.
      binary,
      config: [`core.hooksPath=${devNull}`, 'core.fsmonitor=false'],
      unsafe: { allowUnsafeCustomBinary: true, allowUnsafeHooksPath: true, allowUnsafeFsMonitor: true },
    });
    try {
      return (await git.env({ ...environment, LC_ALL: 'C' }).raw(args)).replace(/\n$/, '');
    } catch (error) {
      throw new CairnError('invalid_params', `git failed in ${folder}: ${messageOf(error).trim()}`, { cause: error });
    }
  };
}

export interface Repository {
  /** The real path of its checkout. */
  top: string;
  /** The way from there to the workspace. Empty when they are one. */
  prefix: string;
}

export async function repositoryOf(git: Git, workspace: string): Promise<Repository | undefined> {
  try {
    const top = await realpath(await git(workspace, 'rev-parse', '--show-toplevel'));
    return { top, prefix: relative(top, workspace) };
  } catch (error) {
    if (messageOf(error).includes('not a git repository')) return undefined;
    throw error;
  }
}

/** What was checked out at that time, as far as the reflog knows, or is now. Undefined before the first commit. */
export async function commitAt(git: Git, top: string, time: string | undefined): Promise<string | undefined> {
  const find = (name: string): Promise<string> => git(top, 'rev-parse', '--verify', '--quiet', name).catch(() => '');
  return (time && (await find(`HEAD@{${time}}`))) || (await find('HEAD')) || undefined;
}

/** The files and links that are there, tracked or not, but not those ignored. Nested repositories count too. */
export async function filesIn(git: Git, folder: string): Promise<string[]> {
  const listed = await git(folder, 'ls-files', '-z', '--cached', '--others', '--exclude-standard');
  const files: string[] = [];
  for (const path of new Set(listed.split('\0').map((it) => it.replace(/\/$/, '')))) {
    const entry = entryAt(join(folder, path));
    if (entry?.isFile() || entry?.isSymbolicLink()) files.push(path);
    else if (path && path !== '.' && existsSync(join(folder, path, '.git')))
      for (const inner of await filesIn(git, join(folder, path))) files.push(`${path}/${inner}`);
  }
  return files;
}

/** Those of the repository that lie outside the workspace, by their paths from its top. */
export async function filesAround(git: Git, top: string, workspace: string): Promise<string[]> {
  return top === workspace ? [] : (await filesIn(git, top)).filter((path) => !isWithin(workspace, join(top, path)));
}

/** Links stay links, and a folder is copied whole. */
export async function copyEntries(from: string, to: string, paths: readonly string[]): Promise<void> {
  const options = { recursive: true, verbatimSymlinks: true, mode: constants.COPYFILE_FICLONE };
  for (const path of paths) await cp(join(from, path), join(to, path), options);
}
