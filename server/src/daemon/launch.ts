import { spawn } from 'node:child_process';
import { join, parse } from 'node:path';
import type { Environment } from '../../../protocol/methods/host.ts';
import { copyRuntime } from './runtime.ts';

export interface LaunchOptions {
  home: string;
  /** The built server: the folder that holds host.mjs and build.json. */
  runtime: string;
  environment: Environment;
  /** What runs the host, by default this process's own program. `variables` are for the host's process alone. */
  node?: { path: string; variables?: Record<string, string> };
}

/**
 * A host stays for hours and mostly waits, so it gives up some speed of allocation for memory. Left alone, V8 grows a
 * young generation of 32 MB within one long reply, and glibc keeps an arena for each of its threads.
 */
const LEAN = { flags: ['--optimize-for-size'], variables: { MALLOC_ARENA_MAX: '1' } };

/**
 * Starts a host, and resolves once it serves, or has left because another holds the lock.
 * The host reads its fallback environment on stdin, then writes on stdout once it listens, or says on stderr why not.
 */
export function launchHost({ home, runtime, environment, node }: LaunchOptions): Promise<void> {
  const own = node?.variables ?? {};
  const variables = Object.fromEntries(Object.entries(environment.variables).filter(([name]) => !(name in own)));
  const entry = join(copyRuntime(runtime, home), 'host.mjs');
  const child = spawn(node?.path ?? process.execPath, [...LEAN.flags, entry, home], {
    // A folder that is some process's current one cannot be unmounted, nor deleted on Windows.
    cwd: parse(home).root,
    // NODE_OPTIONS is meant for the user's project: its preloads would not resolve here.
    env: { ...LEAN.variables, ...variables, NODE_OPTIONS: undefined, ...own },
    detached: true,
    windowsHide: true,
  });
  // A host that dies before reading is reported by its exit.
  child.stdin.on('error', () => {}).end(JSON.stringify({ variables, ripgrep: environment.ripgrep }));

  return new Promise((resolve, reject) => {
    let reason = '';
    child.stderr.setEncoding('utf8').on('data', (text: string) => (reason += text));
    child.stdout.once('data', () => {
      child.stdout.destroy();
      child.stderr.destroy();
      child.unref();
      resolve();
    });
    child.on('error', reject).on('close', (status, signal) => {
      if (status === 0) resolve();
      else reject(new Error(reason.trim() || `It ended with ${signal ?? `status ${status}`}.`));
    });
  });
}
