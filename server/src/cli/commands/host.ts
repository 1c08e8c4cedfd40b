import { PassThrough } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { Message, StreamMessageReader, StreamMessageWriter } from 'vscode-jsonrpc/node';
import { Client } from '../../../../protocol/client.ts';
import { CairnError } from '../../../../protocol/errors.ts';
import type { Result } from '../../../../protocol/methods.ts';
import { findSocket, openSocket, type HostSocket } from '../../daemon/connect.ts';
import { openLink } from '../../daemon/link.ts';
import { readPointer } from '../../daemon/pointer.ts';
import { noteStop } from '../../daemon/service/folder.ts';
import { examples, type AddCommand, type Context } from '../context.ts';
import { addService } from './host/service.ts';

const STOP_MS = 15_000;
const POLL_MS = 10;

export const addHost: AddCommand = (program, context) => {
  const host = program
    .command('host')
    .description('start the shared host if it is not running, and describe it')
    .option('--stdio', 'pipe stdin and stdout to it, for a JSON-RPC or LSP client')
    .option('--json', 'describe it as JSON')
    .addHelpText('after', examples('cairn host --stdio', 'cairn host status'))
    .action(async ({ stdio, json }: { stdio?: boolean; json?: boolean }) => {
      if (stdio) await relay(await openSocket(context.host));
      else describe(context, await context.client.call('host/status', {}), json);
    });

  host
    .command('status')
    .description('describe the host, without starting one')
    .option('--json', 'describe it as JSON')
    .addHelpText('after', examples('cairn host status --json'))
    .action(async ({ json }: { json?: boolean }) => {
      const ask = (client: Client): Promise<Result<'host/status'>> => client.call('host/status', {});
      describe(context, await (context.host.remote ? ask(context.client) : ifRunning(context, ask)), json);
    });

  host
    .command('stop')
    .description('stop the host of this machine; "cairn attach" resumes the runs that this interrupts')
    .addHelpText('after', examples('cairn host stop'))
    .action(async () => {
      const stopped = await ifRunning(context, (client) => stop(client, context.host.home));
      context.stdout.line(stopped ? `Stopped the host, process ${stopped.pid}.` : 'No host is running.');
      if (stopped?.isKept)
        context.stderr.line('The service leaves it stopped, until a client starts it or you log in again.');
    });

  addService(host, context);
};

/** It names no protocol, so that a host of any version can be seen and stopped. */
async function ifRunning<T>(context: Context, use: (client: Client) => Promise<T>): Promise<T | undefined> {
  const none = new Error('No host is running.');
  const client = new Client(async () => {
    const found = await findSocket(context.host);
    if (!found) throw none;
    return openLink(found.socket, { initialization: { token: found.token } });
  });
  try {
    return await use(client);
  } catch (error) {
    if (error !== none) throw error;
    return undefined;
  } finally {
    await client.close();
  }
}

async function stop(client: Client, home: string): Promise<{ pid: number; isKept: boolean }> {
  const { pid } = await client.call('host/status', {});
  const isKept = noteStop(home, pid);
  await client.call('host/stop', {});
  // The pointer goes last, once the ledger is closed.
  for (let waited = 0; readPointer(home).pointer?.pid === pid; waited += POLL_MS) {
    if (waited > STOP_MS)
      throw new CairnError('host_unavailable', `The host, process ${pid}, has not stopped. See its log.`);
    await sleep(POLL_MS);
  }
  return { pid, isKept };
}

function describe(
  { stdout, host: { remote } }: Context,
  status: Result<'host/status'> | undefined,
  json?: boolean,
): void {
  if (json) return stdout.json({ running: status !== undefined, ...status, remote: remote?.url });
  if (!status) return stdout.line('No host is running.');
  const { version, pid, home, startedAt, clients, runs, url, signedInAs } = status;
  stdout.line(
    `Cairn ${version} is running as process ${pid}${remote ? ` at ${remote.url}, from ${remote.namedBy}` : ''}.`,
  );
  if (signedInAs) stdout.line(`  ${'you are'.padEnd(8)} ${signedInAs}`);
  for (const [name, value] of Object.entries({ home, started: startedAt, clients, runs, http: url ?? 'off' }))
    stdout.line(`  ${name.padEnd(8)} ${value}`);
}

/** A WebSocket cannot be closed one way, so it stays open until what stdin asked has been answered. */
function relayMessages({ socket }: HostSocket): void {
  const unanswered = new Set<unknown>();
  const writer = new StreamMessageWriter(socket);
  let isOver = false;
  const settle = (): unknown => isOver && unanswered.size === 0 && socket.end();
  new StreamMessageReader(socket).listen((message) => {
    if (Message.isResponse(message) && unanswered.delete(message.id)) settle();
  });
  const last: Message = { jsonrpc: 'end' };
  const input = process.stdin.pipe(new PassThrough(), { end: false });
  // The reader delivers late, so the end is a message too, and keeps its place in line.
  process.stdin.on('end', () => void new StreamMessageWriter(input).write(last));
  const reader = new StreamMessageReader(input);
  reader.onError((error) => socket.destroy(error));
  reader.onPartialMessage(() => process.stdin.readableEnded && socket.destroy(new Error('stdin ended in a message.')));
  reader.listen((message) => {
    if (Message.isRequest(message)) unanswered.add(message.id);
    if (message.jsonrpc !== last.jsonrpc) writer.write(message).catch(() => socket.destroy());
    else isOver = true;
    settle();
  });
}

async function relay(found: HostSocket): Promise<void> {
  const { socket, token, isRemote } = found;
  const { stdin, stdout } = process;
  socket.pipe(stdout);
  stdout.on('error', () => socket.destroy());
  if (!isRemote) stdin.on('end', () => socket.end());
  if (isRemote) relayMessages(found);
  else if (token === undefined) stdin.pipe(socket);
  else {
    // The client on stdin has not read the pointer, so its `initialize` lacks the token.
    const writer = new StreamMessageWriter(socket);
    new StreamMessageReader(stdin).listen((message) => {
      if (Message.isRequest(message) && message.method === 'initialize') {
        const params = Object(message.params);
        message.params = { ...params, initializationOptions: { ...params.initializationOptions, token } };
      }
      writer.write(message).catch(() => socket.destroy());
    });
  }
  await new Promise((resolve) => socket.once('close', resolve));
  stdin.destroy();
  if (isRemote && socket.errored)
    throw new CairnError('host_unavailable', `The relay has ended. ${socket.errored.message}`);
}
