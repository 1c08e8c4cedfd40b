import assert from 'node:assert/strict';
import { openLab } from './lab.ts';
import { calls } from './model-server.ts';

/** Each case is a call, and what becomes of it: "asks", "denied" or "done". Other options go to `lab.start`. */
export async function checkFates({ config, files, ownHome, prepare, ...options }, cases) {
  const lab = await openLab({ config, ownHome, files: { a: 'x', ...files } });
  prepare?.(lab);
  const client = lab.connect();
  const fates = [];
  for (const [call] of cases) {
    lab.model.script(calls(call));
    const { sessionId, stop } = await lab.start(options, client);
    const { wait } = await stop();
    const { items } = await client.call('session/subscribe', { sessionId });
    fates.push([call, wait ? 'asks' : items.find(({ kind }) => kind === 'tool').status]);
  }
  assert.deepEqual(fates, cases);
}
