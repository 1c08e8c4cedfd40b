import assert from 'node:assert/strict';
import { join } from 'node:path';
import fc from 'fast-check';
import { readCatalogue } from '../../server/src/features/mcp/catalogue.ts';
import { Connection } from '../../server/src/features/mcp/connection.ts';
import { launchOf } from '../../server/src/features/mcp/launch.ts';
import { ServerLog } from '../../server/src/features/mcp/log.ts';
import { Account } from '../../server/src/features/mcp/oauth.ts';
import { Vault } from '../../server/src/features/mcp/vault.ts';
import { afterTest } from '../support/cleanup.ts';
import { damagedJson } from '../support/malformed.ts';
import { serve, tool } from '../support/mcp.ts';
import { scratchFolder } from '../support/scratch.ts';

/** To a server on the older HTTP+SSE transport. `page` answers tools/list, or gives nothing to refuse it. */
async function connect(page, refusal = 405) {
  let events;
  const origin = await serve(({ method, url }, response, body) => {
    if (method === 'GET') {
      events = response.writeHead(200, { 'content-type': 'text/event-stream' });
      return events.write('event: endpoint\ndata: /messages\n\n');
    }
    response.writeHead(url === '/messages' ? 202 : refusal).end();
    const { id, method: asked, params } = JSON.parse(body);
    if (url !== '/messages' || id === undefined) return undefined;
    const greeting = { ...params, capabilities: { tools: {} }, serverInfo: { name: 'old', version: '1' } };
    const result = asked === 'initialize' ? greeting : page(params.cursor);
    const answer = result ? { result } : { error: { code: -32602, message: 'Invalid cursor' } };
    return events.write(`data: ${JSON.stringify({ jsonrpc: '2.0', id, ...answer })}\n\n`);
  });
  const owner = { identity: { root: '/' }, calls: new Set(), log: new ServerLog() };
  const endpoint = { url: new URL(origin), headers: {}, oauth: {} };
  const account = new Account(new Vault(scratchFolder())).aimAt(endpoint, { variables: {} });
  const connection = new Connection(owner, { target: { ...endpoint, account }, version: '1' });
  afterTest(() => connection.close());
  await connection.open(() => {});
  return { ...owner.catalogue, client: connection.client };
}

async function catalogueOf(page, refusal) {
  const { tools, warnings } = await connect(page, refusal);
  return { names: tools.map(({ name }) => name), warnings };
}

describe("an MCP server's lists", () => {
  const first = { tools: [tool('a')], nextCursor: '' };

  it('are read over HTTP+SSE after a 400', async () =>
    assert.deepEqual(await catalogueOf(() => ({ tools: [tool('a')] }), 400), { names: ['a'], warnings: [] }));

  it('go on at an empty cursor', async () =>
    assert.deepEqual((await catalogueOf((cursor) => (cursor === '' ? { tools: [tool('b')] } : first))).names, [
      'a',
      'b',
    ]));

  it('end at an empty cursor that the server then refuses', async () =>
    assert.deepEqual(await catalogueOf((cursor) => cursor === undefined && first), { names: ['a'], warnings: [] }));

  it('lose only the tool that is malformed', async () => {
    const node = { type: 'object', properties: { next: { $ref: '#/$defs/node' } }, required: ['next'] };
    const properties = { a: { $ref: '#/$defs/node' }, b: { type: 'array', items: { enum: [1] } } };
    const odd = tool('odd', { properties, $defs: { node }, oneOf: [node], allOf: [node] });
    let listed = [];
    const { client } = await connect(() => ({ tools: [...listed, tool('good')] }));
    const property = fc.asyncProperty(damagedJson([odd]), async (given) => {
      listed = given;
      const { tools, warnings } = await readCatalogue(client);
      assert.ok(tools.some(({ name }) => name === 'good'));
      assert.equal(tools.length + warnings.length, 2);
    });
    await fc.assert(property, { seed: 1, numRuns: 80 });
  });
});

describe("an MCP server's program on Windows", () => {
  function launch(definition, variables = {}) {
    const { platform } = process;
    Object.defineProperty(process, 'platform', { value: 'win32' });
    try {
      return launchOf({ definition, root: '/w' }, { home: '/h', variables, keys: ['API_KEY'], inputs: {}, hide() {} });
    } finally {
      Object.defineProperty(process, 'platform', { value: platform });
    }
  }

  it('gets variables whatever their letter case, but no key', () =>
    assert.deepEqual(
      launch({ command: 'a.exe', env: { path: 'bin;${PATH}' } }, { Path: 'usual', Api_Key: 'secret' }).variables,
      { PATH: 'bin;usual' },
    ));

  it('runs through cmd.exe when it may be a batch file', () => {
    const { file, args } = launch({ command: 'npx', args: ['a & b', 'C:\\'] }, { SystemRoot: 'D:' });
    assert.deepEqual([file, ...args], [join('D:', 'System32/cmd.exe'), '/d', '/s', '/c', '"npx "a & b" "C:\\\\""']);
  });

  it('is refused an argument that cmd.exe would expand', () =>
    assert.throws(() => launch({ command: 'npx', args: ['%HOME%'] }), /cmd.exe cannot pass/));
});
