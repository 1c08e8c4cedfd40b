import { addAbortListener } from 'node:events';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../../../protocol/errors.ts';
import type { Ledger } from '../ledger/ledger.ts';
import { placeOf } from '../workspace/paths.ts';
import { findProgram } from '../workspace/programs.ts';
import { WorkspaceError } from '../workspace/workspace.ts';
import { findEffects, type Blame, type Effects } from './effects.ts';
import { loadEntry, type Entry } from './entries.ts';
import type { GitPlace } from './git.ts';
import { findMark, mark, shadowFolderOf, shadowFolders, sweepFolder, unmark, type Snapshot } from './marks.ts';
import { checkOut, OverBudget, takeSnapshot } from './shadow.ts';
import { Turns } from './turns.ts';
import type { Watch } from './watch.ts';

const MAX_SNAPSHOT_MS = 60_000;
const REST_MS = 30 * 60_000;
/** Starting git holds up the host for a moment, so the request to the model goes first. */
const HEAD_START_MS = 25;

type Variables = Record<string, string>;

/** Snapshots of workspaces, in shadow repositories in the home. */
export class Checkpoints {
  /** Rewinds take turns by session, and a run waits for its session's. */
  readonly rewinds = new Turns();
  /** Commands take turns by run, with its subagents': of two at once, no snapshot can tell which changed a file. */
  readonly commandTurns = new Turns();
  readonly #home: string;
  readonly #ledger: Ledger;
  /** By repository. */
  readonly #turns = new Turns();
  readonly #trees = new Map<string, string>();
  readonly #overBudget = new Map<string, { until: number; error: unknown }>();
  /** The prompts' snapshots that are not complete, and how the files were that have been written since. */
  readonly #pending = new Set<{ root: string; originals: Map<string, Entry> }>();
  readonly #watches = new Set<Watch>();
  /** The intents of the commands whose effects this host is yet to record. */
  readonly #commands = new Set<string>();
  readonly #stopping = new AbortController();

  constructor(home: string, ledger: Ledger) {
    this.#home = home;
    this.#ledger = ledger;
  }

