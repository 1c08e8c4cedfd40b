// From the names that a user gives to the files that they mean.
import { existsSync, statSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import type { Mention } from '../../../protocol/mentions.ts';
import type { Lines } from '../../../protocol/methods/runs.ts';
import { listed } from '../text/cap.ts';
import { missing } from '../tools/files/missing.ts';
import { ripgrep, scopeOf, type Searcher } from '../tools/files/ripgrep.ts';
import { attempt } from '../workspace/fs-errors.ts';
import { isWithin } from '../workspace/paths.ts';
import { WorkspaceError, type Place, type Workspace } from '../workspace/workspace.ts';

const SEARCH_SECONDS = 5;

export interface Source extends Searcher {
  /** Whether `given` may name a secret file, or one outside the workspace. An `@path` never may. */
  mayReadAnything: boolean;
  /** The other folders of the sender's window. */
  otherRoots: string[];
  signal: AbortSignal;
}

/** A folder, a file, or some lines of one. */
export interface Excerpt {
  place: Place;
  lines?: Lines;
}

function isBasename(path: string): boolean {
  return basename(path) === path;
}

export function isOpenToAll(place: Place, { workspace, otherRoots }: Source): boolean {
  return (place.inside || otherRoots.some((root) => isWithin(root, place.path))) && !workspace.isSecret(place);
}

/** The workspace's files that have one of these names, except ignored ones. */
async function filesNamed(names: string[], source: Source): Promise<Place[]> {
  if (names.length === 0) return [];
  const { workspace, signal } = source;
  const scope = await scopeOf(workspace.locate('.'), undefined, workspace.root);
  const wanted = new Set(names);
  const found: Place[] = [];
  const take = (printed: string): boolean => {
    const place = wanted.has(basename(printed)) && scope.admit(printed);
    if (place) found.push(place);
    return true;
  };
  const deadline = AbortSignal.timeout(SEARCH_SECONDS * 1000);
  try {
    await ripgrep(
      { args: ['--files', ...scope.args], separator: '\0', take },
      source,
      AbortSignal.any([signal, deadline]),
    );
  } catch (error) {
    if (!deadline.aborted) throw error;
    throw new WorkspaceError(`Looking for ${names[0]} took over ${SEARCH_SECONDS} s. Give its whole path.`);
  }
  return found;
}

function onlyOne(name: string, files: Place[]): Place | undefined {
  const candidates = files.filter(({ path }) => basename(path) === name);
  if (candidates.length <= 1) return candidates[0];
  const labels = listed(candidates.map(({ label }) => label));
  throw new WorkspaceError(`Several files are named ${name}: ${labels}. Give the path of one.`);
}

export async function findGiven(path: string, source: Source): Promise<Place> {
  const { workspace, mayReadAnything } = source;
  const allowed = (place: Place): Place => {
    if (mayReadAnything || isOpenToAll(place, source)) return place;
    throw new WorkspaceError(
      `${path} is outside the workspace or may hold secrets. Attaching it needs the approve scope.`,
    );
  };
  const place = allowed(workspace.locate(path));
  const stats = attempt(`read ${place.label}`, () => statSync(place.path, { throwIfNoEntry: false }));
  if (stats && !stats.isFile() && !stats.isDirectory())
    throw new WorkspaceError(`${place.label} is not a file or a folder.`);
  if (stats) return place;
  const named = onlyOne(path, await filesNamed([path].filter(isBasename), source));
  if (named) return allowed(named);
  throw await missing(place, workspace.root, 'Check its path.');
}

/** A folder counts only with a slash at its end: `@docs` and `@test` are as often tags. */
export function fileAt(path: string, workspace: Workspace): Place | undefined {
  // On Windows, even looking at such a path would call another machine.
  if (/^[\\/]{2}/.test(path) || !existsSync(resolve(workspace.root, path))) return undefined;
  const place = workspace.locate(path);
  const stats = statSync(place.path, { throwIfNoEntry: false });
  return (path.endsWith('/') ? stats?.isDirectory() : stats?.isFile()) ? place : undefined;
}

/** A mention of anything but a file that the model could read unasked is plain text. */
export async function findMentioned(all: Mention[], source: Source): Promise<Excerpt[]> {
  const { workspace } = source;
  const mentions = all.map(({ readings, lines }) => ({
    lines,
    exact: readings.map((path) => fileAt(path, workspace)).find(Boolean),
    // One lower-case word is far more often a person or a tag, as in @param, than a file in some folder.
    names: readings.filter((path) => isBasename(path) && !/^[a-z\d_-]+\W*$/.test(path)),
  }));
  const sought = mentions.flatMap(({ exact, names }) => (exact ? [] : names));
  // Without ripgrep or in a vast folder, a message with a decorator in it must still go.
  const found = await filesNamed(sought, source).catch((error: unknown) => {
    if (error instanceof WorkspaceError) return [];
    throw error;
  });
  const open = found.filter((place) => isOpenToAll(place, source));
  return mentions.flatMap(({ exact, names, lines }) => {
    const place = exact ?? names.map((name) => onlyOne(name, open)).find(Boolean);
    return place && isOpenToAll(place, source) ? { place, lines } : [];
  });
}
