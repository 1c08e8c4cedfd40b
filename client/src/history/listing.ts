// Sessions as the quick pick and the tree list them.
import type { Client } from '../../../protocol/client.ts';
import { ageOf } from '../../../protocol/age.ts';
import { CairnError } from '../../../protocol/errors.ts';
import type { Params } from '../../../protocol/methods.ts';
import { readPages } from '../../../protocol/pages.ts';
import type { Session } from '../../../protocol/resources.ts';
import { pick } from '../prompts.ts';
import { asLabel } from '../text.ts';

export const PAGE = 100;

export interface Listing {
  sessions: Session[];
  more: boolean;
}

/** All that are pinned, then the latest of the rest. Archived ones have pages of their own. With no workspace, those of all workspaces. */
export async function listSessions(client: Client, workspaces: string[], pages: number): Promise<Listing> {
  const read = (filter: Params<'session/list'>, count: number): Promise<Listing[]> =>
    inEach(workspaces, (workspace) => readListing(client, { workspace, ...filter }, count));
  const parts = await Promise.all([
    read({ pinned: true }, Infinity),
    read({ archived: 'exclude' }, pages),
    read({ archived: 'only' }, pages),
  ]);
  const byId = new Map(parts.flatMap(merged).map((session) => [session.id, session]));
  return { sessions: [...byId.values()], more: parts.flat().some(({ more }) => more) };
}

/** With no workspace, it asks once, for all. */
export function inEach<T>(workspaces: string[], read: (workspace: string | undefined) => Promise<T>): Promise<T[]> {
  return Promise.all(workspaces.length > 0 ? workspaces.map(read) : [read(undefined)]);
}

export function merged(listings: Listing[]): Session[] {
  return listings.flatMap(({ sessions }) => sessions).toSorted((a, b) => b.updatedAt.localeCompare(a.updatedAt));
}

export async function readListing(client: Client, filter: Params<'session/list'>, pages: number): Promise<Listing> {
  const { items, more } = await readPages(pages, (cursor) =>
    client.call('session/list', { archived: 'include', ...filter, cursor, limit: PAGE }),
  );
  return { sessions: items, more };
}

/** Resolves with the id of the one that the user picks. */
export async function pickAmong(sessions: Session[], title: string, ifNone: string): Promise<string | undefined> {
  if (sessions.length === 0) throw new CairnError('not_found', ifNone);
  const rows = sessions.map((it) => ({ id: it.id, label: asLabel(it.title), description: asLabel(factsOf(it)) }));
  return (await pick(rows, { title }))?.id;
}

function activityOf({ status, asks }: Session): string | undefined {
  if (asks) return 'waiting';
  return status === 'queued' ? 'running' : status === 'ended' ? undefined : status;
}

/** The most pressing of its marks. */
export function iconOf(session: Session, currentId: string | undefined): string {
  const activity = activityOf(session);
  if (activity) return { running: 'play-circle', waiting: 'bell-dot' }[activity] ?? 'debug-pause';
  if (session.unread) return 'circle-filled';
  if (session.id === currentId) return 'arrow-right';
  if (session.archived) return 'archive';
  if (session.pinned) return 'pinned';
  if (session.worktreeOf) return 'git-branch';
  return session.parentId ? 'repo-forked' : 'comment';
}

/** Its marks in words, then its age and model. */
export function factsOf(session: Session, currentId?: string): string {
  const { id, name, unread, pinned, archived, worktreeOf, updatedAt, model } = session;
  const marks = Object.entries({ current: id === currentId, unread, pinned, archived, worktree: worktreeOf });
  const words = marks.filter(([, holds]) => holds).map(([word]) => word);
  return [activityOf(session), ...words, ageOf(updatedAt), model, name !== session.title && name]
    .filter(Boolean)
    .join(' · ');
}
