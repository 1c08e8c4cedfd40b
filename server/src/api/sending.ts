// A chat's Send and Stop. What they mean depends on the session's state, which only the host knows for sure.
import type { Params, Result } from '../../../protocol/methods.ts';
import type { GivenFile } from '../../../protocol/methods/runs.ts';
import type { Wait } from '../../../protocol/resources.ts';
import type { AgentParts } from '../agent/active-run.ts';
import type { Runner } from '../agent/runner.ts';
import { WORKFLOW } from '../ledger/event-types.ts';
import { openWaitsOf } from '../ledger/family.ts';
import { runHeldBy } from '../ledger/waits.ts';
import { attach } from './attach.ts';
import { readMessage, storeMessage, type Said } from './commands.ts';
import { requireScope } from './dispatch.ts';
import type { Caller, Handlers } from './handler.ts';
import { lenderOf, pinsOfRun, startRun, untilEnded } from './runs.ts';
import { answerWait } from './waits.ts';

const CAPTION = 'These files go with my answer.';

function isMerelyOpen(file: GivenFile): boolean {
  return 'path' in file && file.active === true && !file.lines;
}

export function sendingHandlers(parts: AgentParts, runner: Runner): Handlers<'session/send' | 'session/stop'> {
  const { ledger } = parts;
  const { runs, sessions, commands, blobs } = ledger;

  function questionFor(sessionId: string, { queue, waitId, spoken }: Params<'session/send'>): Wait | undefined {
    const run = runs.current(sessionId);
    // An answer can approve, as in a workflow, and a microphone hears whoever is in the room.
    if (!run || queue || spoken) return undefined;
    return openWaitsOf(ledger, run).find(
      ({ wait, holds }) => wait.kind === 'question' && !holds.ending && (waitId === undefined || waitId === wait.id),
    )?.wait;
  }

  /** An answer holds only text. Its files reach the run that asked in the same step, as steering. */
  function answer(question: Wait, { text, expansion, files }: Said, caller: Caller): Result<'session/send'> {
    requireScope(caller, 'approve', 'Answering a question');
    if (files.length > 0)
      runner.steer(runHeldBy(question), storeMessage(blobs, { text: CAPTION, files }), lenderOf(caller));
    const { runId } = answerWait(parts, runner, caller, question.id, { decision: 'approve', text: expansion ?? text });
    return { runId, effect: 'answered' };
  }

  return {
    async 'session/send'(params, request) {
      const { commandId, sessionId, text, attachments = [], queue, waitId: _, pins: given, ...options } = params;
      const { caller } = request;
      const pins = pinsOfRun(caller, options, given);
      const { id } = sessions.getOwn(sessionId);
      // By the time of a retry, the run may have deleted what it was sent.
      const isRetry = commands.isDone('session/send', commandId);
      const meant = attachments.filter((file) => !isMerelyOpen(file));
      const said: Said = isRetry
        ? { text, files: [] }
        : await readMessage(parts, id, text, meant, request, { isAnswer: questionFor(id, params) !== undefined });
      const open =
        isRetry || said.compact || said.lead
          ? []
          : await attach(parts, id, '', attachments.filter(isMerelyOpen), request);

      return commands.once('session/send', commandId, (): Result<'session/send'> => {
        const { compact, lead } = said;
        const isRun = (compact ?? lead) !== undefined;
        const question = isRun ? undefined : questionFor(id, params);
        if (question) return answer(question, said, caller);

        const run = runs.current(id);
        const isGoing = run && !run.ending && run.status !== 'interrupted';
        if (isGoing && !queue && !isRun && run.settings.model !== WORKFLOW) {
          runner.steer(run.id, storeMessage(blobs, said), lenderOf(caller));
          return { runId: run.id, effect: 'steered' };
        }
        // A file that is merely open would distract a run that is under way, so only a prompt gets it.
        const files = [...said.files, ...open.filter(({ name }) => !said.files.some((it) => it.name === name))];
        const prompt = storeMessage(blobs, { ...said, files });
        const runId = startRun(parts, runner, caller, sessions.get(id), prompt, { ...options, pins, compact, lead });
        return { runId, effect: runs.get(runId).status === 'queued' ? 'queued' : 'started' };
      });
    },

    async 'session/stop'({ commandId, sessionId }, request) {
      const { caller } = request;
      const { id } = sessions.get(sessionId);
      const result = commands.once('session/stop', commandId, () => {
        const withdrawn = runs
          .pending(id)
          .filter(({ runId }) => runs.get(runId).status === 'queued')
          .map(({ runId, text }) => ({ runId, text }));
        for (const run of runs.notEnded(id)) runner.end(run.id, { outcome: 'cancelled' }, lenderOf(caller));
        return { withdrawn };
      });
      const current = runs.current(id);
      if (current?.ending) await untilEnded(runner, current, request);
      return result;
    },
  };
}
