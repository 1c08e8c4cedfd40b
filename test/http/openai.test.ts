// The OpenAI-compatible routes, through OpenAI's own packages.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import OpenAI from 'openai';
import { afterTest } from '../support/cleanup.ts';
import { startProgram } from '../support/cli.ts';
import { openServer, OWNER_TOKEN, shareServer } from '../support/http.ts';
import { ROOT } from '../support/lab.ts';
import { call, calls, chunk, DONE, gate, read, write } from '../support/model-server.ts';
import { EMBEDDING_MODEL, findProgram, needs, PYTHON_OPENAI } from '../support/programs.ts';
import { MODELS, PNG, startProviders, TYPES } from '../support/providers/server.ts';

const user = (content) => ({ role: 'user', content });
const said = (content) => ({ role: 'assistant', content });
const tool = (name) => ({ type: 'function', function: { name, parameters: { type: 'object', properties: {} } } });
const picture = (url = `data:image/png;base64,${PNG}`) => ({ type: 'image_url', image_url: { url } });
const failing = (status, message, headers) => ({ status, headers, raw: [JSON.stringify({ error: { message } })] });
const piece = (fields) => chunk({ tool_calls: [fields] });
const SCHEMA = { type: 'object', properties: { city: { type: 'string' } }, required: ['city'] };
const SHAPED = { type: 'json_schema', json_schema: { name: 'place', schema: SCHEMA } };

/** `providers` are beside the lab's own, `local`. */
async function open({ providers, config, ...options } = {}) {
  const server = await openServer(options);
  const { lab, url } = server;
  const local = { type: 'openai-compatible', base_url: lab.model.url };
  const configure = (more) => lab.configure({ providers: { local, ...more }, ...config });
  configure(providers);
  const openai = new OpenAI({ baseURL: `${url}/v1`, apiKey: OWNER_TOKEN, maxRetries: 0 });
  const body = (fields) => ({ model: 'local/mock', messages: [user('Go.')], ...fields });
  async function* chunks(fields) {
    yield* await openai.chat.completions.create({ ...body(fields), stream: true });
  }
  return {
    ...server,
    openai,
    configure,
    ask: (fields, how) => openai.chat.completions.create(body(fields), how),
    chunks,
    stream: (fields) => openai.chat.completions.stream(body(fields)),
  };
}

const textOf = async (completion) => (await completion).choices[0].message.content;

/** Each text's vector starts with its length. */
async function serveVectors() {
  async function answer(request, response) {
    const { input = [] } = JSON.parse(Buffer.concat(await request.toArray()).toString() || '{}');
    const data = input.map((text, index) => ({ index, embedding: [text.length, -0.5] }));
    response.end(JSON.stringify({ data, usage: { prompt_tokens: input.length * 3 } }));
  }
  const server = createServer((request, response) => void answer(request, response));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  afterTest(() => server.close().closeAllConnections());
  return { type: 'openai-compatible', base_url: `http://127.0.0.1:${server.address().port}` };
}

