import assert from 'node:assert/strict';
import { EventEmitter, once } from 'node:events';
import { openBridge } from '../../media/src/bridge.ts';

describe("a webview's request", () => {
  it('is cancelled at the shell when its signal aborts', async () => {
    const shell = new EventEmitter();
    const { client, receive } = openBridge((message) => shell.emit('message', message));
    const stop = new AbortController();
    const call = client.call('session/watch', {}, stop.signal);
    const [{ id }] = await once(shell, 'message');
    const cancellation = once(shell, 'message');
    stop.abort();
    assert.deepEqual(await cancellation, [{ jsonrpc: '2.0', method: '$/cancelRequest', params: { id } }]);
    receive({ id, error: { message: 'Cancelled.', data: { code: 'request_cancelled' } } });
    await assert.rejects(call, { code: 'request_cancelled' });
  });
});
