// The end of the pipeline: for each kind of action, what is recorded first, and how it is done.
import { modeOf } from '../checkpoints/entries.ts';
import type { CallResult, EventOf } from '../ledger/event-types.ts';
import { EFFECTS_UNKNOWN } from '../ledger/history.ts';
import { headOf } from '../text/cap.ts';
import { toolItem } from '../view/items.ts';
import { showRunning } from '../view/live-output.ts';
import { entryAt } from '../workspace/paths.ts';
import type { ActiveRun } from './active-run.ts';
import { applyChange, MAX_SHOWN_DIFF_CHARACTERS } from './changes.ts';
import { awaitTurn, isTurnTaken, withEffects } from './effects.ts';
import type { Job } from './jobs.ts';
import { summarizeMove } from './moves.ts';
import { timedOut, wholeData } from './results.ts';
import { startSubagent } from './subagents.ts';
import type { Execution, Question, ToolContext, ToolOutput } from './tool.ts';
import { isConsent, unsavedWarning } from './waits.ts';

/** On whose word, and within what bounds, a call goes ahead. */
export interface Permit extends Pick<Execution, 'byUser' | 'confinement'> {
  rule: string;
}

type Outcome = CallResult | { next: Record<string, unknown> } | { question: Question };

/** Gives undefined when there is no result yet: the run was stopped or held up first, or a subagent has the call. */
export async function execute(
  run: ActiveRun,
  context: ToolContext,
  job: Job,
  permit: Permit,
): Promise<Outcome | undefined> {
  const { db, blobs } = run.parts.ledger;
  const { checkpoints } = run.parts;
  const { action, calls, wait } = job;
  const recordIntent = (details: Pick<EventOf<'intent'>, 'change' | 'move' | 'sandboxed'>, id?: string): void =>
    void run.journal.append({ type: 'intent', callIds: calls.map((it) => it.id), rule: permit.rule, ...details }, id);

  switch (action.kind) {
    case 'question': {
      const answer = wait?.answer && isConsent(wait.answer) ? wait.answer.text : undefined;
      const resume = action.resume?.bind(action, answer);
      if (!resume || !wait) return { status: 'done', text: answer ?? '' };
      // Its intent stands, so from here on a crash leaves its effects unknown.
      db.durably(() => run.parts.ledger.waits.close(wait.wait.id));
      run.parts.feed.stateChanged(run.sessionId);
      return perform(run, job, { run: resume }, permit);
    }
    case 'read':
    case 'fetch':
    case 'chore':
      return perform(run, job, action, permit);
    case 'call':
      db.durably(() => recordIntent({}));
      return perform(run, job, action, permit);
    case 'subagent':
      // One that started after a pause would not be reached by it.
      if (calls[0] && run.record().status === 'running')
        startSubagent(run, calls[0], action, permit.rule, wait?.wait.id);
      return undefined;
    case 'change':
      // A host that has just restarted has not heard from the window yet.
      if (wait?.subject.unsaved) await run.buffers().back(run.signal);
      await run.errorWatch.beforeEdit(action.change.place);
      if (run.signal.aborted) return undefined;
      return applyChange(run, context, action.change, job.amendment ?? wait?.answer, (change) =>
        recordIntent({ change }),
      );
    case 'move': {
      const { from, to, bytes } = action.move;
      const { change, diff } = await summarizeMove(action.move);
      await run.errorWatch.beforeEdit(from);
      if (run.signal.aborted) return undefined;
      const mode = modeOf(entryAt(from.path));
      db.durably(() => recordIntent({ move: { from: from.label, to: to?.label, saved: blobs.put(bytes), mode } }));
      const paths = to ? [from.path, to.path] : [from.path];
      const outcome = await checkpoints.writing(paths, () => perform(run, job, action, permit));
      if (!('status' in outcome) || outcome.status !== 'done') return outcome;
      return { ...outcome, change, diff: diff && headOf(diff, MAX_SHOWN_DIFF_CHARACTERS) };
    }
    case 'command': {
      // The run may have been paused meanwhile, or lost the right, so the call is decided again.
      if (isTurnTaken(run)) return awaitTurn(run).then(() => undefined);
      const warning = unsavedWarning(context.workspace);
      const outcome = await withEffects(run, context, action, (intentId) => {
        db.durably(() => {
          if (warning && !wait?.wait.warning?.includes(warning))
            run.journal.append({ type: 'notice', level: 'warning', text: warning });
          recordIntent({ sandboxed: permit.confinement && true }, intentId);
        });
        return perform(run, job, action, permit);
      });
      if (!outcome || !('status' in outcome)) return outcome;
      const text = warning ? `[${warning}]\n${outcome.text}` : outcome.text;
      return run.signal.aborted
        ? { ...EFFECTS_UNKNOWN, text: `${text}\n${EFFECTS_UNKNOWN.text}`.trim() }
        : { ...outcome, text };
    }
  }
}

async function perform(
  run: ActiveRun,
  { calls }: Job,
  action: { run(execution: Execution): Promise<ToolOutput> },
  { byUser, confinement }: Permit,
): Promise<Outcome> {
  const outputs = calls.map((call) => showRunning(toolItem(call), run.journal.show));
  const { recipe } = run.stage ?? {};
  const limitMs = calls[0] && recipe?.limitOf(calls[0]);
  const limit = limitMs === undefined ? undefined : AbortSignal.timeout(limitMs);
  try {
    const progress = (text: string): void => outputs.forEach((output) => output.write(text));
    const { text, failed, files, seen, todos, found, data, next, question } = await action.run({
      callId: calls[0]?.id ?? '',
      runId: run.id,
      signal: limit ? AbortSignal.any([run.signal, limit]) : run.signal,
      progress,
      byUser,
      forProgram: recipe && true,
      confinement,
    });
    if (next) return { next };
    if (question) return { question };
    return {
      status: failed ? 'failed' : 'done',
      text: failed && limit?.aborted ? `${text}\n${timedOut(limitMs).text}` : text,
      data: recipe && wholeData(text, data),
      seen,
      todos,
      found,
      files: files?.map((file) => run.parts.ledger.blobs.putFile(file)),
    };
  } catch (error) {
    if (!limit?.aborted || run.signal.aborted) throw error;
    return timedOut(limitMs);
  } finally {
    for (const output of outputs) output.stop();
  }
}
