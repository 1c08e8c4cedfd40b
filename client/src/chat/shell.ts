// The shell of protocol/shell.ts: it answers `shell/*` for the chat UI, and forwards the rest to the host.
import { isDeepStrictEqual } from 'node:util';
import * as vscode from 'vscode';
import type * as z from 'zod';
import { messageOf } from '../../../protocol/errors.ts';
import type { FileReference } from '../../../protocol/methods/runs.ts';
import {
  shellMethods,
  type ShellContext,
  type ShellMethodName,
  type ShellParams,
  type ShellResult,
} from '../../../protocol/shell.ts';
import type { ActiveFile } from '../editing/active-file.ts';
import { findProblems, findSymbols, insertCode } from '../editing/code.ts';
import { activeReference, resolveUris } from '../editing/references.ts';
import type { History } from '../history/history.ts';
import type { Host } from '../host/connection.ts';
import { farSide } from '../host/far-side.ts';
import { openConfig } from '../host/home.ts';
import { pickModel } from '../models/picker.ts';
import type { Review } from '../review/review.ts';
import type { CurrentSession } from '../sessions/current.ts';
import { openFile } from '../sessions/files.ts';
import { nameOf, windowFolders } from '../sessions/roots.ts';
import { Microphone } from '../voice/microphone.ts';
import type { Chat } from './chats.ts';
import { download } from './download.ts';
import { forwardToHost, parse } from './forwarding.ts';
import type { Handle } from './panel.ts';

interface ShellParts {
  host: Host;
  review: Review;
  history: History;
  activeFile: ActiveFile;
  log: vscode.LogOutputChannel;
  startTour: (session: CurrentSession) => Promise<void>;
}

export function serveShell(
  { host, review, history, activeFile, log, startTour }: ShellParts,
  chat: Chat,
): vscode.Disposable {
  const { current: session, panel, page } = chat;
  const { client } = host;
  const forwarding = forwardToHost(client, review, panel);
  const microphone = new Microphone(panel);
  let sent: ShellContext | undefined;
  let sentFile: FileReference | undefined;

  function context(): ShellContext {
    const { id: sessionId, workspace, model, choices } = session;
    return {
      workspace,
      sessionId,
      model,
      choices,
      page,
      editor: true,
      trusted: vscode.workspace.isTrusted,
      offersTour: !farSide.url,
    };
  }

  function update(): void {
    // Until the host has answered, a restored tab keeps its title, and the folder is not known.
    const folder = windowFolders().length > 1 ? nameOf(session.workspace) : undefined;
    if (session.state || !session.id) panel.showTitle(session.state?.session.title || 'New Session', folder);
    if (!isDeepStrictEqual(sent, context())) panel.notify('shell/contextChanged', (sent = context()));
    const file = activeReference(session.workspace, activeFile.editor);
    if (!isDeepStrictEqual(sentFile, file)) panel.notify('shell/activeFile', { file: (sentFile = file) });
  }

  function startPage(): ShellContext {
    forwarding.unsubscribe();
    microphone.stop();
    sent = context();
    sentFile = undefined;
    update();
    return sent;
  }

  const { executeCommand } = vscode.commands;
  const actions: Actions = {
    'shell/context': startPage,
    'shell/focusChanged': done(({ focused }) => panel.noteFocus(focused)),
    'shell/choose': done((choices) => session.choose(choices)),
    'shell/createSession': async () => ({ sessionId: await session.create() }),
    'shell/showSession': done(({ sessionId }) => session.show(sessionId)),
    'shell/pickModel': done(({ current }) => void pickModel(client, session, current)),
    'shell/review': done(({ waitId }) => review.show(waitId)),
    'shell/openFile': done(({ path, line }) => openFile(session.workspace, path, line)),
    'shell/insertCode': done(({ text }) => insertCode(activeFile.editor, text)),
    'shell/findSymbols': ({ query }) => findSymbols(session.workspace, query),
    'shell/problems': () => ({ findings: findProblems() }),
    'shell/resolveUris': ({ uris }) => ({ paths: resolveUris(session.workspace, uris) }),
    'shell/rewind': done(({ to }) => history.rewind(chat, to)),
    'shell/retry': done(({ at }) => history.retry(chat, at)),
    'shell/forkWorktree': done(({ at }) => history.forkWorktree(chat, at)),
    'shell/showChanges': done(() => history.showChanges(chat)),
    'shell/worktree': done(({ action }) => history.worktree(chat, action)),
    'shell/record': done(({ recordingId }) => microphone.record(recordingId)),
    'shell/stopRecording': done(({ recordingId }) => microphone.stop(recordingId)),
    'shell/download': done(({ attachmentId, name }) => download(client, attachmentId, name)),
    'shell/showMemory': done(() => executeCommand('cairn.showMemory')),
    'shell/openConfig': done(() => openConfig(host.home)),
    'shell/openFolder': done(() => executeCommand('vscode.openFolder')),
    'shell/manageTrust': done(() => executeCommand('workbench.trust.manage')),
    'shell/storeKey': done(({ variable, key }) => host.storeKey(variable, key)),
    'shell/startTour': done(() => startTour(session)),
  };

  const handle: Handle = async (method, params, signal) => {
    if (isShellMethod(method)) return act(actions, method, params);
    const result = await forwarding.forward(method, params, signal);
    // An earlier pick would hide the model that was just set up.
    if (method === 'provider/save') session.pickModel(undefined);
    return result;
  };

  function markRead(): void {
    const shown = session.state?.session;
    if (!shown?.unread || !panel.isVisible || !vscode.window.state.focused) return;
    // If this fails the connection is gone, and the next one brings the state again.
    client.call('session/markRead', { sessionId: shown.id, revision: shown.revision }).catch(() => {});
  }

  panel.serve((method, params, signal) =>
    handle(method, params, signal).catch((error: unknown) => {
      if (!signal.aborted) log.warn(`${method} failed. ${messageOf(error)}`);
      throw error;
    }),
  );
  return vscode.Disposable.from(
    forwarding,
    microphone,
    session.onDidChange(markRead),
    panel.onDidChangeVisibility(markRead),
    vscode.window.onDidChangeWindowState(markRead),
    session.onDidChange(update),
    activeFile.onDidChange(update),
    vscode.workspace.onDidChangeWorkspaceFolders(update),
  );
}

type Actions = { [M in ShellMethodName]: (params: ShellParams<M>) => ShellResult<M> | Promise<ShellResult<M>> };

function isShellMethod(method: string): method is ShellMethodName {
  return Object.hasOwn(shellMethods, method);
}

function act<M extends ShellMethodName>(
  actions: Actions,
  method: M,
  params: unknown,
): ShellResult<M> | Promise<ShellResult<M>> {
  const schemas: { [N in ShellMethodName]: { params: z.ZodType<ShellParams<N>> } } = shellMethods;
  return actions[method](parse(schemas[method].params, params));
}

/** For a method that answers only that it is done. */
function done<P>(work: (params: P) => unknown): (params: P) => Promise<Record<string, never>> {
  return async (params) => {
    await work(params);
    return {};
  };
}
