import * as vscode from 'vscode';
import type { Client } from '../../../protocol/client.ts';
import { CairnError, hasCode } from '../../../protocol/errors.ts';
import type { ComparedFile } from '../../../protocol/methods/worktrees.ts';
import type { Session } from '../../../protocol/resources.ts';
import { readHostFile } from '../host/far-files.ts';
import { farSide } from '../host/far-side.ts';
import { windowFolders } from '../sessions/roots.ts';
import { tell, warn, withProgress } from '../text.ts';
import { closeFilesIn, type DiffEntry } from './documents.ts';
import { listSessions, pickAmong } from './listing.ts';
import { showSession, type Parts } from './parts.ts';

const MAKE_ONE = 'Run "Fork Session into Worktree".';
const WHERE = { worktree: '', original: 'changed only in the original folder', both: 'changed in both folders' };

/** The current session if it has a worktree. Else one of this workspace's, as after its changes were brought back. */
export async function pickWorktree({ client, current }: Parts): Promise<string | undefined> {
  if (current.state?.session.worktreeOf) return current.id;
  const { sessions } = await listSessions(client, windowFolders(), Infinity);
  const found = sessions.filter(({ worktreeOf }) => worktreeOf);
  return pickAmong(found, 'Pick a Worktree', `No session here has a worktree. ${MAKE_ONE}`);
}

export async function compareWorktree({ client, documents }: Parts, session: Session): Promise<void> {
  const { files } = await client.call('worktree/compare', { sessionId: session.id });
  if (files.length === 0) return tell('The worktree and its original folder have the same files.');
  const notes = files.flatMap(({ path, changedIn, binary }) => {
    const facts = [binary && 'differs, and is not text', WHERE[changedIn]].filter(Boolean);
    return facts.length > 0 ? `${path}: ${facts.join('; ')}.` : [];
  });
  const entries = files.filter(({ binary }) => !binary).map((file) => entryOf(client, file));
  await documents.showDiff('Worktree Comparison', session.title, entries, notes);
}

/** Both sides are copies, since the diff would draw two real paths as a rename. */
function entryOf(client: Client, { path, original, worktree }: ComparedFile): DiffEntry {
  return { path, left: readerOf(client, original), right: readerOf(client, worktree) };
}

function readerOf(client: Client, address: string | undefined): DiffEntry['left'] {
  if (address === undefined) return undefined;
  const uri = vscode.Uri.parse(address);
  return async () =>
    vscode.workspace.decode(await (farSide.url ? readHostFile(client, uri) : vscode.workspace.fs.readFile(uri)), {
      uri,
    });
}

export async function applyWorktree(parts: Parts, session: Session): Promise<void> {
  const { run, leftOut } = await parts.client.call('worktree/apply', { sessionId: session.id });
  if (leftOut.length > 0) warn(leftOut.map(({ path, reason }) => `Left out ${path}: ${reason}.`).join(' '));
  else if (!run) tell('The worktree has nothing to bring back.');
  if (!run) return;
  await parts.documents.closeDiff('Worktree Comparison');
  await showSession(parts, run.sessionId);
}

export async function openWorktree({ handover }: Parts, session: Session): Promise<void> {
  if (!session.worktreeOf) throw new CairnError('not_found', `This session has no worktree. ${MAKE_ONE}`);
  await handover.give(session);
}

export async function removeWorktree({ client, documents }: Parts, session: Session): Promise<void> {
  const confirm = async (detail: string, button: string): Promise<string | undefined> =>
    vscode.window.showWarningMessage(`Remove the worktree of "${session.title}"?`, { modal: true, detail }, button);
  const remove = (force: boolean): Promise<unknown> =>
    withProgress('Removing the worktree…', () => client.call('worktree/remove', { sessionId: session.id, force }));

  if (!(await confirm('Its folder is deleted, and its sessions go on in the original folder.', 'Remove'))) return;
  try {
    await remove(false);
  } catch (error) {
    if (!hasCode(error, 'unmerged')) throw error;
    if (!(await confirm('It has changes that were not brought back. They will be lost.', 'Discard Changes'))) return;
    await remove(true);
  }
  await documents.closeDiff('Worktree Comparison');
  if (!farSide.url) await closeFilesIn(session.workspace);
  vscode.window.setStatusBarMessage('Cairn: worktree removed', 5000);
}
