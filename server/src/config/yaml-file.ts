// Reads a YAML file against a schema, and reports a mistake by file and line.
import { readFileSync, statSync } from 'node:fs';
import { isAlias, isMap, isNode, isScalar, isSeq, parseDocument, visit, type Document, type Node } from 'yaml';
import type * as z from 'zod';
import { CairnError, messageOf } from '../../../protocol/errors.ts';
import { explainIssue } from './explain.ts';
import { hideKeys } from './secrets.ts';

const MAX_BYTES = 1024 * 1024;
const MAX_ALIASES = 1000;
const MAX_DEPTH = 64;
const ENCODING_BY_BOM: Record<string, string> = { fffe: 'utf-16le', feff: 'utf-16be' };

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

  /** A file that does not exist reads as an empty one. */
  constructor(path: string, text = readText(path)) {
    this.path = path;
    this.text = text;
    // Pretty errors quote the line, which may hold a key.
    this.document = parseDocument(text, { prettyErrors: false, merge: true, stringKeys: true, logLevel: 'error' });
    const [error] = this.document.errors;
    if (!error) return;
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
    let aliases = 0;
    visit(this.document, {
      Node: (_, node, ancestors) => {
        const refuse = (message: string): never => {
          throw this.#mistake(node.range?.[0] ?? 0, message);
        };
        if (ancestors.filter(isNode).length > MAX_DEPTH) refuse(`this is nested over ${MAX_DEPTH} levels deep.`);
        if (node.anchor) anchors.set(node.anchor, node);
        if (!isAlias(node)) return;
        const target = anchors.get(node.source);
        if (!target) refuse('a value that starts with * is an alias in YAML. Put it in quotes.');
        else if (ancestors.includes(target)) refuse('an alias cannot be inside its own anchor.');
        if (++aliases > MAX_ALIASES) refuse(`the file has over ${MAX_ALIASES} aliases.`);
      },
    });
  }

  value(): unknown {
    this.#checkShape();
    const document = this.document.clone();
    visit(document, {
      // A key with nothing after it, as when its entries are commented out, is not set.
      Pair: (_, { value }) => (isScalar(value) && value.value === null && !value.source ? visit.REMOVE : undefined),
    });
    try {
      return document.toJS({ maxAliasCount: MAX_ALIASES }) ?? {};
    } catch (error) {
      throw this.#mistake(0, `${messageOf(error)}.`);
    }
  }

  #lineAt(offset: number): number {
    return this.text.slice(0, offset).split('\n').length;
  }

  #mistake(offset: number, message: string): YamlError {
    return new YamlError(this.path, this.#lineAt(offset), message);
  }
}

function readText(path: string): string {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats) return '';
    if (!stats.isFile()) throw new Error('it is not a file');
    if (stats.size > MAX_BYTES) throw new Error('it is over the limit of 1 MB');
    const bytes = readFileSync(path);
    return new TextDecoder(ENCODING_BY_BOM[bytes.toString('hex', 0, 2)]).decode(bytes).replace(/\r(?!\n)/g, '\n');
  } catch (cause) {
    throw new CairnError('config_invalid', `${path} cannot be read: ${messageOf(cause)}.`, { cause });
  }
}
