// Reads a YAML file against a schema, and reports a mistake by file and line.
import { statSync } from 'node:fs';
import {
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  parseDocument,
  visit,
  type Document,
  type Node,
} from 'yaml';
import type * as z from 'zod';
import { CairnError, messageOf } from '../../../protocol/errors.ts';
import { explainIssue } from './explain.ts';
import { hideKeys } from './secrets.ts';
import { MAX_FILE_BYTES, readText } from './shelves.ts';

const MAX_ALIASES = 1000;
const MAX_DEPTH = 64;
const TOO_DEEP = `this is nested over ${MAX_DEPTH} levels deep.`;
// Pretty errors quote the line, which may hold a key. The parser's check for repeated keys takes quadratic time.
const OPTIONS = { prettyErrors: false, uniqueKeys: false, merge: true, stringKeys: true, logLevel: 'error' } as const;

// What comes along with pasted text. The parser's own words for these do not name the cause.
const STRAYS: [RegExp, string][] = [
  [/^```/m, 'this line is a Markdown fence. Remove it.'],
  [/(^ *|:)\u00A0/m, 'this line has a no-break space. Type a plain space in its place.'],
];

/** A mistake at a line. */
export class YamlError extends CairnError {
  readonly line: number;
  readonly reason: string;

  constructor(path: string, line: number, reason: string) {
    super('config_invalid', `${path}:${line}: ${hideKeys(reason)}`);
    this.line = line;
    this.reason = hideKeys(reason);
  }
}

export class YamlFile {
  readonly path: string;
  readonly text: string;
  readonly document: Document;
  readonly #lines = new LineCounter();

  /** A file that does not exist reads as an empty one. */
  constructor(path: string, text = textAt(path)) {
    this.path = path;
    this.text = text;
    this.document = parseDocument(text, { ...OPTIONS, lineCounter: this.#lines });
    const [error] = this.document.errors;
    if (!error) return;
    if (error.code === 'RESOURCE_EXHAUSTION') throw this.#mistake(error.pos[0], TOO_DEEP);
    const stray = STRAYS.find(([pattern]) => pattern.test(text));
    const reason = error.code === 'MULTIPLE_DOCS' ? 'A second document starts here. Remove the "---"' : error.message;
    if (stray) throw this.#mistake(text.search(stray[0]), stray[1]);
    throw this.#mistake(error.pos[0], `this is not valid YAML. ${reason}.`);
  }

  parse<T>(schema: z.ZodType<T>): T {
    const { data, error } = schema.safeParse(this.value(), { reportInput: true });
    if (!error) return data;
    // A misspelt key also shows as a missing one, and the misspelling is the news.
    const issue = error.issues.reduce((first, next) =>
      first.code !== 'unrecognized_keys' && next.code === 'unrecognized_keys' ? next : first,
    );
    const { path, message } = explainIssue(issue, schema);
    throw new CairnError('config_invalid', this.at(path, message));
  }

  /** The message, led by the file and the line of as much of `path` as exists. */
  at(path: readonly PropertyKey[], message: string): string {
    return this.#mistake(this.#offsetOf(path), message).message;
  }

  /** That of as much of `path` as exists, or of where `words` next occur. */
  lineOf(path: readonly PropertyKey[], words = ''): number {
    const offset = this.#offsetOf(path);
    return this.#lineAt(Math.max(offset, this.text.indexOf(words, offset)));
  }

  #offsetOf(path: readonly PropertyKey[]): number {
    let node: unknown = this.document.contents;
    let offset = 0;
    for (const step of path) {
      const pair = isMap(node) ? node.items.find(({ key }) => isScalar(key) && key.value === step) : undefined;
      node = isSeq(node) ? node.items[Number(step)] : pair?.value;
      const start = pair?.key ?? node;
      if (isNode(start)) offset = start.range?.[0] ?? offset;
    }
    return offset;
  }

  /** Refuses what would take long to expand, or never end. */
  #checkShape(): void {
    const anchors = new Map<string, Node>();
    /** By node: the characters that the aliases in it stand for. */
    const copied = new Map<unknown, number>();
    let aliases = 0;
    visit(this.document, {
      Node: (_, node, ancestors) => {
        const refuse = (message: string): never => {
          throw this.#mistake(node.range?.[0] ?? 0, message);
        };
        if (ancestors.filter(isNode).length > MAX_DEPTH) refuse(TOO_DEEP);
        if (isMap(node)) this.#checkKeys(node.items.map(({ key }) => key));
        if (node.anchor) anchors.set(node.anchor, node);
        if (!isAlias(node)) return;
        const target = anchors.get(node.source);
        if (!target) refuse('a value that starts with * is an alias in YAML. Put it in quotes.');
        else if (ancestors.includes(target)) refuse('an alias cannot be inside its own anchor.');
        if (++aliases > MAX_ALIASES) refuse(`the file has over ${MAX_ALIASES} aliases.`);
        const [start = 0, end = 0] = target?.range ?? [];
        const size = end - start + (copied.get(target) ?? 0);
        for (const holder of ancestors) copied.set(holder, size + (copied.get(holder) ?? 0));
        if ((copied.get(this.document) ?? 0) > MAX_FILE_BYTES) refuse('the aliases up to here stand for over 1 MB.');
      },
    });
  }

  #checkKeys(keys: unknown[]): void {
    const seen = new Set<unknown>();
    for (const { value, range } of keys.filter(isScalar)) {
      if (seen.has(value))
        throw this.#mistake(range?.[0] ?? 0, `the key "${String(value)}" is here twice. Keep one of the two.`);
      seen.add(value);
    }
  }

  value(): unknown {
    this.#checkShape();
    const document = this.document.clone();
    visit(document, {
      // A key with nothing after it, as when its entries are commented out, is not set.
      Map(_, map) {
        map.items = map.items.filter(({ value }) => !isScalar(value) || value.value !== null || value.source);
      },
    });
    try {
      return document.toJS({ maxAliasCount: -1 }) ?? {};
    } catch (error) {
      throw this.#mistake(0, `${messageOf(error)}.`);
    }
  }

  #lineAt(offset: number): number {
    return Math.max(1, this.#lines.linePos(offset).line);
  }

  #mistake(offset: number, message: string): YamlError {
    return new YamlError(this.path, this.#lineAt(offset), message);
  }
}

function textAt(path: string): string {
  try {
    return statSync(path, { throwIfNoEntry: false }) ? readText(path).replace(/\r(?!\n)/g, '\n') : '';
  } catch (cause) {
    throw new CairnError('config_invalid', `${path} cannot be read: ${messageOf(cause)}.`, { cause });
  }
}
