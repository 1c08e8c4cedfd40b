// From two snapshots to what a command did: without what others did meanwhile, and within the ledger's budget.
import { join } from 'node:path';
import type { Blobs } from '../ledger/blobs.ts';
import type { StoredEffect } from '../ledger/event-types.ts';
import { listed } from '../text/cap.ts';
import { entryAt } from '../workspace/paths.ts';
import type { GitPlace } from './git.ts';
import type { Snapshot } from './marks.ts';
import { compare, missingFrom, readObjects, sizesOf, type Difference } from './shadow.ts';

const MAX_FILES = 5000;
const MAX_BYTES = 64 * 2 ** 20;
/** File times come from a coarser clock. */
const CLOCK_MS = 20;

export type Blame = (path: string) => 'command' | 'uncertain' | 'other';

/** `store` puts the blobs, in the transaction that adds the event. */
export interface Effects {
  store(blobs: Blobs): StoredEffect[];
  uncovered: string[];
}

/** A file that was ignored, or came from elsewhere, only seems new. A rewind must not delete it. */
function seemingCreations(root: string, differences: Difference[], since: number): string[] {
  const deleted = new Set(differences.flatMap(({ before, after }) => (before && !after ? before.object : [])));
  return differences.flatMap(({ path, before, after }) => {
    if (before || !after || deleted.has(after.object)) return [];
    const stats = entryAt(join(root, path));
    return stats && (stats.birthtimeMs || stats.mtimeMs) < since - CLOCK_MS ? path : [];
  });
}

export async function findEffects(
  place: GitPlace,
  from: Snapshot,
  to: Snapshot,
  blame: Blame,
  named: string[],
): Promise<Effects> {
  const [was, is] = [new Map(from.skipped), new Map(to.skipped)];
  const unsaved = [...new Set([...was.keys(), ...is.keys()])].filter((path) => was.get(path) !== is.get(path));
  const all = await compare(place, from.tree, to.tree);
  const seeming = new Set(seemingCreations(place.workTree, all, from.time));
  // Beside a deletion, one of those may be that file, moved and then changed. It is recorded, but not vouched for.
  const mayBeMoved = all.some(({ after }) => !after) && !all.some(({ path }) => /(^|\/)\.gitignore$/.test(path));
  const older = mayBeMoved ? new Set<string>() : seeming;
  // Creations come last: to record a moved file's new path without its old one would be to delete it.
  const differences = all
    .filter(({ path }) => !was.has(path) && !is.has(path) && !older.has(path) && blame(path) !== 'other')
    .toSorted((a, b) => Number(!a.before) - Number(!b.before));

  const objectsOf = (list: Difference[]): string[] => [
    ...new Set(list.flatMap(({ before, after }) => [before?.object ?? [], after?.object ?? []].flat())),
  ];
  const first = differences.slice(0, MAX_FILES);
  const sizes = first.length > 0 ? await sizesOf(place, objectsOf(first)) : new Map<string, number>();
  let bytes = 0;
  const kept = first.filter((it) => {
    for (const object of objectsOf([it])) bytes += sizes.get(object) || 0;
    return bytes <= MAX_BYTES;
  });
  const contents = await readObjects(place, objectsOf(kept));

  const noticed = [...all.map(({ path }) => path), ...unsaved];
  const unnoticed = named.filter((label) => !noticed.some((path) => path === label || path.startsWith(`${label}/`)));
  const ignored = await missingFrom(place, from.tree, unnoticed);
  const gaps: [string[], string][] = [
    [ignored, 'are ignored, or are empty folders'],
    [unsaved, 'are over 16 MB or cannot be read'],
    [[...older], 'were ignored or elsewhere before it'],
    [differences.slice(kept.length).map(({ path }) => path), `are past its limit of ${MAX_FILES} files or 64 MB`],
  ];
  const uncertain = new Set(kept.filter(({ path }) => seeming.has(path) || blame(path) === 'uncertain'));
  return {
    uncovered: gaps.flatMap(([paths, why]) =>
      paths.length > 0 ? `A command changed files that ${why}: ${listed(paths)}.` : [],
    ),
    store(blobs) {
      const put = (version: Difference['before']): StoredEffect['before'] =>
        version && { blob: blobs.put(contents.get(version.object) ?? ''), mode: version.mode };
      return kept.map((it) => ({
        path: it.path,
        before: put(it.before),
        after: put(it.after),
        uncertain: uncertain.has(it) || undefined,
      }));
    },
  };
}
