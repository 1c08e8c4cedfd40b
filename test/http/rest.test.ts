import assert from 'node:assert/strict';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { Validator } from '@seriousme/openapi-schema-validator';
import Ajv from 'ajv/dist/2020.js';
import { methods } from '../../protocol/methods.ts';
import { eventsOf, openServer, refusal, shareServer } from '../support/http.ts';
import { calls, write } from '../support/model-server.ts';
import { writeFiles } from '../support/scratch.ts';

async function chat(send, id, body) {
  const events = await Array.fromAsync(eventsOf((await send(`/v1/sessions/${id}/chat`, { body })).body));
  assert.deepEqual([events[0].event, events.at(-1).event], ['snapshot', 'result']);
  return events.at(-1).data;
}

describe('the REST routes', () => {
  shareServer();

  it('take a session from its creation to its deletion, with answers that fit a valid OpenAPI document', async () => {
    const { lab, send } = await openServer({ replies: [calls(write('a.txt', 'a')), 'Done.'] });
    const api = await (await send('/openapi.json')).json();
    const validator = new Validator();
    assert.deepEqual(await validator.validate(structuredClone(api)), { valid: true });
    assert.deepEqual(
      Object.keys(methods).filter((name) => !api.paths[`/rpc/${name}`]?.post),
      [],
    );
    const ids = Object.values(api.paths).flatMap((path) => Object.values(path).map((it) => it.operationId));
    assert.equal(new Set(ids).size, ids.length);

    const ajv = new Ajv({ strict: false, validateFormats: false }).addSchema(api, 'api');
    async function json(template, value, { query = '', ...options } = {}) {
      const response = await send(template.replace(/\{\w+\}/, value) + query, options);
      const { responses } = api.paths[template][options.method?.toLowerCase() ?? (options.body ? 'post' : 'get')];
      const answer = await response.json();
      assert.ok(responses[response.status], JSON.stringify(answer));
      const { $ref } = responses[response.status].content['application/json'].schema;
      assert.ok(ajv.validate(`api${$ref}`, answer), ajv.errorsText());
      return answer;
    }

    const one = '/v1/sessions/{sessionId}';
    const { id, workspace } = await json('/v1/sessions', '', { body: {} });
    assert.equal(workspace, lab.workspace);
    assert.equal((await json(one, id)).id, id);
    assert.equal((await json(`${one}/artifacts`, id)).total, 0);
    const { wait, runId } = await chat(send, id, {
      prompt: 'Go.',
      attachments: [{ name: 'n.txt', data: btoa('note') }],
    });
    assert.equal((await json('/v1/waits')).items[0].id, wait.id);
    assert.equal((await json('/v1/waits/{waitId}/preview', wait.id)).after, 'a');
    await json('/v1/waits/{waitId}/answer', wait.id, { body: { decision: 'approve' } });
    assert.equal((await json('/v1/runs/{runId}/result', runId)).text, 'Done.');
    assert.deepEqual((await json(`${one}/artifacts`, id)).items, [{ path: 'a.txt', operation: 'create' }]);
    assert.equal((await json('/v1/runs/{runId}/files', runId)).items[0].path, 'a.txt');
    assert.equal(await (await send(`/v1/runs/${runId}/files/a.txt`)).text(), 'a');
    const [{ attachments }] = (await json(`${one}/view`, id)).items;
    assert.match(await (await send(`/v1/attachments/${attachments[0].id}`)).text(), /note/);

    const view = (tag) => send(`/v1/sessions/${id}/view`, { headers: { 'if-none-match': tag } });
    const tag = (await view('"old"')).headers.get('etag');
    assert.equal((await view(`"old", W/${tag}`)).status, 304);
    await send('/rpc/session/update', { body: { sessionId: id, title: 'Renamed' } });
    assert.equal((await view(tag)).status, 200);

    const exported = await (await send(`/v1/sessions/${id}/export`)).text();
    const saved = `\uFEFF${exported.replaceAll('\n', '\r\n')}`;
    assert.equal((await json('/v1/sessions/import', '', { body: saved })).title, 'Renamed');
    const page = await send(`/v1/sessions/${id}/export?format=html&redactArgs=true`);
    assert.match(page.headers.get('content-disposition'), /^attachment; filename="[\w-]+\.html"/);
    assert.equal((await json(`${one}/fork`, id, { body: {} })).parentId, id);
    assert.ok((await fetch((await json(`${one}/share`, id, { body: {} })).url)).ok);
    const { items, next } = await json('/v1/sessions', '', { query: '?limit=2' });
    assert.equal(items.length, 2);
    assert.doesNotMatch(next, /[\s&+#%]/);
    assert.equal((await json('/v1/sessions', '', { query: `?cursor=${next}` })).items.length, 1);
    await json(one, id, { method: 'DELETE' });
    const chunked = (text) => send('/v1/sessions', { body: new Blob([text]).stream(), duplex: 'half' });
    assert.deepEqual([(await chunked('{}')).status, (await chunked(' '.repeat(2 ** 20 + 1))).status], [201, 413]);
    assert.equal(await refusal(await chunked(Buffer.from('{"name": "café"}', 'latin1'))), '400 invalid_request');

    for (const [path, body, expected] of [
      [`/v1/sessions/${id}`, undefined, '404 not_found'],
      [`/v1/sessions/${id}/events`, undefined, '404 not_found'],
      [`/v1/sessions/${id}/chat`, { prompt: 'Go.' }, '404 not_found'],
      [`/v1/sessions/${items[0].id}/chat`, { prompt: ' ' }, '422 invalid_params'],
      [`/v1/sessions/${items[0].id}/export?redact_args=true`, undefined, '422 invalid_params'],
      [`/v1/sessions/${items[0].id}/share`, { redact_args: true }, '422 invalid_params'],
      ['/rpc/share/create', { sessionId: items[0].id, redact_args: true }, '422 invalid_params'],
      ['/v1/sessions?cursor=2', undefined, '422 invalid_params'],
      ['/v1/sessions?limit=', undefined, '422 invalid_params'],
      ['/v1/sessions?pinned=constructor', undefined, '422 invalid_params'],
      ['/v1/sessions/import', 'no export', '422 invalid_params'],
    ])
      assert.equal(await refusal(await send(path, { body })), expected, path);
  });

  it('list and call tools, and show a stranger nothing of config', async () => {
    const { lab, send } = await openServer({ ownHome: true, files: { 'a.txt': 'text' } });
    const catalogue = async () => (await send('/v1/tools', { token: null })).text();
    const before = await catalogue();
    writeFiles(lab.home, { 'agents/private.md': '---\ndescription: Private\n---\nHello.' });
    lab.configure({ tool_policy: { disabled_tools: ['local:shell/*'] } });
    const { categories } = await (await send('/v1/tools?category=shell')).json();
    assert.deepEqual(
      categories.map(({ name, tools }) => [name, tools[0].mode]),
      [['shell', 'off']],
    );
    assert.equal(await catalogue(), before);
    for (const id of ['local:files/read_file', 'local%3Afiles%2Fread_file', 'read_file'])
      assert.equal((await (await send(`/v1/tools/${id}?sessionId=none`, { token: null })).json()).name, 'read_file');
    assert.equal(await refusal(await send('/v1/tools/none')), '404 not_found');

    const execute = (tool, input) => send('/v1/execute', { body: { tool, input } });
    assert.match((await (await execute('read_file', { path: 'a.txt' })).json()).text, /text/);
    assert.equal((await execute('write_file', { path: 'b', content: '' })).status, 202);
    assert.equal(await refusal(await execute('read_file', { path: 'gone' })), '422 tool_failed');
    const invalid = await execute('read_file', {});
    const { code, data } = (await invalid.json()).error;
    assert.deepEqual(
      [invalid.status, code, data.problems.map(({ path, constraint }) => [path, constraint])],
      [422, 'invalid_params', [['path', 'required']]],
    );
    assert.equal(await refusal(await execute('run_command', { command: 'ls' })), '403 tool_denied');
    lab.configure({ modle: 1 });
    assert.equal(await catalogue(), before);
  });

  it("list and download only the workspace's own files, and none as a page", async () => {
    const odd = 'é "100%";\r\nSet-Cookie: a.html';
    const bytes = Buffer.from([0xef, 0xbb, 0xbf, 13, 10, 0, 255]);
    const files = { 'docs/raw': bytes, [`docs/${odd}`]: '<script></script>', '.env': 'KEY=1', '.git/config': '' };
    const { lab, send } = await openServer({ files });
    writeFiles(lab.scratch, { 'outside/a': 'a' });
    const links = { out: join(lab.scratch, 'outside'), env: '.env', inner: 'docs/raw', loop: 'loop', dead: 'none' };
    for (const [name, target] of Object.entries(links)) symlinkSync(target, lab.path(name));
    const root = `/v1/sessions/${(await (await send('/v1/sessions', { body: {} })).json()).id}/files`;
    const list = async (query) => (await send(root + query)).json();

    assert.deepEqual(
      (await list('')).items.map(({ path, kind }) => `${kind} ${path}`),
      ['folder docs', 'file inner'],
    );
    const first = await list('?path=docs&limit=1');
    const second = await list(`?path=docs&cursor=${first.next}`);
    assert.deepEqual(
      [...first.items, ...second.items].map(({ path }) => path),
      ['docs/raw', `docs/${odd}`],
    );
    assert.deepEqual(Buffer.from(await (await send(`${root}/inner`)).arrayBuffer()), bytes);
    const { headers } = await send(`${root}/docs/${encodeURIComponent(odd)}`);
    assert.equal(headers.get('content-type'), 'application/octet-stream');
    assert.equal(
      headers.get('content-disposition'),
      `attachment; filename="_ _100_____Set-Cookie_ a.html"; filename*=UTF-8''%C3%A9%20%22100%25%22%3B__Set-Cookie%3A%20a.html`,
    );
    const refused = {
      '403 forbidden': ['/.env', '/env', '/.git/config', '/out/a', '/out/none', '/..%2Foutside%2Fa', '?path=..'],
      '404 not_found': ['/none', '/dead', '/~%2Foutside%2Fa'],
      '422 invalid_params': ['/docs', '/loop', '/a%00', '?path=/', '?path=inner'],
    };
    for (const [expected, paths] of Object.entries(refused))
      for (const path of paths) assert.equal(await refusal(await send(root + path)), expected, path);
  });
});
