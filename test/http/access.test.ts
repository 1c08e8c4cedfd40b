import assert from 'node:assert/strict';
import { once } from 'node:events';
import { request } from 'node:http';
import { WebSocket } from 'ws';
import { createRoutes } from '../../server/src/gateways/http/routes.ts';
import { afterTest } from '../support/cleanup.ts';
import { openServer, OWNER_TOKEN, refusal, shareServer, statusWith } from '../support/http.ts';
import { calls, shell, write } from '../support/model-server.ts';

const SCOPES = ['read', 'run', 'approve', 'admin'];
const PUBLIC = [
  'GET /health',
  'GET /v1/info',
  'GET /v1/tools',
  'GET /v1/tools/:id{.+}',
  'GET /shared/:token',
  'POST /auth/sign-in',
  'POST /v1/automations/:automationId/webhook',
  'GET /',
  ...['js', 'css', 'svg'].map((it) => `GET /dashboard.${it}`),
];

async function openSocket(url, token) {
  const socket = new WebSocket(`${url.replace('http', 'ws')}/rpc`, { headers: { authorization: `Bearer ${token}` } });
  afterTest(() => socket.terminate());
  await once(socket, 'open');
  async function call(method, params) {
    socket.send(JSON.stringify({ jsonrpc: '2.0', id: 1, method, params }));
    const { result, error } = JSON.parse((await once(socket, 'message'))[0]);
    return result ?? error.data.code;
  }
  return { socket, call };
}

