// One client, as a language server sees it. Nothing that a client does or sends reaches the others.
import { createHash, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import type { Duplex } from 'node:stream';
import {
  CancellationTokenSource,
  createConnection,
  TextDocumentSyncKind,
  type InitializeResult,
} from 'vscode-languageserver';
import { createProtocolConnection } from 'vscode-languageserver/node';
import * as z from 'zod';
import { CairnError } from '../../../protocol/errors.ts';
import { Scope } from '../../../protocol/methods/define.ts';
import { InitializationOptions } from '../../../protocol/methods/host.ts';
import { PROTOCOL_MAJOR } from '../../../protocol/version.ts';
import type { HostOptions } from '../host-options.ts';
import type { Feed } from '../view/feed.ts';
import { capabilitiesOf } from './capabilities.ts';
import { dispatch, parseParams, toWire } from './dispatch.ts';
import { FrameReader, type BadFrame } from './frames.ts';
import { PatientWriter } from './half-close.ts';
import type { Caller, Handlers, Visitor } from './handler.ts';
import { Subscriptions } from './subscriptions.ts';
import { Window } from './window.ts';
import type { Windows } from './windows.ts';

const WorkspaceCapabilities = z.object({
  applyEdit: z.boolean().optional(),
  workspaceEdit: z.object({ documentChanges: z.boolean().optional() }).nullish(),
});

const Initialize = z.object({
  initializationOptions: InitializationOptions.nullish(),
  rootUri: z.string().nullish(),
  workspaceFolders: z.array(z.object({ uri: z.string() })).nullish(),
  capabilities: z.object({ workspace: WorkspaceCapabilities.nullish() }).nullish(),
});

export interface ConnectionParts {
  options: HostOptions;
  handlers: Handlers;
  feed: Feed;
  windows: Windows;
  closing: AbortSignal;
}

export function serveConnection(stream: Duplex, parts: ConnectionParts, visitor?: Visitor): void {
  const { options, handlers, feed, windows, closing } = parts;
  const { log } = options;
  const note = (message: string): void => log.warn(message.slice(0, 500));
  const requests = new Set<AbortController>();
  const writer = new PatientWriter(stream);
  const reader = new FrameReader(stream, (message) => writer.heard(message), refuse);
  const watchDog = { shutdownReceived: false, initialize() {}, exit: () => void stream.end() };
  // The library's own Node connection would end the process when this client leaves.
  const connection = createConnection(
    () => createProtocolConnection(reader, writer, { error: note, warn: note, info: note, log: note }),
    watchDog,
  );
  const subscriptions = new Subscriptions(feed, (patches) => connection.sendNotification('session/patch', patches));
  const left = new AbortController();
  let caller: Caller | undefined;

  async function ask(method: string, params: object, signal: AbortSignal): Promise<unknown> {
    const over = AbortSignal.any([signal, left.signal]);
    over.throwIfAborted();
    const cancellation = new CancellationTokenSource();
    const { promise: givenUp, reject } = Promise.withResolvers<never>();
    function giveUp(): void {
      if (stream.writable) cancellation.cancel();
      reject(over.reason);
    }
    over.addEventListener('abort', giveUp);
    try {
      return await Promise.race([givenUp, connection.sendRequest(method, params, cancellation.token)]);
    } finally {
      over.removeEventListener('abort', giveUp);
    }
  }

  function refuse({ error, id, fatal }: BadFrame): void {
    const response = { jsonrpc: '2.0', id, error: toWire(error, log).toJson() };
    writer.write(response).then(
      () => fatal && stream.end(() => stream.destroy()),
      () => stream.destroy(),
    );
  }

  // In place of `onInitialize`, which reads the params before anything has checked them.
  connection.onRequest('initialize', (params: unknown) => {
    try {
      if (caller) throw new CairnError('invalid_request', '`initialize` may be sent only once.');
      const { initializationOptions, capabilities, rootUri, workspaceFolders } = parseParams(
        'initialize',
        Initialize,
        params,
      );
      const scopes = admit(initializationOptions ?? {}, options, visitor);
      // The documents of an editor on the network are not this machine's files, whatever their paths.
      const isEditor = capabilities?.workspace?.applyEdit && scopes.includes('run') && !visitor;
      const window = isEditor
        ? new Window(connection, capabilities.workspace?.workspaceEdit?.documentChanges ?? false)
        : undefined;
      if (window) windows.add(window);
      const root = workspaceFolders?.[0]?.uri ?? rootUri ?? undefined;
      const { environment } = visitor ?? options;
      caller = { scopes, visitor, environment, window, root, subscriptions, left: left.signal, ask };
      return describeHost(options, scopes);
    } catch (error) {
      throw toWire(error, log);
    }
  });

  connection.onRequest(async (method, params, token) => {
    const cancelled = new AbortController();
    const cancellation = token.onCancellationRequested(() => cancelled.abort());
    if (token.isCancellationRequested) cancelled.abort();
    requests.add(cancelled);
    try {
      if (!caller) throw new CairnError('not_initialized', 'Send `initialize` first.');
      if (watchDog.shutdownReceived) throw new CairnError('invalid_request', 'Only `exit` may follow `shutdown`.');
      // Work that began now would be cut short. Unanswered, it is sent again to the next host.
      if (closing.aborted && !cancelled.signal.aborted) await once(cancelled.signal, 'abort');
      if (closing.aborted) cancelled.signal.throwIfAborted();
      return await dispatch(handlers, method, params, { caller, signal: cancelled.signal });
    } catch (error) {
      throw toWire(cancelled.signal.aborted ? new CairnError('request_cancelled', 'Cancelled.') : error, log);
    } finally {
      cancellation.dispose();
      requests.delete(cancelled);
      // An answer never overtakes the patches that led to it.
      subscriptions.flush();
    }
  });

  // A client that has closed its side may still be reading, but it can answer nothing.
  stream.on('end', () => left.abort());
  stream.on('close', () => {
    left.abort();
    for (const request of requests) request.abort();
    subscriptions.close();
    if (caller?.window) windows.remove(caller.window);
    connection.dispose();
  });
  connection.listen();
}

/** Gives the connection's scopes. */
function admit({ protocol, token, scopes }: InitializationOptions, host: HostOptions, visitor?: Visitor): Scope[] {
  if (!visitor && host.token !== undefined && !timingSafeEqual(digest(token ?? ''), digest(host.token))) {
    throw new CairnError('forbidden', 'Send the token from host.json in `initializationOptions`.');
  }
  if (protocol !== undefined && protocol !== PROTOCOL_MAJOR) {
    const ifOlder = visitor ? 'Update Cairn on its machine.' : `End it (process ${process.pid}) and try again.`;
    const remedy = protocol > PROTOCOL_MAJOR ? ifOlder : 'Update this client.';
    throw new CairnError(
      'protocol_mismatch',
      `The running host, Cairn ${host.version}, speaks protocol ${PROTOCOL_MAJOR}, not ${protocol}. ${remedy}`,
    );
  }
  return (scopes ?? Scope.options).filter((scope) => visitor?.scopes.includes(scope) ?? true);
}

function digest(text: string): Buffer {
  return createHash('sha256').update(text).digest();
}

function describeHost({ version }: HostOptions, scopes: readonly Scope[]): InitializeResult {
  return {
    serverInfo: { name: 'cairn', version },
    capabilities: {
      textDocumentSync: { openClose: true, change: TextDocumentSyncKind.Incremental },
      experimental: { cairn: capabilitiesOf(version, scopes) },
    },
  };
}
