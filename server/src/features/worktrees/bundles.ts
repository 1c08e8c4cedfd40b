// A git bundle's changes against a checkout, three-way from the commit that they were made on.
import { existsSync } from 'node:fs';
import { copyFile, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, relative, resolve, sep } from 'node:path';
import { CairnError, messageOf } from '../../../../protocol/errors.ts';
import type { Params, Result } from '../../../../protocol/methods.ts';
import { MAX_BUNDLE_BYTES } from '../../../../protocol/methods/worktrees.ts';
import type { AgentParts } from '../../agent/active-run.ts';
import type { Runner } from '../../agent/runner.ts';
import { workspaceOf } from '../../api/folders.ts';
import type { Caller } from '../../api/handler.ts';
import { isSame, safePlace, type Entry } from '../../checkpoints/entries.ts';
import { entryAt } from '../../workspace/paths.ts';
import { gitWith, repositoryOf, type Git } from '../../workspace/repository.ts';
import { propose } from './applying.ts';
import { compareEntries, MAX_TEXT_BYTES, versionOf, type Compared } from './comparing.ts';

const MAX_FILES = 2000;
const MAX_TOTAL_BYTES = 100 * 2 ** 20;
const HEADER = /^# v[23] git bundle\n(?:@.*\n)*-([\da-f]{40,64})(?: .*)?\n([\da-f]{40,64}) .*\n\n/;
const HEADER_BYTES = 65_536;

interface Listed {
  mode: string;
  id: string;
  size: number;
}

type LeftOut = Result<'bundle/apply'>['leftOut'];

/** Into a repository of its own that borrows the user's objects, so that their .git is not written. */
async function unpack(git: Git, top: string, bundle: Buffer, scratch: string): Promise<[base: string, tip: string]> {
  const [, base, tip] = HEADER.exec(bundle.toString('latin1', 0, HEADER_BYTES)) ?? [];
  if (!base || !tip) {
    const remedy = '"git bundle create FILE BASE..HEAD" makes one.';
    throw new CairnError('invalid_params', `That is no git bundle of one branch on top of one commit. ${remedy}`);
  }
  if ((await git(top, 'cat-file', '-t', base).catch(() => '')) !== 'commit') {
    const remedy = 'Run "git fetch" there, or apply them in a checkout of their own repository.';
    throw new CairnError(
      'not_found',
      `${top} lacks commit ${base.slice(0, 12)}, on which the changes were made. ${remedy}`,
    );
  }
  const common = resolve(top, await git(top, 'rev-parse', '--git-common-dir'));
  await git(scratch, 'init', `--object-format=${base.length === 40 ? 'sha1' : 'sha256'}`);
  await writeFile(join(scratch, '.git/objects/info/alternates'), `${join(common, 'objects')}\n`);
  if (existsSync(join(common, 'shallow'))) await copyFile(join(common, 'shallow'), join(scratch, '.git/shallow'));
  // Git takes a bundle only if a ref leads to its base.
  await writeFile(join(scratch, '.git/HEAD'), `${base}\n`);
  await writeFile(join(scratch, 'changes.bundle'), bundle);
  await git(scratch, 'bundle', 'unbundle', 'changes.bundle');
  return [base, tip];
}

async function filesAt(git: Git, scratch: string, commit: string): Promise<Map<string, Listed>> {
  const listing = await git(scratch, 'ls-tree', '-r', '-l', '-z', commit);
  const entries = listing.matchAll(/(\d+) \w+ (\w+) +(\S+)\t([^\0]+)\0/g);
  return new Map(
    [...entries].map(([, mode = '', id = '', size, path = '']) => [path, { mode, id, size: Number(size) }]),
  );
}

async function entryOf(git: Git, scratch: string, listed: Listed | undefined): Promise<Entry> {
  if (!listed) return null;
  const bytes = await readFile(join(scratch, await git(scratch, 'unpack-file', listed.id)));
  return { bytes, mode: listed.mode === '120000' ? 'link' : listed.mode === '100755' ? 'executable' : 'file' };
}

