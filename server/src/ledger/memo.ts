/**
 * Keeps what was read until the event loop next turns, or until it is cleared. One step of a run asks for the same few
 * records dozens of times, and within one turn only this process's own writes can be seen to change them.
 */
export class Memo<Value> {
  readonly #values = new Map<string, Value>();
  #isExpiring = false;

  get(key: string, read: () => Value): Value {
    const value = this.#values.get(key) ?? read();
    this.#values.set(key, value);
    if (!this.#isExpiring) setImmediate(() => this.#expire());
    this.#isExpiring = true;
    return value;
  }

  clear(): void {
    if (this.#values.size > 0) this.#values.clear();
  }

  #expire(): void {
    this.#isExpiring = false;
    this.clear();
  }
}
