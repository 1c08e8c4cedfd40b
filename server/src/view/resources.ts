// From the ledger's records to the resources of the protocol.
import { pathToFileURL } from 'node:url';
import type { SessionState } from '../../../protocol/items.ts';
import type { Run, RunResult, Session, Wait } from '../../../protocol/resources.ts';
import { openWaitsOf } from '../ledger/family.ts';
import type { Ledger } from '../ledger/ledger.ts';
import type { RunRecord } from '../ledger/runs.ts';
import type { SessionRecord } from '../ledger/sessions.ts';
import { headOf } from '../text/cap.ts';

const MAX_PENDING_CHARACTERS = 4000;
const MAX_STATE_DIFF_CHARACTERS = 8000;

export function describeSession(ledger: Ledger, session: SessionRecord): Session {
  const run = ledger.runs.current(session.id);
  const ending = run ? undefined : ledger.events.endingAt(session.head);
  return {
    id: session.id,
    name: session.name ?? undefined,
    title: session.title || (session.name ?? 'New session'),
    workspace: pathToFileURL(session.workspace).href,
    model: session.model ?? undefined,
    agent: session.agent?.name ?? session.agentName ?? undefined,
    workflow: session.workflow ?? undefined,
    noAgent: (!session.agent && session.agentName === null) || undefined,
    status: run?.status,
    asks: (run && openWaitsOf(ledger, run).length > 0) || undefined,
    lastOutcome: ending?.outcome,
    lastError: ending?.error,
    mode: session.mode,
    pins: session.pins,
    folders: session.folders.map(({ path, access }) => ({ uri: pathToFileURL(path).href, access })),
    parentId: session.parentId ?? undefined,
    subagentOf: session.startedBy === null ? undefined : ledger.sessions.ownerOf(session.id),
    worktreeOf: session.project === session.workspace ? undefined : pathToFileURL(session.project).href,
    pinned: session.pinned,
    archived: session.archived,
    summary: session.summary ?? undefined,
    revision: session.revision,
    unread: session.revision > session.readRevision,
    createdAt: session.createdAt,
    updatedAt: session.updatedAt,
  };
}

export function describeRun({ id, sessionId, status, settings, usage }: RunRecord): Run {
  return { id, sessionId, status, model: settings.model, usage };
}

export function describeState(ledger: Ledger, sessionId: string): Omit<SessionState, 'background' | 'undone'> {
  const session = ledger.sessions.get(sessionId);
  const run = ledger.runs.current(sessionId);
  // The prompt of a run that is under way waits behind nothing, though the loop may not have taken it yet.
  const pending = ledger.runs
    .pending(sessionId)
    .filter(({ runId, steering }) => steering || runId !== run?.id || run.status !== 'running');
  return {
    session: describeSession(ledger, session),
    run: run && describeRun(run),
    waits: run ? openWaitsOf(ledger, run).map(({ wait }) => withShortDiff(wait)) : [],
    pending: pending.map(({ runId, steering, text }) => ({
      runId,
      kind: steering ? 'steering' : 'queued',
      text: headOf(text, MAX_PENDING_CHARACTERS),
    })),
    usage: session.usage,
    todos: ledger.events.todosAt(session.head),
  };
}

/** The state is sent again at each change. */
function withShortDiff(wait: Wait): Wait {
  const { diff = '' } = wait;
  return diff.length > MAX_STATE_DIFF_CHARACTERS
    ? { ...wait, diff: headOf(diff, MAX_STATE_DIFF_CHARACTERS), diffCut: true }
    : wait;
}

/** Undefined until the run has ended or waits for the user. A subagent that is still at work holds back no question. */
export function describeStop(ledger: Ledger, run: RunRecord): RunResult | undefined {
  const common = { sessionId: run.sessionId, runId: run.id, text: run.text, usage: run.usage };
  if (run.status === 'ended' && run.ending) return { type: 'result', ...run.ending, ...common };
  const isHeld = ({ id, status, ending }: RunRecord): boolean =>
    status === 'waiting' || status === 'paused' || (!ending && ledger.runs.subagentsOf(id).length > 0);
  const wait = openWaitsOf(ledger, run).find(({ holds }) => isHeld(holds))?.wait;
  if (!wait) return undefined;
  const outcome = wait.kind === 'question' ? 'clarification_required' : 'approval_required';
  return { type: 'result', outcome, ...common, wait };
}
