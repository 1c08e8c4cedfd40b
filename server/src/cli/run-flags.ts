// The options that shape a run and its session, and the starting of one from them.
import { resolve } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { InvalidArgumentError, type Command } from 'commander';
import { CairnError } from '../../../protocol/errors.ts';
import type { Params } from '../../../protocol/methods.ts';
import type { GivenFile } from '../../../protocol/methods/runs.ts';
import type { GivenPins, Mode } from '../../../protocol/resources.ts';
import type { Context } from './context.ts';
import type { Target } from './follow-run.ts';

const MODES: Mode[] = ['ask', 'accept_edits', 'plan', 'auto'];

export interface LimitFlags {
  yes?: boolean;
  timeout?: number;
  maxCost?: number;
}

export interface RunFlags extends LimitFlags {
  model?: string;
  agent?: string;
  workflow?: string;
  system?: string;
  policy?: string;
  session?: string;
  file?: string[];
  mode?: Mode;
  readDir?: string[];
  writeDir?: string[];
  pin?: GivenPins;
  tools: boolean;
}

export const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];

export function withRunFlags(command: Command): Command {
  command
    .option('-m, --model <provider/model>', "the model, instead of the session's or config's")
    .option('--agent <name>', "set the session's agent, from those that `cairn agents` lists")
    .option('--workflow <name>', "give the session's prompts to this workflow, in place of an agent")
    .option('-s, --system <text>', 'add to the system prompt')
    .option('-p, --policy <name>', 'a named model policy')
    .option('--session <id-or-name>', 'continue this session, or create it')
    .option('--file <path>', 'attach a text, an image, a PDF or a recording (repeatable)', collect)
    .option('--mode <mode>', "set the session's mode: ask, accept-edits, plan or auto", parseMode)
    .option('--read-dir <folder>', 'let the session read another folder (repeatable)', collect)
    .option('--write-dir <folder>', 'let the session read and edit another folder (repeatable)', collect)
    .option('--pin <name=value>', 'pin a setting for this run, such as reasoningEffort=high (repeatable)', parsePin)
    .option('--no-tools', 'offer the model no tools');
  return withLimitFlags(command);
}

export function withLimitFlags(command: Command): Command {
  return command
    .option(
      '--yes',
      'approve all that is not disabled or denied, outside the workspace too, except edits to .cairn/ and .git/',
    )
    .option('--timeout <seconds>', 'end the run after this much working time', positive('seconds'))
    .option('--max-cost <dollars>', 'pause and ask when the run has cost this much', positive('US dollars'));
}

export function positive(unit: string): (value: string) => number {
  return (value) => {
    if (Number(value) > 0 && Number.isFinite(Number(value))) return Number(value);
    throw new InvalidArgumentError(`Give a number of ${unit} above 0.`);
  };
}

export function parseMode(value: string): Mode {
  const mode = MODES.find((it) => it === value.toLowerCase().replace('-', '_'));
  if (mode) return mode;
  throw new InvalidArgumentError('The modes are ask, accept-edits, plan and auto.');
}

/** NAME=VALUE or NAME.KEY=VALUE. A value that is not JSON is text. */
function parsePin(given: string, pins: GivenPins = {}): GivenPins {
  const [, name, key, text = ''] = /^(\w+)(?:\.([^=]+))?=(.*)$/s.exec(given) ?? [];
  if (!name) throw new InvalidArgumentError('Write NAME=VALUE, as in reasoningEffort=high or providerOptions.seed=7.');
  let value: unknown = text;
  try {
    value = JSON.parse(text);
  } catch {}
  // A tool's id may hold dots. An option's name leads into nested ones, as in Ollama's options.seed.
  const keys = key === undefined ? [] : name === 'providerOptions' ? key.split('.') : [key];
  return withValue(pins, [name, ...keys], value);
}

function withValue(object: GivenPins, [key = '', ...rest]: string[], value: unknown): GivenPins {
  return { ...object, [key]: rest.length > 0 ? withValue(Object(object[key]), rest, value) : value };
}

/** Finds or creates the session, and gives it what the flags set. Resolves with its id. */
export async function openSession(context: Context, flags: RunFlags, draft?: boolean): Promise<string> {
  const { client } = context;
  const { session: name, mode, agent, workflow } = flags;
  const { id: sessionId } = await client.call('session/create', {
    workspace: context.workspace(),
    name,
    mode,
    agent,
    draft,
  });
  for (const [access, folders = []] of [
    ['read', flags.readDir],
    ['write', flags.writeDir],
  ] as const) {
    for (const folder of folders) {
      const { href } = pathToFileURL(resolve(fileURLToPath(context.workspace()), folder));
      await client.call('session/grantFolder', { sessionId, folder: href, access });
    }
  }
  // One that was there already came back as it was.
  if (name !== undefined && (mode || agent)) await client.call('session/update', { sessionId, mode, agent });
  if (workflow !== undefined) await client.call('session/update', { sessionId, workflow });
  return sessionId;
}

/** What the flags say of each run. */
export function runParams({ host }: Context, flags: RunFlags): Omit<Params<'run/start'>, 'sessionId' | 'prompt'> {
  return {
    attachments: flags.file?.map((path) => ({ path: host.remote ? pathToFileURL(path).href : path })),
    model: flags.model,
    system: flags.system,
    policy: flags.policy,
    pins: flags.pin,
    approveAll: flags.yes,
    noTools: !flags.tools,
    timeoutSeconds: flags.timeout,
    maxCost: flags.maxCost,
  };
}

export async function startRun(
  context: Context,
  prompt: string,
  flags: RunFlags,
  piped?: GivenFile,
  signal?: AbortSignal,
): Promise<Target> {
  // So that a prompt which is refused leaves no empty session in the list.
  const sessionId = await openSession(context, flags, flags.session === undefined);
  const params = { ...runParams(context, flags), sessionId, prompt, supersede: true };
  if (piped) params.attachments = [...(params.attachments ?? []), piped];
  const { runId } = await context.client.call('run/start', params, signal).catch((error: unknown) => {
    throw signal?.aborted ? new CairnError('request_cancelled', 'Cancelled.') : error;
  });
  return { sessionId, runId };
}
