// The terminal in two parts: the normal scrollback, which is written once, and a live area below it, which is redrawn.
import type { WriteStream } from 'node:tty';
import { messageOf } from '../../../../protocol/errors.ts';
import { harmless, type Printer, type Style } from '../output.ts';
import { clip, rowsOf, span, widthOf, type Row } from './cells.ts';
import type { Paint } from './theme.ts';

export interface Frame {
  rows: Row[];
  cursor: { row: number; column: number };
}

const FRAME_MS = 16;
/** A frame that was slow to make delays the next, so that a vast reply leaves time for the keyboard. */
const REST_FACTOR = 3;
const BEGIN = '\x1b[?2026h\x1b[?25l';
const END = '\x1b[?25h\x1b[?2026l';
const EMPTY: Frame = { rows: [], cursor: { row: 0, column: 0 } };

const up = (rows: number): string => (rows > 0 ? `\x1b[${rows}A` : '');

export class Screen implements Printer {
  paint: Paint;
  readonly #stream: WriteStream;
  readonly #compose: () => Frame;
  #unwritten: Row[] = [];
  #isAfterGap = false;
  #drawn = EMPTY;
  #timer: NodeJS.Timeout | undefined;
  #restMs = FRAME_MS;
  #isClosed = false;

  /** `compose` gives the live area. It may print, too. */
  constructor(stream: WriteStream, paint: Paint, compose: () => Frame) {
    this.#stream = stream;
    this.paint = paint;
    this.#compose = compose;
    stream.on('resize', () => this.refresh());
  }

  /** The last column stays empty, because terminals differ in where a full row leaves the cursor. */
  get columns(): number {
    return Math.max(4, (this.#stream.columns || 80) - 1);
  }

  get rows(): number {
    return Math.max(2, (this.#stream.rows || 24) - 1);
  }

  /** Whether the last row of the scrollback is blank. */
  get isAfterGap(): boolean {
    return this.#isAfterGap;
  }

  print(rows: Row[]): void {
    for (const row of rows) this.#unwritten.push(row);
    if (rows.length === 0) return;
    this.#isAfterGap = rows.at(-1)?.length === 0;
    this.refresh();
  }

  line(text = '', style?: Style): void {
    this.print(rowsOf([style ? span(text, style) : span(text)]));
  }

  report(error: unknown): void {
    this.line(messageOf(error), 'red');
  }

  gap(): void {
    if (!this.#isAfterGap) this.print([[]]);
  }

  refresh(): void {
    if (this.#isClosed) return;
    this.#timer ??= setTimeout(() => {
      const start = performance.now();
      this.#draw(this.#compose());
      this.#restMs = Math.max(FRAME_MS, REST_FACTOR * (performance.now() - start));
      this.#timer = undefined;
    }, this.#restMs);
  }

  /** Writes what was printed, and takes the live area away until the next refresh. */
  flush(): void {
    this.#draw(EMPTY);
  }

  clear(): void {
    this.flush();
    this.#stream.write('\x1b[H\x1b[2J');
    this.refresh();
  }

  close(): void {
    if (this.#isClosed) return;
    this.#isClosed = true;
    clearTimeout(this.#timer);
    this.flush();
  }

  #draw({ rows: all, cursor }: Frame): void {
    // What has scrolled off the top could never be erased.
    const first = Math.min(cursor.row, Math.max(0, all.length - this.rows));
    const rows = all.slice(first, first + this.rows).map((row) => clip(row, this.columns));
    const row = cursor.row - first;
    const text = [
      ...this.#unwritten.splice(0).map((it) => `${this.#painted(it)}\r\n`),
      rows.map((it) => this.#painted(it)).join('\r\n'),
    ].join('');
    const place = `${up(rows.length - 1 - row)}\x1b[${cursor.column + 1}G`;
    // Erasing all from the top left corner makes some terminals push the screen into their scrollback.
    const erase = `\r${up(this.#rowsAboveCursor())}\x1b[K\x1b[C\x1b[J\r`;
    this.#stream.write(BEGIN + erase + text + place + END);
    this.#drawn = { rows, cursor: { row, column: cursor.column } };
  }

  /** A terminal that was made narrower has wrapped the rows meanwhile. */
  #rowsAboveCursor(): number {
    const { rows, cursor } = this.#drawn;
    const columns = this.columns + 1;
    const heights = rows.slice(0, cursor.row).map((row) => Math.max(1, Math.ceil(widthOf(row) / columns)));
    return heights.reduce((sum, height) => sum + height, Math.floor(cursor.column / columns));
  }

  #painted(row: Row): string {
    let painted = '';
    let run = '';
    for (const [at, { text, looks }] of row.entries()) {
      run += text;
      if (row[at + 1]?.looks === looks) continue;
      painted += this.paint(harmless(run), looks);
      run = '';
    }
    return painted;
  }
}
