import { isDeepStrictEqual } from 'node:util';
import type { Todo } from '../../../protocol/resources.ts';
import type { CallPart, Message } from '../models/model.ts';
import { applyCut } from './cut.ts';
import { NO_MODEL, type CallResult, type Event, type EventOf } from './event-types.ts';

export interface Call {
  /** Ours, and unique. It is also the id of the call's item. */
  id: string;
  part: CallPart;
  reply: EventOf<'reply'>;
  redirects: EventOf<'redirect'>[];
  intent?: EventOf<'intent'>;
  /** `time` is its event's. */
  result?: CallResult & { time?: string };
}

const MAX_NAMED_FILES = 30;

export const DENIED_BY_USER = 'denied by the user';
export const VETOED = 'a hook';
export const NOT_RUN: CallResult = { status: 'skipped', text: 'Not run: the run ended first.' };
export const EFFECTS_UNKNOWN: CallResult = {
  status: 'interrupted',
  text: 'Interrupted, effects unknown. Check what it did before trying it again.',
};

export function callId(replyId: string, index: number): string {
  return `${replyId}.${index}`;
}

/** A session's events, folded into what the loop and the model need. Adding an event never revisits earlier ones. */
export class History {
  /** The id of the last event. */
  head: string | null = null;
  /** Each reply's calls are followed by exactly one result each, in their order. */
  messages: Message[] = [];
  readonly notices = new Set<string>();
  /** Of the latest reply. */
  calls: Call[] = [];
  reply: EventOf<'reply'> | undefined;
  /** Replies since the latest run began. */
  iterations = 0;
  /** The fingerprints of the files that the latest run knows, by path. */
  readonly seen = new Map<string, string>();
  /** What the model was last told of the session's mode and folders. */
  situation: EventOf<'briefing'> | undefined;
  /** The latest calls, if they all failed and were all the same. */
  repeats: Call[] = [];
  /** The run whose prompt or steering came last. */
  promptedRun: string | undefined;
  compaction: EventOf<'compaction'> | undefined;
  /** Of all that compactions have dropped. */
  summary: string | undefined;
  /** Compactions since the latest prompt or reply. */
  compactions = 0;
  /** The latest reply whose tokens the provider counted. */
  counted: EventOf<'reply'> | undefined;
  /** The files of instructions that briefings have held, the latest last. A compaction may have dropped the message. */
  readonly instructions = new Map<string, { text: string; message: Message }>();
  /** The hook that has begun and not ended, and the files that it changed. */
  hook: { event: EventOf<'hook'>; changed: string[] } | undefined;
  /** The latest run whose closing hooks have begun. */
  endHooksOf: string | undefined;
  todos: Todo[] = [];
  /** The ids of the tools that searches have found, the latest last. */
  found: string[] = [];
  #unsent = false;
  /** What hooks said while calls were open. Nothing may come between a call and its result. */
  #held: Message[] = [];

