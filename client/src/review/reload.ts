import * as vscode from 'vscode';
import { documentAt, sameLines, textOnDisk } from '../host/buffers.ts';
import { asKnownHere } from '../sessions/files.ts';

/** VS Code's `EditorActivation.PRESERVE`: the active group stays the active one. */
const PRESERVE = 3;

/**
 * Has the editors in view read a file that the host wrote. VS Code's watcher may not have started, or may skip the
 * folder. A covered tab reads its file when it is shown. Revert File would do for the active editor alone, and could
 * discard a key typed meanwhile. Opening again never touches unsaved text, but `vscode.open` drops `forceReload`.
 */
export async function reloadInView(uri: string): Promise<void> {
  const file = asKnownHere(vscode.Uri.parse(uri));
  const document = documentAt(file);
  if (file.scheme !== 'file' || !document) return;
  // Opening also brings back a tab that the user is just leaving, so it is done only where it is needed.
  const written = await textOnDisk(document);
  if (written !== undefined && sameLines(written, document.getText())) return;
  for (const { activeTab: tab, viewColumn } of vscode.window.tabGroups.all) {
    if (!(tab?.input instanceof vscode.TabInputText) || tab.isDirty || String(tab.input.uri) !== String(file)) continue;
    const options = { forceReload: true, preserveFocus: true, activation: PRESERVE };
    await vscode.commands.executeCommand('_workbench.open', file, [viewColumn - 1, options]);
  }
}
