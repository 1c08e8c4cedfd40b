// A subagent is an ordinary run in a session of its own. The call that starts it stays open until that run has ended.
import type { CallResult, RunSettings } from '../ledger/event-types.ts';
import { EFFECTS_UNKNOWN, type Call } from '../ledger/history.ts';
import { newId } from '../ledger/ids.ts';
import type { RunRecord } from '../ledger/runs.ts';
import { WorkspaceError } from '../workspace/workspace.ts';
import type { ActiveRun } from './active-run.ts';
import { finish } from './results.ts';
import type { Action } from './tool.ts';

export const MAX_SUBAGENTS_AT_ONCE = 8;
const MAX_SUBAGENTS_IN_A_RUN = 32;

type Delegation = Extract<Action, { kind: 'subagent' }>;

/** Its subagent has started, and has not answered yet. */
export function isDelegated({ intent, result }: Call): boolean {
  return intent?.subagent !== undefined && !result;
}

/** The intent, the session and its run are one write, so that no crash starts a subagent twice. */
export function startSubagent(run: ActiveRun, call: Call, action: Delegation, rule: string, waitId?: string): void {
  const { db, sessions, runs, waits } = run.parts.ledger;
  if (!run.stage?.recipe && runs.subagentsOf(run.id, 'all').length >= MAX_SUBAGENTS_IN_A_RUN)
    throw new WorkspaceError(`One run may start ${MAX_SUBAGENTS_IN_A_RUN} subagents. Do the rest yourself.`);
  const settings = settingsFor(run, call, action);
  const { model, agent, agentName } = settings;
  const startedBy = newId('e');
  db.durably(() => {
    const mode = action.readOnly ? 'plan' : run.choices().mode;
    const cast = agentName ? { agentName } : { agent };
    const { id } = sessions.create(run.root, { title: action.task, startedBy, model, mode, ...cast });
    run.journal.append({ type: 'intent', callIds: [call.id], rule, subagent: id }, startedBy);
    if (waitId) waits.close(waitId);
    run.driver.startSubagent(id, { text: action.prompt, files: [] }, settings);
  });
}

function settingsFor(run: ActiveRun, call: Call, action: Delegation): RunSettings {
  const { task, readOnly, agent, system, withheld } = action;
  const { settings } = run;
  const model = action.model ?? agent?.model ?? settings.model;
  const limitMs = run.stage?.recipe?.limitOf(call);
  return {
    ...settings,
    sampling: undefined,
    model,
    agent: agent ?? settings.agent,
    agentName: agent?.name ?? settings.agentName,
    pins: model === settings.model ? settings.pins : { toolModes: settings.pins.toolModes, media: settings.pins.media },
    system: [settings.system, system].filter(Boolean).join('\n\n'),
    toolsOf: run.audience().sessionId,
    subagent: { itemId: call.id, task, readOnly, withheld },
    compact: undefined,
    overwrite: undefined,
    spoken: undefined,
    timeoutSeconds: limitMs && limitMs / 1000,
  };
}

export function subagentOf(run: ActiveRun, { intent }: Call): RunRecord | undefined {
  return intent?.subagent === undefined ? undefined : run.parts.ledger.runs.latest(intent.subagent);
}

/** Gives their results to the calls whose subagents have ended, and gives those calls. */
export function collectAnswers(run: ActiveRun): Call[] {
  return run.journal.history.calls.filter(isDelegated).filter((call) => {
    const subagent = subagentOf(run, call);
    if (subagent && subagent.status !== 'ended') return false;
    finish(run, [call], { ...(subagent ? resultOf(subagent) : EFFECTS_UNKNOWN), rule: call.intent?.rule });
    return true;
  });
}

function resultOf({ ending, text }: RunRecord): CallResult {
  if (ending?.outcome === 'completed') return { status: 'done', text: text.trim() || 'The subagent gave no answer.' };
  const words = text.trim() && ` It last said:\n${text}`;
  const advice = `Check what it did before you go on.${words}`;
  return ending?.error
    ? { status: 'failed', text: `The subagent failed: ${ending.error.message} ${advice}` }
    : { status: 'interrupted', text: `The subagent was stopped before it finished. ${advice}` };
}

/** For a run with nothing else to do. It counts as running for as long as one of these calls' subagents does. */
export async function awaitSubagents(run: ActiveRun, calls: Call[]): Promise<void> {
  const statuses = calls.filter(isDelegated).map((call) => subagentOf(run, call)?.status ?? 'ended');
  if (statuses.includes('ended')) return;
  if (statuses.includes('running')) return run.driver.changed();
  run.parts.ledger.runs.setStatus(run.id, statuses.includes('waiting') ? 'waiting' : 'paused');
}
