import { CairnError } from '../../../../../protocol/errors.ts';
import { checkImportSize } from '../../../../../protocol/export-size.ts';
import type { memoryMethods } from '../../../../../protocol/methods/memory.ts';
import { NOT_TEXT, savedText } from '../../../../../protocol/saved-text.ts';
import type { AgentParts } from '../../../agent/active-run.ts';
import { workspaceOf } from '../../../api/folders.ts';
import type { Caller, Handlers } from '../../../api/handler.ts';
import { likelyCastOf } from '../../../config/named-agents.ts';
import { pageOf } from '../../../api/paging.ts';
import type { Archive, Seeker } from './archive.ts';
import { expiryOf, timeOf } from './drafts.ts';
import { describeMemory } from './rows.ts';

export function archiveHandlers(
  { ledger, configFiles }: AgentParts,
  archive: Archive,
): Handlers<keyof typeof memoryMethods> {
  function seekerOf(
    { workspace, agent, sessionId }: { workspace?: string; agent?: string; sessionId?: string },
    caller: Caller,
  ): Seeker {
    const { environment } = caller;
    if (sessionId !== undefined) {
      const session = ledger.sessions.get(sessionId);
      const loaded = configFiles.load(session.workspace);
      const { agent: own } = likelyCastOf(loaded, session);
      return { project: session.project, agent: own?.name, settings: own?.memory, config: loaded.config, environment };
    }
    const uri = workspace ?? caller.root;
    if (uri === undefined) {
      throw new CairnError(
        'invalid_params',
        'Memories belong to a project. Give `workspace`, or name a folder in `initialize` with `workspaceFolders` or `rootUri`.',
      );
    }
    const root = workspaceOf(ledger, uri);
    const { config } = configFiles.load(root);
    return { project: ledger.sessions.projectOf(root), agent, everyAgent: agent === undefined, config, environment };
  }

  return {
    'memory/add'(params, { caller }) {
      const { content, source } = params;
      const seeker = seekerOf(params, caller);
      const { agent } = seeker;
      // Only the id is recorded, so that no copy of the text outlives the memory.
      const id = ledger.commands.once('memory/add', params.commandId, () => {
        const times = { time: timeOf('time', params.time), expires: expiryOf(params.expires) };
        return archive.add(seeker.project, { content, source, agent, origin: 'user', ...times }).id;
      });
      archive.index(seeker);
      return describeMemory(archive.get(seeker, id));
    },

    async 'memory/import'(params, { caller }) {
      const { commandId } = params;
      const seeker = seekerOf(params, caller);
      const result = await archive.import(
        { project: seeker.project, agent: seeker.agent, text: textOf(params) },
        {
          isDone: () => ledger.commands.isDone('memory/import', commandId),
          once: (work) => ledger.commands.once('memory/import', commandId, work),
        },
      );
      archive.index(seeker);
      return result;
    },

    'memory/search': (params, { caller, signal }) =>
      archive.search(seekerOf(params, caller), params.query, params.k, signal),

    'memory/list'(params, { caller }) {
      const { cursor, limit, oldestFirst } = params;
      const seeker = seekerOf(params, caller);
      return pageOf(
        limit,
        (count) => archive.list(seeker, count, { after: cursor ? Number(cursor) : undefined, oldestFirst }),
        describeMemory,
        ({ seq }) => String(seq),
      );
    },

    'memory/get': (params, { caller }) => describeMemory(archive.get(seekerOf(params, caller), params.id)),

    'memory/update'(params, { caller }) {
      const { id, content, expires } = params;
      const seeker = seekerOf(params, caller);
      const old = archive.get(seeker, id);
      if ((params.revision ?? old.revision) !== old.revision)
        throw new CairnError('stale', 'That memory has changed since it was read. Read it again.');
      const changes = {
        ...(content !== undefined && content !== old.content && { content, editedAt: new Date().toISOString() }),
        ...(expires !== undefined && { expires: expiryOf(expires) }),
      };
      const memory = ledger.db.durably(() => archive.update(seeker.project, id, changes));
      archive.index(seeker);
      return describeMemory(memory);
    },

    async 'memory/forget'(params, { caller }) {
      const seeker = seekerOf(params, caller);
      ledger.commands.once('memory/forget', params.commandId, () => {
        archive.forget([archive.get(seeker, params.id)]);
        return {};
      });
      ledger.db.shrink();
      return { warning: await archive.dropVectors([seeker], [params.id]) };
    },

    'memory/status'(params, { caller }) {
      const seeker = seekerOf(params, caller);
      if (params.index) archive.index(seeker);
      return archive.status(seeker);
    },
  };
}

function textOf({ text, data }: { text?: string; data?: string }): string {
  if ((text === undefined) === (data === undefined))
    throw new CairnError('invalid_params', 'Give either `text` or `data`.');
  checkImportSize(text === undefined ? Buffer.byteLength(data ?? '', 'base64') : Buffer.byteLength(text));
  const lines = text ?? savedText(Buffer.from(data ?? '', 'base64'));
  if (lines !== undefined) return lines;
  throw new CairnError('invalid_params', `The file is ${NOT_TEXT}. Nothing was imported.`);
}
