import { mkdirSync } from 'node:fs';
import { takeLock, type Lock } from '../daemon/lock.ts';

/** Makes a private folder, and holds it until this process ends. Undefined when another process has it. */
export function lockFolder(folder: string): Lock | undefined {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  return takeLock(folder);
}
