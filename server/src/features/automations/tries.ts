// Starting a try of an occurrence: its session, its worktree and its run.
import { Scope } from '../../../../protocol/methods/define.ts';
import type { Environment } from '../../../../protocol/methods/host.ts';
import type { Need } from '../../agent/feature.ts';
import { checkFolder } from '../../api/folders.ts';
import { startRun, type StartOptions } from '../../api/runs.ts';
import type { SessionRecord } from '../../ledger/sessions.ts';
import { eventParams, promptOf, retryPromptOf, UNATTENDED, UNTRUSTED } from './briefs.ts';
import type { AutomationRecord, OccurrenceRecord, Store } from './store.ts';
import type { Surroundings } from './surroundings.ts';
import { isSchedule } from './timetable.ts';
import type { Worktrees } from './worktrees.ts';

export function needAt({ parts }: Surroundings, root: string, environment: Environment, signal: AbortSignal): Need {
  return { root, config: parts.configFiles.load(root).config, environment, signal, mayStart: true, mayApprove: true };
}

/** An occurrence has one session for all its tries. It is archived, so that a list of chats does not fill with them. */
function sessionFor({ parts }: Surroundings, store: Store, automationId: string, id: string): SessionRecord {
  const { db, sessions } = parts.ledger;
  return db.transaction(() => {
    const { root, definition, sessionId: growing } = store.get(automationId);
    // An edit may have made the trigger a schedule since this one's event.
    const isFit = store.occurrence(id).untrusted === !isSchedule(definition.trigger);
    const grows = definition.context === 'growing' && isFit;
    const known = store.occurrence(id).sessionId ?? (grows ? growing : undefined);
    const found = known ? sessions.find(known) : undefined;
    const session =
      found ?? sessions.create(checkFolder(root), { title: definition.name, archived: true, unattended: true });
    if (grows && !found) store.update(automationId, { sessionId: session.id });
    store.updateOccurrence(id, { sessionId: session.id });
    return session;
  });
}

function optionsOf(
  { parts }: Surroundings,
  { id, definition }: AutomationRecord,
  { id: occurrenceId, untrusted }: OccurrenceRecord,
): StartOptions {
  const { task, approval, edits, timeoutSeconds } = definition;
  const writers = parts.toolbox.all().filter(({ kind }) => kind === 'change' || kind === 'move');
  return {
    model: task.model,
    timeoutSeconds,
    system: [task.prompt && UNATTENDED, untrusted && UNTRUSTED].filter(Boolean).join('\n\n') || undefined,
    approveAll: approval === 'auto' && !untrusted,
    pins: edits === 'none' ? { toolModes: Object.fromEntries(writers.map((tool) => [tool.id, 'off'])) } : {},
    untrusted: untrusted || undefined,
    occurrence: { automationId: id, occurrenceId },
  };
}

/** The run and the occurrence's record of it are one write, so that no crash starts a try twice. */
export async function startTry(
  surroundings: Surroundings,
  store: Store,
  worktrees: Worktrees,
  { id, automationId }: OccurrenceRecord,
  environment: Environment,
  signal: AbortSignal,
): Promise<void> {
  const { parts, runner, clock } = surroundings;
  const { db, sessions, runs } = parts.ledger;
  const { id: sessionId } = sessionFor(surroundings, store, automationId, id);
  const automation = store.get(automationId);
  const { task, approval, edits } = automation.definition;
  const earlier = store.occurrence(id).runId;
  const isBegun = earlier !== undefined && runs.find(earlier)?.sessionId === sessionId;
  if (!isBegun && !(await worktrees.leave(automationId, sessionId, signal)))
    store.updateOccurrence(id, { isStale: true });
  if (edits === 'worktree') await worktrees.enter(sessionId, signal);

  const events = store.events(automationId, id);
  const need = needAt(surroundings, checkFolder(sessions.get(sessionId).workspace), environment, signal);
  const leader = task.workflow === undefined ? undefined : await surroundings.workflow(task.workflow, need);
  const lead = leader?.lead({ ...task.params, ...eventParams(leader.params, events) });
  signal.throwIfAborted();
  db.durably(() => {
    const occurrence = store.occurrence(id);
    if (occurrence.outcome) return;
    const options = optionsOf(surroundings, automation, occurrence);
    const { archived } = sessions.get(sessionId);
    // The definition decides, and not what an earlier run left in a session that grows.
    const mode = approval === 'auto' && options.untrusted ? 'accept_edits' : 'ask';
    const session = sessions.update(sessionId, { mode, model: null, ...(task.agent && { agentName: task.agent }) });
    const prompt = isBegun ? retryPromptOf(occurrence) : promptOf(automation, occurrence, events, clock.now());
    const message = lead ? { text: lead.text, files: [] } : prompt;
    const runId = startRun(parts, runner, { scopes: Scope.options, environment }, session, message, {
      ...options,
      lead,
    });
    sessions.update(sessionId, { archived });
    store.updateOccurrence(id, { runId, tries: occurrence.tries + 1, retryAt: undefined });
  });
}
