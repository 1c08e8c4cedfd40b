// A webview of Cairn's, in the side bar or in an editor tab, and JSON-RPC to and from it.
import * as vscode from 'vscode';
import * as z from 'zod';
import { fromWire } from '../../../protocol/errors.ts';
import type { PatchNotification } from '../../../protocol/items.ts';
import type { ShellNotifications } from '../../../protocol/shell.ts';
import { shorten } from '../text.ts';
import { pageOf } from './page.ts';

export const VIEW = 'cairn.chat';
export const TAB = 'cairn.chatTab';
const MAX_TAB_TITLE = 32;
const REQUEST_FAILED = -32803;

const Request = z.object({
  id: z.union([z.string(), z.number()]),
  method: z.string(),
  params: z.record(z.string(), z.unknown()).default({}),
});

type Notifications = ShellNotifications & { 'session/patch': PatchNotification };
type Cue = 'shell/focusInput' | 'shell/showSetup' | 'shell/showTools' | 'shell/showVoices' | 'shell/showMedia';
const Cancellation = z.object({ method: z.literal('$/cancelRequest'), params: z.object({ id: z.string() }) });

export type Handle = (method: string, params: Record<string, unknown>, signal: AbortSignal) => Promise<unknown>;

/** A tab is as wide as its title. */
export function tabTitleOf(title: string): string {
  return shorten(title, MAX_TAB_TITLE);
}

export class Panel {
  readonly #extension: vscode.Uri;
  readonly #viewId: string;
  #view: vscode.WebviewView | vscode.WebviewPanel | undefined;
  /** By the id of each request that is under way. */
  readonly #requests = new Map<unknown, AbortController>();
  #handle: Handle | undefined;
  #badge: vscode.ViewBadge | undefined;
  #loaded = false;
  /** What the user asked of a page that had not loaded yet. */
  readonly #cues: { method: string; params: object }[] = [];
  readonly #visibility = new vscode.EventEmitter<void>();
  readonly onDidChangeVisibility = this.#visibility.event;
  readonly #used = new vscode.EventEmitter<void>();
  /** Fires when the user turns to it. */
  readonly onDidUse = this.#used.event;
  #hasFocus = false;

  constructor(extension: vscode.Uri, viewId = VIEW) {
    this.#extension = extension;
    this.#viewId = viewId;
  }

  /** A view is not until it is first shown, nor after the user has removed it. */
  get isAttached(): boolean {
    return this.#view !== undefined;
  }

  get isInView(): boolean {
    return this.#view?.visible === true;
  }

  /** In view, and its page has loaded. */
  get isVisible(): boolean {
    return this.#loaded && this.isInView;
  }

  get isActiveTab(): boolean {
    return this.#tab?.active === true;
  }

  get tabTitle(): string | undefined {
    return this.#tab?.title;
  }

  get hasFocus(): boolean {
    return this.#hasFocus;
  }

  get #tab(): vscode.WebviewPanel | undefined {
    return this.#view && 'viewColumn' in this.#view ? this.#view : undefined;
  }

  noteFocus(focused: boolean): void {
    this.#hasFocus = focused;
    if (focused) this.#used.fire();
  }

  serve(handle: Handle): void {
    this.#handle = handle;
  }

  attach(view: vscode.WebviewView | vscode.WebviewPanel, tabId?: string): void {
    const { webview } = view;
    const media = vscode.Uri.joinPath(this.#extension, 'dist', 'media');
    this.#view = view;
    webview.options = { enableScripts: true, localResourceRoots: [media] };
    webview.onDidReceiveMessage((message: unknown) => this.#receive(message));
    webview.html = pageOf(webview, media, tabId);
    if ('viewColumn' in view) {
      view.iconPath = new vscode.ThemeIcon('comment-discussion');
      view.onDidChangeViewState(() => view.active && this.#used.fire());
      view.onDidChangeViewState(() => this.#visibility.fire());
    } else {
      view.badge = this.#badge;
      view.onDidChangeVisibility(() => this.#visibility.fire());
    }
    view.onDidDispose(() => {
      this.#view = undefined;
      this.#loaded = this.#hasFocus = false;
      if (!('viewColumn' in view)) this.#visibility.fire();
    });
  }

  async reveal(cue: Cue = 'shell/focusInput'): Promise<void> {
    if (this.#tab) this.#tab.reveal(this.#tab.viewColumn);
    else await vscode.commands.executeCommand(`${this.#viewId}.focus`);
    this.#used.fire();
    this.cue(cue, {});
  }

  /** Like `notify`, but it waits for the page to load. */
  cue<N extends keyof ShellNotifications>(method: N, params: ShellNotifications[N]): void {
    if (this.#loaded) this.#post({ method, params });
    else this.#cues.push({ method, params });
  }

  notify<N extends keyof Notifications>(method: N, params: Notifications[N]): void {
    this.#post({ method, params });
  }

  showTitle(title: string, folder: string | undefined): void {
    if (!this.#view) return;
    this.#view.title = [this.#tab ? tabTitleOf(title) : title, folder].filter(Boolean).join(' · ');
  }

  /** The number on the activity bar's icon. */
  showBadge(badge: vscode.ViewBadge): void {
    this.#badge = badge;
    if (this.#view && !('viewColumn' in this.#view)) this.#view.badge = badge;
  }

  async #receive(message: unknown): Promise<void> {
    const request = Request.safeParse(message);
    if (!request.success) return this.#requests.get(Cancellation.safeParse(message).data?.params.id)?.abort();
    const { id, method, params } = request.data;
    const cancelled = new AbortController();
    this.#requests.set(id, cancelled);
    try {
      this.#post({ id, result: await this.#handle?.(method, params, cancelled.signal) });
    } catch (cause) {
      const { message: text, code } = fromWire(cause);
      this.#post({ id, error: { code: REQUEST_FAILED, message: text, data: { code } } });
    }
    this.#requests.delete(id);
    if (method !== 'shell/context') return;
    this.#loaded = true;
    for (const cue of this.#cues.splice(0)) this.#post(cue);
    this.#visibility.fire();
  }

  #post(message: object): void {
    void this.#view?.webview.postMessage({ jsonrpc: '2.0', ...message });
  }
}
