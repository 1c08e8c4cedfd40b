// The host's check of a workflow, as diagnostics while it is typed.
import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import type { Client } from '../../../protocol/client.ts';
import { hasCode, messageOf } from '../../../protocol/errors.ts';
import { MAX_WORKFLOW_CHARACTERS, type WorkflowProblem } from '../../../protocol/methods/workflows.ts';
import type { Roots } from '../sessions/roots.ts';
import { asGiven, isWorkflow } from './files.ts';

const PAUSE_MS = 300;

export interface CheckParts {
  client: Client;
  home: string;
  roots: Roots;
  log: vscode.LogOutputChannel;
}

export class Checks implements vscode.Disposable {
  readonly #parts: CheckParts;
  readonly #diagnostics = vscode.languages.createDiagnosticCollection('cairn');
  readonly #pending = new Map<vscode.TextDocument, AbortController>();
  readonly #listeners: vscode.Disposable[];
  #isWatching = false;

  constructor(parts: CheckParts) {
    this.#parts = parts;
    const { workspace } = vscode;
    this.#listeners = [
      workspace.onDidOpenTextDocument((document) => this.#check(document)),
      workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
        if (contentChanges.length > 0) this.#check(document);
      }),
      workspace.onDidCloseTextDocument((document) => this.#forget(document)),
      workspace.onDidGrantWorkspaceTrust(() => this.#checkAll()),
      // Trust, plugins and MCP servers change unannounced.
      vscode.window.onDidChangeActiveTextEditor((editor) => editor && this.#check(editor.document)),
    ];
    this.#checkAll();
  }

  /** Each covers the text of its line. */
  show(document: vscode.TextDocument, problems: WorkflowProblem[]): void {
    const diagnostics = problems.map(({ line, message }) => {
      const { range, firstNonWhitespaceCharacterIndex } = document.lineAt(
        Math.min(Math.max(line, 1), document.lineCount) - 1,
      );
      const start = range.start.with({ character: firstNonWhitespaceCharacterIndex });
      return Object.assign(new vscode.Diagnostic(range.with({ start }), message), { source: 'Cairn' });
    });
    this.#diagnostics.set(document.uri, diagnostics);
  }

  dispose(): void {
    for (const pending of this.#pending.values()) pending.abort();
    vscode.Disposable.from(this.#diagnostics, ...this.#listeners).dispose();
  }

  #checkAll(): void {
    for (const document of vscode.workspace.textDocuments) this.#check(document);
  }

  #check(document: vscode.TextDocument): void {
    if (!vscode.workspace.isTrusted || !isWorkflow(document, this.#parts.home)) return;
    this.#watchSettings();
    this.#pending.get(document)?.abort();
    const latest = new AbortController();
    const { signal } = latest;
    this.#pending.set(document, latest);
    sleep(PAUSE_MS, undefined, { signal })
      .then(() => this.#problemsOf(document, signal))
      .then((problems) => signal.aborted || this.show(document, problems))
      .catch((error: unknown) => {
        if (signal.aborted) return;
        // The last answer is of another text.
        this.show(document, hasCode(error, 'config_invalid') ? [{ line: 1, message: messageOf(error) }] : []);
        this.#parts.log.warn(`${document.uri.fsPath} was not checked. ${messageOf(error)}`);
      });
  }

  async #problemsOf(document: vscode.TextDocument, signal: AbortSignal): Promise<WorkflowProblem[]> {
    const given = asGiven(document, this.#parts.roots);
    if (given.source.length > MAX_WORKFLOW_CHARACTERS)
      return [{ line: 1, message: `A workflow may have ${MAX_WORKFLOW_CHARACTERS.toLocaleString('en')} characters.` }];
    return (await this.#parts.client.call('workflow/check', given, signal)).problems;
  }

  #forget(document: vscode.TextDocument): void {
    this.#pending.get(document)?.abort();
    if (this.#pending.delete(document)) this.#diagnostics.delete(document.uri);
  }

  /** Only a window that has opened a workflow pays for the watching. */
  #watchSettings(): void {
    if (this.#isWatching) return;
    this.#isWatching = true;
    // A pattern with a folder in it would have all of the home watched.
    const home = vscode.Uri.file(this.#parts.home);
    const patterns = [
      '**/.cairn/{config.yaml,agents/*}',
      new vscode.RelativePattern(home, 'config.yaml'),
      new vscode.RelativePattern(vscode.Uri.joinPath(home, 'agents'), '*'),
    ];
    for (const watcher of patterns.map((pattern) => vscode.workspace.createFileSystemWatcher(pattern))) {
      for (const on of [watcher.onDidCreate, watcher.onDidChange, watcher.onDidDelete]) on(() => this.#checkAll());
      this.#listeners.push(watcher);
    }
  }
}
