// All of `cairn doctor`'s checks, in order. One that fails holds up only those that depend on it.
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Client } from '../../../protocol/client.ts';
import { messageOf } from '../../../protocol/errors.ts';
import type { ServerStatus } from '../../../protocol/methods/mcp.ts';
import { offersOf } from '../../../protocol/offers.ts';
import { userConfigPath } from '../config/load.ts';
import type { SocketOptions } from '../daemon/connect.ts';
import { readBuild } from '../daemon/runtime.ts';
import { checkAutomations } from './automations.ts';
import { problem, type Check } from './check.ts';
import {
  checkDatabase,
  checkGit,
  checkHome,
  checkNode,
  checkRipgrep,
  checkSandbox,
  userConfigErrors,
} from './machine.ts';
import { checkMedia } from './media.ts';

const HOST_MS = 45_000;
const MEND_CONFIG = 'Edit that line, or use "cairn config set" or "cairn config unset".';

const count = (number: number, noun: string): string => `${number} ${noun}${number === 1 ? '' : 's'}`;

async function checkHost(client: Client, { home, runtime, remote }: SocketOptions): Promise<Check> {
  const name = 'host';
  const log = `Mend what failed above, or see ${join(home, 'logs', 'host.log')}.`;
  try {
    const { version, pid, signedInAs } = await client.call('host/status', {}, AbortSignal.timeout(HOST_MS));
    const own = readBuild(runtime).version;
    if (remote) {
      const detail = `${remote.url}, from ${remote.namedBy}: ${version}, signed in as ${signedInAs}`;
      return version === own
        ? { name, status: 'ok', detail }
        : problem(name, 'warning', detail, `This command is ${own}. Update the older one.`);
    }
    if (version === own) return { name, status: 'ok', detail: `${version}, process ${pid}` };
    const detail = `Process ${pid} is version ${version}, and this command ${own}.`;
    return { name, status: 'warning', detail, remedy: 'Update the older one, or run "cairn host stop".' };
  } catch (error) {
    return { name, status: 'failed', detail: messageOf(error), remedy: remote ? undefined : log };
  }
}

function configChecks(place: string, errors: string[], warnings: string[]): Check[] {
  const name = 'config';
  if (errors.length + warnings.length === 0) return [{ name, status: 'ok', detail: place }];
  return [
    ...errors.map((error) => problem(name, 'failed', error, MEND_CONFIG)),
    ...warnings.map((warning) => problem(name, 'warning', warning, MEND_CONFIG)),
  ];
}

/** Some servers answer to names that they do not list, so only a likely slip fails. */
function checkUnlisted(provider: string, model: string, nearest: string | undefined): Check {
  const detail = `${provider}: It does not list the default model, ${model}.`;
  const mend = nearest ? `Did you mean "${provider}/${nearest}"?` : '"cairn models" shows those that it has.';
  const remedy = `${mend} If the name is right, add it under providers.${provider}.models in config.`;
  return { name: 'providers', status: nearest ? 'failed' : 'warning', detail, remedy };
}

async function checkProviders(client: Client, workspace: string): Promise<Check[]> {
  const name = 'providers';
  const [{ model }, { items, problems }] = await Promise.all([
    client.call('model/current', { workspace }),
    client.call('model/list', { workspace }),
  ]);
  const checks = [...new Set([...items, ...problems].map(({ provider }) => provider))].map((provider): Check => {
    const isUsed = model?.startsWith(`${provider}/`);
    const fault = problems.find((it) => it.provider === provider)?.message;
    const remedy = `Check that it is running, and providers.${provider} in config.`;
    if (fault) return problem(name, isUsed ? 'failed' : 'warning', `${provider}: ${fault}`, remedy);
    const own = items.filter((it) => it.provider === provider);
    const unlisted = own.find(({ id }) => id === model)?.unlisted;
    if (unlisted) return checkUnlisted(provider, `${model}`, unlisted.nearest);
    const models = count(own.length, 'model');
    return { name, status: 'ok', detail: `${provider}: ${models}${isUsed ? `, and the default is ${model}` : ''}` };
  });
  if (model) return checks;
  const remedy = 'Set a key such as ANTHROPIC_API_KEY, or run: cairn config set model PROVIDER/MODEL';
  return [...checks, { name, status: 'failed', detail: 'No usable model is chosen.', remedy }];
}

