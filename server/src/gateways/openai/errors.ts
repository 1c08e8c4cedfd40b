// The one envelope, with the codes, statuses and headers that OpenAI's clients act on.
import { CairnError } from '../../../../protocol/errors.ts';
import { Upstream } from '../../../../protocol/methods/asking.ts';
import { describeError, ParamError, typeOf, type Envelope } from '../http/errors.ts';
import type { HttpHost } from '../http/host.ts';

const BAD_REQUEST = [400, 413, 415, 422];

/** For a field that cannot be honoured. */
export class Refusal extends ParamError {
  constructor(field: string, complaint: string) {
    super(field, `${field} ${complaint}`);
  }
}

/** Clients shorten a conversation, or offer another model, on seeing these. */
function codeOf(code: string, { status }: Partial<Upstream> = {}): string {
  if (code === 'context_overflow') return 'context_length_exceeded';
  return code === 'model_not_configured' || (code === 'model_failed' && status === 404) ? 'model_not_found' : code;
}

/** A refused key stays a 502: it is Cairn's key, and a 401 would blame the caller's. */
function statusOf(code: string, { status = 0, timedOut }: Partial<Upstream> = {}): number | undefined {
  if (code === 'model_not_configured') return 404;
  if (code !== 'model_failed') return undefined;
  if (status === 429 || status === 404) return status;
  if (BAD_REQUEST.includes(status)) return 400;
  if (status === 503 || status === 529) return 503;
  return timedOut ? 504 : undefined;
}

export function describeFailure(
  cause: unknown,
  host: HttpHost,
): Envelope & { status: number; headers: Record<string, string> } {
  const { error, status: usual } = describeError(cause, host);
  const upstream = Upstream.safeParse(cause instanceof CairnError && cause.data?.['upstream']).data;
  const status = statusOf(error.code, upstream) ?? usual;
  // Else clients repeat any 409 or 5xx, and an agent would do its work twice.
  const headers: Record<string, string> = { 'x-should-retry': String(upstream?.passing ?? false) };
  if (status === 429 || upstream?.retryAfterMs !== undefined)
    headers['Retry-After'] = String(Math.ceil((upstream?.retryAfterMs ?? 1000) / 1000));
  return { status, headers, error: { ...error, code: codeOf(error.code, upstream), type: typeOf(status) } };
}
