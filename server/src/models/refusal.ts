// Judges a server's complaint, in any of the shapes that they come in.
import * as z from 'zod';
import { parseJson } from '../text/json.ts';
import { Failure } from './failure.ts';

/** A complaint says what it is about at its start. It may go on to quote the whole request. */
const JUDGED_CHARACTERS = 4000;

const OVERFLOW =
  /context[ _-]?(length|window|size|limit)|(prompt|input) (is )?too long|max(imum)? (prompt length|number of tokens|(allowed input|model|supported sequence) length)|prompt (exceeds max|token count of)|model token limit|range of input length|reduce the length|request_too_large/i;
/** OpenAI's 429 for one request that is larger than a whole minute's allowance. */
const NEVER_FITS = /tokens must be reduced/i;
const BAD_KEY =
  /api[ _-]?key[ _](not valid|invalid|expired)|(invalid|incorrect)[ _](x-)?api[ _-]?key|authentication_error/i;
/** What else a 403 is sent for. */
const NOT_THE_KEY = /region|country|territory|location|moderation|flagged|not available|access to (the )?model/i;
const NO_CREDIT = /insufficient_quota|credit[ _]balance|(spend|usage)_limit_(reached|exceeded)/i;
const THROTTLED = /rate[ _-]?limit|too many requests|overloaded|resource_exhausted/i;
const TRANSIENT = /server[ _]error|api_error|internal|unavailable|time[d ]*out|try again|temporar|upstream|busy/i;
const WAIT = /try again in (?:(\d+)h)?(?:(\d+)m(?!s))?(?:(\d+(?:\.\d+)?) ?(ms|s))?/i;

const Label = z.union([z.string(), z.number()]).optional().catch(undefined);
const Detail = z.object({
  error_code: Label, // Anthropic
  retryDelay: Label, // Google
  violations: z.array(z.object({ quotaId: Label })).catch([]),
});
const Complaint = z.object({
  error: z.unknown().optional(),
  message: Label,
  detail: Label,
  param: Label,
  type: Label,
  code: Label,
  status: Label,
  statusCode: Label,
  details: z.preprocess((it) => [it ?? []].flat(), z.array(Detail)).catch([]),
  // OpenRouter's own message says only that a provider failed.
  metadata: z.object({ raw: z.unknown() }).optional().catch(undefined),
});
type Complaint = z.infer<typeof Complaint>;

/** What the response says outside its body. A complaint inside a stream has none of it. */
interface Head {
  status?: number;
  retryAfterMs?: number;
  shouldRetry?: boolean;
}

export function refusal(given: unknown, head: Head = {}): Failure {
  const complaint = complaintIn(given);
  const { details, words } = complaint;
  const labels = [complaint.statusCode, complaint.code, complaint.status, complaint.type];
  const status = head.status ?? labels.map(Number).find((number) => number >= 400 && number < 600);
  const judged = words.slice(0, JUDGED_CHARACTERS);
  // Google names a wait of seconds even then.
  const isSpent = details.some(({ violations }) => violations.some(({ quotaId }) => /PerDay/.test(String(quotaId))));
  const codes = [...labels, ...details.map((it) => it.error_code)].join(' ').slice(0, JUDGED_CHARACTERS);
  const kind = isSpent ? 'final' : heed(kindOf(status, `${judged} ${codes}`), head.shouldRetry);

  const message = `The server answered ${status ?? 'with an error'}${words && `: ${words}`}`;
  const sentence = /[.!?]/.test(message.slice(-1)) ? message : `${message}.`;
  const advice = isSpent ? 'A quota for the day is spent: use another model until tomorrow. ' : '';
  const failure = new Failure(kind, advice + sentence, head.retryAfterMs ?? waitIn(details, judged));
  failure.complaint = { status, words: [judged, complaint.param].join(' ') };
  return failure;
}

function complaintIn(given: unknown): Complaint & { words: string } {
  const fields = Complaint.safeParse(Array.isArray(given) ? given[0] : given).data ?? { details: [] };
  if (fields.error instanceof Object || (fields.error && !fields.message)) return complaintIn(fields.error);
  const own = String(fields.message ?? fields.detail ?? (typeof given === 'string' ? given : JSON.stringify(given)));
  const { raw } = fields.metadata ?? {};
  const passedOn = raw ? complaintIn(typeof raw === 'string' ? (parseJson(raw) ?? raw) : raw).words : '';
  return { ...fields, words: [own.trim(), passedOn].filter(Boolean).join(': ') };
}

function kindOf(status: number | undefined, words: string): Failure['kind'] {
  if (status === 401 || (status === 403 && !NOT_THE_KEY.test(words)) || BAD_KEY.test(words)) return 'key';
  if (NO_CREDIT.test(words)) return 'final';
  if (NEVER_FITS.test(words)) return 'overflow';
  if (status === 429 || status === 529) return 'throttled';
  if (status === 413 || OVERFLOW.test(words)) return 'overflow';
  if (status !== undefined) return status >= 500 || status === 408 || status === 409 ? 'transient' : 'final';
  if (THROTTLED.test(words)) return 'throttled';
  return TRANSIENT.test(words) ? 'transient' : 'final';
}

/** The server's word on trying again beats what its status suggests. */
function heed(kind: Failure['kind'], shouldRetry: boolean | undefined): Failure['kind'] {
  if (shouldRetry === false && (kind === 'transient' || kind === 'throttled')) return 'final';
  return shouldRetry && kind === 'final' ? 'transient' : kind;
}

/** Google gives it in a detail. In mid-stream, OpenAI has only its message to give it in. */
function waitIn(details: Complaint['details'], words: string): number | undefined {
  const [, hours, minutes, rest, unit] = WAIT.exec(words) ?? [];
  const seconds =
    Number(hours ?? 0) * 3600 + Number(minutes ?? 0) * 60 + Number(rest ?? 0) / (unit === 'ms' ? 1000 : 1);
  return [...details.map(({ retryDelay }) => parseFloat(String(retryDelay))), seconds || NaN]
    .map((it) => Math.round(it * 1000))
    .find((ms) => Number.isFinite(ms) && ms >= 0);
}
