import assert from 'node:assert/strict';
import { mock } from 'node:test';
import fc from 'fast-check';
import { assistant, open, openServed, result, serve, user } from '../support/ask.ts';
import { afterTest } from '../support/cleanup.ts';
import { chunk, DONE, event, gate } from '../support/model-server.ts';

const delta = (fields, name, input) => chunk({ tool_calls: [{ ...fields, function: { name, arguments: input } }] });
const end = (reason = 'tool_calls') => chunk({}, reason) + DONE;
const says = (...pieces) => pieces.map((content) => chunk({ content }));
const refuses = (status, error, headers) => ({ status, headers, raw: [JSON.stringify({ error })] });
const brief = (part) => (part.type === 'call' ? `${part.name}(${part.arguments})` : `${part.type}: ${part.text}`);

async function checkStream(raw, expected, more) {
  const { ask, requests } = await openServed([{ raw, ...more }]);
  assert.deepEqual((await ask()).parts.map(brief), expected);
  assert.equal(requests.length, 1);
}

async function checkRetry(first, reason, provider) {
  const { ask, heard } = await openServed([first, 'Whole.'], { provider });
  assert.deepEqual((await ask()).parts.map(brief), ['text: Whole.']);
  assert.equal(heard.retries.length, 1);
  assert.match(heard.retries[0].reason, reason);
}

async function checkFailure(reply, code, message, provider) {
  const { ask, requests } = await openServed([reply], { provider });
  await assert.rejects(ask(), { code, message });
  assert.equal(requests.length, 1);
}

async function checkReplay(raw, expected) {
  const { ask, requests } = await openServed([{ raw }, 'Done.']);
  await ask([user('Go.'), assistant(await ask()), result('ok')]);
  assert.deepEqual(requests[1].messages[2], { role: 'assistant', content: null, ...expected });
}

