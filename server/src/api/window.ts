import { addAbortListener, EventEmitter, once } from 'node:events';
import { fileURLToPath, pathToFileURL } from 'node:url';
import type { Connection, Position, TextEdit } from 'vscode-languageserver';
import { TextDocument } from 'vscode-languageserver-textdocument';
import { editorMethods } from '../../../protocol/editor.ts';
import { newId } from '../ledger/ids.ts';
import type { EditorBuffer, EditorError } from '../workspace/buffers.ts';
import { realPath } from '../workspace/paths.ts';

const ANSWER_MS = 15_000;
const ERRORS_MS = 8000;
const SYNC_MS = 1000;

/** An editor's open documents, by real path, and the way to change them. */
export class Window {
  id = newId('window');
  /** It has given its own id, and with that says that it opens only unsaved documents. */
  isNamed = false;
  readonly #connection: Connection;
  /** Without `documentChanges`, an editor cannot refuse an edit that the user's typing has overtaken. */
  readonly #takesVersions: boolean;
  readonly #documents = new Map<string, { path: string; document: TextDocument }>();
  readonly #changes = new EventEmitter().setMaxListeners(0);

  constructor(connection: Connection, takesVersions: boolean) {
    this.#connection = connection;
    this.#takesVersions = takesVersions;
    connection.onDidOpenTextDocument(({ textDocument: { uri, languageId, version, text } }) => {
      if (!uri.startsWith('file:')) return;
      const document = TextDocument.create(uri, languageId, version, text);
      this.#documents.set(uri, { path: realPath(fileURLToPath(uri)), document });
    });
    connection.onDidChangeTextDocument(({ textDocument: { uri, version }, contentChanges }) => {
      const open = this.#documents.get(uri);
      if (open) TextDocument.update(open.document, contentChanges, version);
      this.#changes.emit(uri);
    });
    connection.onDidCloseTextDocument(({ textDocument: { uri } }) => {
      this.#documents.delete(uri);
      this.#changes.emit(uri);
    });
  }

  paths(): string[] {
    return [...this.#documents.values()].map(({ path }) => path);
  }

  get(path: string): EditorBuffer | undefined {
    const document = this.#find(path);
    return document && { version: document.version, text: document.getText(), isDirty: this.isNamed };
  }

  async replace(path: string, version: number, text: string): Promise<'saved' | 'unsaved' | 'stale'> {
    const document = this.#find(path);
    const edits = await editsFor(document?.getText() ?? '', text);
    if (document?.version !== version) return 'stale';
    const { uri } = document;
    const edit = this.#takesVersions
      ? { documentChanges: [{ textDocument: { uri, version }, edits }] }
      : { changes: { [uri]: edits } };
    const answer = await this.#ask(() => this.#connection.workspace.applyEdit({ label: 'Cairn', edit }));
    // Whether the edit or the user's typing made the new version, the next read must see it.
    if (this.#find(path)?.version === version) {
      await once(this.#changes, uri, { signal: AbortSignal.timeout(SYNC_MS) }).catch(() => {});
    }
    if (!answer?.applied) return 'stale';
    const saving = await this.#ask(() => this.#connection.sendRequest('editor/save', { uri }));
    return editorMethods['editor/save'].result.safeParse(saving).data?.saved ? 'saved' : 'unsaved';
  }

  async errors(paths: string[], edited: boolean, signal: AbortSignal): Promise<EditorError[] | undefined> {
    const uris = paths.map((path) => this.#find(path)?.uri ?? pathToFileURL(path).href);
    const request = async (): Promise<EditorError[]> => {
      const given = await this.#connection.sendRequest('editor/errors', { uris, edited });
      const { errors } = editorMethods['editor/errors'].result.parse(given);
      const byUri = Map.groupBy(
        errors.filter(({ uri }) => uri.startsWith('file:')),
        ({ uri }) => uri,
      );
      return [...byUri].flatMap(([uri, found]) => {
        const path = realPath(fileURLToPath(uri));
        return found.map(({ line, message }) => ({ path, line, message }));
      });
    };
    return this.#ask(request, ERRORS_MS, signal);
  }

  #find(path: string): TextDocument | undefined {
    return [...this.#documents.values()].find((open) => open.path === path)?.document;
  }

  /** Undefined when the editor refuses, has gone, or hangs. */
  async #ask<T>(request: () => Promise<T>, limitMs = ANSWER_MS, signal?: AbortSignal): Promise<T | undefined> {
    const { promise: late, resolve } = Promise.withResolvers<undefined>();
    const timer = setTimeout(() => resolve(undefined), limitMs);
    const listener = signal && addAbortListener(signal, () => resolve(undefined));
    try {
      return await Promise.race([request(), late]);
    } catch {
      return undefined;
    } finally {
      clearTimeout(timer);
      listener?.[Symbol.dispose]();
    }
  }
}

/** Only the lines that differ, so that cursors, folds and breakpoints elsewhere stay put. */
async function editsFor(before: string, after: string): Promise<TextEdit[]> {
  const { findHunks } = await import('../workspace/hunks.ts');
  const linesOf = (text: string): string[] => text.split(/(?<=\n|\r(?!\n))/);
  const [old, fresh] = [linesOf(before), linesOf(after)];
  // Past a last line with no ending, there is no next line to name.
  const position = (line: number): Position => {
    const previous = old[line - 1];
    return previous === undefined || /[\r\n]$/.test(previous)
      ? { line, character: 0 }
      : { line: line - 1, character: previous.length };
  };
  return findHunks(old, fresh).map(({ start, end, newStart, newEnd }) => ({
    range: { start: position(start), end: position(end) },
    newText: fresh.slice(newStart, newEnd).join(''),
  }));
}
