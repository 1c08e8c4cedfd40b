// The run that brings changes back starts with its calls made, so all that is left to say is how they went.
import type { ActiveRun } from '../../agent/active-run.ts';
import { ownReply, type Stage } from '../../agent/stage.ts';
import { BRINGING_BACK } from '../../ledger/event-types.ts';

export function worktreeStage({ settings, journal }: ActiveRun): Stage | undefined {
  if (settings.model !== BRINGING_BACK) return undefined;
  return {
    reply() {
      const calls = journal.history.calls.filter(({ part }) => part.name !== 'read_file');
      const done = calls.filter(({ result }) => result?.status === 'done').length;
      const text = `Brought back ${done} of ${calls.length} ${calls.length === 1 ? 'file' : 'files'}.`;
      journal.append(ownReply(BRINGING_BACK, [{ type: 'text', text }]));
    },
  };
}
