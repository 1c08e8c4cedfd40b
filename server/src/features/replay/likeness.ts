// Between the record's world and the copy's: the names that differ, and the words that are no part of a result.
import { homedir } from 'node:os';
import { isAbsolute, join, relative } from 'node:path';
import type { CallResult } from '../../ledger/event-types.ts';
import { Mask, MASKED } from '../../text/credentials.ts';
import { expandHome, isWithin, realPath } from '../../workspace/paths.ts';

/** What Cairn names anew each time: a file of full output, and a background command. */
const FRESH_NAMES = /(?<=(?:is|are) in ).{0,1000}[\\/]command-[0-9a-f]{8}\.txt|\bbg_[0-9a-f]{8}\b/g;

/** Cairn's own remarks on the editor and the sandbox. */
const REMARKS = [
  /\nThe editor shows new errors:\n[^]*$/,
  /\nIt is open with unsaved changes, so commands see the old text until the user saves it\./,
  /^\[Commands do not see the unsaved changes in .*\]\n/,
  /\n\[It ran in a sandbox: .*\]$/,
  /\n\[Its sandbox has no network, .*\]$/,
  /\n?\[Still running in the background: pid .*\]$/,
  // The sandbox's own shell says this when a command is ended.
  /^Terminated\n(?=\[(bg_\w+ (was stopped|failed)\]|Timed out after ))/m,
  /\n?\[What it left running was ended with the sandbox\. .*\]/,
];

/** How test runners and builds say how long they took. */
const DURATIONS = /(?<=\bduration_ms:? )[\d.]+|\b\d+\.\d+ ?(?:ms|s|seconds)\b|(?<=\(| in )\d+ ?m?s\b/g;

/** The text of a file is left alone: it is the same in the copy, so an edit must still find it. */
const NAMING = ['path', 'new_path', 'glob', 'command', 'id'];

const escaped = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

/** Whole paths only: neither /work/app2 nor /my/work/app is /work/app. */
export function anyOf(folders: readonly string[]): RegExp {
  const names = [...new Set(folders)].toSorted((a, b) => b.length - a.length).map(escaped);
  return new RegExp(`(?:(?<![\\w.~-])|(?<=\\s-[A-Za-z]))(?:${names.join('|')})(?![\\w-]|\\.\\w)`, 'g');
}

function fromHome(root: string, home: string): string[] {
  if (root === home || !isWithin(home, root)) return [];
  return ['~', '$HOME', '${HOME}', '"$HOME"'].map((name) => `${name}/${relative(home, root)}`);
}

export class Likeness {
  readonly #original: string;
  readonly #copy: string;
  readonly #real: RegExp;
  readonly #roots: RegExp;
  readonly #spellings: RegExp;
  /** From the record's to the replay's. */
  readonly #names = new Map<string, string>();

  constructor(original: string, copy: string, earlier: readonly string[], home = homedir()) {
    const roots = [original, copy, ...earlier];
    this.#original = original;
    this.#copy = copy;
    this.#real = anyOf([original, copy]);
    this.#roots = anyOf(roots);
    this.#spellings = anyOf([...roots, ...roots.flatMap((root) => fromHome(root, home))]);
  }

  #translateText(text: string): string {
    return this.#renamed(text).replace(this.#spellings, () => this.#copy);
  }

  translate(input: Record<string, unknown>): Record<string, unknown> {
    const entries = Object.entries(input).map(([key, value]) => {
      if (typeof value !== 'string' || !NAMING.includes(key)) return [key, value];
      const text = this.#translateText(value);
      return [key, key.endsWith('path') ? this.#unlinked(text) : text];
    });
    return Object.fromEntries(entries);
  }

  /** Such as GIT_DIR, or the project's own programs on PATH. */
  translateVariables(variables: Record<string, string>): Record<string, string> {
    const moved = (value: string): string => value.replace(this.#real, () => this.#copy);
    return Object.fromEntries(Object.entries(variables).map(([name, value]) => [name, moved(value)]));
  }

  /** Both results as texts that are equal unless they really differ. It learns the names that they bring. */
  pair(recorded: CallResult, replayed: CallResult): [string, string] {
    const fresh = replayed.text.match(FRESH_NAMES) ?? [];
    for (const [index, name] of (recorded.text.match(FRESH_NAMES) ?? []).entries())
      if (!this.#names.has(name)) this.#names.set(name, fresh[index] ?? name);
    const [then, now] = [this.#plain(recorded, this.#renamed(recorded.text)), this.#plain(replayed, replayed.text)];
    if (then === now) return [then, now];
    // An imported record is masked, and a difference may be printed in a public log.
    const mask = new Mask([]);
    const masked: [string, string] = [mask.text(then), mask.text(now)];
    if (masked[0] !== masked[1] || then.includes(MASKED)) return masked;
    return [masked[0], `${masked[1]}[A credential differs.]\n`];
  }

  #plain({ status, diff, seen, files = [] }: CallResult, text: string): string {
    const said = REMARKS.reduce((rest, remark) => rest.replace(remark, ''), text) || '[No output]';
    const parts = [
      `[${status}]`,
      seen || diff ? said : said.replace(DURATIONS, '[time]'),
      diff,
      ...files.map(({ name, blob }) => `[${name}: ${blob}]`),
    ];
    return `${parts.filter(Boolean).join('\n')}\n`.replace(this.#roots, () => this.#original);
  }

  #renamed(text: string): string {
    let result = text;
    for (const [name, now] of this.#names) result = result.replaceAll(name, () => now);
    return result;
  }

  /** The workspace may have been reached through a link. */
  #unlinked(path: string): string {
    try {
      const real = isAbsolute(expandHome(path)) ? realPath(expandHome(path)) : undefined;
      const isOriginal = real && isWithin(this.#original, real) && !isWithin(this.#copy, path);
      return isOriginal ? join(this.#copy, relative(this.#original, real)) : path;
    } catch {
      return path; // The tool says what is wrong with it.
    }
  }
}
