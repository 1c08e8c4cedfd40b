// Deleting and renaming a file: what the user is shown, and what became of a move that a crash cut off.
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { ChangeSummary } from '../../../protocol/resources.ts';
import type { CallResult, StoredMove } from '../ledger/event-types.ts';
import { EFFECTS_UNKNOWN } from '../ledger/history.ts';
import { recoverMove } from '../workspace/moving.ts';
import { locateEntry } from '../workspace/paths.ts';
import type { FileMove, Place } from '../workspace/workspace.ts';
import type { ActiveRun } from './active-run.ts';

const name = ({ path, label }: Place): { uri: string; path: string } => ({
  uri: pathToFileURL(path).href,
  path: label,
});

export async function summarizeMove({ from, to, text }: FileMove): Promise<{ change: ChangeSummary; diff?: string }> {
  if (to) return { change: { operation: 'move', ...name(from), to: name(to), added: 0, removed: 0 } };
  const { describeChange } = await import('../workspace/diff.ts');
  const { diff, removed } = describeChange(from.label, text ?? '', null);
  return { change: { operation: 'delete', ...name(from), added: 0, removed }, diff: text ? diff : undefined };
}

/** Undefined when it never happened, and may be made now. */
export function settleMove({ root, parts }: ActiveRun, { from, to, saved }: StoredMove): CallResult | undefined {
  try {
    const placeAt = (label: string): Place => locateEntry(root, resolve(root, label));
    const bytes = parts.ledger.blobs.bytes(saved);
    const state = recoverMove({ from: placeAt(from), to: to === undefined ? undefined : placeAt(to), bytes });
    if (state !== 'done') return state === 'unknown' ? EFFECTS_UNKNOWN : undefined;
    return { status: 'done', text: to === undefined ? `Deleted ${from}.` : `Moved ${from} to ${to}.` };
  } catch {
    return EFFECTS_UNKNOWN; // Its folder can no longer be read, so there is no telling.
  }
}
