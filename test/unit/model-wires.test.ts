// What must hold on every wire format.
import assert from 'node:assert/strict';
import { mock } from 'node:test';
import { assistant, file, openStrict, result, user } from '../support/ask.ts';
import { afterTest } from '../support/cleanup.ts';
import { call, gate } from '../support/model-server.ts';
import { MODELS, PNG, TYPES } from '../support/providers/server.ts';

const said = ({ parts }) =>
  parts.map((part) => (part.type === 'call' ? `${part.name}(${part.arguments})` : part.text)).join('');
const picture = file('dot.png', 'image/png', Buffer.from(PNG, 'base64'));
const pdf = file('spec.pdf', 'application/pdf', '%PDF-1.4 spec', 'The limit is 12.');
const showing = (...files) => ({ ...user('Look.'), files });
const called = (...ids) => ({
  role: 'assistant',
  origin: 'other/model',
  parts: ids.map((id) => ({ type: 'call', id, name: 'read', arguments: '{}' })),
});

/** Where each format puts temperature, top_p, top_k and max_tokens, with a model that takes them. */
const SAMPLING = {
  'openai-compatible': ['m', (body) => [body.temperature, body.top_p, body.top_k, body.max_tokens], [0.5, 0.9, 7, 99]],
  openai: ['gpt-4.1', (body) => [body.temperature, body.top_p, body.max_output_tokens], [0.5, 0.9, 99], 'top_k'],
  anthropic: ['claude-haiku-4-5', (body) => [body.temperature, body.top_k, body.max_tokens], [0.5, 7, 99], 'top_p'],
  google: [
    'gemini-2.5-flash',
    ({ generationConfig: it }) => [it.temperature, it.topP, it.topK, it.maxOutputTokens],
    [0.5, 0.9, 7, 99],
  ],
  ollama: ['m', ({ options: it }) => [it.temperature, it.top_p, it.top_k, it.num_predict], [0.5, 0.9, 7, 99]],
};
const EFFORT = {
  'openai-compatible': (body) => body.reasoning_effort === 'low',
  openai: (body) => body.reasoning?.effort === 'low',
  anthropic: (body) => body.output_config?.effort === 'low',
  google: (body) => body.generationConfig.thinkingConfig.thinkingLevel === 'low',
  ollama: (body) => body.think === true,
};