describe('access over HTTP', () => {
  shareServer();

  it('is refused on every route with no token, a wrong one, or too narrow a scope', async () => {
    const { send, tokenWith } = await openServer({ config: { http: { requests_per_minute: 100_000 } } });
    const routes = createRoutes();
    const open = routes.filter(({ access }) => access === 'public').map(({ method, path }) => `${method} ${path}`);
    assert.deepEqual(open.toSorted(), PUBLIC.toSorted());
    const lacking = {};
    for (const scope of SCOPES.slice(1)) lacking[scope] = await tokenWith(...SCOPES.filter((it) => it !== scope));

    const unknown = { method: 'GET', path: '/no/such/route', access: 'read' };
    for (const { method, path, access } of [...routes.filter((it) => it.access !== 'public'), unknown]) {
      const answer = async (token) => refusal(await send(path.replaceAll(/:\w+(\{.*?\})?/g, 'x'), { method, token }));
      assert.equal(await answer(null), '401 unauthorized', path);
      assert.equal(await answer(`${OWNER_TOKEN}x`), '401 unauthorized', path);
      if (access !== 'read') assert.equal(await answer(lacking[access]), '403 forbidden', path);
    }
    assert.deepEqual(await (await send('/health', { token: null })).json(), { status: 'ok' });
    assert.equal((await (await send('/v1/info', { token: 'wrong' })).json()).signedIn, undefined);
  });

  it('lets a token run without approving, lending an environment, or showing the token to a command', async () => {
    const replies = [calls(write('a.txt', 'a')), calls(shell('echo "[$CAIRN_TOKEN]"')), 'Done.'];
    const { lab, send, tokenWith } = await openServer({ replies, config: { commands: { allow: ['echo'] } } });
    const token = await tokenWith('run');
    const rpc = (method, body, as = token) => send(`/rpc/${method}`, { body, token: as });
    const { id: sessionId } = await (await rpc('session/create', { workspace: lab.workspace })).json();
    assert.equal(
      await refusal(await rpc('run/start', { sessionId, prompt: 'Go.', approveAll: true })),
      '403 forbidden',
    );
    assert.equal(await refusal(await rpc('client/lend', { environment: { variables: {} } })), '403 forbidden');
    assert.equal(await refusal(await rpc('http/stop', {}, OWNER_TOKEN)), '403 forbidden');
    const run = await (await rpc('run/start', { sessionId, prompt: 'Go.' })).json();
    for (let stop; (stop = await (await rpc('run/wait', run)).json()).wait;)
      await rpc('wait/answer', { waitId: stop.wait.id, decision: 'approve' }, OWNER_TOKEN);
    assert.deepEqual([lab.read('a.txt'), lab.model.toolResults()[1]], ['a', '[]']);
  });

  it('holds a WebSocket to its scopes, and cuts it and open requests when the token is revoked', async () => {
    const { client, url, send } = await openServer();
    await assert.rejects(openSocket(url, 'wrong'), /401/);
    const { secret } = await client.call('token/create', { name: 'phone', scopes: ['read'] });
    const { socket, call } = await openSocket(url, secret);
    await call('initialize', { capabilities: {}, initializationOptions: { scopes: SCOPES } });
    assert.equal((await call('host/status', {})).signedInAs, 'phone');
    assert.equal(await call('token/list', {}), 'forbidden');

    const { cursor: after } = await (await send('/rpc/session/watch', { body: {}, token: secret })).json();
    const cut = send('/rpc/session/watch', { body: { after }, token: secret }).then(refusal, () => 'cut');
    await call('host/status', {});
    const headers = { authorization: `Bearer ${secret}`, expect: '100-continue' };
    const unfinished = request(`${url}/rpc/host/status`, { method: 'POST', headers, agent: false });
    await once(unfinished, 'continue');
    await Promise.all([
      once(socket, 'close'),
      once(unfinished, 'error'),
      client.call('token/revoke', { token: 'phone' }),
    ]);
    assert.match(await cut, /^(cut|401 unauthorized)$/);
    assert.equal(await refusal(await send('/rpc/host/status', { body: {}, token: secret })), '401 unauthorized');
  });

  it('checks Host and Origin, and follows config as it changes', async () => {
    const { lab, url, send } = await openServer();
    const health = (headers) => statusWith(`${url}/health`, headers);
    const strange = [{ host: 'desk.test' }, { origin: 'http://app.test' }, { origin: 'https://cairn.test' }];
    const from = (mode, dest) => ({ 'sec-fetch-site': 'cross-site', 'sec-fetch-mode': mode, 'sec-fetch-dest': dest });
    assert.equal(await health(from('navigate', 'document')), 200);
    const never = [
      from('no-cors', 'image'),
      from('navigate', 'iframe'),
      { origin: 'null' },
      { origin: 'http://127.0.0.1:1' },
      { host: 'localhost.evil.test' },
    ];
    for (const headers of [...strange, ...never]) assert.equal(await health(headers), 403, JSON.stringify(headers));
    for (const headers of [{ host: 'localhost:9' }, { origin: url }, { connection: 'Upgrade', upgrade: 'h2c' }])
      assert.equal(await health(headers), 200, JSON.stringify(headers));

    const http = { allowed_hosts: ['Desk.test'], allowed_origins: ['http://app.test/'] };
    lab.configure({ http: { ...http, public_url: 'https://cairn.test' } });
    for (const headers of strange) assert.equal(await health(headers), 200, JSON.stringify(headers));
    for (const headers of never) assert.equal(await health(headers), 403, JSON.stringify(headers));
    const { headers } = await send('/rpc/host/status', { method: 'OPTIONS', token: null, headers: strange[1] });
    assert.equal(headers.get('access-control-allow-origin'), 'http://app.test');
    assert.equal(headers.get('access-control-allow-credentials'), null);
  });

  it('limits the rate of each token by itself', async () => {
    const { send, tokenWith } = await openServer({ config: { http: { requests_per_minute: 2 } } });
    for (const token of [null, null, OWNER_TOKEN, OWNER_TOKEN]) assert.ok((await send('/health', { token })).ok);
    const response = await send('/health');
    assert.equal(await refusal(response), '429 rate_limited');
    assert.match(response.headers.get('retry-after'), /^([1-9]|[12]\d|30)$/);
    assert.ok((await send('/health', { token: await tokenWith('read') })).ok);
  });

  it("counts a WebSocket's calls towards the same rate, but for its reads", async () => {
    const { lab, url, send } = await openServer({ config: { http: { requests_per_minute: 2 } } });
    const { call } = await openSocket(url, OWNER_TOKEN);
    const { workspace } = lab;
    await call('initialize', {});
    assert.equal((await call('session/create', { workspace })).workspace, workspace);
    assert.equal(await call('session/create', { workspace }), 'rate_limited');
    assert.equal((await call('session/list', {})).items.length, 1);
    assert.equal(await refusal(await send('/health')), '429 rate_limited');
  });

  it('names the cause of a bad request, and no path', async () => {
    const { lab, client, url, send } = await openServer({ files: { 'Jo Doe/my app/a.txt': '' } });
    for (const [path, body, expected] of [
      ['/rpc/session/get', '{"sessionId":', '400 invalid_request'],
      ['/rpc/session/get', '[]', '422 invalid_params'],
      ['/rpc/session/get', { sessionId: 1 }, '422 invalid_params'],
      ['/rpc/session/get', '\uFEFF{"sessionId": "s_1"}\r\n', '404 not_found'],
      ['/rpc/session/gett', {}, '404 unknown_method'],
      ['/rpc/session/get', `{"a":${'['.repeat(100_000)}${']'.repeat(100_000)}}`, '413 too_large'],
    ])
      assert.equal(await refusal(await send(path, { body })), expected, JSON.stringify(body).slice(0, 40));
    const huge = { authorization: `Bearer ${OWNER_TOKEN}`, 'content-length': 65 * 1024 * 1024 };
    assert.equal(await statusWith(`${url}/rpc/session/import`, huge, 'POST'), 413);

    const messageOf = async (body) => (await (await send('/rpc/tool/list', { body })).json()).error.message;
    assert.match(await messageOf({ workspace: `${lab.workspace}/gone` }), /^…\/gone is not a folder/);
    const workspace = `${lab.workspace}/Jo%20Doe/my%20app`;
    await client.call('http/start', { workspace });
    assert.match(await messageOf({ workspace: `${workspace}/gone` }), /^…\/gone is not a folder/);
    lab.configure({ modle: 1 });
    assert.match(await messageOf({}), /^\$CAIRN_HOME\/config\.yaml:\d+/);
  });
});
