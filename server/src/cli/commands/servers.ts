import type { ServerInput, ServerStatus } from '../../../../protocol/methods/mcp.ts';
import { offersOf } from '../../../../protocol/offers.ts';
import { OUTCOME_STATUS } from '../../../../protocol/outcomes.ts';
import { openInBrowser } from '../browser.ts';
import { examples, type AddCommand, type Context } from '../context.ts';
import { collectNamed } from '../parsers.ts';
import { onTerminal } from '../questions.ts';

interface Flags {
  json?: boolean;
  session?: string;
}

const SESSION = ['--session <id>', "count this session's own servers too"] as const;
const NAME = ['<name>', 'from "cairn servers"'] as const;
const BROKEN = new Set<ServerStatus['status']>(['failed', 'needs_login', 'needs_input']);

function show({ stdout }: Context, servers: ServerStatus[]): void {
  const width = Math.max(...servers.map(({ name }) => name.length));
  for (const server of servers) {
    const { name, status, origin, transport, problem, warnings } = server;
    const columns = [name.padEnd(width), status.replace('_', ' ').padEnd(11), origin.padEnd(7), transport.padEnd(5)];
    stdout.line([...columns, offersOf(server)].join('  ').trimEnd(), BROKEN.has(status) ? 'red' : undefined);
    for (const line of [problem ?? [], warnings].flat()) stdout.line(`  ${line}`, 'yellow');
  }
}

function report(context: Context, server: ServerStatus, { json }: Flags): void {
  if (json) context.stdout.json(server);
  else show(context, [server]);
  if (server.status !== 'ready') context.setStatus(OUTCOME_STATUS.failed);
}

async function askInputs(context: Context, wanted: ServerInput[]): Promise<Record<string, string> | undefined> {
  const answers = await onTerminal(context, async (read, output) => {
    const given: [string, string][] = [];
    for (const { id, description = id, password, options: choices } of wanted) {
      output.line(choices ? `${description} (${choices.join(', ')})` : description);
      const value = await read('> ', password);
      if (value === undefined) return undefined;
      given.push([id, value]);
    }
    return Object.fromEntries(given);
  });
  if (answers === 'no terminal') context.stderr.line('With no terminal to ask on, give each as --input ID=VALUE.');
  return typeof answers === 'string' ? undefined : answers;
}

export const addServers: AddCommand = (program, context) => {
  const { client, stdout, stderr } = context;
  const servers = program.command('servers').description('see, restart and sign in to the MCP servers that Cairn uses');
  const where = ({ session }: Flags): { workspace: string; sessionId?: string } => ({
    workspace: context.workspace(),
    sessionId: session,
  });

  servers
    .command('list', { isDefault: true })
    .alias('status')
    .description('list those of this folder, and how each is doing')
    .option('--start', 'first start them, and exit with 1 if any cannot')
    .option(...SESSION)
    .option('--json', 'print an array')
    .addHelpText('after', examples('cairn servers list --start'))
    .action(async (flags: Flags & { start?: boolean }) => {
      const { items, warnings } = await client.call('mcp/list', { ...where(flags), start: flags.start ?? false });
      for (const warning of warnings) stderr.line(warning, 'yellow');
      if (flags.start && items.some(({ status }) => BROKEN.has(status))) context.setStatus(OUTCOME_STATUS.failed);
      if (flags.json) return stdout.json(items);
      if (items.length === 0) stderr.line('There are no MCP servers here. Add one under mcp_servers in config.');
      show(context, items);
    });

  servers
    .command('logs')
    .description("print the end of one's log")
    .argument(...NAME)
    .option(...SESSION)
    .option('--json', 'print it as {"text": …}')
    .addHelpText('after', examples('cairn servers logs github'))
    .action(async (name: string, flags: Flags) => {
      const log = await client.call('mcp/logs', { ...where(flags), name });
      if (flags.json) stdout.json(log);
      else if (log.text) stdout.line(log.text);
      else stderr.line(`${name} has not been started since the host was. Run: cairn servers restart ${name}`);
    });

  servers
    .command('restart')
    .description("start one afresh, with this shell's variables")
    .argument(...NAME)
    .option('--input <id=value>', 'the value of an ${input:ID}, which is otherwise asked for', collectNamed)
    .option(...SESSION)
    .option('--json', 'print its status')
    .addHelpText('after', examples('cairn servers restart github'))
    .action(async (name: string, flags: Flags & { input?: Record<string, string> }) => {
      const restart = async (inputs?: Record<string, string>): Promise<ServerStatus> => {
        if (inputs) await client.call('mcp/setInputs', { ...where(flags), name, inputs });
        return client.call('mcp/restart', { ...where(flags), name });
      };
      const server = await restart(flags.input);
      const inputs = server.inputs && !flags.json ? await askInputs(context, server.inputs) : undefined;
      report(context, inputs ? await restart(inputs) : server, flags);
    });

  servers
    .command('login')
    .description('sign in to one in the browser, with OAuth')
    .argument(...NAME)
    .option('--no-browser', 'only print the URL')
    .option(...SESSION)
    .option('--json', 'print its status')
    .addHelpText('after', examples('cairn servers login linear'))
    .action(async (name: string, flags: Flags & { browser: boolean }) => {
      const { url } = await client.call('mcp/login', { ...where(flags), name });
      stderr.line(`To sign in, open:\n${url}`);
      if (flags.browser && process.stderr.isTTY) openInBrowser(url);
      report(context, await client.call('mcp/awaitLogin', { ...where(flags), name }), flags);
    });

  servers
    .command('forget')
    .description('sign out of one, and forget its inputs')
    .argument(...NAME)
    .option(...SESSION)
    .addHelpText('after', examples('cairn servers forget linear'))
    .action(async (name: string, flags: Flags) => {
      await client.call('mcp/forget', { ...where(flags), name });
      stdout.line(`Cairn keeps no token or input for ${name}.`);
    });

  servers.addHelpText('after', examples('cairn servers', 'cairn servers logs github'));
};
