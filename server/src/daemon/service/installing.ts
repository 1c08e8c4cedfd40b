// Installing, removing and examining a home's user service.
import { cpSync, existsSync, mkdirSync, readFileSync, realpathSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, isAbsolute, join } from 'node:path';
import { CairnError, messageOf } from '../../../../protocol/errors.ts';
import type { LaunchOptions } from '../launch.ts';
import { copyRuntime } from '../runtime.ts';
import type { Program } from './files.ts';
import { makeServiceFolder, serviceFolder, serviceRipgrep, serviceRuntime } from './folder.ts';
import { managerOf, type Manager, type ManagerName } from './managers.ts';

export interface ServiceStatus {
  installed: boolean;
  running: boolean;
  manager?: ManagerName;
  name?: string;
  file?: string;
  /** With its remedy. */
  problem?: string;
}

const OTHERWISE = 'Have whatever starts programs here run "cairn host service run", which keeps the host running.';
const REINSTALL = 'Run "cairn host service install" again.';
const USUAL_PATH = '/usr/local/bin:/usr/bin:/bin';

/** It names the Node that the service runs on, so that its loss can be told. */
const nodeNote = (home: string): string => join(serviceFolder(home), 'node');

function requireManager(options: LaunchOptions, wanted?: ManagerName): Manager {
  const manager = managerOf(options, wanted);
  if (manager) return manager;
  throw new CairnError('host_unavailable', `This system has neither systemd nor launchd. ${OTHERWISE}`);
}

/** Homebrew deletes a version's folder at an upgrade, and keeps a link to the next. */
function lastingNode(): string {
  const link = process.execPath.replace(/\/Cellar\/([^/]+)\/[^/]+\//, '/opt/$1/');
  return existsSync(link) && realpathSync(link) === realpathSync(process.execPath) ? link : process.execPath;
}

function programOf({ home, environment: { variables } }: LaunchOptions): Program {
  const folders = new Set((variables.PATH ?? '').split(delimiter).filter((folder) => isAbsolute(folder)));
  const program: Program = {
    command: [lastingNode(), join(serviceRuntime(home), 'cli.mjs'), 'host', 'service', 'run', '--host', 'local'],
    variables: { PATH: [...folders].join(delimiter) || USUAL_PATH, CAIRN_HOME: home },
  };
  if (process.versions.electron) program.variables.ELECTRON_RUN_AS_NODE = '1';
  const unfit = [...program.command, ...Object.values(program.variables)].find((text) => /\p{Cc}/u.test(text));
  if (unfit === undefined) return program;
  throw new CairnError(
    'invalid_params',
    `A service cannot name ${JSON.stringify(unfit)}. Take the control character out of that path.`,
  );
}

export function serviceFile(options: LaunchOptions, wanted?: ManagerName): { file: string; text: string } {
  const manager = requireManager(options, wanted);
  return { file: manager.file, text: manager.textOf(programOf(options)) };
}

/** The source may be the target itself, or a program that is running. */
function replace(target: string, source: string): void {
  const draft = `${target}.new`;
  rmSync(draft, { recursive: true, force: true });
  cpSync(source, draft, { recursive: true, dereference: true });
  rmSync(target, { recursive: true, force: true });
  renameSync(draft, target);
}

export async function install(options: LaunchOptions): Promise<{ status: ServiceStatus; advice?: string }> {
  const { home, runtime, environment } = options;
  const manager = requireManager(options);
  const program = programOf(options);
  await manager.reach().catch((cause: unknown) => {
    const problem = `No ${manager.manager} answers for your user, so nothing was installed.`;
    throw new CairnError('host_unavailable', `${problem} ${messageOf(cause)} ${OTHERWISE}`, { cause });
  });
  makeServiceFolder(home);
  replace(serviceRuntime(home), runtime);
  // This makes it the release that the service starts next.
  copyRuntime(runtime, home);
  if (environment.ripgrep && existsSync(environment.ripgrep)) replace(serviceRipgrep(home), environment.ripgrep);
  writeFileSync(nodeNote(home), program.command[0]);
  mkdirSync(dirname(manager.file), { recursive: true });
  writeFileSync(manager.file, manager.textOf(program), { mode: 0o644 });
  await manager.start();
  return { status: await serviceStatus(options), advice: await manager.advice() };
}

/** Gives the file that it removed, if there was one. */
export async function uninstall(options: LaunchOptions): Promise<string | undefined> {
  const manager = managerOf(options);
  if (!manager || !existsSync(manager.file)) return undefined;
  const failure = await manager.stop().then(() => undefined, messageOf);
  rmSync(manager.file);
  rmSync(serviceFolder(options.home), { recursive: true, force: true });
  if (failure)
    throw new CairnError(
      'host_unavailable',
      `Removed ${manager.file}, but the service may run until you log out. ${failure}`,
    );
  await manager.forget?.();
  return manager.file;
}

function missingPart(home: string): string | undefined {
  const note = nodeNote(home);
  const parts = [join(serviceRuntime(home), 'cli.mjs'), existsSync(note) ? readFileSync(note, 'utf8') : note];
  return parts.find((path) => !existsSync(path));
}

export async function serviceStatus(options: LaunchOptions): Promise<ServiceStatus> {
  const found = managerOf(options);
  if (!found || !existsSync(found.file)) return { installed: false, running: false };
  const { manager, name, file, log } = found;
  const known = { installed: true, manager, name, file };
  try {
    const running = await found.isRunning();
    const missing = missingPart(options.home);
    if (missing) return { ...known, running, problem: `It needs ${missing}, which is gone. ${REINSTALL}` };
    return { ...known, running, problem: running ? undefined : `It is not running. ${REINSTALL} For its log: ${log}` };
  } catch (error) {
    return { ...known, running: false, problem: messageOf(error) };
  }
}
