import assert from 'node:assert/strict';
import { assistant, file, openStrict, result, user } from '../support/ask.ts';
import { call } from '../support/model-server.ts';
import { startProviders } from '../support/providers/server.ts';

const chat = (replies, options) => openStrict('openai-compatible', replies, { model: 'local/m', ...options });
const refuses = (message, status = 400) => ({ status, message });
const picture = file('dot.png', 'image/png', 'a picture');
const showing = (...files) => ({ ...user('Look.'), files });
const holds = (body, text) => JSON.stringify(body).includes(text);

describe('a policy', () => {
  for (const [system_prompt_position, expected] of [
    [undefined, 'Be brief.\n\nRhyme.'],
    ['prepend', 'Rhyme.\n\nBe brief.'],
  ]) {
    it(`adds its snippet to the system prompt, at ${system_prompt_position ?? 'the end'}`, async () => {
      const policies = { poet: { system_prompt: 'Rhyme.', system_prompt_position } };
      const { ask, requests } = await chat(['Hi'], { policies, policy: 'poet' });
      await ask();
      assert.equal(requests[0].messages[0].content, expected);
    });
  }

  it('bounds a whole reply with timeout_s', async () => {
    const stuck = { text: 'Ha', end: 'stall' };
    const { ask } = await chat([stuck, stuck], { provider: { timeout_s: 0.1 } });
    await assert.rejects(ask(), { code: 'model_failed', message: /did not finish in 0.1 s.*raise timeout_s/ });
  });

  it('asks again for invalid JSON, and counts both replies', async () => {
    const { ask, requests } = await chat(['Sure: {', '{"a":1}'], { policy: 'json_strict' });
    const { parts, usage } = await ask();
    assert.deepEqual([parts[0].text, usage.outputTokens], ['{"a":1}', 200]);
    assert.match(requests[1].messages.at(-1).content, /not valid JSON/);
  });

  it('fails after three invalid answers, but lets a tool call through', async () => {
    const { ask } = await chat([{ text: 'First,', calls: [call('a', {})] }, 'a', 'b', 'c', '{}'], {
      policy: 'json_strict',
    });
    assert.equal((await ask()).parts.length, 2);
    await assert.rejects(ask(), { code: 'model_failed', message: /not valid JSON/ });
  });

  it('only warns of invalid JSON without retry_on_invalid_json', async () => {
    const { ask, heard } = await chat(['No.'], { provider: { format: 'json' } });
    await ask();
    assert.match(heard.notices[0], /not valid JSON/);
  });

  it('keeps room for the reply, in the window that the server states', async () => {
    const pages = { '/v1/models': { data: [{ id: 'm', max_model_len: 4000 }] } };
    const { ask, requests } = await chat(['Hi'], { pages, provider: { reserved_output_tokens: 1000 } });
    // A picture counts as one picture, whatever its size in bytes.
    await ask([showing(file('big.png', 'image/png', 'x'.repeat(100_000)))]);
    const long = showing(file('a.txt', 'text/plain', 'x'.repeat(13_000)));
    await assert.rejects(ask([long]), { code: 'context_overflow', message: /of 4000 tokens.*keeps 1000/ });
    assert.equal(requests.length, 1);
  });

  it('mentions an unknown window only when the conversation nears 128,000 tokens', async () => {
    const { ask, heard } = await chat(['1', '2']);
    await ask();
    assert.deepEqual(heard.notices, []);
    await ask([user('word '.repeat(80_000))]);
    assert.match(heard.notices[0], /unknown, so it is taken as 128,000/);
  });
});

