// One valid sample of each kind of file, with as many of its keys as can be there at once.
import { readFileSync } from 'node:fs';

const SERVER = 'http://127.0.0.1:9/v1';

export const CONFIG = {
  model: 'local/coder',
  agent: 'reviewer',
  max_run_cost: 2.5,
  providers: {
    local: {
      type: 'openai-compatible',
      base_url: SERVER,
      api_key_env: 'LOCAL_KEY',
      provider_options: { seed: 1 },
      models: { coder: { model_id: 'qwen', context_window: 32_768, policy: 'mine', fallback_models: ['local/b'] } },
    },
  },
  policies: { mine: { temperature: 0.2, compaction: { threshold: 0.5 } } },
  tool_policy: { auto_approve: ['local:files/*'], disabled_tools: ['mcp:a/b'], max_tool_iterations: 9 },
  commands: { allow: ['npm test'], deny: ['git push'] },
  files: { encoding: 'windows-1252', secrets: ['*.vault'], extra_folders: [{ path: '~/notes', access: 'read' }] },
  hooks: { before_tool: [{ command: 'true', tools: 'edit_file', files: ['*.ts'] }] },
  mcp_servers: { a: { command: 'server', args: ['stdio', 1], env: { A: 'b' } } },
  media: { speech: 'local/tts', image: { target: 'local/draw', options: { n: 1 } } },
  memory: { blocks: [{ name: 'plans', size: 100 }], embedding_model: 'local/e', qdrant: { url: SERVER } },
  mail: { smtp: { host: 'localhost', from: 'a@example.com' }, recipients: ['@example.com'] },
  http: { port: 0, allowed_origins: [SERVER] },
  web: { allow: ['*.example.com'] },
};

export const AGENT = {
  name: 'reviewer',
  system_prompt: 'Review.',
  model: 'local/coder',
  tools: ['read_file', 'local:files/*'],
  tool_policy: { auto_approve: ['read_file'] },
  blocks: [{ name: 'standards', scope: 'project' }],
  memory: { extract_facts: true },
};

export const MCP_FILE = {
  inputs: [{ id: 'key', options: ['a', { value: 'b' }] }],
  servers: { a: { command: 'server', env: { KEY: '${input:key}' } }, b: { url: SERVER, oauth: { clientId: 'c' } } },
};

export const WORKFLOW = {
  name: 'notes',
  params: { since: { type: 'string', default: 'HEAD~10' }, count: { enum: [1, 2] } },
  steps: [
    { id: 'log', tool: 'local:shell/run_command', with: { command: 'git log "${params.since}.." | head' }, retry: 2 },
    {
      id: 'each',
      foreach: 'steps.log.output.lines().filter(it, it != "")',
      as: 'line',
      parallel: 2,
      when: 'index < params.count',
      steps: [
        { id: 'sum', prompt: 'Sum up ${line}', schema: { type: 'object', properties: { a: { type: 'string' } } } },
      ],
      on_error: [{ ask: 'Go on after ${error}?', options: ['yes', 'no'], timeout: '5m' }],
    },
    {
      parallel: [
        { event: 'go', retry: { times: 1, delay: '1s' } },
        { assert: true, message: 'No.' },
      ],
    },
  ],
  output: { all: '${steps.each.results}' },
};

export const MEMORIES = [
  { content: 'Deploys go out on Tuesdays', id: 'mem_0123456789abcdef', origin: 'user', agent: 'reviewer' },
  { content: 'The freeze ends in May', source: 'wiki', time: '31 Jan 2027 9:00 pm +01:00', expires: 32_000_000_000 },
  { content: 'Zoé', time: '2027-01-31T09:00:00Z', editedAt: '2027-01-31T09:00:00Z', sessionId: 's', itemId: 'e' },
];

export const SESSION = JSON.parse(readFileSync(new URL('../fixtures/v1/export.json', import.meta.url), 'utf8'));

const marked = (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`;

/** Ways in which people save a text. Each must be read as the text itself. */
export const SAVED_AS = {
  'UTF-8': (text) => Buffer.from(text),
  'a BOM': (text) => Buffer.from(`\uFEFF${text}`),
  CRLF: (text) => Buffer.from(text.replaceAll('\n', '\r\n')),
  'blank lines': (text) => Buffer.from(`\n \n${text.replace('\n', '\n\n')}\n\n`),
  'UTF-16LE': (text) => Buffer.from(marked(text), 'utf16le'),
  'UTF-16BE': (text) => Buffer.from(marked(text), 'utf16le').swap16(),
};

/** Nothing in these says what their encoding is, so each must be refused. */
export const SAVED_UNCLEARLY = {
  'Latin-1': (text) => Buffer.from(text, 'latin1'),
  'UTF-16 with no BOM': (text) => Buffer.from(text.replaceAll(/\P{ASCII}/gu, '?'), 'utf16le'),
};
