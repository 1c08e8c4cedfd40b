import assert from 'node:assert/strict';
import { withDefaults } from '../../server/src/config/schema.ts';
import { checkPolicy, chooseModel, keyVariables } from '../../server/src/models/open.ts';
import { assistant, open, openServed, result, serve, user } from '../support/ask.ts';

const choose = (variables, layer, requested) => chooseModel(withDefaults(layer), { variables }, requested);
const play = (script) => open({ model: 'scripted/ci/s.yaml', files: { 'ci/s.yaml': script } });

async function checkKey(options, expected) {
  const { ask, requests } = await openServed(['Hi'], options);
  await ask();
  assert.equal(requests[0].headers.authorization, expected);
}

async function checkWindow({ trained = 131_072, parameters, context_window, prompt = 'Go.' }, window, notice) {
  const shown = { parameters, model_info: { 'general.architecture': 'qwen3', 'qwen3.context_length': trained } };
  const line = { raw: ['{"message":{"content":"Hi"},"done":true}'] };
  const provider = { type: 'ollama', models: { mock: { context_window } } };
  const { ask, requests, heard } = await openServed([{ raw: [JSON.stringify(shown)] }, line, line], { provider });
  await ask([user(prompt)]);
  await ask([user(prompt)]);
  assert.equal(requests[2].options.num_ctx, window);
  assert.deepEqual(
    heard.notices.map((text) => text.includes(notice)),
    notice ? [true] : [],
  );
}

describe('choosing a model', () => {
  it("takes the requested one, then config's, then one for the first usual key", () => {
    const variables = { OPENAI_API_KEY: ' ', GOOGLE_API_KEY: 'k', OPENROUTER_API_KEY: 'k' };
    assert.equal(choose(variables, { model: 'ollama/a' }, 'ollama/b'), 'ollama/b');
    assert.equal(choose(variables, { model: 'ollama/a' }), 'ollama/a');
    assert.match(choose(variables), /^google\/gemini/);
  });

  for (const [requested, message] of [
    [undefined, /No model is chosen. Set OPENAI_API_KEY/],
    ['antropic/x', /Did you mean "anthropic"\?/],
    ['constructor/x', /No provider is named "constructor"/],
    ['coder', /Did you mean "local\/coder"\?/],
  ]) {
    it(`says what to do about ${requested ?? 'none'}`, () => {
      const providers = { local: { type: 'ollama', models: { coder: {} } } };
      assert.throws(() => choose({}, { providers }, requested), { code: 'model_not_configured', message });
    });
  }

  it('names the config file in CAIRN_HOME', () =>
    assert.throws(() => choose({ CAIRN_HOME: '/srv/cairn' }), { message: /in .srv.cairn.config\.yaml/ }));

  it('suggests a policy', () =>
    assert.throws(() => checkPolicy(withDefaults(), 'presise'), { code: 'invalid_params', message: /"precise"\?/ }));

  it("merges the provider's settings, the model's policy, the model's own and the request's policy", async () => {
    const models = { mock: { model_id: 'real', policy: 'mine', top_k: 3, max_tokens: 3 } };
    const policies = { mine: { top_p: 0.2, top_k: 2, max_tokens: 2 }, asked: { max_tokens: 4, format: 'json' } };
    const provider = { temperature: 1, top_p: 0.1, top_k: 1, max_tokens: 1, models };
    const { ask, requests } = await openServed(['{}'], { provider, policies, policy: 'asked' });
    await ask();
    const [{ model, temperature, top_p, top_k, max_tokens, response_format }] = requests;
    assert.deepEqual(
      [model, temperature, top_p, top_k, max_tokens, response_format.type],
      ['real', 1, 0.2, 3, 4, 'json_object'],
    );
  });
});

