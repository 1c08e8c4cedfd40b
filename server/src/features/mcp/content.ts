// What a server gives, as text and files for a model. Bytes never go as base64 text.
import { isDeepStrictEqual } from 'node:util';
import type { CallToolResult, ContentBlock } from '@modelcontextprotocol/client';
import * as z from 'zod';
import type { ToolOutput } from '../../agent/tool.ts';
import { asResult } from '../../workspace/media.ts';
import { WorkspaceError, type NewFile } from '../../workspace/workspace.ts';

const MAX_FILES = 10;
/** A shorter one may well be a word that happens to be valid base64. */
const MIN_BASE64_CHARACTERS = 16;

const URL_ELICITATION_REQUIRED = -32042;
const VisitsNeeded = z.object({
  code: z.literal(URL_ELICITATION_REQUIRED),
  data: z.object({ elicitations: z.array(z.object({ message: z.string(), url: z.string() })).min(1) }),
});

export interface Content {
  texts: string[];
  files: NewFile[];
}

function bytesIn(block: ContentBlock): { data: string; mimeType?: string; uri?: string } | undefined {
  if (block.type === 'image' || block.type === 'audio') return block;
  if (block.type === 'resource' && 'blob' in block.resource) return { ...block.resource, data: block.resource.blob };
  return undefined;
}

export async function contentOf(blocks: ContentBlock[], signal: AbortSignal): Promise<Content> {
  const { texts, files }: Content = { texts: [], files: [] };
  for (const block of blocks) {
    if (block.type === 'text') texts.push(block.text);
    if (block.type === 'resource_link')
      texts.push(`[Resource ${block.uri}: ${[block.name, block.description].filter(Boolean).join('. ')}]`);
    if (block.type === 'resource' && 'text' in block.resource) texts.push(block.resource.text);
    const given = bytesIn(block);
    if (!given) continue;
    const { mimeType = 'application/octet-stream', uri: name = `${block.type}-${files.length + 1}` } = given;
    const bytes = Buffer.from(given.data, 'base64');
    try {
      if (files.length === MAX_FILES) throw new WorkspaceError(`${name} is one more than ${MAX_FILES} files.`);
      const file = await asResult(name, bytes, mimeType, signal);
      if (file) files.push(file);
      else if (/^text\/|[/+](json|xml)\b/.test(mimeType)) texts.push(new TextDecoder().decode(bytes));
      else texts.push(`[Left out: ${name} is ${bytes.length} bytes of ${mimeType}, which a model cannot read.]`);
    } catch (error) {
      if (!(error instanceof WorkspaceError)) throw error;
      texts.push(`[Left out: ${error.message}]`);
    }
  }
  return { texts, files };
}

export async function outputOf(result: CallToolResult, signal: AbortSignal): Promise<ToolOutput> {
  const { content, structuredContent, isError } = result;
  const { texts, files } = await contentOf(content, signal);
  if (structuredContent !== undefined && !texts.some((text) => repeats(text, structuredContent))) {
    const encoded = new Set(content.map((block) => bytesIn(block)?.data));
    const isBytes = (it: unknown): boolean =>
      typeof it === 'string' && it.length >= MIN_BASE64_CHARACTERS && encoded.has(it.replace(/^data:[^,]*,/, ''));
    texts.push(JSON.stringify(structuredContent, (_, value: unknown) => (isBytes(value) ? '[the file]' : value)));
  }
  const text = texts.join('\n') || (files.length > 0 ? files.map(({ name }) => name).join(', ') : '(No output)');
  const data = structuredContent === undefined ? undefined : { json: structuredContent };
  return { text, data, files: files.length > 0 ? files : undefined, failed: isError };
}

/** A server may refuse a call until the user has been to a page, which only the error's data names. */
export function pagesToVisit(error: unknown): CallToolResult {
  const pages = VisitsNeeded.safeParse(error).data?.data.elicitations.map(({ message, url }) => `${message} ${url}`);
  if (!pages) throw error;
  const lead = 'Not run: the server first needs the user to open this in their own browser. Call again once they have.';
  return { isError: true, content: [{ type: 'text', text: [lead, ...pages].join('\n') }] };
}

/** For older clients, a server sends the same as text too: as JSON, or as the one value in it. */
function repeats(text: string, structured: unknown): boolean {
  if (isDeepStrictEqual(Object.values(Object(structured)), [text])) return true;
  try {
    return isDeepStrictEqual(JSON.parse(text), structured);
  } catch {
    return false;
  }
}
