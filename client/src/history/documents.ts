// Read-only texts, alone or in VS Code's multi-file diff.
import * as vscode from 'vscode';
import { allTabs, textOf } from '../tabs.ts';

const SCHEME = 'cairn-history';

/** One diff of each kind is open at a time. VS Code's API tells such tabs apart only by their labels. */
const DIFFS = ['Session Changes', 'Rewind Preview', 'Worktree Comparison'] as const;
export type DiffKind = (typeof DIFFS)[number];

type Read = () => string | Promise<string>;
/** A real file, a text, or nothing where the file does not exist. */
type Side = vscode.Uri | Read | undefined;

export interface DiffEntry {
  /** Relative to the workspace, or absolute. */
  path: string;
  left: Side;
  right: Side;
}

export class Documents implements vscode.Disposable {
  /** By what shows them, then by the query of their address. */
  readonly #texts = new Map<string, Map<string, Read>>();
  readonly #provider = vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
    provideTextDocumentContent: ({ query, fragment }) =>
      this.#texts.get(fragment)?.get(query)?.() ?? 'This text is no longer kept. Run its command again.',
  });

  constructor() {
    // A reload brings back the tabs, but not their texts.
    for (const kind of DIFFS) void this.closeDiff(kind);
  }

  async showText(name: string, text: string): Promise<void> {
    this.#texts.delete(name);
    await vscode.window.showTextDocument(this.#address(name, name, () => text));
  }

  /** `notes` come first, as a file of their own, where no length cuts them short. */
  async showDiff(kind: DiffKind, subject: string, entries: DiffEntry[], notes: string[] = []): Promise<void> {
    await this.closeDiff(kind);
    this.#texts.delete(kind);
    const first = notes.length > 0 ? [{ path: 'Notes from Cairn', left: undefined, right: () => wrap(notes) }] : [];
    const resources = [...first, ...entries].map((entry) => {
      const [left, right] = this.#sides(kind, entry);
      return [right ?? left, left, right];
    });
    await vscode.commands.executeCommand('vscode.changes', `${kind}: ${subject}`, resources);
    // It opens as a preview, which the next file to open would replace.
    if (tabsOf(kind).some(({ isActive, group }) => isActive && group.isActive)) {
      await vscode.commands.executeCommand('workbench.action.keepEditor');
    }
  }

  hasDiff(kind: DiffKind): boolean {
    return tabsOf(kind).length > 0;
  }

  async closeDiff(kind: DiffKind): Promise<void> {
    if (this.hasDiff(kind)) await vscode.window.tabGroups.close(tabsOf(kind), true);
  }

  dispose(): void {
    this.#provider.dispose();
  }

  /** Sides whose paths differ would be drawn as a rename. */
  #sides(owner: string, { path, left, right }: DiffEntry): (vscode.Uri | undefined)[] {
    const shared = right instanceof vscode.Uri ? right.path : path;
    return [left, right].map((side) => (typeof side === 'function' ? this.#address(owner, shared, side) : side));
  }

  #address(owner: string, path: string, read: Read): vscode.Uri {
    const query = crypto.randomUUID();
    this.#texts.set(owner, (this.#texts.get(owner) ?? new Map<string, Read>()).set(query, read));
    return vscode.Uri.from({ scheme: SCHEME, path: path.replace(/^\/*/, '/'), query, fragment: owner });
  }
}

/** For a folder that is gone. Unsaved text stays open, as it is the only copy. */
export async function closeFilesIn(folder: string): Promise<void> {
  const start = `${vscode.Uri.parse(folder).toString()}/`;
  const tabs = allTabs().filter((tab) => !tab.isDirty && textOf(tab)?.toString().startsWith(start));
  await vscode.window.tabGroups.close(tabs, true);
}

/** The diff wraps no line, and gives each side half of its width. */
function wrap(notes: string[]): string {
  return notes.map((note) => note.replace(/(\S.{0,47})(?: |$)/g, '$1\n')).join('\n');
}

function tabsOf(kind: DiffKind): vscode.Tab[] {
  return allTabs().filter((tab) => tab.label.startsWith(`${kind}: `) && !textOf(tab));
}
