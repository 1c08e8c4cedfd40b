// A run's progress, as a person reads it.
import { isErrorCode } from '../../../protocol/errors.ts';
import type { ProgressEvent } from '../../../protocol/progress.ts';
import { describeProgress, todoLine } from '../../../protocol/todos.ts';
import type { Output, Printer } from './output.ts';

const MAX_LINE = 120;

export class Transcript {
  readonly #output: Output;
  readonly #announced = new Set<string>();
  #reply = { id: '', text: '' };

  constructor(output: Output) {
    this.#output = output;
  }

  get lastReply(): string {
    return this.#reply.text;
  }

  show(event: ProgressEvent): void {
    const output = this.#output;
    if (event.type === 'withdrawn') this.#reply = { id: '', text: '' };
    if (event.type === 'text') {
      if (this.#reply.id !== event.itemId) {
        output.endLine();
        this.#reply = { id: event.itemId, text: '' };
      }
      this.#reply.text += event.text;
      return output.write(event.text);
    }
    if (event.type !== 'tool' || (event.status !== 'running' && event.status !== 'done'))
      return showEvent(output, event);
    if (!this.#announced.has(event.itemId)) showEvent(output, event);
    this.#announced.add(event.itemId);
    for (const { name, mediaType, size } of event.attachments ?? [])
      output.line(`  Attached: ${shorten(name)} (${mediaType}, ${size.toLocaleString('en')} bytes)`, 'dim');
  }
}

/** All but a reply's text, which each terminal client streams in its own way. */
export function showEvent(output: Printer, event: ProgressEvent): void {
  switch (event.type) {
    case 'text':
      return;
    case 'withdrawn':
      return output.line('[The unfinished reply above is withdrawn.]', 'yellow');
    case 'notice':
      // The result says how the run ended.
      if (isErrorCode(event.code) || event.code === 'cancelled' || event.code === 'timed_out') return;
      return output.line(`[${event.text}${nextTry(event.until)}]`, event.level === 'info' ? 'dim' : 'yellow');
    case 'memory':
      output.line(`✎ ${event.title}: ${shorten(event.added || (event.removed ?? ''))}`, 'cyan');
      return output.line(`  ${event.note ? `${event.note} ` : ''}To undo: cairn memory undo ${event.itemId}`, 'dim');
    case 'todos':
      output.line(`To do: ${event.todos.length > 0 ? describeProgress(event.todos) : 'nothing'}`, 'cyan');
      for (const todo of event.todos) output.line(`  ${todoLine(todo)}`, todo.status === 'done' ? 'dim' : undefined);
      return;
    case 'tool': {
      const call = callOf(event);
      if (event.status === 'failed') return output.line(`✗ ${call}: ${shorten(event.output)}`, 'red');
      if (event.status === 'running' || event.status === 'done') return output.line(`• ${call}`, 'dim');
      return output.line(`✗ ${call}: ${event.status}`, 'yellow');
    }
  }
}

export function callOf({ name, subject, step }: { name: string; subject: string; step?: string }): string {
  return `${step ? `${step}: ` : ''}${name} ${shorten(subject)}`.trim();
}

export function nextTry(until: string | undefined): string {
  if (until === undefined) return '';
  return ` Next try in ${Math.max(0, Math.ceil((Date.parse(until) - Date.now()) / 1000))} s; Ctrl+C cancels.`;
}

export function shorten(text: string): string {
  const whole = text.trim();
  const start = (whole.slice(0, MAX_LINE).split(/\r?\n/)[0] ?? '').toWellFormed();
  return start.length < whole.length ? `${start}…` : start;
}
