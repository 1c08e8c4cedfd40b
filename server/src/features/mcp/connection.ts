// One conversation with a server, on the SDK's client: the handshake, its lists, and what it asks of us.
import { basename } from 'node:path';
import { pathToFileURL } from 'node:url';
import {
  Client,
  ProtocolError,
  ProtocolErrorCode,
  SdkError,
  SdkErrorCode,
  SdkHttpError,
  SSEClientTransport,
  StreamableHTTPClientTransport,
  type ElicitRequestParams,
  type ElicitResult,
  type Transport,
} from '@modelcontextprotocol/client';
import { messageOf } from '../../../../protocol/errors.ts';
import type { Supervisor } from '../../workspace/supervisor.ts';
import { readCatalogue, type Catalogue } from './catalogue.ts';
import type { Endpoint, Identity, Program } from './launch.ts';
import type { ServerLog } from './log.ts';
import type { Account } from './oauth.ts';
import { ProgramTransport } from './stdio.ts';
import { within } from './within.ts';

/** npx may have to download the server first. */
const START_TIMEOUT_S = 120;
const FAREWELL_MS = 1000;
/** Between two readings of the lists, when the server changed them again during the first. */
const RELIST_PAUSE_MS = 100;

/** A call that is under way, through which the user can be asked. */
export interface Asker {
  readonly isAsking: boolean;
  ask(params: ElicitRequestParams, signal: AbortSignal): Promise<ElicitResult>;
}

/** What outlasts a connection. */
interface Owner {
  identity: Identity;
  calls: Set<Asker>;
  catalogue: Catalogue | undefined;
  log: ServerLog;
}

interface ConnectionParts {
  target: Program | (Endpoint & { account: Account });
  version: string;
  supervisor: Supervisor;
}

export class Connection {
  client: Client;
  /** Resolves once the catalogue has every change that the server has announced. */
  listed: Promise<void> = Promise.resolve();
  listingSince = 0;
  readonly #server: Owner;
  readonly #parts: ConnectionParts;
  readonly #closed = new AbortController();
  #transport: Transport | undefined;
  #isListing = true;
  #isStale = false;

  constructor(server: Owner, parts: ConnectionParts) {
    this.#server = server;
    this.#parts = parts;
    this.client = this.#newClient('legacy');
  }

