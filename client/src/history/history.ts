// Finding, branching, undoing and handing over sessions: the commands, and the views behind them.
import * as vscode from 'vscode';
import type { ChangedFile } from '../../../protocol/methods/changes.ts';
import type { Session } from '../../../protocol/resources.ts';
import type { Chat } from '../chat/chats.ts';
import { showError } from '../text.ts';
import { Changes, pickAndRevert } from './changes.ts';
import { Documents } from './documents.ts';
import { editPrompt, fork, forkIntoWorktree, pickForkPoint, retry } from './forking.ts';
import { mark, pickArchived, remove, rename, summarize } from './keeping.ts';
import { revokeShareLink, shareSession } from './links.ts';
import { showSession, type Parts, type WindowParts } from './parts.ts';
import { pickSession, switchSession } from './picker.ts';
import { replay } from './replaying.ts';
import { pickAndRewind, rewindTo, undoRewind } from './rewinding.ts';
import { exportSession, importSession } from './sharing.ts';
import { openSessionTree } from './tree.ts';
import { applyWorktree, compareWorktree, openWorktree, pickWorktree, removeWorktree } from './worktrees.ts';

type Act = (parts: Parts, session: Session) => Promise<unknown>;
type Find = (parts: Parts) => Promise<string | undefined>;

const ON_WORKTREE = { compare: compareWorktree, apply: applyWorktree, remove: removeWorktree };

export interface History {
  commands: Record<string, (...args: never[]) => unknown>;
  /** For a chat's own buttons, which name items of its session. */
  rewind(chat: Chat, to: string): Promise<void>;
  retry(chat: Chat, at: string): Promise<void>;
  forkWorktree(chat: Chat, at: string): Promise<void>;
  showChanges(chat: Chat): Promise<void>;
  worktree(chat: Chat, action: keyof typeof ON_WORKTREE): Promise<void>;
  dispose(): void;
}

export function openHistory(given: Omit<WindowParts, 'documents'>): History {
  const shared = { ...given, documents: new Documents() };
  const { client, chats } = shared;
  const tree = openSessionTree(shared);
  const changes = new Changes(shared);
  const partsOf = (chat: Chat): Parts => ({ ...shared, ...chat });

  const currentOrPicked: Find = async (parts) => parts.current.id ?? (await pickSession(parts, 'Pick a Session'))?.id;

  async function inChat(chat: Chat, act: Act, find = currentOrPicked): Promise<void> {
    const parts = partsOf(chat);
    try {
      const sessionId = await find(parts);
      if (sessionId) await act(parts, await client.call('session/get', { sessionId }));
    } catch (error) {
      showError(error);
    }
  }

  /** Acts on the tree's row, else on the session that `find` gives for the tab that was clicked or the active chat. */
  const onSession =
    (act: Act, find?: Find) =>
    (row?: unknown): Promise<void> =>
      typeof row === 'string'
        ? inChat(chats.showing(row) ?? chats.side, act, async () => row)
        : inChat(chats.at(row) ?? chats.active, act, find);

  const showChanges: Act = ({ panel }, session) => changes.show(session, panel);

  const atPickedMessage =
    (title: string, act: typeof fork): Act =>
    async (parts, session) => {
      const picked = await pickForkPoint(parts, session, title);
      if (picked) await act(parts, session, picked.id);
    };

  function describeToMenus(): void {
    const { current } = chats.active;
    const session = current.state?.session;
    const keys = {
      // The side bar's menu cannot be told from the palette, so it leaves out what would act on a tab.
      hasSession: current === chats.side.current && current.id,
      pinned: session?.pinned,
      archived: session?.archived,
      inWorktree: session?.worktreeOf,
    };
    for (const [key, value] of Object.entries(keys)) {
      void vscode.commands.executeCommand('setContext', `cairn.${key}`, Boolean(value));
    }
  }
  describeToMenus();

  const all = vscode.Disposable.from(
    shared.documents,
    tree,
    changes,
    shared.handover.receive((id) => void showSession(partsOf(chats.side), id).catch(showError)),
    chats.onDidChange(describeToMenus),
  );
  return {
    dispose: () => void all.dispose(),
    rewind: (chat, to) => inChat(chat, (parts, session) => rewindTo(parts, session, to)),
    retry: (chat, at) => inChat(chat, (parts, session) => retry(parts, session, at)),
    forkWorktree: (chat, at) => inChat(chat, (parts, session) => forkIntoWorktree(parts, session, at)),
    showChanges: (chat) => inChat(chat, showChanges),
    worktree: (chat, action) => inChat(chat, ON_WORKTREE[action], pickWorktree),
    commands: {
      switchSession: (tab?: unknown) => switchSession(partsOf(chats.at(tab) ?? chats.side)),
      showSessions: () => vscode.commands.executeCommand('cairn.sessions.focus'),
      hideSessions: () => vscode.commands.executeCommand('cairn.sessions.removeView'),
      showOlderSessions: () => tree.showOlder(),
      openSession: onSession((parts, { id }) => showSession(parts, id)),
      forkSession: onSession(atPickedMessage('Fork Session', fork)),
      forkIntoWorktree: onSession(atPickedMessage('Fork Session into Worktree', forkIntoWorktree)),
      editPrompt: onSession(editPrompt),
      retryWithModel: onSession(retry),
      renameSession: onSession(rename),
      pinSession: onSession((parts, session) => mark(parts, session, 'pinned', true)),
      unpinSession: onSession((parts, session) => mark(parts, session, 'pinned', false)),
      archiveSession: onSession((parts, session) => mark(parts, session, 'archived', true)),
      restoreSession: onSession((parts, session) => mark(parts, session, 'archived', false), pickArchived),
      summarizeSession: onSession(summarize),
      deleteSession: onSession(remove),
      rewindSession: onSession(pickAndRewind),
      undoRewind: onSession(undoRewind),
      showChanges: onSession(showChanges),
      revertFile: onSession(pickAndRevert),
      revertListedFile: (file: ChangedFile) => changes.revert(file),
      compareWorktree: onSession(compareWorktree, pickWorktree),
      applyWorktree: onSession(applyWorktree, pickWorktree),
      openWorktree: onSession(openWorktree, pickWorktree),
      removeWorktree: onSession(removeWorktree, pickWorktree),
      exportSession: onSession(exportSession),
      shareSession: onSession(shareSession),
      revokeShareLink: () => revokeShareLink(partsOf(chats.side)),
      importSession: () => importSession(partsOf(chats.side)),
      replaySession: onSession(replay),
    },
  };
}
