// A workspace's files as they were at an event: the nearest snapshot, and the recorded changes between the two.
import { mkdirSync, realpathSync } from 'node:fs';
import { cp } from 'node:fs/promises';
import { basename } from 'node:path';
import { CairnError, messageOf } from '../../../protocol/errors.ts';
import type { Ledger } from '../ledger/ledger.ts';
import { listed } from '../text/cap.ts';
import { entryAt, isWithin } from '../workspace/paths.ts';
import { WorkspaceError } from '../workspace/workspace.ts';
import { loadEntry, MAX_FILE_BYTES, replaceEntry, safePlace, type Entry } from './entries.ts';
import type { Snapshot } from './marks.ts';
import { loadVersion, readSteps } from './steps.ts';

const MAX_COPIED_FILES = 50_000;

/** Each function checks a snapshot out into the target. */
interface Sources {
  home: string;
  encoding: string;
  ofPrompt(promptId: string): Promise<Snapshot> | undefined;
  ofNow(): Promise<Snapshot>;
}

async function copyFolder(root: string, target: string, home: string): Promise<void> {
  let count = 0;
  const filter = (path: string): boolean => {
    const stats = entryAt(path);
    if (path === root) return true;
    if (!stats || ['.git', 'node_modules'].includes(basename(path)) || path === home) return false;
    if (++count > MAX_COPIED_FILES) throw new CairnError('too_large', `${root} has too many files to copy.`);
    const isSmall = stats.isSymbolicLink() || (stats.isFile() && stats.size <= MAX_FILE_BYTES);
    return !isWithin(target, path) && (stats.isDirectory() || isSmall);
  };
  await cp(root, target, { recursive: true, verbatimSymlinks: true, filter });
}

/** `at` is the event at which the files were so. */
async function fill(
  { events, sessions }: Ledger,
  sessionId: string,
  seq: number,
  target: string,
  sources: Sources,
): Promise<{ at: number; snapshot?: Snapshot; gaps: string[] }> {
  const later: { id: string; seq: number }[] = [];
  function* prompts(): Generator<{ id: string; seq: number }> {
    for (const prompt of events.past(sessionId, 0, ['prompt'])) {
      if (prompt.seq > seq) later.unshift(prompt);
      else yield prompt;
    }
    yield* later;
  }
  const gaps: string[] = [];
  for (const prompt of prompts()) {
    // One that cannot be checked out is as good as none.
    const snapshot = await sources.ofPrompt(prompt.id)?.catch(() => undefined);
    if (snapshot) return { at: prompt.seq, snapshot, gaps };
    gaps[0] = 'That message has no checkpoint. Files that the session did not change are as at another prompt.';
  }
  gaps[0] = 'The session has no checkpoint. Files that it did not change are as they are now.';
  try {
    return { at: Infinity, snapshot: await sources.ofNow(), gaps };
  } catch (error) {
    await copyFolder(sessions.get(sessionId).workspace, target, sources.home);
    return { at: Infinity, gaps: [...gaps, `None could be taken: ${messageOf(error)}.`] };
  }
}

export async function materialize(
  ledger: Ledger,
  sessionId: string,
  seq: number,
  folder: string,
  sources: Sources,
): Promise<string[]> {
  mkdirSync(folder, { recursive: true });
  const target = realpathSync.native(folder);
  const { at, snapshot, gaps } = await fill(ledger, sessionId, seq, target, sources);
  const failed = new Set(snapshot?.skipped.map(([path]) => path));
  async function put(path: string, entryFor: (found: Entry) => Entry | Promise<Entry>): Promise<void> {
    try {
      const found = loadEntry(safePlace(target, path));
      replaceEntry(target, path, found, await entryFor(found));
      failed.delete(path);
    } catch (error) {
      if (!(error instanceof WorkspaceError)) throw error;
      failed.add(path);
    }
  }

  for (const [path, entry] of snapshot?.originals ?? []) {
    await put(path, () => entry && { bytes: Buffer.from(entry.data, 'base64'), mode: entry.mode });
  }
  const { steps, uncovered } = readSteps(ledger.events, sessionId, Math.min(at, seq), Math.max(at, seq));
  const wanted = [...steps].map(([path, list]) => ({
    path,
    versions: at > seq ? list.map(({ before }) => before) : list.map(({ after }) => after).toReversed(),
  }));
  // A file may have to make way for a folder.
  for (const { path, versions } of wanted.toSorted((a, b) => Number(!b.versions.at(-1)) - Number(!a.versions.at(-1)))) {
    await put(path, async (found) => {
      const load = (version: (typeof versions)[number] | undefined, like: Entry): Promise<Entry> =>
        loadVersion(ledger.blobs, version ?? null, like, { path, encoding: sources.encoding });
      const exact = versions.findLast((version) => version?.mode !== 'text');
      return load(versions.at(-1), exact === undefined ? found : await load(exact, null));
    });
  }
  if (failed.size > 0) gaps.push(`These files could not be restored: ${listed([...failed])}.`);
  return [...gaps, ...uncovered];
}
