// The pictures, sounds and videos that a session's tools made.
import * as z from 'zod';
import { CairnError } from '../../../../protocol/errors.ts';
import type { Params } from '../../../../protocol/methods.ts';
import type { MediaFile } from '../../../../protocol/methods/media.ts';
import type { Ledger } from '../../ledger/ledger.ts';
import { parseJson } from '../../text/json.ts';
import { secondsOf } from './audio.ts';
import type { Clip } from './job.ts';

const MAX_MEASURED = 10_000;

type Measures = Pick<MediaFile, 'width' | 'height' | 'seconds'>;

export const MADE_WITH = 'Made with ';

const Arguments = z.object({ prompt: z.string().optional(), text: z.string().optional() });

export function sizeOf({ mediaType, bytes }: Clip): { width: number; height: number } | undefined {
  if (bytes.length < 30) return undefined;
  if (mediaType === 'image/png') return { width: bytes.readUInt32BE(16), height: bytes.readUInt32BE(20) };
  if (mediaType === 'image/gif') return { width: bytes.readUInt16LE(6), height: bytes.readUInt16LE(8) };
  if (mediaType === 'image/webp') {
    const [kind, bits] = [bytes.toString('latin1', 15, 16), bytes.readUInt32LE(21)];
    if (kind === 'X') return { width: bytes.readUIntLE(24, 3) + 1, height: bytes.readUIntLE(27, 3) + 1 };
    if (kind === 'L') return { width: (bits & 0x3fff) + 1, height: ((bits >>> 14) & 0x3fff) + 1 };
    return { width: bytes.readUInt16LE(26) & 0x3fff, height: bytes.readUInt16LE(28) & 0x3fff };
  }
  if (mediaType !== 'image/jpeg') return undefined;
  for (let at = 2; at + 9 <= bytes.length && bytes[at] === 0xff; at += 2 + bytes.readUInt16BE(at + 2)) {
    const isFrame = [0xc0, 0xc1, 0xc2].includes(bytes.readUInt8(at + 1));
    if (isFrame) return { width: bytes.readUInt16BE(at + 7), height: bytes.readUInt16BE(at + 5) };
  }
  return undefined;
}

/** The oldest first, and without what only their bytes tell. */
export function madeIn({ sessions, events }: Ledger, given: string): MediaFile[] {
  const { id: sessionId, head } = sessions.get(given);
  return [...events.backwards(head)].toReversed().flatMap((event) => {
    if (event.type !== 'result') return [];
    const files = (event.files ?? []).filter(({ mediaType }) => /^(image|audio|video)\//.test(mediaType));
    if (files.length === 0) return [];
    const { runId, time, callId: itemId, text } = event;
    const reply = events.ofItem(sessionId, itemId);
    const call =
      reply.type === 'reply'
        ? reply.parts.filter((part) => part.type === 'call')[Number(itemId.split('.').at(-1))]
        : undefined;
    // What was only read was not made.
    if (!call || call.name === 'read_file') return [];
    const asked = Arguments.safeParse(parseJson(call.arguments)).data;
    const target = text.startsWith(MADE_WITH) ? text.slice(MADE_WITH.length, text.indexOf(':\n')) : undefined;
    const origin = { sessionId, runId, itemId, time, tool: call.name, prompt: asked?.prompt ?? asked?.text, target };
    return files.map(({ blob: id, name, mediaType, size }) => ({ id, name, mediaType, size, ...origin }));
  });
}

/** By blob. To measure a file is to read all of it. */
const measured = new Map<string, Measures>();

function measure({ blobs }: Ledger, { id, mediaType }: MediaFile): Measures {
  const known = measured.get(id);
  if (known) return known;
  const clip = { mediaType, bytes: blobs.bytes(id) };
  const measures = { ...sizeOf(clip), seconds: secondsOf(clip) };
  if (measured.size === MAX_MEASURED) measured.clear();
  measured.set(id, measures);
  return measures;
}

export function listFiles(ledger: Ledger, { sessionId, runId, attachmentId }: Params<'media/files'>): MediaFile[] {
  return madeIn(ledger, sessionId)
    .filter((file) => file.runId === (runId ?? file.runId) && file.id === (attachmentId ?? file.id))
    .map((file) => ({ ...file, ...measure(ledger, file) }));
}

export function findFile(ledger: Ledger, sessionId: string, id: string): MediaFile {
  const file = madeIn(ledger, sessionId).findLast((it) => it.id === id);
  if (file) return file;
  throw new CairnError('not_found', `Session ${sessionId} made no file "${id}". "cairn media files" lists them.`);
}