describe("a provider's key", () => {
  const named = { api_key_env: 'MINE' };
  it('comes from the variable that config names', () =>
    checkKey({ provider: named, variables: { MINE: 'a\n' } }, 'Bearer a'));
  it('comes first from the keys that the editor lends', () =>
    checkKey({ provider: named, variables: { MINE: 'a' }, keys: { MINE: 'b' } }, 'Bearer b'));
  it('comes from a command', () => checkKey({ provider: { api_key_command: 'echo c' } }, 'Bearer c'));

  for (const type of ['openai-compatible', 'openai', 'anthropic', 'google']) {
    it(`is not a usual one, for ${type} at a URL of its own`, async () => {
      const variables = Object.fromEntries(keyVariables(withDefaults()).map((name) => [name, 'usual-secret']));
      const { ask, requests } = await openServed([{ status: 401, raw: [] }], { provider: { type }, variables });
      await assert.rejects(ask(), { code: 'key_refused' });
      assert.doesNotMatch(JSON.stringify(requests[0].headers), /usual-secret/);
    });
  }

  it('goes with OPENAI_BASE_URL when the same environment sets both', async () => {
    const server = await serve('Hi');
    await (await open({ model: 'openai/x', variables: { OPENAI_BASE_URL: server.url, OPENAI_API_KEY: 'k' } })).ask();
    assert.equal(server.requests[0].headers.authorization, 'Bearer k');
  });

  it('is asked for by name when missing', () =>
    assert.rejects(openServed([], { provider: named }), { code: 'key_missing', message: /Set MINE/ }));

  it("is not quoted from a failed command's output", () =>
    assert.rejects(openServed([], { provider: { api_key_command: 'echo secret && exit 3' } }), {
      code: 'key_missing',
      message: 'providers.local.api_key_command failed (3). Try it in a terminal.',
    }));

  it('is not quoted from the server', async () => {
    const echo = { status: 401, raw: ['{"error":"Bad key hunter2"}'] };
    const { ask } = await openServed([echo], { provider: named, variables: { MINE: 'hunter2' } });
    await assert.rejects(ask(), { code: 'key_refused', message: /Bad key \[key\]\. Set MINE/ });
  });

  it("is among the variables that commands don't get", () =>
    assert.ok(keyVariables(withDefaults({ providers: { a: named } })).includes('MINE')));
});

describe("the run's proxy", () => {
  for (const [NO_PROXY, expected] of [
    ['intranet', 'proxy'],
    ['127.0.0.1', 'direct'],
    [undefined, 'direct'],
  ]) {
    it(`with NO_PROXY=${NO_PROXY ?? ''}, a call to loopback goes ${expected}`, async () => {
      const proxy = await serve('proxy');
      const { ask } = await openServed(['direct'], { variables: { http_proxy: new URL(proxy.url).host, NO_PROXY } });
      assert.equal((await ask()).parts[0].text, expected);
    });
  }
});

describe("Ollama's window", () => {
  it('is set, in place of the small default', () => checkWindow({}, 32_768));
  it("is the Modelfile's", () => checkWindow({ parameters: 'top_k 20\nnum_ctx   65536' }, 65_536));
  it("is config's", () => checkWindow({ parameters: 'num_ctx 65536', context_window: 20_000 }, 20_000));
  it('gets one warning when the model has a small one', () => checkWindow({ trained: 4096 }, 4096, 'small for coding'));
  it('gets one warning when outgrown', () => checkWindow({ prompt: 'word '.repeat(30_000) }, 32_768, 'outgrown'));
});

describe('a script', () => {
  const script = `replies:
  - { reasoning: Look first., text: I will read., calls: [{ name: read_file, with: { path: a } }] }
  - expect: alpha
    text: Done.
`;

  it('streams word by word, and goes on from the history alone', async () => {
    const { ask, heard } = await play(script);
    const reply = await ask();
    assert.deepEqual(
      [heard.reasoning, heard.text, heard.calls],
      [['Look ', 'first.'], ['I ', 'will ', 'read.'], [[0, 'read_file', '{"path":"a"}']]],
    );
    const next = await (await play(script)).ask([user('Go.'), assistant(reply), result('alpha')]);
    assert.deepEqual(next.parts, [{ type: 'text', text: 'Done.' }]);
  });

  it('fails at the line of an unmet expectation', async () => {
    const { ask } = await play(script);
    await assert.rejects(ask([user('alpha'), assistant(await ask()), result('beta')]), {
      code: 'model_failed',
      message: /s.yaml:3: expected "alpha", but got "beta"/,
    });
  });

  it('fails past its end, unless it has a last word', async () => {
    await assert.rejects((await play('replies: []')).ask(), { code: 'model_failed', message: /no reply number 1/ });
    assert.equal((await (await play('replies: []\nfinally: Bye.')).ask()).parts[0].text, 'Bye.');
  });

  it('has its mistakes reported by line', () =>
    assert.rejects(play('replies:\n  - calls:\n      - name: a\n        wiht: {}'), {
      code: 'config_invalid',
      message: /s.yaml:4: unknown key "wiht". Did you mean "with"\?/,
    }));
});
