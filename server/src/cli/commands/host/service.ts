// `cairn host service`. What it does is in daemon/service, and is loaded on use.
import { Option } from 'commander';
import type { ServiceStatus } from '../../../daemon/service/installing.ts';
import type { ManagerName } from '../../../daemon/service/managers.ts';
import { examples, type AddCommand, type Context } from '../../context.ts';

interface Flags {
  print?: ManagerName | true;
  json?: boolean;
}

const installing = (): Promise<typeof import('../../../daemon/service/installing.ts')> =>
  import('../../../daemon/service/installing.ts');

function describe({ stdout }: Context, { installed, manager, name, file, running, problem }: ServiceStatus): void {
  if (!installed) return stdout.line('No service is installed for this home. "cairn host service install" does that.');
  stdout.line(`The ${manager} service ${name} is installed, and ${running ? 'running' : 'not running'}.`);
  stdout.line(`  ${file}`);
  if (problem) stdout.line(problem, 'red');
}

export const addService: AddCommand = (host, context) => {
  const { stdout, stderr } = context;
  const service = host
    .command('service')
    .description("keep this home's host running across logins, crashes and upgrades, by systemd or launchd")
    .addHelpText('after', examples('cairn host service install', 'cairn host service status'));

  service
    .command('install')
    .description("write a user service with this shell's PATH, and start it; a running host is not disturbed")
    .addOption(new Option('--print [manager]', 'only show the file').choices(['systemd', 'launchd']))
    .addHelpText('after', examples('cairn host service install', 'cairn host service install --print'))
    .action(async ({ print }: Flags) => {
      const { install, serviceFile } = await installing();
      if (print) {
        const { file, text } = serviceFile(context.host, print === true ? undefined : print);
        stdout.write(text);
        return stderr.line(`[Nothing was written. It would go in ${file}]`, 'dim');
      }
      const { status, advice } = await install(context.host);
      describe(context, status);
      if (advice) stderr.line(advice);
      stderr.line('It has none of your keys. Give providers an api_key_command, or run "cairn automations keep-keys".');
      if (status.problem) context.setStatus(1);
    });

  service
    .command('uninstall')
    .description('stop and remove it; a running host is not disturbed')
    .addHelpText('after', examples('cairn host service uninstall'))
    .action(async () => {
      const removed = await (await installing()).uninstall(context.host);
      stdout.line(
        removed
          ? `Removed ${removed}. A running host goes on, until "cairn host stop".`
          : 'No service is installed for this home.',
      );
    });

  service
    .command('status')
    .description('say whether it is installed and running')
    .option('--json', 'describe it as JSON')
    .addHelpText('after', examples('cairn host service status --json'))
    .action(async ({ json }: Flags) => {
      const status = await (await installing()).serviceStatus(context.host);
      if (json) stdout.json(status);
      else describe(context, status);
    });

  service
    .command('run')
    .description('what the service runs: keep the host running, in the foreground')
    .addHelpText('after', examples('cairn host service run'))
    .action(async () => {
      const { keepHost } = await import('../../../daemon/service/keeper.ts');
      await keepHost(context.host, (message) => stderr.line(message));
    });
};
