import { createReadStream } from 'node:fs';
import { CairnError, messageOf } from '../../../protocol/errors.ts';
import { NOT_TEXT, savedText } from '../../../protocol/saved-text.ts';

/** A file's bytes, or with none or with -, those of stdin. */
export async function readImport(file: string | undefined, checkSize: (bytes: number) => void): Promise<Buffer> {
  if (file === undefined && process.stdin.isTTY)
    throw new CairnError('invalid_params', 'Name the file to import, or pipe it in.');
  const path = file === '-' ? undefined : file;
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    const stream: AsyncIterable<Buffer> = path === undefined ? process.stdin : createReadStream(path);
    for await (const chunk of stream) {
      checkSize((size += chunk.length));
      chunks.push(chunk);
    }
  } catch (cause) {
    if (cause instanceof CairnError) throw cause;
    throw new CairnError('not_found', `Cannot read ${path ?? 'stdin'}: ${messageOf(cause)}.`, { cause });
  }
  return Buffer.concat(chunks);
}

export function decode(bytes: Uint8Array, name: string): string {
  const text = savedText(bytes);
  if (text === undefined) throw new CairnError('invalid_params', `${name} is ${NOT_TEXT}.`);
  return text;
}

/** A file's text, or with -, that of stdin. */
export async function readText(file: string, megabytes = 1): Promise<string> {
  const name = file === '-' ? 'What was piped in' : file;
  const bytes = await readImport(file, (size) => {
    if (size > megabytes * 2 ** 20) throw new CairnError('too_large', `${name} is over ${megabytes} MB. Give less.`);
  });
  return decode(bytes, name);
}
