// Each provider type through the real host, against a mock that other people wrote.
import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { LLMock } from '@copilotkit/aimock';
import { afterTest } from '../support/cleanup.ts';
import { openLab, shareHost } from '../support/lab.ts';
import { call, calls, chunk, DONE, shell } from '../support/model-server.ts';
import { serve } from '../support/ask.ts';

const KEY = 'the-right-key';
const PATHS = { 'openai-compatible': '/v1', openai: '/v1', anthropic: '', google: '', ollama: '' };

async function labFor(type, key) {
  const mock = new LLMock({ host: '127.0.0.1', port: 0, chunkSize: 4, auth: { apiKeys: [KEY] } });
  const usage = {
    prompt_tokens: 70,
    completion_tokens: 7,
    input_tokens: 70,
    output_tokens: 7,
    promptTokenCount: 70,
    candidatesTokenCount: 7,
  };
  const hasResult = ({ messages }) =>
    messages.some(({ role, content }) => role === 'tool' && content.includes('alpha-41'));
  mock.on({ predicate: hasResult }, { content: 'The file says alpha.', usage });
  mock.on({ userMessage: 'Go.' }, { toolCalls: [{ name: 'read_file', arguments: '{"path":"a.txt"}' }], usage });
  await mock.start();
  afterTest(() => mock.stop());
  const providers = { mock: { type, base_url: mock.url + PATHS[type], api_key_env: 'MOCK_KEY' } };
  const lab = await openLab({ files: { 'a.txt': 'alpha-41\n' }, config: { model: 'mock/m', providers } });
  lab.variables.MOCK_KEY = key;
  return lab;
}

describe('a provider', () => {
  shareHost();

  for (const type of Object.keys(PATHS)) {
    it(`of type ${type} calls a tool, gets its result, answers and counts tokens`, async () => {
      const { outcome, text, usage, error } = await (await labFor(type, KEY)).run();
      assert.deepEqual(
        { outcome, text, error },
        { outcome: 'completed', text: 'The file says alpha.', error: undefined },
      );
      // The mock's Ollama counts nothing.
      if (type === 'ollama') assert.equal(usage.estimated, true);
      else assert.deepEqual([usage.inputTokens, usage.outputTokens], [140, 14]);
    });

    it(`of type ${type} says how to replace a refused key`, async () => {
      const { error } = await (await labFor(type, 'the-wrong-key')).run();
      assert.equal(error.code, 'key_refused');
      assert.match(error.message, /Set MOCK_KEY/);
    });
  }
});

describe("a model's call", () => {
  shareHost();

  it('runs with {} when its arguments are blank', async () => {
    const lab = await openLab({ files: { 'a.txt': '' }, replies: [calls(call('list_files', '')), 'Done.'] });
    await lab.run();
    assert.match(lab.model.toolResults()[0], /a\.txt/);
  });

  it('does not run when the output limit cut it, and the model is told', async () => {
    const half = { index: 0, id: 'x', function: { name: 'write_file', arguments: '{"path":"a.txt","content":"ha' } };
    const lab = await openLab({ replies: [{ raw: [chunk({ tool_calls: [half] }, 'length'), DONE] }, 'Done.'] });
    await lab.run({ approveAll: true });
    assert.match(lab.model.toolResults()[0], /output limit/);
    assert.throws(() => lab.read('a.txt'), { code: 'ENOENT' });
  });

  it('has a long result cut between whole characters', async () => {
    const files = { even: '😀'.repeat(60_000), odd: `x${'😀'.repeat(60_000)}x` };
    const lab = await openLab({ files, replies: [calls(shell('cat even'), shell('cat odd')), 'Done.'] });
    await lab.run({ approveAll: true });
    const faults = lab.model.toolResults().map((text) => [/left out/.test(text), /[\uFFFD\p{Cs}]/u.test(text)]);
    assert.deepEqual(faults, [
      [true, false],
      [true, false],
    ]);
  });
});

describe('a scripted provider', () => {
  it('goes on after the host is killed', async () => {
    const script =
      'replies:\n- calls: [{name: write_file, with: {path: b.txt, content: hi}}]\n- {expect: b.txt, text: Done.}';
    const lab = await openLab({ files: { 's.yaml': script } });
    const { wait, runId } = await lab.run({ model: 'scripted/s.yaml' });
    await lab.killHost();
    const client = lab.connect();
    await client.call('wait/answer', { waitId: wait.id, decision: 'approve' });
    assert.deepEqual([(await client.call('run/wait', { runId })).text, lab.read('b.txt')], ['Done.', 'hi']);
  });
});

describe('model set-up', () => {
  shareHost();

  it('lists the default, virtual and offered models, and the providers that could not be asked', async () => {
    const [lab, down] = [await openLab(), await serve()];
    down.close();
    const price = { input: 1, output: 2 };
    const models = { coder: { model_id: 'mock', context_window: 9000, price } };
    const type = 'openai-compatible';
    lab.configure({
      model: 'local/unlisted',
      providers: { local: { type, base_url: lab.model.url, models }, down: { type, base_url: down.url } },
    });
    const { items, problems } = await lab.connect().call('model/list', {});
    assert.deepEqual(items, [
      { id: 'local/unlisted', provider: 'local', unlisted: {} },
      { id: 'local/coder', provider: 'local', contextWindow: 9000, price },
      { id: 'local/mock', provider: 'local' },
      { id: 'local/other', provider: 'local' },
    ]);
    assert.deepEqual(
      problems.map(({ provider, code }) => [provider, code]),
      [['down', 'model_failed']],
    );
  });

  it('goes from no model, through a test call, to a saved provider with no key in config', async () => {
    const lab = await openLab({ replies: ['OK'] });
    const path = join(lab.home, 'config.yaml');
    writeFileSync(path, '# Mine\n');
    const client = lab.connect();
    assert.deepEqual(await client.call('model/current', {}), {});
    const { name, type, keyVariable } = (await client.call('provider/presets', {})).items.at(-1);
    const provider = { name, type, keyVariable, baseUrl: lab.model.url };
    assert.deepEqual(await client.call('provider/test', { provider, key: KEY }), { models: ['mock', 'other'] });
    await client.call('provider/test', { provider, key: KEY, model: 'mock' });
    assert.equal(lab.model.requests[0].headers.authorization, `Bearer ${KEY}`);
    await client.call('provider/save', { provider, model: 'mock' });
    assert.deepEqual(await client.call('model/current', {}), { model: 'custom/mock' });
    assert.equal(
      readFileSync(path, 'utf8'),
      `# Mine\n\nmodel: custom/mock\nproviders:\n  custom:\n    type: ${type}\n    base_url: ${lab.model.url}\n    api_key_env: ${keyVariable}\n`,
    );
  });

  it('names the key variable that is set already, and never its value', async () => {
    const lab = await openLab({ variables: { GOOGLE_API_KEY: KEY } });
    const { items } = await lab.connect().call('provider/presets', {});
    assert.deepEqual(
      items.filter(({ hasKey }) => hasKey).map(({ keyVariable }) => keyVariable),
      ['GOOGLE_API_KEY'],
    );
    assert.ok(!JSON.stringify(items).includes(KEY));
  });
});