describe("OpenAI's API, for a plain model", () => {
  shareServer();

  it('takes a tool round trip, a picture, stop and a schema to every type of provider', async () => {
    const upstream = await startProviders();
    const providers = Object.fromEntries(TYPES.map((type) => [type, { type, base_url: upstream.url }]));
    const { ask, stream } = await open({ providers });
    for (const type of TYPES) {
      const model = `${type}/${MODELS[type]}`;
      const made = [call('weather', { city: 'Oslo' }), call('time', '')];
      upstream.script({ reasoning: 'Hm.', text: 'Looking.', calls: made }, 'Cold. END More.', '{"city":"Oslo"}');
      const messages = [user([{ type: 'text', text: 'Where?' }, picture()])];
      const tools = [tool('weather'), tool('time')];
      const first = await stream({
        model,
        messages,
        tools,
        stream_options: { include_usage: true },
      }).finalChatCompletion();
      const [{ message, finish_reason }] = first.choices;
      assert.deepEqual(
        [message.content, finish_reason, message.tool_calls.map(({ function: it }) => [it.name, it.arguments])],
        [
          'Looking.',
          'tool_calls',
          [
            ['weather', '{"city":"Oslo"}'],
            ['time', '{}'],
          ],
        ],
        type,
      );
      assert.deepEqual([first.usage.prompt_tokens, first.usage.completion_tokens], [1000, 100], type);

      messages.push(
        message,
        ...message.tool_calls.map(({ id }) => ({ role: 'tool', tool_call_id: id, content: '-3' })),
      );
      assert.equal(await textOf(ask({ model, messages, tools, stop: ' END' })), 'Cold.', type);
      const sent = JSON.stringify(upstream.requests.at(-1));
      assert.ok(sent.includes(PNG), type);
      if (['openai', 'anthropic', 'google'].includes(type)) assert.match(sent, new RegExp(`signed-by-${type}`));

      assert.equal(await textOf(ask({ model, response_format: SHAPED })), '{"city":"Oslo"}', type);
      assert.match(JSON.stringify(upstream.requests.at(-1)), /"required":\["city"\]/, type);
    }
    assert.deepEqual(upstream.refusals, []);

    const refused = (type, fields, message) =>
      assert.rejects(ask({ model: `${type}/${MODELS[type]}`, ...fields }), { status: 422, message });
    upstream.script('Never read.');
    await refused('anthropic', { seed: 1 }, /cannot honour seed/);
    await refused('ollama', { tools: [tool('f')], tool_choice: 'required' }, /cannot honour tool_choice/);
  });

  it('streams text and calls as they come, and passes the fields on', async () => {
    const [heard, begun] = [gate(), gate()];
    const raw = [
      chunk({ content: 'One ST' }),
      heard,
      chunk({ content: 'EP' }),
      piece({ index: 0, id: 'a', function: { name: 'g', arguments: '{"a"' } }),
      begun,
      piece({ index: 0, function: { arguments: ':1}' } }),
      piece({ index: 1, id: 'b', function: { name: 'g', arguments: '{}' } }),
      chunk({}, 'tool_calls'),
      DONE,
    ];
    const cut = { raw: [chunk({ content: 'Lo' }, 'length'), DONE] };
    const { lab, ask, chunks, openai, send } = await open({
      replies: [{ raw }, { text: ['aST', 'OPb'] }, cut, 'x', 'x'],
    });
    const passed = {
      temperature: 0.3,
      top_p: 0.9,
      seed: 7,
      presence_penalty: 0.5,
      parallel_tool_calls: false,
      stop: ['STOP'],
    };
    const chosen = { tools: [tool('f'), tool('g')], tool_choice: { type: 'function', function: { name: 'g' } } };
    const messages = [{ role: 'developer', content: 'Be brief.' }, user('Go.')];
    const deltas = [];
    const fields = {
      ...passed,
      ...chosen,
      messages,
      max_completion_tokens: 9,
      logprobs: null,
      user: 'u',
    };
    for await (const { choices } of chunks(fields)) {
      const [{ delta, finish_reason }] = choices;
      deltas.push(finish_reason ?? delta.role ?? delta.content ?? delta.tool_calls[0].function);
      if (delta.content) heard.open();
      if (delta.tool_calls) begun.open();
    }
    assert.deepEqual(deltas, [
      'assistant',
      'One ',
      'STEP',
      { name: 'g', arguments: '{"a"' },
      { arguments: ':1}' },
      'tool_calls',
    ]);
    const [sent] = lab.model.requests;
    assert.deepEqual(sent, { ...sent, ...passed, max_tokens: 9, tool_choice: 'required' });
    assert.deepEqual([sent.messages[0].content, sent.tools.map((it) => it.function.name)], ['Be brief.', ['g']]);

    const body = { model: 'local/mock', prompt: 'Say ', echo: true, stop: 'STOP', stream: true };
    const response = await send('/v1/completions', { body });
    const events = (await response.text())
      .trim()
      .split('\n\n')
      .map((event) => event.slice('data: '.length));
    assert.deepEqual([events.pop(), response.headers.get('cache-control')], ['[DONE]', 'no-store']);
    assert.equal(events.map((event) => JSON.parse(event).choices[0].text).join(''), 'Say a');

    const { choices, usage } = await ask();
    assert.deepEqual([choices[0].finish_reason, usage.estimated], ['length', true]);
    const two = await openai.completions.create({ model: 'local/mock', prompt: ['a', 'b'], echo: true });
    assert.deepEqual([two.choices.map(({ text }) => text), two.usage.total_tokens], [['ax', 'bx'], 220]);
  });

  it("refuses by name what it cannot honour, and gives the server's failures a fitting status", async () => {
    const { lab, ask, chunks, configure } = await open();
    for (const [fields, message] of [
      [{ logprobs: true }, /logprobs: not supported/],
      [{ best_guess: 1 }, /best_guess is not known/],
      [{ messages: [{ role: 'user' }] }, /messages\.0\.content/],
      [{ messages: [user(' ')] }, /ends with an empty message/],
      [{ n: 17 }, /\bn: /],
      [{ tool_choice: 'required' }, /tool_choice needs tools/],
      [{ messages: [user([picture(`${lab.model.url}/a.png`)])] }, /content\.0\.image_url\.url must be a data: URL/],
      [{ messages: [user([{ type: 'input_audio' }])] }, /messages\.0\.content\.0\.type/],
      [{ model: 'agent', tools: [tool('f')] }, /tools is not supported for an agent/],
    ])
      await assert.rejects(ask(fields), { status: 422, message });
    await assert.rejects(ask({ model: 'gpt-4o' }), {
      status: 404,
      code: 'model_not_found',
      message: /provider\/model/,
    });
    lab.write({ '.env': 'PASSWORD=hunter: 2' });
    await assert.rejects(ask({ model: 'scripted/.env' }), { message: /may hold secrets/ });
    assert.equal(lab.model.requests.length, 0);

    for (const [reply, expected, fields] of [
      [failing(429, 'Slow down', { 'retry-after': '7' }), [429, 'model_failed', '7', 'true']],
      [failing(400, 'Over the maximum context length'), [400, 'context_length_exceeded', null, 'false']],
      [failing(404, 'No such model'), [404, 'model_not_found', null, 'false']],
      [failing(400, 'No temperature here'), [400, 'model_failed', null, 'false'], { temperature: 0 }],
      [failing(400, 'No image here'), [400, 'model_failed', null, 'false'], { messages: [user([picture()])] }],
      [failing(401, 'Who?'), [502, 'key_refused', null, 'false']],
      [failing(500, 'Oops'), [502, 'model_failed', null, 'true']],
    ]) {
      lab.model.script(reply);
      const { status, code, headers } = await chunks(fields)
        .next()
        .catch((error) => error);
      assert.deepEqual([status, code, headers.get('retry-after'), headers.get('x-should-retry')], expected);
    }
    assert.equal(lab.model.requests.length, 7);

    lab.model.script('Not JSON.', '{}', failing(500, 'Oops'), 'Spare.');
    assert.equal(await textOf(ask({ response_format: { type: 'json_object' }, top_k: -1 })), '{}');
    assert.equal('top_k' in lab.model.requests.at(-1), false);
    configure({ first: { type: 'openai-compatible', base_url: lab.model.url, fallback_models: ['local/other'] } });
    assert.equal((await ask({ model: 'first/mock' })).model, 'local/other');

    lab.model.script({ raw: [chunk({ content: 'Half' }), 'data: {"error":{"message":"Out of memory"}}\n\n'] });
    let text = '';
    await assert.rejects(async () => {
      for await (const { choices } of chunks({ model: 'first/mock' })) text += choices[0].delta.content;
    }, /Out of memory/);
    assert.deepEqual([text, lab.model.requests.length], ['Half', 12]);
  });

  it('cancels the call when the client leaves, and runs a key command once', async () => {
    const arrived = gate();
    const silent = () => {
      arrived.open();
      return { text: [gate()] };
    };
    const { lab, ask, chunks, configure } = await open({ replies: [{ text: ['A', gate()] }, silent] });
    configure({ keyed: { type: 'openai-compatible', base_url: lab.model.url, api_key_command: 'echo key-$$' } });
    for await (const { choices } of chunks({ model: 'keyed/mock' })) if (choices[0].delta.content) break;
    const leaving = new AbortController();
    void arrived.then(() => leaving.abort());
    await assert.rejects(ask({ model: 'keyed/mock' }, { signal: leaving.signal }), /aborted/);
    await Promise.all(lab.model.requests.map(({ closed }) => closed));
    const [first, second] = lab.model.requests.map(({ headers }) => headers.authorization);
    assert.match(first, /key-\d+/);
    assert.equal(second, first);
  });

  it('lists a virtual model, and asks it under its real name with its settings', async () => {
    const { lab, openai, ask, configure } = await open({ replies: ['Hi.'] });
    const models = { coder: { model_id: 'qwen3-coder', temperature: 0.25 } };
    configure({ work: { type: 'openai-compatible', base_url: lab.model.url, models } });
    assert.ok((await openai.models.list()).data.some(({ id }) => id === 'work/coder'));
    assert.equal((await ask({ model: 'work/coder' })).model, 'work/coder');
    const { model, temperature } = lab.model.requests.at(-1);
    assert.deepEqual([model, temperature], ['qwen3-coder', 0.25]);
  });

  it('embeds as floats and as base64, with the real count', async () => {
    const { openai } = await open({ providers: { vectors: await serveVectors() } });
    const embed = (fields) => openai.embeddings.create({ model: 'vectors/small', input: 'a', ...fields });
    const input = Array.from({ length: 40 }, (_, index) => 'a'.repeat(index + 1));
    for (const format of [undefined, 'float']) {
      const { data, usage } = await embed({ input, encoding_format: format });
      assert.deepEqual(
        data.map(({ embedding }) => embedding),
        input.map(({ length }) => [length, -0.5]),
      );
      assert.deepEqual(usage, { prompt_tokens: 120, total_tokens: 120 });
    }
    await assert.rejects(embed({ dimensions: 1 }), { status: 422, message: /cannot honour dimensions/ });
    await assert.rejects(embed({ input: [[1, 2]] }), { status: 422, message: /Tokens are not supported/ });
  });
});

