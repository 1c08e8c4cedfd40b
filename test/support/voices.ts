// Sound for a microphone to hear, and a provider's answers that check it and that a browser can play.
import assert from 'node:assert/strict';
import { launchBrowser } from './browser.ts';

/** 16-bit WAV: a vowel in syllables for `seconds`, and then silence. */
export function utterance(seconds, silence = 0, rate = 44_100, channels = 1) {
  const samples = Int16Array.from({ length: Math.round((seconds + silence) * rate) * channels }, (_, at) => {
    const time = Math.floor(at / channels) / rate;
    const phase = 2 * Math.PI * 140 * time + 6 * Math.sin(9 * time);
    const vowel = [1, 2, 3, 5, 8].reduce((sum, harmonic) => sum + Math.sin(harmonic * phase), 0);
    return time < seconds ? vowel * 3000 * Math.sin(4 * Math.PI * time) ** 2 : 0;
  });
  const head = Buffer.from(`RIFF....WAVEfmt ${'.'.repeat(20)}data....`);
  const size = samples.byteLength;
  const fields = [16, 1 | (channels << 16), rate, rate * channels * 2, (channels * 2) | (16 << 16)];
  for (const [at, value] of fields.entries()) head.writeUInt32LE(value, 16 + at * 4);
  head.writeUInt32LE(size + 36, 4);
  head.writeUInt32LE(size, 40);
  return Buffer.concat([head, Buffer.from(samples.buffer)]);
}

/** It gives each transcript in turn, and only for 16 kHz mono WAV with a voice in it. `seconds` has each one's length. */
export function listener(...transcripts) {
  const seconds = [];
  async function hear({ file }) {
    const bytes = Buffer.from(await file.arrayBuffer());
    assert.deepEqual([bytes.readUInt16LE(22), bytes.readUInt32LE(24)], [1, 16_000]);
    assert.equal(bytes.readUInt32LE(40), bytes.length - 44);
    const samples = new Int16Array(bytes.buffer.slice(44));
    assert.ok(samples.filter((it) => Math.abs(it) > 500).length > 500, 'There is no voice in it.');
    seconds.push(samples.length / 16_000);
    const next = transcripts.shift() ?? '';
    return typeof next === 'string' ? { text: next } : next;
  }
  return Object.assign(hear, { seconds });
}

export const spokenBy = ({ requests }) =>
  requests.filter(({ route }) => route === 'POST /audio/speech').map(({ fields }) => fields.input);

/** Chromium that reaches only loopback, and whose microphone plays this file from its start each time it is opened. */
export function launchWithMicrophone(path) {
  return launchBrowser(
    '--use-fake-device-for-media-stream',
    '--use-fake-ui-for-media-stream',
    `--use-file-for-fake-audio-capture=${path}%noloop`,
  );
}
