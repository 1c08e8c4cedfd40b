import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import * as vscode from 'vscode';
import { until } from './until.ts';

const diffTab = () =>
  vscode.window.tabGroups.all.flatMap(({ tabs }) => tabs).find(({ input }) => input instanceof vscode.TabInputTextDiff);

describe('the extension', () => {
  const extension = vscode.extensions.getExtension('cairn.cairn');
  before(() => extension.activate());

  it('registers exactly the commands of its manifest, and those of rows', async () => {
    // VS Code adds some for each view, such as cairn.chat.focus.
    const registered = (await vscode.commands.getCommands()).filter((id) => /^cairn\.\w+$/.test(id));
    const ofRows = [
      'openSession',
      'showOlderSessions',
      'openMemory',
      'showOlderMemories',
      'fixProblems',
      'replayWorkflow',
    ].map((id) => `cairn.${id}`);
    const declared = extension.packageJSON.contributes.commands.map(({ command }) => command);
    assert.deepEqual(new Set(registered), new Set([...declared, ...ofRows]));
  });

  it('plays the tour in an open copy of the example, and writes the proposal as amended', async () => {
    const file = vscode.Uri.joinPath(vscode.workspace.workspaceFolders[0].uri, 'src/cart.js');
    const onDisk = () => readFileSync(file.fsPath, 'utf8');
    const before = onDisk();
    await vscode.commands.executeCommand('cairn.startTour');
    const { input } = await until(vscode.window.tabGroups.onDidChangeTabs, diffTab);
    const [left, right] = await Promise.all([input.original, input.modified].map(vscode.workspace.openTextDocument));
    assert.deepEqual([left.getText(), right.languageId], [before, 'javascript']);

    const amendment = new vscode.WorkspaceEdit();
    amendment.insert(right.uri, new vscode.Position(0, 0), '// Mine.\n');
    await vscode.workspace.applyEdit(amendment);
    const shown = right.getText();
    assert.match(shown, /^\/\/ Mine\.[^]*line\.quantity/);
    assert.equal(onDisk(), before);

    await vscode.commands.executeCommand('cairn.acceptChange');
    await until(
      vscode.workspace.onDidChangeTextDocument,
      () => vscode.window.activeTextEditor?.document.getText() === shown,
    );
    assert.deepEqual([onDisk(), diffTab()], [shown, undefined]);
  });
});
