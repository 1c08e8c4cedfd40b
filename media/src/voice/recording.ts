import { CairnError } from '../../../protocol/errors.ts';
import { MAX_RECORDING_SECONDS } from '../../../protocol/recording.ts';
import { base64Of } from '../attachments/uploads.ts';
import type { Ports, Shell } from '../ports.ts';
import { listen } from './microphone.ts';
import type { Whose } from './routes.ts';
import { Take } from './take.ts';

/** How long `untilPause` waits for a first word. */
export const PATIENCE_SECONDS = 120;

export interface Progress {
  level: number;
  seconds: number;
}

interface Options {
  /** Ends it, and keeps what was heard. */
  signal: AbortSignal;
  /** It starts with the first word, and ends at a pause. */
  untilPause?: boolean;
  onProgress: (progress: Progress) => void;
}

/** At the limit on length it ends by itself. */
export async function record(shell: Shell, { signal, untilPause, onProgress }: Options): Promise<Take> {
  const take = new Take();
  const enough = new AbortController();
  const over = AbortSignal.any([signal, enough.signal]);
  let elapsed = 0;
  function hear(samples: Float32Array, rate: number): void {
    if (over.aborted) return;
    elapsed += samples.length / rate;
    take.add(samples, rate);
    if (untilPause) take.dropSilence();
    onProgress({ level: take.level, seconds: take.seconds });
    const isTurnOver = take.hasSpeech ? take.isAtPause : elapsed >= PATIENCE_SECONDS;
    if (take.seconds >= MAX_RECORDING_SECONDS || (untilPause && isTurnOver)) enough.abort();
  }
  await listen(shell, hear, over);
  return take;
}

/** A speech model makes words up for silence. */
export function requireSound(take: Take): File {
  if (!take.isDead) return take.toWav();
  throw new CairnError(
    'invalid_params',
    'The microphone gave only silence. Check that it is not muted, and that the system lets this program use it.',
  );
}

/** Empty when it holds no words. */
export async function transcribe({ client }: Ports, whose: Whose, audio: File, signal: AbortSignal): Promise<string> {
  const { text } = await client.call(
    'media/transcribe',
    { ...whose, name: audio.name, data: await base64Of(audio) },
    signal,
  );
  // Whisper names what is not speech, as in [BLANK_AUDIO] or (coughs).
  return /[\p{L}\p{N}]/u.test(text.replace(/\[.*?\]|\(.*?\)/g, '')) ? text.trim() : '';
}
