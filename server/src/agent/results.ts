// What the model is told of a call that did not simply succeed, and the recording of any result.
import { hasCode, messageOf } from '../../../protocol/errors.ts';
import type { Answer } from '../../../protocol/methods/waits.ts';
import type { CallResult } from '../ledger/event-types.ts';
import { DENIED_BY_USER, EFFECTS_UNKNOWN, type Call } from '../ledger/history.ts';
import { NoChange, WorkspaceError } from '../workspace/workspace.ts';
import type { ActiveRun } from './active-run.ts';
import { MAX_RESULT_CHARACTERS } from './journal.ts';
import { MAX_DATA_CHARACTERS } from './tool.ts';

export function denial(rule: string): CallResult {
  return { status: 'denied', text: `Refused by the user's policy (${rule}). Do not try another way to do it.`, rule };
}

/** A model can do with the ends of a long text. A program must have all of it, or know that it has not. */
export function wholeData(text: string, data: CallResult['data']): CallResult['data'] {
  const parts = Object.entries({ ...(text.length > MAX_RESULT_CHARACTERS && { output: text }), ...data });
  return Object.fromEntries(
    parts.map(([name, it]) => [name, JSON.stringify(it ?? null).length > MAX_DATA_CHARACTERS ? null : it]),
  );
}

export function timedOut(limitMs = 0): CallResult {
  return { status: 'failed', text: `Timed out after ${Number((limitMs / 1000).toFixed(1))} s.` };
}

/** A tool's failure is the model's to act on. The ledger's is not: it stops the run before its next side effect. */
export function failure(run: ActiveRun, error: unknown): CallResult {
  if (hasCode(error, 'storage_failed')) throw error;
  if (error instanceof NoChange && run.stage?.recipe) return { status: 'done', text: 'It holds that already.' };
  if (error instanceof WorkspaceError) return { status: 'failed', text: error.message };
  if (run.signal.aborted) return EFFECTS_UNKNOWN;
  run.parts.log.error('A tool failed unexpectedly', error);
  return { status: 'failed', text: `The tool failed: ${messageOf(error)}` };
}

export function refusal({ decision, reason }: Answer, kind: 'approval' | 'question'): CallResult | undefined {
  if (decision === 'approve' || decision === 'always') return undefined;
  const what = kind === 'question' ? 'The user chose not to answer.' : 'The user denied this, and it was not done.';
  return { status: 'denied', text: reason?.trim() ? `${what} They said: ${reason}` : what, rule: DENIED_BY_USER };
}

/** Records the result of calls that were one job, and closes their wait. */
export function finish(run: ActiveRun, calls: Call[], result: CallResult, waitId?: string): void {
  const { db, waits } = run.parts.ledger;
  // The last edit of a file speaks for all of them.
  const earlier = result.change
    ? { status: result.status, text: 'Applied with the later edits of this file.', rule: result.rule }
    : result;
  db.transaction(() => {
    for (const call of calls) run.journal.result(call, call === calls.at(-1) ? result : earlier);
    if (waitId) waits.close(waitId);
  });
}
