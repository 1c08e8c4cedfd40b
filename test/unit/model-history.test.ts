import assert from 'node:assert/strict';
import { assistant, openServed, result, user } from '../support/ask.ts';

const sse = (...events) => events.map((data) => `data: ${JSON.stringify(data)}\n\n`);
const call = (id, input = '{}') => ({ type: 'call', id, name: 'read', arguments: input });
const from = (origin, ...parts) => assistant({ origin, parts });
const block = (index, content_block, ...deltas) => [
  { type: 'content_block_start', index, content_block },
  ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
  { type: 'content_block_stop', index },
];
const item = (output_index, fields) =>
  ['added', 'done'].map((stage) => ({ type: `response.output_item.${stage}`, output_index, item: fields }));

/** For each format, a reply with signed reasoning and a call, an error in mid-stream, and where the history goes. */
const FORMATS = {
  anthropic: {
    model: 'claude-sonnet-5',
    history: 'messages',
    error: { type: 'error', error: { type: 'overloaded_error', message: 'Overloaded' } },
    events: [
      {
        type: 'message_start',
        message: {
          id: 'm',
          usage: { input_tokens: 1e5, cache_read_input_tokens: 1e6, cache_creation_input_tokens: 4e5 },
        },
      },
      ...block(
        0,
        { type: 'thinking', thinking: '' },
        { type: 'thinking_delta', thinking: 'Hmm.' },
        { type: 'signature_delta', signature: 'SIGNED' },
      ),
      ...block(
        1,
        { type: 'tool_use', id: 'toolu_1', name: 'read', input: {} },
        { type: 'input_json_delta', partial_json: '{"n":1}' },
      ),
      { type: 'message_delta', delta: { stop_reason: 'tool_use' }, usage: { output_tokens: 1e4 } },
      { type: 'message_stop' },
    ],
  },
  openai: {
    model: 'gpt-6-sol',
    history: 'input',
    error: { type: 'error', sequence_number: 1, code: 'server_error', message: 'Overloaded', param: null },
    events: [
      { type: 'response.created', response: { id: 'r', created_at: 1, model: 'm' } },
      ...item(0, { type: 'reasoning', id: 'rs_1', encrypted_content: 'SIGNED' }),
      ...item(1, {
        type: 'function_call',
        id: 'fc_1',
        call_id: 'call_1',
        name: 'read',
        arguments: '{"n":1}',
        status: 'completed',
      }),
      { type: 'response.completed', response: { usage: { input_tokens: 5, output_tokens: 5 } } },
    ],
  },
  google: {
    model: 'gemini-3.8-flash',
    history: 'contents',
    error: { error: { code: 503, message: 'Overloaded', status: 'UNAVAILABLE' } },
    events: [
      { candidates: [{ content: { parts: [{ text: 'Hmm.', thought: true }] } }] },
      {
        candidates: [
          {
            content: { parts: [{ functionCall: { name: 'read', args: { n: 1 } }, thoughtSignature: 'SIGNED' }] },
            finishReason: 'STOP',
          },
        ],
      },
    ],
  },
};

function openFormat(type, ...first) {
  const whole = { raw: sse(...FORMATS[type].events) };
  return openServed([...first, whole, whole], { provider: { type }, model: `local/${FORMATS[type].model}` });
}

async function sent(messages) {
  const { ask, requests } = await openServed(['Done.']);
  await ask(messages);
  return requests[0].messages.slice(1);
}

