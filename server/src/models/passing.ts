// A conversation that its caller keeps, as a request that any wire takes.
import { createHash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { CairnError } from '../../../protocol/errors.ts';
import type { Params } from '../../../protocol/methods.ts';
import type { ChatCall, ChatFile, ChatMessage } from '../../../protocol/methods/asking.ts';
import type { ModelSettings } from '../config/models.ts';
import { parseJson } from '../text/json.ts';
import { asMedia } from '../workspace/media.ts';
import { WorkspaceError } from '../workspace/workspace.ts';
import { textOf, type Extras, type Message, type ModelReply, type ModelRequest, type StoredFile } from './model.ts';

const MAX_KEPT_CHARACTERS = 16 * 1024 * 1024;
/** As many stop sequences as every server takes. */
const SERVERS_STOPS = 4;
const NO_RESULT = { role: 'tool', text: 'This call got no result.', isError: true } as const;

type Asked = Params<'model/ask'>;
type Answer = Extract<ChatMessage, { role: 'assistant' }>;

/**
 * Some providers refuse a call that comes back without its signature or reasoning, and no caller's format has a place
 * for those. So the latest replies with calls are kept, under the id that the caller was given for the first call.
 */
export class KeptReplies {
  readonly #replies = new Map<string, { reply: ModelReply; size: number }>();
  #size = 0;

  /** `calls` are its calls, as the caller gets them. */
  keep(reply: ModelReply, calls: readonly ChatCall[]): void {
    if (!calls[0]) return;
    const size = JSON.stringify(reply).length;
    this.#replies.set(calls[0].id, { reply, size });
    this.#size += size;
    for (const [id, oldest] of this.#replies) {
      if (this.#size <= MAX_KEPT_CHARACTERS) break;
      this.#replies.delete(id);
      this.#size -= oldest.size;
    }
  }

  /** A reply that the caller has changed goes as the caller has it. */
  recall({ text, calls = [] }: Answer): Message {
    const kept = this.#replies.get(calls[0]?.id ?? '')?.reply;
    const keptCalls = kept?.parts.filter((part) => part.type === 'call') ?? [];
    if (kept && isDeepStrictEqual(gistOf(textOf(kept, 'text'), keptCalls), gistOf(text, calls)))
      return { role: 'assistant', origin: kept.origin, parts: kept.parts };
    const parts = calls.map((call) => ({ type: 'call' as const, ...call }));
    return { role: 'assistant', origin: '', parts: [{ type: 'text', text }, ...parts] };
  }
}

function gistOf(text: string, calls: ChatCall[]): unknown {
  return [text.trim(), calls.map((call) => [call.name, parseJson(call.arguments) ?? {}])];
}

export async function requestOf(given: Asked, kept: KeptReplies, signal: AbortSignal): Promise<ModelRequest> {
  const blobs = new Map<string, Buffer>();
  function put(bytes: Buffer): string {
    const hash = createHash('sha256').update(bytes).digest('hex');
    blobs.set(hash, bytes);
    return hash;
  }

  async function store({ name = 'attachment', mediaType, data }: ChatFile): Promise<StoredFile> {
    const bytes = Buffer.from(data, 'base64');
    const file = { name, size: bytes.length, blob: put(bytes) };
    if (mediaType.startsWith('text/')) return { ...file, mediaType: 'text/plain' };
    const media = await asMedia(name, bytes, signal).catch((error: unknown) => {
      throw error instanceof WorkspaceError ? new CairnError('invalid_params', error.message) : error;
    });
    if (!media) throw new CairnError('invalid_params', `${name} must be text, a PDF, or PNG, JPEG, GIF or WebP.`);
    return { ...file, mediaType: media.mediaType, text: media.text && put(Buffer.from(media.text)) };
  }

  const messages: Message[] = [];
  /** By id, the calls of the last reply that have no result yet, and where each result goes. An id may repeat. */
  let open = new Map<string, { at: number }[]>();
  for (const [index, message] of given.messages.entries()) {
    if (message.role === 'assistant') {
      messages.push(kept.recall(message));
      const calls = (message.calls ?? []).map(({ id }) => ({ id, at: messages.push(NO_RESULT) - 1 }));
      open = Map.groupBy(calls, ({ id }) => id);
      continue;
    }
    const { text } = message;
    const files = await Promise.all((message.files ?? []).map(store));
    if (message.role === 'user') {
      messages.push({ role: 'user', text, files });
      continue;
    }
    const call = open.get(message.callId)?.shift();
    if (!call) {
      const fault = `messages.${index} is the result of "${message.callId}"`;
      throw new CairnError('invalid_params', `${fault}, which is no unanswered call of the last assistant message.`);
    }
    messages[call.at] = { role: 'tool', text, files, isError: message.isError ?? false };
  }
  const { system = '', tools = [], mustCall, retries } = given;
  const readBlob = (hash: string): Buffer => blobs.get(hash) ?? Buffer.alloc(0);
  const required = given.exact ? requiredBy(given) : undefined;
  return { system, messages, tools, mustCall, readBlob, retries, required, extras: extrasOf(given) };
}

/** Those that config has keys for. */
export function settingsOf({ settings = {} }: Asked): ModelSettings {
  const { temperature, topP, topK, maxTokens, format, jsonSchema } = settings;
  return { temperature, top_p: topP, top_k: topK, max_tokens: maxTokens, format: jsonSchema ? 'json' : format };
}

function extrasOf({ settings = {}, oneCall }: Asked): Extras {
  const { seed, frequencyPenalty, presencePenalty, jsonSchema, stop } = settings;
  return {
    seed,
    frequency_penalty: frequencyPenalty,
    presence_penalty: presencePenalty,
    json_schema: jsonSchema,
    stop: stop?.length ? stop.slice(0, SERVERS_STOPS) : undefined,
    oneCall,
  };
}

/** Not a value that changes nothing, and not JSON mode, for which the prompt and a check can stand in. */
function requiredBy({ settings = {}, tools = [], mustCall }: Asked): Set<string> {
  const { temperature = 1, topP = 1, reasoningEffort = 'none', jsonSchema, providerOptions = {} } = settings;
  const asks = {
    temperature: temperature !== 1,
    top_p: topP !== 1,
    top_k: settings.topK,
    reasoning_effort: reasoningEffort !== 'none',
    seed: settings.seed !== undefined,
    frequency_penalty: settings.frequencyPenalty,
    presence_penalty: settings.presencePenalty,
    format: jsonSchema,
    json_schema: jsonSchema,
    tool_choice: mustCall,
    strict: tools.some(({ strict }) => strict),
    images: true,
  };
  const keys = Object.entries(asks).flatMap(([key, isAsked]) => (isAsked ? key : []));
  return new Set([...keys, ...Object.keys(providerOptions).map((key) => `provider_options.${key}`)]);
}
