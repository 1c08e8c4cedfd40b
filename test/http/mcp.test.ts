import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { lendFrom } from '../../protocol/lend.ts';
import { afterTest } from '../support/cleanup.ts';
import { openServer, OWNER_TOKEN, refusal, shareServer } from '../support/http.ts';
import { ROOT } from '../support/lab.ts';
import { IMAGES } from '../support/samples.ts';

const SUITE = join(ROOT, 'node_modules/@modelcontextprotocol/conformance/dist/index.js');
/** docs/http.md says why each of the others fails. */
const PASSING = `completion-complete dns-rebinding-protection json-schema-2020-12 logging-set-level ping
  prompts-get-simple prompts-get-with-args prompts-list resources-list server-initialize server-sse-multiple-streams
  tools-call-audio tools-call-embedded-resource tools-call-error tools-call-image tools-call-mixed-content
  tools-call-simple-text tools-call-with-logging tools-call-with-progress tools-list`.split(/\s+/);
const PICTURE = { name: 'dot.png', data: IMAGES.png.toString('base64') };
const SOUND = { name: 'beep.wav', mediaType: 'audio/wav', data: btoa('RIFF\x04\0\0\0WAVE') };
const NOTE = { name: 'a note.txt', data: btoa('A note.') };
const STEPS = ['Started', 'Halfway', 'Done'];
const ACCEPT = { accept: 'application/json, text/event-stream' };

async function connect(url, token, options) {
  const client = new Client({ name: 'tester', version: '1' }, options);
  const requestInit = { headers: { authorization: `Bearer ${token}` } };
  const transport = new StreamableHTTPClientTransport(new URL(url), { requestInit });
  await client.connect(transport);
  afterTest(() => client.close());
  return { client, transport };
}

/** Starts an edit, and resolves once it waits for the user. */
async function startEdit(client) {
  const { promise, resolve } = Promise.withResolvers();
  const onprogress = ({ message }) => message.startsWith('Waiting') && resolve();
  const result = client.callTool({ name: 'write_file', arguments: { path: 'b', content: 'b' } }, { onprogress });
  result.catch(() => {});
  await promise;
  return { result };
}

/** Lends tools to a new session. Each reports its `steps`, and answers with its `files`. */
async function lendFixtures({ lab, client, url }, fixtures) {
  const { id: sessionId } = await client.call('session/create', { workspace: lab.workspace });
  const lend = lendFrom(client, {
    async 'tool/call'({ call }) {
      const { steps = [], files, failed } = fixtures[call.name];
      for (const message of steps) await client.call('tool/progress', { callId: call.id, message });
      return { text: 'An answer.', files, failed };
    },
  });
  const tools = Object.entries(fixtures).map(([name, { inputSchema }]) => ({
    name,
    inputSchema,
    description: 'A fixture.',
    unasked: true,
  }));
  await lend({ sessionId, source: 'fixtures', tools });
  return `${url}/mcp?session=${sessionId}`;
}

