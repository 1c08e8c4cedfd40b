import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Option } from 'commander';
import type { HttpStatus } from '../../../../protocol/methods/http.ts';
import { ONLY_HERE, openInBrowser, opensOnlyHere } from '../browser.ts';
import { examples, type AddCommand, type Context } from '../context.ts';
import { wholeNumber } from '../parsers.ts';

interface Flags {
  port?: number;
  bind?: string;
  auth: boolean;
  open?: boolean;
  link?: boolean;
  stop?: boolean;
  json?: boolean;
}

function explain({ stderr, host }: Context, { auth, workspace }: HttpStatus): void {
  const owner = auth === 'environment' ? '$CAIRN_TOKEN' : join(host.home, 'token');
  if (auth === 'none') stderr.line('Any program on this machine can now read sessions and start runs.', 'yellow');
  else stderr.line(`The bearer token is in ${owner}.`);
  if (workspace) stderr.line(`Requests that name no workspace get ${fileURLToPath(workspace)}.`);
  stderr.line('"cairn serve --open" signs a browser in to the dashboard.');
  stderr.line('The host serves in the background, until "cairn serve --stop".');
}

/** A code works once, so the browser here gets another than the one that is printed. */
async function signIn(context: Context, status: HttpStatus, { open, json }: Flags): Promise<void> {
  const { client, stdout, stderr } = context;
  const create = (): Promise<{ url: string; code: string }> =>
    client.call('signIn/create', { workspace: context.workspace() });
  if (open) openInBrowser((await create()).url);
  const made = await create();
  if (json) return stdout.json({ ...status, signIn: made });
  stdout.line(made.url);
  stderr.line(
    `${open ? 'The dashboard opens in your browser. ' : ''}This link signs in one${open ? ' more' : ' browser'}, within two minutes.`,
  );
  stderr.line(`On the sign-in page, the code is ${made.code}.`);
  if (opensOnlyHere(made.url)) stderr.line(ONLY_HERE);
}

export const addServe: AddCommand = (program, context) => {
  const { client, stdout, stderr } = context;
  program
    .command('serve')
    .description('turn on HTTP in the shared host, and print its URL')
    .option('--port <number>', '0 picks a free one (default: 4170)', wholeNumber(0, 65_535))
    .option('--bind <address>', 'listen here (default: 127.0.0.1)')
    .option('--no-auth', 'let requests with no token read and run; on loopback only')
    .option('--open', 'open the dashboard in a browser, signed in, and print a link for another')
    .option('--link', 'only print that link')
    .addOption(new Option('--stop', 'turn it off').conflicts(['port', 'bind', 'auth', 'open', 'link']))
    .option('--json', 'print the URL in an object')
    .addHelpText('after', examples('cairn serve', 'cairn serve --open', 'cairn serve --port 0', 'cairn serve --stop'))
    .action(async (flags: Flags) => {
      const { port, bind, auth, open, link, stop, json } = flags;
      if (stop) {
        await client.call('http/stop', {});
        return json ? stdout.json({}) : stderr.line('HTTP is off.');
      }
      // Signing in leaves a server that is on as it was started.
      const onlySignsIn = (open || link) && port === undefined && bind === undefined && auth;
      const current = onlySignsIn ? await client.call('http/status', {}) : {};
      if (current.url) return signIn(context, current, flags);
      const status = await client.call('http/start', { port, bind, noAuth: !auth, workspace: context.workspace() });
      if (open || link) return signIn(context, status, flags);
      if (json) return stdout.json(status);
      stdout.line(status.url);
      explain(context, status);
    });
};
