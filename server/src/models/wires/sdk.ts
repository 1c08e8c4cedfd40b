// OpenAI's Responses, Anthropic's and Google's formats, through the AI SDK's providers.
import { Readable } from 'node:stream';
import type {
  JSONObject,
  LanguageModelV4,
  LanguageModelV4CallOptions,
  LanguageModelV4FilePart,
  LanguageModelV4Message,
  LanguageModelV4ToolResultPart,
  SharedV4ProviderOptions,
} from '@ai-sdk/provider';
import * as z from 'zod';
import { mergeOptions } from '../../config/policies.ts';
import { parseJson } from '../../text/json.ts';
import { leaveOut, type Wire, type WireOptions } from '../draft.ts';
import type { Media } from '../files.ts';
import type { Extras, ReplyPart } from '../model.ts';
import type { Server } from '../server.ts';
import { Transcript, withBreakpoints, type Result, type Turn } from '../transcript.ts';
import { readSdkStream } from './sdk-reader.ts';

const BREAKPOINT = { anthropic: { cacheControl: { type: 'ephemeral' } } };
/** After a reply's last event, for any counts that follow it. */
const GRACE_MS = 250;
const THINKING_GEMINI = /gemini-(2\.5|[3-9])/;

const ProviderOptions: z.ZodType<Record<string, JSONObject> | undefined> = z
  .record(z.string(), z.record(z.string(), z.json()))
  .optional();

const Body = z.record(z.string(), z.unknown());

interface Maker {
  create: (access: { baseURL: string; apiKey: string; fetch: typeof fetch }) => (modelId: string) => LanguageModelV4;
  providerOptions?: SharedV4ProviderOptions;
}

export async function sdkWire({ server, origin, modelId }: WireOptions): Promise<Wire> {
  const { create, providerOptions } = await loadMaker(server, modelId);
  const transcript = new Transcript(origin, (turn) => [encode(turn)]);
  return (request, draft, abortSignal) => {
    const { settings, extras = {} } = request;
    const { json_schema: shape } = extras;
    const exchange = exchangeWith(server, settings.provider_options);
    // Left unset, the SDK would take the URL and the key from the host's own environment. `server` adds the key.
    const model = create({ baseURL: exchange.baseUrl, apiKey: '', fetch: exchange.fetch })(modelId);
    // Gemini refuses JSON mode beside tools, and Anthropic has none without a schema.
    const hasJsonMode = server.type === 'openai' || (server.type === 'google' && request.tools.length === 0);
    const jsonMode = settings.format === 'json' && hasJsonMode ? ({ type: 'json' } as const) : undefined;
    const options: LanguageModelV4CallOptions = {
      prompt: promptOf(request.system, transcript.of(request)),
      tools: request.tools.map((tool) => ({ type: 'function', ...tool })),
      temperature: settings.temperature,
      topP: settings.top_p,
      topK: settings.top_k,
      seed: extras.seed,
      frequencyPenalty: extras.frequency_penalty,
      presencePenalty: extras.presence_penalty,
      // OpenAI's Responses take none, and Anthropic none that is blank.
      stopSequences: server.type === 'openai' ? undefined : extras.stop?.filter((it) => it.trim()),
      reasoning: settings.reasoning_effort,
      maxOutputTokens: settings.max_tokens,
      toolChoice: request.mustCall && request.tools.length > 0 ? { type: 'required' } : undefined,
      responseFormat: shape
        ? { type: 'json', name: shape.name, description: shape.description, schema: shape.schema }
        : jsonMode,
      includeRawChunks: true,
      providerOptions: withExtras(providerOptions, extras),
      abortSignal,
    };
    return readSdkStream(model.doStream(options), draft, (key) => leaveOut(key, origin, request, draft), exchange.end);
  };
}

/** Each SDK reads only the options under its own name. */
function withExtras(options: SharedV4ProviderOptions = {}, { oneCall, json_schema }: Extras): SharedV4ProviderOptions {
  return {
    ...options,
    anthropic: { disableParallelToolUse: oneCall },
    openai: {
      ...options['openai'],
      parallelToolCalls: oneCall ? false : undefined,
      strictJsonSchema: json_schema && (json_schema.strict ?? false),
    },
  };
}

