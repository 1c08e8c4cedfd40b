import { EventEmitter, once } from 'node:events';
import { newId } from '../ledger/ids.ts';

const REMEMBERED = 1000;

/** Which sessions changed lately, for the clients that watch the list. */
export class ListChanges {
  /** A cursor of another host says nothing here. */
  readonly #epoch = newId('list');
  /** The tick of each session's last change, oldest first. */
  readonly #ticks = new Map<string, number>();
  readonly #changes = new EventEmitter().setMaxListeners(0);
  #tick = 0;
  #forgotten = 0;

  get cursor(): string {
    return `${this.#epoch} ${this.#tick}`;
  }

  note(sessionId: string): void {
    this.#ticks.delete(sessionId);
    this.#ticks.set(sessionId, ++this.#tick);
    for (const [id, tick] of this.#ticks) {
      if (this.#ticks.size <= REMEMBERED) break;
      this.#ticks.delete(id);
      this.#forgotten = tick;
    }
    this.#changes.emit('change', sessionId);
  }

  /** Undefined when that is not known. */
  since(cursor: string | undefined): string[] | undefined {
    const [epoch, tick] = cursor?.split(' ') ?? [];
    if (epoch !== this.#epoch || !(Number(tick) >= this.#forgotten)) return undefined;
    return [...this.#ticks].filter(([, it]) => it > Number(tick)).map(([id]) => id);
  }

  listen(listener: (id: string) => void): void {
    this.#changes.on('change', listener);
  }

  async next(signal: AbortSignal): Promise<void> {
    await once(this.#changes, 'change', { signal });
  }
}
