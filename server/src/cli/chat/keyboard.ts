// Keys and pastes, from a terminal in raw mode.
import { createInterface, emitKeypressEvents, type Key } from 'node:readline';
import { PassThrough, type Readable, type Writable } from 'node:stream';

export interface KeyListener {
  /** `name` is such as "left", "ctrl+a" or "alt+return". `text` is what the key types, if anything. */
  key(name: string, text: string | undefined): void;
  paste(text: string): void;
}

type Keys = Readable & { setRawMode(isRaw: boolean): Readable };

const PASTE_END = '\x1b[201~';
const SHIFT_ENTER = '\x1b[13;2u';
/** How long a lone escape may still become the start of a sequence. */
const ESCAPE_MS = 50;

function nameOf({ name = '', sequence, ctrl, meta, shift }: Key): string {
  if (sequence === SHIFT_ENTER) return 'alt+return';
  if (sequence === '\x1f') return 'ctrl+_';
  if (name === 'escape') return name;
  return `${ctrl ? 'ctrl+' : ''}${meta ? 'alt+' : ''}${shift && name === 'tab' ? 'shift+' : ''}${name}`;
}

export class Keyboard {
  readonly #input: Keys;
  readonly #output: Writable;
  readonly #listener: KeyListener;
  readonly #decoder = new PassThrough();
  /** Defined during a paste, which bypasses the decoder: an escape within it could swallow its end. */
  #pasted: { settled: string; tail: string } | undefined;
  #isTaken = false;

  constructor(input: Keys, output: Writable, listener: KeyListener) {
    this.#input = input;
    this.#output = output;
    this.#listener = listener;
    emitKeypressEvents(this.#decoder, createInterface({ input: new PassThrough(), escapeCodeTimeout: ESCAPE_MS }));
    this.#decoder.on('keypress', (text: string | undefined, key: Key) => {
      if (key.name === 'paste-start') this.#pasted = { settled: '', tail: '' };
      else listener.key(nameOf(key), text && !/\p{Cc}/u.test(text) ? text : undefined);
    });
    input.setEncoding('utf8').on('data', (text: string) => this.#read(text));
  }

  take(): void {
    this.#isTaken = true;
    this.#input.setRawMode(true).resume();
    this.#output.write('\x1b[?2004h');
  }

  release(): void {
    if (!this.#isTaken) return;
    this.#isTaken = false;
    this.#output.write('\x1b[?2004l');
    this.#input.setRawMode(false).pause();
  }

  #read(chunk: string): void {
    for (let rest = chunk; rest !== '' && this.#isTaken;) {
      if (this.#pasted === undefined) {
        // The mark that starts a paste ends in a tilde.
        const end = rest.indexOf('~') + 1 || rest.length;
        this.#decoder.emit('data', rest.slice(0, end));
        rest = rest.slice(end);
        continue;
      }
      // Searching all of a long paste at each chunk would take quadratic time.
      const { settled, tail } = this.#pasted;
      const all = tail + rest;
      const end = all.indexOf(PASTE_END);
      if (end < 0) {
        this.#pasted = { settled: settled + all.slice(0, -PASTE_END.length), tail: all.slice(-PASTE_END.length) };
        return;
      }
      this.#pasted = undefined;
      this.#listener.paste((settled + all.slice(0, end)).replace(/\r\n?/g, '\n'));
      rest = all.slice(end + PASTE_END.length);
    }
  }
}
