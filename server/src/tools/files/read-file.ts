import * as z from 'zod';
import { defineTool } from '../../agent/tool.ts';
import { headOf, tailOf } from '../../text/cap.ts';
import { fingerprint } from '../../text/fingerprint.ts';
import { readMedia } from '../../workspace/media.ts';
import { WorkspaceError, type Place, type Workspace } from '../../workspace/workspace.ts';
import { missing } from './missing.ts';

const PAGE_LINES = 2000;
const PAGE_CHARACTERS = 40_000;

/** Lines and columns count from 1. */
interface Start {
  offset: number;
  column: number;
}

/** A little more than a page from `start` on. Whatever lies before it is dropped as it passes. */
async function readFrom(
  pieces: AsyncIterable<string> | Iterable<string>,
  { offset, column }: Start,
  signal: AbortSignal,
): Promise<string> {
  let line = 1;
  let skip = column - 1;
  let text = '';
  let last = '';
  for await (const piece of pieces) {
    signal.throwIfAborted();
    last = piece.at(-1) ?? last;
    let at = 0;
    for (let end; line < offset && (end = piece.indexOf('\n', at)) >= 0; at = end + 1) line++;
    if (line < offset) continue;
    const lineEnd = piece.indexOf('\n', at);
    const skipped = Math.min(skip, (lineEnd < 0 ? piece.length : lineEnd) - at);
    skip = lineEnd < 0 ? skip - skipped : 0;
    text += tailOf(piece, piece.length - at - skipped);
    if (text.length > PAGE_CHARACTERS) break;
  }
  if (text !== '' || last === '') return text;
  const lines = last === '\n' ? line - 1 : line;
  throw new WorkspaceError(`That is past the end: the file has ${lines} ${lines === 1 ? 'line' : 'lines'}.`);
}

/** Whole lines where one fits, and how to go on. */
function page(text: string, { offset, column }: Start, limit: number): string {
  const room = headOf(text, PAGE_CHARACTERS);
  let [lines, end] = [0, 0];
  for (let next; lines < limit && (next = room.indexOf('\n', end)) >= 0; end = next + 1) lines++;
  if (end === text.length || (room === text && lines < limit)) return text;
  if (lines > 0) {
    const next = offset + lines;
    return `${room.slice(0, end)}[Lines ${offset}-${next - 1}. More follow: continue with offset ${next}.]`;
  }
  return `${room}\n[Line ${offset} is cut. Continue with offset ${offset} and column ${column + room.length}, or skip to offset ${offset + 1}.]`;
}

/** Undefined for a file that cannot be edited, though it may still be read in pieces. */
function editableText(place: Place, workspace: Workspace): Promise<string | null | undefined> {
  return workspace.readText(place).catch((error: unknown) => {
    if (error instanceof WorkspaceError) return undefined;
    throw error;
  });
}

export const readFile = defineTool({
  id: 'local:files/read_file',
  kind: 'read',
  description: `Read a text file (with the user's unsaved changes), image or PDF. Long text comes in pages of up to ${PAGE_LINES} lines.`,
  input: z.strictObject({
    path: z.string().min(1),
    offset: z.int().min(0).optional().describe('First line, from 1'),
    limit: z.int().min(1).optional().describe('Number of lines'),
    column: z.int().min(1).optional().describe('To continue a line that was cut'),
  }),
  prepare({ path, ...part }, { workspace }) {
    const { offset = 1, limit = PAGE_LINES, column = 1 } = part;
    const isAll = Object.keys(part).length === 0;
    const place = workspace.locate(path);
    const start = { offset: Math.max(1, offset), column };
    return {
      kind: 'read',
      place,
      async run({ signal }) {
        const pageOf = async (pieces: AsyncIterable<string> | Iterable<string>): Promise<string> =>
          page(await readFrom(pieces, start, signal), start, limit).replaceAll('\r\n', '\n');

        const media = await readMedia(place, signal);
        if (media) {
          const text = media.text === undefined ? undefined : await pageOf([media.text]);
          // A PDF goes once. Its later pages of text are for a model that cannot take the file itself.
          if (text !== undefined && (start.offset > 1 || column > 1)) return { text };
          return {
            text: `[${media.name}: ${media.mediaType}, ${media.bytes.length} bytes]`,
            files: [{ ...media, text }],
          };
        }

        const whole = (await editableText(place, workspace)) ?? undefined;
        const pieces = whole === undefined ? workspace.streamText(place) : [whole];
        if (!pieces) throw await missing(place, workspace.root);
        return {
          text: (await pageOf(pieces)) || '[The file is empty.]',
          seen: whole === undefined ? undefined : { path: place.path, fingerprint: fingerprint(whole) },
          data: { content: whole ?? null, ...(isAll && { output: whole ?? null }) },
        };
      },
    };
  },
});
