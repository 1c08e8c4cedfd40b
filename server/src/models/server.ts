// HTTP to one model server. It is node:http, because fetch gives up after 300 s and knows only the host's proxies.
import type { Agent, IncomingHttpHeaders, IncomingMessage } from 'node:http';
import { finished } from 'node:stream';
import { messageOf, type CairnError } from '../../../protocol/errors.ts';
import type { Environment } from '../../../protocol/methods/host.ts';
import type { ProviderType } from '../../../protocol/methods/models.ts';
import type { Provider } from '../config/models.ts';
import { parseJson } from '../text/json.ts';
import { cutOff, errorOf, Failure } from './failure.ts';
import { findKey, type Key } from './keys.ts';
import { addressOf } from './providers.ts';
import { proxySettings } from './proxy.ts';
import { refusal } from './refusal.ts';

/** For a connection to open, and for an unused one to be kept. */
const SOCKET_TIMEOUT_MS = 15_000;
const MAX_BODY_CHARACTERS = 32 * 1024 * 1024;
const MAX_MESSAGE_CHARACTERS = 800;

export interface Sending {
  headers?: Record<string, string>;
  /** JSON, unless the headers say otherwise. With none, the request is by default a GET. */
  body?: string | Uint8Array | Uint8Array[];
  method?: 'PATCH' | 'DELETE';
  signal?: AbortSignal;
}

export async function openServer(
  name: string,
  provider: Provider,
  environment: Environment,
  home: string,
): Promise<Server> {
  const address = addressOf(name, provider, environment);
  const key = await findKey(name, provider, address, environment, home);
  // An import would read every export, and so load all of fetch for the sake of `WebSocket`.
  const http = address.url.startsWith('https:')
    ? process.getBuiltinModule('node:https')
    : process.getBuiltinModule('node:http');
  const options = { keepAlive: true, timeout: SOCKET_TIMEOUT_MS, proxyEnv: proxySettings(environment) };
  const agent = new http.Agent(options);
  return new Server({ name, type: provider.type, url: address.url, key, agent, request: http.request });
}

interface ServerParts {
  name: string;
  type: ProviderType;
  url: string;
  key: Key;
  agent: Agent;
  request: typeof import('node:http').request;
}

export class Server {
  readonly type: ProviderType;
  readonly url: string;
  readonly #parts: ServerParts;

  constructor(parts: ServerParts) {
    this.type = parts.type;
    this.url = parts.url;
    this.#parts = parts;
  }

  /** Resolves with a 2xx response. `path` is under the base URL, whose query is kept. */
  async send(path: string, sending: Sending): Promise<IncomingMessage> {
    const [base, query] = this.url.split('?');
    const url = new URL(base + path);
    for (const [name, value] of new URLSearchParams(query)) url.searchParams.set(name, value);
    const response = await this.#open(url, sending);
    const { statusCode: status = 0, headers } = response;
    if (status < 300) return response;

    const text = await readAll(response).catch(() => '');
    if (status < 400) {
      throw new Failure('final', `${base} redirects to ${headers.location}. A key is never sent on: correct base_url.`);
    }
    const failure = refusal(parseJson(text) ?? text.replace(/<[^<>]*>/g, ' '), { status, ...adviceIn(headers) });
    if (status === 404) failure.message += ` Check the model's name, and the URL: ${url.origin}${url.pathname}`;
    throw failure;
  }

  async json(path: string, sending: Sending): Promise<unknown> {
    return parseJson(await readAll(await this.send(path, sending)));
  }

  /** The failure as the user may see it: on one line, with its remedy and without the key. */
  report(failure: Failure): CairnError {
    const { name, key } = this.#parts;
    // A shorter one is a placeholder for a keyless server, and hiding it would garble every word.
    const safe = key.value && key.value.length > 3 ? failure.message.replaceAll(key.value, '[key]') : failure.message;
    const line = safe.replace(/[\s\p{Cc}]+/gu, ' ');
    const words =
      line.length > MAX_MESSAGE_CHARACTERS ? `${line.slice(0, MAX_MESSAGE_CHARACTERS).toWellFormed()}…` : line;
    const messages: Partial<Record<Failure['kind'], string>> = {
      key: `The provider "${name}" ${key.value ? 'refused the key' : 'needs a key'}. ${words} ${key.remedy}`,
      overflow: `The conversation no longer fits the model's window. ${words} Send less at once, or use a larger model.`,
    };
    return errorOf(failure, messages[failure.kind] ?? `${name}: ${words}`);
  }

