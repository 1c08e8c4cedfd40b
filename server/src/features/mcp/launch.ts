// From a server's definition to exactly what is started or reached: presets, variables and inputs.
import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, join, resolve, sep } from 'node:path';
import { parseEnv } from 'node:util';
import { messageOf } from '../../../../protocol/errors.ts';
import type { ServerInput } from '../../../../protocol/methods/mcp.ts';
import type { McpServer } from '../../config/mcp.ts';
import { fingerprint } from '../../text/fingerprint.ts';
import { decode, formatOf } from '../../workspace/encoding.ts';
import { cmdPath, findProgram, variableKey } from '../../workspace/programs.ts';

const PLAYWRIGHT = '@playwright/mcp@0.0.86';
const REFERENCE = /\$\{(?:(env|input):)?([^\s{}:]+)(?::-([^{}]*))?\}/g;
const MIN_SECRET_CHARACTERS = 8;

export interface Identity {
  name: string;
  definition: McpServer;
  root: string;
  /** A client gave it, so its values mean what they say. */
  isLent: boolean;
  /** Whose own it is. */
  sessionId: string | undefined;
  /** From `valuesOf`. Clients that differ in it share no server. */
  values: string;
}

export interface Program {
  file: string;
  args: string[];
  folder: string;
  variables: Record<string, string>;
}

export interface Endpoint {
  url: URL;
  headers: Record<string, string>;
  isSse: boolean;
  oauth: NonNullable<McpServer['oauth']>;
}

export interface Surroundings {
  home: string;
  variables: Record<string, string>;
  /** The variables that hold providers' keys. A program gets one only by naming it. */
  keys: string[];
  inputs: Record<string, string>;
  /** Gets each value that was filled in, and may be a secret. */
  hide(value: string): void;
}

export class MissingInputs extends Error {
  readonly inputs: ServerInput[];

  constructor(inputs: ServerInput[]) {
    super(`It needs a value for ${inputs.map(({ id }) => id).join(', ')}.`);
    this.inputs = inputs;
  }
}

function foldAll(variables: Record<string, string>): Record<string, string> {
  return Object.fromEntries(Object.entries(variables).map(([name, value]) => [variableKey(name), value]));
}

/** A fingerprint of the variables that a definition refers to. */
export function valuesOf(definition: McpServer, variables: Record<string, string>): string {
  const text = JSON.stringify(definition);
  const names = [...text.matchAll(REFERENCE)].flatMap(([, kind, name = '']) => (kind === 'input' ? [] : name));
  const home = /\$\{userHome\}|"~/.test(text) ? homeOf({ variables }) : undefined;
  const folded = foldAll(variables);
  return fingerprint(JSON.stringify([home, ...names.map((name) => folded[variableKey(name)])]));
}

export function launchOf(identity: Identity, around: Surroundings): Program | Endpoint {
  const { definition, root } = identity;
  refuseMissingInputs(identity, around);
  const fill = (value: string | number | boolean): string =>
    identity.isLent ? String(value) : expand(String(value), identity, around);
  const fillAll = (values: McpServer['env'] = {}): Record<string, string> =>
    Object.fromEntries(Object.entries(values).map(([name, value]) => [name, fill(value)]));

  if (definition.url) {
    const url = URL.parse(fill(definition.url));
    if (!url || !/^https?:$/.test(url.protocol)) throw new Error('Its url is no http or https URL. Correct it.');
    const { oauth = {} } = definition;
    const [id, secret, key] = [oauth.client_id, oauth.client_secret, oauth.private_key].map((it) => it && fill(it));
    return {
      url,
      headers: checkHeaders(fillAll(definition.headers)),
      isSse: definition.type === 'sse',
      oauth: { ...oauth, client_id: id, client_secret: secret, private_key: key },
    };
  }

  const path = (value: string): string => fill(value).replace(/^~(?=[\\/]|$)/, () => homeOf(around));
  const inherited = Object.entries(around.variables).filter(
    ([name]) => !around.keys.some((key) => variableKey(key) === variableKey(name)),
  );
  const fromFile = definition.env_file ? readEnvFile(resolve(root, path(definition.env_file)), around) : {};
  const variables = foldAll({ ...Object.fromEntries(inherited), ...fromFile, ...fillAll(definition.env) });
  const [file = '', ...first] = definition.command ? [path(definition.command)] : ['npx', '-y', PLAYWRIGHT];
  const args = [...first, ...(definition.args ?? []).map((arg) => path(String(arg)))];
  if (definition.preset) args.push(...browserFlags(args, identity, around));
  // In the workspace, npx would run the project's own copy of the package, or heed its .npmrc.
  const folder = definition.cwd ? resolve(root, path(definition.cwd)) : definition.command ? root : around.home;
  return { ...throughShim(file, args, variables), folder, variables };
}

