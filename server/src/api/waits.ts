import { CairnError } from '../../../protocol/errors.ts';
import type { Result } from '../../../protocol/methods.ts';
import type { Answer, waitMethods } from '../../../protocol/methods/waits.ts';
import type { AgentParts } from '../agent/active-run.ts';
import { amend, loadChange, rebase, summarize, type Amendment } from '../agent/changes.ts';
import { keysIn } from '../agent/keys.ts';
import type { Runner } from '../agent/runner.ts';
import { checkAnswer, isConsent } from '../agent/waits.ts';
import { addToUserList } from '../config/save.ts';
import { runHeldBy, type WaitRecord } from '../ledger/waits.ts';
import { openWorkspace } from '../workspace/open.ts';
import { WorkspaceError, type FileChange, type Workspace } from '../workspace/workspace.ts';
import { requireScope } from './dispatch.ts';
import { workspaceOf } from './folders.ts';
import type { Caller, Handlers } from './handler.ts';
import { pageOf } from './paging.ts';
import { lenderOf } from './runs.ts';

const CONFIG_LISTS = { tool: ['tool_policy', 'auto_approve'], command: ['commands', 'allow'], host: ['web', 'allow'] };

/** The one that a request brings, else the one that is kept. */
function amendmentOf({ subject: { draft } }: WaitRecord, { content, base }: Amendment): Amendment {
  return content === undefined && draft ? draft : { content, base };
}

export function waitHandlers(parts: AgentParts, runner: Runner): Handlers<keyof typeof waitMethods> {
  const { ledger, configFiles, feed } = parts;
  const { waits, sessions, blobs } = ledger;

  async function amended(
    record: WaitRecord,
    given: Amendment,
    caller: Caller,
  ): Promise<{ proposed: FileChange; change: FileChange; workspace: Workspace }> {
    const { wait, subject } = record;
    if (!subject.change) throw new CairnError('invalid_params', `Wait ${wait.id} writes no text.`);
    const root = sessions.get(wait.sessionId).workspace;
    const buffers = parts.buffersOf(caller.window?.id ?? ledger.runs.get(wait.runId).window);
    const workspace = openWorkspace({ ...configFiles.load(root).config.files, root, home: parts.home, buffers });
    const proposed = loadChange(blobs, workspace, subject.change);
    return { proposed, change: await amend(proposed, amendmentOf(record, given)), workspace };
  }

  /** The wait stays open, so that the user can put it right, and their own work is not lost. */
  async function refuseUnwritable(record: WaitRecord, answer: Answer, caller: Caller): Promise<void> {
    if (!record.subject.change || !isConsent(answer) || amendmentOf(record, answer).content === undefined) return;
    const { proposed, change, workspace } = await amended(record, answer, caller);
    if (change.after === proposed.after) return;
    await workspace.check(change).catch((error: unknown) => {
      throw error instanceof WorkspaceError
        ? new CairnError('invalid_params', `Not accepted. ${error.message}`)
        : error;
    });
  }

  return {
    'wait/list': ({ sessionId, workspace, cursor, limit }) =>
      pageOf(
        limit,
        (count) =>
          waits.listOpen(
            { sessionId, workspace: workspace && workspaceOf(ledger, workspace) },
            Number(cursor) || 0,
            count,
          ),
        ({ wait }) => wait,
        ({ seq }) => String(seq),
      ),

    async 'wait/preview'({ waitId, ...given }, { caller }) {
      const { change, workspace } = await amended(waits.getOpen(waitId), given, caller);
      const rebased = await workspace.readText(change.place).then(
        (current) => rebase(change, current),
        (error: unknown) => (error instanceof WorkspaceError ? undefined : Promise.reject(error)),
      );
      const { before, after } = rebased ?? change;
      return { before: before ?? '', after, conflict: !rebased };
    },

    async 'wait/amend'({ waitId, content, base }, { caller }) {
      const { wait, subject } = waits.getOpen(waitId);
      // Stored before anything is awaited, so that the answer behind it finds it.
      const draft = content === undefined ? undefined : { content, base };
      if (subject.change) waits.revise(wait, { ...subject, draft });
      const { change, proposed } = await amended(waits.getOpen(waitId), {}, caller);
      const summary = await summarize(change);
      const latest = waits.ofRun(runHeldBy(wait)).find((it) => it.wait.id === waitId)?.subject;
      if (!latest || latest.draft?.content !== draft?.content) return {};
      waits.revise({ ...wait, ...summary, amended: change.after !== proposed.after || undefined }, latest);
      feed.stateChanged(wait.subagent?.sessionId ?? wait.sessionId);
      return {};
    },

    async 'wait/answer'({ commandId, waitId, ...given }, { caller }) {
      if (!ledger.commands.isDone('wait/answer', commandId))
        await refuseUnwritable(waits.getOpen(waitId), given, caller);
      return ledger.commands.once('wait/answer', commandId, () => answerWait(parts, runner, caller, waitId, given));
    },
  };
}

/** For use within a transaction. */
export function answerWait(
  parts: AgentParts,
  runner: Runner,
  caller: Caller,
  waitId: string,
  given: Answer,
): Result<'wait/answer'> {
  const { ledger, feed, home } = parts;
  const { waits, sessions } = ledger;
  const record = waits.getOpen(waitId);
  const { wait, subject } = record;
  const { sessionId, runId } = wait;
  if (ledger.runs.get(runHeldBy(wait)).ending)
    throw new CairnError('wait_closed', `The run of wait ${waitId} has ended.`);
  const answer = checkAnswer(wait, { ...given, ...amendmentOf(record, given) });
  if (answer.save) requireScope(caller, 'admin', 'Saving a rule');

  waits.answer(waitId, answer);
  if (wait.gate === 'key' && isConsent(answer)) {
    const { config } = parts.configFiles.load(sessions.get(sessionId).workspace);
    runner.addKeys(runId, keysIn(caller.environment, parts.keyVariables(config)));
  }
  for (const grant of answer.decision === 'always' ? subject.grants : []) sessions.grant(sessionId, grant);
  if (answer.decision === 'abort') runner.end(runId, { outcome: 'cancelled' }, lenderOf(caller));
  else runner.wake(runHeldBy(wait), ['waiting', 'interrupted', 'running'], lenderOf(caller));
  for (const { kind, value } of answer.decision === 'always' && answer.save ? subject.grants : []) {
    addToUserList(home, CONFIG_LISTS[kind], value);
  }
  ledger.db.afterCommit(() => feed.stateChanged(wait.subagent?.sessionId ?? sessionId));
  return { sessionId, runId };
}
