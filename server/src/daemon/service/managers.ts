// The two service managers, by their own commands.
import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { homedir, userInfo } from 'node:os';
import { isAbsolute, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { CairnError } from '../../../../protocol/errors.ts';
import type { LaunchOptions } from '../launch.ts';
import { launchdAgent, systemdUnit, type Program } from './files.ts';
import { serviceFolder } from './folder.ts';

export type ManagerName = 'systemd' | 'launchd';
type Variables = Record<string, string>;

/** One home's service, under one manager. */
export interface Manager {
  manager: ManagerName;
  name: string;
  file: string;
  /** How to read what the service has said. */
  log: string;
  textOf(program: Program): string;
  /** Rejects if the manager does not answer. */
  reach(): Promise<unknown>;
  /** Now and at each login, from the file as it is now. */
  start(): Promise<void>;
  stop(): Promise<unknown>;
  /** After the file has gone. */
  forget?(): Promise<unknown>;
  isRunning(): Promise<boolean>;
  /** What happens when the user logs out, unless it goes on. */
  advice(): Promise<string | undefined>;
}

const COMMAND_MS = 30_000;
const UNLOAD_POLLS = 50;

function run(env: Variables, program: string, ...args: string[]): Promise<string> {
  return new Promise((resolve, reject) => {
    execFile(program, args, { env, timeout: COMMAND_MS }, (cause, stdout, stderr) => {
      if (!cause) return resolve(stdout);
      const reason =
        cause.code === 'ENOENT' ? 'it is not on PATH' : (stderr || cause.message).trim().replace(/\.$/, '');
      reject(new CairnError('host_unavailable', `"${[program, ...args].join(' ')}" failed: ${reason}.`, { cause }));
    });
  });
}

function systemd(suffix: string, variables: Variables): Manager {
  const name = `cairn${suffix}.service`;
  const { XDG_CONFIG_HOME: config = '' } = variables;
  const control = (...args: string[]): Promise<string> => run(variables, 'systemctl', '--user', ...args);
  return {
    manager: 'systemd',
    name,
    file: join(isAbsolute(config) ? config : join(homedir(), '.config'), 'systemd', 'user', name),
    log: `journalctl --user -u ${name}`,
    textOf: systemdUnit,
    reach: () => control('show', '--property=Version'),
    async start() {
      await control('daemon-reload');
      await control('enable', name);
      await control('restart', name);
    },
    stop: () => control('disable', '--now', name),
    forget: () => control('daemon-reload'),
    isRunning: async () => /^ActiveState=active$/m.test(await control('show', '--property=ActiveState', name)),
    async advice() {
      const user = await run(variables, 'loginctl', 'show-user', `${process.getuid?.()}`, '--property=Linger').catch(
        () => '',
      );
      if (user.includes('Linger=yes')) return undefined;
      return 'It runs while you are logged in. To have it run from boot, and after you log out: loginctl enable-linger';
    },
  };
}

function launchd(suffix: string, variables: Variables, home: string): Manager {
  const name = `cairn.host${suffix}`;
  const file = join(homedir(), 'Library', 'LaunchAgents', `${name}.plist`);
  const log = join(serviceFolder(home), 'service.log');
  const domain = `gui/${userInfo().uid}`;
  const target = `${domain}/${name}`;
  const control = (...args: string[]): Promise<string> => run(variables, 'launchctl', ...args);
  const loaded = (): Promise<string> => control('print', target).catch(() => '');
  async function stop(): Promise<void> {
    if (await loaded()) await control('bootout', target);
    // The command returns before the job has gone, and until then it cannot be loaded again.
    for (let polls = 0; polls < UNLOAD_POLLS && (await loaded()); polls++) await sleep(100);
  }
  return {
    manager: 'launchd',
    name,
    file,
    log,
    textOf: (program) => launchdAgent(program, name, log),
    reach: () => control('print-disabled', domain),
    async start() {
      await stop();
      await control('enable', target);
      await control('bootstrap', domain, file);
    },
    stop,
    isRunning: async () => /^\s*state = (running|xpcproxy)$/m.test(await loaded()),
    advice: async () => 'It runs while you are logged in.',
  };
}

/** By default this system's, if it has one. Each home has a service of its own. */
export function managerOf({ home, environment }: LaunchOptions, wanted?: ManagerName): Manager | undefined {
  const usual: Partial<Record<NodeJS.Platform, ManagerName>> = { linux: 'systemd', darwin: 'launchd' };
  const name = wanted ?? usual[process.platform];
  const suffix =
    home === join(homedir(), '.cairn') ? '' : `-${createHash('sha256').update(home).digest('hex').slice(0, 8)}`;
  return name && { systemd, launchd }[name](suffix, environment.variables, home);
}
