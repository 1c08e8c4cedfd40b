// Turns chat completion chunks into a reply. Throughout, empty, null and absent mean the same.
import * as z from 'zod';
import { parseJson } from '../../text/json.ts';
import { Amount, type Draft } from '../draft.ts';
import { cutOff, Failure } from '../failure.ts';
import type { CallPart } from '../model.ts';
import { refusal } from '../refusal.ts';
import { ThinkTags } from './think-tags.ts';

const Text = z.string().nullish();
const Fields = z.record(z.string(), z.unknown());

const CallDelta = z.object({
  index: z.number().nullish(),
  id: Text,
  function: z.object({ name: Text, arguments: z.union([z.string(), Fields]).nullish() }).nullish(),
  extra_content: z.unknown().optional(),
});

// Mistral's reasoning models send content as a list of blocks.
const Block = z.object({ text: Text, thinking: z.array(z.object({ text: Text })).nullish() });

const Delta = z.object({
  content: z.union([z.string(), z.array(Block)]).nullish(),
  refusal: Text,
  reasoning_content: Text,
  reasoning: Text,
  reasoning_details: z.array(Fields).nullish(),
  tool_calls: z.array(CallDelta).nullish(),
});

const Choice = z.object({
  delta: Delta.nullish(),
  message: Delta.nullish(),
  finish_reason: Text,
  error: z.unknown().optional(),
});

const Chunk = z.object({
  object: Text,
  error: z.unknown().optional(),
  choices: z.array(Choice).nullish(),
  usage: z
    .object({
      prompt_tokens: Amount,
      completion_tokens: Amount,
      total_tokens: Amount,
      prompt_tokens_details: z.object({ cached_tokens: Amount, cache_write_tokens: Amount }).nullish(),
      prompt_cache_hit_tokens: Amount, // DeepSeek
      cost: Amount,
    })
    .nullish(),
});

/** Finish reasons. Beside OpenAI's, these are Mistral's, DeepSeek's and Z.ai's. */
const BROKEN = new Set(['error', 'insufficient_system_resource', 'aborted']);
const CUT_SHORT = new Set(['length', 'model_length', 'model_context_window_exceeded']);

export class ChatReader {
  readonly #draft: Draft;
  readonly #content: ThinkTags;
  readonly #callsByIndex = new Map<number, CallPart>();
  readonly #details: Record<string, unknown>[] = [];
  /** The calls whose arguments end with a brace. Only these are parsed, which at each piece would take quadratic time. */
  readonly #mayBeWhole = new Set<CallPart>();
  #finish = '';
  #finishedAt: number | undefined;

  constructor(draft: Draft) {
    this.#draft = draft;
    this.#content = new ThinkTags(draft);
  }

  /** The last that the server said of the reply is why it ended. Only the usage may follow. */
  get isFinished(): boolean {
    return this.#finishedAt === this.#draft.characters;
  }

  read(value: unknown): void {
    const { data: chunk } = Chunk.safeParse(value);
    // Skipping it could drop a piece from the middle of a file.
    if (!chunk) throw new Failure('transient', 'The server sent an event that is not a chat completion chunk.');
    const choice = chunk.choices?.[0];
    if (chunk.error || chunk.object === 'error') throw refusal(value);
    if (choice?.error) throw refusal(choice.error);
    const delta = choice?.delta ?? choice?.message;
    if (delta) this.#readDelta(delta);
    if (choice?.finish_reason) [this.#finish, this.#finishedAt] = [choice.finish_reason, this.#draft.characters];
    const { usage } = chunk;
    if (usage?.prompt_tokens || usage?.completion_tokens) {
      const { prompt_tokens: input = 0, completion_tokens: output = 0, total_tokens: total = 0 } = usage;
      this.#draft.tokens = {
        input,
        // xAI and Google charge for reasoning, and count it only in the total.
        output: input > 0 ? Math.max(output, total - input) : output,
        cacheRead: usage.prompt_tokens_details?.cached_tokens ?? usage.prompt_cache_hit_tokens,
        cacheWrite: usage.prompt_tokens_details?.cache_write_tokens,
        cost: usage.cost,
      };
    }
  }

