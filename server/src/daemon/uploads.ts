// A host on another machine cannot read this one's files. Its clients attach them by `file:` URI, and they go as bytes.
import { readFile, stat } from 'node:fs/promises';
import { basename } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Link } from '../../../protocol/client.ts';
import { CairnError, messageOf } from '../../../protocol/errors.ts';
import { NOT_TEXT, savedText } from '../../../protocol/saved-text.ts';
import type { FileReference, GivenFile } from '../../../protocol/methods/runs.ts';

/** As much as the host takes with one message. */
const MAX_MEGABYTES = 30;
/** Without it, the host would read the bytes in the workspace's `files.encoding`. */
const BOM = '\ufeff';

/** An editor's text of a file, if it has that open. */
export type OpenText = (uri: string) => string | undefined;

export function withUploads(link: Link, openText?: OpenText): Link {
  return {
    ...link,
    async request(method, params, signal) {
      if (!('attachments' in params) || !Array.isArray(params.attachments)) return link.request(method, params, signal);
      const attachments: GivenFile[] = [];
      let room = MAX_MEGABYTES * 2 ** 20;
      for (const given of params.attachments) {
        if (!String(given?.path).startsWith('file://')) attachments.push(given);
        else {
          const { name, bytes } = await read(given, room, openText);
          room -= bytes.length;
          attachments.push({ name, data: bytes.toString('base64') });
        }
      }
      return link.request(method, { ...params, attachments }, signal);
    },
  };
}

async function read(
  { path: uri, lines }: FileReference,
  room: number,
  openText?: OpenText,
): Promise<{ name: string; bytes: Buffer }> {
  const path = fileURLToPath(uri);
  const name = basename(path).slice(-200);
  try {
    const open = openText?.(uri);
    const stats = open === undefined ? await stat(path) : undefined;
    if (stats && !stats.isFile()) throw new Error('only a file can be sent');
    if ((stats?.size ?? Buffer.byteLength(open ?? '')) > room)
      throw new CairnError('too_large', `The attachments are over ${MAX_MEGABYTES} MB together. Attach fewer.`);
    if (open === undefined && !lines) return { name, bytes: await readFile(path) };
    const text = open ?? savedText(await readFile(path));
    if (text === undefined) throw new Error(`it is ${NOT_TEXT}`);
    if (!lines) return { name, bytes: Buffer.from(BOM + text) };
    const chosen = text.split(/\r\n?|\n/).slice(lines.first - 1, lines.last);
    return { name: `${name}:${lines.first}-${lines.last}`, bytes: Buffer.from(BOM + chosen.join('\n')) };
  } catch (cause) {
    if (cause instanceof CairnError) throw cause;
    const remedy = "To attach a file or folder of the host's, write @PATH in the prompt.";
    throw new CairnError('invalid_params', `Cannot upload ${path}: ${messageOf(cause)}. ${remedy}`, { cause });
  }
}
