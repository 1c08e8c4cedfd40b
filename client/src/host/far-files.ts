// The files of a host on another machine, as read-only documents.
import { posix } from 'node:path';
import * as vscode from 'vscode';
import type { Client } from '../../../protocol/client.ts';
import type { Chats } from '../chat/chats.ts';
import { forEditor, refuse, VirtualFiles } from '../virtual-files.ts';
import { HOST_FILE } from './far-side.ts';

export async function readHostFile(client: Client, { path }: vscode.Uri): Promise<Uint8Array> {
  // With a last slash, it is never taken for the window's own folder, which stands for another.
  const workspace = vscode.Uri.file(posix.join(posix.dirname(path), '/')).toString();
  const { data } = await client.call('file/read', { workspace, path: posix.basename(path) });
  return Buffer.from(data, 'base64');
}

/** Not a content provider: VS Code applies such a document's updates as edits, and garbles it when three overlap. */
class HostFiles extends VirtualFiles implements vscode.FileSystemProvider {
  readonly #client: Client;
  #clock = Date.now();

  constructor(client: Client) {
    super();
    this.#client = client;
  }

  /** Only reading tells whether it has changed, so its time is always new. */
  stat(): vscode.FileStat {
    return { type: vscode.FileType.File, ctime: 0, mtime: ++this.#clock, size: 0 };
  }

  readFile(uri: vscode.Uri): Promise<Uint8Array> {
    return readHostFile(this.#client, uri).catch(forEditor);
  }

  writeFile = refuse;
}

/** Nothing watches the host's disk, so a file is read again when it comes into view, and after each call of a tool. */
export function showHostFiles(client: Client, chats: Chats): vscode.Disposable {
  const files = new HostFiles(client);
  function refresh(): void {
    for (const { document } of vscode.window.visibleTextEditors)
      if (document.uri.scheme === HOST_FILE) files.announce(document.uri);
  }
  return vscode.Disposable.from(
    vscode.workspace.registerFileSystemProvider(HOST_FILE, files, { isCaseSensitive: true, isReadonly: true }),
    vscode.window.onDidChangeVisibleTextEditors(refresh),
    chats.onDidChange(refresh),
    chats.onDidProgress((patches) => {
      if (patches.some((it) => 'item' in it && it.item.kind === 'tool' && it.item.status === 'done')) refresh();
    }),
  );
}