describe('a chat completion stream', () => {
  const [first, second] = [
    { index: 0, id: 'x' },
    { index: 1, id: 'y' },
  ];
  const two = ['a({"n":1})', 'a({"n":2})'];
  for (const [what, raw, expected] of [
    ['call deltas with no index', [delta({ id: 'x' }, 'a', '{"n"'), delta({}, undefined, ':1}')], ['a({"n":1})']],
    [
      'two calls that both have index 0',
      [delta(first, 'a', '{"n":1}'), delta({ index: 0, id: 'y' }, 'a', '{"n":2}')],
      two,
    ],
    ['two calls with one id and one index', [delta(first, 'a', '{"n":1}'), delta(first, 'a', '{"n":2}')], two],
    ['two calls with no id and no index', [delta({}, 'a', '{"n":1}'), delta({}, 'a', '{"n":2}')], two],
    [
      'interleaved calls',
      [
        delta(first, 'a', '{"n":'),
        delta(second, 'a', '{"n":'),
        delta({ index: 0 }, null, '1}'),
        delta({ index: 1 }, null, '2}'),
      ],
      two,
    ],
    [
      'an empty id and name on later deltas',
      [delta(first, 'a', '{"n"'), delta({ index: 0, id: '' }, '', ':1}')],
      ['a({"n":1})'],
    ],
    [
      'the id and name repeated on each delta',
      [delta(first, 'a', '{"n":'), delta(first, 'a', '{}'), delta(first, 'a', '}')],
      ['a({"n":{}})'],
    ],
    ['a name that comes late', [delta(first, null, ''), delta({ index: 0 }, 'a', '{}')], ['a({})']],
    ['blank arguments', [delta(first, 'a', '')], ['a()']],
    ['arguments as an object', [delta(first, 'a', { n: 1 })], ['a({"n":1})']],
    ['"tool_calls" as the reason, with no call', says('Hi'), ['text: Hi']],
    ['comments between events', [': ping\n\n:\n\n', ...says('Hi'), ': ping\n\n'], ['text: Hi']],
    ['CRLF between events', [says('Hi')[0].replaceAll('\n', '\r\n')], ['text: Hi']],
    [
      'chunks with no choices or no delta',
      [event({}), event({ choices: [] }), ...says('Hi'), event({ choices: [{}] })],
      ['text: Hi'],
    ],
    ['think tags split across chunks', says('<thi', 'nk>r</', 'think>a <'), ['reasoning: r', 'text: a <']],
    ['a think tag in mid-answer', says('Use ', '<think>', 'x</think>'), ['text: Use <think>x</think>']],
    ['an answer that only starts like a tag', says('<thi'), ['text: <thi']],
  ] as const) {
    it(`may have ${what}`, () => checkStream([...raw, end()], expected));
  }

  it('may end a call with "stop"', () => checkStream([delta(first, 'a', '{}'), end('stop')], ['a({})']));
  it('ends at [DONE], though the socket stays open', () =>
    checkStream([...says('Hi'), DONE], ['text: Hi'], { hold: true }));
  it('may lack [DONE] after a finish reason', () =>
    checkStream([chunk({ content: 'Hi' }, 'stop').trim()], ['text: Hi']));
  it('may be one plain completion', () =>
    checkStream([JSON.stringify({ choices: [{ message: { content: 'Hi' }, finish_reason: 'stop' }] })], ['text: Hi']));

  it('reads the same however its text is cut up', async () => {
    const { ask, server } = await openServed([]);
    const text = '\n<think>a < b </thin</think>\n\nSo <think> stays.';
    const cuts = fc.uniqueArray(fc.nat(text.length)).map((list) => [0, ...list.toSorted((a, b) => a - b)]);
    const property = fc.asyncProperty(cuts, async (starts) => {
      server.script({ text: starts.map((start, index) => text.slice(start, starts[index + 1])) });
      assert.deepEqual((await ask()).parts.map(brief), ['reasoning: a < b </thin', 'text: So <think> stays.']);
    });
    await fc.assert(property, { seed: 1, numRuns: 40 });
  });

  const called = { id: 'x', type: 'function', function: { name: 'a', arguments: '{}' } };
  const calling = [delta(first, 'a', '{}'), end()];
  it("gets a call's extra content back", () => {
    const extra_content = { google: { thought_signature: 'S' } };
    return checkReplay([delta({ id: 'x', extra_content }, 'a', '{}'), end()], {
      tool_calls: [{ ...called, extra_content }],
    });
  });
  for (const field of ['reasoning_content', 'reasoning']) {
    it(`gets ${field} back`, () =>
      checkReplay([chunk({ [field]: 'r' }), ...calling], { [field]: 'r', tool_calls: [called] }));
  }
  it('gets signed reasoning details back whole', () => {
    const piece = (fields) => chunk({ reasoning_details: [{ type: 'reasoning.text', index: 0, ...fields }] });
    return checkReplay([piece({ text: 'a' }), piece({ text: 'b' }), piece({ signature: 'S' }), ...calling], {
      reasoning_details: [{ type: 'reasoning.text', index: 0, text: 'ab', signature: 'S' }],
      tool_calls: [called],
    });
  });

  it('reports a length cut, and repairs no JSON', async () => {
    const { ask } = await openServed([{ raw: [delta(first, 'a', '{"n":"ha'), end('length')] }]);
    const { parts, truncated } = await ask();
    assert.deepEqual([parts.map(brief), truncated], [['a({"n":"ha)'], true]);
  });

  it('counts the last of its running totals, and prices cached tokens', async () => {
    const total = (completion_tokens) =>
      event({ usage: { prompt_tokens: 1e6, completion_tokens, prompt_tokens_details: { cached_tokens: 5e5 } } });
    const models = { mock: { price: { input: 2, output: 10, cache_read: 1 } } };
    const { ask } = await openServed([{ raw: [total(1), total(1e5), end()] }], { provider: { models } });
    assert.deepEqual((await ask()).usage, { inputTokens: 1e6, outputTokens: 1e5, cachedTokens: 5e5, cost: 2.5 });
  });

  it('has its usage estimated when it gives none', async () => {
    const { ask } = await openServed([{ raw: [...says('12345678'), end()] }]);
    assert.deepEqual((await ask()).usage, { inputTokens: 9, outputTokens: 2, estimated: true });
  });
});

