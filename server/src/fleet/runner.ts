// `cairn runner`: it accepts jobs, delivers their verdicts and, with no shared queue, runs them too.
import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { getRequestListener } from '@hono/node-server';
import type { Hono } from 'hono';
import { CairnError, messageOf } from '../../../protocol/errors.ts';
import { callbackList, repositoryList } from './addresses.ts';
import { deliver } from './deliveries.ts';
import { openLocalQueue } from './local-queue.ts';
import { runnerRoutes } from './runner-routes.ts';
import { connectHere, listOf, openSharedQueue, queueUrl, type Surroundings } from './surroundings.ts';
import { checkHost, refuseWorkFlags, work, type WorkerFlags } from './worker.ts';

const MIN_KEY_CHARACTERS = 16;
const REQUEST_MS = 30_000;

export interface RunnerFlags extends WorkerFlags {
  port: number;
  bind: string;
  maxQueued: number;
  allowCallback?: string[];
}

function secretIn({ host }: Surroundings, name: string): string | undefined {
  const secret = host.environment.variables[name]?.trim() || undefined;
  if (secret === undefined || (secret.length >= MIN_KEY_CHARACTERS && /^[!-~]+$/.test(secret))) return secret;
  const remedy = '"openssl rand -hex 32" makes one.';
  throw new CairnError(
    'invalid_params',
    `${name} must be one word of ${MIN_KEY_CHARACTERS} or more ASCII characters. ${remedy}`,
  );
}

async function listen(routes: Hono, { port, bind }: RunnerFlags): Promise<Server> {
  const answer = getRequestListener(routes.fetch, { overrideGlobalObjects: false });
  const options = { requestTimeout: REQUEST_MS, headersTimeout: REQUEST_MS };
  const server = createServer(options, (request, response) => void answer(request, response));
  await once(server.listen(port, bind), 'listening').catch((cause: unknown) => {
    throw new CairnError('invalid_params', `Cannot listen. ${messageOf(cause)}. Choose another --port or --bind.`, {
      cause,
    });
  });
  return server;
}

export async function runRunner(
  surroundings: Surroundings,
  flags: RunnerFlags,
  listening: (url: string) => void,
): Promise<void> {
  const { host, say, warn, stopping } = surroundings;
  const key = secretIn(surroundings, 'CAIRN_RUNNER_KEY');
  const secret = secretIn(surroundings, 'CAIRN_CALLBACK_SECRET') ?? key;
  const repositories = listOf(surroundings, flags.allowRepo, 'CAIRN_ALLOWED_REPOS');
  const callbacks = listOf(surroundings, flags.allowCallback, 'CAIRN_ALLOWED_CALLBACKS');
  const [allowsRepository, allowsCallback] = [repositoryList(repositories), callbackList(callbacks)];
  const url = queueUrl(surroundings, flags.queue);
  if (url !== undefined) refuseWorkFlags(flags);

  const queue =
    url === undefined
      ? openLocalQueue(join(host.home, 'fleet', 'runner'), 'Stop that runner, or give this one its own CAIRN_HOME.')
      : await openSharedQueue(surroundings, url);
  const client = connectHere(surroundings);
  let server: Server | undefined;
  try {
    if (url === undefined) await checkHost(client);
    const { maxQueued, bind, timeout: maxSeconds } = flags;
    server = await listen(
      runnerRoutes(queue, { key, maxQueued, maxSeconds, allowsRepository, allowsCallback, warn }),
      flags,
    );
    listening(`http://${bind.includes(':') ? `[${bind}]` : bind}:${Object(server.address()).port}`);
    say(url === undefined ? 'Jobs run on this machine.' : `Jobs go to the workers of ${queue.name}.`);
    if (key === undefined) warn('CAIRN_RUNNER_KEY is not set, so /run answers 503.');
    if (repositories.length === 0) warn('No repository is allowed. Name some with --allow-repo.');
    if (callbacks.length === 0) warn('No callback is allowed. Name their hosts with --allow-callback.');

    const quiet = new AbortController();
    const delivering =
      secret === undefined
        ? undefined
        : deliver({ ...surroundings, stopping: quiet.signal }, queue, { secret, isAllowed: allowsCallback });
    try {
      if (url === undefined) await work(surroundings, client, queue, { ...flags, isAllowed: allowsRepository });
      else if (!stopping.aborted) await once(stopping, 'abort');
      // The last verdicts get one try, rather than waiting for the next start.
      await sleep(2 * queue.pollMs);
    } finally {
      quiet.abort();
      await delivering;
    }
  } finally {
    server?.close().closeAllConnections();
    await Promise.all([client.close(), queue.close()]);
  }
}
