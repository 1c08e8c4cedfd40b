// How a run ends: what a failure makes of it, and the one write after which it is seen to have ended.
import { CairnError, hasCode, messageOf } from '../../../protocol/errors.ts';
import type { Ending } from '../ledger/event-types.ts';
import type { ActiveRun } from './active-run.ts';
import { beforeEnd } from './hooks.ts';
import { noteEnd } from './news.ts';
import { closeCalls } from './pipeline.ts';

/** Undefined for a run that only the host's stop has cut short. A failure of the ledger cannot be recorded, and is thrown. */
export function endingAfter(run: ActiveRun, error: unknown): Ending | undefined {
  if (run.signal.aborted) return run.record().ending;
  if (hasCode(error, 'storage_failed')) throw error;
  if (error instanceof CairnError) return { outcome: 'failed', error: { code: error.code, message: error.message } };
  run.parts.log.error(`Run ${run.id} failed`, error);
  const message = `A fault in Cairn: ${messageOf(error)}. The log in ${run.parts.home} has the details.`;
  return { outcome: 'failed', error: { code: 'internal', message } };
}

/** `startNext` is part of the same write, so that no crash leaves a queue with nothing at its head. */
export async function recordEnd(run: ActiveRun, ending: Ending, startNext: () => void): Promise<void> {
  const { db, runs, sessions, histories } = run.parts.ledger;
  await closeCalls(run);
  run.stage?.recipe?.close();
  await beforeEnd(run, ending);
  db.transaction(() => {
    // Steering that came too late is for the next run to read.
    run.journal.takeMessages();
    run.journal.append({ type: 'end', ...ending });
    runs.setStatus(run.id, 'ended');
    runs.setSections(run.id, undefined);
    noteEnd(run, ending);
    if (ending.outcome !== 'cancelled') sessions.noteAnswer(run.sessionId);
    startNext();
  });
  histories.keep(run.journal.history);
}
