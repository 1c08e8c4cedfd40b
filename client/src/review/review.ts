import * as vscode from 'vscode';
import type { Client } from '../../../protocol/client.ts';
import { hasCode, messageOf } from '../../../protocol/errors.ts';
import type { Patch } from '../../../protocol/items.ts';
import type { Params, Result } from '../../../protocol/methods.ts';
import type { Chats } from '../chat/chats.ts';
import { documentAt } from '../host/buffers.ts';
import { columnBesideChat } from '../sessions/files.ts';
import type { Stored } from '../stored.ts';
import { FileChanges } from './file-changes.ts';
import { followMove } from './moves.ts';
import { Outbox } from './outbox.ts';
import { Proposals } from './proposals.ts';
import { reloadInView } from './reload.ts';
import {
  columnForReview,
  fileOf,
  isChange,
  isMove,
  isStray,
  reviewTabs,
  showFile,
  sidesOf,
  titleOf,
  type ChangeWait,
  type WaitKey,
} from './tabs.ts';
import { Warnings } from './warnings.ts';

interface Placement {
  viewColumn: vscode.ViewColumn;
  preserveFocus: boolean;
}

export interface ReviewOptions {
  client: Client;
  chats: Chats;
  context: vscode.ExtensionContext;
  stored: Stored;
  log: vscode.LogOutputChannel;
}

/** Shows the changes that the chats' sessions propose in a single diff, which moves on from file to file. */
export class Review implements vscode.Disposable {
  readonly #options: ReviewOptions;
  readonly #outbox: Outbox;
  readonly #proposals: Proposals;
  readonly #files = new FileChanges(() => this.#soon(() => this.#carryOver()));
  readonly #listeners: vscode.Disposable;
  /** For each session, the waits of its review in order, answered ones included, so that "2 of 3" stays the second. */
  #orders: string[][] = [];
  /** The session's state names a wait for a moment after its answer. */
  readonly #answered = new Set<string>();
  readonly #warnings = new Warnings();
  /** Accepted new files, which can be shown only once they are written. */
  readonly #awaited = new Map<ChangeWait, Placement>();
  /** The wait whose diff was left open. If its tab is gone, the user closed it. */
  #shown: string | undefined;
  #restoring = true;
  /** Each step reads and changes the tabs, so they run one at a time. */
  #queue: Promise<unknown> = Promise.resolve();