  add(event: Event): void {
    this.head = event.id;
    switch (event.type) {
      case 'prompt':
        this.#sendResults();
        this.messages.push({
          role: 'user',
          text: event.expansion ?? event.text,
          files: event.files,
          kind: event.steering ? 'steering' : 'prompt',
        });
        this.promptedRun = event.runId;
        this.compactions = 0;
        this.repeats = [];
        if (event.steering) break;
        this.iterations = 0;
        // Whoever makes a series of calls remembers what it read.
        if (event.settings?.model !== NO_MODEL) this.seen.clear();
        break;
      case 'briefing':
        this.#brief(event);
        break;
      case 'reply':
        this.#sendResults();
        this.messages.push({ role: 'assistant', origin: event.origin, parts: event.parts });
        this.calls = event.parts
          .filter((part) => part.type === 'call')
          .map((part, index) => ({ id: callId(event.id, index), part, reply: event, redirects: [] }));
        this.reply = event;
        this.iterations++;
        this.compactions = 0;
        if (event.usage.inputTokens > 0 && !event.usage.estimated) this.counted = event;
        this.#unsent = true;
        break;
      case 'compaction':
        this.#sendResults();
        this.summary = event.summary ?? this.summary;
        this.messages = applyCut(this.messages, event, this.summary, this.todos);
        this.compaction = event;
        this.compactions++;
        break;
      case 'intent':
        for (const call of this.calls) if (event.callIds.includes(call.id)) call.intent = event;
        break;
      case 'redirect':
        this.calls.find(({ id }) => id === event.callId)?.redirects.push(event);
        break;
      case 'result':
        this.todos = event.todos ?? this.todos;
        if (event.found) this.found = [...this.found.filter((id) => !event.found?.includes(id)), ...event.found];
        if (event.seen) this.seen.set(event.seen.path, event.seen.fingerprint);
        for (const call of this.calls) if (call.id === event.callId) call.result ??= event;
        if (this.calls.every((call) => call.result)) this.#sendResults();
        break;
      case 'hook':
        this.hook = { event, changed: [] };
        if (event.atEnd) this.endHooksOf = event.runId;
        break;
      case 'hooked':
        this.hook = undefined;
        if (event.text)
          (this.#unsent ? this.#held : this.messages).push({
            role: 'user',
            text: `[Cairn: ${event.text}]`,
            part: 'Hooks',
          });
        break;
      case 'effects':
        if (this.hook) this.hook.changed = event.effects.map(({ path }) => path);
        break;
      case 'memory':
      case 'moved':
        break;
      case 'rewind':
        this.#sendResults();
        if (event.what === 'files') this.messages.push({ role: 'user', text: `[Cairn: ${rewindBriefing(event)}]` });
        break;
      case 'notice':
        this.notices.add(event.text);
        break;
      case 'end':
        this.#sendResults();
        this.iterations = 0;
        this.compactions = 0;
        this.repeats = [];
        break;
    }
  }

  openCalls(): Call[] {
    return this.calls.filter((call) => !call.result);
  }

  #brief(event: EventOf<'briefing'>): void {
    const { text, mode, file } = event;
    const message: Message = {
      role: 'user',
      text: `[Cairn: ${text}]`,
      kind: mode && 'situation',
      ...(file && { part: file }),
    };
    this.#sendResults();
    this.messages.push(message);
    this.repeats = [];
    if (mode) this.situation = event;
    if (!file) return;
    this.instructions.delete(file);
    this.instructions.set(file, { text, message });
  }

  /** A result that a damaged record took with it is made up for, so that providers still accept the history. */
  #sendResults(): void {
    if (!this.#unsent) return;
    this.#unsent = false;
    for (const call of this.calls) {
      const { text, status, files } = (call.result ??= EFFECTS_UNKNOWN);
      this.messages.push({ role: 'tool', text, isError: status !== 'done', files });
      const [first] = this.repeats;
      if (!isFailure(call.result)) this.repeats = [];
      else if (first && isSameCall(first.part, call.part)) this.repeats.push(call);
      else this.repeats = [call];
    }
    this.messages.push(...this.#held.splice(0));
  }
}

/** The conversation still speaks of changes that the files no longer hold. */
function rewindBriefing({ effects, undo }: EventOf<'rewind'>): string {
  const named = effects.slice(0, MAX_NAMED_FILES).map(({ path }) => path);
  if (effects.length > named.length) named.push(`${effects.length - named.length} more`);
  const done = undo ? 'undid a rewind of' : 'rewound your changes to';
  return `The user ${done} these files, so read them again before you rely on them: ${named.join(', ')}`;
}

/** A user who denies a call is watching already. */
function isFailure({ status, rule }: CallResult): boolean {
  return status === 'failed' || (status === 'denied' && rule !== DENIED_BY_USER);
}

export function isSameCall(a: CallPart, b: CallPart): boolean {
  if (a.name !== b.name) return false;
  try {
    return a.arguments === b.arguments || isDeepStrictEqual(JSON.parse(a.arguments), JSON.parse(b.arguments));
  } catch {
    return false; // Their texts differ, and one is not JSON.
  }
}
