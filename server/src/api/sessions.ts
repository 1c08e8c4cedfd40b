import { pathToFileURL } from 'node:url';
import { CairnError } from '../../../protocol/errors.ts';
import type { Params } from '../../../protocol/methods.ts';
import type { Session } from '../../../protocol/resources.ts';
import type { AgentParts } from '../agent/active-run.ts';
import { askAside } from '../agent/aside.ts';
import { budgetOf } from '../agent/context/budget.ts';
import { summarize } from '../agent/context/summary.ts';
import { isGrantable } from '../config/folders.ts';
import { settingsOf } from '../config/policies.ts';
import type { Details, SessionRecord } from '../ledger/sessions.ts';
import { chooseModel } from '../models/open.ts';
import { readPage } from '../view/pages.ts';
import { describeSession } from '../view/resources.ts';
import { chooseAgent, chooseFirstAgent } from './agents.ts';
import { needOf } from './attach.ts';
import { targetOf } from './commands.ts';
import { requireScope } from './dispatch.ts';
import { readEarlier, writeEarlier } from './earlier.ts';
import { folderOf, workspaceOf } from './folders.ts';
import type { Caller, Handlers } from './handler.ts';
import { mergePins } from './pins.ts';

const SUMMARY_PURPOSE =
  'Summarise it for someone who picks the work up, in five sentences or fewer: what was asked, what was done in which ' +
  'files, and what is open.';

type Chosen = Pick<Params<'session/update'>, 'mode' | 'pins' | 'agent'>;

type Served =
  | `session/${'create' | 'get' | 'update' | 'markRead' | 'summarize' | 'grantFolder' | 'subscribe' | 'unsubscribe' | 'items'}`
  | 'attachment/read';

