import assert from 'node:assert/strict';
import { EventEmitter, once } from 'node:events';
import { rmSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { crc32 } from 'node:zlib';
import fc from 'fast-check';
import { StreamMessageReader } from 'vscode-jsonrpc/node';
import { stringify } from 'yaml';
import * as z from 'zod';
import { fromWire } from '../../protocol/errors.ts';
import { methods } from '../../protocol/methods.ts';
import { archiveOf } from '../support/archive.ts';
import { openLab, shareHost } from '../support/lab.ts';
import { rawSocket } from '../support/lsp.ts';
import { damagedBytes, damagedFile, damagedValue, forAll, oddValue, orRefusal } from '../support/malformed.ts';
import { MEMORIES, SESSION, WORKFLOW } from '../support/valid-files.ts';

const frame = (body) =>
  Buffer.concat([Buffer.from(`Content-Length: ${Buffer.byteLength(body)}\r\n\r\n`), Buffer.from(body)]);
const INITIALIZE = {
  jsonrpc: '2.0',
  id: 0,
  method: 'initialize',
  params: { capabilities: { workspace: { applyEdit: true } } },
};

/** It sends params exactly as given, which the libraries' clients do not. */
async function rawClient(lab) {
  const socket = await rawSocket(lab);
  const [heard, answers] = [[], new EventEmitter()];
  const reader = new StreamMessageReader(socket);
  reader.partialMessageTimeout = 0;
  socket.on('close', () => answers.eventNames().forEach((id) => answers.emit(id, { error: new Error('It hung up.') })));
  const send = (message) => socket.write(frame(JSON.stringify({ jsonrpc: '2.0', ...message })));
  reader.listen((message) => {
    const { id, method } = message;
    if (method && id !== undefined) send({ id, result: null });
    if (!method) heard.push(message);
    if (!method) answers.emit(JSON.stringify(id), message);
  });
  let count = 0;
  async function call(method, params, { cancels } = {}) {
    const id = `call ${++count}`;
    send({ id, method, params });
    if (cancels) send({ method: '$/cancelRequest', params: { id } });
    const [{ result, error }] = await once(answers, JSON.stringify(id));
    if (error) throw Object.assign(fromWire(error), { message: `${method}: ${error.message}` });
    return result;
  }
  await call('initialize', INITIALIZE.params);
  return { socket, heard, call };
}

/** A scripted model, so that nothing here has a server to reach. */
async function open() {
  const script = 'replies: [{calls: [{name: write_file, with: {path: b.txt, content: b}}]}]\nfinally: Done.';
  const flow = 'steps: [{id: first, assert: true}, {id: second, event: go}]';
  const files = { 'a.txt': 'a\n', 'script.yaml': script, '.cairn/workflows/first.yaml': flow };
  const lab = await openLab({ files });
  const configure = () => lab.configure({ model: 'scripted/script.yaml', providers: {} });
  configure();
  return { lab, client: lab.connect(), configure };
}

describe('malformed input to the host', () => {
  shareHost();

  it('in a frame gets a named error, and the connection goes on', async () => {
    const { lab } = await open();
    const { socket, heard, call } = await rawClient(lab);
    const textDocument = { uri: pathToFileURL(lab.path('a.txt')).href, languageId: 'text', version: 1, text: 'a\n' };
    const range = { start: { line: 0, character: 0 }, end: { line: 0, character: 1 } };
    const messages = [
      INITIALIZE,
      { id: 1, method: 'session/list', params: { limit: 1 } },
      { id: 1, result: {} },
      { id: 1, error: { code: 1, message: 'No.' } },
      { method: '$/cancelRequest', params: { id: 1 } },
      { method: '$/progress', params: { token: 1, value: {} } },
      { method: '$/setTrace', params: { value: 'off' } },
      { method: 'textDocument/didOpen', params: { textDocument } },
      { method: 'textDocument/didChange', params: { textDocument, contentChanges: [{ range, text: 'b' }] } },
      { method: 'textDocument/didClose', params: { textDocument } },
    ];
    const bodies = fc.oneof(...messages.map((message) => damagedFile({ jsonrpc: '2.0', ...message })));
    await forAll(bodies, 200, async (body) => {
      socket.write(frame(body));
      await call('host/status', {});
      for (const { error } of heard.splice(0)) if (error) await orRefusal(() => Promise.reject(fromWire(error)));
    });
  });

  it('in a header or a handshake harms no other client', async () => {
    const { lab, client } = await open();
    const { pid } = await client.call('host/status', {});
    const params = {
      ...INITIALIZE.params,
      workspaceFolders: [{ uri: lab.workspace }],
      initializationOptions: { protocol: 1 },
    };
    const starts = fc.oneof(
      damagedBytes(frame(JSON.stringify(INITIALIZE))),
      damagedValue(params).map((it) => frame(JSON.stringify({ ...INITIALIZE, params: it }))),
    );
    await forAll(starts, 40, async (bytes) => {
      const socket = await rawSocket(lab);
      const answer = Buffer.concat(await socket.end(bytes).toArray());
      assert.doesNotMatch(String(answer), /"code":"internal"|"code":-32603/);
    });
    assert.equal((await client.call('host/status', {})).pid, pid);
  });

  it('as a session is imported whole and can be used, or leaves nothing', async () => {
    const { lab, client } = await open();
    await forAll(damagedFile(SESSION), 40, async (file) => {
      const params = { workspace: lab.workspace, data: file.toString('base64') };
      const session = await orRefusal(() => client.call('session/import', params), 'invalid_params', 'too_large');
      const { items } = await client.call('session/list', { archived: 'include' });
      assert.equal(items.length, session ? 1 : 0);
      if (!session) return;
      const sessionId = session.id;
      for (const method of ['items', 'changes', 'context', 'previewRewind', 'artifacts'])
        await orRefusal(() => client.call(`session/${method}`, { sessionId, diffs: true }));
      await client.call('session/export', { sessionId, format: 'md' });
      await client.call('session/export', { sessionId, format: 'json' });
      await client.call('session/delete', { sessionId });
    });
  });

  it('as memories is imported whole, or not at all', async () => {
    const { lab, client } = await open();
    const archive = archiveOf(client, lab.workspace);
    const spell = (lines) =>
      [lines]
        .flat()
        .map((line) => JSON.stringify(line))
        .join('\n');
    let count = 0;
    await forAll(damagedFile(MEMORIES, spell), 60, async (file) => {
      const store = () => archive.call('import', { data: file.toString('base64') });
      count += (await orRefusal(store, 'invalid_params', 'too_large'))?.imported ?? 0;
      assert.equal((await archive.call('status')).count, count);
    });
    assert.ok(count > 0);
  });

  it('as a workflow is checked against tools and policy', async () => {
    const { lab, client } = await open();
    await forAll(damagedValue(WORKFLOW), 30, (workflow) =>
      client.call('workflow/check', { workspace: lab.workspace, source: stringify(workflow) }),
    );
  });
});

/** With params that fit, these would stop the host, start a program, open a port or reach a server. */
const ONLY_UNFIT = /^(host\/(stop|retire)|provider\/(test|save)|mcp\/lend|http\/start|plugin\/(install|upgrade))$/;
/** These answer only once something happens. */
const WAITING = /\/(watch|tail|wait|awaitLogin)$/;
/** These take away what the others' params name. */
const LAST = /\/(delete|forget|archive|revoke|cancel|stop|answer|end)$/;

/** Params that fit a JSON Schema, with the values of `known` wherever a key has its name. */
function fitting(schema, known, name) {
  const { anyOf = schema.oneOf, type, properties = {}, required = [], items = {}, minimum = 1 } = schema;
  if (schema.enum ?? 'const' in schema) return fc.constantFrom(...(schema.enum ?? [schema.const]));
  if (known[name] instanceof Object) return fc.constant(known[name]);
  if (anyOf) return fc.oneof(...anyOf.map((option) => fitting(option, known, name)));
  if (type === 'boolean') return fc.boolean();
  if (type === 'integer' || type === 'number') return fc.constant(Math.max(minimum, 1));
  if (type === 'array') return fitting(items, known, name).map((item) => [item]);
  if (type !== 'object') return fc.constant(type === 'null' ? null : (known[name] ?? 'first'));
  const fields = Object.entries(properties).map(([key, field]) => {
    const value = fitting(field, known, key);
    // With many optional keys at once, most calls would be refused for the same few reasons.
    return [
      key,
      required.includes(key) || key === 'workspace' ? value : fc.oneof(value, ...Array(2).fill(fc.constant())),
    ];
  });
  return fc.record(Object.fromEntries(fields)).map((value) => JSON.parse(JSON.stringify(value)));
}

describe('malformed params', function () {
  this.timeout(this.timeout() * 4);

  it('get a result or a named error from every method', async () => {
    const { lab, client, configure } = await open();
    const { workspace } = lab;
    async function waitingRun() {
      rmSync(lab.path('b.txt'), { force: true });
      const { sessionId, runId, stop } = await lab.start({}, client);
      const { wait } = await stop();
      return { sessionId, runId, waitId: wait.id, itemId: wait.itemIds[0], at: wait.itemIds[0] };
    }
    const ended = await waitingRun();
    await client.call('run/wait', await client.call('wait/answer', { waitId: ended.waitId, decision: 'approve' }));
    const definition = { name: 'first', task: { prompt: 'Look.' }, trigger: { kind: 'webhook' }, paused: true };
    const automation = await client.call('automation/create', { workspace, ...definition });
    const memory = await client.call('memory/add', { workspace, content: 'A fact.' });
    const flow = await client.call('workflow/run', { workspace, name: 'first' });
    const places = { workspace, folder: workspace, folders: workspace, file: `${workspace}/a.txt`, path: 'a.txt' };
    const ids = { ...ended, automationId: automation.id, id: memory.id };
    const choices = {
      model: 'scripted/script.yaml',
      tool: 'local:files/read_file',
      key: 'commands.allow',
      value: ['ls'],
      input: { path: 'a.txt' },
    };
    const times = {
      every: '1h',
      timeZone: 'UTC',
      expiresAt: '2999-01-01T00:00:00Z',
      time: '2027-01-31',
      expires: '1d',
    };
    const known = { ...places, ...ids, ...choices, ...times, url: lab.model.url, data: 'e30=' };
    const knownFor = async (name) => ({
      ...known,
      ...(/^(run|wait)\//.test(name) && (await waitingRun())),
      ...(name.startsWith('workflow/') && { runId: flow.runId, event: 'go', source: 'steps: [{assert: true}]' }),
      ...(name.startsWith('automation/') && { at: '09:00', days: 'mon' }),
      ...(name.startsWith('block/') && { name: 'project' }),
      ...(name === 'automation/deliver' && { secret: automation.secret, body: 'e30=' }),
    });

    const names = Object.keys(methods).toSorted((a, b) => LAST.test(a) - LAST.test(b));
    for (const name of names) {
      const { params: schema } = methods[name];
      const valid = fitting(z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any' }), await knownFor(name));
      let given = fc.oneof({ weight: 8, arbitrary: damagedValue(valid) }, valid, oddValue);
      if (ONLY_UNFIT.test(name)) given = given.filter((params) => !schema.safeParse(params ?? {}).success);
      const { socket, call } = await rawClient(lab);
      const check = (params) => orRefusal(() => call(name, params, { cancels: WAITING.test(name) }));
      await forAll(given, 5, check, crc32(name));
      socket.destroy();
      configure();
    }
  });
});
