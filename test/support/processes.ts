import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as tick } from 'node:timers/promises';

/** Starting `ps` costs more than many a test, and Linux can do without it. */
const HAS_PROC = existsSync('/proc/self/stat');

/** A process's group, and its state as `ps` spells it, in which `l` stands for several threads. */
function statOf(pid) {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    return { pid: Number(pid), group: Number(fields[2]), state: fields[0] + (Number(fields[17]) > 1 ? 'l' : '') };
  } catch {
    return undefined;
  }
}

function allProcesses() {
  if (HAS_PROC) return readdirSync('/proc').flatMap((name) => (/^\d+$/.test(name) && statOf(name)) || []);
  const lines = execFileSync('ps', ['-A', '-o', 'pid=,pgid=,stat='], { encoding: 'utf8' }).trim().split('\n');
  return lines
    .map((line) => line.trim().split(/\s+/))
    .map(([pid, group, state]) => ({ pid: Number(pid), group: Number(group), state }));
}

/** A zombie counts as gone: in a container nobody may be there to reap it. */
export function isAlive(pid) {
  const found = HAS_PROC ? statOf(Number(pid)) : allProcesses().find((each) => each.pid === Number(pid));
  return found !== undefined && !/^[ZX]/.test(found.state);
}

/** The end of a process that is not our child raises no event, so this alone polls. */
export async function exited(pid) {
  while (isAlive(pid)) await tick(5);
}

/** The processes of a group whose command line has these words. */
export function membersOf(group, words) {
  const lines = execFileSync('ps', ['-A', '-ww', '-o', 'pid=,pgid=,args='], { encoding: 'utf8' }).split('\n');
  return lines
    .filter((line) => line.includes(words))
    .map((line) => line.trim().split(/\s+/, 2).map(Number))
    .flatMap(([pid, pgid]) => (pgid === group ? pid : []));
}

export function hostPid(home) {
  const pointer = join(home, 'host.json');
  return existsSync(pointer) ? JSON.parse(readFileSync(pointer, 'utf8')).pid : undefined;
}

export async function killHost(home) {
  const pid = hostPid(home);
  if (pid === undefined || !isAlive(pid)) return;
  process.kill(pid, 'SIGKILL');
  while (holdsOn(pid)) await tick(5);
}

/** Its socket stays open until its last thread has gone, and any git that it was starting for a checkpoint. */
function holdsOn(host) {
  return allProcesses().some(({ pid, group, state }) => [pid, group].includes(host) && !/^Z[^l]*$/.test(state));
}
