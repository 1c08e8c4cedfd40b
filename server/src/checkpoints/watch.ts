// Who else wrote files while a command ran. A snapshot cannot tell, so the host notes all that it sees.
import { join, resolve } from 'node:path';
import type { Buffers } from '../workspace/buffers.ts';
import { entryAt, isWithin, placeOf } from '../workspace/paths.ts';
import { stampOf } from './entries.ts';

/** Shorter than an editor waits before it saves by itself. */
const LOOK_MS = 100;

/** Of a folder, only its going is noted, and of a file only its content. */
function stampOfNamed(path: string): string {
  const stats = entryAt(path);
  if (!stats) return '';
  return stats.isDirectory() ? 'folder' : `${stats.size} ${stats.mtimeMs}`;
}

export class Watch {
  readonly root: string;
  readonly #began = Date.now();
  readonly #words: Set<string>;
  readonly #timer: NodeJS.Timeout;
  /** By real path: the stamp that another's write left. Null when the command may have written the file as well. */
  readonly #written = new Map<string, string | null>();
  /** The files that had unsaved text, which the user may have saved. */
  readonly #typedIn: Set<string>;
  /** By label: the stamps of the files and folders that the command names, from before it. */
  readonly #named = new Map<string, string>();
  /** When other commands ran in the folder. */
  readonly #overlaps: { from: number; other: Watch }[] = [];
  #ended = Infinity;

  constructor(root: string, command: string, buffers: Buffers, unsaved: string[]) {
    this.root = root;
    this.#words = new Set(command.split(/[\s'"<>|&;()=]+/).map((word) => word.replace(/^\.\//, '')));
    this.#typedIn = new Set(unsaved);
    for (const word of this.#words) {
      const { path, label, inside } = placeOf(root, resolve(root, word));
      const stamp = inside && label !== '.' && stampOfNamed(path);
      if (stamp) this.#named.set(label, stamp);
    }
    const look = (): void => {
      for (const path of buffers.paths()) if (buffers.get(path)?.isDirty) this.#typedIn.add(path);
    };
    look();
    this.#timer = setInterval(look, LOOK_MS).unref();
  }

  meet(other: Watch): void {
    if (!isWithin(this.root, other.root) && !isWithin(other.root, this.root)) return;
    this.#overlaps.push({ from: Date.now(), other });
    other.#overlaps.push({ from: Date.now(), other: this });
  }

  /** Gives what to call once the file is written. */
  beforeWrite(path: string): () => void {
    const stats = entryAt(path);
    const isUntouched = this.#written.has(path)
      ? this.#written.get(path) === stampOf(stats)
      : (stats?.ctimeMs ?? 0) < this.#began;
    this.#written.set(path, null);
    return () => void this.#written.set(path, isUntouched ? stampOf(entryAt(path)) : null);
  }

  end(): void {
    clearInterval(this.#timer);
    this.#ended = Date.now();
  }

  /** What the command named, and is no longer as it was. It shows a change where snapshots do not look. */
  changedByName(): string[] {
    return [...this.#named]
      .filter(([label, stamp]) => stampOfNamed(join(this.root, label)) !== stamp)
      .map(([label]) => label);
  }

  blame(label: string): 'command' | 'uncertain' | 'other' {
    const path = join(this.root, label);
    const stats = entryAt(path);
    if (this.#written.has(path)) return this.#written.get(path) === stampOf(stats) ? 'other' : 'uncertain';
    if (this.#typedIn.has(path)) return 'uncertain';
    const rivals = this.#overlaps.filter(
      ({ from, other }) => !stats || (stats.ctimeMs >= from - LOOK_MS && stats.ctimeMs <= other.#ended),
    );
    if (rivals.length === 0) return 'command';
    // Of commands that ran at once, the only one to name a file is taken to have written it.
    const isNamedByOther = rivals.some(({ other }) => other.#words.has(label));
    return this.#words.has(label) && !isNamedByOther ? 'command' : 'uncertain';
  }
}
