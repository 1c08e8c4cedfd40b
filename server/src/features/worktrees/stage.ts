// The run that brings changes back starts with its calls made, so all that is left to say is how they went.
import type { ActiveRun } from '../../agent/active-run.ts';
import { ownReply, type Stage } from '../../agent/stage.ts';
import { BRINGING_BACK } from '../../ledger/event-types.ts';
import type { Call } from '../../ledger/history.ts';

const isDone = ({ result }: Call): boolean => result?.status === 'done';

export function worktreeStage({ settings, journal }: ActiveRun): Stage | undefined {
  if (settings.model !== BRINGING_BACK) return undefined;
  return {
    reply() {
      const { calls } = journal.history;
      const edits = calls.filter(({ part }) => part.name !== 'read_file' && part.name !== 'run_command');
      const modes = calls.filter(({ part }) => part.name === 'run_command');
      const sentences = [
        edits.length > 0 &&
          `Brought back ${edits.filter(isDone).length} of ${edits.length} ${edits.length === 1 ? 'file' : 'files'}.`,
        modes.length > 0 && `${modes.every(isDone) ? 'Set' : 'Did not set'} which files are executable.`,
      ];
      const text = sentences.filter(Boolean).join(' ');
      journal.append(ownReply(BRINGING_BACK, [{ type: 'text', text }]));
    },
  };
}
