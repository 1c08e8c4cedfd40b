import assert from 'node:assert/strict';
import { once } from 'node:events';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { CancellationTokenSource, StreamMessageReader } from 'vscode-jsonrpc/node';
import { methods } from '../../protocol/methods.ts';
import { openLab, shareHost } from '../support/lab.ts';
import { lspClient, rawSocket } from '../support/lsp.ts';
import { calls, gate, write } from '../support/model-server.ts';

const frame = (body) => `Content-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}`;
const request = (method, params) => frame(JSON.stringify({ jsonrpc: '2.0', id: 1, method, params }));

describe('a bad frame gets an error, and harms nobody else', () => {
  shareHost();

  async function check(bytes, expected) {
    const lab = await openLab();
    const other = await lspClient(lab);
    const socket = await rawSocket(lab);
    const answer = new Promise((resolve) => new StreamMessageReader(socket).listen(resolve));
    socket.write(bytes);
    const { error } = await answer;
    assert.deepEqual([error.code, error.data.code], expected);
    assert.equal((await other.call('host/status', {})).protocol, 1);
  }

  it('broken JSON', () => check(frame('{"jsonrpc": '), [-32700, 'invalid_request']));
  it('an empty body', () => check(frame(''), [-32700, 'invalid_request']));
  it('null', () => check(frame('null'), [-32600, 'invalid_request']));
  it('a batch', () => check(frame('[]'), [-32600, 'invalid_request']));
  it('no length', () => check('GET / HTTP/1.1\r\nHost: x\r\n\r\n', [-32600, 'invalid_request']));
  it('a negative length', () => check('Content-Length: -5\r\n\r\n', [-32600, 'invalid_request']));
  it('no header', () => check('{"jsonrpc":"2.0","id":1,"method":"initialize"}\n', [-32600, 'invalid_request']));
  it('a header without end', () => check('x'.repeat(100_000), [-32600, 'invalid_request']));
  it('a huge length', () => check('Content-Length: 99999999999\r\n\r\n', [-32803, 'too_large']));
  it('a request before initialize', () => check(request('host/status', {}), [-32002, 'not_initialized']));
  it('another major version', () =>
    check(request('initialize', { initializationOptions: { protocol: 2 } }), [-32803, 'protocol_mismatch']));
  it('initialize with wrong params', () =>
    check(request('initialize', { initializationOptions: 5 }), [-32602, 'invalid_params']));
});

