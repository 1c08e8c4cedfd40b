// Each step is derived from the ledger, so starting, resuming after an answer and recovering from a crash are one path.
import { CairnError } from '../../../protocol/errors.ts';
import type { Ending } from '../ledger/event-types.ts';
import type { Call } from '../ledger/history.ts';
import type { WaitRecord } from '../ledger/waits.ts';
import type { ActiveRun } from './active-run.ts';
import { askModel, buildRequest } from './ask-model.ts';
import { brief } from './briefing.ts';
import { compactOnRequest } from './context/compact.ts';
import { settleEffects, settleHook } from './effects.ts';
import {
  gateBeforeEnd,
  gateBeforeRequest,
  gateForFailure,
  gateOf,
  passGate,
  stopAtGate,
  type GateDetails,
} from './gates.ts';
import { runTools } from './pipeline.ts';

type Step =
  | { kind: 'hold' }
  | { kind: 'finish'; ending: Ending }
  | { kind: 'take-messages' }
  | { kind: 'stop-at-gate'; details?: GateDetails }
  | { kind: 'pass-gate'; gate: WaitRecord }
  | { kind: 'compact'; focus: string }
  | { kind: 'ask-model' }
  | { kind: 'run-tools'; calls: Call[] };

/** Takes steps until the run must hold (it waits, is paused or is interrupted) or finish. */
export async function advance(run: ActiveRun): Promise<Ending | undefined> {
  const { parts, journal, environment } = run;
  await parts.checkpoints.rewinds.over(run.sessionId);
  await settleEffects(parts, run.root, journal.history.openCalls(), environment.variables, (body) =>
    journal.append(body),
  );
  await settleHook(run);
  for (;;) {
    const step = nextStep(run);
    switch (step.kind) {
      case 'take-messages':
        brief(run);
        journal.takeMessages();
        if (journal.history.head && !run.parentId)
          parts.checkpoints.atPrompt(run.root, journal.history.head, environment.variables);
        break;
      case 'compact':
        await compactOnRequest(run, await buildRequest(run), step.focus);
        break;
      case 'ask-model':
        brief(run);
        await askModel(run).catch((error: unknown) => stopForKey(run, error));
        break;
      case 'run-tools':
        if (!run.stage?.recipe) checkIterations(run);
        await runTools(run, step.calls);
        break;
      case 'stop-at-gate':
        stopAtGate(run, step.details);
        break;
      case 'pass-gate':
        passGate(run, step.gate);
        break;
      case 'hold':
        return undefined;
      case 'finish':
        return step.ending;
    }
  }
}

function nextStep(run: ActiveRun): Step {
  const { status, ending } = run.record();
  const { history } = run.journal;
  if (ending) return { kind: 'finish', ending };
  if (status !== 'running' || run.signal.aborted) return { kind: 'hold' };
  const calls = history.openCalls();
  const gate = gateOf(run);
  // Subagents may reach the spending cap while their calls are open.
  if (calls.length > 0 && gate?.answer) return { kind: 'pass-gate', gate };
  if (calls.length > 0) return { kind: 'run-tools', calls };

  const { compact } = run.settings;
  if (compact && history.compaction?.runId !== run.id) return { kind: 'compact', focus: compact.focus };

  const hasMessages = run.parts.ledger.runs.hasMessages(run.id);
  if (gate && (gate.answer || (hasMessages && gate.wait.gate !== 'cost'))) return { kind: 'pass-gate', gate };
  if (gate) return { kind: 'stop-at-gate' };
  if (hasMessages) return { kind: 'take-messages' };
  if (compact && history.promptedRun !== run.id) return { kind: 'finish', ending: { outcome: 'completed' } };

  const isAnswered = history.messages.at(-1)?.role === 'assistant';
  const details = isAnswered ? gateBeforeEnd(run) : gateBeforeRequest(run);
  if (details && !run.stage?.reply) return { kind: 'stop-at-gate', details };
  return isAnswered ? { kind: 'finish', ending: { outcome: 'completed' } } : { kind: 'ask-model' };
}

function stopForKey(run: ActiveRun, error: unknown): void {
  const details = gateForFailure(run, error);
  if (!details) throw error;
  run.closeModel();
  stopAtGate(run, details);
}

function checkIterations(run: ActiveRun): void {
  const ofConfig = run.config().tool_policy.max_tool_iterations;
  const limit = Math.min(ofConfig, run.modelSettings().max_tool_iterations ?? ofConfig);
  const own = limit === run.settings.agent?.max_steps ? "the agent's max_steps" : "the model's max_tool_iterations";
  const key = limit === ofConfig ? 'tool_policy.max_tool_iterations' : own;
  if (run.journal.history.iterations <= limit) return;
  throw new CairnError(
    'iteration_limit',
    `Stopped after ${limit} ${limit === 1 ? 'round' : 'rounds'} of tool calls. Send a prompt to go on, or raise ${key}.`,
  );
}
