// Hooks watch a run from outside. One may stop a call, and none can let through what policy would not.
import { hasCode, messageOf } from '../../../protocol/errors.ts';
import type { Step, ToolCall } from '../../../protocol/methods/tools.ts';
import type { CallResult, Ending } from '../ledger/event-types.ts';
import { VETOED, type Call } from '../ledger/history.ts';
import { textOf } from '../models/model.ts';
import { headOf } from '../text/cap.ts';
import type { ActiveRun } from './active-run.ts';
import type { Hooks } from './feature.ts';
import { readArguments } from './toolbox.ts';

const MAX_WARNING_CHARACTERS = 1000;

function hooksOf(run: ActiveRun): Hooks[] {
  const audience = run.audience();
  return run.parts.features.flatMap((feature) => feature.hooks?.(audience, run) ?? []);
}

function describeCall(run: ActiveRun, call: Call): ToolCall {
  const { name } = call.part;
  const tool = run.toolbox().find(name);
  let input = call.redirects.at(-1)?.input;
  try {
    input ??= readArguments(tool, call);
  } catch {
    input = {}; // They are no JSON object, as the call's result says.
  }
  return { id: call.id, sessionId: run.sessionId, runId: run.id, tool: tool?.id ?? name, name, input };
}

/** What the first hook that stops this call says. */
export async function reasonToVeto(run: ActiveRun, call: ToolCall): Promise<string | undefined> {
  for (const hooks of hooksOf(run)) {
    const reason = await hooks
      .beforeTool?.(call, run.signal)
      .catch((error: unknown) => `The hook failed: ${messageOf(error)}`);
    if (reason !== undefined) return reason;
  }
  return undefined;
}

/** The result for these calls, if a hook stops any of them. */
export async function vetoOf(run: ActiveRun, calls: readonly Call[]): Promise<CallResult | undefined> {
  for (const call of calls) {
    const reason = await reasonToVeto(run, describeCall(run, call));
    if (reason === undefined) continue;
    return { status: 'denied', text: `A hook vetoed this, and it was not done. ${reason}`.trim(), rule: VETOED };
  }
  return undefined;
}

export async function afterCalls(run: ActiveRun, calls: readonly Call[]): Promise<void> {
  for (const call of calls) {
    if (!call.result) continue;
    const { status, text } = call.result;
    await tell(run, (hooks) => hooks.afterTool?.(describeCall(run, call), { status, text }, run.signal));
  }
}

export async function afterStep(run: ActiveRun): Promise<void> {
  const { reply, calls, iterations: number } = run.journal.history;
  if (!reply) return;
  const describe = (): Step => ({
    sessionId: run.sessionId,
    runId: run.id,
    number,
    text: textOf(reply, 'text'),
    calls: calls.map((call) => describeCall(run, call)),
    usage: reply.usage,
  });
  await tell(run, (hooks) => hooks.step?.(describe(), run.signal));
}

export async function beforeEnd(run: ActiveRun, ending: Ending): Promise<void> {
  if (ending.outcome === 'cancelled' || ending.outcome === 'timed_out') return;
  await tell(run, (hooks) => hooks.end?.(ending, run.signal));
}

async function tell(run: ActiveRun, invoke: (hooks: Hooks) => Promise<unknown> | undefined): Promise<void> {
  for (const hooks of hooksOf(run)) {
    if (run.signal.aborted) return;
    await invoke(hooks)?.catch((error: unknown) => {
      if (hasCode(error, 'storage_failed')) throw error;
      if (run.signal.aborted) return;
      run.journal.warnOnce(`A hook failed: ${headOf(messageOf(error), MAX_WARNING_CHARACTERS)}`);
    });
  }
}
