import type { Watch } from '../source.ts';

/** Wakes a source at a sign of news, and now and then without one, since signs get lost. */
export class Bell {
  readonly #watch: Watch;
  readonly #periodMs: number;
  #rung = Promise.withResolvers<void>();
  #hasTimer = false;
  /** How often it has rung. */
  count = 0;

  constructor(watch: Watch, periodMs: number) {
    this.#watch = watch;
    this.#periodMs = periodMs;
  }

  readonly ring = (): void => {
    this.count++;
    this.#rung.resolve();
  };

  /** Resolves at once if it rang since the last call. Rejects when the watch ends. */
  async next(): Promise<void> {
    const end = (): void => {
      this.#hasTimer = false;
      this.ring();
    };
    if (!this.#hasTimer) void this.#watch.sleep(this.#periodMs).then(end, end);
    this.#hasTimer = true;
    await this.#rung.promise;
    this.#rung = Promise.withResolvers();
    this.#watch.signal.throwIfAborted();
  }
}