  constructor(options: ReviewOptions) {
    const { client, chats, context } = options;
    const settle = (): void => this.#soon(() => this.#settle());
    this.#options = options;
    const unsent = vscode.Uri.joinPath(context.globalStorageUri, 'unsent').fsPath;
    this.#outbox = new Outbox(client, unsent, (error) => this.#report(error));
    this.#proposals = new Proposals(client, this.#outbox);
    this.#listeners = vscode.Disposable.from(
      this.#proposals,
      this.#files,
      this.#proposals.onDidOutdate(() => this.#files.touch()),
      chats.onDidChange(settle),
      // Another client may have amended the change.
      chats.onDidChange(() => this.#files.touch()),
      chats.onDidProgress((patches) => this.#progressed(patches)),
      vscode.window.tabGroups.onDidChangeTabs(({ opened, closed }) => {
        if (opened.length + closed.length > 0 || reviewTabs().some(isStray)) settle();
      }),
    );
    settle();
  }

  get waits(): ChangeWait[] {
    return this.#bySession().flat();
  }

  /** The waits that are one review with this one: those of its chat. */
  waitsWith({ id }: WaitKey): ChangeWait[] {
    return this.#bySession().find((waits) => waits.some((wait) => wait.id === id)) ?? [];
  }

  /** At the user's request, so it takes the focus. */
  show(waitId: string): Promise<void> {
    return this.#inTurn(async () => {
      const wait = this.waits.find(({ id }) => id === waitId);
      if (!wait) return;
      this.#dismiss(wait, false);
      await this.#open(wait, { viewColumn: this.#column(), preserveFocus: false });
    });
  }

  /** Sends any wait's answer. An accepted change goes with its text as shown. `focus` moves on with the review. */
  answer(params: Params<'wait/answer'>, focus = false): Promise<Result<'wait/answer'>> {
    return this.#inTurn(async () => {
      const { client } = this.#options;
      const wait = this.waits.find(({ id }) => id === params.waitId);
      if (!wait) return client.call('wait/answer', params);

      const accepted = params.decision === 'approve' || params.decision === 'always';
      const placement = { viewColumn: this.#column(), preserveFocus: !focus };
      // Undo can reverse only a change that the editor saw happen, so the file is opened before it is written.
      if (accepted && wait.change.operation === 'edit') await showFile(fileOf(wait), placement);
      try {
        await this.#outbox.send(wait);
        const isOpen = reviewTabs().some(({ id }) => id === wait.id);
        const onScreen = accepted && isOpen && !isMove(wait.change) && this.#proposals.draftOf(wait);
        const result = await client.call('wait/answer', { ...params, ...onScreen });
        this.#answered.add(wait.id);
        // A subagent's call has no item here that would tell when the file is written.
        if (accepted && wait.change.operation === 'create' && !wait.subagent) this.#awaited.set(wait, placement);
        return result;
      } catch (error) {
        // The change still waits, and its file may be covering it.
        if (accepted && !hasCode(error, 'wait_closed')) {
          await this.#open(wait, placement).catch((cause: unknown) => this.#report(cause));
        }
        throw error;
      } finally {
        await this.#settle(placement).catch((error: unknown) => this.#report(error));
        this.#showCreated();
      }
    });
  }

  dispose(): void {
    this.#listeners.dispose();
  }

  /** Brings the tabs in line with the open waits. */
  async #settle(placement?: Placement): Promise<void> {
    const { chats, stored } = this.#options;
    const { waits } = this;
    const ids = waits.map(({ id }) => id);
    const sessions = chats.all.map(({ current }) => current);
    // Until a session has loaded, a diff that a reload brought back may be one of its own.
    if (sessions.some(({ id, state }) => id && !state)) {
      return this.#proposals.closeTabs(
        (tab) => !ids.includes(tab.id) && !sessions.some(({ id }) => id === tab.sessionId),
      );
    }
    this.#track(ids);

    // VS Code stores its tabs late, so a reload can bring back a diff that was closed.
    if (this.#restoring) await this.#proposals.closeTabs(({ id }) => stored.get('dismissed')?.includes(id) ?? false);
    this.#restoring = false;

    const showing = reviewTabs().find((tab) => ids.includes(tab.id) && !isStray(tab));
    const closed = !showing && waits.find(({ id }) => id === this.#shown);
    if (closed) this.#dismiss(closed, true);
    if (showing && showing.id !== this.#shown) this.#dismiss(showing, false);
    const dismissed = stored.get('dismissed') ?? [];
    const order = this.#orderOf(this.#shown);
    const at = order.indexOf(this.#shown ?? '');
    // One session's review ends before the next begins.
    const onward = waits
      .filter(({ id }) => !dismissed.includes(id))
      .toSorted((a, b) => Number(order.includes(b.id)) - Number(order.includes(a.id)));
    const wait = showing
      ? waits.find(({ id }) => id === showing.id)
      : (onward.find(({ id }) => order.indexOf(id) > at) ?? onward[0]);

    if (!wait) {
      this.#shown = undefined;
      this.#files.watch(undefined);
    } else if (wait.id !== this.#shown) {
      if (showing) {
        // VS Code restored the tab after a reload, or the user reopened it.
        this.#adopt(wait);
      } else {
        const elsewhere = chats.side.panel.hasFocus || !vscode.window.state.focused;
        await this.#open(wait, placement ?? { viewColumn: columnForReview(elsewhere), preserveFocus: true });
      }
    }
    this.#describeToMenus();
    await this.#proposals.closeTabs((tab) => !ids.includes(tab.id) || isStray(tab));
  }

  #bySession(): ChangeWait[][] {
    const states = new Map(this.#options.chats.all.map(({ current }) => [current.id, current.state]));
    return [...states.values()].map((state) =>
      (state?.waits ?? []).filter(isChange).filter(({ id }) => !this.#answered.has(id)),
    );
  }

  #orderOf(waitId: string | undefined): string[] {
    return this.#orders.find((order) => order.some((id) => id === waitId)) ?? [];
  }

  #dismiss(wait: WaitKey, on: boolean): void {
    const { stored } = this.#options;
    const own = this.waitsWith(wait).map(({ id }) => id);
    const stays = (id: string): boolean => (own.includes(id) ? on : (stored.get('dismissed')?.includes(id) ?? false));
    stored.set('dismissed', this.waits.map(({ id }) => id).filter(stays));
  }

  #track(ids: string[]): void {
    const sessions = this.#options.chats.all.map(({ current }) => current);
    this.#orders = this.#bySession().map((waits) => {
      const own = waits.map(({ id }) => id);
      return [...new Set([...own.flatMap((id) => this.#orderOf(id)), ...own])];
    });
    this.#proposals.keepOnly([...ids, ...reviewTabs().map((tab) => tab.id)]);
    const open = this.waits;
    for (const sessionId of new Set([...sessions.map(({ id }) => id), ...open.map((wait) => wait.sessionId)])) {
      const own = open.filter((wait) => wait.sessionId === sessionId).map(({ id }) => id);
      if (sessionId) this.#outbox.catchUp(sessionId, own);
    }
    if (sessions.every(({ state }) => !state?.waits.length))
      for (const set of [this.#answered, this.#warnings]) set.clear();
  }

  #describeToMenus(): void {
    const several = this.waits.filter(({ id }) => this.#orderOf(this.#shown).includes(id)).length > 1;
    void vscode.commands.executeCommand('setContext', 'cairn.severalChanges', several);
  }

  async #open(wait: ChangeWait, placement: Placement): Promise<void> {
    await this.#refresh(wait);
    const { current, proposal } = sidesOf(wait);
    const order = this.#orderOf(wait.id);
    const title = titleOf(wait, order.indexOf(wait.id) + 1, order.length);
    await vscode.commands.executeCommand('vscode.diff', current, proposal, title, { ...placement, preview: false });
    this.#adopt(wait);
    await this.#proposals.closeTabs(({ id }) => id !== wait.id);
  }

  #adopt(wait: ChangeWait): void {
    this.#shown = wait.id;
    this.#files.watch(fileOf(wait));
    this.#describeToMenus();
  }

  async #carryOver(): Promise<void> {
    const wait = this.waits.find(({ id }) => id === this.#shown);
    if (wait) await this.#refresh(wait);
  }

  async #refresh(wait: ChangeWait): Promise<void> {
    this.#warnings.conflict(wait, await this.#proposals.refresh(wait));
    const [document, draft] = [documentAt(sidesOf(wait).proposal), this.#proposals.draftOf(wait)];
    if (document && draft) void this.#warnings.hiddenWhitespace(wait, document, draft);
  }

  #progressed(patches: readonly Patch[]): void {
    this.#showCreated();
    for (const patch of patches) {
      const change = 'item' in patch && patch.item.kind === 'tool' && patch.item.status === 'done' && patch.item.change;
      if (change) this.#soon(() => (isMove(change) ? followMove(change) : reloadInView(change.uri)));
    }
  }

  #showCreated(): void {
    for (const [wait, placement] of this.#awaited) {
      const item = this.#options.chats.all
        .flatMap(({ current }) => current.items)
        .findLast(({ id }) => wait.itemIds.includes(id));
      const status = item?.kind === 'tool' ? item.status : undefined;
      if (status === 'pending' || status === 'running') continue;
      this.#awaited.delete(wait);
      if (status !== 'done') continue;
      this.#soon(() =>
        showFile(fileOf(wait), this.#shown ? { ...placement, background: true, preserveFocus: true } : placement),
      );
    }
  }

  #column(): vscode.ViewColumn {
    return reviewTabs()[0]?.tab.group.viewColumn ?? columnBesideChat();
  }

  #inTurn<T>(step: () => Promise<T>): Promise<T> {
    const result = this.#queue.then(step);
    this.#queue = result.catch(() => {});
    return result;
  }

  #soon(step: () => Promise<void>): void {
    this.#inTurn(step).catch((error: unknown) => this.#report(error));
  }

  /** Only logged: the card still shows the change, and asking for its diff there shows the error. */
  #report(error: unknown): void {
    if (!hasCode(error, 'wait_closed')) this.#options.log.error(`The review could not be shown. ${messageOf(error)}`);
  }
}
