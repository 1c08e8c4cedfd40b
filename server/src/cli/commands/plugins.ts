import { fromWire } from '../../../../protocol/errors.ts';
import type { Result } from '../../../../protocol/methods.ts';
import type { PluginInfo } from '../../../../protocol/methods/plugins.ts';
import { PLUGIN_KINDS } from '../../../../protocol/plugin-kinds.ts';
import { withTicket } from '../../daemon/tickets.ts';
import { examples, type AddCommand } from '../context.ts';
import { statusOfError } from '../status.ts';

interface Flags {
  json?: boolean;
}

type Change = 'plugin/install' | 'plugin/upgrade' | 'plugin/uninstall';

const NAMES = PLUGIN_KINDS.map(({ prefix }) => `${prefix}*`).join(' or ');
const PACKAGE_HELP = `${NAMES}, with any @version, range or tag`;
const RESTART = 'A run that is under way goes on with what it had. Restart it to get the change.';

function split(given: string): { name: string; version?: string } {
  const at = given.indexOf('@', 1);
  return at < 0 ? { name: given } : { name: given.slice(0, at), version: given.slice(at + 1) };
}

export const addPlugins: AddCommand = (program, context) => {
  const { client, host, stdout, stderr } = context;
  const plugins = program
    .command('plugins')
    .description('install, upgrade, list and uninstall npm packages of tools, skills and workflows')
    .addHelpText('after', examples('cairn plugins', 'cairn plugins install @acme/cairn-tools-tickets'));

  /** A remote host cannot see a ticket, and goes by its operator's opt-in. */
  function change<M extends Change>(method: M, wanted: { name: string; version?: string }): Promise<Result<M>>;
  function change(method: Change, wanted: { name: string; version?: string }): Promise<unknown> {
    if (host.remote) return client.call(method, wanted);
    const act = [method, wanted.name, wanted.version];
    return withTicket(host.home, act, (ticket) => client.call(method, { ...wanted, ticket }));
  }

  function showContents({ contents }: PluginInfo): void {
    for (const [part, names] of Object.entries(contents)) stdout.line(`  ${part}: ${names.join(', ')}`);
  }

  function report({ plugin, previousVersion, restartRequired }: Result<'plugin/install'>): void {
    const { name, version } = plugin;
    if (previousVersion === version) return stdout.line(`${name} stays at ${version}.`);
    stdout.line(`Installed ${name} ${version}${previousVersion ? `, in place of ${previousVersion}` : ''}.`);
    showContents(plugin);
    if (restartRequired) stderr.line(RESTART, 'yellow');
  }

  plugins
    .command('list', { isDefault: true })
    .description('list those that are installed, and what each brings')
    .option('--json', 'print an array')
    .addHelpText('after', examples('cairn plugins list --json'))
    .action(async ({ json }: Flags) => {
      const { items, managementEnabled } = await client.call('plugin/list', {});
      if (json) return stdout.json(items);
      if (items.length === 0) stdout.line(`No plugins. "cairn plugins install" takes a package named ${NAMES}.`);
      for (const plugin of items) {
        stdout.line(`${plugin.name} ${plugin.version}`, 'bold');
        if (plugin.description) stdout.line(`  ${plugin.description}`, 'dim');
        showContents(plugin);
      }
      stderr.line(`[Changes over HTTP and JSON-RPC are ${managementEnabled ? 'on' : 'off'}.]`, 'dim');
    });

  plugins
    .command('install')
    .description('install one with your npm. Its code will run with your rights.')
    .argument('<package>', PACKAGE_HELP)
    .option('--json', 'print the result')
    .addHelpText('after', examples('cairn plugins install @acme/cairn-tools-tickets@^2'))
    .action(async (given: string, { json }: Flags) => {
      const result = await change('plugin/install', split(given));
      return json ? stdout.json(result) : report(result);
    });

  plugins
    .command('upgrade')
    .description('move to the latest version, or the one named. If that does not work, the present one stays.')
    .argument('[packages...]', `${PACKAGE_HELP} (default: all that are installed)`)
    .option('--json', 'print an array of results')
    .addHelpText('after', examples('cairn plugins upgrade', 'cairn plugins upgrade @acme/cairn-tools-tickets@next'))
    .action(async (given: string[], { json }: Flags) => {
      const names = given.length > 0 ? given : (await client.call('plugin/list', {})).items.map(({ name }) => name);
      const results: Result<'plugin/upgrade'>[] = [];
      for (const name of names) {
        try {
          const result = await change('plugin/upgrade', split(name));
          results.push(result);
          if (!json) report(result);
        } catch (cause) {
          // One bad release must not hold the others back.
          const { code, message } = fromWire(cause);
          stderr.line(`cairn: ${message}`, 'red');
          context.setStatus(statusOfError(code));
        }
      }
      if (json) stdout.json(results);
      else if (names.length === 0) stdout.line('No plugins are installed.');
    });

  plugins
    .command('uninstall')
    .description('remove one')
    .argument('<package>', 'its whole name')
    .option('--json', 'print the result')
    .addHelpText('after', examples('cairn plugins uninstall @acme/cairn-tools-tickets'))
    .action(async (name: string, { json }: Flags) => {
      const result = await change('plugin/uninstall', { name });
      if (json) return stdout.json(result);
      stdout.line(`Uninstalled ${name} ${result.plugin.version}.`);
      if (result.restartRequired) stderr.line(RESTART, 'yellow');
    });
};