function checkServer(server: ServerStatus): Check[] {
  const name = 'mcp';
  const { status, warnings } = server;
  const logs = `See "cairn servers logs ${server.name}", mend it, and run: cairn servers restart ${server.name}`;
  if (status === 'disabled') return [{ name, status: 'skipped', detail: `${server.name}: Config disables it.` }];
  if (status !== 'ready') {
    const isBroken = status === 'failed' || status === 'needs_login' || status === 'needs_input';
    const fault = server.problem?.replace(/ For more, run: .*$/, '') ?? `It is ${status}.`;
    return [problem(name, isBroken ? 'failed' : 'warning', `${server.name}: ${fault}`, logs)];
  }
  return [
    { name, status: 'ok', detail: `${server.name}: ${offersOf(server) || 'It offers nothing.'}` },
    ...warnings.map((warning) =>
      problem(name, 'warning', warning, "The rest of it works. Only the server's makers can mend this."),
    ),
  ];
}

async function checkServers(client: Client, workspace: string): Promise<Check[]> {
  const { items, warnings } = await client.call('mcp/list', { workspace, start: true });
  const checks = [
    ...items.flatMap(checkServer),
    ...warnings.map((warning) => problem('mcp', 'warning', warning, 'Edit that file.')),
  ];
  return checks.length > 0 ? checks : [{ name: 'mcp', status: 'ok', detail: 'No server is set up.' }];
}

async function* checkMachine({ home, environment }: SocketOptions, folder: string): AsyncGenerator<Check> {
  yield checkNode();
  yield* await Promise.all([
    checkGit(environment, folder),
    checkRipgrep(environment, folder),
    checkSandbox(environment),
  ]);
  yield checkHome(home);
  yield checkDatabase(home);
}

export async function* examine(
  client: Client,
  options: SocketOptions,
  findWorkspace: () => Promise<string>,
): AsyncGenerator<Check> {
  const { home, remote } = options;
  const elsewhere = 'Runs use the host\'s programs, so run "cairn doctor" there. "--host local" checks this machine.';
  if (remote) yield { name: 'machine', status: 'skipped', detail: elsewhere };
  else yield* checkMachine(options, fileURLToPath(await findWorkspace()));
  const host = await checkHost(client, options);
  yield host;

  const hasHost = host.status !== 'failed';
  if (remote && !hasHost) return;
  const workspace = await findWorkspace();
  const local = { errors: userConfigErrors(home), warnings: [] };
  const ifUnasked = (error: unknown): typeof local => (remote ? { errors: [messageOf(error)], warnings: [] } : local);
  const { errors, warnings } = hasHost ? await client.call('config/validate', { workspace }).catch(ifUnasked) : local;
  yield* configChecks(remote ? `On ${remote.url}` : userConfigPath(home), errors, warnings);

  for (const [name, check] of Object.entries({ providers: checkProviders, mcp: checkServers })) {
    if (!hasHost) yield { name, status: 'skipped', detail: 'Not checked without a host.' };
    else
      yield* await check(client, workspace).catch((error: unknown): Check[] =>
        errors.length > 0
          ? [{ name, status: 'skipped', detail: 'Not checked until config is valid.' }]
          : [
              problem(
                name,
                'failed',
                messageOf(error),
                remote ? "See the host's log." : 'Run "cairn host stop", and try again.',
              ),
            ],
      );
  }
  // What would make it fail has been reported above.
  if (hasHost) yield* await checkMedia(client, workspace).catch(() => []);
  yield* await checkAutomations(hasHost ? client : undefined, options);
}