/** Git may store with LF what it checks out with CRLF. */
function asCheckedOut(entry: Entry, base: Entry, original: Entry): Entry {
  if (!entry || !original?.bytes.includes('\r\n') || !base || base.bytes.includes('\r\n')) return entry;
  return { ...entry, bytes: Buffer.from(entry.bytes.toString('latin1').replaceAll(/\r?\n/g, '\r\n'), 'latin1') };
}

function whyNot(workspace: string, path: string, versions: (Listed | undefined)[]): string | undefined {
  try {
    if (entryAt(safePlace(workspace, path).path)?.isDirectory()) return 'it is a folder or a submodule here';
  } catch (error) {
    return messageOf(error).replace(/^It(.*)\.$/, 'it$1');
  }
  if (versions.some((it) => it?.mode === '160000')) return 'it is a submodule';
  return versions.some((it) => it && it.size > MAX_TEXT_BYTES) ? 'it is too large to review' : undefined;
}

async function compareBundle(
  git: Git,
  { workspace, top, encoding }: { workspace: string; top: string; encoding: string },
  bundle: Buffer,
  scratch: string,
): Promise<{ compared: Compared[]; leftOut: LeftOut }> {
  const [baseCommit, tip] = await unpack(git, top, bundle, scratch);
  const [before, after] = await Promise.all([filesAt(git, scratch, baseCommit), filesAt(git, scratch, tip)]);
  const changed = [...new Set([...before.keys(), ...after.keys()])]
    .filter((name) => before.get(name)?.id !== after.get(name)?.id || before.get(name)?.mode !== after.get(name)?.mode)
    .toSorted();
  const bytes = changed.reduce((sum, name) => sum + Math.min(after.get(name)?.size || 0, MAX_TEXT_BYTES), 0);
  if (changed.length > MAX_FILES || bytes > MAX_TOTAL_BYTES) {
    const limit = `${MAX_FILES} files and ${MAX_TOTAL_BYTES / 2 ** 20} MB`;
    throw new CairnError('too_large', `A review holds at most ${limit}. Take the bundle with "git pull FILE".`);
  }

  const compared: Compared[] = [];
  const leftOut: LeftOut = [];
  for (const name of changed) {
    const path = relative(workspace, join(top, name)).replaceAll(sep, '/');
    const versions = [before.get(name), after.get(name)];
    const reason = whyNot(workspace, path, versions);
    if (reason) {
      leftOut.push({ path, reason });
      continue;
    }
    const [base = null, theirs = null] = await Promise.all(versions.map((it) => entryOf(git, scratch, it)));
    const original = await versionOf(workspace, path);
    const worktree = asCheckedOut(theirs, base, original);
    if (!isSame(original, worktree))
      compared.push(compareEntries(path, { base: asCheckedOut(base, base, original), original, worktree }, encoding));
  }
  return { compared, leftOut };
}

export async function applyBundle(
  parts: AgentParts,
  runner: Runner,
  caller: Caller,
  { workspace: uri, data, title = 'a git bundle', approveAll }: Params<'bundle/apply'>,
): Promise<Result<'bundle/apply'>> {
  const bundle = Buffer.from(data, 'base64');
  if (bundle.length > MAX_BUNDLE_BYTES)
    throw new CairnError(
      'too_large',
      `A bundle may be ${MAX_BUNDLE_BYTES / 2 ** 20} MB. Take it with "git pull FILE".`,
    );
  const workspace = workspaceOf(parts.ledger, uri);
  const git = gitWith(caller.environment.variables);
  const repository = await repositoryOf(git, workspace);
  if (!repository)
    throw new CairnError('invalid_params', `${workspace} is in no git repository. Apply the changes in a checkout.`);
  const { encoding } = parts.configFiles.load(workspace).config.files;
  const scratch = await mkdtemp(join(tmpdir(), 'cairn-bundle-'));
  try {
    const found = await compareBundle(git, { workspace, top: repository.top, encoding }, bundle, scratch);
    return await propose(parts, runner, caller, { ...found, workspace, title, source: `"${title}"`, approveAll });
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}
