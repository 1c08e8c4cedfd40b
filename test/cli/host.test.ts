import assert from 'node:assert/strict';
import { createMessageConnection } from 'vscode-jsonrpc/node';
import { cairn, startCairn } from '../support/cli.ts';
import { openLab, shareHost } from '../support/lab.ts';
import { exited, hostPid, isAlive } from '../support/processes.ts';

describe('cairn host', () => {
  it('starts, describes and stops the host', async () => {
    const lab = await openLab();
    assert.match((await cairn(lab, ['host'])).stdout, /is running as process/);
    const { running, pid } = JSON.parse((await cairn(lab, ['host', 'status', '--json'])).stdout);
    assert.deepEqual([running, pid], [true, hostPid(lab.home)]);
    assert.deepEqual(await cairn(lab, ['host', 'stop']), {
      status: 0,
      stdout: `Stopped the host, process ${pid}.\n`,
      stderr: '',
    });
    assert.equal(hostPid(lab.home), undefined);
    await exited(pid);
  });

  it('pipes a plain LSP client to the shared host, which outlives it', async () => {
    const lab = await openLab({ replies: ['Done.'] });
    const { child, done } = startCairn(lab, ['host', '--stdio'], { keepStdin: true });
    const connection = createMessageConnection(child.stdout, child.stdin);
    connection.listen();
    await connection.sendRequest('initialize', { processId: null, rootUri: null, capabilities: {} });
    const { id: sessionId } = await connection.sendRequest('session/create', { workspace: lab.workspace });
    const { runId } = await connection.sendRequest('run/start', { sessionId, prompt: 'Go.' });
    assert.equal((await connection.sendRequest('run/wait', { runId })).text, 'Done.');
    child.stdin.end();
    assert.equal((await done).status, 0);
    assert.ok(isAlive(hostPid(lab.home)));
  });
});

describe('cairn rpc', () => {
  shareHost();

  it('prints the result of a method', async () => {
    const lab = await openLab();
    const { stdout } = await cairn(lab, ['rpc', 'session/create', JSON.stringify({ workspace: lab.workspace })]);
    assert.deepEqual(JSON.parse((await cairn(lab, ['rpc', 'session/list'])).stdout).items, [JSON.parse(stdout)]);
  });

  it("gives an error's code", async () => {
    const { status, stdout, stderr } = await cairn(await openLab(), ['rpc', 'no/such']);
    assert.deepEqual([status, stdout], [2, '']);
    assert.match(stderr, /\(unknown_method\)\n$/);
  });
});
