// One reading of a feed, from its URL to its text.
import type { IncomingHttpHeaders } from 'node:http';
import { proxySettings } from '../../../models/proxy.ts';
import { get, MAX_BYTES, readBytes } from '../../../tools/web/download.ts';
import { parseUrl } from '../../../tools/web/url.ts';
import { formatOf } from '../../../workspace/encoding.ts';
import { isListedHost } from '../../../workspace/hosts.ts';
import type { Watch } from '../source.ts';

const MAX_REDIRECTS = 10;
const MAX_RETRY_AFTER_MS = 24 * 3600_000;
const REDIRECTS = new Set([301, 302, 303, 307, 308]);
const ACCEPT = 'application/atom+xml, application/rss+xml, application/xml;q=0.9, */*;q=0.8';

export interface Validators {
  etag?: string;
  modified?: string;
}

export type Answer =
  | { kind: 'same' }
  | { kind: 'refused'; status: number; retryAfterMs: number }
  | { kind: 'document'; text: string; url: URL; validators: Validators };

function headersFor({ etag, modified }: Validators): Record<string, string> {
  return { accept: ACCEPT, ...(etag && { 'if-none-match': etag }), ...(modified && { 'if-modified-since': modified }) };
}

function decoded(bytes: Buffer, contentType = ''): string {
  const { bom, encoding } = formatOf(bytes, 'utf-8');
  const served = /;\s*charset="?([\w:.-]+)/i.exec(contentType)?.[1];
  const declared = /^\s*<\?xml[^>]*encoding\s*=\s*["']([\w:.-]+)/.exec(bytes.toString('latin1', 0, 1000))?.[1];
  // A server's charset is often only its default. What has no BOM is not UTF-16, whatever it says.
  const named = [declared, served].find((name) => name && !/^utf-?16/i.test(name));
  return new TextDecoder(bom.length > 0 ? encoding : named).decode(bytes);
}

function retryAfterMs({ 'retry-after': after = '' }: IncomingHttpHeaders): number {
  const ms = /^\d+$/.test(after) ? Number(after) * 1000 : Date.parse(after) - Date.now();
  return ms > 0 ? Math.min(ms, MAX_RETRY_AFTER_MS) : 0;
}

export async function download(first: URL, known: Validators, watch: Watch, signal: AbortSignal): Promise<Answer> {
  const proxyEnv = proxySettings(watch.environment());
  let url = first;
  for (let count = 0; count <= MAX_REDIRECTS; count++) {
    // The user named the first host, so that one may be private.
    const mayBePrivate = url.host === first.host || isListedHost(watch.config().web.allow, url);
    const response = await get(url, { mayBePrivate, proxyEnv, headers: headersFor(known), signal });
    try {
      const { statusCode: status = 0, headers } = response;
      if (REDIRECTS.has(status) && headers.location) {
        url = parseUrl(headers.location, url);
        continue;
      }
      if (status === 304 && (known.etag || known.modified)) return { kind: 'same' };
      if (status >= 300) return { kind: 'refused', status, retryAfterMs: retryAfterMs(headers) };
      const { bytes, isCut } = await readBytes(response);
      // A body that only the connection's end delimits seems whole after an abort.
      signal.throwIfAborted();
      if (isCut) throw new Error(`It is larger than ${MAX_BYTES / 1e6} MB.`);
      const validators = { etag: headers.etag, modified: headers['last-modified'] };
      return { kind: 'document', text: decoded(bytes, headers['content-type']).trim(), url, validators };
    } finally {
      response.destroy();
    }
  }
  throw new Error(`It redirects more than ${MAX_REDIRECTS} times.`);
}
