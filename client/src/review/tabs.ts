// Where a review's diff and its file appear among the editor's tabs.
import { basename, isAbsolute } from 'node:path';
import * as vscode from 'vscode';
import type { ChangeSummary, Wait } from '../../../protocol/resources.ts';
import { asKnownHere, columnBesideChat, isChatTab } from '../sessions/files.ts';
import { allTabs, textOf, uriOf } from '../tabs.ts';

export const PROPOSAL = 'cairn-proposal';
export const CURRENT = 'cairn-current';

export type ChangeWait = Wait & { change: ChangeSummary };

export interface WaitKey {
  sessionId: string;
  id: string;
}

export interface ReviewTab extends WaitKey {
  tab: vscode.Tab;
  uri: vscode.Uri;
}

export function isChange(wait: Wait): wait is ChangeWait {
  return wait.change !== undefined;
}

/** A deletion or a rename. It has no text to amend, so both of its sides are read-only. */
export function isMove({ operation }: ChangeSummary): boolean {
  return operation === 'delete' || operation === 'move';
}

export function fileOf({ change }: ChangeWait): vscode.Uri {
  return asKnownHere(vscode.Uri.parse(change.uri));
}

/** The path gives both sides the file's language. The query lets a restored tab find its text. */
export function sidesOf(wait: ChangeWait): { current: vscode.Uri; proposal: vscode.Uri } {
  const { id, sessionId, change } = wait;
  const path = isAbsolute(change.path) ? vscode.Uri.parse(change.uri).path : `/${change.path}`;
  const query = new URLSearchParams({ sessionId, id });
  if (isMove(change)) query.set(change.operation, fileOf(wait).toString());
  const proposal = vscode.Uri.from({ scheme: PROPOSAL, path, query: String(query) });
  return { current: proposal.with({ scheme: CURRENT }), proposal };
}

export function keyOf(uri: vscode.Uri): WaitKey {
  const query = new URLSearchParams(uri.query);
  return { sessionId: query.get('sessionId') ?? '', id: query.get('id') ?? '' };
}

export function moveOf(uri: vscode.Uri): { file: vscode.Uri; deletes: boolean } | undefined {
  const query = new URLSearchParams(uri.query);
  const file = query.get('delete') ?? query.get('move');
  return file ? { file: vscode.Uri.parse(file), deletes: query.has('delete') } : undefined;
}

export function titleOf({ change: { operation, path, to } }: ChangeWait, position: number, count: number): string {
  const kind = { edit: '', create: ' New File', delete: ' Deletion', move: ' Rename' }[operation];
  const name = to ? `${path} → ${to.path}` : basename(path);
  return `${name} (Proposed${kind}${count > 1 ? `, ${position} of ${count}` : ''})`;
}

export function fileTabs(uri: vscode.Uri): vscode.Tab[] {
  return allTabs().filter((tab) => String(textOf(tab)) === String(uri));
}

export function reviewTabs(): ReviewTab[] {
  return allTabs().flatMap((tab) => {
    const uri = uriOf(tab);
    return uri?.scheme === PROPOSAL || uri?.scheme === CURRENT ? [{ tab, uri, ...keyOf(uri) }] : [];
  });
}

/** One side in a tab of its own, as VS Code restores a backup. It can be closed without a prompt once it is clean. */
export function isStray({ tab }: ReviewTab): boolean {
  return tab.input instanceof vscode.TabInputText && !tab.isDirty;
}

export function activeProposal(): vscode.Uri | undefined {
  const uri = uriOf(vscode.window.tabGroups.activeTabGroup.activeTab);
  return uri?.scheme === PROPOSAL ? uri : undefined;
}

/** Beside the editor that the user may be typing in, unless they are known to be elsewhere. */
export function columnForReview(userIsElsewhere: boolean): vscode.ViewColumn {
  const { activeTab, viewColumn } = vscode.window.tabGroups.activeTabGroup;
  if (isChatTab(activeTab)) return columnBesideChat();
  return !activeTab || userIsElsewhere || activeProposal() ? viewColumn : vscode.ViewColumn.Beside;
}

/** Opens a file where it already has a tab, else in the given column. */
export async function showFile(
  uri: vscode.Uri,
  options: vscode.TextDocumentShowOptions & { background?: boolean },
): Promise<void> {
  const [open] = fileTabs(uri);
  const viewColumn = open?.group.viewColumn ?? options.viewColumn;
  await vscode.commands.executeCommand('vscode.open', uri, { ...options, viewColumn, preview: false });
}
