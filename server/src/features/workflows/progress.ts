// Where a run's steps stand now: as its last pass left them, and what the ledger has learnt since.
import type { StepProgress, WorkflowProgress } from '../../../../protocol/methods/workflows.ts';
import { openWaitsOf } from '../../ledger/family.ts';
import type { RunRecord } from '../../ledger/runs.ts';
import type { Records } from './records.ts';
import type { Surroundings } from './surroundings.ts';

export function progressOf(
  { parts, runner }: Surroundings,
  records: Records,
  run: RunRecord,
): WorkflowProgress | undefined {
  const progress = records.progress(run.id);
  if (!progress) return undefined;
  const held = openWaitsOf(parts.ledger, run).flatMap(({ wait }) => wait.itemIds);
  const calls = runner.active(run.sessionId)?.journal.history.calls ?? [];

  function now(step: StepProgress): StepProgress {
    if (step.status !== 'running') return step;
    if (run.status === 'ended') return { ...step, status: 'stopped', retryAt: undefined };
    if (step.itemId && held.includes(step.itemId)) return { ...step, status: 'waiting' };
    // Its pass waits for a slower step beside it.
    const isDone =
      !step.items && step.kind !== 'prompt' && calls.find(({ id }) => id === step.itemId)?.result?.status === 'done';
    return isDone ? { ...step, status: 'done' } : step;
  }

  return { ...progress, steps: progress.steps.map(now) };
}