  /** The same for a request that is no conversation, which is what `report` takes an overflow to be about. */
  reportAside(failure: Failure): CairnError {
    const { kind, message, complaint } = failure;
    return this.report(kind === 'overflow' ? Object.assign(new Failure('final', message), { complaint }) : failure);
  }

  #open(url: URL, sending: Sending): Promise<IncomingMessage> {
    const { agent, request: start } = this.#parts;
    const { body, signal } = sending;
    const method = sending.method ?? (body === undefined ? 'GET' : 'POST');
    const headers = { 'content-type': 'application/json', ...sending.headers, 'user-agent': 'cairn', ...this.#auth() };
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      let isAnswered = false;
      const request = start(url, { method, headers, agent }, (response) => {
        isAnswered = true;
        resolve(response);
      });
      // Node's own `signal` option destroys with an error, which is uncaught if the response has just ended.
      const abort = (): void => void request.destroy();
      signal?.addEventListener('abort', abort);
      request.on('close', () => signal?.removeEventListener('abort', abort));
      request.on('timeout', () => request.socket?.connecting && request.destroy(new Error('connecting timed out')));
      request.on('error', (error: NodeJS.ErrnoException) => {
        if (isAnswered) return;
        // The server closed a kept connection just as it was used again.
        if (request.reusedSocket && error.code === 'ECONNRESET') resolve(this.#open(url, sending));
        else reject(this.#unreachable(error));
      });
      if (!Array.isArray(body)) return void request.end(body);
      // Some servers take no chunked body.
      request.setHeader(
        'content-length',
        body.reduce((sum, { length }) => sum + length, 0),
      );
      for (const part of body) request.write(part);
      request.end();
    });
  }

  #auth(): Record<string, string> {
    const key = this.#parts.key.value;
    if (!key) return {};
    if (this.type === 'anthropic') return { 'x-api-key': key };
    return this.type === 'google' ? { 'x-goog-api-key': key } : { authorization: `Bearer ${key}` };
  }

  #unreachable(error: NodeJS.ErrnoException): Failure {
    const start = this.type === 'ollama' ? 'Start it with "ollama serve"' : 'Check that the server is running';
    const remedy = /CERT|SIGNATURE/.test(error.code ?? '')
      ? 'To trust its certificate, set NODE_EXTRA_CA_CERTS and run "cairn host stop".'
      : `${start}, and check base_url and any proxy variables.`;
    // A proxy's URL may hold a password.
    const reason = (messageOf(error) || `${error.code}`).replace(/\/\/[^\s/]*@/g, '//');
    return new Failure('unreachable', `Could not reach ${this.url.split('?')[0]} (${reason}). ${remedy}`);
  }
}

/** Hands over the body as it comes, until it ends or `take` returns true. */
export async function readBody(response: IncomingMessage, take: (text: string) => boolean | void): Promise<void> {
  const { promise, resolve, reject } = Promise.withResolvers<void>();
  // Not an iterator, which would cost each piece a few turns of the event loop's queues.
  function hear(text: string): void {
    try {
      if (!take(text)) return;
      resolve();
    } catch (error) {
      reject(error);
    }
    response.off('data', hear);
  }
  finished(response.setEncoding('utf8').on('data', hear), (error) => (error ? reject(cutOff()) : resolve()));
  try {
    await promise;
  } finally {
    // A response that ends by itself leaves its connection for the next request.
    if (!response.complete) setTimeout(() => response.destroy(), 1000).unref();
    response.resume();
  }
}

async function readAll(response: IncomingMessage): Promise<string> {
  let all = '';
  await readBody(response, (text) => (all += text).length > MAX_BODY_CHARACTERS);
  return all;
}

/** The two that are not standard are those that OpenAI's and Anthropic's own clients heed. */
function adviceIn(headers: IncomingHttpHeaders): { retryAfterMs?: number; shouldRetry?: boolean } {
  const { 'retry-after': after = '', 'retry-after-ms': afterMs, 'x-should-retry': should } = headers;
  const delays = [Number(afterMs || NaN), Number(after || NaN) * 1000, Date.parse(after) - Date.now()];
  return {
    retryAfterMs: delays.find((delay) => Number.isFinite(delay) && delay >= 0),
    shouldRetry: should === 'true' || should === 'false' ? should === 'true' : undefined,
  };
}
