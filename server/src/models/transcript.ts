// History as any provider accepts it, whichever models wrote it.
import { parseJson } from '../text/json.ts';
import type { WireRequest } from './draft.ts';
import { contentOf, mediaIn, type Content } from './files.ts';
import type { Message, ReplyPart } from './model.ts';

export type Result = Content & { id: string; name: string; isError: boolean };

/** The results of one reply are one turn: Google wants them together, and nobody takes anything between them. */
export type Turn =
  ({ role: 'user' } & Content) | { role: 'assistant'; parts: ReplyPart[] } | { role: 'tool'; results: Result[] };

type Encode<Entry> = (turn: Turn, previous: Turn['role'] | undefined) => Entry[];

/** Encodes each message once. An entry depends only on those before it, so each request extends the last. */
export class Transcript<Entry> {
  readonly #origin: string;
  readonly #encode: Encode<Entry>;
  readonly #ids = new Set<string>();
  /** For each image and PDF so far, whether it was withheld. */
  readonly #media = new Map<string, boolean>();
  #seen: Message[] = [];
  #entries: Entry[] = [];
  #unanswered: { id: string; name: string }[] = [];
  #previous: Turn['role'] | undefined;

  constructor(origin: string, encode: Encode<Entry>) {
    this.#origin = origin;
    this.#encode = encode;
  }

  of(request: WireRequest): readonly Entry[] {
    const { messages, withheld } = request;
    const isExtension =
      this.#seen.every((message, index) => message === messages[index]) &&
      [...this.#media].every(([blob, was]) => withheld.has(blob) === was);
    if (!isExtension) {
      [this.#seen, this.#entries, this.#unanswered, this.#previous] = [[], [], [], undefined];
      this.#ids.clear();
      this.#media.clear();
    }
    const added = messages.slice(this.#seen.length);
    const turns: Turn[] = [];
    for (const message of added) {
      const [turn, last] = [this.#turn(message, request), turns.at(-1)];
      if (turn?.role === 'tool' && last?.role === 'tool') last.results.push(...turn.results);
      else if (turn) turns.push(turn);
    }
    for (const turn of turns) {
      this.#entries.push(...this.#encode(turn, this.#previous));
      this.#previous = turn.role;
    }
    for (const { blob } of mediaIn(added)) this.#media.set(blob, withheld.has(blob));
    this.#seen = [...messages];
    return this.#entries;
  }

  #turn(message: Message, request: WireRequest): Turn | undefined {
    if (message.role === 'assistant') {
      const parts = message.parts.flatMap((part) => this.#part(part, message.origin === this.#origin) ?? []);
      this.#unanswered = parts.filter((part) => part.type === 'call').map(({ id, name }) => ({ id, name }));
      return parts.some(({ type }) => type !== 'reasoning') ? { role: 'assistant', parts } : undefined;
    }
    const { text, media } = contentOf(message, request);
    if (message.role === 'user') return text ? { role: 'user', text, media } : undefined;
    const call = this.#unanswered.shift();
    return (
      call && { role: 'tool', results: [{ ...call, text: text || '(no output)', media, isError: message.isError }] }
    );
  }

  #part(part: ReplyPart, isOwn: boolean): ReplyPart | undefined {
    const metadata = isOwn ? part.metadata : undefined;
    if (part.type === 'call') {
      const input = parseJson(part.arguments);
      return {
        type: 'call',
        id: this.#uniqueId(isOwn ? part.id : ''),
        name: part.name.replace(/[^\w-]/g, '_').slice(0, 64) || 'unnamed',
        // Servers parse old calls, and refuse the whole request over one. Its result says what was wrong with it.
        arguments: input instanceof Object && !Array.isArray(input) ? part.arguments : '{}',
        metadata,
      };
    }
    if (part.type === 'reasoning') return isOwn && (part.text || metadata) ? part : undefined;
    return part.text.trim() ? { type: 'text', text: part.text.toWellFormed(), metadata } : undefined;
  }

  /** Nine letters and digits is the one form that every provider takes. */
  #uniqueId(wanted: string): string {
    let id = wanted;
    for (let count = this.#ids.size; !id || this.#ids.has(id); count++) id = `c${String(count).padStart(8, '0')}`;
    this.#ids.add(id);
    return id;
  }
}

/** For formats in which only a user can show a picture: what follows the results, if they hold any. */
export function mediaAfter(results: readonly Result[]): Turn[] {
  const media = results.flatMap((result) => result.media);
  const names = media.map(({ name }) => JSON.stringify(name)).join(', ');
  return media.length > 0 ? [{ role: 'user', text: `[From the tool results: ${names}]`, media }] : [];
}

/** Anthropic caches up to each breakpoint. These mark where the last request ended, and where this one does. */
export function withBreakpoints<Entry>(
  entries: readonly Entry[],
  isReply: (entry: Entry) => boolean,
  mark: (entry: Entry) => Entry,
): Entry[] {
  const lastEnd = entries.findLastIndex(isReply) - 1;
  return entries.map((entry, index) => (index === lastEnd || index === entries.length - 1 ? mark(entry) : entry));
}

export function systemMessage(system: string): string[] {
  return system.trim() ? [JSON.stringify({ role: 'system', content: system })] : [];
}
