// Reaches a host on another machine, by WebSocket. It is never started, replaced or stood in for.
import type { Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { WebSocket } from 'ws';
import { CairnError, hasCode } from '../../../protocol/errors.ts';
import { MAX_MESSAGE_BYTES } from '../../../protocol/message-size.ts';
import { socketStream } from '../gateways/http/socket-stream.ts';
import { LOCAL, type Remote } from './choice.ts';
import type { HostStream } from './link.ts';

const HANDSHAKE_MS = 15_000;
const HEAL_MS = 30_000;
const MAX_PAUSE_MS = 2000;

export async function reachRemote(remote: Remote, warn: (message: string) => void): Promise<HostStream> {
  if (!remote.wasTried && isExposed(remote.url))
    warn(`${remote.url} is plain HTTP, so the network can read your token and code. Use HTTPS or an SSH tunnel.`);
  remote.wasTried = true;
  const deadline = remote.wasReached ? performance.now() + HEAL_MS : 0;
  for (let pause = 100; ; pause = Math.min(2 * pause, MAX_PAUSE_MS)) {
    try {
      const stream = await open(remote);
      remote.wasReached = true;
      return stream;
    } catch (error) {
      if (!hasCode(error, 'host_unavailable', 'rate_limited') || performance.now() > deadline) throw error;
    }
    await sleep(pause);
  }
}

function isExposed(url: string): boolean {
  const { protocol, hostname } = new URL(url);
  return protocol === 'http:' && !/^(localhost|\[::1\]|127(\.\d+){3})$/.test(hostname);
}

function open(remote: Remote): Promise<HostStream> {
  const { url, token } = remote;
  const socket = new WebSocket(`${url.replace(/^http/, 'ws')}/rpc`, {
    headers: token ? { authorization: `Bearer ${token}` } : {},
    followRedirects: false,
    handshakeTimeout: HANDSHAKE_MS,
    maxPayload: MAX_MESSAGE_BYTES,
  });
  return new Promise((resolve, reject) => {
    let carrier: Socket;
    socket
      .on('upgrade', (response) => (carrier = response.socket))
      .on('open', () => {
        // An error ends in `close`, which is what callers act on.
        const stream = socketStream(socket, carrier).on('error', () => {});
        resolve(Object.assign(stream, { ref: () => carrier.ref(), unref: () => carrier.unref() }));
      })
      .on('unexpected-response', (_, { statusCode = 0, headers }) => {
        reject(refusal(remote, statusCode, headers.location));
        socket.terminate();
      })
      .on('error', (error) => reject(unreachable(remote, error)));
  });
}

function unreachable({ url, namedBy }: Remote, cause: NodeJS.ErrnoException): CairnError {
  const remedy = /SELF_SIGNED|UNABLE_TO_(VERIFY|GET_ISSUER)/.test(cause.code ?? '')
    ? "For a private CA, set NODE_EXTRA_CA_CERTS to its certificate's file."
    : `Check that "cairn serve" is on there. To use this machine's host, name the host "${LOCAL}".`;
  // With several addresses to try, Node's error has a code and no message.
  const reason = cause.message.trim() || cause.code;
  return new CairnError('host_unavailable', `Cannot reach ${url}, from ${namedBy}: ${reason}. ${remedy}`, { cause });
}

function refusal({ url, tokenFrom }: Remote, status: number, location = 'another address'): CairnError {
  if (status === 401) {
    const problem = tokenFrom ? `refused the token from ${tokenFrom}` : 'needs a token';
    const remedy = `Sign in with "cairn login ${url}", or "Cairn: Sign In" in VS Code.`;
    return new CairnError('unauthorized', `${url} ${problem}. ${remedy} On the host, "cairn tokens create" makes one.`);
  }
  if (status === 403) {
    const remedy =
      "If it does not know itself by that name, set http.public_url or http.allowed_hosts in the host's config.";
    return new CairnError('forbidden', `${url} answered 403. ${remedy}`);
  }
  if (status === 429) return new CairnError('rate_limited', `${url} has had too many requests. Try again in a minute.`);
  const remedy =
    status >= 300 && status < 400
      ? `It redirects to ${location.slice(0, 200)}, and a token follows no redirect. Name the host by its final URL.`
      : 'Check the URL, that "cairn serve" is on there, and that a proxy in between passes WebSockets on.';
  return new CairnError('host_unavailable', `${url} answered ${status}. ${remedy}`);
}
