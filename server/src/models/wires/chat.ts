// OpenAI's chat completions, which most servers speak, each in its own way.
import type { IncomingMessage } from 'node:http';
import { createParser } from 'eventsource-parser';
import * as z from 'zod';
import { mergeOptions } from '../../config/policies.ts';
import { parseJson } from '../../text/json.ts';
import { BodyWriter } from '../body.ts';
import { MAX_REPLY_CHARACTERS, type Wire, type WireOptions } from '../draft.ts';
import { Failure } from '../failure.ts';
import { isPdf, type Content } from '../files.ts';
import { textOf, type ReplyPart, type ToolSpec } from '../model.ts';
import { refusal } from '../refusal.ts';
import { readBody } from '../server.ts';
import { mediaAfter, systemMessage, Transcript, withBreakpoints, type Turn } from '../transcript.ts';
import { ChatReader } from './chat-reader.ts';

const MISTRAL = /(mi[sx]|code|dev|magi|mini|pix)s?tral/i;
const Markable = z.looseObject({ content: z.union([z.string(), z.array(z.looseObject({ type: z.string() }))]) });

export function chatWire({ server, origin, modelId }: WireOptions): Wire {
  const writer = new BodyWriter();
  const transcript = new Transcript(origin, (turn, previous) =>
    encode(turn, previous, MISTRAL.test(modelId)).map((message) => JSON.stringify(message)),
  );
  // OpenRouter's name for Claude, which caches only where it is told to.
  const marksCache = modelId.startsWith('anthropic/');
  return async (request, draft, signal) => {
    const { settings, tools, extras: { json_schema, stop, oneCall, ...sampling } = {} } = request;
    const { temperature, top_p, top_k, reasoning_effort, max_tokens } = settings;
    const jsonMode = settings.format === 'json' ? { type: 'json_object' } : undefined;
    const fields = {
      model: modelId,
      stream: true,
      stream_options: { include_usage: true },
      temperature,
      top_p,
      top_k,
      reasoning_effort,
      max_tokens,
      ...sampling,
      stop,
      parallel_tool_calls: oneCall && tools.length > 0 ? false : undefined,
      tool_choice: request.mustCall && request.tools.length > 0 ? 'required' : undefined,
      response_format: json_schema ? { type: 'json_schema', json_schema } : jsonMode,
      tools: functionTools(tools),
    };
    const [system, history] = [systemMessage(request.system), transcript.of(request)];
    const messages = marksCache
      ? [
          ...system.map(markCache),
          ...withBreakpoints(history, (entry) => entry.startsWith('{"role":"assistant"'), markCache),
        ]
      : system.concat(history);
    const body = writer.write(mergeOptions(fields, settings.provider_options), messages);
    const reader = new ChatReader(draft);
    const sawDone = await readEvents(await server.send('/chat/completions', { body, signal }), reader);
    reader.end(sawDone);
  };
}

export function functionTools(tools: readonly ToolSpec[]): object[] | undefined {
  if (tools.length === 0) return undefined;
  return tools.map(({ name, description, inputSchema: parameters, strict }) => ({
    type: 'function',
    function: { name, description, parameters, strict },
  }));
}

function markCache(entry: string): string {
  const { data: message } = Markable.safeParse(JSON.parse(entry));
  if (!message) return entry;
  const content = Array.isArray(message.content) ? message.content : [{ type: 'text', text: message.content }];
  Object.assign(content.findLast(({ type }) => type === 'text') ?? {}, { cache_control: { type: 'ephemeral' } });
  return JSON.stringify({ ...message, content });
}

function encode(turn: Turn, previous: Turn['role'] | undefined, isMistral: boolean): object[] {
  if (turn.role === 'assistant') return [encodeReply(turn)];
  if (turn.role === 'tool') {
    return [
      ...turn.results.map(({ id, text }) => ({ role: 'tool', tool_call_id: id, content: text })),
      ...mediaAfter(turn.results).flatMap((shown) => encode(shown, 'tool', isMistral)),
    ];
  }
  // Mistral refuses a user's message straight after a result.
  const bridge = isMistral && previous === 'tool' ? [{ role: 'assistant', content: 'I have the results.' }] : [];
  return [...bridge, { role: 'user', content: encodeContent(turn) }];
}

function encodeContent({ text, media }: Content): string | object[] {
  if (media.length === 0) return text;
  const files = media.map((file) => {
    const url = `data:${file.mediaType};base64,${file.base64}`;
    return isPdf(file)
      ? { type: 'file', file: { filename: file.name, file_data: url } }
      : { type: 'image_url', image_url: { url } };
  });
  return [...files, { type: 'text', text }];
}

function encodeReply(turn: { parts: ReplyPart[] }): object {
  const text = textOf(turn, 'text');
  const reasoning = textOf(turn, 'reasoning');
  // Reasoning goes back in the field that it came in.
  const { field, details } = turn.parts.find(({ type }) => type === 'reasoning')?.metadata?.['chat'] ?? {};
  const calls = turn.parts
    .filter((part) => part.type === 'call')
    .map(({ id, name, arguments: input, metadata }) => ({
      id,
      type: 'function',
      function: { name, arguments: input },
      ...metadata?.['chat'],
    }));
  return {
    role: 'assistant',
    content: field === 'content' ? `<think>${reasoning}</think>${text}` : text || null,
    ...(reasoning && field !== 'content' && { [field === 'reasoning' ? field : 'reasoning_content']: reasoning }),
    reasoning_details: details,
    tool_calls: calls.length > 0 ? calls : undefined,
  };
}

/** How long a finished reply waits for its usage and [DONE]. */
const LAST_WORDS_MS = 2000;

/** Resolves with whether the server marked the end. */
async function readEvents(response: IncomingMessage, reader: ChatReader): Promise<boolean> {
  let isDone = false;
  /** The body, for as long as it holds no event: some servers answer a streaming request with plain JSON. */
  let plain: string | undefined = '';
  const parser = createParser({
    maxBufferSize: MAX_REPLY_CHARACTERS,
    onEvent({ event, data }) {
      plain = undefined;
      isDone ||= data.trim() === '[DONE]';
      if (isDone || !data.trim()) return;
      if (event === 'error') throw refusal(parseJson(data) ?? data);
      if (event !== 'ping') reader.read(parseJson(data));
    },
    onError({ type, field, value = '' }) {
      if (type === 'max-buffer-size-exceeded') throw new Failure('final', 'An event is over the limit of 16 MB.');
      // llama.cpp reports a failure in a field of its own.
      if (field === 'error') throw refusal(parseJson(value) ?? value);
    },
  });
  let lastWords: NodeJS.Timeout | undefined;
  let isWhole = false;
  try {
    await readBody(response, (text) => {
      if (plain !== undefined && plain.length < MAX_REPLY_CHARACTERS) plain += text;
      isWhole = false;
      parser.feed(text);
      isWhole = reader.isFinished;
      if (isWhole)
        lastWords ??= setTimeout(() => (isWhole ? response.destroy() : (lastWords = undefined)), LAST_WORDS_MS);
      return isDone;
    });
  } catch (error) {
    // A whole reply is not asked for again because its stream ended badly.
    if (isWhole) return false;
    throw error;
  } finally {
    clearTimeout(lastWords);
  }
  parser.feed('\n\n');
  if (plain === undefined || /^\s*(:|$)/.test(plain)) return isDone;

  const whole = parseJson(plain);
  if (whole === undefined) throw new Failure('final', 'The answer is not a chat completion. Check base_url.');
  reader.read(whole);
  return false;
}
