import type { Draft } from '../draft.ts';

const OPEN = '<think>';
const CLOSE = '</think>';
/** A model that is stuck may write nothing but blanks, which must not all be held back. */
const MAX_LEADING_BLANKS = 1000;

/** Writes a reply's content to its draft, taking a leading <think> block as reasoning. A later tag is plain text. */
export class ThinkTags {
  readonly #draft: Draft;
  #state: 'start' | 'thinking' | 'thought' | 'answer' = 'start';
  /** What may yet turn out to be part of a tag. */
  #held = '';

  constructor(draft: Draft) {
    this.#draft = draft;
  }

  write(delta: string): void {
    let text = this.#held + delta;
    this.#held = '';
    if (this.#state === 'start') {
      const start = text.trimStart();
      if (text.length - start.length > MAX_LEADING_BLANKS) this.#state = 'answer';
      else if (start.startsWith(OPEN)) [this.#state, text] = ['thinking', start.slice(OPEN.length)];
      else if (OPEN.startsWith(start)) [this.#held, text] = [text, ''];
      else this.#state = 'answer';
    }
    if (this.#state === 'thinking') {
      const end = text.indexOf(CLOSE);
      if (end < 0) {
        const tail = text.lastIndexOf('<');
        if (tail >= 0 && CLOSE.startsWith(text.slice(tail)))
          [this.#held, text] = [text.slice(tail), text.slice(0, tail)];
      } else {
        this.#emit(text.slice(0, end));
        [this.#state, text] = ['thought', text.slice(end + CLOSE.length)];
      }
    }
    if (this.#state === 'thought') {
      text = text.trimStart();
      if (text) this.#state = 'answer';
    }
    this.#emit(text);
  }

  end(): void {
    this.#emit(this.#held);
    this.#held = '';
  }

  #emit(text: string): void {
    if (!text) return;
    const part = this.#draft.prose(this.#state === 'thinking' ? 'reasoning' : 'text');
    if (part.type === 'reasoning') part.metadata ??= { chat: { field: 'content' } };
    this.#draft.append(part, text);
  }
}
