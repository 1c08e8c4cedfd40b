// Answers `editor/errors`. The host tells the model of each error that is in the answer after its edits and was not
// in the one before, so a file whose earlier errors are unknown is left out afterwards.
import { EventEmitter, once } from 'node:events';
import { existsSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import * as vscode from 'vscode';
import * as z from 'zod';
import type { EditorParams, EditorResult } from '../../../protocol/editor.ts';
import { asKnownHere } from '../sessions/files.ts';
import { allTabs, textOf } from '../tabs.ts';
import { documentAt, sameLines, textOnDisk } from './buffers.ts';
import { askTypeScript, isForTypeScript } from './typescript.ts';

/** For an editor to load a file that changed on disk, and again for a language server to report on it. */
const ANSWER_MS = 1500;
/** Servers report in stages, and on the files that depend on the edited one. */
const QUIET_MS = 150;
/** A file that has been open this long without a report has no errors. */
const START_MS = 10_000;
const TYPESCRIPT_MS = 4500;
const MAX_TYPESCRIPT_FILES = 20;

const Manifest = z.object({ activationEvents: z.array(z.string()) });

type Errors = EditorResult<'editor/errors'>['errors'];

/** An error or a warning. */
export type Problem = Errors[number] & { isError: boolean };

export class Diagnostics implements vscode.Disposable {
  readonly #events = new EventEmitter().setMaxListeners(0);
  /** By URI: when a document was opened or changed, if no server has reported on it since. */
  readonly #unanswered = new Map<string, number>();
  /** By URI: when a document was opened or given a tab, if no server has ever reported on it. */
  readonly #unchecked = new Map<string, number>();
  /** By language: whether a server reports on it, once that is known. */
  readonly #served = new Map<string, boolean>();
  /** The files whose errors were known before the edits, and those of them that TypeScript's server was asked for. */
  readonly #known = new Set<string>();
  readonly #asked = new Set<string>();
  readonly #listeners = vscode.Disposable.from(
    vscode.workspace.onDidOpenTextDocument(({ uri }) => this.#expect(uri, this.#unanswered, this.#unchecked)),
    vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
      if (contentChanges.length > 0) this.#expect(document.uri, this.#unanswered);
    }),
    // Servers that are asked for their diagnostics, and do not send them, are asked only for files with a tab.
    vscode.window.tabGroups.onDidChangeTabs(({ opened }) => {
      for (const { input } of opened) {
        if (!(input instanceof vscode.TabInputText) || !this.#unchecked.has(String(input.uri))) continue;
        this.#expect(input.uri, this.#unanswered, this.#unchecked);
      }
    }),
    vscode.workspace.onDidCloseTextDocument(({ uri }) => this.#forget(uri)),
    vscode.languages.onDidChangeDiagnostics(({ uris }) => {
      const reported = new Set(uris.filter(({ scheme }) => scheme === 'file').map(String));
      if (reported.size === 0) return;
      for (const { uri, languageId } of openFiles().filter((open) => reported.has(String(open.uri)))) {
        this.#served.set(languageId, true);
        this.#forget(uri);
      }
      this.#events.emit('event');
    }),
  );

  async errors({ uris, edited }: EditorParams<'editor/errors'>): Promise<EditorResult<'editor/errors'>> {
    const files = uris.map((uri) => asKnownHere(vscode.Uri.parse(uri)));
    const wanted = edited ? files.filter((uri) => this.#known.has(String(uri))) : files;
    const documents = (await Promise.all(wanted.map(load))).filter((document) => document !== undefined);
    const served = documents.filter((document) => isForTypeScript(document) || this.#isServed(document));
    await Promise.all(served.map((document) => this.#loaded(document)));
    const [direct] = await Promise.all([
      this.#fromTypeScript(documents, edited),
      this.#reported(served.filter((document) => !isForTypeScript(document))),
    ]);

    const isHidden = (uri: vscode.Uri): boolean => edited && !this.#known.has(String(uri)) && !!documentAt(uri);
    const errors = vscode.languages.getDiagnostics().flatMap(([uri, found]): Errors => {
      const wasAsked = this.#asked.has(String(uri));
      const kept = found.filter(
        (it) => it.severity === vscode.DiagnosticSeverity.Error && !(wasAsked && it.source === 'ts'),
      );
      if (uri.scheme !== 'file' || kept.length === 0 || isHidden(uri)) return [];
      return kept.map(({ range, message }) => ({ uri: String(uri), line: range.start.line + 1, message }));
    });
    if (edited) for (const set of [this.#known, this.#asked]) set.clear();
    else this.#remember(files);
    return { errors: [...direct, ...errors] };
  }

  /** Once its language server, if it has one, has had a moment for the latest text. */
  async check(document: vscode.TextDocument): Promise<{ problems: Problem[]; isServed: boolean }> {
    await this.#loaded(document);
    const { uri } = document;
    const direct = isForTypeScript(document) ? await askTypeScript(uri) : undefined;
    if (!direct && this.#isServed(document)) await this.#reported([document]);
    const reported = vscode.languages.getDiagnostics(uri).filter(({ source }) => !direct || source !== 'ts');
    const errors = (direct ?? []).map((error) => ({ ...error, uri: String(uri), isError: true }));
    return { problems: [...errors, ...problemsOf(uri, reported)], isServed: !!direct || this.#isServed(document) };
  }

  /** As they stand now. */
  within(folder: vscode.Uri): Problem[] {
    const prefix = String(folder).replace(/\/?$/, '/');
    return vscode.languages
      .getDiagnostics()
      .flatMap(([uri, found]) => (String(uri).startsWith(prefix) ? problemsOf(uri, found) : []));
  }

  dispose(): void {
    this.#listeners.dispose();
  }

  #remember(files: vscode.Uri[]): void {
    const isChecked = (document: vscode.TextDocument): boolean => {
      const since = this.#unchecked.get(String(document.uri));
      if (since === undefined || this.#asked.has(String(document.uri))) return true;
      return !isForTypeScript(document) && performance.now() - since > START_MS;
    };
    const absent = files.filter(({ fsPath }) => !existsSync(fsPath));
    for (const uri of absent) this.#known.add(String(uri));
    for (const { uri } of openFiles().filter(isChecked)) this.#known.add(String(uri));
  }

  /** The edited files, then those with a tab, where a changed export shows. */
  async #fromTypeScript(documents: vscode.TextDocument[], edited: boolean): Promise<Errors> {
    const own = documents.filter(isForTypeScript);
    const tabs = new Set(allTabs().map((tab) => textOf(tab)?.toString()));
    const others = openFiles().filter(({ uri }) => (edited ? this.#asked : tabs).has(String(uri)));
    if (own.length === 0 && (!edited || this.#asked.size === 0)) return [];
    const all = [...new Set([...own, ...others.filter(isForTypeScript)])].filter(({ uri }) => existsSync(uri.fsPath));
    const asking = all
      .slice(0, MAX_TYPESCRIPT_FILES)
      .map(async ({ uri }) => ({ uri: String(uri), found: await askTypeScript(uri) }));
    const answers = await Promise.race([Promise.all(asking), delay(TYPESCRIPT_MS, [], { ref: false })]);
    return answers.flatMap(({ uri, found }) => {
      if (found) this.#asked.add(uri);
      return found?.map((error) => ({ uri, ...error })) ?? [];
    });
  }

  /** No API says which languages have a server. One that an extension starts for is tried, until it stays silent. */
  #isServed({ languageId }: vscode.TextDocument): boolean {
    const startsFor = ({ packageJSON }: vscode.Extension<unknown>): boolean =>
      Manifest.safeParse(packageJSON).data?.activationEvents.includes(`onLanguage:${languageId}`) ?? false;
    return this.#served.get(languageId) ?? vscode.extensions.all.some(startsFor);
  }

  /** The host writes to disk, and the editor follows when its watcher tells it. */
  async #loaded(document: vscode.TextDocument): Promise<void> {
    const text = document.isDirty ? undefined : await textOnDisk(document);
    if (text === undefined) return;
    await this.#until(() => document.isDirty || sameLines(document.getText(), text), ANSWER_MS);
  }

  async #reported(documents: vscode.TextDocument[]): Promise<void> {
    const waits = documents.map(async ({ uri, languageId }) => {
      const left = (this.#unanswered.get(String(uri)) ?? -Infinity) + ANSWER_MS - performance.now();
      if (left <= 0) return;
      if (await this.#until(() => !this.#unanswered.has(String(uri)), left)) await delay(QUIET_MS);
      else if (!this.#served.has(languageId)) this.#served.set(languageId, false);
    });
    await Promise.all(waits);
  }

  async #until(holds: () => boolean, limitMs: number): Promise<boolean> {
    const signal = AbortSignal.timeout(Math.ceil(limitMs));
    while (!holds() && !signal.aborted) await once(this.#events, 'event', { signal }).catch(() => {});
    return holds();
  }

  #expect(uri: vscode.Uri, ...lists: Map<string, number>[]): void {
    if (uri.scheme !== 'file') return;
    for (const list of lists) list.set(String(uri), performance.now());
    this.#events.emit('event');
  }

  #forget(uri: vscode.Uri): void {
    this.#unanswered.delete(String(uri));
    this.#unchecked.delete(String(uri));
  }
}

function problemsOf(uri: vscode.Uri, found: vscode.Diagnostic[]): Problem[] {
  return found
    .filter(({ severity }) => severity <= vscode.DiagnosticSeverity.Warning)
    .map(({ range, message, severity }) => ({
      uri: String(uri),
      line: range.start.line + 1,
      message,
      isError: severity === vscode.DiagnosticSeverity.Error,
    }));
}

function openFiles(): vscode.TextDocument[] {
  return vscode.workspace.textDocuments.filter(({ uri }) => uri.scheme === 'file');
}

/** Without a tab. A file that is missing, binary or huge has no document. */
async function load(uri: vscode.Uri): Promise<vscode.TextDocument | undefined> {
  return existsSync(uri.fsPath) ? vscode.workspace.openTextDocument(uri).then(undefined, () => undefined) : undefined;
}
