// What a server says of its models. Each kind of server has its own fields for the same few facts.
import * as z from 'zod';
import type { ProviderType } from '../../../protocol/methods/models.ts';
import type { Facts } from './facts.ts';
import { Failure } from './failure.ts';
import type { Server } from './server.ts';

export const LIST_TIMEOUT_MS = 3000;
// A model's whole window often needs more memory than the machine has.
export const OLLAMA_WINDOW = 32_768;
const GPT_OSS_EFFORTS = ['low', 'medium', 'high'];
const MAX_PAGES = 10;
const NOT_FOR_CHAT = /embed|whisper|\btts\b|dall-e|moderation|transcribe|realtime|\b(image|audio|sora)\b/i;

/** A field of a shape that we do not know says nothing. */
const maybe = <T extends z.ZodType>(schema: T): z.ZodCatch<z.ZodOptional<T>> => schema.optional().catch(undefined);
const Size = maybe(z.number().positive());
const Flag = maybe(z.boolean());
const Names = maybe(z.array(z.string()));
const Supported = maybe(z.object({ supported: z.boolean() }).transform(({ supported }) => supported));
const PerMillion = z
  .union([z.string(), z.number()])
  .transform((perToken) => Number((Number(perToken) * 1e6).toPrecision(12)))
  .pipe(z.number().min(0));

const Listed = z.object({
  id: maybe(z.string()),
  name: maybe(z.string()),
  owned_by: maybe(z.string()),
  max_model_len: Size, // vLLM
  context_window: Size, // Groq
  max_context_length: Size, // Mistral
  max_input_tokens: Size, // Anthropic
  capabilities: maybe(
    z.object({
      function_calling: Flag, // Mistral
      vision: Flag,
      image_input: Supported, // Anthropic
      pdf_input: Supported,
      thinking: Supported,
    }),
  ),
  inputTokenLimit: Size, // Google
  thinking: Flag,
  supportedGenerationMethods: Names,
  context_length: Size, // OpenRouter
  architecture: maybe(z.object({ input_modalities: Names })),
  supported_parameters: Names,
  pricing: maybe(z.object({ prompt: PerMillion, completion: PerMillion })),
});
type Listed = z.infer<typeof Listed>;

const Listing = z.union([
  z.object({ data: z.array(Listed) }).transform(({ data }) => data),
  z.object({ models: z.array(Listed) }).transform(({ models }) => models),
  z.array(Listed),
]);

/** The parameter that asks for the next page, as Anthropic and Google have it. */
const NextPage = z.union([
  z.object({ has_more: z.literal(true), last_id: z.string() }).transform((it) => ({ after_id: it.last_id })),
  z.object({ nextPageToken: z.string().min(1) }).transform((it) => ({ pageToken: it.nextPageToken })),
]);

const OllamaModel = z.object({
  parameters: maybe(z.string()),
  model_info: maybe(z.record(z.string(), z.unknown())),
  capabilities: Names,
  thinking: maybe(z.object({ values: z.array(z.unknown()) })),
});

const LlamaProperties = z.object({
  default_generation_settings: maybe(z.object({ n_ctx: Size })),
  modalities: maybe(z.object({ vision: Flag })),
  chat_template_caps: maybe(z.object({ supports_tools: Flag })),
});

const LIST_PATHS: Partial<Record<ProviderType, string>> = {
  ollama: '/api/tags',
  anthropic: '/models?limit=1000',
  google: '/models?pageSize=1000',
};

export interface Offer {
  /** The chat models, by id. */
  models: Map<string, Facts>;
  /** Of a server that has one model, and gives it under any name. */
  sole?: Facts;
}

export function offerOf(server: Server, timeoutMs: number): Promise<Offer> {
  return inTime(server, timeoutMs, readOffer);
}

/** Those that do not chat too. */
export async function allModelsOf(server: Server): Promise<string[]> {
  return (await inTime(server, LIST_TIMEOUT_MS, readListing)).flatMap(({ id, name }) => id ?? name ?? []);
}

