// Amendments on their way to the host, which keeps them. Each is on disk until the host has it, so that a window
// that reloads while the host is down loses nothing.
import { existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import type { Client } from '../../../protocol/client.ts';
import { readStored, store } from '../stored.ts';
import type { WaitKey } from './tabs.ts';

/** The host stores the whole text each time, so it is not sent at every key. */
const PAUSE_MS = 200;

const Draft = z.object({ base: z.string(), content: z.string() });
/** `content` is the proposed text, and `base` the user's text that it was made from. */
export type Draft = z.infer<typeof Draft>;

export class Outbox {
  readonly #client: Client;
  readonly #root: string;
  readonly #report: (error: unknown) => void;
  readonly #timers = new Map<string, NodeJS.Timeout>();

  constructor(client: Client, root: string, report: (error: unknown) => void) {
    this.#client = client;
    this.#root = root;
    this.#report = report;
  }

  unsent(key: WaitKey): Draft | undefined {
    return readStored(this.#path(key), Draft);
  }

  put(key: WaitKey, draft: Draft): void {
    store(this.#path(key), draft);
    clearTimeout(this.#timers.get(key.id));
    const send = (): void => {
      this.#timers.delete(key.id);
      this.send(key).catch(this.#report);
    };
    this.#timers.set(key.id, setTimeout(send, PAUSE_MS));
  }

  /** Resolves once the host has the latest amendment. */
  async send(key: WaitKey): Promise<void> {
    let sent: Draft | undefined;
    for (let draft; (draft = this.unsent(key)); sent = draft) {
      if (isDeepStrictEqual(draft, sent)) return rmSync(this.#path(key), { force: true });
      await this.#client.call('wait/amend', { waitId: key.id, ...draft });
    }
  }

  /** Sends what is left over for a session's open waits, and forgets the rest. */
  catchUp(sessionId: string, waitIds: string[]): void {
    const folder = join(this.#root, nameOf(sessionId));
    if (!existsSync(folder)) return;
    if (waitIds.length === 0) return rmSync(folder, { recursive: true, force: true });
    const left = readdirSync(folder);
    for (const id of waitIds) {
      if (left.includes(nameOf(id)) && !this.#timers.has(id)) this.#sendLeftover({ sessionId, id });
    }
  }

  #sendLeftover(key: WaitKey): void {
    const draft = this.unsent(key);
    if (draft) this.put(key, draft);
  }

  #path({ sessionId, id }: WaitKey): string {
    return join(this.#root, nameOf(sessionId), nameOf(id));
  }
}

function nameOf(id: string): string {
  return Buffer.from(id).toString('base64url');
}
