// The OS sandbox that holds a command.
import { execFile } from 'node:child_process';
import { existsSync, lstatSync, mkdirSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import type { Bounds } from './bounds.ts';
import { bubblewrapArguments, ISOLATION } from './bubblewrap.ts';
import { guardedIn, isPresent, linkedRepository, type Guarded } from './guarded.ts';
import { isWithin } from './paths.ts';
import { Placeholders } from './placeholders.ts';
import { findProgram } from './programs.ts';
import { seatbeltArguments } from './seatbelt.ts';
import type { Exit, Job, Supervisor } from './supervisor.ts';
import { WorkspaceError } from './workspace.ts';

/** What a sandboxed command may touch. All paths are real. */
export interface Confinement {
  workspace: string;
  /** Beside the workspace and a temporary folder. */
  writable: string[];
  network: boolean;
  /** Cairn's own, which it must not see. */
  home: string;
}

const MAC = process.platform === 'darwin';
const PROBE_MS = 10_000;
const NO_PROGRAM =
  process.platform === 'linux'
    ? 'bwrap is not on PATH. Install the bubblewrap package, as with "sudo apt install bubblewrap".'
    : 'There is no sandbox for this system. On Windows, work in WSL 2.';
const REMEDY = MAC
  ? 'Start Cairn outside any other sandbox'
  : 'Allow it unprivileged user namespaces, which AppArmor or a container may forbid';

/** The system's copy comes first, because PATH often leads with folders of the project. */
function sandboxProgram(variables: Record<string, string>): string | undefined {
  if (MAC) return '/usr/bin/sandbox-exec';
  if (process.platform !== 'linux') return undefined;
  const system = (variables['PATH'] ?? '').split(delimiter).filter((folder) => /^(\/usr)?\/bin$/.test(folder));
  return findProgram('bwrap', { PATH: system.join(delimiter) }) ?? findProgram('bwrap', variables);
}

function probe(program: string): Promise<string | undefined> {
  const args = MAC
    ? seatbeltArguments({ writable: [], readOnly: [], home: '/var/empty', temporary: '/var/empty', network: true })
    : [...ISOLATION, ...'--unshare-net --ro-bind / / --dev /dev --proc /proc --'.split(' ')];
  return new Promise((resolve) => {
    execFile(program, [...args, '/bin/sh', '-c', ':'], { timeout: PROBE_MS, env: {} }, (error, _, said) => {
      const cause = said.trim().split('\n')[0] || 'it gave no reason';
      resolve(error ? `${program} does not work here (${cause}). ${REMEDY}, then run "cairn host stop".` : undefined);
    });
  });
}

function cannotHold(reason: string): WorkspaceError {
  return new WorkspaceError(
    `Not run: the sandbox cannot hold it, as ${reason}. Set unsandboxed: true to ask the user.`,
  );
}

function layOut({ workspace, writable: more, home }: Confinement): { writable: string[]; guarded: Guarded[] } {
  if (workspace === home) throw cannotHold("the workspace is Cairn's home");
  const others = more.filter((folder) => existsSync(folder) && !isWithin(home, folder));
  const repository = linkedRepository(workspace);
  const writable = [workspace, ...others, ...(repository ? [repository] : [])];
  const projects = others.filter((folder) => ['.git', '.cairn'].some((name) => isPresent(join(folder, name))));
  const all = new Map([workspace, ...projects].flatMap(guardedIn).map((entry) => [entry.path, entry]));
  const guarded = [...all.values()].filter(
    ({ path }) => path !== home && writable.some((folder) => isWithin(folder, path)),
  );
  // A rule would hold for the link's target, and leave the link free to be replaced.
  const link = guarded.find(({ path }) => lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink());
  if (link) throw cannotHold(`${link.path} is a symbolic link`);
  const open = guarded.filter(({ isOpen }) => isOpen).map(({ path }) => path);
  return { writable: [...writable, ...open], guarded: guarded.filter(({ isOpen }) => !isOpen) };
}

/** These tools fail when they cannot write their caches. */
function withTemporary(variables: Record<string, string>, folder: string): Record<string, string> {
  return { GOCACHE: join(folder, 'go-build'), npm_config_cache: join(folder, 'npm'), ...variables, TMPDIR: folder };
}

export class Sandbox {
  readonly #probes = new Map<string, Promise<string | undefined>>();
  #placeholders: Placeholders | undefined;

  /** Why commands cannot be sandboxed on this machine, with the remedy. Undefined when they can. */
  whyMissing(variables: Record<string, string>): Promise<string | undefined> {
    const program = sandboxProgram(variables);
    if (!program) return Promise.resolve(NO_PROGRAM);
    const result = this.#probes.get(program) ?? probe(program);
    this.#probes.set(program, result);
    return result;
  }

  /** Removes what a crashed host's sandboxes left in workspaces. Their commands must have ended. */
  tidy(home: string): Placeholders {
    return (this.#placeholders ??= new Placeholders(home));
  }

  /** `temporary` is a folder for the command's own use, which need not exist yet. */
  async run(supervisor: Supervisor, job: Job, confinement: Confinement, temporary: string): Promise<Exit> {
    const { home, network } = confinement;
    const placeholders = this.tidy(home);
    const file = sandboxProgram(job.variables);
    if (!file) throw cannotHold('bubblewrap has gone');
    const { writable, guarded } = layOut(confinement);
    if (writable.some((folder) => isWithin(folder, file))) throw cannotHold(`a command could rewrite ${file}`);
    mkdirSync(temporary, { recursive: true, mode: 0o700 });
    // Plugins' hooks and skills bring scripts.
    const readable = [join(home, 'plugins', 'packages')].filter((path) => existsSync(path));
    const bounds: Bounds = { writable, readOnly: guarded.map(({ path }) => path), home, readable, temporary, network };
    const start = (args: string[], folder: string): Promise<Exit> =>
      supervisor.run({
        ...job,
        file,
        args: [...args, job.file, ...job.args],
        variables: withTemporary(job.variables, folder),
      });
    if (MAC) return start(seatbeltArguments(bounds), temporary);
    return placeholders.during(guarded, () =>
      start(bubblewrapArguments(bounds, job.folder, job.variables['PATH'] ?? ''), '/tmp'),
    );
  }
}
