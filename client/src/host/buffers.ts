// The host's sight of unsaved text. To the host a document is open only while it is dirty: it reads the rest from disk.
import { readFile } from 'node:fs/promises';
import * as vscode from 'vscode';
import type { EditorParams, EditorResult } from '../../../protocol/editor.ts';

type Notify = (method: string, params: object) => Promise<void>;

/** `sent` resolves once the host has been sent the documents that are dirty now. */
export function shareBuffers(notify: Notify): vscode.Disposable & { sent: Promise<unknown> } {
  const versions = new Map<string, number>();

  async function update(
    document: vscode.TextDocument,
    changes: readonly vscode.TextDocumentContentChangeEvent[] = [],
  ): Promise<void> {
    if (document.uri.scheme !== 'file') return;
    const { version, languageId } = document;
    const uri = document.uri.toString();
    const known = versions.get(uri);
    if (!document.isDirty || document.isClosed) {
      if (versions.delete(uri)) await notify('textDocument/didClose', { textDocument: { uri } });
      return;
    }
    versions.set(uri, version);
    if (known === undefined) {
      await notify('textDocument/didOpen', { textDocument: { uri, languageId, version, text: document.getText() } });
    } else if (known !== version) {
      // A switch of line endings raises the version, and lists no change.
      const contentChanges = changes.length > 0 ? changes.map(toProtocol) : [{ text: document.getText() }];
      await notify('textDocument/didChange', { textDocument: { uri, version }, contentChanges });
    }
  }

  const listeners = vscode.Disposable.from(
    vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => update(document, contentChanges)),
    vscode.workspace.onDidOpenTextDocument((document) => update(document)),
    vscode.workspace.onDidCloseTextDocument((document) => update(document)),
  );
  return Object.assign(listeners, { sent: Promise.all(vscode.workspace.textDocuments.map((open) => update(open))) });
}

function toProtocol({ range: { start, end }, text }: vscode.TextDocumentContentChangeEvent): object {
  const range = {
    start: { line: start.line, character: start.character },
    end: { line: end.line, character: end.character },
  };
  return { range, text };
}

export function documentAt(uri: vscode.Uri): vscode.TextDocument | undefined {
  return vscode.workspace.textDocuments.find((document) => document.uri.toString() === uri.toString());
}

/** Undefined for a file that has gone, or is no longer text. */
export function textOnDisk({ uri, encoding }: vscode.TextDocument): Promise<string | undefined> {
  return readFile(uri.fsPath)
    .then((bytes) => vscode.workspace.decode(bytes, { encoding }))
    .catch(() => undefined);
}

/** A buffer has one line ending throughout. The host gives a file its own endings back. */
export function sameLines(a: string, b: string): boolean {
  return a.replace(/\r\n?/g, '\n') === b.replace(/\r\n?/g, '\n');
}

/** VS Code can skip save actions only for the active editor, and in a diff it would save the other side too. */
export async function saveBuffer(params: EditorParams<'editor/save'>): Promise<EditorResult<'editor/save'>> {
  const document = documentAt(vscode.Uri.parse(params.uri));
  const active = vscode.window.tabGroups.activeTabGroup.activeTab?.input;
  if (active instanceof vscode.TabInputText && documentAt(active.uri) === document && document) {
    await vscode.commands.executeCommand('workbench.action.files.saveWithoutFormatting');
  }
  return { saved: document?.isDirty === false };
}
