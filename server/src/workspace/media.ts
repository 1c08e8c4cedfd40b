// Images, PDFs, sounds and videos, known by their first bytes.
import { refuseLargeAudio } from '../../../protocol/audio-size.ts';
import { readBytes, readStart } from './disk.ts';
import { readPdf } from './pdf.ts';
import { WorkspaceError, type NewFile, type Place } from './workspace.ts';

const SNIFFED_BYTES = 1024;
const PDF = 'application/pdf';
export const MAX_IMAGE_MEGABYTES = 5;
const MAX_PDF_MEGABYTES = 20;

export function mediaTypeOf(name: string, bytes: Buffer): string | undefined {
  const start = bytes.toString('latin1', 0, SNIFFED_BYTES);
  if (start.startsWith('\x89PNG\r\n\x1A\n')) return 'image/png';
  if (start.startsWith('\xFF\xD8\xFF')) return 'image/jpeg';
  // A text may begin with these letters too, but holds no zero.
  if (/^GIF8[79]a/.test(start) && start.includes('\0')) return 'image/gif';
  if (/^RIFF.{4}WEBPVP8/s.test(start)) return 'image/webp';
  // Readers of PDFs allow other bytes ahead of the header.
  return (/\.pdf$/i.test(name) ? /%PDF-\d/ : /^%PDF-\d/).test(start) ? PDF : undefined;
}

/** Of a sound or a video. WebM and MP4 hold either, so there the name decides, or else `likely`. */
export function recordingTypeOf(name: string, bytes: Buffer, likely: 'audio' | 'video' = 'audio'): string | undefined {
  const start = bytes.toString('latin1', 0, SNIFFED_BYTES);
  const kind = /\.(m4a|weba)$/i.test(name) ? 'audio' : likely;
  if (/^RIFF.{4}WAVE/s.test(start)) return 'audio/wav';
  if (start.startsWith('OggS\0')) return 'audio/ogg';
  if (start.startsWith('fLaC') && start.includes('\0')) return 'audio/flac';
  if (start.startsWith('\x1AE\xDF\xA3')) return `${kind}/webm`;
  if (start.startsWith('\0') && /^.{4}ftyp(?!avi|hei|mif)/s.test(start))
    return start.startsWith('M4A', 8) ? 'audio/mp4' : `${kind}/mp4`;
  if (/^\xFF[\xF0\xF1\xF8\xF9]/.test(start)) return 'audio/aac';
  // Layer III alone: a frame of Layer I starts as UTF-16 text does.
  const isTagged = start.startsWith('ID3') && bytes[4] === 0;
  return isTagged || /^\xFF[\xE2\xE3\xF2\xF3\xFA\xFB]/.test(start) ? 'audio/mpeg' : undefined;
}

/** Node skips whatever is not base64, which would give other bytes than were meant. */
export function decodeUpload(name: string, data: string): Buffer {
  const bytes = Buffer.from(data, 'base64');
  if (bytes.toString('base64').replaceAll('=', '') === data.replaceAll(/[\s=]/g, '')) return bytes;
  throw new WorkspaceError(`The data of ${name} is not base64. Encode the file's bytes, with no "data:" in front.`);
}

function refuseLarge(name: string, mediaType: string, size: number): void {
  const [limit, what, remedy] =
    mediaType === PDF
      ? [MAX_PDF_MEGABYTES, 'a PDF', 'Split it, or convert it to text.']
      : [MAX_IMAGE_MEGABYTES, 'an image', 'Scale it down.'];
  if (size > limit * 2 ** 20) throw new WorkspaceError(`${name} is over ${limit} MB, the limit for ${what}. ${remedy}`);
}

/** Undefined when the bytes are no image or PDF. */
export async function asMedia(name: string, bytes: Buffer, signal: AbortSignal): Promise<NewFile | undefined> {
  const mediaType = mediaTypeOf(name, bytes);
  if (!mediaType) return undefined;
  refuseLarge(name, mediaType, bytes.length);
  return { name, mediaType, bytes, ...(mediaType === PDF && { text: await readPdf(name, bytes, signal) }) };
}

/** Undefined when the file is missing, or is no image or PDF. */
export async function readMedia(place: Place, signal: AbortSignal): Promise<NewFile | undefined> {
  const file = readStart(place, SNIFFED_BYTES);
  const mediaType = file && mediaTypeOf(place.label, file.start);
  if (!mediaType) return undefined;
  refuseLarge(place.label, mediaType, file.size);
  const bytes = readBytes(place);
  return bytes && asMedia(place.label, bytes, signal);
}

/** Undefined when the bytes are no sound. */
export function asAudio(name: string, bytes: Buffer): NewFile | undefined {
  const mediaType = recordingTypeOf(name, bytes);
  if (!mediaType) return undefined;
  refuseLargeAudio(name, bytes.length);
  return { name, mediaType, bytes };
}

/** Undefined when the file is missing, or is no sound. */
export function readAudio(place: Place): NewFile | undefined {
  const file = readStart(place, SNIFFED_BYTES);
  if (!file || !recordingTypeOf(place.label, file.start)) return undefined;
  refuseLargeAudio(place.label, file.size);
  const bytes = readBytes(place);
  return bytes && asAudio(place.label, bytes);
}

/** What a tool gave is kept for the user even when no model can take it: a sound, a video, or an image that is too large. */
export async function asResult(
  name: string,
  bytes: Buffer,
  stated: string,
  signal: AbortSignal,
): Promise<NewFile | undefined> {
  const found = mediaTypeOf(name, bytes);
  if (found === PDF) return asMedia(name, bytes, signal);
  const [isRecording, kind] = /^(audio|video)\/[\w.+-]+$/.exec(stated) ?? [];
  const mediaType = found ?? recordingTypeOf(name, bytes, kind === 'audio' ? kind : 'video') ?? isRecording;
  return mediaType ? { name, mediaType, bytes } : undefined;
}
