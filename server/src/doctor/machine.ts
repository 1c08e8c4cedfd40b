// The checks that need no host.
import { execFile } from 'node:child_process';
import { accessSync, constants, existsSync, statfsSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { messageOf } from '../../../protocol/errors.ts';
import type { Environment } from '../../../protocol/methods/host.ts';
import { userConfigPath } from '../config/load.ts';
import { ConfigLayer } from '../config/schema.ts';
import { YamlFile } from '../config/yaml-file.ts';
import { Database } from '../ledger/database.ts';
import { MIGRATIONS } from '../ledger/migrations.ts';
import { findProgram, isProgram } from '../workspace/programs.ts';
import { Sandbox } from '../workspace/sandbox.ts';
import { problem, type Check } from './check.ts';

const PROGRAM_MS = 10_000;
const MIN_FREE_MEGABYTES = 200;
const WINGET_IDS = { git: 'Git.Git', ripgrep: 'BurntSushi.ripgrep.MSVC' };
/** Linux's numbers for them, as in statfs(2). */
const NETWORK_DISKS = new Map([
  [0x6969, 'NFS'],
  [0x517b, 'SMB'],
  [0xfe534d42, 'SMB'],
  [0xff534d42, 'CIFS'],
  [0x5346414f, 'AFS'],
  [0x73757245, 'Coda'],
  [0x00c36400, 'Ceph'],
  [0x01021997, '9P'],
]);

const megabytes = (bytes: number): string => `${(bytes / 2 ** 20).toFixed(1)} MB`;

export function checkNode(): Check {
  const detail = `${process.version}, ${process.execPath}`;
  try {
    const probe = new Database(':memory:', ['CREATE VIRTUAL TABLE words USING fts5(text)']);
    probe.close();
    return { name: 'node', status: 'ok', detail };
  } catch {
    const remedy = 'Install Node 22.16 or later from nodejs.org.';
    return { name: 'node', status: 'failed', detail: `${detail}, has no SQLite with full-text search.`, remedy };
  }
}

function installCommand(name: keyof typeof WINGET_IDS): string {
  if (process.platform === 'win32') return `winget install ${WINGET_IDS[name]}`;
  return `${process.platform === 'darwin' ? 'brew' : 'sudo apt'} install ${name}`;
}

async function checkProgram(
  name: keyof typeof WINGET_IDS,
  path: string | undefined,
  env: Environment['variables'],
  loss: string,
): Promise<Check> {
  const remedy = `Install ${name}, as with "${installCommand(name)}".`;
  if (!path) return { name, status: 'failed', detail: `It is not on PATH, so ${loss}.`, remedy };
  try {
    const { stdout } = await promisify(execFile)(path, ['--version'], { env, timeout: PROGRAM_MS, windowsHide: true });
    return { name, status: 'ok', detail: `${/\d+(\.\d+)+/.exec(stdout)?.[0] ?? 'An unknown version'}, ${path}` };
  } catch {
    return { name, status: 'failed', detail: `${path} does not run, so ${loss}.`, remedy };
  }
}

export function checkGit({ variables }: Environment, folder: string): Promise<Check> {
  const loss = 'there are no worktrees, and what commands change cannot be undone';
  return checkProgram('git', findProgram('git', variables, folder), variables, loss);
}

export function checkRipgrep({ variables, ripgrep }: Environment, folder: string): Promise<Check> {
  const path = ripgrep && isProgram(ripgrep) ? ripgrep : findProgram('rg', variables, folder);
  return checkProgram('ripgrep', path, variables, 'files cannot be searched or listed');
}

export async function checkSandbox({ variables }: Environment): Promise<Check> {
  const reason = await new Sandbox().whyMissing(variables);
  if (reason) return problem('sandbox', 'warning', `Commands ask even in Auto mode: ${reason}`, 'Use another mode.');
  return { name: 'sandbox', status: 'ok', detail: process.platform === 'darwin' ? 'Seatbelt' : 'bubblewrap' };
}

export function networkDiskOf(path: string, type: number, platform: string): string | undefined {
  if (platform === 'win32') return /^\\\\(?![.?]\\(?!UNC))/i.test(path) ? 'a share' : undefined;
  return platform === 'linux' ? NETWORK_DISKS.get(type >>> 0) : undefined;
}

export function checkHome(home: string): Check {
  const name = 'home';
  let existing = home;
  while (!existsSync(existing) && existing !== dirname(existing)) existing = dirname(existing);
  try {
    if (!statSync(existing).isDirectory()) throw new Error(`${existing} is not a folder`);
    accessSync(existing, constants.W_OK);
    const { type, bavail, bsize } = statfsSync(existing);
    const network = networkDiskOf(home, type, process.platform);
    if (network) {
      const detail = `${home} is on a network disk (${network}), where SQLite cannot lock safely.`;
      return { name, status: 'warning', detail, remedy: 'Set CAIRN_HOME to a folder on a local disk.' };
    }
    if (bavail * bsize >= MIN_FREE_MEGABYTES * 2 ** 20) return { name, status: 'ok', detail: home };
    const detail = `The disk of ${home} has only ${megabytes(bavail * bsize)} free.`;
    return {
      name,
      status: 'warning',
      detail,
      remedy: 'Make room, or delete old sessions with "cairn sessions delete".',
    };
  } catch (error) {
    const remedy = 'Set CAIRN_HOME to a folder that you can write.';
    return { name, status: 'failed', detail: `${home} cannot be used: ${messageOf(error)}.`, remedy };
  }
}

/** It only reads, so it is safe beside a running host. */
export function checkDatabase(home: string): Check {
  const name = 'database';
  const path = join(home, 'cairn.db');
  if (!existsSync(path)) return { name, status: 'ok', detail: 'There is none yet.' };
  let database: Database | undefined;
  try {
    accessSync(path, constants.R_OK | constants.W_OK);
    database = new Database(path, 'read-only');
    const version = database.get<{ user_version: number }>('PRAGMA user_version')?.user_version ?? 0;
    if (version > MIGRATIONS.length)
      return { name, status: 'failed', detail: `${path} was written by a newer Cairn.`, remedy: 'Update Cairn.' };
    const verdict = database.get<{ quick_check: string }>('PRAGMA quick_check(1)')?.quick_check;
    if (verdict !== 'ok') throw new Error(verdict?.replaceAll('\n', ' '));
    const logged = statSync(`${path}-wal`, { throwIfNoEntry: false })?.size ?? 0;
    return { name, status: 'ok', detail: `${megabytes(statSync(path).size + logged)}, ${path}` };
  } catch (error) {
    const reason = messageOf(error instanceof Error && error.cause ? error.cause : error);
    const remedy =
      'Check that you can write it. If it is damaged, run "cairn host stop", then restore a backup or move it aside.';
    return { name, status: 'failed', detail: `${path} cannot be used: ${reason}.`, remedy };
  } finally {
    database?.close();
  }
}

/** What can be told of config without a host: the form of the user's own file. */
export function userConfigErrors(home: string): string[] {
  try {
    new YamlFile(userConfigPath(home)).parse(ConfigLayer);
    return [];
  } catch (error) {
    return [messageOf(error)];
  }
}
