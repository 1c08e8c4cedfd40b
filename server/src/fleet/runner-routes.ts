// The runner's two routes.
import { createHash, randomUUID, timingSafeEqual } from 'node:crypto';
import { Hono, type Context } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import type { ContentfulStatusCode } from 'hono/utils/http-status';
import * as z from 'zod';
import { CairnError, hasCode, messageOf } from '../../../protocol/errors.ts';
import { listIssues } from '../../../protocol/input-problems.ts';
import { checkCallback, checkRef, checkRepository } from './addresses.ts';
import { MAX_JOB_SECONDS, WorkflowName, WorkflowSource, type Job } from './job.ts';
import type { Queue } from './queue.ts';

const MAX_BODY_BYTES = 2 ** 20;
const MAX_DEPTH = 50;
const RETRY_SECONDS = '30';

const RunRequest = z.strictObject({
  repository: z.string(),
  ref: z.string().optional(),
  workflow: WorkflowName.optional(),
  source: WorkflowSource.optional(),
  params: z.record(z.string(), z.unknown()).optional(),
  callback: z.string(),
  evidence: z.boolean().optional(),
  timeoutSeconds: z.number().positive().max(MAX_JOB_SECONDS).optional(),
  metadata: z.unknown().optional(),
});

export interface Admission {
  key: string | undefined;
  maxQueued: number;
  maxSeconds: number | undefined;
  allowsRepository: (repository: string) => boolean;
  allowsCallback: (callback: URL) => boolean;
  warn: (message: string) => void;
}

const digest = (text: string): Buffer => createHash('sha256').update(text).digest();

function refuse(context: Context, status: ContentfulStatusCode, code: string, message: string): Response {
  return context.json({ error: { code, message } }, status);
}

function parseJson(text: string): unknown {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    throw new CairnError('invalid_request', 'The body must be a JSON object.');
  }
  for (let level = [value], depth = 0; level.length > 0; depth++) {
    if (depth > MAX_DEPTH) throw new CairnError('invalid_request', `JSON may nest ${MAX_DEPTH} levels deep.`);
    level = level.flatMap((it) => (it instanceof Object ? Object.values(it) : []));
  }
  return value;
}

function jobOf(text: string, { allowsRepository, allowsCallback, maxSeconds }: Admission): Job {
  const parsed = RunRequest.safeParse(parseJson(text));
  if (!parsed.success)
    throw new CairnError(
      'invalid_params',
      `There is a mistake in the body. ${listIssues(parsed.error.issues, 'the body')}.`,
    );
  const { workflow: name, source, params, evidence, ref, metadata } = parsed.data;
  if ((name === undefined) === (source === undefined))
    throw new CairnError('invalid_params', 'Give either "workflow", a name, or "source", its YAML.');
  if (ref !== undefined) checkRef(ref);
  const repository = checkRepository(parsed.data.repository);
  const callback = checkCallback(parsed.data.callback);
  if (!allowsRepository(repository))
    throw new CairnError('forbidden', "That repository is not allowed. Add it to the runner's --allow-repo.");
  if (!allowsCallback(callback))
    throw new CairnError('forbidden', `${callback.origin} is not allowed. Add it to the runner's --allow-callback.`);
  const timeoutSeconds = Math.min(parsed.data.timeoutSeconds ?? MAX_JOB_SECONDS, maxSeconds ?? MAX_JOB_SECONDS);
  const task = { name, source, params, evidence };
  return { repository, ref, task, timeoutSeconds, metadata, callback: callback.href };
}

/** The same key with the same body names the same job. */
function idOf(idempotencyKey: string | undefined, body: string): string {
  if (!idempotencyKey) return randomUUID();
  const hex = digest(`${idempotencyKey}\n${body}`).toString('hex');
  return hex.replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, '$1-$2-8$3-8$4-$5');
}

export function runnerRoutes(queue: Queue, admission: Admission): Hono {
  const { key, maxQueued, warn } = admission;
  let admitting: Promise<unknown> = Promise.resolve();

  /** One at a time, or a burst would pass the limit together. */
  function admit(id: string, job: Job): Promise<boolean> {
    const admitted = admitting.then(async () => {
      if ((await queue.length()) >= maxQueued) return (await queue.states([id])).has(id);
      await queue.add(id, job);
      return true;
    });
    admitting = admitted.catch(() => {});
    return admitted;
  }

  const only = (method: string) => (context: Context) => {
    context.header('Allow', method);
    return refuse(context, 405, 'invalid_request', `Use ${method} here.`);
  };

  const routes = new Hono();
  routes
    .get('/health', async (context) => {
      await queue.length();
      return context.json({ status: 'ok', accepting: key !== undefined });
    })
    .post(
      '/run',
      async (context, next) => {
        if (key === undefined)
          return refuse(context, 503, 'key_missing', 'The runner has no key. Start it with CAIRN_RUNNER_KEY set.');
        // Digests have one length, so the comparison's time tells nothing of the key.
        if (timingSafeEqual(digest(context.req.header('X-Internal-Key') ?? ''), digest(key))) return next();
        return refuse(context, 401, 'unauthorized', "Send the runner's key in X-Internal-Key.");
      },
      bodyLimit({
        maxSize: MAX_BODY_BYTES,
        onError: (context) =>
          refuse(context, 413, 'too_large', `A body may be ${MAX_BODY_BYTES / 2 ** 20} MB at most.`),
      }),
      async (context) => {
        const body = await context.req.text();
        const jobId = idOf(context.req.header('Idempotency-Key'), body);
        if (await admit(jobId, jobOf(body, admission))) return context.json({ jobId }, 202);
        context.header('Retry-After', RETRY_SECONDS);
        return refuse(context, 429, 'rate_limited', `The queue is full, at ${maxQueued}. Try again later.`);
      },
    )
    .all('/health', only('GET'))
    .all('/run', only('POST'))
    .notFound((context) => refuse(context, 404, 'not_found', 'The runner has only GET /health and POST /run.'))
    .onError((error, context) => {
      if (hasCode(error, 'invalid_request', 'invalid_params', 'forbidden'))
        return refuse(context, error.code === 'forbidden' ? 403 : 400, error.code, error.message);
      warn(`A request failed. ${messageOf(error)}`);
      return refuse(
        context,
        503,
        'storage_failed',
        "The queue cannot be reached. See the runner's log, and try again.",
      );
    });
  return routes;
}
