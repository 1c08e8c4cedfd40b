// The two documents of a review: the user's text on the left, and the proposal, which they can edit, on the right.
//
// A dirty proposal would be formatted by auto-save, and would ask to be saved when closed. So each edit is saved at
// once, without save actions. That command also saves a diff's left side, which is why the left is a live, read-only
// copy of the user's document and not the document itself.
import * as vscode from 'vscode';
import type { Client } from '../../../protocol/client.ts';
import { documentAt, sameLines } from '../host/buffers.ts';
import { bytesOf, VirtualFiles } from '../virtual-files.ts';
import { contentOf } from './moves.ts';
import type { Draft, Outbox } from './outbox.ts';
import {
  activeProposal,
  CURRENT,
  keyOf,
  moveOf,
  PROPOSAL,
  reviewTabs,
  sidesOf,
  type ChangeWait,
  type ReviewTab,
  type WaitKey,
} from './tabs.ts';

export class Proposals extends VirtualFiles implements vscode.FileSystemProvider, vscode.Disposable {
  readonly #client: Client;
  readonly #outbox: Outbox;
  /** By wait: what its two documents hold. */
  readonly #drafts = new Map<string, Draft>();
  readonly #outdated = new vscode.EventEmitter<void>();
  /** By wait: a carried-over draft that the editor has yet to load. Typing in the proposal meanwhile discards it. */
  readonly #incoming = new Map<string, Draft>();
  readonly #registrations: vscode.Disposable;
  #clock = Date.now();
  #saving = Promise.resolve();

  /** Fires when a `refresh` that had to be put off can be repeated. */
  readonly onDidOutdate = this.#outdated.event;

