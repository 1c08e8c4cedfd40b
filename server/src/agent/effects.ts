// Recording what a command did to files, so that it can be rewound.
import { addAbortListener } from 'node:events';
import type { Effects } from '../checkpoints/effects.ts';
import { Watch } from '../checkpoints/watch.ts';
import type { EventBody } from '../ledger/event-types.ts';
import type { Call } from '../ledger/history.ts';
import { newId } from '../ledger/ids.ts';
import { headOf } from '../text/cap.ts';
import { ALL_WINDOWS } from '../workspace/buffers.ts';
import type { ActiveRun, AgentParts } from './active-run.ts';
import type { ToolContext } from './tool.ts';

const MAX_QUOTED_CHARACTERS = 80;

type Append = (body: EventBody) => unknown;

function record({ ledger, checkpoints }: AgentParts, intentId: string, found: Effects, append: Append): void {
  ledger.db.transaction(() => {
    const effects = found.store(ledger.blobs);
    const { uncovered } = found;
    if (effects.length + uncovered.length > 0) append({ type: 'effects', intent: intentId, effects, uncovered });
  });
  checkpoints.forget(intentId);
}

/** Whether a command is running for the run's parent, or for one of that run's subagents. */
export function isTurnTaken({ id, parentId = id, parts, stage }: ActiveRun): boolean {
  return !stage?.recipe && parts.checkpoints.commandTurns.busy().includes(parentId);
}

/** Resolves when that command has ended, or the run is stopped. */
export async function awaitTurn({ id, parentId = id, parts, signal }: ActiveRun): Promise<void> {
  const { commandTurns } = parts.checkpoints;
  await new Promise<unknown>((resolve) => {
    const listening = addAbortListener(signal, resolve);
    void commandTurns
      .over(parentId)
      .then(resolve)
      .finally(() => listening[Symbol.dispose]());
  });
}

/** `perform` must give its intent this id. It is not called when the run is stopped first. */
export async function withEffects<T>(
  run: ActiveRun,
  context: ToolContext,
  action: { command: { text: string } },
  perform: (intentId: string) => Promise<T>,
): Promise<T | undefined> {
  while (!run.signal.aborted && isTurnTaken(run)) await awaitTurn(run);
  if (run.signal.aborted) return undefined;
  if (run.stage?.recipe) return betweenSnapshots(run, context, action, perform);
  return run.parts.checkpoints.commandTurns.take(run.parentId ?? run.id, () =>
    betweenSnapshots(run, context, action, perform),
  );
}

async function betweenSnapshots<T>(
  run: ActiveRun,
  { workspace, variables, background }: ToolContext,
  { command }: { command: { text: string } },
  perform: (intentId: string) => Promise<T>,
): Promise<T | undefined> {
  const intentId = newId('e');
  const unsaved = workspace.unsaved().map(({ path }) => path);
  const watch = new Watch(workspace.root, command.text, run.parts.buffersOf(ALL_WINDOWS), unsaved);
  const earlier = new Set(background.running(run.sessionId).map(({ id }) => id));
  const after = await run.parts.checkpoints.beforeCommand(watch, intentId, variables, run.signal);
  try {
    return run.signal.aborted ? undefined : await perform(intentId);
  } finally {
    const found = await after();
    if (background.running(run.sessionId).some(({ id }) => !earlier.has(id))) {
      const quoted = headOf(command.text, MAX_QUOTED_CHARACTERS);
      found.uncovered.push(`What \`${quoted}\` changed in the background, between other commands, is unknown.`);
    }
    record(run.parts, intentId, found, (body) => run.journal.append(body));
  }
}

/** The same for a hook, which is never run twice. */
export async function settleHook({ id, parts, root, environment, journal }: ActiveRun): Promise<void> {
  const { event } = journal.history.hook ?? {};
  // A fork may share the start of its parent's.
  if (event?.runId !== id) return;
  const found = await parts.checkpoints.afterCrash(root, event.id, environment.variables);
  if (found) record(parts, event.id, found, (body) => journal.append(body));
  const text = `The hook ${event.label} was interrupted, and its effects are unknown.`;
  parts.ledger.db.transaction(() => {
    journal.append({ type: 'hooked', text });
    journal.append({ type: 'notice', level: 'warning', text });
  });
}

/** Records what changed since a command began, if a crash cut one of these calls off. */
export async function settleEffects(
  parts: AgentParts,
  root: string,
  calls: Call[],
  variables: Record<string, string>,
  append: Append,
): Promise<void> {
  for (const { intent } of calls) {
    const found = intent && (await parts.checkpoints.afterCrash(root, intent.id, variables));
    if (found) record(parts, intent.id, found, append);
  }
}