export function sessionHandlers(parts: AgentParts): Handlers<Served> {
  const { ledger, feed, configFiles } = parts;
  const { sessions, blobs } = ledger;

  function update(id: string, details: Details): Session {
    const session = ledger.db.durably(() => sessions.update(id, details));
    feed.stateChanged(id);
    return describeSession(ledger, session);
  }

  function choose(
    caller: Caller,
    { workspace, pins: earlier }: Pick<SessionRecord, 'workspace' | 'pins'>,
    { mode, pins: given, agent }: Chosen,
  ): Details {
    if (mode || given || agent !== undefined) requireScope(caller, 'approve', 'Choosing the mode, pins or agent');
    const pins = mergePins(earlier, given);
    if (given?.model && pins.model) chooseModel(configFiles.load(workspace).config, caller.environment, pins.model);
    return { mode, pins, ...chooseAgent(parts, caller, workspace, agent) };
  }

  function chooseFirst(caller: Caller, workspace: string, { agent, ...rest }: Chosen): Details {
    const blank = { workspace, pins: {} };
    if (typeof agent !== 'string') return choose(caller, blank, { ...rest, agent });
    return { ...choose(caller, blank, rest), ...chooseFirstAgent(parts, caller, workspace, agent) };
  }

  return {
    'session/create': async ({ commandId, workspace, name, history, draft, ...given }, request) => {
      const { caller } = request;
      const earlier = history && (await readEarlier(parts, workspaceOf(ledger, workspace), history, request));
      return ledger.commands.once('session/create', commandId, () => {
        const folder = workspaceOf(ledger, workspace);
        const existing = name === undefined ? undefined : sessions.find(name, folder);
        const session =
          existing ??
          sessions.create(folder, { name, archived: draft, disposable: draft, ...chooseFirst(caller, folder, given) });
        if (earlier?.length && !existing) writeEarlier(ledger, session.id, earlier, caller);
        ledger.db.afterCommit(() => feed.stateChanged(session.id));
        return describeSession(ledger, sessions.get(session.id));
      });
    },

    'session/get': ({ sessionId, workspace }) =>
      describeSession(ledger, sessions.get(sessionId, workspace && workspaceOf(ledger, workspace))),

    async 'session/update'({ sessionId, title, pinned, archived, workflow: named, ...given }, request) {
      const { id, workspace } = sessions.getOwn(sessionId);
      if (named !== undefined) requireScope(request.caller, 'approve', 'Choosing a workflow');
      const target = named && (await targetOf(parts, named, needOf(parts, workspace, id, request, false)));
      const workflow = target ? target.name : named === null || given.agent !== undefined ? null : undefined;
      const choices = choose(request.caller, sessions.get(id), given);
      return update(id, { ...choices, workflow, pinned, archived, title: title?.replaceAll(/\s+/g, ' ').trim() });
    },

    'session/markRead'({ sessionId, revision: shown }) {
      const { id, revision, readRevision, title, project } = sessions.get(sessionId);
      if (Math.min(shown, revision) <= readRevision) return {};
      ledger.db.transaction(() => {
        sessions.update(id, { readRevision: Math.min(shown, revision) });
        if (shown < revision) return;
        ledger.inbox.markSeen({ sessionId: id });
        ledger.inbox.add({ kind: 'read', title, text: '', project, sessionId: id });
      });
      feed.stateChanged(id);
      return {};
    },

    async 'session/summarize'({ sessionId, model }, { caller: { environment }, signal }) {
      const { id, head, workspace, model: last } = sessions.get(sessionId);
      const { config } = configFiles.load(workspace);
      const name = chooseModel(config, environment, model ?? last ?? undefined);
      const { messages, summary: earlier } = ledger.histories.take(head);
      if (messages.length === 0)
        throw new CairnError('invalid_params', 'The session is empty, so there is nothing to summarise.');
      const opened = await parts.openModel({ config, environment, home: parts.home, workspace, model: name, pins: {} });
      const window = await parts.knownWindows.of(config, name, () => opened.window(signal));
      const { summary } = await summarize({
        messages,
        earlier,
        purpose: SUMMARY_PURPOSE,
        room: budgetOf(settingsOf(config, name, undefined), window).usable,
        async ask(instruction, transcript) {
          const { text, usage } = await askAside(opened, instruction, transcript, signal);
          sessions.addUsage(id, usage);
          return text;
        },
      });
      if (summary) return update(id, { summary });
      throw new CairnError('model_failed', 'The model gave no summary. Try again, or with another model.');
    },

    'session/grantFolder'({ sessionId, folder, access }) {
      const { id, workspace, folders } = sessions.getOwn(sessionId);
      // One that no longer exists can still be taken back.
      const path = folders.find((it) => pathToFileURL(it.path).href === folder)?.path ?? folderOf(folder);
      const others = folders.filter((it) => it.path !== path);
      if (access === 'none') return update(id, { folders: others });
      if (isGrantable(configFiles.load(workspace).config, { path, access }))
        return update(id, { folders: [...others, { path, access }] });
      const entry = `{ path: ${JSON.stringify(path)}, access: ${access} }`;
      throw new CairnError('forbidden', `Config does not allow that folder. Add ${entry} to files.extra_folders.`);
    },

    'attachment/read'({ attachmentId }) {
      if (blobs.has(attachmentId)) return { data: blobs.bytes(attachmentId).toString('base64') };
      throw new CairnError('not_found', `There is no attachment "${attachmentId}". A session's items give their ids.`);
    },

    'session/subscribe': ({ sessionId, subscriptionId = sessionId, ...page }, { caller }) =>
      caller.subscriptions.subscribe(subscriptionId, sessionId, page),

    'session/unsubscribe'({ subscriptionId }, { caller }) {
      caller.subscriptions.unsubscribe(subscriptionId);
      return {};
    },

    'session/items'({ sessionId, before, limit }) {
      const { head } = sessions.get(sessionId);
      const { items, earlier } = readPage(ledger.events, before ?? head, { limit });
      return { items, earlier };
    },
  };
}
