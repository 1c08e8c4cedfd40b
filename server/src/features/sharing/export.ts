import { resolve } from 'node:path';
import { CairnError } from '../../../../protocol/errors.ts';
import { EXPORT_LIMIT, MAX_EXPORT_BYTES } from '../../../../protocol/export-size.ts';
import type { Params, Result } from '../../../../protocol/methods.ts';
import type { ExportFormat } from '../../../../protocol/methods/sharing.ts';
import { blobsOf } from '../../ledger/event-types.ts';
import type { Event } from '../../ledger/event-types.ts';
import type { Ledger } from '../../ledger/ledger.ts';
import type { SessionRecord } from '../../ledger/sessions.ts';
import { placeOf } from '../../workspace/paths.ts';
import { secretTest } from '../../workspace/secrets.ts';
import { valuesIn, type Mask } from '../../text/credentials.ts';
import { excessOf, placementOf, toJson, type SharedEvent, type SharedSession } from './document.ts';
import { toHtml } from './html.ts';
import { toMarkdown } from './markdown.ts';
import { masked } from './mask.ts';
import { withoutArguments, withoutSystem } from './redact.ts';
import { withCallsClosed, withNewIds, withoutPermissions, withSubagent, withUris } from './rewrite.ts';
import { withCopies, withoutSecretFiles, type IsSecret } from './secret-files.ts';
import { transcriptOf } from './transcript.ts';

const MEDIA_TYPES: Record<ExportFormat, string> = { json: 'application/json', md: 'text/markdown', html: 'text/html' };

/** A workflow passes its secret params, and what it read from a secret file, on to other calls. */
function secretsIn(event: Event, isSecret: IsSecret): string[] {
  if (event.type === 'prompt') return event.settings?.secrets ?? [];
  const content = event.type === 'result' && event.seen && isSecret(event.seen.path) && event.data?.['content'];
  return typeof content === 'string' ? valuesIn(content) : [];
}

export async function exportSession(
  ledger: Ledger,
  record: SessionRecord,
  { format, redactArgs, stripSystem }: Omit<Params<'session/export'>, 'sessionId'>,
  ofKeys: Mask,
  secrets: readonly string[],
  home: string,
): Promise<Result<'session/export'>> {
  const root = record.workspace;
  const isSecret = secretTest(root, secrets, home);
  const isNamed: IsSecret = (path) => isSecret(placeOf(root, resolve(root, path)));
  const mask = ofKeys.with(
    [...ledger.events.past(record.id, 0, ['prompt', 'result'])].flatMap((it) => secretsIn(it, isNamed)),
  );
  function share(of: SessionRecord, isWithheld: IsSecret): SharedSession {
    let session = readSession(ledger, of, isWithheld);
    if (stripSystem) session = withoutSystem(session);
    if (redactArgs) session = withoutArguments(session);
    // Only JSON holds the files that a session changed, which may be most of its size.
    if (format !== 'json') session = { ...session, events: session.events.map(withoutContents) };
    session = masked({ ...session, blobs: readBlobs(ledger, session.events, format) }, mask);
    // Relative, since an import is in another folder.
    return { ...session, events: session.events.map((it) => withUris(it, (path) => encodeURI(path.toWellFormed()))) };
  }

  const session = share(record, isNamed);
  const subagents = new Map<string, SharedSession>();
  let isCopied: IsSecret | undefined;
  function include(id: string): string | undefined {
    const found = format === 'json' && ledger.sessions.find(id);
    if (!found) return undefined;
    // One subagent may read the copy of a secret file that another made.
    isCopied ??= withCopies([...ledger.events.past(record.id, 0, ['intent', 'effects'])].toReversed(), isNamed);
    const [name, subagent] = [`s${subagents.size + 1}`, share(found, isCopied)];
    subagents.set(name, subagent);
    for (const [hash, bytes] of subagent.blobs) session.blobs.set(hash, bytes);
    return name;
  }
  const events = session.events.map((event) => withSubagent(event, include));

  const text = await write(format, record.id, { ...session, events, subagents });
  if (Buffer.byteLength(text) > MAX_EXPORT_BYTES) throw tooLarge(`is over ${EXPORT_LIMIT}`, format);
  const excess = format === 'json' && excessOf(text);
  if (excess) throw tooLarge(excess, format);
  const words = session.title.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
  const name = ['cairn', ...words]
    .join('-')
    .slice(0, 60)
    .toWellFormed()
    .replace(/[-\uFFFD]$/, '');
  return { text, fileName: `${name}.${format}`, mediaType: MEDIA_TYPES[format] };
}

function write(format: ExportFormat, id: string, session: SharedSession): string | Promise<string> {
  if (format === 'json') return toJson(id, session);
  return format === 'md' ? toMarkdown(transcriptOf(session)) : toHtml(transcriptOf(session), session.blobs);
}

/** Its ids count from 1, so two exports of the same past are the same text. It has no blobs yet. */
function readSession(
  { events, blobs }: Ledger,
  { id, title, name, summary, usage }: SessionRecord,
  isSecret: IsSecret,
): SharedSession {
  const past: SharedEvent[] = [];
  const earlier = new Set<string>();
  for (const event of [...events.past(id)].toReversed()) {
    // A damaged ledger still gives a file that can be imported.
    const parent = event.parent === null || earlier.has(event.parent) ? event.parent : (past.at(-1)?.id ?? null);
    const placement = { ...placementOf(event), parent };
    const gap = { type: 'notice', level: 'warning', text: 'A record here is damaged, and was left out.' } as const;
    past.push({ ...(blobsOf(event).every((hash) => blobs.has(hash)) ? event : gap), ...placement });
    earlier.add(event.id);
  }
  return {
    title: title || (name ?? ''),
    summary: summary ?? undefined,
    usage,
    events: withNewIds(withCallsClosed(withoutSecretFiles(past, isSecret)), (prefix, n) => `${prefix}${n}`).map(
      withoutPermissions,
    ),
    blobs: new Map(),
  };
}

function withoutContents(event: SharedEvent): SharedEvent {
  if (event.type === 'intent') return { ...event, change: undefined, move: undefined };
  if (event.type !== 'effects' && event.type !== 'rewind') return event;
  return { ...event, effects: event.effects.map(({ path }) => ({ path, before: null, after: null })) };
}

/** Markdown only names attachments, so their size is no reason to refuse it. */
function readBlobs({ blobs }: Ledger, events: SharedEvent[], format: ExportFormat): Map<string, Buffer> {
  const found = new Map<string, Buffer>();
  let size = 0;
  for (const hash of new Set(events.flatMap(blobsOf))) {
    const bytes = blobs.bytes(hash);
    found.set(hash, bytes);
    size += bytes.length;
    if (size > MAX_EXPORT_BYTES && format !== 'md') throw tooLarge(`is over ${EXPORT_LIMIT}`, format);
  }
  return found;
}

function tooLarge(excess: string, format: ExportFormat): CairnError {
  const remedy = `Redact tool arguments, ${format === 'md' ? '' : 'export it as Markdown, '}or export a fork from an earlier message.`;
  return new CairnError('too_large', `This export ${excess}, which is the limit. ${remedy}`);
}
