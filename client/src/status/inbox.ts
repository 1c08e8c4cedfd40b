// The inbox's unseen entries, kept current for as long as the window is connected.
import * as vscode from 'vscode';
import type { Client } from '../../../protocol/client.ts';
import { messageOf } from '../../../protocol/errors.ts';
import type { InboxEntry } from '../../../protocol/methods/inbox.ts';
import { watchInbox } from '../../../protocol/watch.ts';
import { oneAtATime } from '../one-at-a-time.ts';

const MAX_ENTRIES = 500;

export class Inbox implements vscode.Disposable {
  readonly #client: Client;
  readonly #log: vscode.LogOutputChannel;
  readonly #changed = new vscode.EventEmitter<void>();
  readonly #stopListening: () => void;
  #watching: AbortController | undefined;
  #unseen: InboxEntry[] = [];
  #connectedAt: number | undefined;

  readonly onDidChange = this.#changed.event;
  readonly refresh = oneAtATime(() => this.#list());

  constructor(client: Client, log: vscode.LogOutputChannel) {
    this.#client = client;
    this.#log = log;
    this.#stopListening = client.listen({ opened: async () => this.#watch(), lost: () => this.#watching?.abort() });
  }

  /** The newest first. */
  get unseen(): InboxEntry[] {
    return this.#unseen;
  }

  /** It came before this connection. */
  isBacklog({ seq }: InboxEntry): boolean {
    return seq <= (this.#connectedAt ?? 0);
  }

  dispose(): void {
    this.#watching?.abort();
    this.#stopListening();
  }

  #watch(): void {
    this.#watching?.abort();
    this.#connectedAt = undefined;
    const { signal } = (this.#watching = new AbortController());
    const changed = ({ cursor }: { cursor: number }): void => {
      this.#connectedAt ??= cursor;
      this.refresh();
    };
    void watchInbox(this.#client, changed, signal);
  }

  async #list(): Promise<void> {
    const signal = this.#watching?.signal;
    if (!signal || signal.aborted || this.#connectedAt === undefined) return;
    try {
      this.#unseen = (await this.#client.call('inbox/list', { unseen: true, limit: MAX_ENTRIES }, signal)).items;
      this.#changed.fire();
    } catch (error) {
      if (!signal.aborted) this.#log.warn(`The inbox could not be read. ${messageOf(error)}`);
    }
  }
}
