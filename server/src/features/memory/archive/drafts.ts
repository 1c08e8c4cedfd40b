// What may become a memory, and the lines of an import.
import * as z from 'zod';
import { CairnError } from '../../../../../protocol/errors.ts';
import { MemoryOrigin, type Memory } from '../../../../../protocol/methods/memory.ts';
import { headOf } from '../../../text/cap.ts';
import { durationMs } from '../../../text/duration.ts';
import { parseTime, TIME_ADVICE } from './times.ts';

const MAX_CONTENT_CHARACTERS = 1_000_000;
const MAX_SOURCE_CHARACTERS = 2000;

export type Draft = Omit<Memory, 'id' | 'time' | 'revision'> & { time?: string };

export function checkContent({ content, source = '' }: Pick<Draft, 'content' | 'source'>): void {
  if (!content.trim()) throw new CairnError('invalid_params', 'A memory cannot be blank.');
  if (content.length > MAX_CONTENT_CHARACTERS)
    throw new CairnError('too_large', `A memory holds at most ${MAX_CONTENT_CHARACTERS} characters. Split it.`);
  if (!content.isWellFormed() || !source.isWellFormed())
    throw new CairnError('invalid_params', 'The text holds half of a surrogate pair. Give the whole character.');
  if (source.includes('\0')) throw new CairnError('invalid_params', 'A source cannot hold a NUL. Take it out.');
  if (source.length > MAX_SOURCE_CHARACTERS)
    throw new CairnError('too_large', `A source holds at most ${MAX_SOURCE_CHARACTERS} characters. Shorten it.`);
}

/** A time to come, or a span from now such as 30d. */
export function expiryOf(value: string | null | undefined): string | undefined {
  const span = durationMs(value ?? '');
  const time = timeOf('expiry', Number.isNaN(span) ? value : Date.now() + span);
  if (time === undefined || time > new Date().toISOString()) return time;
  throw new CairnError('invalid_params', `The expiry ${time} has passed. Give a later time, or a span such as 30d.`);
}

export function timeOf(key: string, value: string | number | null | undefined): string | undefined {
  if (value === undefined || value === null || value === '') return undefined;
  const time = parseTime(value);
  if (time) return time;
  throw new CairnError('invalid_params', `The ${key} "${headOf(String(value), 60)}" is unclear. ${TIME_ADVICE}`);
}

const When = z.union([z.string().max(100), z.number()]).nullish();
const Name = z.string().max(200).nullish();
/** Other keys are another program's, and are passed over. */
const Line = z.object({
  content: z.string(),
  source: z.union([z.string(), z.number().transform(String)]).nullish(),
  time: When,
  expires: When,
  editedAt: z.iso.datetime().optional().catch(undefined),
  agent: Name,
  sessionId: Name,
  itemId: Name,
  id: z.string().optional().catch(undefined),
  origin: MemoryOrigin.catch('import'),
});

const SHAPE = 'Give one object a line, such as {"content": "…"}.';
const NEEDS: Record<string, string> = {
  content: 'is missing, or is not a text',
  source: 'must be a text',
  time: 'must be a time',
  expires: 'must be a time',
};

export function parseLine(line: string): Draft & { id?: string } {
  if (line.startsWith('['))
    throw new CairnError('invalid_params', `It starts an array. ${SHAPE} jq -c '.[]' makes such lines of an array.`);
  let value: unknown;
  try {
    value = JSON.parse(line);
  } catch {
    throw new CairnError(
      'invalid_params',
      `It is not a whole JSON object. ${SHAPE} Leave out comments and trailing commas.`,
    );
  }
  const { data, error } = Line.safeParse(value);
  if (!data) {
    const key = error.issues[0]?.path[0];
    const fault =
      key === undefined
        ? 'It is not an object'
        : `"${String(key)}" ${NEEDS[String(key)] ?? 'must be a text of at most 200 characters'}`;
    throw new CairnError('invalid_params', `${fault}. ${SHAPE}`);
  }
  const draft = {
    id: data.id,
    content: data.content,
    source: data.source ?? undefined,
    origin: data.origin,
    agent: data.agent || undefined,
    sessionId: data.sessionId ?? undefined,
    itemId: data.itemId ?? undefined,
    time: timeOf('time', data.time),
    expires: timeOf('expiry', data.expires),
    editedAt: data.editedAt,
  };
  checkContent(draft);
  return draft;
}
