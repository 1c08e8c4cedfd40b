// What a recorder writes: 16-bit WAV of any rate, or bare 16-bit samples in mono at 16 kHz.

/** Whole 16-bit little-endian samples, in mono. */
export type Hear = (samples: Buffer, rate: number) => void;

interface Format {
  rate: number;
  channels: number;
  bits: number;
  /** Where the samples begin. */
  start: number;
}

const MAX_HEADER_BYTES = 65_536;

/** Gives the function that takes each chunk of the output. */
export function readPcm(hear: Hear, refuse: (reason: string) => void): (chunk: Buffer) => void {
  let format: Format | undefined;
  let rest: Buffer = Buffer.alloc(0);
  return (chunk) => {
    rest = Buffer.concat([rest, chunk]);
    if (!format) {
      const found = formatOf(rest);
      if (!found && rest.length < MAX_HEADER_BYTES) return;
      if (found?.bits !== 16 || found.channels < 1 || found.rate < 8000) {
        refuse('Its WAV is not 16-bit PCM at 8 kHz or more.');
        return;
      }
      format = found;
      rest = rest.subarray(format.start);
    }
    const { channels, rate } = format;
    const count = Math.floor(rest.length / (2 * channels));
    const mono = Buffer.alloc(count * 2);
    for (let at = 0; at < count; at++) {
      let sum = 0;
      for (let channel = 0; channel < channels; channel++) sum += rest.readInt16LE((at * channels + channel) * 2);
      mono.writeInt16LE(Math.trunc(sum / channels), at * 2);
    }
    rest = rest.subarray(count * channels * 2);
    if (count > 0) hear(mono, rate);
  };
}

/** Undefined until enough has come to tell. */
function formatOf(bytes: Buffer): Format | undefined {
  if (bytes.length < 4) return undefined;
  if (bytes.toString('latin1', 0, 4) !== 'RIFF') return { rate: 16_000, channels: 1, bits: 16, start: 0 };
  let found = { rate: 0, channels: 0, bits: 0 };
  for (let at = 12; at + 8 <= bytes.length;) {
    const [name, size] = [bytes.toString('latin1', at, at + 4), bytes.readUInt32LE(at + 4)];
    if (name === 'data') return { ...found, start: at + 8 };
    if (name === 'fmt ' && at + 24 <= bytes.length)
      found = {
        channels: bytes.readUInt16LE(at + 10),
        rate: bytes.readUInt32LE(at + 12),
        bits: bytes.readUInt16LE(at + 22),
      };
    at += 8 + size + (size % 2);
  }
  return undefined;
}
