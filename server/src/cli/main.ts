// The `cairn` command. bin/cairn.mjs loads it.
import { fstatSync } from 'node:fs';
import { CommanderError } from 'commander';
import { fromWire } from '../../../protocol/errors.ts';
import { OUTCOME_STATUS } from '../../../protocol/outcomes.ts';
import { connect, homeOf, type SocketOptions } from '../daemon/connect.ts';
import type { Context } from './context.ts';
import { Destination } from './destination.ts';
import { Output } from './output.ts';
import { programOf } from './program.ts';
import { BAD_USAGE, statusOfError } from './status.ts';

/** Under npm or a rerun, one Ctrl+C arrives twice: from the terminal, and passed on by the parent. */
const SAME_PRESS_MS = 500;

function isMerged(): boolean {
  if (process.stdout.isTTY && process.stderr.isTTY) return true;
  const [out, err] = [fstatSync(1, { bigint: true }), fstatSync(2, { bigint: true })];
  return out.ino !== 0n && out.ino === err.ino && out.dev === err.dev;
}

const variables = Object.fromEntries(Object.entries(process.env).map(([name, value = '']) => [name, value]));
const stderr = new Output(process.stderr, variables);
let lostOutput = false;
// A reader that has had enough, such as `head`, is no failure. A full disk is.
process.stderr.on('error', () => {});
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code === 'EPIPE' || lostOutput) return;
  lostOutput = true;
  stderr.line(`cairn: Cannot write to stdout. ${error.message}`, 'red');
  process.on('exit', () => (process.exitCode ||= OUTCOME_STATUS.failed));
});

// The VSIX has no node_modules. The host then looks for ripgrep on PATH.
const ripgrep = await import('@vscode/ripgrep').then(
  ({ rgPath }) => rgPath,
  () => undefined,
);
const host: SocketOptions = {
  home: homeOf(variables),
  runtime: import.meta.dirname,
  environment: { variables, ripgrep },
  warn: (message) => stderr.line(`cairn: ${message}`, 'yellow'),
};
const client = connect(host);
const destination = new Destination(client, host, stderr);
const context: Context = {
  client,
  host,
  workspace: () => destination.workspace(),
  place: (own) => destination.place(own).then(() => destination.workspace()),
  stdout: new Output(process.stdout, variables),
  stderr,
  merged: isMerged(),
  onInterrupt(handler) {
    let first: number | undefined;
    process.removeAllListeners('SIGINT').on('SIGINT', () => {
      first ??= Date.now();
      if (Date.now() - first > SAME_PRESS_MS) process.exit(OUTCOME_STATUS.cancelled);
      handler();
    });
  },
  setStatus: (status) => void (process.exitCode = status),
};

const program = programOf(context, process.argv[2]);
destination.attach(program);

try {
  await program.parseAsync();
} catch (cause) {
  if (cause instanceof CommanderError) context.setStatus(cause.exitCode === 0 ? 0 : BAD_USAGE);
  else {
    const { code, message } = fromWire(cause);
    stderr.line(`cairn: ${message}`, 'red');
    context.setStatus(statusOfError(code));
  }
} finally {
  await context.client.close();
}
