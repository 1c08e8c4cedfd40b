// Long speech: text into pieces that a provider takes, and their audio into one file.
import { CairnError } from '../../../../protocol/errors.ts';
import { headOf } from '../../text/cap.ts';
import type { Clip } from './job.ts';

/** OpenAI's limit. */
const MAX_PIECE_CHARACTERS = 4096;
const KILOBITS = {
  mpeg1: [0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320],
  mpeg2: [0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160],
};

export function piecesOf(text: string): string[] {
  const pieces: string[] = [];
  let rest = text.trim();
  while (rest.length > MAX_PIECE_CHARACTERS) {
    const head = headOf(rest, MAX_PIECE_CHARACTERS);
    const sentence = new Intl.Segmenter(undefined, { granularity: 'sentence' })
      .segment(head)
      .containing(head.length - 1);
    const end = sentence?.index || head.lastIndexOf(' ') + 1 || head.length;
    pieces.push(rest.slice(0, end).trim());
    rest = rest.slice(end).trim();
  }
  return [...pieces, rest];
}

/** A server that streams cannot know the sizes, and writes 0 or the largest. */
function partsOfWav(bytes: Buffer): { format: Buffer; samples: Buffer } | undefined {
  let format: Buffer | undefined;
  for (let at = 12; at + 8 <= bytes.length;) {
    const [name, size] = [bytes.toString('latin1', at, at + 4), bytes.readUInt32LE(at + 4)];
    if (name === 'data') return format && { format, samples: bytes.subarray(at + 8, size ? at + 8 + size : undefined) };
    const end = at + 8 + size + (size % 2);
    if (name === 'fmt ' && size >= 16) format = bytes.subarray(at, end);
    at = end;
  }
  return undefined;
}

function joinWav(files: Buffer[]): Buffer | undefined {
  const parts = files.flatMap((file) => partsOfWav(file) ?? []);
  const format = parts[0]?.format;
  if (!format || parts.length < files.length || parts.some((it) => !it.format.equals(format))) return undefined;
  const head = Buffer.concat([Buffer.from('RIFF    WAVE'), format, Buffer.from('data    ')]);
  // A piece that ends inside a sample would turn those after it into noise.
  const block = format.readUInt16LE(20) || 1;
  const whole = Buffer.concat([
    head,
    ...parts.map(({ samples: it }) => it.subarray(0, it.length - (it.length % block))),
  ]);
  whole.writeUInt32LE(whole.length - 8, 4);
  whole.writeUInt32LE(whole.length - head.length, head.length - 4);
  return whole;
}

function frameAt(bytes: Buffer, at: number): { length: number; seconds: number } | undefined {
  const header = at + 4 <= bytes.length ? bytes.readUInt32BE(at) : 0;
  const version = (header >>> 19) & 3;
  const kilobits = KILOBITS[version === 3 ? 'mpeg1' : 'mpeg2'][(header >>> 12) & 15];
  const rate = ([44_100, 48_000, 32_000][(header >>> 10) & 3] ?? 0) / ([4, 0, 2, 1][version] || Infinity);
  if (header >>> 21 !== 0x7ff || !kilobits || !rate) return undefined;
  const samples = version === 3 ? 1152 : 576;
  return { length: Math.floor((samples * kilobits * 125) / rate) + ((header >>> 9) & 1), seconds: samples / rate };
}

/** Without tags, and without the frame that states the length, at which a player would stop. */
function framesOfMp3(file: Buffer): Buffer {
  const isTagged = file.toString('latin1', 0, 3) === 'ID3';
  const start = isTagged ? 10 + file.subarray(6, 10).reduce((size, byte) => size * 128 + byte, 0) : 0;
  const statesLength = /Xing|Info|VBRI/.test(file.toString('latin1', start, start + 40));
  const hasEndTag = file.subarray(-128).toString('latin1', 0, 3) === 'TAG';
  return file.subarray(start + (statesLength ? (frameAt(file, start)?.length ?? 0) : 0), hasEndTag ? -128 : undefined);
}

const JOINS: Record<string, (files: Buffer[]) => Buffer | undefined> = {
  'audio/wav': joinWav,
  'audio/mpeg': (files) => Buffer.concat(files.map(framesOfMp3)),
  'audio/aac': (files) => Buffer.concat(files),
  'audio/pcm': (files) => Buffer.concat(files),
};

export function refuseUnjoinable(mediaType: string): void {
  if (Object.hasOwn(JOINS, mediaType)) return;
  throw new CairnError(
    'invalid_params',
    `A text of over ${MAX_PIECE_CHARACTERS} characters is spoken in pieces, and ${mediaType} cannot be joined. Use mp3, wav, aac or pcm.`,
  );
}

/** One piece stays byte for byte as it came. */
export function joinClips([first, ...rest]: [Clip, ...Clip[]]): Clip {
  if (rest.length === 0) return first;
  const { mediaType } = first;
  const bytes =
    rest.every((it) => it.mediaType === mediaType) && JOINS[mediaType]?.([first, ...rest].map((it) => it.bytes));
  if (!bytes) throw new CairnError('model_failed', 'The pieces of speech differ in format. Speak a shorter text.');
  return { mediaType, bytes };
}

/** Of WAV, MP3 and MP4. */
export function secondsOf({ mediaType, bytes }: Clip): number | undefined {
  let seconds = 0;
  if (mediaType === 'audio/wav') {
    const parts = partsOfWav(bytes);
    if (parts) seconds = parts.samples.length / parts.format.readUInt32LE(16);
  } else if (mediaType === 'audio/mpeg') {
    const frames = framesOfMp3(bytes);
    for (let at = 0, frame; (frame = frameAt(frames, at)); at += frame.length) seconds += frame.seconds;
  } else if (mediaType.endsWith('/mp4')) {
    const at = bytes.indexOf('mvhd\0');
    if (at > 0 && at + 24 <= bytes.length) seconds = bytes.readUInt32BE(at + 20) / bytes.readUInt32BE(at + 16);
  }
  return seconds > 0 && Number.isFinite(seconds) ? Number(seconds.toFixed(2)) : undefined;
}
