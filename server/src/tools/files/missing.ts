import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { basename, dirname, join, parse, relative } from 'node:path';
import { placeOf } from '../../workspace/paths.ts';
import { FolderGone, WorkspaceError, type Place } from '../../workspace/workspace.ts';

const MAX_SUGGESTIONS = 3;

/** Paths that differ a little from `path` in its first part that does not exist. */
async function nearPaths(path: string): Promise<string[]> {
  const { default: levenshtein } = await import('fastest-levenshtein');
  let absent = path;
  while (!existsSync(dirname(absent)) && dirname(absent) !== absent) absent = dirname(absent);
  const wanted = basename(absent).toLowerCase();
  const names = await readdir(dirname(absent)).catch(() => []);
  return names
    .map((name) => {
      const lower = name.toLowerCase();
      return { name, cost: parse(lower).name === parse(wanted).name ? 1 : levenshtein.distance(lower, wanted) };
    })
    .filter(({ cost }) => cost <= Math.max(2, wanted.length / 4))
    .toSorted((a, b) => a.cost - b.cost)
    .map(({ name }) => join(dirname(absent), name, relative(absent, path)))
    .filter((near) => existsSync(near))
    .slice(0, MAX_SUGGESTIONS);
}

export async function missing(place: Place, root: string, remedy = 'Use list_files to find it.'): Promise<Error> {
  if (place.inside && !existsSync(root)) return new FolderGone(root);
  const near = (await nearPaths(place.path)).map((path) => placeOf(root, path).label);
  return new WorkspaceError(
    `${place.label} does not exist. ${near.length ? `Did you mean ${near.join(' or ')}?` : remedy}`,
  );
}
