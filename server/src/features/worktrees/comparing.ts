// A worktree against its original folder, three-way from where they parted.
import { existsSync } from 'node:fs';
import { readdir, readFile, readlink, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { ComparedFile } from '../../../../protocol/methods/worktrees.ts';
import type { AgentParts } from '../../agent/active-run.ts';
import { checkFolder } from '../../api/folders.ts';
import type { Caller } from '../../api/handler.ts';
import { isSame, modeOf, type Entry } from '../../checkpoints/entries.ts';
import { textOf } from '../../checkpoints/plan.ts';
import { describeChange } from '../../workspace/diff.ts';
import { mergeText } from '../../workspace/merge.ts';
import { entryAt, realPath } from '../../workspace/paths.ts';
import { copyEntries, filesIn, gitWith, repositoryOf, type Git } from '../../workspace/repository.ts';
import { worktreeOf, type Worktree } from './places.ts';

export const MAX_TEXT_BYTES = 10_000_000;

export interface Compared {
  path: string;
  changedIn: ComparedFile['changedIn'];
  /** Null where there is no such file, and undefined where it is no text. */
  base: string | null | undefined;
  original: string | null | undefined;
  worktree: string | null | undefined;
  /** The worktree made it executable, or took that away, and the original has not. */
  modeChanged: boolean;
  isExecutable: boolean;
}

/** Unlike a rewind, it reads a file of any size. */
export async function versionOf(folder: string, file: string): Promise<Entry> {
  const path = join(folder, file);
  const stats = entryAt(path);
  // Behind a linked folder lies some other file.
  if (!(stats?.isFile() || stats?.isSymbolicLink()) || realPath(dirname(path)) !== dirname(path)) return null;
  return { bytes: await (stats.isFile() ? readFile(path) : readlink(path, 'buffer')), mode: modeOf(stats) };
}

function textIn(entry: Entry, encoding: string): string | null | undefined {
  if (!entry) return null;
  return entry.mode === 'link' || entry.bytes.length > MAX_TEXT_BYTES ? undefined : textOf(entry, encoding);
}

/** A worktree names its repository by an absolute path, which a rename of the project leaves behind. */
export async function reconnect(git: Git, { top, original }: Worktree): Promise<void> {
  if (!(await repositoryOf(git, top))) await git(checkFolder(original), 'worktree', 'repair', top);
}

async function keptFiles(folder: string, prefix = ''): Promise<string[]> {
  const entries = existsSync(folder) ? await readdir(folder, { withFileTypes: true }) : [];
  const lists = entries.map(async (it) =>
    it.isDirectory() ? keptFiles(join(folder, it.name), `${prefix}${it.name}/`) : [prefix + it.name],
  );
  return (await Promise.all(lists)).flat();
}

/** The original's text with the worktree's change in it. Undefined when both changed the same lines. */
export function merged(
  base: string | null,
  worktree: string | null,
  original: string | null,
): string | null | undefined {
  if (original === base || original === worktree) return worktree;
  if (worktree === base) return original;
  return base === null || worktree === null || original === null ? undefined : mergeText(base, worktree, original);
}

/** The two part anew from each file that a review accepted, whatever the user made of it, unless it was taken back. */
async function settleOffers(
  { ledger }: AgentParts,
  { base, offers, original }: Worktree,
  encoding: string,
): Promise<void> {
  const ids = existsSync(offers) ? await readdir(offers) : [];
  // An id's order is the clock's, which may have been set back.
  const seqOf = (id: string): number => ledger.sessions.find(id)?.seq ?? 0;
  for (const id of ids.toSorted((a, b) => seqOf(a) - seqOf(b))) {
    const offer = join(offers, id);
    const events = [...ledger.events.past(id, 0, ['prompt', 'result'])];
    for (const event of events) {
      // The user may have gone on in that session, with a model.
      const path = event.type === 'result' && event.runId === events.at(-1)?.runId ? event.change?.path : undefined;
      if (path === undefined) continue;
      const [before, now] = await Promise.all([versionOf(base, path), versionOf(original, path)]);
      if (textIn(before, encoding) === textIn(now, encoding)) continue;
      await rm(join(base, path), { recursive: true, force: true });
      if (entryAt(join(offer, path))) await copyEntries(offer, base, [path]);
    }
    if (!ledger.runs.current(id)) await rm(offer, { recursive: true });
  }
}

export function compareEntries(
  path: string,
  { base, original, worktree }: Record<'base' | 'original' | 'worktree', Entry>,
  encoding: string,
): Compared {
  const isExecutable = worktree?.mode === 'executable';
  return {
    path,
    changedIn: isSame(base, original) ? 'worktree' : isSame(base, worktree) ? 'original' : 'both',
    base: textIn(base, encoding),
    original: textIn(original, encoding),
    worktree: textIn(worktree, encoding),
    modeChanged: !!worktree && [base, original].every((it) => (it?.mode === 'executable') !== isExecutable),
    isExecutable,
  };
}

/** The files that differ between the two. */
export async function compare(parts: AgentParts, git: Git, place: Worktree): Promise<Compared[]> {
  const folders = [place.base, checkFolder(place.original), checkFolder(place.folder)];
  const { encoding } = parts.configFiles.load(place.original).config.files;
  await reconnect(git, place);
  await settleOffers(parts, place, encoding);
  const lists = await Promise.all([keptFiles(place.base), filesIn(git, place.original), filesIn(git, place.folder)]);
  const files: Compared[] = [];
  for (const path of [...new Set(lists.flat())].toSorted()) {
    const [base = null, original = null, worktree = null] = await Promise.all(
      folders.map((folder) => versionOf(folder, path)),
    );
    if (!isSame(original, worktree)) files.push(compareEntries(path, { base, original, worktree }, encoding));
  }
  return files;
}

/** Whether the worktree has a change to it that the original lacks. */
export function isPending({ changedIn, base, original, worktree, modeChanged }: Compared): boolean {
  if (changedIn === 'original') return false;
  if (modeChanged || base === undefined || original === undefined || worktree === undefined) return true;
  return merged(base, worktree, original) !== original;
}

export async function describeFiles(
  parts: AgentParts,
  { environment }: Caller,
  sessionId: string,
  withDiffs: boolean,
): Promise<{ files: ComparedFile[] }> {
  const place = worktreeOf(parts.home, parts.ledger.sessions.get(sessionId));
  const compared = await compare(parts, gitWith(environment.variables), place);
  const files = compared.map(({ path, changedIn, original, worktree }): ComparedFile => {
    const binary = original === undefined || worktree === undefined;
    const { diff, added = 0, removed = 0 } = binary ? {} : describeChange(path, original, worktree);
    return {
      path,
      original: original === null ? undefined : pathToFileURL(join(place.original, path)).href,
      worktree: worktree === null ? undefined : pathToFileURL(join(place.folder, path)).href,
      changedIn,
      binary,
      added,
      removed,
      diff: withDiffs ? diff : undefined,
    };
  });
  return { files };
}
