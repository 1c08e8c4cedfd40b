// Speech that was made lately: a file for each piece in the home, with its media type on the first line.
import { randomUUID } from 'node:crypto';
import { mkdir, readdir, readFile, rename, rm, stat, utimes, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fingerprint } from '../../text/fingerprint.ts';
import type { Clip, Job } from './job.ts';

const MAX_BYTES = 100 * 2 ** 20;
const MAX_FILES = 1000;

const folderIn = (home: string): string => join(home, 'media', 'speech');

/** `key` holds all that the audio depends on. */
export async function cached(
  { parts }: Job,
  key: unknown,
  make: () => Promise<Clip>,
): Promise<Clip & { cached: boolean }> {
  const folder = folderIn(parts.home);
  const path = join(folder, fingerprint(JSON.stringify(key)));
  const kept = await readFile(path).catch(() => Buffer.alloc(0));
  const lineEnd = kept.indexOf('\n');
  if (lineEnd > 0) {
    await utimes(path, new Date(), new Date()).catch(() => {}); // Another request may have just dropped it.
    return { mediaType: kept.toString('latin1', 0, lineEnd), bytes: kept.subarray(lineEnd + 1), cached: true };
  }
  const clip = await make();
  await keep(folder, path, clip).catch((error: unknown) => parts.log.error('Speech could not be cached', error));
  return { ...clip, cached: false };
}

async function keep(folder: string, path: string, { mediaType, bytes }: Clip): Promise<void> {
  await mkdir(folder, { recursive: true, mode: 0o700 });
  const temporary = `${path}.${randomUUID()}`;
  await writeFile(temporary, [`${mediaType}\n`, bytes]);
  await rename(temporary, path);
  const files = await Promise.all(
    (await readdir(folder)).map(async (name) => {
      const { size = 0, mtimeMs = Infinity } = (await stat(join(folder, name)).catch(() => undefined)) ?? {};
      return { name, size, mtimeMs };
    }),
  );
  let total = 0;
  for (const [index, { name, size }] of files.toSorted((a, b) => b.mtimeMs - a.mtimeMs).entries())
    if ((total += size) > MAX_BYTES || index >= MAX_FILES) await rm(join(folder, name), { force: true });
}

/** For when a voice's name may have come to mean another voice. */
export function forgetSpeech(home: string): Promise<void> {
  return rm(folderIn(home), { recursive: true, force: true });
}
