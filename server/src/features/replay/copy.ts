// The scratch copy of a session's starting files.
import { isUtf8 } from 'node:buffer';
import { existsSync, readFileSync, statSync } from 'node:fs';
import { chmod, cp, mkdir, readdir, readlink, rm, symlink, writeFile } from 'node:fs/promises';
import { basename, dirname, join, relative, resolve } from 'node:path';
import type { AgentParts } from '../../agent/active-run.ts';
import type { EventOf } from '../../ledger/event-types.ts';
import type { SessionRecord } from '../../ledger/sessions.ts';
import { entryAt, isWithin, realPath } from '../../workspace/paths.ts';
import { commitAt, copyEntries, filesAround, gitWith, repositoryOf } from '../../workspace/repository.ts';
import { findProgram } from '../../workspace/programs.ts';
import { anyOf } from './likeness.ts';

/** No snapshot holds these, and few commands work without them. */
const DEPENDENCIES = ['node_modules', '.venv', 'venv', 'vendor'];

/** What an installer writes a path into is a script or a setting, and so is small. */
const MAX_MAPPED_BYTES = 2 ** 20;

const NO_SANDBOX =
  'Commands cannot be sandboxed, so they can change your real files and use the network. ' +
  "The workspace's path leads to the copy where a command, a variable, a link or a dependency's script spells it out, " +
  'but not where a command reads it from another file or works it out.';

/** Makes the copy in `scratch`, under the workspace's own name. */
export async function makeCopy(
  { checkpoints, sandbox, configFiles }: AgentParts,
  { id, workspace }: SessionRecord,
  first: EventOf<'prompt'>,
  scratch: string,
  variables: Record<string, string>,
): Promise<{ copy: string; notes: string[] }> {
  const { encoding } = configFiles.load(workspace).config.files;
  const git = gitWith(variables);
  const repository = findProgram('git', variables, workspace) ? await repositoryOf(git, workspace) : undefined;
  const { top = workspace, prefix = '' } = repository ?? {};
  const topCopy = join(scratch, basename(top) || 'workspace');
  const copy = join(topCopy, prefix);
  if (repository) {
    // It shares no file with the real repository, and knows no way back to push to.
    await git(scratch, 'clone', '--quiet', '--no-checkout', '--no-hardlinks', '--origin=origin', '--', top, topCopy);
    await git(topCopy, 'remote', 'remove', 'origin');
    const excludes = resolve(top, await git(top, 'rev-parse', '--git-path', 'info/exclude'));
    if (existsSync(excludes)) await cp(excludes, join(topCopy, '.git/info/exclude'), { dereference: true });
    const commit = await commitAt(git, top, first.time);
    if (commit) await git(topCopy, 'reset', '--quiet', '--no-refresh', commit);
    await copyEntries(top, topCopy, await filesAround(git, top, workspace));
  }
  await mkdir(copy, { recursive: true });
  const notes = await checkpoints.materialize(id, first.seq, copy, variables, encoding);
  await addDependencies(top, topCopy);
  await mapDependencies(topCopy, top, topCopy);
  const problem = await sandbox.whyMissing(variables);
  await confineLinks(topCopy, top, !problem);
  return { copy, notes: problem ? [...notes, `${NO_SANDBOX} ${problem}`] : notes };
}

async function addDependencies(from: string, to: string): Promise<void> {
  const entries = await readdir(to, { withFileTypes: true });
  const missing = DEPENDENCIES.filter((name) => existsSync(join(from, name)) && !entryAt(join(to, name)));
  await copyEntries(from, to, missing);
  for (const { name } of entries.filter((it) => it.isDirectory() && ![...DEPENDENCIES, '.git'].includes(it.name)))
    await addDependencies(join(from, name), join(to, name));
}

/** Installers write absolute paths, as in a virtual environment's `activate`, its scripts and its editable packages. */
async function mapDependencies(folder: string, original: string, copy: string, isInstalled = false): Promise<void> {
  const entries = await readdir(folder, { withFileTypes: true });
  isInstalled ||= entries.some(({ name }) => name === 'pyvenv.cfg');
  for (const entry of entries) {
    const path = join(folder, entry.name);
    if (entry.isDirectory() && entry.name !== '.git')
      await mapDependencies(path, original, copy, isInstalled || DEPENDENCIES.includes(entry.name));
    else if (isInstalled && entry.isFile()) await mapFile(path, original, copy);
  }
}

async function mapFile(path: string, original: string, copy: string): Promise<void> {
  const { size, mode } = statSync(path);
  const bytes = size <= MAX_MAPPED_BYTES ? readFileSync(path) : undefined;
  if (!bytes?.includes(original) || bytes.includes(0) || !isUtf8(bytes)) return;
  await chmod(path, 0o600);
  await writeFile(
    path,
    bytes.toString().replace(anyOf([original]), () => copy),
  );
  await chmod(path, mode);
}

async function* linksIn(folder: string): AsyncGenerator<string> {
  for (const entry of await readdir(folder, { withFileTypes: true })) {
    if (entry.isSymbolicLink()) yield join(folder, entry.name);
    else if (entry.isDirectory()) yield* linksIn(join(folder, entry.name));
  }
}

function leadsTo(path: string): string {
  try {
    return realPath(path);
  } catch {
    return path; // A loop leads nowhere.
  }
}

/** A link into the real files leads to their copy. One that leads elsewhere stays only if a sandbox stops writes. */
async function confineLinks(copy: string, original: string, isSandboxed: boolean): Promise<void> {
  for await (const link of linksIn(copy)) {
    if (isWithin(copy, leadsTo(link))) continue;
    const target = leadsTo(resolve(original, relative(copy, dirname(link)), await readlink(link)));
    const isOwn = isWithin(original, target);
    await rm(link);
    if (isOwn || isSandboxed) await symlink(isOwn ? join(copy, relative(original, target)) : target, link);
  }
}

export async function removeCopy(scratch: string): Promise<void> {
  const remove = (): Promise<void> => rm(scratch, { recursive: true, force: true, maxRetries: 5 });
  // A command may have left a folder that is read-only.
  await remove().catch(() => unlock(scratch).then(remove));
}

async function unlock(folder: string): Promise<void> {
  await chmod(folder, 0o700);
  for (const entry of await readdir(folder, { withFileTypes: true }))
    if (entry.isDirectory()) await unlock(join(folder, entry.name));
}
