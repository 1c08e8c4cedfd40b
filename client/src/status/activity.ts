// What all of this window's sessions are doing, whether or not a chat shows them.
import * as vscode from 'vscode';
import type { Client } from '../../../protocol/client.ts';
import { messageOf } from '../../../protocol/errors.ts';
import type { WatchedSession } from '../../../protocol/methods/sessions.ts';
import { watchSessions } from '../../../protocol/watch.ts';
import { listSessions } from '../history/listing.ts';
import type { Roots } from '../sessions/roots.ts';

export interface Step {
  /** Absent when it is first seen. */
  before: WatchedSession | undefined;
  now: WatchedSession;
}

/** It watches from the window's first connection on, and so never starts a host of its own accord. */
export class Activity implements vscode.Disposable {
  readonly #client: Client;
  readonly #roots: Roots;
  readonly #log: vscode.LogOutputChannel;
  readonly #sessions = new Map<string, WatchedSession>();
  readonly #changed = new vscode.EventEmitter<Step[]>();
  readonly #listeners: vscode.Disposable;
  #watching: AbortController | undefined;
  #queue = Promise.resolve();

  readonly onDidChange = this.#changed.event;

  constructor(client: Client, roots: Roots, log: vscode.LogOutputChannel) {
    this.#client = client;
    this.#roots = roots;
    this.#log = log;
    const dispose = client.listen({
      opened: async () => this.#watch(),
      // A run that the host's death cut off is worth another host.
      lost: () => this.sessions.some(({ status }) => status === 'running') || this.#stop(),
    });
    const relist = (): unknown => this.#watching && this.#inTurn(() => this.#list());
    this.#listeners = vscode.Disposable.from({ dispose }, vscode.workspace.onDidChangeWorkspaceFolders(relist));
  }

  /** The latest of the window's folders, and any of any folder that has changed since. */
  get sessions(): WatchedSession[] {
    return [...this.#sessions.values()];
  }

  dispose(): void {
    this.#stop();
    this.#listeners.dispose();
  }

  #watch(): void {
    if (this.#watching) return;
    const { signal } = (this.#watching = new AbortController());
    void watchSessions(
      this.#client,
      ({ changed, deleted, reset }) => this.#inTurn(async () => (reset ? this.#list() : this.#take(changed, deleted))),
      signal,
    );
  }

  #stop(): void {
    this.#watching?.abort();
    this.#watching = undefined;
  }

  async #list(): Promise<void> {
    const { sessions } = await listSessions(this.#client, this.#roots.all, 1);
    const listed = new Set(sessions.map(({ id }) => id));
    this.#take(
      sessions,
      [...this.#sessions.keys()].filter((id) => !listed.has(id)),
    );
  }

  #take(changed: WatchedSession[], gone: string[]): void {
    const steps = changed.map((now) => ({ before: this.#sessions.get(now.id), now }));
    for (const session of changed) this.#sessions.set(session.id, session);
    for (const id of gone) this.#sessions.delete(id);
    this.#changed.fire(steps);
  }

  #inTurn(step: () => Promise<void>): void {
    this.#queue = this.#queue.then(step).catch((error: unknown) => this.#log.warn(messageOf(error)));
  }
}
