import { homedir } from 'node:os';
import * as vscode from 'vscode';
import type { Client } from '../../../protocol/client.ts';

export async function download(client: Client, attachmentId: string, name: string): Promise<void> {
  // A tool chose the name, which may be a path or a dotfile.
  const plain = name.replace(/^.*[/\\]/s, '').replace(/^\.+/, '') || 'file';
  const target = await vscode.window.showSaveDialog({
    defaultUri: vscode.Uri.joinPath(vscode.Uri.file(homedir()), plain),
  });
  if (!target) return;
  const { data } = await client.call('attachment/read', { attachmentId });
  await vscode.workspace.fs.writeFile(target, Buffer.from(data, 'base64'));
}