describe('the protocol', () => {
  shareHost();

  it('serves the smallest client, and its answers fit the method table', async () => {
    const lab = await openLab({ replies: [calls(write('f', 'theirs\n')), 'Done.'] });
    const { connection, initialized, ...client } = await lspClient(lab);
    assert.equal(initialized.serverInfo.name, 'cairn');
    const notifications = [];
    connection.onNotification('session/patch', (params) => void notifications.push(params));
    async function call(method, params) {
      const result = await client.call(method, params);
      assert.deepEqual(methods[method].result.parse(result), result);
      return result;
    }

    const { id: sessionId } = await call('session/create', { workspace: lab.workspace });
    await call('session/subscribe', { sessionId });
    const { runId } = await call('run/start', { sessionId, prompt: 'Go.' });
    const { wait } = await call('run/wait', { runId });
    await call('wait/answer', { waitId: wait.id, decision: 'approve', content: 'mine\n' });
    assert.equal((await call('run/wait', { runId })).outcome, 'completed');
    assert.equal(lab.read('f'), 'mine\n');
    assert.equal(notifications.at(-1).cursor, (await call('session/subscribe', { sessionId })).cursor);
  });

  it('states its capabilities, in the handshake and on request', async () => {
    const { initialized, call } = await lspClient(await openLab(), {}, { scopes: ['read'] });
    const given = await call('host/capabilities', {});
    assert.deepEqual(initialized.capabilities.experimental.cairn, given);
    assert.deepEqual(
      [given.scopes, Object.keys(given.methods), given.methods['session/continue']],
      [['read'], Object.keys(methods), ['commandId', 'sessionId', 'model']],
    );
  });

  it('names the cause of a bad request, and the connection goes on', async () => {
    const lab = await openLab();
    const client = lab.connect();
    const cases = [
      ['session/creat', {}, 'unknown_method', /Did you mean "session\/create"/],
      ['constructor', {}, 'unknown_method', /no method/],
      ['session/create', { workspace: 5 }, 'invalid_params', /workspace/],
      ['session/create', { workspace: 'file:///no/such/folder' }, 'not_found', /not a folder/],
      ['session/create', { workspace: 'file:///a%2Fb' }, 'invalid_params', /URI/],
      ['run/start', { sessionId: 'x', prompt: ' ' }, 'invalid_params', /prompt: must not be blank/],
      ['run/start', { sessionId: 'x', prompt: 'Go.' }, 'not_found', /no session "x"/],
      ['tool/execute', { input: JSON.parse('['.repeat(200) + ']'.repeat(200)) }, 'too_large', /over 200 levels/],
      ['run/wait', { runId: 'x' }, 'not_found', /no run/],
      ['wait/answer', { waitId: 'x', decision: 'yes' }, 'invalid_params', /decision.*approve/],
    ];
    for (const [method, params, code, message] of cases)
      await assert.rejects(client.request(method, params), { code, message });
  });

  it('reads frames that arrive a byte at a time, or many at once', async () => {
    const socket = await rawSocket(await openLab());
    const answers = [];
    const all = gate();
    new StreamMessageReader(socket).listen((message) => answers.push(message) === 3 && all.open());
    for (const byte of Buffer.from(request('initialize', { clientInfo: { name: 'é😀' } }))) {
      await new Promise((resolve) => socket.write(Buffer.of(byte), resolve));
    }
    socket.write(
      request('host/status').replace('"id":1', '"id":2') + request('host/status').replace('"id":1', '"id":3'),
    );
    await all;
    assert.deepEqual(
      answers.map(({ id, error }) => [id, error]),
      [
        [1, undefined],
        [2, undefined],
        [3, undefined],
      ],
    );
  });

  it('cancels a request, not the run that it waits for', async () => {
    const held = gate();
    const lab = await openLab({ replies: [{ text: [held, 'Done.'] }] });
    const client = await lspClient(lab);
    const { runId, stop } = await lab.start({}, client);
    const source = new CancellationTokenSource();
    const waiting = client.connection.sendRequest('run/wait', { runId }, source.token);
    source.cancel();
    await assert.rejects(waiting, { code: -32800 });
    held.open();
    assert.equal((await stop()).text, 'Done.');
  });

  it("outlives a client's shutdown and exit", async () => {
    const lab = await openLab();
    const [leaving, staying] = [await lspClient(lab), await lspClient(lab)];
    await leaving.connection.sendRequest('shutdown');
    await assert.rejects(leaving.connection.sendRequest('session/list', {}), { code: -32600 });
    await leaving.connection.sendNotification('exit');
    await once(leaving.socket, 'close');
    assert.equal((await staying.call('session/list', {})).items.length, 0);
  });

  it('pages sessions, and finds them by name and through a link', async () => {
    const lab = await openLab();
    const client = lab.connect();
    symlinkSync(lab.folder, join(lab.scratch, 'link'));
    const workspace = pathToFileURL(join(lab.scratch, 'link')).href;
    const ids = [];
    for (const name of ['a', 'b', 'c', 'a'])
      ids.push((await client.call('session/create', { workspace: lab.workspace, name })).id);
    const first = await client.call('session/list', { workspace, limit: 2 });
    const second = await client.call('session/list', { workspace, limit: 2, cursor: first.next });
    assert.deepEqual(
      [...first.items, ...second.items].map(({ id }) => id),
      ids.slice(0, 3).toReversed(),
    );
    assert.equal(second.next, undefined);
    assert.equal((await client.call('session/get', { workspace, sessionId: 'a' })).id, ids[3]);
  });
});
