import { CairnError } from './errors.ts';

export const MAX_AUDIO_BYTES = 25 * 2 ** 20;

export function refuseLargeAudio(name: string, size: number): void {
  if (size <= MAX_AUDIO_BYTES) return;
  const remedy = 'Split it, or compress it to MP3 or Opus.';
  throw new CairnError(
    'invalid_params',
    `${name} is over ${MAX_AUDIO_BYTES / 2 ** 20} MB, the limit for audio. ${remedy}`,
  );
}