describe('a failed model call', () => {
  const half = delta({ id: 'x' }, 'a', '{"n":');
  for (const [what, first, reason] of [
    ['a 503', refuses(503, 'Loading model'), /503: Loading model/],
    [
      'a transient error inside a 200',
      { raw: [...says('Ha'), event({ error: { code: 502, message: 'gone' } })] },
      /502: gone/,
    ],
    [
      'a transient error as a string',
      { raw: [event({ error: 'Internal server error' }), DONE] },
      /Internal server error/,
    ],
    ['a broken connection', { raw: [half], drop: true }, /ended before the reply did/],
    ['a stream that just ends', { raw: says('Ha') }, /ended before the reply did/],
    ['[DONE] in the middle of a call', { raw: [half, DONE] }, /ended before the reply did/],
    ['a garbled event', { raw: ['data: {"choi\n\n', end()] }, /not a chat completion chunk/],
  ] as const) {
    it(`is tried again after ${what}`, () => checkRetry(first, reason));
  }

  it('is tried again after silence in mid-stream', () =>
    checkRetry({ raw: says('Ha'), hold: true }, /silent for 0.2 s.*idle_timeout_s/, { idle_timeout_s: 0.2 }));

  it('takes no keep-alive for a first token', async () => {
    const stuck = { raw: [': wait\n\n', chunk({ role: 'assistant' })], hold: true };
    const { ask } = await openServed([stuck, stuck], { provider: { first_token_timeout_s: 0.2 } });
    await assert.rejects(ask(), { code: 'model_failed', message: /first_token_timeout_s/ });
  });

  it('is not a model that is silent for 310 s before its first token', async () => {
    const [asked, speak] = [gate(), gate()];
    const { ask, requests } = await openServed([() => (asked.open(), speak)]);
    mock.timers.enable({ apis: ['setTimeout'] });
    afterTest(() => mock.timers.reset());
    const reply = ask();
    await asked;
    mock.timers.tick(310_000);
    mock.timers.reset();
    speak.open('Late.');
    assert.deepEqual([(await reply).parts.map(brief), requests.length], [['text: Late.'], 1]);
  });

  for (const [what, reply, code, message] of [
    ['an error inside a 200', { raw: [event({ error: 'No tools here' }), DONE] }, 'model_failed', /No tools here/],
    [
      'a plain JSON error with a 200',
      { raw: ['{"error":"Unexpected endpoint"}'] },
      'model_failed',
      /Unexpected endpoint/,
    ],
    ['a web page', { raw: ['<html>Hello</html>'] }, 'model_failed', /Check base_url/],
    [
      'an overflow',
      refuses(400, { message: 'Too long', code: 'context_length_exceeded' }),
      'context_overflow',
      /Too long/,
    ],
    [
      'an overflow inside a 200',
      { raw: ['error: {"message":"exceeds the available context size"}\n\n'] },
      'context_overflow',
      /context size/,
    ],
    ['a 401', refuses(401, 'No'), 'key_refused', /needs a key.*providers.local.api_key_env/],
    ['a 404', refuses(404, 'No such model'), 'model_failed', /No such model.*\/v1\/chat\/completions/],
    ['a redirect', { status: 307, headers: { location: '/v2' }, raw: [] }, 'model_failed', /redirects to \/v2/],
    ['spent credit', refuses(429, { message: 'Pay', code: 'insufficient_quota' }), 'model_failed', /Pay/],
    ['a long Retry-After', refuses(429, 'Slow', { 'retry-after': '3600' }), 'model_failed', /wait of 60 minutes/],
  ] as const) {
    it(`stops at ${what}`, () => checkFailure(reply, code, message));
  }

  it('announces the wait that Retry-After asks for, and can be cancelled in it', async () => {
    const cancel = new AbortController();
    const on = { retry: (_, delayMs) => setImmediate(() => cancel.abort(new Error(`in ${delayMs}`))) };
    const { ask } = await openServed([refuses(429, 'Slow', { 'retry-after': '50' })], { on });
    await assert.rejects(ask(undefined, cancel.signal), { message: 'in 50000' });
  });

  it('is tried a bounded number of times', async () => {
    const { ask, requests } = await openServed(
      Array.from({ length: 9 }, () => refuses(500, 'Oops', { 'retry-after': '0' })),
    );
    await assert.rejects(ask(), { code: 'model_failed', message: /Oops/ });
    assert.equal(requests.length, 6);
  });

  it('closes the connection when cancelled', async () => {
    const cancel = new AbortController();
    const { ask, requests } = await openServed([{ raw: says('Ha'), hold: true }], {
      on: { text: () => cancel.abort(new Error('Stop')) },
    });
    await assert.rejects(ask(undefined, cancel.signal), { message: 'Stop' });
    await requests[0].closed;
  });

  it('names the URL of a server that is down', async () => {
    const server = await serve();
    server.close();
    const { ask } = await open({ provider: { type: 'ollama', base_url: server.url } });
    await assert.rejects(ask(), {
      code: 'model_failed',
      message: /Could not reach http:\/\/127.0.0.1:\d+ .*ollama serve/,
    });
  });
});

describe('the end of a chat completion', () => {
  const whole = [...says('All.'), chunk({}, 'stop')];
  it('is its finish reason, when the socket then breaks', () => checkStream(whole, ['text: All.'], { drop: true }));
  it('is its finish reason, when nothing follows', () => checkStream(whole, ['text: All.'], { hold: true }));
  it('is not a bare [DONE]', () => checkRetry({ raw: [DONE] }, /./));
  it('blames no key for a 403 about the region', () =>
    checkFailure(refuses(403, { message: 'Not available in your region' }), 'model_failed', /region/));
});
