// Puts `cairn` on the PATH of the editor's terminals.
import { mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import * as vscode from 'vscode';
import { messageOf } from '../../../protocol/errors.ts';
import { editorsRipgrep, hostRuntime } from './environment.ts';
import { launcherOf } from './launcher.ts';

const SETTINGS = ['cairn.addToPath', 'cairn.nodePath'];

/** The folder outlasts an update of the extension, so a terminal that is open keeps its command. */
function writeLauncher({ extensionPath, globalStorageUri }: vscode.ExtensionContext): string {
  const ripgrep = editorsRipgrep();
  const entry = join(extensionPath, 'dist', 'server', 'cli.mjs');
  const launch = { node: hostRuntime(), entry, programs: ripgrep && dirname(ripgrep) };
  const { name, text } = launcherOf(launch, process.platform);
  const folder = join(globalStorageUri.fsPath, 'bin');
  const draft = join(folder, `.${process.pid}`);
  mkdirSync(folder, { recursive: true });
  // Every window writes it, while a shell may be reading it.
  writeFileSync(draft, text, { mode: 0o755 });
  renameSync(draft, join(folder, name));
  return folder;
}

export function addToTerminalPath(context: vscode.ExtensionContext, log: vscode.LogOutputChannel): vscode.Disposable {
  const variables = context.environmentVariableCollection;
  variables.description = 'Adds the `cairn` command. The setting `cairn.addToPath` turns that off.';

  function apply(): void {
    if (!vscode.workspace.getConfiguration('cairn').get<boolean>('addToPath')) return variables.delete('PATH');
    try {
      // Last, so that a `cairn` that the user installed comes first.
      variables.append('PATH', `${delimiter}${writeLauncher(context)}`);
    } catch (error) {
      log.warn(`Cannot add "cairn" to the terminal's PATH. ${messageOf(error)}`);
    }
  }

  apply();
  return vscode.workspace.onDidChangeConfiguration((change) => {
    if (SETTINGS.some((setting) => change.affectsConfiguration(setting))) apply();
  });
}
