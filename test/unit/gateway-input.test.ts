// What the gateways parse themselves is taken, or refused with an error for the caller.
import assert from 'node:assert/strict';
import fc from 'fast-check';
import { Context } from 'hono';
import { CairnError } from '../../protocol/errors.ts';
import { methods } from '../../protocol/methods.ts';
import { readPrompt } from '../../server/src/gateways/acp/prompt.ts';
import { parse, readJson } from '../../server/src/gateways/http/body.ts';
import { playable } from '../../server/src/gateways/http/download.ts';
import { describeError } from '../../server/src/gateways/http/errors.ts';
import { readQuery } from '../../server/src/gateways/http/method-route.ts';
import { ChatBody, CompletionBody, EmbeddingBody, parseBody } from '../../server/src/gateways/openai/bodies.ts';
import { askingOf } from '../../server/src/gateways/openai/plain.ts';
import { KeptReplies, requestOf } from '../../server/src/models/passing.ts';
import { damagedJson } from '../support/malformed.ts';

/** `read` may refuse only with one of the codes. Some inputs must get through, and some must not. */
async function checkReading(inputs, read, codes = ['invalid_params']) {
  const outcomes = new Set();
  const property = fc.asyncProperty(inputs, async (input) => {
    try {
      await read(input);
      outcomes.add('taken');
    } catch (error) {
      if (!(error instanceof CairnError && codes.includes(error.code))) throw error;
      outcomes.add('refused');
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
  assert.equal(outcomes.size, 2);
}

const bodyOf = (body) => readJson(new Context(new Request('http://localhost', { method: 'POST', body })));
const named = { type: 'function', function: { name: 'f' } };
const CHAT = {
  model: 'local/m',
  messages: [
    { role: 'system', content: 'Be brief.' },
    { role: 'user', name: 'Ada', content: [{ type: 'file', file: { file_data: 'data:text/plain;base64,SGk=' } }] },
    { role: 'assistant', content: null, tool_calls: [{ id: 'x', function: { name: 'f', arguments: '{}' } }] },
    { role: 'tool', tool_call_id: 'x', content: [{ type: 'text', text: 'ok' }] },
  ],
  tools: [{ type: 'function', function: { name: 'f', parameters: { type: 'object' }, strict: true } }],
  tool_choice: { type: 'allowed_tools', allowed_tools: { mode: 'auto', tools: [named] } },
  response_format: { type: 'json_schema', json_schema: { name: 'n', schema: {} } },
  stop: ['\n'],
  reasoning_effort: 'max',
  seed: 1,
  top_k: 1,
  max_tokens: 1,
  logprobs: false,
};

describe('malformed input to a gateway', () => {
  it('is refused as a body', () => {
    const good = Buffer.from(JSON.stringify({ prompt: 'Día', list: [1, { a: null }] }));
    const bytes = fc
      .tuple(fc.nat(good.length), fc.uint8Array({ maxLength: 3 }))
      .map(([at, noise]) => Buffer.concat([good.subarray(0, at), noise, good.subarray(at + 1)]));
    return checkReading(fc.oneof(bytes, fc.json()), bodyOf, ['invalid_request', 'invalid_params']);
  });

  for (const [what, text] of [
    ['200 levels', `{"a":${'['.repeat(200)}${']'.repeat(200)}}`],
    ['500,000 values', `{"a":[${'0,'.repeat(499_999)}0]}`],
  ])
    it(`is refused past ${what}`, () => assert.rejects(bodyOf(text), { code: 'too_large', message: new RegExp(what) }));

  it('is refused as a query', () => {
    const { params } = methods['session/list'];
    const names = fc.constantFrom(...Object.keys(params.shape), 'pageKey', 'constructor', '__proto__', '');
    const values = fc.oneof(fc.constantFrom('true', 'toString', '5', '-1', '1e3', '9'.repeat(400)), fc.string());
    return checkReading(fc.dictionary(names, values, { maxKeys: 2 }), (query) =>
      parse(
        'the query',
        params,
        readQuery(
          { context: new Context(new Request(`http://localhost/?${new URLSearchParams(query).toString()}`)) },
          params,
        ),
      ),
    );
  });

  it('gets no bytes but those that it names as a Range', async () => {
    const bytes = Uint8Array.from({ length: 20 }, (_, at) => at);
    const bound = fc.oneof(fc.constantFrom('', '-', '9'.repeat(400), '1,3'), fc.nat(25));
    const property = fc.asyncProperty(bound, bound, fc.string({ unit: 'binary' }), async (from, to, name) => {
      const response = playable(name, bytes, 'audio/wav', `bytes=${from}-${to}`);
      const [, first = 0, last = 19] = /(\d+)-(\d+)/.exec(response.headers.get('content-range')) ?? [];
      assert.deepEqual(
        [...(await response.bytes())],
        response.status === 416 ? [] : [...bytes.subarray(+first, +last + 1)],
      );
    });
    await fc.assert(property, { seed: 1, numRuns: 100 });
  });

  it("is refused as OpenAI's chat, on its whole way to a model", () =>
    checkReading(damagedJson(CHAT), (body) => {
      const asking = parse('the params', methods['model/ask'].params, askingOf(parseBody(ChatBody, body)));
      return requestOf(asking, new KeptReplies());
    }));

  for (const [name, schema, body] of [
    ['completion', CompletionBody, { model: 'local/m', prompt: ['a'], n: 2, echo: true, suffix: '' }],
    ['embedding', EmbeddingBody, { model: 'local/m', input: ['a'], dimensions: 2, encoding_format: 'base64' }],
  ] as const)
    it(`is refused as OpenAI's ${name}`, () => checkReading(damagedJson(body), (given) => parseBody(schema, given)));

  for (const [param, more] of [
    ['temperature', { temperature: 9 }],
    ['messages.0.role', { messages: [{ role: 'king' }] }],
    ['colour', { colour: 'red' }],
  ] as const) {
    it(`names ${param} as the param at fault`, () =>
      assert.throws(
        () => parseBody(ChatBody, { ...CHAT, ...more }),
        (error) => describeError(error, {}).error.param === param,
      ));
  }

  it("is refused as a link in an editor's prompt", () => {
    const pieces = fc.constantFrom('file:', '//', '/', 'host', '%2F', '%', '#L1', ':0', '😀', '\ud800');
    const uris = fc.array(pieces, { maxLength: 5 }).map((all) => `file:${all.join('')}`);
    return checkReading(uris, (uri) =>
      readPrompt([
        { type: 'resource_link', name: 'a', uri },
        { type: 'resource', resource: { uri, text: '' } },
      ]),
    );
  });
});
