// A plain model: the request passes through, and the caller runs its own tools.
import { askModel } from '../../../../protocol/ask-model.ts';
import type { Params } from '../../../../protocol/methods.ts';
import type { ChatRequest } from '../../../../protocol/methods/asking.ts';
import type { Answering, Asker } from './answer.ts';
import type { ChatBody } from './bodies.ts';
import { Refusal } from './errors.ts';
import { conversationOf } from './messages.ts';

export function passThrough({ client, workspace, signal }: Asker, body: ChatBody): Answering {
  const request = { ...askingOf(body), workspace };
  return (onDelta) =>
    onDelta ? askModel(client, request, onDelta, signal) : client.call('model/ask', request, signal);
}

export function askingOf(body: ChatBody): Params<'model/ask'> {
  const conversation = conversationOf(body.messages);
  const last = conversation.messages.at(-1);
  // Empty messages are not sent, so the model would get none, or go on with its own last one.
  if (last?.role === 'user' && !last.text.trim() && !last.files?.length)
    throw new Refusal('messages', 'ends with an empty message. Give the user something to say.');
  return {
    model: body.model,
    ...conversation,
    ...toolsOf(body),
    settings: settingsOf(body),
    oneCall: body.parallel_tool_calls === false || undefined,
    streamCalls: true,
    exact: true,
    // The client has its own retries, and its own idea of how long to wait.
    retries: false,
  };
}

/** A choice among the tools is made by offering no others, which every provider understands. */
function toolsOf({ tools = [], tool_choice: choice = 'auto' }: ChatBody): Pick<ChatRequest, 'tools' | 'mustCall'> {
  if (choice === 'none') return {};
  const { mode, tools: chosen } =
    typeof choice === 'string'
      ? { mode: choice, tools }
      : choice.type === 'function'
        ? { mode: 'required', tools: [choice] }
        : choice.allowed_tools;
  const byName = new Map(tools.map((it) => [it.function.name, it.function]));
  const offered = chosen.map(({ function: { name } }) => {
    const tool = byName.get(name);
    if (!tool) throw new Refusal('tool_choice', `names "${name.slice(0, 64)}", which is not among the tools.`);
    const inputSchema = { type: 'object', properties: {}, ...tool.parameters };
    return { name, description: tool.description ?? '', inputSchema, strict: tool.strict || undefined };
  });
  if (mode === 'required' && offered.length === 0) throw new Refusal('tool_choice', 'needs tools to choose from.');
  return { tools: offered, mustCall: mode === 'required' };
}

function settingsOf({ response_format: format, ...body }: ChatBody): ChatRequest['settings'] {
  const shape = format?.type === 'json_schema' ? format.json_schema : undefined;
  return {
    temperature: body.temperature,
    topP: body.top_p,
    topK: body.top_k,
    seed: body.seed,
    // Many clients send 0, which some servers refuse.
    frequencyPenalty: body.frequency_penalty || undefined,
    presencePenalty: body.presence_penalty || undefined,
    stop: [body.stop ?? []].flat().filter(Boolean),
    maxTokens: body.max_completion_tokens ?? body.max_tokens,
    reasoningEffort: body.reasoning_effort,
    format: format && (format.type === 'text' ? 'text' : 'json'),
    jsonSchema: shape && { ...shape, description: shape.description ?? undefined, strict: shape.strict ?? undefined },
    providerOptions: body.provider_options,
  };
}
