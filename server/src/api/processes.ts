import { CairnError } from '../../../protocol/errors.ts';
import type { processMethods } from '../../../protocol/methods/processes.ts';
import type { Ledger } from '../ledger/ledger.ts';
import type { Background, BackgroundProcess } from '../workspace/background.ts';
import { folderOf } from './folders.ts';
import type { Handlers } from './handler.ts';

export function processHandlers({ sessions }: Ledger, background: Background): Handlers<keyof typeof processMethods> {
  function get(id: string): BackgroundProcess {
    const command = background.find(id);
    if (command) return command;
    throw new CairnError('not_found', `There is no background command "${id}". They end when the host stops.`);
  }

  return {
    'process/list'({ sessionId, workspace }) {
      const folder = folderOf(workspace);
      const only = sessionId === undefined ? undefined : sessions.get(sessionId, folder).id;
      // The session of one that has ended may be gone.
      const isWanted = (id: string): boolean =>
        only ? id === only : !folder || sessions.find(id)?.workspace === folder;
      return { items: background.list().filter((it) => isWanted(it.sessionId)) };
    },

    'process/output'({ processId }) {
      const { state, capture } = get(processId);
      return { ...state, output: capture.text() };
    },

    async 'process/stop'({ processId }) {
      const command = get(processId);
      await command.stop();
      return command.state;
    },
  };
}
