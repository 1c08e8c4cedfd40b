// No client is there to lend keys to an unattended run, so the user may agree to a file of them.
import { existsSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import type { Environment } from '../../../../protocol/methods/host.ts';
import { parseStored } from '../../ledger/stored.ts';

const fileIn = (home: string): string => join(home, 'unattended-keys.json');

export function keptKeys(home: string): Record<string, string> {
  const file = fileIn(home);
  return (existsSync(file) && parseStored(z.record(z.string(), z.string()), readFileSync(file, 'utf8'))) || {};
}

/** With none, the file goes. */
export function keepKeys(home: string, keys: Record<string, string>): void {
  const file = fileIn(home);
  if (Object.keys(keys).length === 0) return rmSync(file, { force: true });
  writeFileSync(`${file}.new`, JSON.stringify(keys), { mode: 0o600, flush: true });
  renameSync(`${file}.new`, file);
}

/** A copy, since a run that lacks a key is lent more. */
export function unattended(home: string, ofHost: Environment): Environment {
  return { ...ofHost, keys: { ...ofHost.keys, ...keptKeys(home) } };
}
