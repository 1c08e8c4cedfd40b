// The sessions of the sidebar, kept current.
import type { Client } from '../../../protocol/client.ts';
import type { Params } from '../../../protocol/methods.ts';
import { readPages } from '../../../protocol/pages.ts';
import type { Session } from '../../../protocol/resources.ts';
import { usePorts } from '../ports.ts';
import { useWhenSeen } from '../load.ts';

export const projectOf = ({ worktreeOf, workspace }: Session): string => worktreeOf ?? workspace;

export function listSessions(
  client: Client,
  filter: Params<'session/list'>,
  pages: number,
): Promise<{ items: Session[]; more: boolean }> {
  return readPages(pages, (cursor) => client.call('session/list', { ...filter, cursor }));
}

/** The latest of all projects, and any that waits, however old. */
export async function overviewOf(client: Client): Promise<{ latest: Session[]; waiting: Session[] }> {
  const [{ items: latest }, waits] = await Promise.all([
    listSessions(client, {}, 1),
    readPages(Infinity, (cursor) => client.call('wait/list', { cursor })),
  ]);
  const ids = [...new Set(waits.items.map(({ sessionId }) => sessionId))];
  const get = async (sessionId: string): Promise<Session> =>
    latest.find(({ id }) => id === sessionId) ?? client.call('session/get', { sessionId });
  return { latest, waiting: (await Promise.all(ids.map(get))).filter(({ subagentOf }) => !subagentOf) };
}

/** An answer counts as read once it is on a screen that the user is at. */
export function useMarkRead(shown: Session | undefined): void {
  const { client } = usePorts();
  useWhenSeen(
    () =>
      shown?.unread ? client.call('session/markRead', { sessionId: shown.id, revision: shown.revision }) : undefined,
    [client, shown],
  );
}
