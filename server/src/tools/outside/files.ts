// The files that a lent tool or a plugin's gives with its result.
import { isUtf8 } from 'node:buffer';
import { MAX_RESULT_FILES, MAX_RESULT_MEGABYTES, type ResultFile } from '../../../../protocol/methods/tools.ts';
import type { ToolOutput } from '../../agent/tool.ts';
import { asResult } from '../../workspace/media.ts';
import { WorkspaceError, type NewFile } from '../../workspace/workspace.ts';

/** A model is given all of a text file. */
const MAX_TEXT_KILOBYTES = 50;
const TEXTUAL = /^text\/|[/+](json|xml|yaml)$/;
const MEDIA_TYPE = /^[\w.+-]+\/[\w.+-]+$/;
/** A provider would refuse the whole request for bytes that are not what these say. */
const READ_BY_MODELS = /^(text|image)\/|^application\/pdf$/;

async function fileOf({ name, mediaType = '' }: ResultFile, bytes: Buffer, signal: AbortSignal): Promise<NewFile> {
  const media = await asResult(name, bytes, mediaType, signal);
  if (media) return media;
  const type = mediaType.replace(/;.*/s, '').trim().toLowerCase();
  const isText = (!type || TEXTUAL.test(type)) && isUtf8(bytes) && !bytes.includes(0);
  if (isText && bytes.length <= MAX_TEXT_KILOBYTES * 1024) return { name, mediaType: 'text/plain', bytes };
  const isKept = MEDIA_TYPE.test(type) && !READ_BY_MODELS.test(type);
  return { name, mediaType: isKept ? type : 'application/octet-stream', bytes };
}

/** The call has had its effects, so a file that cannot be kept does not fail it. */
export async function withFiles(output: ToolOutput, given: ResultFile[], signal: AbortSignal): Promise<ToolOutput> {
  const files: NewFile[] = [];
  const notes: string[] = [];
  let room = MAX_RESULT_MEGABYTES * 2 ** 20;
  for (const file of given.slice(0, MAX_RESULT_FILES)) {
    const bytes = Buffer.from(file.data, 'base64');
    try {
      if (bytes.length > room)
        throw new WorkspaceError(`${file.name} is past the ${MAX_RESULT_MEGABYTES} MB that a call's files may have.`);
      files.push(await fileOf(file, bytes, signal));
      room -= bytes.length;
    } catch (error) {
      if (!(error instanceof WorkspaceError)) throw error;
      notes.push(`[Left out: ${error.message}]`);
    }
  }
  if (given.length > MAX_RESULT_FILES) notes.push(`[Left out: the files past the first ${MAX_RESULT_FILES}.]`);
  return { ...output, text: [output.text, ...notes].join('\n'), files: files.length > 0 ? files : undefined };
}
