import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cairn } from '../support/cli.ts';
import { openLab, shareHost } from '../support/lab.ts';
import { startProviders } from '../support/providers/server.ts';

const compatible = 'openai-compatible';
const listing = (...data) => ({ '/v1/models': { data } });
const SERVERS = {
  router: [
    compatible,
    listing(
      {
        id: 'acme/big',
        context_length: 200_000,
        pricing: { prompt: '0.0000003', completion: '0.000015' },
        architecture: { input_modalities: ['text', 'image', 'file'] },
        supported_parameters: ['tools', 'reasoning'],
      },
      { id: 'auto', pricing: { prompt: '-1', completion: '-1' } },
    ),
  ],
  vllm: [compatible, listing({ id: 'coder', max_model_len: 16_384 }, { id: 'text-embedding' })],
  llama: [
    compatible,
    {
      ...listing({ id: 'small.gguf', owned_by: 'llamacpp', meta: { n_ctx_train: 131_072 } }),
      '/props': { default_generation_settings: { n_ctx: 8192 }, modalities: { vision: true } },
    },
  ],
  claude: [
    'anthropic',
    listing(
      { id: 'claude-sonnet-5' },
      { id: 'claude-next', max_input_tokens: 500_000, capabilities: { pdf_input: { supported: true } } },
    ),
  ],
  gemini: [
    'google',
    { '/v1/models': { models: [{ name: 'models/gemini-next', inputTokenLimit: 1_048_576, thinking: true }] } },
  ],
  ollama: [
    'ollama',
    {
      '/api/tags': { models: [{ name: 'qwen:latest' }] },
      '/api/show': { capabilities: ['tools'], model_info: { 'general.architecture': 'q', 'q.context_length': 4096 } },
    },
  ],
  broken: [compatible, {}],
};

async function labWithServers() {
  const providers = {};
  for (const [name, [type, pages]] of Object.entries(SERVERS)) {
    providers[name] = { type, base_url: (await startProviders([], pages)).url };
  }
  return openLab({ config: { model: 'ollama/qwen', providers } });
}

describe('cairn models', () => {
  shareHost();

  it('lists windows, prices and capabilities, and says what it assumed and could not ask', async () => {
    const lab = await labWithServers();
    const { status, stdout, stderr } = await cairn(lab, ['models']);
    assert.deepEqual(stdout.split('\n'), [
      'MODEL                      WINDOW  $/M IN  $/M OUT  CAPABILITIES',
      'ollama/qwen                 4,096       -        -  tools',
      'ollama/qwen:latest          4,096       -        -  tools',
      'router/acme/big           200,000    0.30    15.00  tools, images, pdfs, reasoning',
      'router/auto              *128,000       -        -  -',
      'vllm/coder                 16,384       -        -  -',
      'llama/small.gguf            8,192       -        -  images',
      'claude/claude-sonnet-5  1,000,000    2.00    10.00  tools, images, pdfs, reasoning',
      'claude/claude-next        500,000       -        -  pdfs',
      'gemini/gemini-next      1,048,576       -        -  reasoning',
      '',
    ]);
    assert.match(
      stderr,
      /^\* An unknown window is taken as 128,000 tokens.*\nCould not list the models of broken.*404/,
    );
    assert.equal(status, 0);

    const items = JSON.parse((await cairn(lab, ['models', '--json'])).stdout);
    assert.deepEqual(items[3], { id: 'router/auto', provider: 'router', contextWindow: 128_000, windowAssumed: true });
  });

  it('says how to add a provider when there is none', async () => {
    const lab = await openLab();
    writeFileSync(join(lab.home, 'config.yaml'), '');
    const { stdout, stderr } = await cairn(lab, ['models', '--json']);
    assert.equal(stdout, '[]\n');
    assert.match(stderr, /No provider is set up/);
  });
});
