// What each file becomes when a session's changes are reversed, three-way. It writes nothing.
import type { Blobs } from '../ledger/blobs.ts';
import { decode, encodeExactly, formatOf, refuseBinary } from '../workspace/encoding.ts';
import { mergeText, restoreEndings } from '../workspace/merge.ts';
import { foldPath, isSpelledSo } from '../workspace/paths.ts';
import { WorkspaceError, type Workspace } from '../workspace/workspace.ts';
import { isSame, loadEntry, safePlace, type Entry } from './entries.ts';
import { loadVersion, standing, type Step } from './steps.ts';

export interface FilePlan {
  path: string;
  current: Entry;
  /** For a conflict, the file before the first of the changes. */
  rewound: Entry;
  /** How many recorded changes it reverses. */
  undoes: number;
  /** `current` is the editor's text. */
  unsaved: boolean;
  conflict?: string;
  /** It may hold the only copy of these files, so it is left alone unless they come back. */
  sources: string[];
}

export interface Planning {
  blobs: Blobs;
  workspace: Workspace;
  /** The real paths of the files that an editor has open. */
  open: ReadonlySet<string>;
}

const UNCERTAIN = 'It changed while a command ran, perhaps by another hand. Rewind it by name if it should go back.';

/** Undefined for a binary. */
export function textOf({ bytes }: { bytes: Buffer }, encoding: string): string | undefined {
  try {
    const format = formatOf(bytes, encoding);
    refuseBinary('', bytes, bytes.length, format);
    return decode('', bytes, format);
  } catch (error) {
    if (error instanceof WorkspaceError) return undefined;
    throw error;
  }
}

/** Changes that follow each other directly are one, so that what came and went in between cannot conflict. */
function joined(steps: Step[]): Step[] {
  const list: Step[] = [];
  for (const step of steps) {
    const later = list.at(-1);
    const follows = later && later.before?.blob === step.after?.blob && later.before?.mode === step.after?.mode;
    const isText = ({ before, after }: Step): boolean => before?.mode === 'text' || after?.mode === 'text';
    if (later && follows && isText(later) === isText(step)) list[list.length - 1] = { ...later, before: step.before };
    else list.push(step);
  }
  return list;
}

async function reverse({ blobs, workspace: { encoding } }: Planning, step: Step, current: Entry): Promise<Entry> {
  const { path } = step;
  const before = await loadVersion(blobs, step.before, current, { path, encoding });
  const after = await loadVersion(blobs, step.after, current, { path, encoding });
  if (isSame(current, before) || isSame(before, after)) return current;
  if (isSame(current, after)) return before;
  if (!current) throw new WorkspaceError('It has been deleted or moved since.');
  if (!after) throw new WorkspaceError('Another file has taken its place since.');
  if (!before) throw new WorkspaceError('The session made it, and it has been changed since.');
  const versions = [after, before, current];
  if (versions.some(({ mode }) => mode === 'link')) throw new WorkspaceError('It has been changed since.');

  const mode = before.mode === after.mode ? current.mode : before.mode;
  if (current.bytes.equals(after.bytes)) return { bytes: before.bytes, mode };
  if (before.bytes.equals(after.bytes)) return { bytes: current.bytes, mode };
  const [base, wanted, present] = versions.map((version) => textOf(version, encoding));
  if (base === undefined || wanted === undefined || present === undefined) {
    throw new WorkspaceError('It has been changed since, and is not text that can be merged.');
  }
  const merged = mergeText(base, wanted, present);
  if (merged === undefined) throw new WorkspaceError('The same lines have been changed since.');
  return { bytes: await encodeExactly(path, merged, formatOf(current.bytes, encoding)), mode };
}

async function reverseAll(planning: Planning, steps: Step[], entry: Entry): Promise<Entry> {
  for (const step of joined(steps)) entry = await reverse(planning, step, entry);
  return entry;
}

/** The editor's text as the file would hold it, when that is the one to change. */
async function unsavedEntry({ workspace, open }: Planning, path: string, saved: Entry): Promise<Entry> {
  const place = safePlace(workspace.root, path);
  if (!saved || saved.mode === 'link' || !open.has(place.path)) return null;
  const savedText = textOf(saved, workspace.encoding);
  const text = savedText === undefined ? null : await workspace.readText(place);
  if (savedText === undefined || text === null || text === savedText) return null;
  const format = formatOf(saved.bytes, workspace.encoding);
  return { bytes: await encodeExactly(path, restoreEndings(savedText, text), format), mode: saved.mode };
}

