// Finding programs in a run's environment, which need not be the host's.
import { statSync } from 'node:fs';
import { dirname, isAbsolute, join } from 'node:path';
import { isWithin, realPath } from './paths.ts';

const WINDOWS = process.platform === 'win32';
/** Where Git for Windows is put, under the folders that these variables name. PATH may hold only a shim for it. */
const GIT_HOMES = { PROGRAMFILES: 'Git', LOCALAPPDATA: 'Programs/Git', USERPROFILE: 'scoop/apps/git/current' };

type Variables = Record<string, string>;

export function isProgram(path: string): boolean {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats !== undefined && stats.isFile() && (WINDOWS || (stats.mode & 0o111) !== 0);
  } catch {
    return false;
  }
}

/** What tells one variable from another: on Windows, PATH and Path are one. */
export function variableKey(name: string): string {
  return process.platform === 'win32' ? name.toUpperCase() : name;
}

/** Windows ignores the case of a variable's name, and a copy of its environment does not. */
function windowsVariable(variables: Variables, name: string): string | undefined {
  return variables[name] ?? Object.entries(variables).find(([key]) => key.toUpperCase() === name)?.[1];
}

/** Entries of PATH that are relative or in the workspace are skipped: a project or a sandboxed command could fill them. */
export function findProgram(
  name: string,
  variables: Variables,
  workspace?: string,
  isWindows = WINDOWS,
): string | undefined {
  const folders = isWindows
    ? windowsVariable(variables, 'PATH')?.replaceAll('"', '').split(';')
    : variables['PATH']?.split(':');
  return folders
    ?.filter((folder) => isAbsolute(folder))
    .map((folder) => join(folder, isWindows ? `${name}.exe` : name))
    .find((path) => isProgram(path) && !isProjects(path, workspace));
}

function isProjects(path: string, workspace: string | undefined): boolean {
  if (workspace === undefined || dirname(workspace) === workspace) return false;
  return [path, realPath(dirname(path)), realPath(path)].some((it) => isWithin(workspace, it));
}

/** The `bash` on Windows's PATH is usually WSL's, which sees other files and programs. */
function gitBash(variables: Variables, workspace: string | undefined): string | undefined {
  const git = findProgram('git', variables, workspace, true);
  const beside = git ? [join(git, '../..'), join(git, '../../..')] : [];
  const usual = Object.entries(GIT_HOMES).flatMap(([name, folder]) => {
    const base = windowsVariable(variables, name);
    return base ? join(base, folder) : [];
  });
  return [...beside, ...usual].map((root) => join(root, 'bin/bash.exe')).find(isProgram);
}

/** Windows has no shell but cmd.exe until Git is installed. */
export function hasOnlyCmd(variables: Variables, workspace?: string): boolean {
  return WINDOWS && !gitBash(variables, workspace);
}

/** A bare name would be looked for in the current folder first. */
export function cmdPath(variables: Variables): string {
  return join(windowsVariable(variables, 'SYSTEMROOT') ?? 'C:/Windows', 'System32/cmd.exe');
}

/** Bash where there is one, else the system's own shell. */
export function shellFor(
  command: string,
  variables: Variables,
  workspace?: string,
  isWindows = WINDOWS,
): { file: string; args: string[] } {
  const bash = isWindows
    ? gitBash(variables, workspace)
    : (findProgram('bash', variables, workspace) ?? ['/bin/bash'].find(isProgram));
  if (bash || !isWindows) return { file: bash ?? '/bin/sh', args: ['-c', '--', command] };
  return { file: cmdPath(variables), args: ['/d', '/s', '/c', `"${command}"`] };
}
