// From the blocks of an ACP prompt to a message with attachments.
import { basename } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import type { ContentBlock } from '@agentclientprotocol/sdk';
import { CairnError } from '../../../../protocol/errors.ts';
import type { GivenFile, Lines } from '../../../../protocol/methods/runs.ts';

/** Without it, the host would read the bytes in the workspace's `files.encoding`. */
const BOM = '\ufeff';
const MAX_NAME_CHARACTERS = 255;

export interface Message {
  text: string;
  attachments: GivenFile[];
}

/** A selection, as in #L10, #L10:20 or #L10-L20. */
function linesOf({ hash }: URL): Lines | undefined {
  const [, first, last = first] = /^#L([1-9]\d*)(?:[:-]L?([1-9]\d*))?$/.exec(hash) ?? [];
  return first ? { first: Number(first), last: Number(last) } : undefined;
}

function fileOf(uri: string): { path: string; lines?: Lines } | undefined {
  const url = URL.parse(uri);
  try {
    return url?.protocol === 'file:' ? { path: fileURLToPath(url), lines: linesOf(url) } : undefined;
  } catch {
    throw new CairnError('invalid_params', `${uri.slice(0, MAX_NAME_CHARACTERS)} names no file of this machine.`);
  }
}

/** The whole path, so that the model can go on to edit the file. */
function nameOf(uri: string): string {
  const file = fileOf(uri);
  const name = file ? file.path + (file.lines ? `:${file.lines.first}-${file.lines.last}` : '') : uri;
  return name.slice(-MAX_NAME_CHARACTERS).toWellFormed() || 'attachment';
}

function partOf(block: ContentBlock): { text: string; file?: GivenFile } {
  switch (block.type) {
    case 'text':
      return { text: block.text };
    case 'image':
      return {
        text: '',
        file: { name: block.uri && fileOf(block.uri) ? nameOf(block.uri) : 'image', data: block.data },
      };
    case 'resource_link': {
      const file = fileOf(block.uri);
      return { text: file ? block.name : `[${block.name}](${block.uri})`, file };
    }
    case 'resource': {
      const { resource } = block;
      const name = nameOf(resource.uri);
      const data = 'blob' in resource ? resource.blob : Buffer.from(BOM + resource.text).toString('base64');
      return { text: basename(name), file: { name, data } };
    }
    case 'audio':
      throw new CairnError('invalid_params', 'Cairn takes no audio. Send text, images or files.');
  }
}

/** A remote host's client uploads the files that are named by URI. */
export function readPrompt(blocks: ContentBlock[], isRemote = false): Message {
  const parts = blocks.map(partOf);
  const attachments = parts
    .flatMap(({ file }) => file ?? [])
    .map((file) => (isRemote && 'path' in file ? { ...file, path: pathToFileURL(file.path).href } : file));
  // An editor cuts a sentence into blocks at each mention.
  const text = parts
    .map((part) => part.text)
    .filter(Boolean)
    .reduce(
      (all, next) => (/\S$/.test(all.slice(-1)) && /^[\p{L}\p{N}[]/u.test(next) ? `${all} ${next}` : all + next),
      '',
    );
  return { text: text.trim() || attachments.length === 0 ? text : 'See what is attached.', attachments };
}