/** Undefined when the file would stay as it is. */
async function planFile(
  planning: Planning,
  path: string,
  all: Step[],
  { named, hasTwin }: { named: boolean; hasTwin: boolean },
): Promise<FilePlan | undefined> {
  const { blobs, workspace } = planning;
  const steps = standing(all);
  if (steps.length === 0) return undefined;
  const sources = [...new Set(steps.flatMap((step) => step.sources ?? []))];
  const plan: FilePlan = { path, current: null, rewound: null, undoes: all.length, unsaved: false, sources };
  try {
    const place = safePlace(workspace.root, path);
    const found = loadEntry(place);
    // Where letter case is ignored, a file that was only respelled would seem to be back, and its new name would go.
    const saved = (plan.current = found && hasTwin && !isSpelledSo(place.path) ? null : found);
    const typed = await unsavedEntry(planning, path, saved);
    if (typed) Object.assign(plan, { current: typed, unsaved: true });
    plan.rewound = await reverseAll(planning, steps, plan.current);
    const stays = isSame(plan.rewound, plan.current);
    if (typed) {
      const isOnDiskOnly = stays && !isSame(saved, await reverseAll(planning, steps, saved));
      if (isOnDiskOnly || plan.rewound?.mode !== typed.mode) {
        throw new WorkspaceError('It has unsaved text in the editor. Save or discard that first.');
      }
    }
    if (stays) return undefined;
    if (!named && steps.some(({ uncertain }) => uncertain)) plan.conflict = UNCERTAIN;
  } catch (error) {
    if (!(error instanceof WorkspaceError)) throw error;
    plan.conflict = error.message;
    const first = steps.at(-1)?.before ?? null;
    plan.rewound = await loadVersion(blobs, first, plan.current, { path, encoding: workspace.encoding }).catch(
      () => plan.current,
    );
  }
  return plan;
}

/** The files at or under these paths, and the other ends of their moves. */
function chosen(steps: Map<string, Step[]>, paths: readonly string[]): Set<string> {
  const given = new Set(paths);
  const isGiven = (path: string): boolean =>
    given.has(path) || (path.includes('/') ? isGiven(path.slice(0, path.lastIndexOf('/'))) : given.has('.'));
  const found = new Set([...steps.keys()].filter(isGiven));
  const moves = [...steps.values()].flatMap((list) => standing(list).filter(({ isMove }) => isMove));
  for (let size = 0; size < found.size;) {
    size = found.size;
    for (const { path, sources = [] } of moves) {
      const [source = path] = sources;
      if (sources.length === 1 && (found.has(path) || found.has(source))) found.add(path).add(source);
    }
  }
  return found;
}

export function heldBack(source: string): string {
  return `It may hold what was in ${source}, which cannot be put back.`;
}

/** In order of path. With `paths`, only for those. */
export async function planFiles(
  planning: Planning,
  steps: Map<string, Step[]>,
  paths?: readonly string[],
): Promise<FilePlan[]> {
  const plans: FilePlan[] = [];
  const spellings = Map.groupBy(steps.keys(), foldPath);
  for (const path of [...(paths ? chosen(steps, paths) : steps.keys())].toSorted()) {
    const hasTwin = (spellings.get(foldPath(path)) ?? []).length > 1;
    const plan = await planFile(planning, path, steps.get(path) ?? [], { named: paths !== undefined, hasTwin });
    if (plan) plans.push(plan);
  }
  const stuck = new Set(plans.filter(({ conflict }) => conflict).map(({ path }) => path));
  // A file that only passed through a path has no plan there, and still came from somewhere.
  const links = [...steps].map(([path, list]) => ({ path, sources: standing(list).flatMap((it) => it.sources ?? []) }));
  const byPath = new Map(plans.map((plan) => [plan.path, plan]));
  for (let size = 0; size < stuck.size;) {
    size = stuck.size;
    for (const { path, sources } of links) {
      const source = stuck.has(path) ? undefined : sources.find((it) => stuck.has(it));
      if (source === undefined) continue;
      stuck.add(path);
      const plan = byPath.get(path);
      if (plan) plan.conflict = heldBack(source);
    }
  }
  return plans;
}
