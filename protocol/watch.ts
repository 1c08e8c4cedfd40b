import type { Client } from './client.ts';
import type { Result } from './methods.ts';

const RETRY_MS = 2000;

/** Calls `changed` once at the start, with `reset`, and then whenever sessions change, until the signal aborts. */
export function watchSessions(
  client: Client,
  changed: (changes: Result<'session/watch'>) => void,
  signal: AbortSignal,
): Promise<void> {
  return watch(client, (after?: string) => client.call('session/watch', { after }, signal), changed, signal);
}

/** Likewise, for blocks and archives. */
export function watchMemory(client: Client, changed: () => void, signal: AbortSignal): Promise<void> {
  return watch(client, (after?: string) => client.call('memory/watch', { after }, signal), changed, signal);
}

export function watchAutomations(client: Client, changed: () => void, signal: AbortSignal): Promise<void> {
  return watch(client, (after?: string) => client.call('automation/watch', { after }, signal), changed, signal);
}

/** The first call, and the first after a failure, has no items: `inbox/list` gives what came before its cursor. */
export function watchInbox(
  client: Client,
  changed: (tail: Result<'inbox/tail'>) => void,
  signal: AbortSignal,
): Promise<void> {
  return watch(client, (after?: number) => client.call('inbox/tail', { after }, signal), changed, signal);
}

async function watch<Cursor, Changes>(
  client: Client,
  next: (after: Cursor | undefined) => Promise<Changes & { cursor: Cursor }>,
  changed: (changes: Changes) => void,
  signal: AbortSignal,
): Promise<void> {
  let after: Cursor | undefined;
  while (!signal.aborted && !client.closed) {
    // The host is away. The next one answers at once.
    const changes: (Changes & { cursor: Cursor }) | undefined = await next(after).catch(() => undefined);
    if (signal.aborted || client.closed) return;
    if (changes) changed(changes);
    else await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    after = changes?.cursor;
  }
}
