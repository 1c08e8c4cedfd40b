// Reaches the chosen host: a remote one, or that of a home, which is started if need be.
// The extension bundles this as CommonJS, so nothing here uses import.meta.
import { createConnection, type Socket } from 'node:net';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client, type Link, type OpenLink } from '../../../protocol/client.ts';
import { CairnError, messageOf } from '../../../protocol/errors.ts';
import type { InitializationOptions } from '../../../protocol/methods/host.ts';
import { isNewer, PROTOCOL_MAJOR } from '../../../protocol/version.ts';
import { saveSignIn, tokenOf, type Remote } from './choice.ts';
import type { LaunchOptions } from './launch.ts';
import { openLink, type HostStream } from './link.ts';
import { HEAL_MS, pointerPath, readPointer, removePointer } from './pointer.ts';
import { readBuild } from './runtime.ts';
import { forgetSuccessor, nameSuccessor, successorOf } from './successor.ts';
import type { OpenText } from './uploads.ts';

export interface SocketOptions extends LaunchOptions {
  warn: (message: string) => void;
  /** From `chooseHost`. It is used in place of the home's host, and is sent nothing of `environment`. */
  remote?: Remote;
}

export interface ConnectOptions extends SocketOptions {
  initialization?: InitializationOptions;
  /** The connection keeps the process alive only while a call awaits its answer. */
  unref?: boolean;
}

/** A connection that has yet to send `initialize`. */
export interface HostSocket {
  socket: HostStream;
  /** For `initializationOptions`. */
  token?: string;
  /** It is of an earlier release than this client, and stays until its runs stop. */
  isOlder?: boolean;
  isRemote?: boolean;
}

type LocalSocket = HostSocket & { version: string };

const START_MS = 30_000;
const POLL_MS = 20;

export function homeOf(variables: Record<string, string | undefined>): string {
  return resolve(variables.CAIRN_HOME || join(homedir(), '.cairn'));
}

export function connect(options: ConnectOptions): Client {
  return new Client(linkTo(options));
}

export function linkTo(options: ConnectOptions): OpenLink {
  return async (onPatch, onRequest) => {
    const found = await openSocket(options);
    const { socket, token } = found;
    const initialization = { protocol: PROTOCOL_MAJOR, token, ...options.initialization };
    const link = await openLink(socket, { initialization, onPatch, onRequest, unref: options.unref });
    const mayRun = initialization.scopes?.includes('run') ?? true;
    if (mayRun && !found.isRemote) await link.attempt('client/lend', { environment: options.environment });
    return fitLink(link, found, link.capabilities);
  };
}

/** Only an older or a remote host can lack what this client has, so only then is the method table loaded to compare. */
export async function fitLink(
  link: Link,
  { isOlder, isRemote }: HostSocket,
  capabilities: unknown,
  openText?: OpenText,
): Promise<Link> {
  if (!isOlder && !isRemote) return link;
  const fitted = (await import('./older-host.ts')).heedCapabilities(link, capabilities, isRemote);
  return isRemote ? (await import('./uploads.ts')).withUploads(fitted, openText) : fitted;
}

/** Saves the sign-in once the host has taken its token. Resolves with a sentence for the user. */
export async function signIn(
  { home, warn }: Pick<SocketOptions, 'home' | 'warn'>,
  given: { url: string; token: string; tokenFrom: string },
): Promise<string> {
  const remote = { ...given, token: tokenOf(given.token, 'The token'), namedBy: 'the sign-in' };
  const socket = await (await import('./remote.ts')).reachRemote(remote, warn);
  const client = new Client(() => openLink(socket, { initialization: { protocol: PROTOCOL_MAJOR } }));
  try {
    const { version, signedInAs } = await client.call('host/status', {});
    const { scopes } = await client.call('host/capabilities', {});
    saveSignIn(home, remote);
    return `Signed in to ${remote.url} (Cairn ${version}) as ${signedInAs}, who may: ${scopes.join(', ')}.`;
  } finally {
    socket.destroy();
  }
}

/** Connects, after starting a host if none answers. An older host that has nothing to finish is replaced first. */
export async function openSocket(options: SocketOptions): Promise<HostSocket> {
  const { home, remote, warn } = options;
  if (remote) return { socket: await (await import('./remote.ts')).reachRemote(remote, warn), isRemote: true };
  const { version } = readBuild(options.runtime);
  const deadline = performance.now() + START_MS;
  let found = await findSocket(options, 0);
  let asked = false;
  for (;;) {
    const isOlder = found && isNewer(version, found.version);
    if (found && (asked || !isOlder)) return { ...found, isOlder };
    if (found) {
      asked = true;
      nameSuccessor(home, options.runtime);
      found = (await retire(found, version)) ? undefined : await dial(home);
      continue;
    }
    if (performance.now() > deadline) {
      throw new CairnError('host_unavailable', `A host holds ${home} but does not answer. See ${join(home, 'logs')}.`);
    }
    await launch(options, version);
    // The lock's holder may be starting, putting its pointer back, or on its way out.
    found = await dial(home, HEAL_MS);
  }
}

/** Connects to a running host, and never starts one. */
export async function findSocket(
  { home, warn }: Pick<SocketOptions, 'home' | 'warn'>,
  healMs = 3 * HEAL_MS,
): Promise<LocalSocket | undefined> {
  const { fault } = readPointer(home);
  if (!fault) return dial(home);
  warn(`Ignoring ${pointerPath(home)}: it ${fault}.`);
  try {
    removePointer(home);
  } catch (cause) {
    throw new CairnError('host_unavailable', `Remove ${pointerPath(home)}, then try again. ${messageOf(cause)}`, {
      cause,
    });
  }
  return dial(home, healMs);
}

async function dial(home: string, patienceMs = 0): Promise<LocalSocket | undefined> {
  for (let waited = 0; ; waited += POLL_MS) {
    const { pointer } = readPointer(home);
    const socket = pointer && (await reach(pointer.socket));
    if (socket) return { socket, token: pointer.token, version: pointer.version };
    if (waited >= patienceMs) return undefined;
    await sleep(POLL_MS);
  }
}

/** The error listener stays: a later error ends in `close`, which is what callers act on. */
function reach(path: string): Promise<Socket | undefined> {
  return new Promise((settle) => {
    const socket: Socket = createConnection({ path }, () => settle(socket)).on('error', () => settle(undefined));
  });
}

async function launch(options: SocketOptions, version: string): Promise<void> {
  const { launchHost } = await import('./launch.ts');
  const successor = successorOf(options.home, version);
  try {
    if (successor) return await launchHost({ ...options, runtime: successor });
  } catch (error) {
    options.warn(`A newer host could not start, so this release starts its own. ${messageOf(error)}`);
    forgetSuccessor(options.home);
  }
  try {
    await launchHost(options);
  } catch (cause) {
    throw new CairnError('host_unavailable', `The host could not start. ${messageOf(cause)}`, { cause });
  }
}

/** Resolves with whether the host has gone. It names no protocol, so that a host of an earlier major hears it too. */
async function retire({ socket, token }: HostSocket, version: string): Promise<boolean> {
  const link = await openLink(socket, { initialization: { token } });
  const answer = await link.attempt('host/retire', { version });
  const stays =
    answer instanceof Object && (('busy' in answer && answer.busy) || ('retiring' in answer && !answer.retiring));
  if (!stays) await Promise.race([link.closed, sleep(START_MS, undefined, { ref: false })]);
  link.close();
  return !stays;
}
