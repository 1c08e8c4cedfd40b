// One reply, `{ reasoning, text, calls, isCut }`, as the writes of each wire format. Calls carry JSON text.
const sse = (...events) => events.map((data) => `data: ${JSON.stringify(data)}\n\n`);
const lines = (...events) => events.map((data) => `${JSON.stringify(data)}\n`);

/** Only its maker takes it, and only beside the words that it signs. */
export const signature = (maker, words = '') => `signed-by-${maker}-${Buffer.from(words).toString('hex')}`;

/** Every reply reports 1,000 tokens in, 600 of them from the cache where the format has one, and 100 out. */
export const SPEECH = {
  'openai-compatible'({ reasoning, text, calls, isCut }) {
    const chunk = (delta, finish_reason) => ({ choices: [{ index: 0, delta, finish_reason }] });
    const usage = { prompt_tokens: 1000, completion_tokens: 100, prompt_tokens_details: { cached_tokens: 600 } };
    return [
      ...sse(
        chunk({ reasoning_content: reasoning }),
        chunk({ content: text }),
        // Some servers number the calls of each reply afresh, in a form that others refuse.
        ...calls.map(({ name, input }, index) =>
          chunk({ tool_calls: [{ index, id: `functions.${name}:${index}`, function: { name, arguments: input } }] }),
        ),
      ),
      `${sse({ ...chunk({}, isCut ? 'length' : 'stop'), usage })[0]}data: [DONE]\n\n`,
    ];
  },

  openai({ reasoning, text, calls, isCut }, turn) {
    const item = (output_index, fields, ...deltas) => [
      { type: 'response.output_item.added', output_index, item: fields },
      ...deltas.map((delta) => ({ item_id: fields.id, output_index, ...delta })),
      { type: 'response.output_item.done', output_index, item: fields },
    ];
    const usage = { input_tokens: 1000, output_tokens: 100, input_tokens_details: { cached_tokens: 600 } };
    const thought = { type: 'reasoning', id: `rs_${turn}`, encrypted_content: signature('openai') };
    const summary = { type: 'response.reasoning_summary_text.delta', summary_index: 0, delta: reasoning };
    return sse(
      { type: 'response.created', response: { id: `resp_${turn}`, created_at: 1, model: 'm' } },
      ...(reasoning ? item(0, thought, summary) : []),
      ...(text
        ? item(1, { type: 'message', id: `msg_${turn}` }, { type: 'response.output_text.delta', delta: text })
        : []),
      ...calls.flatMap(({ name, input }, index) => {
        const ids = { id: `fc_${turn}_${index}`, call_id: `call_${turn}_${index}` };
        return item(2 + index, { type: 'function_call', ...ids, name, arguments: input, status: 'completed' });
      }),
      isCut
        ? { type: 'response.incomplete', response: { usage, incomplete_details: { reason: 'max_output_tokens' } } }
        : { type: 'response.completed', response: { usage } },
    );
  },

  anthropic({ reasoning, text, calls, isCut }, turn) {
    const block = (index, content_block, ...deltas) => [
      { type: 'content_block_start', index, content_block },
      ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
      { type: 'content_block_stop', index },
    ];
    const thought = [
      { type: 'thinking_delta', thinking: reasoning },
      { type: 'signature_delta', signature: signature('anthropic', reasoning) },
    ];
    const stop_reason = isCut ? 'max_tokens' : calls.length > 0 ? 'tool_use' : 'end_turn';
    return sse(
      { type: 'message_start', message: { id: 'm', usage: { input_tokens: 400, cache_read_input_tokens: 600 } } },
      ...(reasoning ? block(0, { type: 'thinking', thinking: '' }, ...thought) : []),
      ...(text ? block(1, { type: 'text', text: '' }, { type: 'text_delta', text }) : []),
      ...calls.flatMap(({ name, input: partial_json }, index) =>
        block(
          2 + index,
          { type: 'tool_use', id: `toolu_${turn}_${index}`, name, input: {} },
          { type: 'input_json_delta', partial_json },
        ),
      ),
      { type: 'message_delta', delta: { stop_reason }, usage: { output_tokens: 100 } },
      { type: 'message_stop' },
    );
  },

  google({ reasoning, text, calls, isCut }) {
    const parts = [
      ...(reasoning ? [{ text: reasoning, thought: true }] : []),
      ...(text ? [{ text }] : []),
      ...calls.map(({ name, input }, index) => ({
        functionCall: { name, args: input ? JSON.parse(input) : undefined },
        thoughtSignature: index === 0 ? signature('google') : undefined,
      })),
    ];
    const usageMetadata = { promptTokenCount: 1000, cachedContentTokenCount: 600, candidatesTokenCount: 100 };
    return sse(...parts.map((part) => ({ candidates: [{ content: { role: 'model', parts: [part] } }] })), {
      candidates: [{ content: { role: 'model', parts: [{ text: '' }] }, finishReason: isCut ? 'MAX_TOKENS' : 'STOP' }],
      usageMetadata,
    });
  },

  ollama({ reasoning, text, calls, isCut }) {
    const tool_calls = calls.map(({ name, input }) => ({
      function: { name, arguments: input ? JSON.parse(input) : undefined },
    }));
    return lines(
      { message: { thinking: reasoning } },
      { message: { content: text, tool_calls } },
      {
        done: true,
        done_reason: isCut ? 'length' : 'stop',
        prompt_eval_count: 1000,
        prompt_eval_cached_count: 600,
        eval_count: 100,
      },
    );
  },
};

/** A complaint inside a 200. */
export function errorWrite(type, message) {
  if (type === 'ollama') return lines({ error: message })[0];
  const code = message === 'Overloaded' ? 'server_error' : 'invalid_prompt';
  if (type === 'openai') return sse({ type: 'error', sequence_number: 1, code, message, param: null })[0];
  return sse({ type: 'error', error: { type: 'failed', message } })[0];
}
