// A job's clone, and the bundle of what changed in it.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { readFile, stat } from 'node:fs/promises';
import { devNull } from 'node:os';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { CairnError, messageOf } from '../../../protocol/errors.ts';
import { MAX_BUNDLE_BYTES } from '../../../protocol/methods/worktrees.ts';

const MAX_MESSAGE_CHARACTERS = 1000;
const SETTINGS = [
  'http.followRedirects=false',
  `core.hooksPath=${devNull}`,
  'core.fsmonitor=false',
  'gc.auto=0',
  'maintenance.auto=false',
  'submodule.recurse=false',
];
/** A CI job or a git hook sets these, and they would lead git to its repository. */
const MISLEADING = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|ALTERNATE_\w+|NAMESPACE|PREFIX)$/;
const OWN = { GIT_ALLOW_PROTOCOL: 'file:git:http:https:ssh', GIT_TERMINAL_PROMPT: '0', LC_ALL: 'C' };

export type Git = (folder: string, ...args: string[]) => Promise<string>;

/** It keeps the user's credential helpers, proxies and SSH agent. */
export function gitWith(variables: Record<string, string>, signal?: AbortSignal): Git {
  const env = { ...Object.fromEntries(Object.entries(variables).filter(([name]) => !MISLEADING.test(name))), ...OWN };
  return async (cwd, ...args) => {
    signal?.throwIfAborted();
    // Detached, it has no terminal for ssh to ask on, and its helpers end with it.
    const detached = process.platform !== 'win32';
    const all = [...SETTINGS.flatMap((setting) => ['-c', setting]), ...args];
    const child = spawn('git', all, { cwd, env, detached, stdio: ['ignore', 'pipe', 'pipe'], windowsHide: true });
    function end(): void {
      try {
        if (child.pid) process.kill(detached ? -child.pid : child.pid, 'SIGKILL');
      } catch {
        // It has ended by itself.
      }
    }
    signal?.addEventListener('abort', end);
    const [[status], output, errors] = await Promise.all([once(child, 'close'), text(child.stdout), text(child.stderr)])
      .catch((cause: unknown) => {
        throw new CairnError('not_found', `Cannot start git in ${cwd}. Is it installed? ${messageOf(cause)}`, {
          cause,
        });
      })
      .finally(() => signal?.removeEventListener('abort', end));
    signal?.throwIfAborted();
    if (status === 0) return output.trimEnd();
    // The user's config may rewrite a URL into one with a token.
    const said = errors.trim().replaceAll(/(?<=:\/\/)[^/\s]*@/g, '');
    throw new CairnError('tool_failed', `git failed: ${said.slice(-MAX_MESSAGE_CHARACTERS)}`);
  };
}

/** Resolves with the commit that it checked out. The repository and the ref have passed their checks. */
export async function clone(git: Git, repository: string, ref: string | undefined, folder: string): Promise<string> {
  // A local clone would share its files with the original.
  await git(dirname(folder), 'clone', '--quiet', '--no-checkout', '--no-local', '--', repository, folder);
  const find = (name: string): Promise<string> =>
    git(folder, 'rev-parse', '--verify', '--quiet', `${name}^{commit}`).catch(() => '');
  const isId = ref !== undefined && /^[\da-f]{7,64}$/.test(ref);
  let commit = ref === undefined || isId ? await find(ref ?? 'HEAD') : '';
  if (!commit && ref !== undefined) {
    await git(folder, 'fetch', '--quiet', '--no-recurse-submodules', '--', 'origin', ref);
    commit = await find('FETCH_HEAD');
  }
  if (!commit) throw new CairnError('not_found', `The repository has no commit at ${ref ?? 'HEAD'}. Name another ref.`);
  await git(folder, 'checkout', '--quiet', '--detach', commit);
  return commit;
}

/** Git would look into such a repository by that one's own config, which a sandboxed command can write. */
async function nestedIn(git: Git, folder: string): Promise<string[]> {
  const linked = (await git(folder, 'ls-files', '-z', '--stage'))
    .split('\0')
    .flatMap((it) => /^160000 .*?\t(.*)/s.exec(it)?.[1] ?? []);
  const untracked = (await git(folder, 'ls-files', '-z', '--others', '--exclude-standard')).split('\0');
  const folders = untracked.flatMap((path) => (path.endsWith('/') ? path.slice(0, -1) : []));
  return [...linked.filter((path) => existsSync(join(folder, path, '.git'))), ...folders];
}

/** All that differs from `base`, committed or not, as one commit on top of it. Ignored files stay behind. */
export async function bundleChanges(
  git: Git,
  folder: string,
  base: string,
  message: string,
): Promise<{ files: number; bundle?: Buffer; nested: string[] }> {
  const nested = await nestedIn(git, folder);
  await git(folder, 'add', '--all', '--', '.', ...nested.map((path) => `:(exclude,literal)${path}`));
  const tree = await git(folder, 'write-tree');
  const names = await git(folder, 'diff-tree', '-r', '--name-only', base, tree);
  if (!names) return { files: 0, nested };
  const author = ['-c', 'user.name=Cairn', '-c', 'user.email=cairn@localhost'];
  const commit = await git(folder, ...author, 'commit-tree', '--no-gpg-sign', '-p', base, '-m', message, tree);
  const file = join(dirname(folder), 'changes.bundle');
  await git(folder, 'update-ref', '--no-deref', 'HEAD', commit);
  await git(folder, 'bundle', 'create', '--quiet', file, `${base}..HEAD`);
  if ((await stat(file)).size > MAX_BUNDLE_BYTES)
    throw new CairnError(
      'too_large',
      `Their bundle is over ${MAX_BUNDLE_BYTES / 2 ** 20} MB. Have git ignore what is built.`,
    );
  return { files: names.split('\n').length, bundle: await readFile(file), nested };
}
