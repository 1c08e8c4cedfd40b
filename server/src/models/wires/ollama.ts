// Ollama's own API. Its OpenAI endpoint cannot set the window, and cuts a longer prompt without a word.
import * as z from 'zod';
import { mergeOptions } from '../../config/policies.ts';
import { parseJson } from '../../text/json.ts';
import { BodyWriter } from '../body.ts';
import { Amount, leaveOut, MAX_REPLY_CHARACTERS, type Draft, type Wire, type WireOptions } from '../draft.ts';
import { cutOff, Failure } from '../failure.ts';
import { textOf } from '../model.ts';
import { OLLAMA_WINDOW } from '../offered.ts';
import { refusal } from '../refusal.ts';
import { readBody } from '../server.ts';
import { estimateTokens } from '../tokens.ts';
import { mediaAfter, systemMessage, Transcript, type Turn } from '../transcript.ts';
import { functionTools } from './chat.ts';
import { ThinkTags } from './think-tags.ts';

const SMALL_WINDOW = 16_384;

const Call = z.object({
  id: z.string().default(''),
  function: z.object({ name: z.string(), arguments: z.unknown().optional() }),
});

const Line = z.object({
  error: z.unknown().optional(),
  message: z
    .object({ content: z.string().nullish(), thinking: z.string().nullish(), tool_calls: z.array(Call).nullish() })
    .optional(),
  done: z.boolean().default(false),
  done_reason: z.string().optional(),
  prompt_eval_count: Amount,
  prompt_eval_cached_count: Amount,
  eval_count: Amount,
});

export function ollamaWire({ server, origin, modelId, lookUp }: WireOptions): Wire {
  const writer = new BodyWriter();
  const transcript = new Transcript(origin, (turn) => encode(turn).map((message) => JSON.stringify(message)));

  return async (request, draft, signal) => {
    const { settings, tools, extras = {} } = request;
    const { seed, frequency_penalty, presence_penalty, stop, json_schema } = extras;
    if (request.required?.has('tool_choice')) leaveOut('tool_choice', origin, request, draft);
    if (tools.some(({ strict }) => strict)) leaveOut('strict', origin, request, draft);
    if (json_schema && tools.length > 0) leaveOut('json_schema', origin, request, draft);
    const { temperature, top_p, top_k, max_tokens: num_predict, reasoning_effort: effort } = settings;
    const { contextWindow: window = OLLAMA_WINDOW, efforts = [] } = await lookUp(signal);
    const isOver = estimateTokens(request) > window;
    if (isOver || window < SMALL_WINDOW) {
      const effect = isOver ? 'The conversation has outgrown it' : 'That is small for coding';
      draft.notice(
        `${origin} has a window of ${window} tokens. ${effect}, and Ollama drops what does not fit. ` +
          'Raise its context_window in config.yaml, or use a model with a larger one.',
      );
    }
    const fields = {
      model: modelId,
      stream: true,
      options: {
        num_ctx: window,
        temperature,
        top_p,
        top_k,
        num_predict,
        seed,
        frequency_penalty,
        presence_penalty,
        stop,
      },
      think: effort && (efforts.includes(effort) ? effort : effort !== 'none'),
      // The JSON grammar leaves no way to call a tool.
      format: settings.format === 'json' && tools.length === 0 ? (json_schema?.schema ?? 'json') : undefined,
      tools: functionTools(tools),
    };
    const body = writer.write(
      mergeOptions(fields, settings.provider_options),
      systemMessage(request.system).concat(transcript.of(request)),
    );
    const content = new ThinkTags(draft);
    let isDone = false;
    let rest = '';
    const take = (text: string): boolean => {
      const lines = text.split('\n');
      lines[0] = rest + lines[0];
      rest = lines.pop() ?? '';
      if (rest.length > MAX_REPLY_CHARACTERS) throw new Failure('final', 'A line is over the limit of 16 MB.');
      for (const line of lines) if (line.trim()) isDone ||= readLine(line, draft, content);
      return isDone;
    };
    await readBody(await server.send('/api/chat', { body, signal }), take);
    if (!take('\n')) throw cutOff();
    content.end();
  };
}

/** Returns whether it was the last. */
function readLine(text: string, draft: Draft, content: ThinkTags): boolean {
  const { data: line } = Line.safeParse(parseJson(text));
  if (!line) throw new Failure('transient', "The server sent a line that is not in Ollama's format.");
  if (line.error) throw refusal(line.error);
  const { message = {} } = line;
  if (message.thinking) draft.append(draft.prose('reasoning'), message.thinking);
  if (message.content) content.write(message.content);
  for (const { id, function: named } of message.tool_calls ?? []) {
    draft.append(draft.startCall(id, named.name), JSON.stringify(named.arguments ?? {}));
  }
  const { prompt_eval_count: input, prompt_eval_cached_count: cacheRead, eval_count: output = 0 } = line;
  if (input) draft.tokens = { input, output, cacheRead };
  draft.truncated = line.done_reason === 'length';
  return line.done;
}

function encode(turn: Turn): object[] {
  if (turn.role === 'user') {
    const images = turn.media.map(({ base64 }) => base64);
    return [{ role: 'user', content: turn.text, images: images.length > 0 ? images : undefined }];
  }
  if (turn.role === 'tool') {
    return [
      ...turn.results.map(({ id, name, text }) => ({ role: 'tool', tool_call_id: id, tool_name: name, content: text })),
      ...mediaAfter(turn.results).flatMap(encode),
    ];
  }
  const calls = turn.parts
    .filter((part) => part.type === 'call')
    .map(({ id, name, arguments: input }) => ({ id, function: { name, arguments: parseJson(input) } }));
  return [
    {
      role: 'assistant',
      content: textOf(turn, 'text'),
      thinking: textOf(turn, 'reasoning') || undefined,
      tool_calls: calls.length > 0 ? calls : undefined,
    },
  ];
}
