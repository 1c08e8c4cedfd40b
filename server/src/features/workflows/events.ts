// An event is a row of its run until a step takes it, so it may come before that step, or while the host is down.
import { CairnError } from '../../../../protocol/errors.ts';
import { workspaceOf } from '../../api/folders.ts';
import type { Handlers } from '../../api/handler.ts';
import { lenderOf } from '../../api/runs.ts';
import { isShallow } from '../../text/json.ts';
import { readWorkflow } from './read.ts';
import type { Records } from './records.ts';
import type { Surroundings } from './surroundings.ts';
import { flatten } from './workflow.ts';

const MAX_CHARACTERS = 1024 * 1024;
const MAX_UNREAD = 1000;

export function eventHandlers(
  { parts: { ledger }, runner }: Surroundings,
  records: Records,
): Handlers<'workflow/send'> {
  function hasStepFor(runId: string, event: string): boolean {
    const { source, path } = records.plan(runId);
    return flatten(readWorkflow(source, path).workflow?.steps ?? []).some(({ fields }) => fields.event === event);
  }

  function receivers(event: string, runId: string | undefined, workspace: string | undefined): string[] {
    if (runId === undefined) {
      const active = records.list({ active: true, workspace: workspace && workspaceOf(ledger, workspace) });
      return active.flatMap(({ id }) => (hasStepFor(id, event) && !ledger.runs.get(id).ending ? id : []));
    }
    if (!hasStepFor(runId, event))
      throw new CairnError('invalid_params', `Run ${runId} has no step that waits for "${event}". Check the name.`);
    if (ledger.runs.get(runId).ending)
      throw new CairnError('run_not_active', `Run ${runId} has ended. Replay it from the step that waits.`);
    return [runId];
  }

  return {
    'workflow/send'({ commandId, event, data = null, runId, workspace }, { caller }) {
      const json = isShallow(data) ? JSON.stringify(data) : undefined;
      if (json === undefined || json.length > MAX_CHARACTERS)
        throw new CairnError('too_large', "An event's data may have 1 MB, nested 64 levels deep. Send less.");
      return ledger.commands.once('workflow/send', commandId, () => {
        const runIds = receivers(event, runId, workspace);
        for (const id of runIds) {
          if (records.unread(id) >= MAX_UNREAD)
            throw new CairnError('too_large', `Run ${id} has ${MAX_UNREAD} events that no step has taken.`);
          records.post(id, event, json);
          runner.wake(id, ['waiting', 'running', 'interrupted'], lenderOf(caller));
        }
        return { runIds };
      });
    },
  };
}
