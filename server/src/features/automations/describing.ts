// From records to the resources of the protocol.
import { pathToFileURL } from 'node:url';
import type { Automation, Occurrence } from '../../../../protocol/methods/automations.ts';
import { openWaitsOf } from '../../ledger/family.ts';
import type { Ledger } from '../../ledger/ledger.ts';
import { sentenceOf } from './sentence.ts';
import type { AutomationRecord, OccurrenceRecord, Store } from './store.ts';
import { isSchedule } from './timetable.ts';

const timeOf = (ms: number): string => new Date(ms).toISOString();
const maybeTimeOf = (ms: number | undefined): string | undefined => (ms === undefined ? undefined : timeOf(ms));

export function describeOccurrence(
  ledger: Ledger,
  record: OccurrenceRecord,
  unseen = ledger.inbox.unseenOf(record.automationId),
): Occurrence {
  const { id, automationId, cause, missed, events, tries, text, attention, error, outcome, endedAt, retryAt } = record;
  const existing = (sessionId: string | undefined): string | undefined =>
    sessionId && ledger.sessions.find(sessionId)?.id;
  const run = record.runId === undefined ? undefined : ledger.runs.find(record.runId);
  const waits = run && (run.status === 'paused' || openWaitsOf(ledger, run).length > 0);
  const underWay = retryAt === undefined ? (waits ? 'waiting' : 'running') : 'retrying';
  return {
    id,
    automationId,
    cause,
    status: endedAt !== undefined && outcome ? outcome : underWay,
    dueAt: timeOf(record.dueAt),
    missed,
    events,
    tries,
    retryAt: maybeTimeOf(retryAt),
    startedAt: timeOf(record.startedAt),
    endedAt: maybeTimeOf(endedAt),
    sessionId: existing(record.sessionId),
    runId: run?.id,
    text,
    attention,
    error,
    reviewSessionId: existing(record.reviewSessionId),
    usage: run?.usage,
    unseen: unseen.includes(id),
  };
}

export function describeAutomation(
  ledger: Ledger,
  store: Store,
  record: AutomationRecord,
  problem: string | undefined,
): Automation {
  const { id, root, definition, revision, state, nextAt, createdAt } = record;
  const { trigger, timeZone } = definition;
  const [latest] = store.occurrencesOf(id, 1);
  const unseen = ledger.inbox.unseenOf(id);
  return {
    id,
    ...definition,
    workspace: pathToFileURL(root).href,
    revision,
    state: state === 'active' && isSchedule(trigger) && nextAt === undefined ? 'finished' : state,
    sentence: sentenceOf(trigger, timeZone),
    nextAt: maybeTimeOf(nextAt),
    problem: problem ?? record.mailProblem,
    webhookPath: trigger.kind === 'webhook' ? `/v1/automations/${id}/webhook` : undefined,
    latest: latest && describeOccurrence(ledger, latest, unseen),
    busy: latest !== undefined && latest.endedAt === undefined,
    unseen: unseen.length,
    createdAt: timeOf(createdAt),
  };
}