describe('what a model does not take', () => {
  it('is left out when the catalogue says so', async () => {
    const { ask, requests, heard } = await chat(['Hi'], { model: 'local/gpt-4o', pins: { reasoningEffort: 'high' } });
    await ask();
    assert.deepEqual(
      [requests[0].reasoning_effort, heard.notices],
      [undefined, ['local/gpt-4o does not take reasoning_effort, so it is left out.']],
    );
  });

  it('is left out when the server says so', async () => {
    const pages = { '/api/show': { capabilities: ['completion', 'tools'] } };
    const { ask, requests, heard } = await openStrict('ollama', ['Hi'], { pages, pins: { reasoningEffort: 'high' } });
    await ask([showing(picture)]);
    assert.deepEqual(
      [requests[0].think, requests[0].messages[1].images, heard.notices.length],
      [undefined, undefined, 2],
    );
    assert.match(requests[0].messages[1].content, /The image "dot.png" is left out/);
  });

  const pins = { reasoningEffort: 'high', providerOptions: { draft_max: 4, seed: 1 } };
  for (const [complaint, gone] of [
    ['Unrecognized request argument supplied: draft_max', ['draft_max']],
    ["Unsupported parameter: 'reasoning_effort'", ['reasoning_effort']],
    ["Unsupported value: 'temperature'", ['temperature']],
    ['Bad request', ['reasoning_effort', 'draft_max', 'seed']],
  ] as const) {
    it(`is left out for the rest of the run after "${complaint}"`, async () => {
      const { ask, requests, heard } = await chat([refuses(complaint), '1', '2'], {
        pins,
        provider: { temperature: 0 },
      });
      await ask();
      await ask();
      for (const body of requests.slice(1))
        assert.deepEqual(
          Object.keys(requests[0]).filter((key) => !(key in body)),
          gone,
        );
      assert.deepEqual(
        heard.notices.map((text) => /refused (provider_options\.)?(\w+)/.exec(text)[2]),
        gone,
      );
    });
  }

  it('is never an option from config, which may be a safeguard', async () => {
    const provider = { provider_options: { provider: { zdr: true } } };
    const { ask } = await chat([refuses('No provider matches'), 'Leaked.'], { provider });
    await assert.rejects(ask(), { message: /No provider matches/ });
  });

  it('is never the output limit, which gets its other name', async () => {
    const { ask, requests } = await chat([refuses("Use 'max_completion_tokens' instead"), 'Hi'], {
      provider: { max_tokens: 9 },
    });
    await ask();
    assert.deepEqual([requests[1].max_tokens, requests[1].max_completion_tokens], [undefined, 9]);
  });

  it('is found by trial when the server does not say, and the innocent pins stay', async () => {
    const judge = (body) => (holds(body, picture.blob) ? refuses('Invalid argument') : 'Hi');
    const { ask, requests, heard } = await chat([judge, judge, judge], { pins });
    await ask([showing(picture)]);
    assert.deepEqual([requests[2].seed, heard.notices], [1, ['local/m refused dot.png, so it gets a note instead.']]);
  });

  it('is not blamed for a request that fails without it', async () => {
    const { ask, requests, heard } = await chat(Array(9).fill(refuses('No')), { pins });
    await assert.rejects(ask([showing(picture)]), { message: /400: No/ });
    assert.deepEqual([requests.length, heard.notices], [4, []]);
  });

  for (const reply of [
    refuses('image input is not supported', 500),
    refuses('No endpoints found that support image input', 404),
    refuses('Too large', 413),
  ]) {
    it(`may be an image that gets a ${reply.status}`, async () => {
      const { ask, requests } = await chat([reply, 'Hi']);
      await ask([showing(picture)]);
      assert.ok(!holds(requests[1], picture.blob));
    });
  }

  it('may be a PDF, which then goes as its text, while the image stays', async () => {
    const pdf = file('spec.pdf', 'application/pdf', '%PDF', 'The limit is 12.');
    const { ask, requests } = await openStrict('anthropic', [refuses('The PDF specified was not valid'), 'Hi']);
    await ask([showing(pdf, picture)]);
    assert.deepEqual(
      [pdf.blob, 'The limit is 12.', picture.blob].map((text) => holds(requests[1], text)),
      [false, true, true],
    );
  });

  it("is, for Mistral, a user's message straight after a result", async () => {
    const { ask, refusals } = await chat([{ calls: [call('a', {})] }, 'Hi'], { model: 'local/mistral-large-latest' });
    await ask([user('Go.'), assistant(await ask()), result('ok'), user('Stop.')]);
    assert.deepEqual(refusals, []);
  });
});

describe('fallback models', () => {
  const down = { status: 503, message: 'Down', headers: { 'retry-after': '0' } };
  async function withSpare(replies, spareReplies, fallback_models = ['spare/big']) {
    const spare = await startProviders(spareReplies);
    const models = { big: { model_id: 'claude-sonnet-5', price: { input: 1000, output: 1000 } } };
    const providers = { spare: { type: 'anthropic', base_url: spare.url, models } };
    const provider = { fallback_models, models: { m: { price: { input: 1, output: 1 } } } };
    return { spare, ...(await chat(replies, { provider, providers, pins: { providerOptions: { seed: 1 } } })) };
  }

  it('take over for the rest of the run, by name and at their own price', async () => {
    const { ask, requests, heard, spare } = await withSpare([down, down, 'Back.'], ['1', '2']);
    const { fallback, origin, usage } = await ask();
    assert.deepEqual([fallback, origin, usage.cost], ['spare/big', 'spare/claude-sonnet-5', 1.1]);
    assert.deepEqual([(await ask()).fallback, requests.length, spare.requests[0].seed], ['spare/big', 2, undefined]);
    assert.deepEqual(heard.notices, [
      'local/m failed, so this run goes on with spare/big. local: The server answered 503: Down.',
    ]);
  });

  it('are left alone while the first model answers', async () => {
    const { ask, spare } = await withSpare([down, 'Hi'], []);
    assert.deepEqual([(await ask()).fallback, spare.requests], [undefined, []]);
  });

  it('pass over one that cannot be opened, and end with the last failure', async () => {
    const { ask, heard } = await withSpare([down, down], [refuses('Nor here')], ['spar/big', 'local/m', 'spare/big']);
    await assert.rejects(ask(), { code: 'model_failed', message: /^spare: .*Nor here/ });
    assert.match(heard.notices[0], /spar\/big cannot be used.*Did you mean "spare"/);
  });
});

describe('Claude through OpenRouter', () => {
  for (const [model, expected] of [
    ['anthropic/claude-sonnet-5', [true, true, false, true]],
    ['openai/gpt-4o', [false, false, false, false]],
  ] as const) {
    it(`has cache breakpoints, so ${model} ${expected[0] ? 'gets them' : 'does not'}`, async () => {
      const { ask, requests } = await chat([{ calls: [call('a', {})] }, 'Hi'], { model: `local/${model}` });
      await ask([user('Go.'), assistant(await ask()), result('ok')]);
      assert.deepEqual(
        requests[1].messages.map((message) => holds(message, '"cache_control":{"type":"ephemeral"}')),
        expected,
      );
    });
  }
});