describe('MCP over HTTP', () => {
  shareServer();

  it("serves both eras of the protocol, and even the owner's token approves nothing", async () => {
    const { lab, client: user, url } = await openServer({ files: { a: 'text' } });
    for (const versionNegotiation of [undefined, { mode: { pin: '2026-07-28' } }]) {
      const { client, transport } = await connect(`${url}/mcp?tools=read_file,write_file`, OWNER_TOKEN, {
        versionNegotiation,
      });
      assert.equal(Boolean(transport.sessionId), !versionNegotiation);
      assert.deepEqual((await client.listTools()).tools.map(({ name }) => name).toSorted(), [
        'read_file',
        'write_file',
      ]);
      assert.match((await client.callTool({ name: 'read_file', arguments: { path: 'a' } })).content[0].text, /text/);
      const { result } = await startEdit(client);
      const [wait] = (await user.call('wait/list', {})).items;
      await user.call('wait/answer', { waitId: wait.id, decision: 'deny' });
      assert.equal((await result).isError, true);
    }
    const { id } = await user.call('session/create', { workspace: lab.workspace });
    await user.call('session/update', { sessionId: id, mode: 'auto' });
    const { client } = await connect(`${url}/mcp?session=${id}`, OWNER_TOKEN);
    const { content } = await client.callTool({ name: 'write_file', arguments: { path: 'b', content: 'b' } });
    assert.match(content[0].text, /needs the approve scope/);
  });

  it('binds a session to its token, caps their number, and cancels its calls at DELETE', async () => {
    const { lab, client: user, url, send, tokenWith } = await openServer();
    const token = await tokenWith('run');
    const ping = (id, as = token) =>
      send('/mcp', {
        token: as,
        body: { jsonrpc: '2.0', id: 'p', method: 'ping' },
        headers: { ...ACCEPT, ...(id && { 'mcp-session-id': id }) },
      });
    const { client, transport } = await connect(`${url}/mcp`, token);
    const { sessionId } = transport;
    await startEdit(client);
    assert.equal(await refusal(await ping(sessionId, OWNER_TOKEN)), '404 not_found');
    assert.equal((await ping()).status, 400);

    const params = { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'a', version: '1' } };
    const initialize = (query = '') =>
      send(`/mcp${query}`, { token, body: { jsonrpc: '2.0', id: 1, method: 'initialize', params }, headers: ACCEPT });
    assert.equal(await refusal(await initialize(`?workspace=${lab.workspace}/gone`)), '404 not_found');
    const ids = [];
    while (ids.length < 64) {
      const response = await initialize();
      ids.push(response.headers.get('mcp-session-id'));
      await response.text();
    }
    const statuses = await Promise.all([sessionId, ids[0], ids[1]].map(async (id) => (await ping(id)).status));
    assert.deepEqual(statuses, [200, 404, 200]);

    // A session with an open stream is in use, so now none can give way.
    const listen = (id) => send('/mcp', { token, headers: { ...ACCEPT, 'mcp-session-id': id } });
    const streams = await Promise.all(ids.slice(1).map(listen));
    const refused = await initialize();
    assert.deepEqual([await refusal(refused), refused.headers.get('retry-after')], ['429 rate_limited', '60']);
    await Promise.all(streams.map(({ body }) => body.cancel()));

    assert.equal((await user.call('wait/list', {})).items.length, 1);
    await transport.terminateSession();
    assert.deepEqual((await user.call('wait/list', {})).items, []);
    assert.equal((await ping(sessionId)).status, 404);
  });

  it("passes on a lent tool's files, and its progress, also as logs of the level that was asked for", async () => {
    const url = await lendFixtures(await openServer(), { record: { steps: STEPS, files: [PICTURE, SOUND, NOTE] } });
    for (const pin of [undefined, '2026-07-28']) {
      const { client } = await connect(url, OWNER_TOKEN, { versionNegotiation: pin && { mode: { pin } } });
      const [logs, progress] = [[], []];
      client.setNotificationHandler('notifications/message', ({ params }) => logs.push(params));
      let content;
      for (const level of ['warning', 'info']) {
        if (!pin) await client.setLoggingLevel(level);
        const meta = pin && { _meta: { 'io.modelcontextprotocol/logLevel': level } };
        const onprogress = ({ message }) => STEPS.includes(message) && progress.push(message);
        ({ content } = await client.callTool({ name: 'record', ...meta }, { onprogress }));
      }
      assert.deepEqual(progress, [...STEPS, ...STEPS]);
      assert.deepEqual(
        logs,
        STEPS.map((data) => ({ level: 'info', logger: 'record', data })),
      );
      const { uri } = content.at(-1).resource;
      assert.match(uri, /^cairn:attachment\/\w+\/a%20note.txt$/);
      assert.deepEqual(content, [
        { type: 'text', text: 'An answer.' },
        { type: 'image', mimeType: 'image/png', data: PICTURE.data },
        { type: 'audio', mimeType: 'audio/wav', data: SOUND.data },
        { type: 'resource', resource: { uri, mimeType: 'text/plain', text: 'A note.' } },
      ]);
    }
  });

  it('offers commands and skills as prompts and memory as resources, unless tools are chosen', async () => {
    const files = {
      '.cairn/commands/review.md': '\uFEFF---\r\nargument-hint: FILE [focus]\r\n---\r\nReview $1 for $2.\r\n',
      '.cairn/skills/ship/SKILL.md': '---\nname: ship\ndescription: Ships.\n---\nShip $ARGUMENTS.',
    };
    const { lab, client: user, url } = await openServer({ files });
    await user.call('block/update', { workspace: lab.workspace, name: 'project', content: 'Use tabs.' });
    const { client } = await connect(`${url}/mcp`, OWNER_TOKEN);
    assert.deepEqual((await client.listPrompts()).prompts, [
      { name: 'review', description: 'Review $1 for $2.', arguments: [{ name: 'FILE' }, { name: 'focus' }] },
      { name: 'ship', description: 'Ships.', arguments: [{ name: 'arguments' }] },
    ]);
    const get = async (name, given) => (await client.getPrompt({ name, arguments: given })).messages[0].content.text;
    assert.equal(await get('review', { focus: `"it's" $1`, FILE: 'a b.js' }), `Review a b.js for "it's" $1.`);
    assert.match(await get('ship', { arguments: 'it now' }), /Ship it now\./);
    await assert.rejects(get('review', { file: 'a' }), { code: -32_602, message: /It takes: FILE, focus/ });
    await assert.rejects(get('compact'), { code: -32_602 });

    const { uri } = (await client.listResources()).resources.find(({ name }) => name === 'project');
    assert.deepEqual((await client.readResource({ uri })).contents, [
      { uri, mimeType: 'text/plain', text: 'Use tabs.' },
    ]);
    await assert.rejects(client.readResource({ uri: 'cairn:memory/none' }), /There is no resource/);
    const [{ uriTemplate }] = (await client.listResourceTemplates()).resourceTemplates;
    const ref = { type: 'ref/resource', uri: uriTemplate };
    const { completion } = await client.complete({ ref, argument: { name: 'name', value: 'pro' } });
    assert.deepEqual(completion.values, ['project']);

    const { client: narrow } = await connect(`${url}/mcp?tools=read_file`, OWNER_TOKEN);
    assert.deepEqual(Object.keys(narrow.getServerCapabilities()).toSorted(), ['logging', 'tools']);
  });

  it("passes the conformance suite's server scenarios, but for what it does not offer", async () => {
    const files = {
      '.cairn/commands/test_simple_prompt.md': 'A prompt.',
      '.cairn/commands/test_prompt_with_arguments.md': '---\nargument-hint: arg1 arg2\n---\nTake $1 and $2.',
    };
    const server = await openServer({ files });
    const { lab, client } = server;
    // The suite can send no token.
    await client.call('http/start', { noAuth: true, workspace: lab.workspace });
    const inputSchema = {
      $schema: 'https://json-schema.org/draft/2020-12/schema',
      type: 'object',
      $defs: { address: { type: 'object', properties: { street: { type: 'string' }, city: { type: 'string' } } } },
      properties: { name: { type: 'string' }, address: { $ref: '#/$defs/address' } },
      additionalProperties: false,
    };
    const url = await lendFixtures(server, {
      test_simple_text: {},
      test_reconnection: {},
      test_error_handling: { failed: true },
      test_image_content: { files: [PICTURE] },
      test_audio_content: { files: [SOUND] },
      test_embedded_resource: { files: [NOTE] },
      test_multiple_content_types: { files: [PICTURE, NOTE] },
      test_tool_with_logging: { steps: STEPS },
      test_tool_with_progress: { steps: STEPS },
      json_schema_2020_12_tool: { inputSchema },
    });

    const args = [SUITE, 'server', '--suite', 'all', '--url', url];
    const output = await new Promise((resolve) =>
      execFile(process.execPath, args, { cwd: lab.scratch }, (_, stdout) => resolve(stdout)),
    );
    const verdicts = [...output.matchAll(/^[✓✗] ([\w-]+): (\d+) passed, (\d+) failed/gm)];
    assert.equal(verdicts.length, 32);
    const passed = verdicts.filter(([, , passes, failures]) => passes !== '0' && failures === '0');
    assert.deepEqual(new Set(passed.map(([, name]) => name)), new Set(PASSING));
    assert.equal(verdicts.find(([, name]) => name === 'server-sse-polling')[3], '0');
  });
});
