// Complaints and endings, in the words and shapes of the servers that send them.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { Failure } from '../../server/src/models/failure.ts';
import { offerOf } from '../../server/src/models/offered.ts';
import { refusal } from '../../server/src/models/refusal.ts';
import { withRetries } from '../../server/src/models/retries.ts';
import { openServer } from '../../server/src/models/server.ts';
import { open, openServed, openStrict, serve } from '../support/ask.ts';
import { serve as serveAny } from '../support/mcp.ts';
import { chunk, DONE, event } from '../support/model-server.ts';
import { MODELS } from '../support/providers/server.ts';

const said = ({ parts }) => parts.map(({ text }) => text).join('');
const quota = (quotaId) => ({
  message: 'You exceeded your current quota',
  details: [{ violations: [{ quotaId }] }, { retryDelay: '7.5s' }],
});
const routed = (raw) => ({ message: 'Provider returned error', metadata: { raw } });

describe("a server's complaint", () => {
  for (const [status, error, kind, wait] of [
    [429, { message: 'No', code: 'credit_balance_exhausted' }, 'final'],
    [429, { message: 'No', code: 'project_spend_limit_exceeded' }, 'final'],
    [429, { message: 'No', details: { error_code: 'enforced_spend_limit_reached' } }, 'final'],
    [429, quota('GenerateRequestsPerDayPerProjectPerModel'), 'final', 7500],
    [429, quota('GenerateRequestsPerMinutePerProjectPerModel'), 'throttled', 7500],
    [undefined, { ...quota('PerMinute'), code: 429 }, 'throttled', 7500],
    [429, 'Limit 30000, Requested 45000. The input or output tokens must be reduced', 'overflow'],
    [undefined, 'Rate limit reached. Please try again in 1.898s.', 'throttled', 1898],
    [429, 'Please try again in 28ms.', 'throttled', 28],
    [429, 'Please try again in 1m30s.', 'throttled', 90_000],
    [429, 'Please try again in a while.', 'throttled'],
    [400, routed('{"error":{"message":"Prompt is too long"}}'), 'overflow'],
    [400, routed({ error: { message: 'Prompt is too long' } }), 'overflow'],
    [400, 'prompt token count of 9 exceeds the limit of 8', 'overflow'],
    [400, 'Your request exceeded model token limit: 8', 'overflow'],
    [400, 'Input length 9 exceeds the maximum allowed input length of 8 tokens.', 'overflow'],
    [400, 'Prompt exceeds max length', 'overflow'],
    [400, 'Range of input length should be [1, 8]', 'overflow'],
    [408, 'Late', 'transient'],
    [409, 'Locked', 'transient'],
    [529, 'Overloaded', 'throttled'],
  ] as const) {
    it(`is ${kind} for ${status ?? 'a stream'} with ${JSON.stringify(error).slice(0, 90)}`, () => {
      const failure = refusal({ error }, { status });
      assert.deepEqual([failure.kind, failure.retryAfterMs], [kind, wait]);
    });
  }

  it('is quoted from behind a router', () =>
    assert.equal(
      refusal({ error: routed('Only one image') }, { status: 400 }).message,
      'The server answered 400: Provider returned error: Only one image.',
    ));

  it('is tried again as x-should-retry says, whatever its status', async () => {
    const reply = (status, should) => ({
      status,
      headers: { 'x-should-retry': should, 'retry-after-ms': '3' },
      raw: [],
    });
    const { ask, heard, requests } = await openServed([reply(400, 'true'), reply(503, 'false'), 'Never.']);
    await assert.rejects(ask(), { message: /503/ });
    assert.deepEqual([requests.length, heard.retries.map(({ delayMs }) => delayMs)], [2, [3]]);
  });

  it('is not tried again sooner than it asks, outside a run too', async () => {
    const ask = () => Promise.reject(new Failure('throttled', 'Slow.', 3_600_000));
    await assert.rejects(
      withRetries(ask, new AbortController().signal, () => 3),
      /wait of 60 minutes/,
    );
  });
});

const gemini = (text, finishReason, more) =>
  event({ candidates: [{ content: { parts: [{ text }] }, finishReason, ...more }] });

/** Against a server that writes what it is given, whatever the type. */
async function openRaw(type, replies, on) {
  const { url } = await serve(...replies);
  return open({ provider: { type, base_url: url }, model: `local/${MODELS[type]}`, on });
}

