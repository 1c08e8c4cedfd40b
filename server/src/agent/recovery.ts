import { readFileSync } from 'node:fs';
import type { InPlaceWrite } from '../ledger/leftovers.ts';
import { finishWrite } from '../workspace/disk.ts';
import type { AgentParts } from './active-run.ts';

/** Tidies what a crashed host left outside the ledger. Runs need nothing here: the loop finds where they were. */
export async function recover({ ledger, supervisor, sandbox, home, log }: AgentParts): Promise<void> {
  for (const write of ledger.writes.all()) {
    try {
      if (isTorn(readFileSync(write.path), write)) finishWrite(write.path, write.after);
    } catch (error) {
      log.error(`Could not finish writing ${write.path}`, error);
    }
    ledger.writes.remove(write.path);
  }
  ledger.commands.forgetOld();
  await supervisor.endOrphans();
  sandbox.tidy(home);
}

/** The start of the new bytes, then the rest of the old or nothing. Anything else is the user's doing, and stays. */
function isTorn(bytes: Buffer, { before, after }: InPlaceWrite): boolean {
  if (bytes.equals(before) || bytes.equals(after)) return false;
  let written = 0;
  while (written < bytes.length && bytes[written] === after[written]) written++;
  return written === bytes.length || bytes.subarray(written).equals(before.subarray(written));
}