  /** `lost` is called if it ends later by itself. */
  async open(lost: (reason: Error) => void): Promise<void> {
    const { signal } = this.#closed;
    const opening = this.#shakeHands().then(() => this.#read());
    const isOpen = opening.then(() => true);
    await within(isOpen, signal, START_TIMEOUT_S * 1000).catch((error: unknown) => {
      throw this.explained(error);
    });
    if (!(await Promise.race([isOpen, Promise.resolve(false)])))
      throw new Error(signal.aborted ? 'It was stopped.' : `It did not answer in ${START_TIMEOUT_S} s.`);
    if (!this.client.transport) throw this.explained(new Error('It closed the connection.'));
    // oxlint-disable-next-line unicorn/prefer-add-event-listener -- The SDK has only this.
    this.client.onclose = () => lost(this.explained(new Error('It closed the connection.')));
    this.#isListing = false;
    if (this.#isStale) this.#relist();
  }

  kindOf(error: unknown): 'refused' | 'timeout' | 'expired' | 'lost' {
    const { target } = this.#parts;
    if ('account' in target && target.account.isLoginNeeded(error)) return 'lost';
    if (error instanceof SdkHttpError) {
      // The specification says 404, and many servers say 400.
      const isUnknown = error.status === 404 || (error.status === 400 && /session/i.test(error.message));
      return isUnknown && this.#transport?.sessionId ? 'expired' : 'refused';
    }
    if (error instanceof SdkError && error.code === SdkErrorCode.RequestTimeout) return 'timeout';
    const isCut = error instanceof SdkError && error.code === SdkErrorCode.ConnectionClosed;
    return isCut || error instanceof TypeError || !this.client.transport ? 'lost' : 'refused';
  }

  async close(): Promise<void> {
    this.#closed.abort();
    const transport = this.#transport;
    if (transport instanceof StreamableHTTPClientTransport)
      await within(transport.terminateSession(), new AbortController().signal, FAREWELL_MS).catch(() => {});
    await transport?.close().catch((error: unknown) => this.#server.log.note(messageOf(error)));
  }

  /** `initialize` goes first, since some servers exit on any other request. The newest ones refuse it. */
  async #shakeHands(): Promise<void> {
    const { target } = this.#parts;
    const isSse = 'url' in target && target.isSse;
    try {
      await this.#connect(isSse);
    } catch (error) {
      const isNew = isVersionRefused(error);
      const isOld = !isNew && !isSse && error instanceof SdkHttpError && [400, 404, 405].includes(error.status);
      if (!isOld && !isNew) throw error;
      await this.#transport?.close();
      this.client = this.#newClient(isOld ? 'legacy' : 'auto');
      await this.#connect(isOld).catch((second: unknown) => Promise.reject(isOld ? error : second));
    }
  }

  async #connect(isSse: boolean): Promise<void> {
    const { target, supervisor } = this.#parts;
    this.#closed.signal.throwIfAborted();
    if ('url' in target) {
      const { url, headers, account } = target;
      const options = { requestInit: { headers }, fetch: account.fetch, authProvider: account.bearer };
      this.#transport = isSse
        ? new SSEClientTransport(url, options)
        : new StreamableHTTPClientTransport(url, { ...options, onInsufficientScope: 'throw' });
    } else this.#transport = new ProgramTransport(target, supervisor, (text) => this.#server.log.write(text));
    await this.client.connect(this.#transport, { timeout: START_TIMEOUT_S * 1000 });
  }

  #newClient(mode: 'legacy' | 'auto'): Client {
    const server = this.#server;
    const { root } = server.identity;
    const changed = { autoRefresh: false, debounceMs: 0, onChanged: () => this.#relist() };
    const client = new Client(
      { name: 'cairn', title: 'Cairn', version: this.#parts.version },
      {
        capabilities: { roots: {}, elicitation: { form: {}, url: {} } },
        versionNegotiation: { mode },
        listChanged: { tools: changed, prompts: changed, resources: changed },
      },
    );
    // Some servers announce changes without having said that they would.
    for (const list of ['tools', 'prompts', 'resources'] as const)
      client.setNotificationHandler(`notifications/${list}/list_changed`, changed.onChanged);
    client.setRequestHandler('roots/list', () => ({
      roots: [{ uri: pathToFileURL(root).href, name: basename(root) }],
    }));
    client.setRequestHandler('elicitation/create', ({ params }, { mcpReq }) => this.#elicit(params, mcpReq.signal));
    client.setNotificationHandler('notifications/message', ({ params: { level, data } }) =>
      server.log.note(`${level}: ${typeof data === 'string' ? data : JSON.stringify(data)}`),
    );
    // oxlint-disable-next-line unicorn/prefer-add-event-listener -- The SDK has only this.
    client.onerror = (error) => {
      if (!this.#closed.signal.aborted) server.log.note(messageOf(error));
    };
    return client;
  }

  /** The request does not say which call it belongs to. A server most often asks as soon as it is called. */
  async #elicit(params: ElicitRequestParams, signal: AbortSignal): Promise<ElicitResult> {
    const calls = [...this.#server.calls];
    const call = calls.findLast(({ isAsking }) => !isAsking) ?? calls.at(-1);
    if (call) return call.ask(params, signal);
    this.#server.log.note(`It asked outside any tool call, so nobody could answer: ${params.message}`);
    return { action: 'cancel' };
  }

  async #read(): Promise<void> {
    this.#isStale = false;
    const catalogue = await readCatalogue(this.client);
    if (!this.#closed.signal.aborted) this.#server.catalogue = catalogue;
  }

  #relist(): void {
    this.#isStale = true;
    if (this.#isListing) return;
    [this.#isListing, this.listingSince] = [true, performance.now()];
    const { signal } = this.#closed;
    this.listed = (async () => {
      while (this.#isStale && !signal.aborted) {
        await this.#read().catch((error: unknown) => this.#server.log.note(`Its lists are stale. ${messageOf(error)}`));
        if (this.#isStale) await within(new Promise(() => {}), signal, RELIST_PAUSE_MS);
      }
      this.#isListing = false;
    })();
  }

  /** With what the transport knows of the cause. */
  explained(error: unknown): Error {
    const ending = this.#transport instanceof ProgramTransport ? this.#transport.ending : undefined;
    if (ending && !(error instanceof ProtocolError)) return new Error(ending);
    if (error instanceof SdkHttpError) return new Error(`It answered with HTTP ${error.status}. ${error.message}`);
    return error instanceof Error ? error : new Error(messageOf(error));
  }
}

function isVersionRefused(error: unknown): boolean {
  const code: number = ProtocolErrorCode.UnsupportedProtocolVersion;
  if (error instanceof ProtocolError) return error.code === code;
  return error instanceof SdkHttpError && error.message.includes(String(code));
}
