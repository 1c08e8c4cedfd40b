const COMMA = 0x2c;
const END = Buffer.from(']}');

/**
 * Writes JSON bodies that end with their messages, each of them JSON already. A request repeats the messages of the last
 * one, so their bytes are kept, and a step late in a session encodes no more than an early one.
 */
export class BodyWriter {
  #messages: readonly string[] = [];
  /** Where each message ends in `#bytes`. */
  readonly #ends: number[] = [];
  #bytes = Buffer.alloc(0);

  /** The parts of the body, in order. They stay as they are, whatever is written next. */
  write(fields: Record<string, unknown>, messages: readonly string[]): Uint8Array[] {
    const differing = this.#messages.findIndex((message, index) => message !== messages[index]);
    if (differing >= 0) {
      this.#ends.length = differing;
      // With no room left, the next message goes into a copy: an earlier body may still be on its way.
      this.#bytes = this.#written();
    }
    for (const message of messages.slice(this.#ends.length)) this.#append(message);
    this.#messages = [...messages];
    return [Buffer.from(`${JSON.stringify(fields).slice(0, -1)},"messages":[`), this.#written(), END];
  }

  #written(): Buffer<ArrayBuffer> {
    return this.#bytes.subarray(0, this.#ends.at(-1) ?? 0);
  }

  #append(message: string): void {
    const last = this.#ends.at(-1);
    const start = last === undefined ? 0 : last + 1;
    const end = start + Buffer.byteLength(message);
    if (end > this.#bytes.length) this.#bytes = Buffer.concat([this.#written()], Math.ceil(end * 1.5));
    if (last !== undefined) this.#bytes[last] = COMMA;
    this.#bytes.write(message, start);
    this.#ends.push(end);
  }
}
