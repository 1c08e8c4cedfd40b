// A reply as it arrives. Every wire format writes into one, so that all are heard, timed and bounded alike.
import * as z from 'zod';
import type { ModelSettings } from '../config/models.ts';
import type { LookUp } from './facts.ts';
import { Failure } from './failure.ts';
import type { CallPart, ModelRequest, ReplyListener, ReplyPart } from './model.ts';
import type { Server } from './server.ts';

export const MAX_REPLY_CHARACTERS = 16 * 1024 * 1024;
const MAX_REPLY_PARTS = 10_000;

/** A count or a cost, as a server reports it. A wrong one is no reason to lose the reply. */
export const Amount = z.number().min(0).max(Number.MAX_SAFE_INTEGER).optional().catch(undefined);

export type ProsePart = Exclude<ReplyPart, CallPart>;

export interface Tokens {
  /** Cached tokens included. */
  input: number;
  output: number;
  cacheRead?: number;
  cacheWrite?: number;
  /** In US dollars, from a server that says what it charged. */
  cost?: number;
}

/** A request, with what may differ from one try to the next. */
export interface WireRequest extends ModelRequest {
  settings: ModelSettings;
  /** The blobs of the images and PDFs that go as a note or as text. */
  withheld: ReadonlySet<string>;
}

/** One try at one request. It resolves only when the reply is whole, and fails with a Failure. */
export type Wire = (request: WireRequest, draft: Draft, signal: AbortSignal) => Promise<void>;

export interface WireOptions {
  server: Server;
  origin: string;
  modelId: string;
  lookUp: LookUp;
}

/** For what a model does not take. The user is told, or the try fails if the request cannot do without it. */
export function leaveOut(
  key: string,
  model: string,
  { required }: Pick<ModelRequest, 'required'>,
  listener: Pick<ReplyListener, 'notice'>,
): void {
  if (required?.has(key))
    throw new Failure(
      'unsupported',
      `${model} cannot honour ${key} in this request. Leave it out, or use another model.`,
    );
  listener.notice(`${model} does not take ${key}, so it is left out.`);
}

export class Draft {
  readonly parts: ReplyPart[] = [];
  readonly calls: CallPart[] = [];
  characters = 0;
  truncated = false;
  tokens: Tokens | undefined;
  readonly #listener: Omit<ReplyListener, 'retry'>;
  readonly #onProgress: () => void;

  constructor(listener: Omit<ReplyListener, 'retry'>, onProgress: () => void) {
    this.#listener = listener;
    this.#onProgress = onProgress;
  }

  start(type: ProsePart['type']): ProsePart {
    return this.#add({ type, text: '' });
  }

  startCall(id: string, name: string): CallPart {
    const part = this.#add<CallPart>({ type: 'call', id, name, arguments: '' });
    this.calls.push(part);
    return part;
  }

  append(part: ReplyPart, delta: string): void {
    this.characters += delta.length;
    if (this.characters > MAX_REPLY_CHARACTERS) throw new Failure('final', 'The reply is over the limit of 16 MB.');
    if (delta) this.#onProgress();
    if (part.type === 'call') {
      part.arguments += delta;
      this.#listener.call(this.calls.lastIndexOf(part), part.name, delta);
    } else if (delta) {
      part.text += delta;
      this.#listener[part.type](delta);
    }
  }

  /** For formats in which a reply has one text and one reasoning. */
  prose(type: ProsePart['type']): ProsePart {
    return this.parts.find((part): part is ProsePart => part.type === type) ?? this.start(type);
  }

  notice(text: string): void {
    this.#listener.notice(text);
  }

  #add<Part extends ReplyPart>(part: Part): Part {
    if (this.parts.push(part) <= MAX_REPLY_PARTS) return part;
    throw new Failure(
      'final',
      'The reply is over the limit of 10,000 calls and blocks. Set max_tokens to end it sooner.',
    );
  }
}
