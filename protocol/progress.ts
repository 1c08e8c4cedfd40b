// Turns the changing view of a session into what is new in one run. These events are also the lines of `--json`.
import type { Item, MemoryItem, NoticeItem, Patch, PromptItem, ReplyItem, RewindItem, ToolItem } from './items.ts';
import type { Todo } from './resources.ts';
import type { View } from './view.ts';

export type ProgressEvent =
  | { type: 'text' | 'withdrawn'; itemId: string; text: string }
  | ({ type: 'tool'; itemId: string } & Pick<
      ToolItem,
      'name' | 'subject' | 'status' | 'output' | 'change' | 'attachments' | 'step'
    >)
  | ({ type: 'memory'; itemId: string } & Pick<MemoryItem, 'title' | 'added' | 'removed' | 'note'>)
  | { type: 'todos'; itemId: string; todos: Todo[] }
  | ({ type: 'notice' } & Pick<NoticeItem, 'level' | 'code' | 'text' | 'until'>);

/** Half of a CRLF or of a surrogate pair, which cannot be printed until its other half has come. */
const UNFINISHED = /[\r\ud800-\udbff]/;

interface Extent {
  /** Items before this one are left out. */
  from?: string;
  /** So are those made by this time. */
  since: string;
  /** Gets what the user did, which is no event, in its place among the events. */
  said?: (item: PromptItem | RewindItem) => void;
}

export class Progress {
  readonly #runId: string | undefined;
  readonly #said: Extent['said'];
  readonly #emit: (event: ProgressEvent) => void;
  /** How far each item has been reported. A finished reply is here, and a streaming one is `#live`. */
  readonly #reported = new Map<string, string>();
  #live: { id: string; sent: string; held: string } | undefined;
  #from: string | undefined;
  readonly #since: string;

  /** With no `runId`, it reports every run of the session. */
  constructor(runId: string | undefined, { from, since, said }: Extent, emit: (event: ProgressEvent) => void) {
    this.#runId = runId;
    this.#said = said;
    this.#from = from;
    this.#since = since;
    this.#emit = emit;
  }

  /** Works from the patches where there are any, so that a delta costs no more than its own length. */
  update(view: View, patches?: readonly Patch[]): void {
    if (!patches) return this.#snapshot(view.items);
    for (const patch of patches) {
      if (patch.op === 'put') this.#put(patch.item);
      else if (patch.op === 'state' || patch.id !== this.#live?.id) continue;
      else if (patch.op === 'drop') this.#withdraw();
      else if (patch.field === 'text') this.#append(patch.text, true);
    }
  }

  #snapshot(items: readonly Item[]): void {
    if (!items.some(({ id }) => id === this.#live?.id)) this.#withdraw();
    const first = items.findIndex(({ id }) => id === this.#from);
    this.#from = undefined;
    for (const [at, item] of items.entries()) {
      if (at < first || item.time <= this.#since) this.#reported.set(item.id, stageOf(item));
      else this.#put(item);
    }
  }

  #put(item: Item): void {
    if (item.runId !== (this.#runId ?? item.runId) || this.#reported.get(item.id) === stageOf(item)) return;
    if (item.kind === 'reply') return this.#reply(item);
    this.#reported.set(item.id, stageOf(item));
    if (item.kind === 'prompt' || item.kind === 'rewind') this.#said?.(item);
    else if (item.kind === 'notice') {
      this.#emit({ type: 'notice', level: item.level, code: item.code, text: item.text, until: item.until });
    } else if (item.kind === 'memory') {
      const { id: itemId, title, added, removed, note } = item;
      this.#emit({ type: 'memory', itemId, title, added, removed, note });
    } else if (item.kind === 'compaction') {
      this.#emit({ type: 'notice', level: 'info', code: 'compaction', text: item.text });
    } else if (item.kind === 'tool' && item.todos) {
      this.#emit({ type: 'todos', itemId: item.id, todos: item.todos });
    } else if (item.kind === 'tool' && item.status !== 'streaming' && item.status !== 'pending') {
      const { id: itemId, name, subject, status, output, change, attachments, step } = item;
      this.#emit({ type: 'tool', itemId, name, subject, status, output, change, attachments, step });
    }
  }

  #reply({ id, text, live = false }: ReplyItem): void {
    if (this.#live && (this.#live.id !== id || !text.startsWith(this.#live.sent))) this.#withdraw();
    const sent = this.#live?.sent ?? '';
    this.#live = { id, sent, held: '' };
    this.#append(text.slice(sent.length), live);
    if (live) return;
    this.#live = undefined;
    this.#reported.set(id, '');
  }

  #append(more: string, continues: boolean): void {
    const live = this.#live;
    if (!live) return;
    const all = live.held + more;
    const text = continues && UNFINISHED.test(all.slice(-1)) ? all.slice(0, -1) : all;
    live.held = all.slice(text.length);
    live.sent += text;
    if (text) this.#emit({ type: 'text', itemId: live.id, text });
  }

  #withdraw(): void {
    if (this.#live?.sent) this.#emit({ type: 'withdrawn', itemId: this.#live.id, text: this.#live.sent });
    this.#live = undefined;
  }
}

function stageOf(item: Item): string {
  if (item.kind === 'tool') return item.status;
  return item.kind === 'notice' || item.kind === 'compaction' ? item.text : '';
}
