// Requests to the provider of a route's model.
import type { IncomingMessage } from 'node:http';
import type * as z from 'zod';
import { CairnError } from '../../../../protocol/errors.ts';
import { extensionOf } from '../../../../protocol/media-files.ts';
import { modelIdOf } from '../../models/embeddings.ts';
import { cutOff, Failure } from '../../models/failure.ts';
import { findProvider, splitModel } from '../../models/providers.ts';
import { withRetries } from '../../models/retries.ts';
import { openServer, type Sending, type Server } from '../../models/server.ts';
import { parseJson } from '../../text/json.ts';
import { MAX_RESULT_BYTES, tooLarge, type Clip, type Job } from './job.ts';

const TIMEOUT_SECONDS = 600;
/** Someone is waiting. */
const MAX_TRIES = 3;

export interface Provider {
  job: Job;
  name: string;
  model: string;
  server: Server;
  /** Most servers only follow OpenAI's API, and have voices of their own. */
  maker?: 'openai' | 'mistral';
}

interface Asking extends Omit<Sending, 'signal'> {
  /** It is sent again only when the server has said that it did not take it. */
  isCostly?: boolean;
}

export async function openProvider(job: Job): Promise<Provider> {
  const { config, environment, route, parts } = job;
  const [name, model] = splitModel(modelIdOf(config, route.target));
  const provider = findProvider(config, environment, route.target);
  if (provider.type !== 'openai' && provider.type !== 'openai-compatible') {
    const remedy = `Set media.${route.name} to a model of an openai or openai-compatible provider, or to a tool.`;
    throw new CairnError('not_offered', `The provider "${name}" has no OpenAI-style media API. ${remedy}`);
  }
  const server = await openServer(name, provider, environment, parts.home);
  const isMistral = name === 'mistral' || new URL(server.url).hostname.endsWith('.mistral.ai');
  return { job, name, model, server, maker: isMistral ? 'mistral' : provider.type === 'openai' ? 'openai' : undefined };
}

export function json(fields: object): Asking {
  return { body: JSON.stringify(fields) };
}

/** Servers go by a file's extension, so it gets the one that its bytes have. */
export async function form(fields: Record<string, unknown>, files: Record<string, Clip | undefined>): Promise<Asking> {
  const data = new FormData();
  for (const [name, value] of Object.entries(fields)) {
    if (value === undefined || value === null) continue;
    for (const it of [value].flat())
      data.append(
        Array.isArray(value) ? name.replace(/(\[\])?$/, '[]') : name,
        typeof it === 'string' ? it : JSON.stringify(it),
      );
  }
  for (const [name, file] of Object.entries(files))
    if (file)
      data.append(
        name,
        new Blob([new Uint8Array(file.bytes)], { type: file.mediaType }),
        `${name}.${extensionOf(file.mediaType)}`,
      );
  const encoded = new Response(data);
  const headers = { 'content-type': encoded.headers.get('content-type') ?? '' };
  return { headers, body: new Uint8Array(await encoded.arrayBuffer()) };
}

export async function readWhole(response: IncomingMessage): Promise<Clip> {
  const mediaType = (response.headers['content-type'] ?? '').replace(/;.*/s, '').trim().toLowerCase();
  const limit = mediaType.endsWith('json') ? MAX_RESULT_BYTES * 1.4 : MAX_RESULT_BYTES;
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    if (Number(response.headers['content-length']) > limit) throw tooLarge();
    for await (const chunk of response as AsyncIterable<Buffer>) {
      if ((size += chunk.length) > limit) throw tooLarge();
      chunks.push(chunk);
    }
  } catch (error) {
    response.destroy();
    throw error instanceof CairnError ? error : cutOff();
  }
  return { mediaType, bytes: Buffer.concat(chunks) };
}

export async function ask(
  { server, job }: Provider,
  path: string,
  { isCostly, ...sending }: Asking = {},
): Promise<Clip> {
  async function once(): Promise<Clip> {
    const deadline = AbortSignal.timeout(TIMEOUT_SECONDS * 1000);
    try {
      return await readWhole(await server.send(path, { ...sending, signal: AbortSignal.any([job.signal, deadline]) }));
    } catch (error) {
      throw deadline.aborted ? new Failure('final', `No answer came in ${TIMEOUT_SECONDS} s.`) : error;
    }
  }
  const maxTries = ({ kind }: Failure): number => (!isCostly || kind === 'throttled' ? MAX_TRIES : 1);
  return withRetries(once, job.signal, maxTries).catch((error: unknown) => {
    throw error instanceof Failure ? server.reportAside(error) : error;
  });
}

/** `what` completes "The answer is not". */
export function unexpected({ server, model }: Provider, what: string): CairnError {
  return server.report(
    new Failure('final', `The answer is not ${what}. Check base_url, and that ${model} is made for this.`),
  );
}

export function parseAnswer<T>(provider: Provider, { bytes }: Clip, schema: z.ZodType<T>, what: string): T {
  const answer = parseJson(bytes.toString());
  const { success, data } = schema.safeParse(answer);
  if (success) return data;
  const { error }: { error?: unknown } = Object(answer);
  const said: unknown = Object(error).message ?? error;
  throw typeof said === 'string' ? provider.server.report(new Failure('final', said)) : unexpected(provider, what);
}

/** Whether the server refused with one of these statuses. */
export function hasStatus(error: unknown, ...statuses: number[]): boolean {
  return error instanceof CairnError && statuses.includes(Object(error.data?.['upstream']).status);
}