async function loadMaker({ type }: Server, modelId: string): Promise<Maker> {
  if (type === 'anthropic') return { create: (await import('@ai-sdk/anthropic')).createAnthropic };
  if (type === 'google') {
    const google = THINKING_GEMINI.test(modelId) ? { thinkingConfig: { includeThoughts: true } } : {};
    return { create: (await import('@ai-sdk/google')).createGoogleGenerativeAI, providerOptions: { google } };
  }
  // With nothing stored at OpenAI, the SDK asks for reasoning in encrypted form, and it goes back with the history.
  const { createOpenAI } = await import('@ai-sdk/openai');
  return {
    create: (access) => (id) => createOpenAI(access).responses(id),
    providerOptions: { openai: { store: false } },
  };
}

/** One request through `server`. `end` ends the response, which a gateway may leave open after the reply. */
function exchangeWith(
  server: Server,
  options: Record<string, unknown> = {},
): { baseUrl: string; fetch: typeof fetch; end: () => void } {
  const baseUrl = server.url.replace(/\?.*/, '');
  let outlet: TransformStreamDefaultController<Uint8Array> | undefined;
  return {
    baseUrl,
    end: () => void setTimeout(() => outlet?.terminate(), GRACE_MS).unref(),
    async fetch(url, { headers, body: own, signal } = {}) {
      if (typeof url !== 'string' || typeof own !== 'string' || !url.startsWith(baseUrl)) {
        throw new TypeError('The SDK made a request that is not a model call.');
      }
      const body =
        Object.keys(options).length > 0 ? JSON.stringify(mergeOptions(Body.parse(JSON.parse(own)), options)) : own;
      const sending = { headers: Object.fromEntries(new Headers(headers)), body, signal: signal ?? undefined };
      const response = Readable.toWeb(await server.send(url.slice(baseUrl.length), sending));
      const valve = new TransformStream<Uint8Array, Uint8Array>({ start: (controller) => void (outlet = controller) });
      return new Response(response.pipeThrough(valve));
    },
  };
}

function promptOf(system: string, history: readonly LanguageModelV4Message[]): LanguageModelV4Message[] {
  const marked = withBreakpoints(
    history,
    ({ role }) => role === 'assistant',
    (message) => ({ ...message, providerOptions: BREAKPOINT }),
  );
  return system.trim() ? [{ role: 'system', content: system, providerOptions: BREAKPOINT }, ...marked] : marked;
}

function encode(turn: Turn): LanguageModelV4Message {
  if (turn.role === 'assistant') return { role: 'assistant', content: turn.parts.map(encodePart) };
  if (turn.role === 'tool') return { role: 'tool', content: turn.results.map(encodeResult) };
  return { role: 'user', content: [...turn.media.map(encodeMedia), { type: 'text', text: turn.text }] };
}

function encodeMedia({ name, mediaType, base64 }: Media): LanguageModelV4FilePart {
  return { type: 'file', filename: name, mediaType, data: { type: 'data', data: base64 } };
}

function encodeResult({ id, name, text, media, isError }: Result): LanguageModelV4ToolResultPart {
  const output: LanguageModelV4ToolResultPart['output'] =
    media.length > 0
      ? { type: 'content', value: [{ type: 'text', text }, ...media.map(encodeMedia)] }
      : { type: isError ? 'error-text' : 'text', value: text };
  return { type: 'tool-result', toolCallId: id, toolName: name, output };
}

function encodePart(part: ReplyPart): Extract<LanguageModelV4Message, { role: 'assistant' }>['content'][number] {
  const providerOptions = ProviderOptions.parse(part.metadata);
  if (part.type !== 'call') return { type: part.type, text: part.text, providerOptions };
  return {
    type: 'tool-call',
    toolCallId: part.id,
    toolName: part.name,
    input: parseJson(part.arguments),
    providerOptions,
  };
}
