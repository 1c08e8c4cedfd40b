// What a failed try means: which error it is, and whether to try again.
import { CairnError, type ErrorCode } from '../../../protocol/errors.ts';
import type { Upstream } from '../../../protocol/methods/asking.ts';

interface Verdict {
  code: ErrorCode;
  /** In all, the first included. */
  tries: number;
  /** It doubles with each try. */
  firstDelayMs: number;
}

export const VERDICTS = {
  final: { code: 'model_failed', tries: 1, firstDelayMs: 0 },
  key: { code: 'key_refused', tries: 1, firstDelayMs: 0 },
  unsupported: { code: 'invalid_params', tries: 1, firstDelayMs: 0 },
  overflow: { code: 'context_overflow', tries: 1, firstDelayMs: 0 },
  invalid: { code: 'model_failed', tries: 3, firstDelayMs: 0 },
  silent: { code: 'model_failed', tries: 2, firstDelayMs: 250 },
  unreachable: { code: 'model_failed', tries: 4, firstDelayMs: 250 },
  transient: { code: 'model_failed', tries: 6, firstDelayMs: 250 },
  throttled: { code: 'model_failed', tries: 6, firstDelayMs: 1000 },
} satisfies Record<string, Verdict>;

/** Its message may quote the server, and so the key: it leaves this folder only through `Server.report`. */
export class Failure extends Error {
  readonly kind: keyof typeof VERDICTS;
  readonly retryAfterMs: number | undefined;
  /** When it was the server that refused. */
  complaint: { status: number | undefined; words: string } | undefined;

  constructor(kind: keyof typeof VERDICTS, message: string, retryAfterMs?: number) {
    super(message);
    this.kind = kind;
    this.retryAfterMs = retryAfterMs;
  }
}

/** `message` is fit for the user. */
export function errorOf({ kind, complaint, retryAfterMs }: Failure, message: string): CairnError {
  const { code, tries } = VERDICTS[kind];
  const upstream: Upstream = {
    status: complaint?.status,
    retryAfterMs,
    passing: tries > 1,
    timedOut: kind === 'silent',
  };
  return new CairnError(code, message, { data: { upstream } });
}

export function cutOff(): Failure {
  return new Failure('transient', 'The connection ended before the reply did.');
}