/** fetch would refuse these too, but without the header's name, or with its value. */
function checkHeaders(headers: Record<string, string>): Record<string, string> {
  for (const [name, value] of Object.entries(headers)) {
    try {
      new Headers().set(name, value);
    } catch {
      throw new Error(`Its header "${name}" has a character that HTTP forbids. Check its name and value.`);
    }
  }
  return headers;
}

function homeOf({ variables }: Pick<Surroundings, 'variables'>): string {
  return variables.HOME ?? variables.USERPROFILE ?? homedir();
}

function refuseMissingInputs({ definition, isLent }: Identity, { inputs }: Surroundings): void {
  const references = isLent ? [] : [...JSON.stringify(definition).matchAll(REFERENCE)];
  const ids = new Set(references.flatMap(([, kind, id = '']) => (kind === 'input' ? id : [])));
  const missing = [...ids]
    .map((id) => definition.inputs?.find((input) => input.id === id) ?? { id, password: true, default: undefined })
    .filter((input) => !Object.hasOwn(inputs, input.id) && input.default === undefined);
  if (missing.length > 0) throw new MissingInputs(missing);
}

function expand(text: string, { definition, root }: Identity, around: Surroundings): string {
  const places = new Map([
    ['workspaceFolder', root],
    ['workspaceFolderBasename', basename(root)],
    ['userHome', homeOf(around)],
    ['pathSeparator', sep],
    ['/', sep],
  ]);
  return text.replaceAll(REFERENCE, (_, kind: string | undefined, name: string, fallback: string | undefined) => {
    const place = kind ? undefined : places.get(name);
    if (place) return place;
    const [values, key] = kind === 'input' ? [around.inputs, name] : [foldAll(around.variables), variableKey(name)];
    const value = Object.hasOwn(values, key) ? values[key] : undefined;
    if (value) hideUnlessPlain(value, around);
    if (kind === 'input') return value ?? String(definition.inputs?.find(({ id }) => id === name)?.default);
    const found = fallback === undefined ? value : value || fallback;
    if (found === undefined) throw new Error(`The variable ${name} is not set. Set it where you start Cairn.`);
    return found;
  });
}

function hideUnlessPlain(value: string, around: Surroundings): void {
  if (value.length >= MIN_SECRET_CHARACTERS && !/^(\/|[a-z]:\\)/i.test(value)) around.hide(value);
}

function readEnvFile(path: string, around: Surroundings): Record<string, string> {
  try {
    const bytes = readFileSync(path);
    const entries = Object.entries(parseEnv(decode(path, bytes, formatOf(bytes, 'utf-8'))));
    for (const [, value = ''] of entries) hideUnlessPlain(value, around);
    return Object.fromEntries(entries.map(([name, value = '']) => [name, value]));
  } catch (cause) {
    throw new Error(`Its env_file cannot be read (${messageOf(cause)}).`, { cause });
  }
}

/** The model reads the session's output folder unasked, and pages' snapshots are saved there. */
function browserFlags(given: string[], { sessionId = 'browser', root }: Identity, around: Surroundings): string[] {
  const has = (...flags: string[]): boolean => given.some((arg) => flags.includes(arg.split('=')[0] ?? ''));
  const find = (name: string): string | undefined => findProgram(name, around.variables, root);
  // By itself, Playwright looks only for Chrome.
  const chromium = find('google-chrome') ? undefined : (find('chromium') ?? find('chromium-browser'));
  return [
    '--headless',
    ...(has('--user-data-dir') ? [] : ['--isolated']),
    ...(has('--output-dir') ? [] : ['--output-dir', join(around.home, 'output', sessionId)]),
    ...(chromium && !has('--browser', '--executable-path') ? ['--executable-path', chromium] : []),
  ];
}

/** On Windows, npx and its like are batch files, which only cmd.exe can run. */
function throughShim(file: string, args: string[], variables: Record<string, string>): Pick<Program, 'file' | 'args'> {
  if (process.platform !== 'win32' || /\.exe$/i.test(file) || findProgram(file, variables)) return { file, args };
  if ([file, ...args].some((word) => /["%\r\n]/.test(word)))
    throw new Error(`cmd.exe cannot pass " or % on to ${file}. Name an .exe as the command, or use env.`);
  // A batch file that is found on PATH under a quoted name takes the current folder for its own.
  const name = /^[\w.-]+$/.test(file) ? file : `"${file}"`;
  const line = [name, ...args.map((arg) => `"${arg.replace(/\\+$/, '$&$&')}"`)].join(' ');
  return { file: cmdPath(variables), args: ['/d', '/s', '/c', `"${line}"`] };
}
