// Carrying out a rewind. Its event comes first and holds both versions of each file, so a crash loses nothing.
import * as fs from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { Event, StoredEffect } from '../ledger/event-types.ts';
import type { Ledger } from '../ledger/ledger.ts';
import { restoreEndings } from '../workspace/merge.ts';
import { foldPath } from '../workspace/paths.ts';
import { secretTest } from '../workspace/secrets.ts';
import { WorkspaceError, type Place, type Workspace } from '../workspace/workspace.ts';
import type { Checkpoints } from './checkpoints.ts';
import { replaceEntry, safePlace, type Entry } from './entries.ts';
import { heldBack, textOf, type FilePlan } from './plan.ts';
import { stepsOf } from './steps.ts';

interface Parts {
  home: string;
  ledger: Ledger;
  checkpoints: Checkpoints;
}

export function storeEffects({ blobs }: Ledger, plans: FilePlan[]): StoredEffect[] {
  const put = (entry: Entry): StoredEffect['before'] => entry && { blob: blobs.put(entry.bytes), mode: entry.mode };
  return plans.map(({ path, current, rewound, undoes, unsaved }) => ({
    path,
    before: put(current),
    after: put(rewound),
    // The user may yet close the editor without saving, and then the changes still stand.
    undoes: unsaved ? undefined : undoes,
  }));
}

/** Tells the next host that the session's last event may be a rewind that is half done. */
export function noteRewinding(home: string, sessionId: string, eventId: string): void {
  fs.mkdirSync(join(home, 'rewinding'), { recursive: true });
  fs.writeFileSync(join(home, 'rewinding', sessionId), eventId, { flush: true });
}

async function writeBuffer(workspace: Workspace, { path, current, rewound }: FilePlan): Promise<void> {
  const place = safePlace(workspace.root, path);
  const [before, after] = [current, rewound].map((entry) => entry && textOf(entry, workspace.encoding));
  const text = await workspace.readText(place);
  const isReady = typeof before === 'string' && typeof after === 'string' && text !== null;
  if (isReady && restoreEndings(before, text) === before) {
    if ((await workspace.write({ place, before: text, after }, () => {})) !== 'stale') return;
  }
  throw new WorkspaceError('It changed during the rewind.');
}

async function writeFile(
  { ledger, checkpoints }: Parts,
  root: string,
  plan: FilePlan,
  isSecret: boolean,
): Promise<void> {
  const path = resolve(root, plan.path);
  await checkpoints.writing([path], () => {
    const journal = (after: Uint8Array): void => ledger.writes.add({ path, before: fs.readFileSync(path), after });
    replaceEntry(root, plan.path, plan.current, plan.rewound, { journal, isSecret });
    ledger.writes.remove(path);
  });
}

/**
 * Deletions come last, so that a moved file is always somewhere, unless one must make way for a file or a folder.
 * Where letter case is ignored, so must another spelling of a file.
 */
function inOrder(plans: FilePlan[]): FilePlan[] {
  const above = (path: string): string[] => (dirname(path) === path ? [] : [dirname(path), ...above(dirname(path))]);
  const files = new Set(plans.filter(({ rewound }) => rewound).map(({ path }) => foldPath(path)));
  const folders = new Set([...files].flatMap(above));
  const isInTheWay = (path: string): boolean => folders.has(path) || [path, ...above(path)].some((it) => files.has(it));
  const rank = ({ path, rewound }: FilePlan): number => (rewound ? 1 : isInTheWay(foldPath(path)) ? 0 : 2);
  return plans.toSorted((a, b) => rank(a) - rank(b));
}

/** A file that cannot be written gets a `conflict`, and the ledger is told that it stayed as it was. */
export async function writePlans(
  parts: Parts,
  sessionId: string,
  { runId }: Event,
  plans: FilePlan[],
  workspace?: Workspace,
): Promise<void> {
  const { ledger, home } = parts;
  const root = workspace?.root ?? ledger.sessions.get(sessionId).workspace;
  const isSecret = (place: Place): boolean => workspace?.isSecret(place) ?? secretTest(root, [])(place);
  const failed = new Map<string, FilePlan>();
  for (const plan of inOrder(plans)) {
    try {
      const source = plan.sources.find((path) => failed.has(path));
      if (source !== undefined) throw new WorkspaceError(heldBack(source));
      await (plan.unsaved && workspace
        ? writeBuffer(workspace, plan)
        : writeFile(parts, root, plan, isSecret(safePlace(root, plan.path))));
    } catch (error) {
      if (!(error instanceof WorkspaceError)) throw error;
      plan.conflict = error.message;
      failed.set(plan.path, { ...plan, current: plan.rewound, rewound: plan.current, undoes: 1 });
    }
  }
  if (failed.size > 0) {
    ledger.db.durably(() => {
      const effects = storeEffects(ledger, [...failed.values()]);
      ledger.events.append(sessionId, runId, { type: 'effects', effects, uncovered: [] });
    });
  }
  fs.rmSync(join(home, 'rewinding', sessionId), { force: true });
}

/** Writes the files that a crash kept a rewind from writing, but none that has changed since. */
export async function finishRewind(parts: Parts, sessionId: string): Promise<void> {
  const { ledger, home } = parts;
  const note = join(home, 'rewinding', sessionId);
  const head = ledger.db.get<{ head: string }>('SELECT head FROM sessions WHERE id = ?', sessionId)?.head;
  const [event] = head === fs.readFileSync(note, 'utf8') ? ledger.events.backwards(head) : [];
  if (event?.type !== 'rewind') return fs.rmSync(note);
  const load = (version: StoredEffect['before']): Entry =>
    version && { bytes: ledger.blobs.bytes(version.blob), mode: version.mode };
  // What the rewind makes, its deletions came from.
  const steps = stepsOf({
    ...event,
    effects: event.effects.map((it) => ({ ...it, before: it.after, after: it.before })),
  });
  const plans = event.effects.map(({ path, before, after }, at) => ({
    path,
    current: load(before),
    rewound: load(after),
    undoes: 1,
    unsaved: false,
    sources: steps[at]?.sources ?? [],
  }));
  await writePlans(parts, sessionId, event, plans);
}
