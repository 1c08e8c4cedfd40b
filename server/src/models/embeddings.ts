// Texts to vectors, by a provider's model.
import * as z from 'zod';
import { CairnError } from '../../../protocol/errors.ts';
import type { Environment } from '../../../protocol/methods/host.ts';
import type { ProviderType } from '../../../protocol/methods/models.ts';
import type { Config } from '../config/schema.ts';
import { Failure } from './failure.ts';
import { findProvider, splitModel } from './providers.ts';
import type { Recent } from './recent.ts';
import { withRetries } from './retries.ts';
import { openServer, type Server } from './server.ts';

/** The smallest of the usual servers' limits, Text Embeddings Inference's. */
const BATCH_TEXTS = 32;
const TIMEOUT_SECONDS = 120;
const MAX_SIZE = 16_384;
/** These may be for what a text holds, or for how many there are. */
const ABOUT_THE_INPUT = [400, 413, 422];

export interface EmbedOptions {
  signal: AbortSignal;
  retries: boolean;
  dimensions?: number;
  /** A text that is too long is refused, where it would be cut. */
  whole?: boolean;
  /** Hears the count of each batch, if the model gives one. */
  onTokens?: (count: number) => void;
}

/** Gives a vector for each text, all of one size. */
export type Embed = (texts: string[], options: EmbedOptions) => Promise<Float32Array[]>;

/** The provider would not take these texts, though it may take others. */
export class Refused extends CairnError {}

interface Wire {
  request(model: string, texts: string[], options: EmbedOptions): { path: string; body: object };
  answer: z.ZodType<number[][]>;
}

const Vector = z.array(z.number()).min(1).max(MAX_SIZE);

const Counted = z.union([
  z.object({ usage: z.object({ prompt_tokens: z.number().positive() }) }).transform((it) => it.usage.prompt_tokens),
  z.object({ prompt_eval_count: z.number().positive() }).transform((it) => it.prompt_eval_count),
]);

const OPENAI: Wire = {
  request: (model, input, { dimensions }) => ({
    path: '/embeddings',
    body: { model, input, dimensions, encoding_format: 'float' },
  }),
  answer: z
    .object({ data: z.array(z.object({ index: z.number().default(0), embedding: Vector })) })
    .transform(({ data }) => data.toSorted((a, b) => a.index - b.index).map(({ embedding }) => embedding)),
};

const WIRES: Partial<Record<ProviderType, Wire>> = {
  openai: OPENAI,
  'openai-compatible': OPENAI,
  ollama: {
    request: (model, input, { dimensions, whole }) => ({
      path: '/api/embed',
      body: { model, input, dimensions, truncate: whole ? false : undefined },
    }),
    answer: z.object({ embeddings: z.array(Vector) }).transform(({ embeddings }) => embeddings),
  },
  google: {
    request(name, texts, { dimensions: outputDimensionality }) {
      const model = `models/${encodeURIComponent(name.replace(/^models\//, ''))}`;
      const requests = texts.map((text) => ({ model, content: { parts: [{ text }] }, outputDimensionality }));
      return { path: `/${model}:batchEmbedContents`, body: { requests } };
    },
    answer: z
      .object({ embeddings: z.array(z.object({ values: Vector })) })
      .transform(({ embeddings }) => embeddings.map(({ values }) => values)),
  },
};

/** provider/model, with a virtual model's name replaced by that of the real one. */
export function modelIdOf(config: Config, model: string): string {
  const [provider, name] = splitModel(model);
  return `${provider}/${config.providers[provider]?.models?.[name]?.model_id ?? name}`;
}

export async function openEmbeddings(
  config: Config,
  environment: Environment,
  home: string,
  model: string,
  recent?: Recent,
): Promise<Embed> {
  const [name, modelId] = splitModel(modelIdOf(config, model));
  const provider = findProvider(config, environment, model);
  const wire = WIRES[provider.type];
  if (!wire) {
    const remedy = 'Set memory.embedding_model to another, such as onnx/Xenova/all-MiniLM-L6-v2.';
    throw new CairnError('model_not_configured', `The provider "${name}" has no embedding models. ${remedy}`);
  }
  const open = (): Promise<Server> => openServer(name, provider, environment, home);
  const server = await (recent?.server(name, open) ?? open());

  const ask = async (texts: string[], options: EmbedOptions): Promise<number[][]> => {
    const { signal, onTokens } = options;
    const { path, body } = wire.request(modelId, texts, options);
    const deadline = AbortSignal.timeout(TIMEOUT_SECONDS * 1000);
    const answer = await server
      .json(path, { body: JSON.stringify(body), signal: AbortSignal.any([signal, deadline]) })
      .catch((error: unknown) => {
        throw deadline.aborted ? new Failure('silent', `No answer came in ${TIMEOUT_SECONDS} s.`) : error;
      });
    const tokens = Counted.safeParse(answer).data;
    if (tokens) onTokens?.(tokens);
    const vectors = wire.answer.safeParse(answer).data;
    if (vectors?.length === texts.length && vectors.every(({ length }) => length === vectors[0]?.length))
      return vectors;
    throw new Failure(
      'final',
      `The answer is not a vector for each text. Check that ${modelId} is an embedding model.`,
    );
  };

  const persist = (texts: string[], options: EmbedOptions): Promise<number[][]> =>
    withRetries(
      () => ask(texts, options),
      options.signal,
      () => (options.retries ? Infinity : 1),
    ).catch((error: unknown) => {
      if (!(error instanceof Failure)) throw error;
      const { code, message, data } = server.reportAside(error);
      const isRefused =
        error.kind === 'overflow' || (error.kind === 'final' && ABOUT_THE_INPUT.includes(error.complaint?.status ?? 0));
      throw isRefused ? new Refused(code, message, { data }) : new CairnError(code, message, { data });
    });

  return async (texts, options) => {
    const vectors: number[][] = [];
    for (let at = 0; at < texts.length; at += BATCH_TEXTS) {
      vectors.push(...(await persist(texts.slice(at, at + BATCH_TEXTS), options)));
    }
    return vectors.map((vector) => Float32Array.from(vector));
  };
}
