// How many tokens a request and its reply take, and what they cost.
import type { Usage } from '../../../protocol/resources.ts';
import type { Price } from '../config/models.ts';
import { BYTES_PER_TOKEN, tokensIn } from '../text/tokens.ts';
import type { Draft, WireRequest } from './draft.ts';
import { isMedia, isOpaque, isPdf } from './files.ts';
import type { Message, ModelRequest, StoredFile } from './model.ts';

/** Providers scale a picture down to about this, whatever its size in bytes. A PDF's page is a picture too. */
const PICTURE_TOKENS = 1500;
const PAGE_BYTES = 3000;
/** A role, an id and the marks around them. */
const FRAME_TOKENS = 4;
/** The sentence that stands in for a file. */
const NOTE_TOKENS = 40;

/** With no word on what is withheld, an image goes as it is, and a PDF as its text. */
type Sending = Pick<ModelRequest, 'readBlob'> & Partial<Pick<WireRequest, 'withheld'>>;

const textTokens = new WeakMap<Message, number>();
const toolTokens = new WeakMap<ModelRequest['tools'], number>();
const textSizes = new WeakMap<StoredFile, number>();

export function estimateTokens(request: ModelRequest & Sending): number {
  const tools = toolTokens.get(request.tools) ?? tokensIn(JSON.stringify(request.tools));
  toolTokens.set(request.tools, tools);
  return tokensIn(request.system) + tools + estimateMessages(request.messages, request);
}

export function estimateMessages(messages: readonly Message[], sending: Sending): number {
  let tokens = 0;
  for (const message of messages) {
    const own =
      textTokens.get(message) ?? textsOf(message).reduce((sum, text) => sum + FRAME_TOKENS + tokensIn(text), 0);
    textTokens.set(message, own);
    tokens += own;
    if (message.role !== 'assistant') for (const file of message.files ?? []) tokens += estimateFile(file, sending);
  }
  return tokens;
}

function textsOf(message: Message): string[] {
  if (message.role !== 'assistant') return [message.text];
  return message.parts.map((part) => (part.type === 'call' ? part.name + part.arguments : part.text));
}

function estimateFile(file: StoredFile, sending: Sending): number {
  if (file.text && !textSizes.has(file)) textSizes.set(file, sending.readBlob(file.text).length);
  const bytes = textSizes.get(file) ?? 0;
  if (isOpaque(file)) return NOTE_TOKENS + Math.ceil(bytes / BYTES_PER_TOKEN);
  if (!isMedia(file)) return Math.ceil(file.size / BYTES_PER_TOKEN);
  const isWithheld = sending.withheld?.has(file.blob) ?? isPdf(file);
  const pictures = isWithheld ? 0 : Math.max(1, Math.ceil(bytes / PAGE_BYTES));
  return Math.ceil(bytes / BYTES_PER_TOKEN) + pictures * PICTURE_TOKENS;
}

export function usageOf(draft: Draft, request: WireRequest, price: Price | undefined): Usage {
  const {
    input,
    output,
    cacheRead = 0,
    cacheWrite = 0,
    cost: charged,
  } = draft.tokens ?? { input: estimateTokens(request), output: Math.ceil(draft.characters / BYTES_PER_TOKEN) };
  const perMillion =
    price &&
    Math.max(0, input - cacheRead - cacheWrite) * price.input +
      cacheRead * (price.cache_read ?? price.input) +
      cacheWrite * (price.cache_write ?? price.input) +
      output * price.output;
  const cost = charged ?? (perMillion === undefined ? undefined : perMillion / 1e6);
  return {
    inputTokens: input,
    outputTokens: output,
    ...(cacheRead > 0 && { cachedTokens: cacheRead }),
    ...(cost !== undefined && { cost }),
    ...(!draft.tokens && { estimated: true }),
  };
}