describe("OpenAI's API, for an agent", () => {
  it('continues the session whose history it is sent, and otherwise starts one with that history', async () => {
    const files = {
      'a.txt': 'seven',
      '.cairn/agents/terse.yaml': 'system_prompt: Be terse.\n',
    };
    const replies = [
      { text: 'Reading.', ...calls(read('a.txt')) },
      'It is 7.',
      'Odd.',
      'Odd again.',
      'Blue.',
      'Still.',
    ];
    const { lab, client, openai, ask, stream } = await open({ files, replies });
    const ids = (await openai.models.list()).data.map(({ id }) => id);
    assert.deepEqual(ids, ['local/mock', 'local/other', 'agent', 'agent:terse']);
    assert.equal((await openai.models.retrieve('local/other')).owned_by, 'local');
    await assert.rejects(ask({ model: 'agent:nobody' }), { status: 404, code: 'model_not_found' });
    await assert.rejects(openai.models.retrieve('agent:nobody'), { status: 404, code: 'model_not_found' });
    const count = async () => (await client.call('session/list', {})).items.length;

    const model = 'agent:terse';
    const first = await stream({
      model,
      temperature: 0.1,
      stream_options: { include_usage: true },
    }).finalChatCompletion();
    assert.deepEqual([await textOf(first), first.usage.total_tokens], ['Reading.\n\nIt is 7.', 220]);
    assert.match(lab.model.requests[0].messages[0].content, /^Be terse\./);
    assert.equal(lab.model.requests[0].temperature, 0.1);
    const messages = [user('Go.'), first.choices[0].message, user('Odd or even?')];
    assert.deepEqual([await textOf(ask({ model, messages })), await count()], ['Odd.', 1]);
    assert.deepEqual([await textOf(ask({ model, messages })), await count()], ['Odd again.', 2]);
    assert.match(lab.model.toolResults()[0], /seven/);
    assert.doesNotMatch(JSON.stringify(lab.model.requests.at(-1).messages), /"Odd\."/);

    const elsewhere = [user([{ type: 'text', text: 'Look.' }, picture()]), said('A dot.'), user('Colour?')];
    assert.deepEqual([await textOf(ask({ model: 'agent', messages: elsewhere })), await count()], ['Blue.', 3]);
    const [, shown, answered] = lab.model.requests.at(-1).messages;
    assert.deepEqual([shown.content[0], answered], [picture(), said('A dot.')]);

    for (const { id } of (await client.call('session/list', {})).items)
      await client.call('session/delete', { sessionId: id });
    assert.deepEqual([await textOf(ask({ model, messages })), await count()], ['Still.', 1]);
  });

  it('leaves approvals to the user in Cairn, and cancels the run when the client leaves', async () => {
    const replies = [calls(write('a.txt', 'a')), 'Written.', calls(write('b.txt', 'b')), 'Free.', failing(400, 'No')];
    const { lab, client, ask, chunks } = await open({ replies });
    async function untilAsked(then) {
      let text = '';
      for await (const { choices } of chunks({ model: 'agent' })) {
        const { content = '', reasoning_content: note = '' } = choices[0].delta;
        const waitId = /cairn approve (\w+)/.exec(note)?.[1];
        if (waitId && (await then(waitId)) === 'leave') break;
        text += content;
      }
      return text;
    }
    const approve = (waitId) => client.call('wait/answer', { waitId, decision: 'approve' });
    assert.deepEqual([await untilAsked(approve), lab.read('a.txt')], ['Written.', 'a']);

    let wait;
    await untilAsked(async () => {
      [wait] = (await client.call('wait/list', {})).items;
      return 'leave';
    });
    for (let after; (await client.call('session/get', wait)).status;)
      ({ cursor: after } = await client.call('session/watch', { after }));
    assert.equal((await client.call('run/wait', wait)).outcome, 'cancelled');

    const free = "tool_policy: { auto_approve: ['write_file'] }\n";
    lab.write({ '../home/agents/free.yaml': free, '../home/agents/open.yaml': `${free}callable: true\n` });
    await assert.rejects(ask({ model: 'agent:free' }), { status: 403, message: /callable: true/ });
    assert.equal(await textOf(ask({ model: 'agent:open' })), 'Free.');
    const { status, headers } = await ask({ model: 'agent' }).catch((error) => error);
    assert.deepEqual([status, headers.get('x-should-retry')], [502, 'false']);
  });
});

