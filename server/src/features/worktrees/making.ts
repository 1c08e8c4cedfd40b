// Adding a worktree for a fork, and removing it. Only these write to the user's .git.
import { randomUUID } from 'node:crypto';
import { existsSync, rmSync } from 'node:fs';
import { cp, mkdir, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { basename, join, normalize, relative } from 'node:path';
import * as z from 'zod';
import { CairnError } from '../../../../protocol/errors.ts';
import type { Params, Result } from '../../../../protocol/methods.ts';
import type { Session } from '../../../../protocol/resources.ts';
import type { AgentParts } from '../../agent/active-run.ts';
import { forkPoint, moveSession, tellOfMove } from '../../api/branching.ts';
import { checkFolder } from '../../api/folders.ts';
import type { Caller } from '../../api/handler.ts';
import type { Event } from '../../ledger/event-types.ts';
import { fork } from '../../ledger/forks.ts';
import type { Ledger } from '../../ledger/ledger.ts';
import type { SessionRecord } from '../../ledger/sessions.ts';
import { parseStored } from '../../ledger/stored.ts';
import { listed } from '../../text/cap.ts';
import { describeSession } from '../../view/resources.ts';
import { entryAt } from '../../workspace/paths.ts';
import {
  commitAt,
  copyEntries,
  filesAround,
  filesIn,
  gitWith,
  NO_FILE,
  repositoryOf,
  type Git,
} from '../../workspace/repository.ts';
import { compare, isPending, reconnect } from './comparing.ts';
import { findWorktree, worktreeOf, worktreesFolder, type Worktree } from './places.ts';
import { rejectedPaths } from './rejected.ts';

const Unsettled = z.object({ workspace: z.string(), project: z.string() });
const WHAT = 'a git worktree with its own copy of the files, without ignored ones';

/** A worktree needs a commit. This one is on no branch, so the repository still has none. */
async function emptyCommit(git: Git, top: string): Promise<string> {
  const tree = await git(top, 'hash-object', '-w', '-t', 'tree', NO_FILE);
  const author = ['-c', 'user.name=Cairn', '-c', 'user.email=cairn@localhost'];
  return git(top, ...author, 'commit-tree', '--no-gpg-sign', '-m', 'Start with no files', tree);
}

/** A worktree of a worktree differs from the original by all that the first had changed by then. */
async function keepBase(git: Git, place: Worktree, parent: Worktree | undefined, time?: string): Promise<void> {
  const marker = ({ kept }: Worktree): string => join(kept, 'created');
  await writeFile(marker(place), new Date().toISOString());
  const isLater = parent && (!time || time >= (await readFile(marker(parent), 'utf8')));
  if (isLater) await copyEntries(parent.base, place.base, ['.']);
  else await copyEntries(place.folder, place.base, await filesIn(git, place.folder));
}

async function discard(git: Git, { top, kept, original }: Worktree): Promise<void> {
  // On Windows a program that was just stopped holds its folder a moment longer.
  await rm(top, { recursive: true, force: true, maxRetries: 5 });
  // With its folder gone, this only drops git's record of it. There is none if the user has pruned it.
  // Twice forced, it also drops one that an `add` was cut off in, and left locked.
  await git(original, 'worktree', 'remove', '--force', '--force', top).catch(() => {});
  await rm(kept, { recursive: true, force: true });
}

/** It is there until a session is in the worktree. */
function unsettledFile(kept: string): string {
  return join(kept, 'unsettled.json');
}

/** What a crash left half made. Worktrees are made one at a time, so none of these is still being made. */
async function discardUnsettled({ sessions }: Ledger, git: Git, home: string): Promise<void> {
  for (const name of await readdir(join(home, 'worktrees')).catch(() => [])) {
    const file = unsettledFile(join(home, 'worktrees', name));
    const where = existsSync(file) ? parseStored(Unsettled, await readFile(file, 'utf8')) : undefined;
    if (where && sessions.idsIn(where.workspace).length === 0) await discard(git, worktreeOf(home, where));
    else await rm(file, { force: true });
  }
}

export function forkIntoWorktree(
  parts: AgentParts,
  caller: Caller,
  sessionId: string,
  at: string | undefined,
): Promise<Result<'worktree/fork'>> {
  const { ledger } = parts;
  const parent = ledger.sessions.get(sessionId);
  const last = forkPoint(ledger, parent, at);
  return makeWorktree(parts, caller, parent, at === undefined ? undefined : last, (workspace) => {
    const { id } = fork(ledger, ledger.sessions.get(parent.id), last, { workspace });
    tellOfMove(ledger, id, parent.workspace, WHAT);
    return id;
  });
}

export function enterWorktree(parts: AgentParts, caller: Caller, sessionId: string): Promise<Result<'worktree/enter'>> {
  const { sessions, runs } = parts.ledger;
  const session = sessions.getOwn(sessionId);
  const { id, project } = session;
  if (findWorktree(parts.home, session)) throw new CairnError('invalid_params', 'That session has a worktree already.');
  return makeWorktree(parts, caller, session, undefined, (workspace) => {
    if (runs.current(id)) throw new CairnError('session_busy', `Session ${id} has a run. Let it end, or cancel it.`);
    moveSession(parts, id, workspace, WHAT);
    return sessions.update(id, { project }).id;
  });
}

/** It holds the files of `parent`, as they are now or were `then`. `settle` puts a session there, and gives its id. */
async function makeWorktree(
  { ledger, home, checkpoints, configFiles, feed }: AgentParts,
  { environment: { variables } }: Caller,
  parent: SessionRecord,
  then: Event | undefined,
  settle: (workspace: string) => string,
): Promise<Result<'worktree/fork'>> {
  const git = gitWith(variables);
  const parentPlace = findWorktree(home, parent);
  if (parentPlace && existsSync(parentPlace.top)) await reconnect(git, parentPlace);
  const repository = await repositoryOf(git, checkFolder(parent.workspace));
  if (!repository) {
    const remedy = 'Run "git init" there, or fork without a worktree.';
    throw new CairnError('invalid_params', `${parent.workspace} is in no git repository. ${remedy}`);
  }
  const { encoding } = configFiles.load(parent.workspace).config.files;
  const { top, prefix } = repository;
  const name = `${basename(parent.project)}-${randomUUID().slice(0, 8)}`;
  const workspace = join(worktreesFolder(home), name, prefix);
  const place = worktreeOf(home, { workspace, project: parent.project });
  await discardUnsettled(ledger, git, home);
  try {
    await mkdir(place.base, { recursive: true });
    await writeFile(unsettledFile(place.kept), JSON.stringify({ workspace, project: parent.project }));
    const commit = (await commitAt(git, top, then?.time)) ?? (await emptyCommit(git, top));
    await writeFile(startFile(place), commit);
    // A checkout would run the repository's filters, and write files only to have them replaced.
    await git(top, 'worktree', 'add', '--quiet', '--no-checkout', '--detach', place.top, commit);
    await git(place.top, 'read-tree', 'HEAD');
    await mkdir(workspace, { recursive: true });
    const current = await (then ? filesAround(git, top, parent.workspace) : filesIn(git, top));
    await copyEntries(top, place.top, current);
    // What the project forbids must hold here too, though git may ignore its settings.
    if (!then && entryAt(join(parent.workspace, '.cairn'))?.isDirectory())
      await cp(join(parent.workspace, '.cairn'), join(workspace, '.cairn'), {
        recursive: true,
        force: false,
        verbatimSymlinks: true,
      });
    if (prefix) await writeFile(aroundFile(place), JSON.stringify(await stampsAround(git, place)));
    const notes = then ? await checkpoints.materialize(parent.id, then.seq, workspace, variables, encoding) : [];
    await keepBase(git, place, parentPlace, then?.time);

    return ledger.db.durably(() => {
      const id = settle(workspace);
      // Consent is to the settings that were shown, so it holds only while the worktree has the same.
      const trusted = ledger.trust.hashOf(parent.workspace);
      if (trusted) ledger.trust.give(workspace, trusted);
      ledger.db.afterCommit(() => {
        rmSync(unsettledFile(place.kept));
        feed.stateChanged(id);
      });
      return { session: describeSession(ledger, ledger.sessions.get(id)), notes };
    });
  } catch (error) {
    await discard(git, place);
    throw error;
  }
}

export async function removeWorktree(
  parts: AgentParts,
  { environment }: Caller,
  { sessionId, force, rejectedIn }: Params<'worktree/remove'>,
): Promise<Session> {
  const { ledger, background, home } = parts;
  const { sessions } = ledger;
  const place = worktreeOf(home, sessions.get(sessionId));
  const git = gitWith(environment.variables);
  if (!force && existsSync(place.top)) await refuseLoss(parts, git, place, sessionId, rejectedIn);
  const ids = sessions.idsIn(place.folder);
  const busy = ids.find((id) => ledger.runs.current(id));
  if (busy)
    throw new CairnError('session_busy', `Session ${busy} has a run in this worktree. Let it end, or cancel it.`);
  ledger.db.durably(() => {
    for (const id of ids) moveSession(parts, id, place.original, 'the original folder. The worktree was removed');
    ledger.trust.revoke(place.folder);
  });
  await Promise.all(ids.flatMap((id) => background.running(id)).map(async ({ id }) => background.find(id)?.stop()));
  await discard(git, place);
  return describeSession(ledger, sessions.get(sessionId));
}

async function refuseLoss(
  parts: AgentParts,
  git: Git,
  place: Worktree,
  sessionId: string,
  rejectedIn?: string,
): Promise<void> {
  const refusal = (text: string): CairnError => new CairnError('unmerged', `${text}, or give them up with --force.`);
  if (!existsSync(place.folder))
    throw refusal(`${place.folder} was moved or deleted, so the worktree's changes cannot be checked. Put it back`);
  const rejected = new Set(rejectedPaths(parts.ledger, place, rejectedIn));
  const pending = (await pendingFiles(parts, git, place)).filter((path) => !rejected.has(normalize(path)));
  if (pending.length > 0) {
    throw refusal(
      `The worktree has changes that were not brought back: ${listed(pending)}. ` +
        `Bring them back with "cairn sessions worktree apply ${sessionId}"`,
    );
  }
  const start = await readFile(startFile(place), 'utf8');
  // With --all, the worktree's own HEAD would count as a ref. An orphan branch has no HEAD yet.
  const last = await git(
    place.top,
    'rev-list',
    '-1',
    '--ignore-missing',
    'HEAD',
    '--not',
    '--glob=refs/*',
    start,
    '--',
  );
  if (last) throw refusal(`The worktree has commits that are on no branch. Keep them with "git branch NAME ${last}"`);
}

async function pendingFiles(parts: AgentParts, git: Git, place: Worktree): Promise<string[]> {
  const inside = (await compare(parts, git, place)).filter(isPending).map(({ path }) => path);
  if (place.top === place.folder) return inside;
  const before: Record<string, number> = JSON.parse(await readFile(aroundFile(place), 'utf8'));
  const around = Object.entries(await stampsAround(git, place)).filter(([path, stamp]) => before[path] !== stamp);
  return [...inside, ...around.map(([path]) => path)];
}

/** It names the commit that the worktree began at, which may be on no branch either. */
function startFile({ kept }: Worktree): string {
  return join(kept, 'start');
}

function aroundFile({ kept }: Worktree): string {
  return join(kept, 'around.json');
}

/** When each file of the repository outside the workspace was written. No review brings these back. */
async function stampsAround(git: Git, { top, folder }: Worktree): Promise<Record<string, number | undefined>> {
  const paths = (await filesAround(git, top, folder)).map((path) => join(top, path));
  return Object.fromEntries(paths.map((path) => [relative(folder, path), entryAt(path)?.mtimeMs]));
}
