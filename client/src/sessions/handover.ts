// Opening a session in the window of its own folder. VS Code passes nothing to a new window, so a file does.
import { rmSync } from 'node:fs';
import * as vscode from 'vscode';
import * as z from 'zod';
import type { Session } from '../../../protocol/resources.ts';
import { requireLocalHost } from '../host/far-side.ts';
import { readStored, store } from '../stored.ts';
import { isOpenHere } from './files.ts';

const Note = z.object({ id: z.string(), workspace: z.string() });

export class Handover {
  readonly #path: string;

  constructor(globalStorage: vscode.Uri) {
    this.#path = vscode.Uri.joinPath(globalStorage, 'handover.json').fsPath;
  }

  async give({ id, workspace }: Session): Promise<void> {
    requireLocalHost('Opening its folder', 'The setting cairn.hostFolder names a folder there.');
    if (!isOpenHere(workspace)) store(this.#path, { id, workspace });
    await vscode.commands.executeCommand('vscode.openFolder', vscode.Uri.parse(workspace), { forceNewWindow: true });
  }

  /** A window that has the folder open already is only brought forward. */
  receive(show: (sessionId: string) => void): vscode.Disposable {
    const take = (): void => {
      const note = readStored(this.#path, Note);
      if (!note || !isOpenHere(note.workspace)) return;
      rmSync(this.#path, { force: true });
      show(note.id);
    };
    take();
    return vscode.window.onDidChangeWindowState(take);
  }
}
