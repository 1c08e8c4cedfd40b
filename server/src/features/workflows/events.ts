// An event is a row of its run until a step takes it, so it may come before that step, or while the host is down.
import { CairnError } from '../../../../protocol/errors.ts';
import type { Params } from '../../../../protocol/methods.ts';
import { workspaceOf } from '../../api/folders.ts';
import type { Handlers } from '../../api/handler.ts';
import { lenderOf } from '../../api/runs.ts';
import { isShallow } from '../../text/json.ts';
import type { Alarms } from './alarms.ts';
import { readWorkflow } from './read.ts';
import type { Records } from './records.ts';
import type { Surroundings } from './surroundings.ts';
import { flatten } from './workflow.ts';

const MAX_CHARACTERS = 1024 * 1024;
const MAX_UNREAD = 1000;
const MAX_UNREAD_BYTES = 32 * 2 ** 20;

export function eventHandlers(
  { parts: { ledger } }: Surroundings,
  records: Records,
  alarms: Alarms,
): Handlers<'workflow/send'> {
  function hasStepFor(runId: string, event: string): boolean {
    const { source, path } = records.plan(runId);
    return flatten(readWorkflow(source, path).workflow?.steps ?? []).some(({ fields }) => fields.event === event);
  }

  function receivers({ event, runId, workspace }: Params<'workflow/send'>, guest: string | undefined): string[] {
    // An event opens a gate, and its data may become a prompt.
    const mayReach = (id: string): boolean => guest === undefined || ledger.runs.get(id).settings.guest === guest;
    if (runId === undefined) {
      const active = records.list({ active: true, workspace: workspace && workspaceOf(ledger, workspace) });
      return active.flatMap(({ id }) =>
        mayReach(id) && hasStepFor(id, event) && !ledger.runs.get(id).ending ? id : [],
      );
    }
    if (!hasStepFor(runId, event))
      throw new CairnError('invalid_params', `Run ${runId} has no step that waits for "${event}". Check the name.`);
    if (!mayReach(runId))
      throw new CairnError('forbidden', 'Sending to a run that another started needs the approve scope.');
    if (ledger.runs.get(runId).ending)
      throw new CairnError('run_not_active', `Run ${runId} has ended. Replay it from the step that waits.`);
    return [runId];
  }

  return {
    'workflow/send'(params, { caller }) {
      const { commandId, event, data = null, runId } = params;
      const lender = lenderOf(caller);
      const json = isShallow(data) ? JSON.stringify(data) : undefined;
      if (json === undefined || json.length > MAX_CHARACTERS)
        throw new CairnError('too_large', "An event's data may have 1 MB, nested 64 levels deep. Send less.");
      return ledger.commands.once('workflow/send', commandId, () => {
        const runIds = receivers(params, lender.guest).filter((id) => {
          const { count, bytes } = records.unread(id);
          if (count < MAX_UNREAD && bytes < MAX_UNREAD_BYTES) return true;
          if (runId === undefined) return false;
          throw new CairnError(
            'too_large',
            `Run ${id} has ${MAX_UNREAD} events, or 32 MB of them, that no step has taken.`,
          );
        });
        for (const id of runIds) {
          records.post(id, event, json);
          alarms.wake(id, lender);
        }
        return { runIds };
      });
    },
  };
}