  constructor(client: Client, outbox: Outbox) {
    super();
    this.#client = client;
    this.#outbox = outbox;
    this.#registrations = vscode.Disposable.from(
      vscode.workspace.registerFileSystemProvider(PROPOSAL, this, { isCaseSensitive: true }),
      vscode.workspace.registerFileSystemProvider(CURRENT, this, { isCaseSensitive: true, isReadonly: true }),
      vscode.workspace.onDidChangeTextDocument((event) => this.#edited(event)),
      vscode.workspace.onDidOpenTextDocument((document) => this.#opened(document)),
      // VS Code ignores a file's change while its document is dirty or being saved.
      vscode.workspace.onDidSaveTextDocument(
        ({ uri }) => uri.scheme === PROPOSAL && this.#incoming.has(keyOf(uri).id) && this.#reload(uri),
      ),
      vscode.workspace.onDidCloseTextDocument(({ uri }) => this.#closed(uri)),
      vscode.window.onDidChangeActiveTextEditor(() => this.#keepClean()),
    );
    for (const document of vscode.workspace.textDocuments) void this.#opened(document);
  }

  draftOf({ id }: WaitKey): Draft | undefined {
    return this.#drafts.get(id);
  }

  /** Shows the host's latest amendment, carried over to the file's current text. Resolves with whether they conflict. */
  async refresh(wait: ChangeWait): Promise<boolean> {
    const { current, proposal } = sidesOf(wait);
    for (;;) {
      const draft = this.#drafts.get(wait.id);
      const { conflict, ...next } = await this.#preview(proposal);
      if (this.#drafts.get(wait.id) !== draft) continue;
      if (this.#incoming.has(wait.id) || (next.base === draft?.base && next.content === draft.content)) return conflict;

      const document = documentAt(proposal);
      if (document && !sameLines(document.getText(), next.content)) {
        this.#incoming.set(wait.id, next);
        this.#reload(proposal);
      } else {
        this.#drafts.set(wait.id, next);
        this.#reload(current);
      }
      return conflict;
    }
  }

  /** VS Code asks about a tab that is still being saved, and calls a document clean as soon as an earlier save ends. */
  async closeTabs(matches: (tab: ReviewTab) => boolean): Promise<void> {
    // Closing a tab may renumber the groups, and with that the other tabs' handles.
    for (;;) {
      if (reviewTabs().some(matches)) await this.#saving;
      const found = reviewTabs().find(matches);
      if (!found) return;
      // Another extension may have edited a proposal in the background.
      const document = documentAt(found.uri);
      if (found.tab.isDirty || document?.isDirty) await document?.save();
      if (!(await vscode.window.tabGroups.close(found.tab, true))) return;
    }
  }

  keepOnly(waitIds: string[]): void {
    for (const id of this.#drafts.keys()) if (!waitIds.includes(id)) this.#drafts.delete(id);
  }

  dispose(): void {
    this.#registrations.dispose();
  }

  async #preview(uri: vscode.Uri): Promise<Draft & { conflict: boolean }> {
    const move = moveOf(uri);
    if (move) {
      const base = await contentOf(move.file);
      return { base, content: move.deletes ? '' : base, conflict: false };
    }
    const key = keyOf(uri);
    const params = { waitId: key.id, ...this.#outbox.unsent(key) };
    const { before, after, conflict } = await this.#client.call('wait/preview', params);
    return { base: before, content: after, conflict };
  }

  /** Undefined for a wait that has closed, or while there is no host. The review then closes or refreshes the tab. */
  async #load(uri: vscode.Uri): Promise<Draft | undefined> {
    const { id } = keyOf(uri);
    const preview = this.#drafts.has(id) ? undefined : await this.#preview(uri).catch(() => undefined);
    if (preview && !this.#drafts.has(id)) this.#drafts.set(id, { base: preview.base, content: preview.content });
    return this.#drafts.get(id);
  }

  /** After a reload VS Code may open a proposal from its own backup, which is older than the draft. */
  async #opened(document: vscode.TextDocument): Promise<void> {
    const draft = document.uri.scheme === PROPOSAL && (await this.#load(document.uri));
    if (!draft || moveOf(document.uri) || sameLines(draft.content, document.getText())) return;
    const edit = new vscode.WorkspaceEdit();
    edit.replace(document.uri, new vscode.Range(0, 0, document.lineCount, 0), draft.content);
    await vscode.workspace.applyEdit(edit);
  }

  #edited({ document, contentChanges }: vscode.TextDocumentChangeEvent): void {
    if (document.uri.scheme !== PROPOSAL) return;
    const key = keyOf(document.uri);
    if (contentChanges.length > 0) {
      const content = document.getText();
      const draft = this.#drafts.get(key.id);
      const incoming = this.#take(key);
      if (incoming && sameLines(incoming.content, content)) {
        this.#drafts.set(key.id, incoming);
        this.#reload(document.uri.with({ scheme: CURRENT }));
      } else if (draft && !sameLines(draft.content, content) && !moveOf(document.uri)) {
        const amended = { base: draft.base, content };
        this.#drafts.set(key.id, amended);
        this.#outbox.put(key, amended);
      }
    }
    this.#keepClean();
  }

  #keepClean(): void {
    const uri = activeProposal();
    if (!uri || !documentAt(uri)?.isDirty) return;
    const save = vscode.commands.executeCommand('workbench.action.files.saveWithoutFormatting');
    this.#saving = Promise.allSettled([this.#saving, save]).then(() => {});
  }

  #closed(uri: vscode.Uri): void {
    if (uri.scheme === PROPOSAL) this.#take(keyOf(uri));
  }

  #take({ id }: WaitKey): Draft | undefined {
    const incoming = this.#incoming.get(id);
    if (this.#incoming.delete(id)) this.#outdated.fire();
    return incoming;
  }

  #reload(uri: vscode.Uri): void {
    this.#clock++;
    this.announce(uri);
  }

  /** VS Code sees a save conflict only when the size has changed. The time alone makes it read again. */
  stat(uri: vscode.Uri): vscode.FileStat {
    const permissions = moveOf(uri) && vscode.FilePermission.Readonly;
    return { type: vscode.FileType.File, ctime: 0, mtime: this.#clock, size: 0, permissions };
  }

  async readFile(uri: vscode.Uri): Promise<Uint8Array> {
    const draft = await this.#load(uri);
    const text = uri.scheme === CURRENT ? draft?.base : (this.#incoming.get(keyOf(uri).id) ?? draft)?.content;
    return bytesOf(text ?? '', uri);
  }

  /** Each edit is in the outbox before it is saved. */
  writeFile(): void {}
}