  end(sawDone: boolean): void {
    const draft = this.#draft;
    // A gateway that loses its upstream may still close the stream properly.
    const endsInCall = (): boolean => draft.calls.some((call) => call.arguments && !parseJson(call.arguments));
    if (!this.#finish && (!sawDone || endsInCall())) throw cutOff();
    if (BROKEN.has(this.#finish)) throw new Failure('transient', `The server failed in mid-reply (${this.#finish}).`);
    if (this.#finish === 'content_filter')
      throw new Failure('final', "The provider's content filter stopped the reply.");
    this.#content.end();
    if (!this.#finish && draft.parts.length === 0) throw cutOff();
    draft.truncated = CUT_SHORT.has(this.#finish);
    if (this.#details.length > 0) {
      const part = draft.prose('reasoning');
      part.metadata = { chat: { ...part.metadata?.['chat'], details: this.#details } };
    }
  }

  #readDelta(delta: z.infer<typeof Delta>): void {
    if (delta.reasoning_content) this.#reason(delta.reasoning_content, 'reasoning_content');
    else if (delta.reasoning) this.#reason(delta.reasoning, 'reasoning');
    for (const detail of delta.reasoning_details ?? []) this.#addDetail(detail);
    if (Array.isArray(delta.content)) {
      for (const { text, thinking } of delta.content) {
        if (thinking) this.#reason(thinking.map((piece) => piece.text).join(''), 'content');
        if (text) this.#content.write(text);
      }
    } else if (delta.content) this.#content.write(delta.content);
    if (delta.refusal) this.#content.write(delta.refusal);
    for (const call of delta.tool_calls ?? []) this.#readCall(call);
  }

  #reason(delta: string, field: string): void {
    const part = this.#draft.prose('reasoning');
    part.metadata ??= { chat: { field } };
    this.#draft.append(part, delta);
  }

  /** OpenRouter streams a signed block in pieces, and wants it back whole. */
  #addDetail(detail: Record<string, unknown>): void {
    const last = this.#details.at(-1);
    const continues = last && last['type'] === detail['type'] && last['index'] === detail['index'];
    if (!continues || detail['type'] === 'reasoning.encrypted') {
      this.#details.push(detail);
      return;
    }
    for (const [key, value] of Object.entries(detail)) {
      const before = key === 'text' || key === 'summary' ? last[key] : undefined;
      if (value) last[key] = typeof before === 'string' && typeof value === 'string' ? before + value : value;
    }
  }

  #readCall({ index, id, function: named, extra_content }: z.infer<typeof CallDelta>): void {
    const name = named?.name ?? '';
    const given = named?.arguments ?? '';
    const input = typeof given === 'string' ? given : JSON.stringify(given);
    if (!id && !name && !input && !extra_content) return;

    const { calls } = this.#draft;
    let call = typeof index === 'number' ? this.#callsByIndex.get(index) : calls.at(-1);
    if (call && id && call.id !== id && !name) call = calls.findLast((each) => each.id === id) ?? call;
    if (!call || startsAnother(call, this.#mayBeWhole.has(call), { id: id ?? '', name, arguments: input }))
      call = this.#draft.startCall('', '');
    if (typeof index === 'number') this.#callsByIndex.set(index, call);
    call.id ||= id ?? '';
    call.name ||= name;
    if (extra_content) call.metadata = { chat: { extra_content } };
    if (input.trimEnd().endsWith('}')) this.#mayBeWhole.add(call);
    else if (input.trim()) this.#mayBeWhole.delete(call);
    this.#draft.append(call, input);
  }
}

/** An index cannot tell: some servers send none, some send 0 for every call, and some repeat the id and the name. */
function startsAnother(
  call: CallPart,
  mayBeWhole: boolean,
  { id, name, arguments: input }: Omit<CallPart, 'type'>,
): boolean {
  if (!name || !call.name) return false;
  if (name !== call.name || (id && call.id && id !== call.id)) return true;
  const opens = input ? input.trimStart().startsWith('{') : !id;
  return opens && mayBeWhole && parseJson(call.arguments) !== undefined;
}
