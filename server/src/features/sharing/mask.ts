// Masking a whole session. Every string of an event is masked, so a new field needs nothing here.
import { blobsOf, EventBody, type StoredFile } from '../../ledger/event-types.ts';
import { headOf } from '../../text/cap.ts';
import { fingerprint } from '../../text/fingerprint.ts';
import type { Mask } from '../../text/credentials.ts';
import { placementOf, type SharedEvent, type SharedSession } from './document.ts';
import { withBlobs } from './rewrite.ts';

/** It keeps only the blobs that its events name. */
export function masked(session: SharedSession, mask: Mask): SharedSession {
  const swaps = new Map<string, { hash: string; size: number; bytes: Buffer }>();
  function swap(old: string): { hash: string; size: number; bytes: Buffer } {
    let found = swaps.get(old);
    if (!found) {
      const bytes = mask.bytes(session.blobs.get(old) ?? Buffer.alloc(0));
      swaps.set(old, (found = { hash: fingerprint(bytes), size: bytes.length, bytes }));
    }
    return found;
  }
  // A PDF or a recording cannot be masked, so one that gives away a credential is replaced by its text.
  const safeFile = (file: StoredFile): StoredFile =>
    file.text === undefined || swap(file.text).hash === file.text
      ? file
      : { ...file, mediaType: 'text/plain', blob: file.text, text: undefined };

  const events = session.events.map((original) => {
    const event = maskEvent(original, mask);
    return withBlobs('files' in event ? { ...event, files: event.files?.map(safeFile) } : event, swap);
  });
  const needed = new Set(events.flatMap(blobsOf));
  const kept = [...swaps.values()].filter(({ hash }) => needed.has(hash));
  const blobs = new Map(kept.toSorted((a, b) => (a.hash < b.hash ? -1 : 1)).map(({ hash, bytes }) => [hash, bytes]));
  const summary = session.summary && mask.text(session.summary);
  return { ...session, title: maskTitle(session, mask), summary, events, blobs };
}

function maskEvent(event: SharedEvent, mask: Mask): SharedEvent {
  const hashes = new Set(blobsOf(event));
  const json = JSON.stringify(EventBody.parse(event), (key, value: unknown) => {
    if (typeof value !== 'string' || hashes.has(value)) return value;
    return key === 'arguments' ? mask.json(value) : mask.named(key, value);
  });
  const body = EventBody.parse(JSON.parse(json));
  if (body.type === 'reply' && event.type === 'reply') {
    // A provider refuses reasoning that no longer fits its signature.
    for (const [at, part] of body.parts.entries()) {
      const was = event.parts[at];
      if (part.type === 'reasoning' && was?.type === 'reasoning' && was.text !== part.text) delete part.metadata;
    }
  }
  return { ...body, ...placementOf(event) };
}

/** A title that was cut from a prompt may end in half a credential, which nothing would recognise. */
function maskTitle({ title, events }: SharedSession, mask: Mask): string {
  const cut = title.lastIndexOf('…');
  const start = title.slice(0, cut);
  const prompt = events.find((event) => event.type === 'prompt')?.text.trimStart();
  if (cut < 0 || !prompt?.startsWith(start)) return mask.text(title);
  const whole = mask.text(prompt);
  if (whole.startsWith(start)) return mask.text(title);
  return mask.text(`${headOf(/.*/.exec(whole)?.[0] ?? '', cut).trimEnd()}${title.slice(cut)}`);
}
