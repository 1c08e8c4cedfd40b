// The window's chats: the one in the side bar, and any number of editor tabs.
import * as vscode from 'vscode';
import * as z from 'zod';
import type { Client } from '../../../protocol/client.ts';
import type { Patch } from '../../../protocol/items.ts';
import { CurrentSession } from '../sessions/current.ts';
import type { Roots } from '../sessions/roots.ts';
import { Stored } from '../stored.ts';
import { Panel, TAB, VIEW } from './panel.ts';

const MAX_CLOSED_TABS = 50;

/** What the page of a tab gives VS Code to keep. The rest is in a file of that name. */
const TabState = z.object({ page: z.uuid() });

export interface Chat {
  current: CurrentSession;
  panel: Panel;
  /** Names its draft. Without it, the workspace does. */
  page?: string;
}

interface ChatsParts {
  context: vscode.ExtensionContext;
  client: Client;
  stored: Stored;
  roots: Roots;
  log: vscode.LogOutputChannel;
}

export class Chats implements vscode.Disposable {
  readonly side: Chat;
  readonly #parts: ChatsParts;
  readonly #open = new Map<Chat, { dispose(): unknown }[]>();
  readonly #changed = new vscode.EventEmitter<void>();
  readonly #progressed = new vscode.EventEmitter<readonly Patch[]>();
  readonly #opened = new vscode.EventEmitter<Chat>();
  #lastUsed: Chat | undefined;

  /** Fires when a chat opens, closes, is shown, hidden or turned to, and when its session changes. */
  readonly onDidChange = this.#changed.event;
  readonly onDidProgress = this.#progressed.event;

  constructor(parts: ChatsParts) {
    this.#parts = parts;
    // With several folders the workspace of a new session follows the active file, and the draft must not.
    this.side = this.#add(parts.stored, vscode.workspace.workspaceFile?.toString());
  }

  get all(): Chat[] {
    return [...this.#open.keys()];
  }

  /** What commands act on: the tab that was used last, while it is in view, else the side bar. */
  get active(): Chat {
    return this.#lastUsed?.panel.isInView ? this.#lastUsed : this.side;
  }

  /** The tab whose title bar gave a command this argument. */
  at(resource: unknown): Chat | undefined {
    const isTab = resource instanceof vscode.Uri && resource.scheme === 'webview-panel';
    return isTab ? this.all.find(({ panel }) => panel.isActiveTab) : undefined;
  }

  showing(sessionId: string): Chat | undefined {
    return this.all.find(({ current }) => current.id === sessionId);
  }

  /** Has `serve` answer the page of each chat, for as long as that is open. */
  start(serve: (chat: Chat) => vscode.Disposable): vscode.Disposable {
    const begin = (chat: Chat): unknown => this.#open.get(chat)?.push(serve(chat));
    this.all.forEach(begin);
    return vscode.Disposable.from(
      this.#opened.event(begin),
      vscode.window.registerWebviewViewProvider(
        VIEW,
        { resolveWebviewView: (view) => this.side.panel.attach(view) },
        { webviewOptions: { retainContextWhenHidden: true } },
      ),
      vscode.window.registerWebviewPanelSerializer(TAB, {
        deserializeWebviewPanel: async (tab, state) => void this.#addTab(tab, TabState.safeParse(state).data?.page),
      }),
    );
  }

  /** It gets the draft of the tab that was last closed with this session, or with none. */
  openTab(sessionId?: string): Chat {
    const { stored } = this.#parts;
    const closed = stored.get('closedTabs') ?? [];
    const earlier = closed.findLast(({ session }) => session === sessionId);
    stored.set(
      'closedTabs',
      closed.filter((it) => it !== earlier),
    );
    const options = { retainContextWhenHidden: true, enableFindWidget: true };
    const tab = vscode.window.createWebviewPanel(TAB, 'New Session', vscode.ViewColumn.Active, options);
    return this.#addTab(tab, earlier?.page);
  }

  dispose(): void {
    for (const parts of this.#open.values()) vscode.Disposable.from(...parts).dispose();
    this.#open.clear();
  }

  #addTab(tab: vscode.WebviewPanel, page: string = crypto.randomUUID()): Chat {
    const { storageUri, globalStorageUri } = this.#parts.context;
    const stored = new Stored(vscode.Uri.joinPath(storageUri ?? globalStorageUri, 'tabs', `${page}.json`).fsPath);
    const chat = this.#add(stored, page);
    this.#opened.fire(chat);
    chat.panel.attach(tab, page);
    if (tab.active) this.#lastUsed = chat;
    tab.onDidDispose(() => {
      const parts = this.#open.get(chat);
      // A window that closes keeps its tabs.
      if (!parts) return;
      vscode.Disposable.from(...parts).dispose();
      this.#open.delete(chat);
      const closed = [...(this.#parts.stored.get('closedTabs') ?? []), { page, session: chat.current.id }];
      this.#parts.stored.set('closedTabs', closed.slice(-MAX_CLOSED_TABS));
      stored.forget();
      this.#changed.fire();
    });
    this.#changed.fire();
    return chat;
  }

  #add(stored: Stored, page: string | undefined): Chat {
    const { context, client, roots, log } = this.#parts;
    const current = new CurrentSession({ client, stored, roots, log });
    const panel = new Panel(context.extensionUri);
    const chat = { current, panel, page };
    this.#open.set(chat, [
      current,
      current.onDidChange(() => this.#changed.fire()),
      current.onDidProgress((patches) => this.#progressed.fire(patches)),
      panel.onDidChangeVisibility(() => this.#changed.fire()),
      panel.onDidUse(() => {
        this.#lastUsed = chat;
        this.#changed.fire();
      }),
    ]);
    return chat;
  }
}