describe("OpenAI's API, with the local embedding model", () => {
  needs(EMBEDDING_MODEL);

  it('gives unit vectors, from no model but the one in config, and cuts no text', async () => {
    const model = `onnx/${findProgram(EMBEDDING_MODEL)}`;
    const { lab, openai } = await open({ config: { memory: { embedding_model: model } } });
    const { data, usage } = await openai.embeddings.create({ model, input: 'a cat' });
    assert.deepEqual(
      [data[0].embedding.length, Math.hypot(...data[0].embedding).toFixed(4), usage.prompt_tokens],
      [384, '1.0000', 4],
    );
    await assert.rejects(openai.embeddings.create({ model, input: 'cat '.repeat(600) }), { status: 400 });
    await assert.rejects(openai.embeddings.create({ model: `onnx/${lab.folder}`, input: 'a' }), {
      status: 404,
      code: 'model_not_found',
    });
  });
});

describe("OpenAI's API, from Python", () => {
  needs('python3', PYTHON_OPENAI);

  it("fits the package's types on every route", async () => {
    const replies = [
      calls(call('Place', { city: 'Oslo' })),
      '{"city": "Bergen"}',
      'Went.',
      failing(429, 'Slow down', { 'retry-after': '3' }),
      { raw: [chunk({ content: 'Half' })] },
      'Hello.',
    ];
    const { lab, url } = await open({ replies, providers: { vectors: await serveVectors() } });
    const script = [join(ROOT, 'test/support/openai-client.py'), findProgram(PYTHON_OPENAI), `${url}/v1`, OWNER_TOKEN];
    const { stdout, stderr } = await startProgram(lab, [findProgram('python3'), '-I', ...script]).done;
    assert.ok(stdout, stderr);
    assert.deepEqual(JSON.parse(stdout), {
      models: ['local/mock', 'local/other', 'agent'],
      call: ['Oslo', 110],
      parsed: 'Bergen',
      text: 'Went.',
      wait: '3',
      broken: 'model_failed',
      agent: 'Hello.',
      vector: [1, -0.5],
    });
  });
});