describe('the reason why a reply ended', () => {
  const chat = (content, reason) => ({ raw: [chunk({ content }, reason), DONE] });

  for (const reason of ['model_length', 'model_context_window_exceeded'])
    it(`is a cut for ${reason}`, async () =>
      assert.ok((await (await openServed([chat('Ha', reason)])).ask()).truncated));

  for (const [type, reason, reply] of [
    ['openai-compatible', 'insufficient_system_resource', chat('Ha', 'insufficient_system_resource')],
    ['openai-compatible', 'aborted', chat('Ha', 'aborted')],
    ['google', 'UNEXPECTED_TOOL_CALL', { raw: [gemini('Ha', 'UNEXPECTED_TOOL_CALL')] }],
    ['google', 'OTHER', { raw: [gemini('Ha', 'OTHER')] }],
  ] as const) {
    it(`calls for another try for ${reason}`, async () => {
      const cancel = new AbortController();
      const { ask } = await openRaw(type, [reply], { retry: (why) => cancel.abort(new Error(`Again: ${why}`)) });
      await assert.rejects(ask(undefined, cancel.signal), new RegExp(`Again: .*${reason}`));
    });
  }

  it('is final for a language that Google does not write', async () => {
    const { ask } = await openRaw('google', [{ raw: [gemini('Ha', 'LANGUAGE')] }]);
    await assert.rejects(ask(), { code: 'model_failed', message: /stopped the reply \(LANGUAGE\)/ });
  });

  it('is none when Google goes on in another request', async () => {
    // It takes longer than a stream is kept open after its last event.
    const second = () => ({ raw: [gemini('two, '), sleep(400), gemini('three.', 'STOP')] });
    const first = { raw: [gemini('One, ', 'CONTINUATION', { continuationToken: 't' })] };
    const { ask, heard } = await openRaw('google', [first, second]);
    assert.deepEqual([said(await ask()), heard.retries], ['One, two, three.', []]);
  });

  it("leaves the user the words of OpenAI's model when it declines", async () => {
    const place = { output_index: 0, item: { type: 'message', id: 'm' } };
    const raw = [
      { type: 'response.output_item.added', ...place },
      { type: 'response.refusal.delta', item_id: 'm', output_index: 0, content_index: 0, delta: 'I will not.' },
      { type: 'response.output_item.done', ...place },
      { type: 'response.completed', response: { usage: { input_tokens: 1, output_tokens: 1 } } },
    ].map((it) => event(it));
    assert.equal(said(await (await openRaw('openai', [{ raw }])).ask()), 'I will not.');
  });
});

describe('what a server says beside its replies', () => {
  it('may count reasoning only in the total', async () => {
    const usage = { prompt_tokens: 10, completion_tokens: 2, total_tokens: 52 };
    const { ask } = await openServed([{ raw: [chunk({ content: 'Hi' }, 'stop'), event({ usage }), DONE] }]);
    assert.deepEqual((await ask()).usage, { inputTokens: 10, outputTokens: 42 });
  });

  for (const [type, parameter, first, last] of [
    [
      'anthropic',
      'after_id',
      { data: [{ id: 'a' }], has_more: true, last_id: 'n&t' },
      { data: [{ id: 'b' }, { id: 7 }] },
    ],
    ['google', 'pageToken', { models: [{ name: 'models/a' }], nextPageToken: 'n&t' }, { models: [{ name: 'b' }] }],
  ] as const) {
    it(`lists the models of ${type} in pages`, async () => {
      const base_url = await serveAny(({ url }, response) =>
        response.end(JSON.stringify(new URL(url, base_url).searchParams.get(parameter) === 'n&t' ? last : first)),
      );
      const server = await openServer('local', { type, base_url }, { variables: {} }, '.');
      assert.deepEqual([...(await offerOf(server, 60_000)).models.keys()], ['a', 'b']);
    });
  }

  for (const [model, values, reasoningEffort, think] of [
    ['m', [false, 'low', 'max'], 'max', 'max'],
    ['m', [false, 'low', 'max'], 'high', true],
    ['m', [false, 'low', 'max'], 'none', false],
    ['gpt-oss', undefined, 'low', 'low'],
    ['gpt-oss', undefined, 'xhigh', true],
  ] as const) {
    it(`gives Ollama's ${model} think: ${think} for ${reasoningEffort}`, async () => {
      const pages = { '/api/show': { thinking: values && { values } } };
      const { ask, requests } = await openStrict('ollama', ['Hi'], {
        pages,
        model: `local/${model}`,
        pins: { reasoningEffort },
      });
      await ask();
      assert.equal(requests[0].think, think);
    });
  }
});
