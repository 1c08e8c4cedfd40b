// What Cairn's file systems have in common. Each holds single documents, and no folders to speak of.
import * as vscode from 'vscode';
import { hasCode, messageOf } from '../../protocol/errors.ts';
import { asMessage } from './text.ts';

export class VirtualFiles {
  readonly #changed = new vscode.EventEmitter<vscode.FileChangeEvent[]>();
  readonly onDidChangeFile = this.#changed.event;

  /** VS Code then reads it again, if its time or size is new. */
  announce(uri: vscode.Uri): void {
    this.#changed.fire([{ type: vscode.FileChangeType.Changed, uri }]);
  }

  watch(_uri: vscode.Uri): vscode.Disposable {
    return vscode.Disposable.from();
  }

  readDirectory(): [] {
    return [];
  }

  createDirectory = refuse;
  delete = refuse;
  rename = refuse;
}

export function refuse(uri: vscode.Uri): never {
  throw vscode.FileSystemError.NoPermissions(uri);
}

/** A BOM overrides the user's `files.encoding`, which may lack some of the characters. */
export function bytesOf(text: string, uri: vscode.Uri): Thenable<Uint8Array> {
  const isUtf8 = vscode.workspace.getConfiguration('files', uri).get('encoding') === 'utf8';
  return vscode.workspace.encode(text, { encoding: isUtf8 ? 'utf8' : 'utf8bom' });
}

/** Throws the host's error as the editor knows it. */
export function forEditor(error: unknown): never {
  const message = asMessage(messageOf(error));
  throw hasCode(error, 'not_found') ? vscode.FileSystemError.FileNotFound(message) : new Error(message);
}