for (const type of TYPES) {
  describe(`the ${type} wire`, () => {
    const model = `local/${MODELS[type]}`;
    const withModel = (settings) => ({ models: { [MODELS[type]]: settings } });

    it('keeps calls apart, whatever the finish reason, past keep-alives', async () => {
      const { ask } = await openStrict(type, [{ calls: [call('a', { n: 1 }), call('a', { n: 2 })] }]);
      assert.equal(said(await ask()), 'a({"n":1})a({"n":2})');
    });

    it('takes a call with no arguments', async () => {
      const { ask, refusals } = await openStrict(type, [{ calls: [call('a', '')] }, 'Done.']);
      const reply = await ask();
      assert.match(said(reply), /^a\((\{\})?\)$/);
      await ask([user('Go.'), assistant(reply), result('')]);
      assert.deepEqual(refusals, []);
    });

    it('replays reasoning to the model that made it, and to no other', async () => {
      const { ask, reopen, requests } = await openStrict(type, [
        { reasoning: 'Hmm.', calls: [call('a', {})] },
        '1',
        '2',
      ]);
      const history = [user('Go.'), assistant(await ask()), result('ok')];
      await (await reopen()).ask(history);
      await (await reopen({ model: `${model}-next` })).ask(history);
      assert.match(JSON.stringify(requests[1]), /Hmm\./);
      assert.doesNotMatch(JSON.stringify(requests[2]), /Hmm\.|signed-by/);
    });

    for (const [what, end, reason] of [
      ['a transient error inside a 200', { error: 'Overloaded' }, /Overloaded/],
      ['a broken connection', 'drop', /ended before/],
      ['a stream that just ends', 'early', /ended before/],
      ['silence in mid-stream', 'stall', /idle_timeout_s/],
    ] as const) {
      it(`asks again after ${what}`, async () => {
        const provider = end === 'stall' ? { idle_timeout_s: 0.2 } : {};
        const { ask, heard } = await openStrict(type, [{ text: 'Ha', calls: [call('a', {})], end }, 'Whole.'], {
          provider,
        });
        assert.equal(said(await ask()), 'Whole.');
        assert.match(heard.retries[0].reason, reason);
      });
    }

    for (const [error, code] of [
      ['The prompt is too long', 'context_overflow'],
      ['No such luck', 'model_failed'],
    ]) {
      it(`stops at "${error}" inside a 200`, async () => {
        const { ask, requests } = await openStrict(type, [{ text: 'Ha', end: { error } }]);
        await assert.rejects(ask(), { code, message: new RegExp(error) });
        assert.equal(requests.length, 1);
      });
    }

    it('reports a length cut', async () => {
      // The others send a call's arguments whole or not at all.
      const calls = ['google', 'ollama'].includes(type) ? [] : [call('a', '{"n":"ha')];
      const reply = await (await openStrict(type, [{ text: 'Ha', calls, isCut: true }])).ask();
      assert.deepEqual([said(reply), reply.truncated], [calls.length > 0 ? 'Haa({"n":"ha)' : 'Ha', true]);
    });

    it('counts tokens, and prices the cached ones', async () => {
      const provider = withModel({ price: { input: 1000, output: 2000, cache_read: 100 } });
      const { usage } = await (await openStrict(type, ['Hi'], { provider })).ask();
      assert.deepEqual(usage, { inputTokens: 1000, outputTokens: 100, cachedTokens: 600, cost: 0.66 });
    });

    it('has one retry layer, which heeds Retry-After', async () => {
      const slow = (after) => ({ status: 429, message: 'Slow', headers: { 'retry-after': after } });
      const { ask, heard, requests } = await openStrict(type, [...Array(6).fill(slow('0')), slow('3600')]);
      await assert.rejects(ask(), { message: /Slow/ });
      assert.deepEqual([requests.length, heard.retries.map(({ delayMs }) => delayMs)], [6, [0, 0, 0, 0, 0]]);
      await assert.rejects(ask(), { message: /wait of 60 minutes/ });
    });

    it('ends with the reply, though the socket stays open', async () => {
      assert.equal(said(await (await openStrict(type, [{ text: 'Hi', end: 'hold' }])).ask()), 'Hi');
    });

    it('waits 310 s for a first token, in one request', async () => {
      const [asked, speak] = [gate(), gate()];
      const { ask, requests } = await openStrict(type, [() => (asked.open(), speak)], {
        provider: { idle_timeout_s: 60 },
      });
      mock.timers.enable({ apis: ['setTimeout'] });
      afterTest(() => mock.timers.reset());
      const reply = ask();
      await asked;
      mock.timers.tick(310_000);
      mock.timers.reset();
      speak.open('Late.');
      assert.deepEqual([said(await reply), requests.length], ['Late.', 1]);
    });

    it('sends a history of blanks, odd ids and half an emoji in a form that is accepted', async () => {
      const blank = {
        role: 'assistant',
        origin: model,
        parts: [
          { type: 'reasoning', text: 'r' },
          { type: 'text', text: ' ' },
        ],
      };
      const { ask, requests } = await openStrict(type, ['Hi']);
      const odd = called('functions.read:0', 'functions.read:0');
      await ask([user('Go.'), blank, user(' '), odd, result(''), result('\uD83D'), user('More.')]);
      assert.match(JSON.stringify(requests[0]), /\(no output\).*\uFFFD/);
    });

    it('inlines text, and shows the pictures of users and tools', async () => {
      const { ask, requests, heard } = await openStrict(type, ['Hi']);
      const notes = file('notes.txt', 'text/plain', 'café');
      await ask([showing(notes, picture), called('x', 'y'), { ...result('A dot.'), files: [picture] }, result('2')]);
      const text = JSON.stringify(requests[0]);
      assert.ok(text.includes(JSON.stringify('Look.\n\n<file name="notes.txt">\ncafé\n</file>').slice(0, -1)));
      assert.deepEqual([text.split(PNG).length - 1, heard.notices], [2, []]);
    });

    for (const pdfs of [true, false]) {
      const isNative = pdfs && type !== 'ollama';
      it(`sends a PDF ${isNative ? 'whole' : 'as text'} when pdfs is ${pdfs}`, async () => {
        const { ask, requests } = await openStrict(type, ['Hi'], { provider: withModel({ capabilities: { pdfs } }) });
        await ask([showing(pdf)]);
        const text = JSON.stringify(requests[0]);
        assert.deepEqual([text.includes(pdf.blob), text.includes('The limit is 12.')], [isNative, !isNative]);
      });
    }

    it('replaces a refused image with a note, in later runs too, and still shows the next', async () => {
      const replies = [{ status: 400, message: 'Could not process image' }, 'No picture.', 'Hi'];
      const { ask, reopen, requests, heard } = await openStrict(type, replies);
      const reply = await ask([showing(picture)]);
      const next = file('next.png', 'image/png', 'another picture');
      await (await reopen()).ask([showing(picture), assistant(reply), showing(next)]);
      const texts = requests.map((body) => JSON.stringify(body));
      assert.deepEqual(
        texts.map((text) => [text.includes(PNG), text.includes('is left out'), text.includes(next.blob)]),
        [
          [true, false, false],
          [false, true, false],
          [false, true, true],
        ],
      );
      assert.deepEqual(heard.notices, [`${model} refused dot.png, so it gets a note instead.`]);
    });

    it('carries the sampling settings, and names those that it cannot', async () => {
      const [id, read, expected, dropped] = SAMPLING[type];
      const provider = { temperature: 0.5, top_p: 0.9, top_k: 7, max_tokens: 99 };
      const { ask, requests, heard } = await openStrict(type, ['Hi'], { provider, model: `local/${id}` });
      await ask();
      assert.deepEqual(read(requests[0]), expected);
      assert.deepEqual(heard.notices, dropped ? [`local/${id} does not take ${dropped}, so it is left out.`] : []);
    });

    it('carries pins, which cannot replace its own fields', async () => {
      const ours = { model: 'x', stream: false, messages: [], input: [], contents: [], tools: [{}] };
      const pins = { reasoningEffort: 'low', providerOptions: { speculative: { depth: 4 }, ...ours } };
      const provider = {
        reasoning_effort: 'high',
        provider_options: { speculative: { depth: 2, min: 1 } },
        ...withModel({ capabilities: { reasoning: true } }),
      };
      const { ask, requests, heard } = await openStrict(type, ['Hi'], { provider, pins });
      await ask();
      const [body] = requests;
      assert.ok(EFFORT[type](body));
      assert.deepEqual(body.speculative, { depth: 4, min: 1 });
      for (const [key, value] of Object.entries(ours)) assert.notDeepEqual(body[key], value);
      assert.equal(heard.notices.filter((text) => text.includes('Cairn sets that field')).length, 6);
    });
  });
}