function inTime<T>(
  server: Server,
  timeoutMs: number,
  read: (server: Server, signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const signal = AbortSignal.timeout(timeoutMs);
  return read(server, signal).catch((error: unknown) => {
    const failure = signal.aborted ? new Failure('silent', `No list of models came in ${timeoutMs / 1000} s.`) : error;
    throw failure instanceof Failure ? server.report(failure) : failure;
  });
}

export function factsIn({ models, sole }: Offer, modelId: string): Facts {
  // Ollama lists a model under its full tag.
  return models.get(modelId) ?? models.get(`${modelId}:latest`) ?? sole ?? {};
}

/** Servers also take a listed name without its date or tag, and OpenRouter with a variant after a colon. */
export function lacks({ models, sole }: Offer, modelId: string): boolean {
  const stem = (id: string): string => id.replace(/(-0)?-(\d{8}|latest)$|-0$|:(latest|online|nitro|floor)$/, '');
  return !sole && models.size > 0 && ![...models.keys()].some((id) => stem(id) === stem(modelId));
}

/** A server that will not say is no reason to stop, but for Ollama, whose window must be set in each request. */
export async function servedFacts(server: Server, modelId: string, signal: AbortSignal): Promise<Facts> {
  if (server.type === 'ollama') return ollamaFacts(server, modelId, signal);
  const offer = readOffer(server, AbortSignal.any([signal, AbortSignal.timeout(LIST_TIMEOUT_MS)]));
  return offer.then((found) => factsIn(found, modelId), unknown);
}

function unknown(): Facts {
  return {};
}

async function readListing(server: Server, signal: AbortSignal): Promise<Listed[]> {
  const headers = server.type === 'anthropic' ? { 'anthropic-version': '2023-06-01' } : undefined;
  const path = LIST_PATHS[server.type] ?? '/models';
  const pages: Listed[][] = [];
  for (let more = ''; ;) {
    const page = await server.json(path + more, { headers, signal });
    const { data } = Listing.safeParse(page);
    if (!data) throw new Failure('final', 'The answer is not a list of models. Check base_url.');
    const next = path.includes('?') && NextPage.safeParse(page).data;
    if (pages.push(data) === MAX_PAGES || !next) return pages.flat();
    more = `&${new URLSearchParams(next).toString()}`;
  }
}

async function readOffer(server: Server, signal: AbortSignal): Promise<Offer> {
  const data = await readListing(server, signal);
  const sole =
    data.length === 1 && data[0]?.owned_by === 'llamacpp' ? await llamaFacts(server, signal).catch(unknown) : undefined;

  const described = data
    .flatMap((model) => {
      const id = model.id ?? model.name?.replace(/^models\//, '');
      const chats =
        id && !NOT_FOR_CHAT.test(id) && model.supportedGenerationMethods?.includes('generateContent') !== false;
      return chats ? { id, model } : [];
    })
    .map(async ({ id, model }) => {
      const facts =
        server.type === 'ollama' ? await ollamaFacts(server, id, signal).catch(unknown) : listedFacts(model);
      return [id, sole ?? facts] as const;
    });
  return { models: new Map(await Promise.all(described)), sole };
}

function listedFacts({ capabilities: its, pricing, supported_parameters: parameters, ...model }: Listed): Facts {
  const inputs = model.architecture?.input_modalities;
  return {
    contextWindow:
      model.context_length ??
      model.max_model_len ??
      model.inputTokenLimit ??
      model.max_input_tokens ??
      model.max_context_length ??
      model.context_window,
    price: pricing && { input: pricing.prompt, output: pricing.completion },
    capabilities: {
      tools: parameters?.includes('tools') ?? its?.function_calling,
      images: inputs?.includes('image') ?? its?.vision ?? its?.image_input,
      pdfs: inputs?.includes('file') ?? its?.pdf_input,
      reasoning: parameters?.includes('reasoning') ?? its?.thinking ?? model.thinking,
    },
  };
}

/** Its list gives the window that the model was trained for. The one that it runs with is beside /v1. */
async function llamaFacts(server: Server, signal: AbortSignal): Promise<Facts> {
  const path = server.url.endsWith('/v1') ? '/../props' : '/props';
  const said = LlamaProperties.parse(await server.json(path, { signal }));
  const window = said.default_generation_settings?.n_ctx;
  return {
    contextWindow: window,
    largestWindow: window,
    capabilities: { tools: said.chat_template_caps?.supports_tools, images: said.modalities?.vision, pdfs: false },
  };
}

async function ollamaFacts(server: Server, model: string, signal: AbortSignal): Promise<Facts> {
  const shown = await server.json('/api/show', { body: JSON.stringify({ model }), signal }).catch((error: unknown) => {
    // A gateway may pass on /api/chat alone. If it is the model that is missing, /api/chat says so too.
    if (!(error instanceof Failure && error.kind === 'final')) throw error;
  });
  const {
    parameters = '',
    model_info: info = {},
    capabilities: its,
    thinking,
  } = OllamaModel.safeParse(shown).data ?? {};
  return {
    contextWindow: Number(/^num_ctx\s+(\d+)/m.exec(parameters)?.[1]) || OLLAMA_WINDOW,
    largestWindow: Number(info[`${String(info['general.architecture'])}.context_length`]) || undefined,
    capabilities: {
      tools: its?.includes('tools'),
      images: its?.includes('vision'),
      reasoning: its?.includes('thinking'),
    },
    // An older Ollama does not say, and has levels for one model.
    efforts:
      thinking?.values.filter((it) => typeof it === 'string') ?? (model.includes('gpt-oss') ? GPT_OSS_EFFORTS : []),
  };
}
