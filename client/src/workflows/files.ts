// Which files are workflows, and the folder that each is checked and run in.
import * as vscode from 'vscode';
import { ownFileOf } from '../config/own-files.ts';
import { pathIn } from '../editing/references.ts';
import { farSide } from '../host/far-side.ts';
import type { Roots } from '../sessions/roots.ts';

export function isWorkflow({ uri, languageId }: vscode.TextDocument, home: string): boolean {
  return uri.scheme === 'file' && languageId === 'yaml' && ownFileOf(uri.fsPath, home)?.kind === 'workflow';
}

/** One of the home's works where a new session would. */
export function workspaceOf(uri: vscode.Uri, roots: Roots): string {
  const holding = vscode.workspace.getWorkspaceFolder(uri)?.uri.toString();
  return roots.all.find((folder) => folder === holding) ?? roots.usual;
}

/** A buffer as the host takes it, unsaved text included. */
export function asGiven(
  document: vscode.TextDocument,
  roots: Roots,
): { workspace: string; source: string; path: string } {
  const workspace = workspaceOf(document.uri, roots);
  // The host takes an absolute path for a file of its own, which the step list then opens.
  const path = farSide.url ? pathIn(workspace, document.uri) : document.uri.fsPath;
  return { workspace, source: document.getText(), path };
}
