// A message's files, as one model gets them.
import { MAX_IMAGE_MEGABYTES } from '../workspace/media.ts';
import type { WireRequest } from './draft.ts';
import type { Message, StoredFile } from './model.ts';

/** An image or a PDF that goes as it is. */
export interface Media {
  name: string;
  mediaType: string;
  base64: string;
}

export interface Content {
  text: string;
  media: Media[];
}

export function isPdf({ mediaType }: { mediaType: string }): boolean {
  return mediaType === 'application/pdf';
}

export function isMedia(file: StoredFile): boolean {
  // A tool may have made a larger one, for which a provider would refuse the whole request.
  return isPdf(file) || (file.mediaType.startsWith('image/') && file.size <= MAX_IMAGE_MEGABYTES * 2 ** 20);
}

/** Such as a tool's recording. It is kept for the user, and a model is only told of it, or given its transcript. */
export function isOpaque(file: StoredFile): boolean {
  return !isMedia(file) && !file.mediaType.startsWith('text/');
}

export function mediaIn(messages: readonly Message[]): StoredFile[] {
  return messages.flatMap((message) => (message.role === 'assistant' ? [] : (message.files?.filter(isMedia) ?? [])));
}

export function contentOf({ text, files = [] }: { text: string; files?: StoredFile[] }, request: WireRequest): Content {
  const pieces = text.trim() ? [text] : [];
  const media: Media[] = [];
  for (const file of files) {
    const { name, mediaType, blob } = file;
    if (isMedia(file) && !request.withheld.has(blob)) {
      media.push({ name, mediaType, base64: request.readBlob(blob).toString('base64') });
      pieces.push(`[Attached: ${JSON.stringify(name)}]`);
    } else pieces.push(inWords(file, request));
  }
  return { text: pieces.join('\n\n').toWellFormed(), media };
}

function inWords(file: StoredFile, request: WireRequest): string {
  const name = JSON.stringify(file.name);
  if (isOpaque(file) && file.text)
    return `<transcript of=${name}>\n${request.readBlob(file.text).toString() || '[No words were heard.]'}\n</transcript>`;
  if (isOpaque(file))
    return `[The file ${name}, ${file.size} bytes of ${file.mediaType}, is kept for the user. You cannot read it.]`;
  const blob = isMedia(file) ? file.text : file.blob;
  const text = blob ? request.readBlob(blob).toString() : '';
  if (!isMedia(file) || text.trim()) return `<file name=${name}>\n${text}${text.endsWith('\n') ? '' : '\n'}</file>`;
  return isPdf(file)
    ? `[The PDF ${name} is left out: you cannot be shown it, and it has no text.]`
    : `[The image ${name} is left out: you cannot be shown it.]`;
}
