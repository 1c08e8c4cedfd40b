// Naming, marking, summarising and deleting a session.
import * as vscode from 'vscode';
import type { Session } from '../../../protocol/resources.ts';
import { ask } from '../prompts.ts';
import { windowFolders } from '../sessions/roots.ts';
import { withProgress } from '../text.ts';
import { inEach, merged, pickAmong, readListing } from './listing.ts';
import type { Parts } from './parts.ts';

const MAX_TITLE = 200;

export async function rename({ client }: Parts, session: Session): Promise<void> {
  const title = await ask({
    title: 'Rename Session',
    value: session.title,
    check(typed) {
      if (!typed.trim()) return 'Type a title.';
      return typed.trim().length > MAX_TITLE ? `A title has at most ${MAX_TITLE} characters.` : undefined;
    },
  });
  if (title) await client.call('session/update', { sessionId: session.id, title: title.trim() });
}

export async function mark(
  { client }: Parts,
  { id }: Pick<Session, 'id'>,
  key: 'pinned' | 'archived',
  on: boolean,
): Promise<void> {
  await client.call('session/update', { sessionId: id, [key]: on });
  const done = on ? key : { pinned: 'unpinned', archived: 'restored' }[key];
  vscode.window.setStatusBarMessage(`Cairn: session ${done}`, 5000);
}

/** The current session if it is archived, else one of this workspace's. */
export async function pickArchived({ client, current }: Parts): Promise<string | undefined> {
  if (current.state?.session.archived) return current.id;
  const found = await inEach(windowFolders(), (workspace) =>
    readListing(client, { workspace, archived: 'only' }, Infinity),
  );
  return pickAmong(merged(found), 'Restore Session', 'No session here is archived.');
}

export async function summarize({ client, documents }: Parts, session: Session): Promise<void> {
  const { summary = '' } = await withProgress(`Summarizing "${session.title}"…`, () =>
    client.call('session/summarize', { sessionId: session.id }),
  );
  await documents.showText('Session Summary.md', `# ${session.title}\n\n${summary}\n`);
}

export async function remove({ client }: Parts, session: Session): Promise<void> {
  const detail = [
    session.status && 'Its run will be stopped.',
    'This cannot be undone. Your files stay as they are, and its forks keep what they share.',
  ];
  const options = { modal: true, detail: detail.filter(Boolean).join(' ') };
  if (await vscode.window.showWarningMessage(`Delete "${session.title}"?`, options, 'Delete')) {
    await client.call('session/delete', { sessionId: session.id });
  }
}
