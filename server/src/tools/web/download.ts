// One GET. It is node:http, because fetch cannot vet the address that it connects to.
import { lookup } from 'node:dns';
import type { IncomingMessage } from 'node:http';
import type { LookupFunction } from 'node:net';
import { pipeline, type Readable, type Transform } from 'node:stream';
import { createBrotliDecompress, createUnzip } from 'node:zlib';
import { WorkspaceError } from '../../workspace/workspace.ts';
import { addressIn, isPlainlyPrivate, isPrivateAddress } from './addresses.ts';

export const MAX_BYTES = 5_000_000;

const DECODERS = new Map<string, () => Transform>([
  ['gzip', createUnzip],
  ['x-gzip', createUnzip],
  ['deflate', createUnzip],
  ['br', createBrotliDecompress],
]);

const HEADERS = {
  'user-agent': 'cairn',
  accept: 'text/markdown, text/html;q=0.9, */*;q=0.8',
  'accept-encoding': 'gzip, br',
};

export interface Route {
  mayBePrivate: boolean;
  proxyEnv: Record<string, string> | undefined;
  headers?: Record<string, string>;
  signal: AbortSignal;
}

function refusal({ host }: URL): WorkspaceError {
  return new WorkspaceError(
    `Refused: ${host} is a private address. The user can add it to web.allow in Cairn's config.`,
  );
}

/** The socket gets the very addresses that were checked, so a name cannot change its answer in between. */
function publicLookup(url: URL): LookupFunction {
  return (name, options, done) =>
    lookup(name, options, (error, found, family) => {
      if (error) return done(error, '');
      const addresses = typeof found === 'string' ? [found] : found.map(({ address }) => address);
      done(addresses.some(isPrivateAddress) ? refusal(url) : null, found, family);
    });
}

/** A proxy looks the name up itself, and may know names that this machine does not. So only a private answer counts. */
function checkForProxy(url: URL, signal: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    if (isPlainlyPrivate(url)) return reject(refusal(url));
    signal.addEventListener('abort', () => resolve());
    publicLookup(url)(url.hostname, { all: true }, (error) =>
      error instanceof WorkspaceError ? reject(error) : resolve(),
    );
  });
}

/** The caller destroys the response. */
export async function get(url: URL, { mayBePrivate, proxyEnv, headers, signal }: Route): Promise<IncomingMessage> {
  if (!mayBePrivate) {
    const address = addressIn(url);
    if (address && isPrivateAddress(address)) throw refusal(url);
    if (!address && proxyEnv) await checkForProxy(url, signal);
  }
  const http = url.protocol === 'https:' ? await import('node:https') : await import('node:http');
  const settings = { keepAlive: false, proxyEnv };
  const agent = new http.Agent(settings);
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const request = http.get(
      url,
      { agent, headers: { ...HEADERS, ...headers }, lookup: mayBePrivate ? undefined : publicLookup(url) },
      resolve,
    );
    request.on('error', reject);
    signal.addEventListener('abort', () => {
      request.destroy();
      // A request that waits for a proxy's tunnel has no socket yet, and would not fail.
      reject(signal.reason);
    });
  });
}

/** At most MAX_BYTES, counted after decompression. */
export async function readBytes(response: IncomingMessage): Promise<{ bytes: Buffer; isCut: boolean }> {
  const encoding = response.headers['content-encoding']?.toLowerCase() || 'identity';
  const decoder = DECODERS.get(encoding);
  if (!decoder && encoding !== 'identity') throw new Error(`its encoding, ${encoding}, is unknown`);
  const body: Readable = decoder ? pipeline(response, decoder(), () => {}) : response;
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of body as AsyncIterable<Buffer>) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > MAX_BYTES) break;
  }
  return { bytes: Buffer.concat(chunks, Math.min(size, MAX_BYTES)), isCut: size > MAX_BYTES };
}
