// From a file's bytes to a session, or to the reason why it is none.
import * as z from 'zod';
import { CairnError, messageOf } from '../../../../protocol/errors.ts';
import { checkExportSize } from '../../../../protocol/export-size.ts';
import { NOT_TEXT, savedText } from '../../../../protocol/saved-text.ts';
import { blobsOf, EventBody } from '../../ledger/event-types.ts';
import { fingerprint } from '../../text/fingerprint.ts';
import { excessOf, FORMAT, Heading, Placement, VERSION, type SharedEvent, type SharedSession } from './document.ts';

const AGAIN = 'Export the session again, with --format json.';

const Marked = z.object({ format: z.literal(FORMAT), version: z.unknown().optional() });
const Past = z.object({ session: Heading, events: z.array(z.unknown()) });
const Document = z.object({
  version: z.int().min(1),
  ...Past.shape,
  subagents: z.record(z.string(), Past).default({}),
  blobs: z.record(z.string(), z.unknown()),
});
const Blob = z.union([z.object({ text: z.string() }), z.object({ base64: z.string() })], 'needs "text" or "base64"');

function refusal(reason: string, remedy = AGAIN): CairnError {
  return new CairnError('invalid_params', `Nothing was imported: ${reason}. ${remedy}`);
}

export function readDocument(bytes: Buffer): SharedSession {
  checkExportSize(bytes.length);
  const text = savedText(bytes);
  if (text === undefined) throw refusal(`the file is cut short, compressed or ${NOT_TEXT}`, 'Or export it again.');
  const value = parseJson(text);
  const { data: marked } = Marked.safeParse(value);
  if (!marked) throw refusal(`the file is JSON, but no Cairn session, as it lacks "format": "${FORMAT}"`);
  if (typeof marked.version === 'number' && marked.version > VERSION)
    throw refusal(`the export is of version ${marked.version}, and this Cairn reads up to ${VERSION}`, 'Update Cairn.');

  const document = check(Document, value, []);
  const blobs = new Map(Object.entries(document.blobs).map(([hash, blob]) => [hash, readBlob(hash, blob)]));
  const subagents = new Map(
    Object.entries(document.subagents).map(([name, { session, events }]) => [
      name,
      { ...session, events: readEvents(events, blobs, ['subagents', name, 'events']) },
    ]),
  );
  return { ...document.session, events: readEvents(document.events, blobs, ['events']), blobs, subagents };
}

function readEvents(events: unknown[], blobs: Map<string, Buffer>, path: string[]): SharedEvent[] {
  const earlier = new Set<string>();
  return events.map((given, at): SharedEvent => {
    const event = { ...check(Placement, given, [...path, at]), ...check(EventBody, given, [...path, at]) };
    const { id, parent } = event;
    if (earlier.has(id)) throw refusal(`two events have the id ${id}`);
    if (parent !== null && !earlier.has(parent))
      throw refusal(
        `the parent of event ${id}, ${parent}, does not come before it, so one is missing or they form a cycle`,
      );
    const missing = blobsOf(event).find((hash) => !blobs.has(hash));
    if (missing !== undefined) throw refusal(`event ${id} needs the blob "${missing.slice(0, 64)}", which is missing`);
    earlier.add(id);
    return event;
  });
}

function parseJson(text: string): unknown {
  const start = /\S/.exec(text)?.[0];
  if (!start) throw refusal('the file is empty');
  if (start === '#' || start === '<')
    throw refusal(`the file looks like ${start === '#' ? 'Markdown' : 'HTML'}, and only a JSON export can be imported`);
  const excess = excessOf(text);
  if (excess) throw new CairnError('too_large', `Nothing was imported: the file ${excess}, which no export does.`);
  try {
    return JSON.parse(text);
  } catch (error) {
    const reason = start === '{' ? 'is cut short or damaged' : 'is not JSON';
    throw refusal(`the file ${reason} (${messageOf(error).replaceAll(/\s+/g, ' ')})`);
  }
}

function check<T>(schema: z.ZodType<T>, value: unknown, path: PropertyKey[]): T {
  const { data, error } = schema.safeParse(value);
  if (!error) return data;
  const [issue] = error.issues;
  const where = [...path, ...(issue?.path ?? [])].join('.').slice(0, 200);
  throw refusal(`the export is damaged at ${where} (${issue?.message.slice(0, 300)})`);
}

function readBlob(hash: string, given: unknown): Buffer {
  const blob = check(Blob, given, ['blobs', hash]);
  const bytes = 'text' in blob ? Buffer.from(blob.text) : Buffer.from(blob.base64, 'base64');
  if (fingerprint(bytes) === hash) return bytes;
  throw refusal(`the blob ${hash.slice(0, 64)} was altered, as it no longer has that hash`);
}
