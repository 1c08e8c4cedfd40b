// The host and the folder that a command acts on.
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Option, type Command } from 'commander';
import type { Client } from '../../../protocol/client.ts';
import { CairnError, fromWire } from '../../../protocol/errors.ts';
import { chooseHost, LOCAL } from '../daemon/choice.ts';
import type { SocketOptions } from '../daemon/connect.ts';
import type { Output } from './output.ts';

/** They act on this machine, whichever host is chosen. */
const OF_THIS_MACHINE = ['serve', 'host stop', 'host service', 'runner', 'worker', 'dispatch'];
const SIGNING = ['login', 'logout'];
/** They name no folder, or learn of it later, and so can start while the host is away. */
const UNPLACED = ['acp', 'host', 'host status', 'doctor'];

const REASONS = {
  same: 'which has this path too',
  served: 'where "cairn serve" ran. --workspace names another folder',
};

interface Flags {
  host?: string;
  workspace?: string;
}

function nameOf({ parent }: Command, own: string): string {
  return parent?.parent ? `${nameOf(parent, parent.name())} ${own}` : own;
}

export class Destination {
  readonly #client: Client;
  readonly #host: SocketOptions;
  readonly #stderr: Output;
  #named: string | undefined;
  #found: { workspace: string; note?: string } | CairnError | undefined;

  constructor(client: Client, host: SocketOptions, stderr: Output) {
    this.#client = client;
    this.#host = host;
    this.#stderr = stderr;
  }

  /** Call it once all commands are added. Each takes the two options, but only the top's help lists them. */
  attach(program: Command): void {
    const add = (command: Command): void => {
      const options = [
        new Option(
          '--host <url>',
          `use a host on another machine, or "${LOCAL}" (default: $CAIRN_HOST, or the sign-in)`,
        ),
        new Option('--workspace <folder>', 'work in this folder of the host (default: the current one)'),
      ];
      for (const option of options) command.addOption(option.hideHelp(command !== program));
      command.commands.forEach(add);
    };
    add(program);
    program.hook('preAction', (_, command) => this.#choose(nameOf(command, command.name()), command.optsWithGlobals()));
  }

  workspace(): string {
    const found = this.#found ?? { workspace: pathToFileURL(resolve(this.#named ?? '.')).href };
    if (found instanceof CairnError) throw found;
    if (found.note) this.#stderr.line(found.note, 'dim');
    found.note = undefined;
    return found.workspace;
  }

  /** The remote host's folder for one of this machine, by default the current one. `workspace` then gives it. */
  async place(own = pathToFileURL(process.cwd()).href): Promise<void> {
    const { remote, environment } = this.#host;
    const named = this.#named ?? (environment.variables.CAIRN_HOST_FOLDER || undefined);
    const { workspace, path, reason } = await this.#client.call('workspace/choose', { path: named, own });
    const note = reason === 'named' ? undefined : `[In ${path} on ${remote?.url}, ${REASONS[reason]}.]`;
    this.#found = { workspace, note };
  }

  async #choose(command: string, flags: Flags): Promise<void> {
    if (SIGNING.includes(command)) return;
    const { home, environment } = this.#host;
    const isOfThisMachine = OF_THIS_MACHINE.some((name) => `${command} `.startsWith(`${name} `));
    if (isOfThisMachine && flags.host !== undefined && flags.host !== LOCAL) {
      const remedy = command === 'serve' ? '--bind sets the address to listen on.' : "Run it on the host's machine.";
      throw new CairnError('invalid_params', `"cairn ${command}" acts only on this machine's host. ${remedy}`);
    }
    if (flags.host?.trim() === '')
      throw new CairnError('invalid_params', `--host is blank. Give a URL, or "${LOCAL}".`);
    this.#named = flags.workspace;
    const remote = chooseHost({ home, variables: environment.variables, given: { host: flags.host, by: '--host' } });
    if (!remote) return;
    if (isOfThisMachine)
      return this.#stderr.line(
        `[This is about this machine's host, not ${remote.url}, from ${remote.namedBy}.]`,
        'dim',
      );
    this.#host.remote = remote;
    if (UNPLACED.includes(command)) return;
    await this.place().catch((cause: unknown) => {
      // A missing folder matters only to a command that uses one.
      this.#found = fromWire(cause);
      if (this.#found.code !== 'not_found') throw cause;
    });
  }
}
