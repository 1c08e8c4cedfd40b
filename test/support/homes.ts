// Where a lab's host lives: in a home of its own, or in one that a suite's tests share.
import { mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { rgPath } from '@vscode/ripgrep';
import { connect } from '../../server/src/daemon/connect.ts';
import { copyRuntime } from '../../server/src/daemon/runtime.ts';
import { afterTest } from './cleanup.ts';
import { hostPid, isAlive, killHost } from './processes.ts';
import { temporaryFolder } from './scratch.ts';

export const ROOT = resolve(import.meta.dirname, '../..');

/** The variables of the host to share, in a suite that shares one. */
let sharedVariables;
let shared;

export const variablesOf = (scratch, home) => ({ PATH: process.env.PATH, HOME: scratch, CAIRN_HOME: home });

export function connectTo(home, variables, options) {
  const environment = { variables, ripgrep: rgPath };
  return connect({ home, runtime: join(ROOT, 'dist/server'), environment, warn() {}, ...options });
}

/** Copying and compiling the host anew for each home would be most of a test's cost. */
function makeHome(scratch, ownRuntime = false) {
  const home = join(scratch, 'home');
  mkdirSync(home, { recursive: true });
  if (ownRuntime) return home;
  const copy = copyRuntime(join(ROOT, 'dist/server'), join(ROOT, '.cache'));
  mkdirSync(join(home, 'runtime'));
  symlinkSync(copy, join(home, 'runtime', basename(copy)), 'junction');
  return home;
}

/**
 * Call it in a `describe` whose tests leave nothing in the home that another would see, but for config, sessions and
 * tokens. Each test's first lab then uses one host, which has no session, no token and no HTTP when the test begins.
 * A test that kills it leaves the next test a new home.
 */
export function shareHost(variables = {}) {
  before(() => (sharedVariables = variables));
  after(() => {
    sharedVariables = undefined;
    return dropShared();
  });
}

/** A lab that sets other variables than the suite's gets its own home, since a host keeps those that it started with. */
export async function takeHome(scratch, { variables = {}, ownHome, ownRuntime }) {
  if (ownHome || ownRuntime || shared?.isTaken || !isDeepStrictEqual(variables, sharedVariables)) {
    const home = makeHome(scratch, ownRuntime);
    afterTest(() => killHost(home));
    return home;
  }
  shared ??= await startShared();
  shared.isTaken = true;
  afterTest(giveBack);
  return shared.home;
}

async function startShared() {
  const scratch = temporaryFolder();
  const home = makeHome(scratch);
  const client = connectTo(home, { ...variablesOf(scratch, home), ...sharedVariables });
  await client.call('host/status', {});
  return { scratch, home, client, pid: hostPid(home) };
}

export async function deleteSessions(client) {
  const anySession = async () => (await client.call('session/list', { archived: 'include', limit: 1 })).items[0];
  for (let session; (session = await anySession());) await client.call('session/delete', { sessionId: session.id });
}

async function giveBack() {
  const { client, pid } = shared;
  try {
    if (!isAlive(pid)) return;
    if ((await client.call('http/status', {})).url) await client.call('http/stop', {});
    for (const { id } of (await client.call('token/list', {})).items) await client.call('token/revoke', { token: id });
    await deleteSessions(client);
    shared.isTaken = false;
  } finally {
    if (shared.isTaken) await dropShared();
  }
}

async function dropShared() {
  if (!shared) return;
  const { scratch, home, client } = shared;
  shared = undefined;
  await client.close();
  await killHost(home);
  rmSync(scratch, { recursive: true, force: true, maxRetries: 5 });
}