  /** Nothing but a command waits for it. One that fails leaves no mark, which `materialize` then reports. */
  atPrompt(root: string, promptId: string, variables: Variables): void {
    const pending = { root, originals: new Map<string, Entry>() };
    const folder = shadowFolderOf(this.#home, root);
    this.#pending.add(pending);
    const work = async (): Promise<void> => {
      await new Promise((resolve) => setTimeout(resolve, HEAD_START_MS));
      const snapshot = await this.#take(root, variables);
      const originals: Snapshot['originals'] = [...pending.originals].map(([path, entry]) => [
        path,
        entry && { data: entry.bytes.toString('base64'), mode: entry.mode },
      ]);
      this.#pending.delete(pending);
      mark(folder, promptId, { ...snapshot, originals });
    };
    this.#turns.take(folder, work).catch(() => this.#pending.delete(pending));
  }

  /** Every write of the host's own goes through here, so that no snapshot takes it for something else. */
  async writing<T>(paths: string[], write: () => T | Promise<T>): Promise<T> {
    for (const { root, originals } of this.#pending) {
      for (const place of paths.map((path) => placeOf(root, path))) {
        try {
          if (place.inside && !originals.has(place.label)) originals.set(place.label, loadEntry(place));
        } catch (error) {
          if (!(error instanceof WorkspaceError)) throw error;
        }
      }
    }
    const written = [...this.#watches].flatMap((watch) => paths.map((path) => watch.beforeWrite(path)));
    try {
      return await write();
    } finally {
      for (const note of written) note();
    }
  }

  /** Takes a snapshot before a command, and gives what finds its effects afterwards. Neither fails. */
  async beforeCommand(
    watch: Watch,
    intentId: string,
    variables: Variables,
    signal: AbortSignal,
  ): Promise<() => Promise<Effects>> {
    const { root } = watch;
    const folder = shadowFolderOf(this.#home, root);
    for (const other of this.#watches) watch.meet(other);
    this.#watches.add(watch);
    const taking = this.#turns.take(folder, async () => {
      const snapshot = await this.#take(root, variables, signal);
      this.#commands.add(intentId);
      mark(folder, intentId, snapshot);
      return snapshot;
    });
    // A prompt's snapshot may be ahead of this one, and Stop must not wait for it.
    await new Promise<unknown>((resolve) => {
      const listening = addAbortListener(signal, resolve);
      void taking.then(resolve, resolve).finally(() => listening[Symbol.dispose]());
    });
    const isCalledOff = signal.aborted;
    return async () => {
      const nothing = { store: () => [], uncovered: [] };
      const effects = isCalledOff
        ? nothing
        : await this.#effects(root, taking, variables, (path) => watch.blame(path), watch.changedByName());
      watch.end();
      this.#watches.delete(watch);
      return effects;
    };
  }

  /** What changed since a command began that a crash cut off. Undefined when its effects are recorded. */
  afterCrash(root: string, intentId: string, variables: Variables): Promise<Effects> | undefined {
    const found = this.#commands.has(intentId) ? undefined : findMark(this.#home, intentId);
    if (!found) return undefined;
    this.#commands.add(intentId);
    // Anyone may have written since.
    return this.#effects(root, Promise.resolve(found.snapshot), variables, () => 'uncertain');
  }

  /** The ledger has the command's effects now. */
  forget(intentId: string): void {
    for (const folder of shadowFolders(this.#home)) unmark(folder, intentId);
    this.#commands.delete(intentId);
  }

  /**
   * Makes the folder `target` hold the workspace's files as they were just after the event `seq` of the session's
   * past. It leaves `target`'s .git alone. Gives what it could not cover, in sentences for the user.
   */
  async materialize(
    sessionId: string,
    seq: number,
    target: string,
    variables: Variables,
    encoding = 'utf-8',
  ): Promise<string[]> {
    const { workspace: root } = this.#ledger.sessions.get(sessionId);
    const own = shadowFolderOf(this.#home, root);
    const { materialize } = await import('./materialize.ts');
    await this.#turns.over();
    const into = async (folder: string, snapshot: Snapshot): Promise<Snapshot> => {
      await checkOut(this.#place(folder, target, variables), snapshot);
      return snapshot;
    };
    return materialize(this.#ledger, sessionId, seq, target, {
      home: this.#home,
      encoding,
      ofPrompt: (promptId) => {
        const found = findMark(this.#home, promptId);
        return found && this.#turns.take(found.folder, () => into(found.folder, found.snapshot));
      },
      ofNow: () => this.#turns.take(own, async () => into(own, await this.#take(root, variables))),
    });
  }

  /** Drops the snapshots that no event names any more, those around commands included. */
  async sweep(): Promise<void> {
    const isKept = (id: string): boolean =>
      this.#commands.has(id) || this.#ledger.db.get('SELECT 1 FROM events WHERE id = ?', id) !== undefined;
    for (const folder of new Set([...shadowFolders(this.#home), ...this.#turns.busy()])) {
      await this.#turns.take(folder, () => {
        this.#trees.delete(folder);
        return sweepFolder(folder, isKept, this.#stopping.signal);
      });
    }
  }

  /** Resolves when no snapshot is being taken. */
  async stop(): Promise<void> {
    this.#stopping.abort();
    await Promise.all([this.#turns.over(), this.rewinds.over()]);
  }

  #place(folder: string, workTree: string, variables: Variables, ...signals: AbortSignal[]): GitPlace {
    const program = findProgram('git', variables, workTree);
    if (!program) throw new Error('git is not installed, or not on the PATH');
    const signal = AbortSignal.any([this.#stopping.signal, ...signals]);
    return { program, folder, workTree, signal };
  }

  /** The caller has the repository's turn. */
  async #take(root: string, variables: Variables, ...signals: AbortSignal[]): Promise<Snapshot> {
    const folder = shadowFolderOf(this.#home, root);
    const resting = this.#overBudget.get(folder);
    if (resting && resting.until > performance.now()) throw resting.error;
    const late = AbortSignal.timeout(MAX_SNAPSHOT_MS);
    const place = this.#place(folder, root, variables, late, ...signals);
    for (let tries = 1; ; tries++) {
      const lastTree = this.#trees.get(folder);
      this.#trees.delete(folder);
      try {
        const snapshot = await takeSnapshot(place, this.#home, lastTree);
        this.#trees.set(folder, snapshot.tree);
        return snapshot;
      } catch (error) {
        const isHopeless = error instanceof OverBudget || late.aborted;
        if (isHopeless) this.#overBudget.set(folder, { until: performance.now() + REST_MS, error });
        if (isHopeless || place.signal.aborted || tries === 3) throw error;
        // At first a file may have changed under git's hands. After that, the index is suspect.
        if (tries === 2) rmSync(join(folder, 'index'), { force: true });
      }
    }
  }

  async #effects(
    root: string,
    before: Promise<Snapshot>,
    variables: Variables,
    blame: Blame,
    named: string[] = [],
  ): Promise<Effects> {
    const folder = shadowFolderOf(this.#home, root);
    try {
      const from = await before;
      return await this.#turns.take(folder, async () =>
        findEffects(this.#place(folder, root, variables), from, await this.#take(root, variables), blame, named),
      );
    } catch (error) {
      const cause = messageOf(error).replace(/\.$/, '');
      return { store: () => [], uncovered: [`What a command changed is unknown, as its checkpoint failed: ${cause}.`] };
    }
  }
}
