// The process that outlives a worker. A run belongs to the host, so a dead worker's would go on with nobody to see it.
import { text } from 'node:stream/consumers';

const home = process.argv[2] ?? '';
// The worker never writes, and the OS closes the pipe when it dies.
await text(process.stdin).catch(() => {});

const [{ Client }, { findSocket }, { openLink }, { sweepAbandoned }] = await Promise.all([
  import('../../../protocol/client.ts'),
  import('../daemon/connect.ts'),
  import('../daemon/link.ts'),
  import('./clones.ts'),
]);
const client = new Client(async () => {
  const found = await findSocket({ home, warn() {} });
  if (!found) throw new Error('With no host nothing runs, and the next worker removes the clones.');
  return openLink(found.socket, { initialization: { token: found.token } });
});
await sweepAbandoned(client, home).finally(() => client.close());
