// JSON-RPC over a message channel, whose other end is a shell.
import { Client } from '../../protocol/client.ts';
import type { PatchNotification } from '../../protocol/items.ts';
import type { ShellMethodName, ShellNotifications, ShellParams, ShellResult } from '../../protocol/shell.ts';
import { PendingCalls, type Answer } from './pending-calls.ts';
import type { Shell } from './ports.ts';

export interface Incoming extends Partial<Answer<string>> {
  method?: string;
  params?: unknown;
}

interface Notifications extends ShellNotifications {
  'session/patch': PatchNotification;
}

interface Bridge {
  client: Client;
  shell: Shell;
  receive: (message: Incoming) => void;
}

/**
 * The composer hears these, and it comes and goes, as during set-up. So they are kept for it.
 * `shell/send` waits only while the page loads: after that the composer hears it, or `HeldSends`.
 */
const STANDING = 'shell/activeFile';
const HELD = new Set(['shell/addReferences', 'shell/editPrompt', 'shell/restorePrompt', 'shell/send']);

export function openBridge(post: (message: object) => void): Bridge {
  const pending = new PendingCalls<string>();
  const listeners = new Set<{ name: string; listener: (params: unknown) => void }>();
  let kept: Incoming[] = [];

  function request<M extends ShellMethodName>(method: M, params: ShellParams<M>): Promise<ShellResult<M>>;
  function request(method: string, params: object, signal?: AbortSignal): Promise<unknown>;
  function request(method: string, params: object, signal?: AbortSignal): Promise<unknown> {
    // Not a counter: an answer meant for the page before a reload must match nothing.
    const id = crypto.randomUUID();
    const answer = pending.expect(id);
    const cancel = (): void => post({ jsonrpc: '2.0', method: '$/cancelRequest', params: { id } });
    signal?.addEventListener('abort', cancel);
    post({ jsonrpc: '2.0', id, method, params });
    return answer.finally(() => signal?.removeEventListener('abort', cancel));
  }

  function on<N extends keyof Notifications>(name: N, listener: (params: Notifications[N]) => void): () => void;
  function on(name: string, listener: (params: unknown) => void): () => void {
    const entry = { name, listener };
    listeners.add(entry);
    const missed = kept.filter(({ method }) => method === name);
    if (name !== STANDING) kept = kept.filter(({ method }) => method !== name);
    for (const { params } of missed) listener(params);
    return () => listeners.delete(entry);
  }

  function receive({ id, result, error, method, params }: Incoming): void {
    if (id === undefined) {
      const hearing = [...listeners].filter(({ name }) => name === method);
      if (method === STANDING) kept = [...kept.filter((it) => it.method !== method), { method, params }];
      else if (hearing.length === 0 && HELD.has(method ?? '')) kept.push({ method, params });
      for (const { listener } of hearing) listener(params);
      return;
    }
    pending.settle({ id, result, error });
  }

  const client = new Client((onPatch) => {
    const { promise: closed, resolve: close } = Promise.withResolvers<void>();
    const stops = [on('session/patch', onPatch), on('shell/connectionLost', () => close())];
    void closed.then(() => stops.forEach((stop) => stop()));
    return Promise.resolve({ request, closed, close });
  });

  return { client, shell: { call: request, on }, receive };
}
