// What clients say and do when an unattended run lacks a key.
import type { Client } from './client.ts';
import { CairnError } from './errors.ts';

export const KEPT_KEYS =
  "Kept keys and mail passwords go, unencrypted, into a file in Cairn's home that only you can read.";

/** Gives the variables that the file now holds. */
export async function keepKeys(client: Client): Promise<string[]> {
  const { names } = await client.call('automation/keepKeys', {});
  if (names.length > 0) return names;
  throw new CairnError('key_missing', 'There is no key here to keep. Set up a model with its key first.');
}