describe('the history that a model gets', () => {
  it('has no blanks, and a placeholder for an empty result', async () => {
    const blank = { type: 'text', text: ' \n' };
    const history = [
      user('Go.'),
      from('local/mock', { type: 'reasoning', text: 'r' }, blank),
      user(' '),
      from('local/mock', blank, call('x', '')),
      result(''),
    ];
    assert.deepEqual(await sent(history), [
      { role: 'user', content: 'Go.' },
      {
        role: 'assistant',
        content: null,
        tool_calls: [{ id: 'x', type: 'function', function: { name: 'read', arguments: '{}' } }],
      },
      { role: 'tool', tool_call_id: 'x', content: '(no output)' },
    ]);
  });

  it('has only valid JSON as arguments, and only whole characters', async () => {
    const [, { tool_calls }, { content }] = await sent([
      user('Go.'),
      from('local/mock', call('x', '{"n":')),
      result('\uD83D'),
    ]);
    assert.deepEqual([tool_calls[0].function.arguments, content], ['{}', '\uFFFD']);
  });

  for (const [origin, ids] of [
    ['local/mock', ['functions.read:0', 'c00000001', 'c00000002']],
    ['other/model', ['c00000000', 'c00000001', 'c00000002']],
  ] as const) {
    it(`has distinct ids for calls that ${origin} made`, async () => {
      const reply = from(origin, call('functions.read:0'), call('functions.read:0'), call(''));
      const [, { tool_calls }, ...results] = await sent([user('Go.'), reply, result('1'), result('2'), result('3')]);
      assert.deepEqual([tool_calls.map(({ id }) => id), results.map((each) => each.tool_call_id)], [ids, ids]);
    });
  }

  it('extends the last request, and is the same after a restart', async () => {
    const { ask, requests } = await openServed(['1', '2', '3']);
    const start = [user('Go.'), from('a/b', call('x')), result('1')];
    const longer = [...start, from('a/b', call('x')), result('2')];
    for (const messages of [start, longer, [user('Summary.')]]) await ask(messages);
    assert.deepEqual(requests[1].messages.slice(0, 4), requests[0].messages);
    assert.deepEqual(requests[1].messages.slice(1), await sent(longer));
    assert.deepEqual(requests[2].messages.slice(1), [{ role: 'user', content: 'Summary.' }]);
  });
});

for (const [type, { events, error, history }] of Object.entries(FORMATS)) {
  describe(`the ${type} format`, () => {
    it('gets its signed reasoning back', async () => {
      const { ask, requests, heard } = await openFormat(type);
      await ask([user('Go.'), assistant(await ask()), result('ok')]);
      assert.match(JSON.stringify(requests[1][history]), /"SIGNED"/);
      assert.deepEqual(heard.notices, []);
    });

    for (const other of Object.keys(FORMATS).filter((each) => each !== type)) {
      it(`gets the calls of ${other}, and none of its reasoning`, async () => {
        const reply = await (await openFormat(other)).ask();
        const { ask, requests } = await openFormat(type);
        await ask([user('Go.'), assistant(reply), result('ok')]);
        const text = JSON.stringify(requests[0][history]);
        assert.doesNotMatch(text, /SIGNED|Hmm/);
        assert.equal(text.match(/c00000000/g).length, 2);
      });
    }

    for (const [what, first, reason] of [
      ['an error in mid-stream', { raw: sse(events[0], error) }, /Overloaded/],
      ['a stream that just ends', { raw: sse(...events.slice(0, -1)) }, /ended before/],
      ['a broken connection', { raw: sse(events[0]), drop: true }, /ended before/],
    ] as const) {
      it(`is asked again after ${what}`, async () => {
        const { ask, heard } = await openFormat(type, first);
        assert.equal((await ask()).parts.at(-1).arguments, '{"n":1}');
        assert.match(heard.retries[0].reason, reason);
      });
    }
  });
}

describe('prompt caching and storage', () => {
  it("marks Anthropic's breakpoints, and prices its cache", async () => {
    const { ask, requests } = await openFormat('anthropic');
    const { usage } = await ask([
      user('Go.'),
      from('a/b', call('x')),
      result('1'),
      from('a/b', call('x')),
      result('2'),
    ]);
    const [{ system, messages }] = requests;
    const marks = [system, ...messages.map(({ content }) => content)].map((blocks) => 'cache_control' in blocks.at(-1));
    assert.deepEqual(marks, [true, false, false, true, false, true]);
    assert.deepEqual(usage, { inputTokens: 15e5, outputTokens: 1e4, cachedTokens: 1e6, cost: 1.5 });
  });

  it('stores nothing at OpenAI', async () => {
    const { ask, requests } = await openFormat('openai');
    await ask();
    assert.deepEqual([requests[0].store, requests[0].include], [false, ['reasoning.encrypted_content']]);
  });
});
