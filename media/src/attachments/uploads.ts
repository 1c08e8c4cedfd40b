// Files that wait in the composer, and their bytes on the wire.
import { refuseLargeAudio } from '../../../protocol/audio-size.ts';
import { CairnError } from '../../../protocol/errors.ts';
import type { GivenFile } from '../../../protocol/methods/runs.ts';
import { fileSize } from '../text.ts';

// The host's limits. They are checked here too, since a frame far past them would cost the shell its connection.
export const MAX_FILES = 50;
const MAX_TOTAL_BYTES = 30 * 2 ** 20;

export function checkLimits(files: File[]): void {
  for (const { name, type, size } of files) if (type.startsWith('audio/')) refuseLargeAudio(name, size);
  if (files.length > MAX_FILES) {
    throw new CairnError('too_large', `A message may have ${MAX_FILES} files, and this would make ${files.length}.`);
  }
  const total = files.reduce((sum, { size }) => sum + size, 0);
  if (total > MAX_TOTAL_BYTES) {
    throw new CairnError(
      'too_large',
      `A message may have ${fileSize(MAX_TOTAL_BYTES)} of files, and this would make ${fileSize(total)}. Attach less.`,
    );
  }
}

/** A copy in memory, since a browser refuses to read a file that has changed since it was chosen. */
export async function snapshot(file: File): Promise<File> {
  try {
    return new File([await file.arrayBuffer()], file.name, { type: file.type });
  } catch (cause) {
    throw new CairnError('invalid_params', `${file.name} cannot be read. Attach files, not folders.`, { cause });
  }
}

export async function encode(file: File): Promise<GivenFile> {
  return { name: file.name, data: await base64Of(file) };
}

export async function base64Of(file: Blob): Promise<string> {
  const reader = new FileReader();
  await new Promise((resolve, reject) => {
    reader.addEventListener('load', resolve);
    reader.addEventListener('error', () => reject(reader.error));
    reader.readAsDataURL(file);
  });
  const url = typeof reader.result === 'string' ? reader.result : '';
  return file.size > 0 ? url.slice(url.lastIndexOf(',') + 1) : '';
}

export function decode(base64: string, type?: string): Blob {
  return new Blob([bytesOf(base64)], { type });
}

export function bytesOf(base64: string): Uint8Array<ArrayBuffer> {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return bytes;
}
