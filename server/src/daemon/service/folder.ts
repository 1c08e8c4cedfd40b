// What the user service keeps in the home. It runs from here, because an update deletes the installed files.
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

export const serviceFolder = (home: string): string => join(home, 'service');
export const serviceRuntime = (home: string): string => join(serviceFolder(home), 'runtime');
export const serviceRipgrep = (home: string): string => join(serviceFolder(home), 'rg');
const notePath = (home: string): string => join(serviceFolder(home), 'stopped');

export function makeServiceFolder(home: string): void {
  mkdirSync(serviceFolder(home), { recursive: true, mode: 0o700 });
}

/** A host leaves in the same way whatever ends it, so this tells the service that the user did. Says whether there is one. */
export function noteStop(home: string, pid: number): boolean {
  if (!existsSync(serviceFolder(home))) return false;
  writeFileSync(notePath(home), String(pid), { mode: 0o600 });
  return true;
}

/** Whether the user stopped that host. The note is used up. */
export function takeStop(home: string, pid: number | undefined): boolean {
  const path = notePath(home);
  const isStopped = existsSync(path) && readFileSync(path, 'utf8') === String(pid);
  rmSync(path, { force: true });
  return isStopped;
}
