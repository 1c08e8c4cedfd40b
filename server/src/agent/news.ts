// What a run tells the inbox. A subagent speaks through its parent, and an automation decides for itself what is news.
import type { Wait } from '../../../protocol/resources.ts';
import { BRINGING_BACK, NO_MODEL, type Ending } from '../ledger/event-types.ts';
import type { NewEntry } from '../ledger/inbox.ts';
import type { ActiveRun } from './active-run.ts';

function about(run: ActiveRun): Omit<NewEntry, 'kind' | 'text'> {
  const { id: runId, sessionId, settings } = run.lead();
  const { title, project } = run.parts.ledger.sessions.get(sessionId);
  return { title, project, sessionId, runId, ...settings.occurrence };
}

/** One entry stands for all the waits that open together. An event is no person's to give. */
export function noteWaiting(run: ActiveRun, waits: Wait[]): void {
  const [first, ...more] = waits.filter(({ event }) => !event);
  if (!first) return;
  const text = more.length > 0 ? `${first.title}, and ${more.length} more` : first.title;
  run.parts.ledger.inbox.add({ ...about(run), kind: 'waiting', text, waitId: (more.at(-1) ?? first).id });
}

/** Whoever cancels a run, makes one call by hand or answers a review knows how it went. */
export function noteEnd(run: ActiveRun, { outcome, error }: Ending): void {
  const { occurrence, model } = run.settings;
  if (run.parentId || occurrence || [NO_MODEL, BRINGING_BACK].includes(model) || outcome === 'cancelled') return;
  const isDone = outcome === 'completed';
  const text = isDone ? run.record().text : (error?.message ?? 'It ran out of time.');
  run.parts.ledger.inbox.add({ ...about(run), kind: isDone ? 'finished' : 'failed', text });
}
