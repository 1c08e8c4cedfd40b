// The file that the user is working in.
import * as vscode from 'vscode';
import { allTabs, uriOf } from '../tabs.ts';

const PAUSE_MS = 150;

/** VS Code has no active editor while a chat's tab, a proposal or the output is in front. This keeps the last file. */
export class ActiveFile implements vscode.Disposable {
  readonly #changed = new vscode.EventEmitter<void>();
  readonly #listeners: vscode.Disposable;
  #last: vscode.TextEditor | undefined;
  #timer: NodeJS.Timeout | undefined;

  /** Fires at a pause, when the file or its selection may have changed. */
  readonly onDidChange = this.#changed.event;

  constructor() {
    const look = (): void => this.#look();
    this.#listeners = vscode.Disposable.from(
      vscode.window.onDidChangeActiveTextEditor(look),
      vscode.window.onDidChangeTextEditorSelection(look),
      vscode.window.tabGroups.onDidChangeTabs(look),
      vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration('cairn') && look()),
    );
    this.#last = vscode.window.visibleTextEditors.find(isOfUser);
    look();
  }

  /** It may be covered by now, but it still has a tab. An untitled file counts. */
  get editor(): vscode.TextEditor | undefined {
    const last = this.#last;
    const isOpen = allTabs().some((tab) => String(uriOf(tab)) === last?.document.uri.toString());
    return isOpen ? last : undefined;
  }

  dispose(): void {
    clearTimeout(this.#timer);
    this.#listeners.dispose();
  }

  #look(): void {
    const active = vscode.window.activeTextEditor;
    if (active && isOfUser(active)) this.#last = active;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#changed.fire(), PAUSE_MS);
  }
}

function isOfUser({ document: { uri } }: vscode.TextEditor): boolean {
  return uri.scheme === 'file' || uri.scheme === 'untitled';
}
