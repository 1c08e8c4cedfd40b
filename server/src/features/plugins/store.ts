// Changing what is installed. Each version is fetched into a slot of its own and checked there. The one step that
// counts is the rename of the record, so a crash at any point leaves what worked, and a slot that a later change sweeps.
import { randomUUID } from 'node:crypto';
import { renameSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { CairnError, messageOf } from '../../../../protocol/errors.ts';
import type { Params, Result } from '../../../../protocol/methods.ts';
import { PluginInfo, type InstallFailure } from '../../../../protocol/methods/plugins.ts';
import type { AgentParts } from '../../agent/active-run.ts';
import type { Request } from '../../api/handler.ts';
import { indexPath, readInstalled, slotsPath, type InstalledPlugin } from '../../config/plugins.ts';
import { namesOn } from '../../config/shelves.ts';
import { inspect } from './inspect.ts';
import { checkVersion, kindOf } from './names.ts';
import { fetchPackage } from './npm.ts';

const DEFAULT_SECONDS = 300;

/** What the runs that are under way at a change have of a plugin. */
export interface Use {
  /** One of them will not see the change. */
  isKept: boolean;
  /** One of them has not ended yet. */
  mayBeRead: () => boolean;
}

export class Store {
  readonly #parts: AgentParts;
  readonly #useOf: (plugin: InstalledPlugin) => Use;
  readonly #stopping = new AbortController();
  /** The slots of replaced versions, whose files stay while they are in use. */
  readonly #retired = new Map<string, () => boolean>();
  #last: Promise<unknown> = Promise.resolve();

  constructor(parts: AgentParts, useOf: (plugin: InstalledPlugin) => Use) {
    this.#parts = parts;
    this.#useOf = useOf;
  }

  install(
    { name, version = 'latest' }: Params<'plugin/install'>,
    isUpgrade: boolean,
    request: Request,
  ): Promise<Result<'plugin/install'>> {
    const kind = kindOf(name);
    checkVersion(version);
    return this.#inTurn(async () => {
      const { home, configFiles, supervisor, log } = this.#parts;
      const previous = isUpgrade ? this.#get(name) : this.#all().find((it) => it.name === name);
      const { config } = configFiles.load();
      const seconds = config.plugins?.install_timeout_s ?? DEFAULT_SECONDS;
      const deadline = AbortSignal.timeout(Math.ceil(seconds * 1000));
      const signal = AbortSignal.any([deadline, request.signal, this.#stopping.signal]);
      const keys = new Set(this.#parts.keyVariables(config));
      const lent = Object.entries(request.caller.environment.variables);
      const variables = Object.fromEntries(lent.filter(([key]) => !keys.has(key)));
      const launch = { folder: join(slotsPath(home), randomUUID()), variables, signal, supervisor, log };
      let plugin: InstalledPlugin;
      try {
        await fetchPackage(name, version, launch);
        plugin = await inspect(name, kind, launch, configFiles.toolIds);
        signal.throwIfAborted();
        this.#record(name, plugin);
      } catch (cause) {
        const late = `Installing ${name} took over ${seconds} s. Try again, or raise plugins.install_timeout_s.`;
        const failure = deadline.aborted ? new CairnError('timeout', late) : this.#explain(name, cause, signal);
        throw await this.#rollBack(launch.folder, failure, previous?.version);
      }
      log.info(`Installed ${name} ${plugin.version}.`);
      const restartRequired = previous ? this.#retire(previous) : this.#useOf(plugin).isKept;
      return { plugin: PluginInfo.parse(plugin), previousVersion: previous?.version, restartRequired };
    });
  }

  uninstall(name: string): Promise<Result<'plugin/uninstall'>> {
    kindOf(name);
    return this.#inTurn(async () => {
      const plugin = this.#get(name);
      try {
        this.#record(name, undefined);
      } catch (cause) {
        const message = `${name} is still installed, because the record of plugins cannot be written`;
        throw new CairnError('uninstall_failed', `${message} (${messageOf(cause)}).`, { cause });
      }
      this.#parts.log.info(`Uninstalled ${name} ${plugin.version}.`);
      return { plugin: PluginInfo.parse(plugin), restartRequired: this.#retire(plugin) };
    });
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    await this.#inTurn(async () => {});
  }

  /** One host serves a home, so this queue orders every change there is. */
  #inTurn<T>(change: () => Promise<T>): Promise<T> {
    const done = this.#last.then(change).finally(() => this.#sweep());
    this.#last = done.catch(() => {});
    return done;
  }

  #all(): InstalledPlugin[] {
    const { plugins, problem } = readInstalled(this.#parts.home);
    if (problem) throw new CairnError('config_invalid', problem);
    return plugins;
  }

  #get(name: string): InstalledPlugin {
    const plugin = this.#all().find((it) => it.name === name);
    if (plugin) return plugin;
    throw new CairnError('not_installed', `${name} is not installed. "cairn plugins" lists those that are.`);
  }

  #record(name: string, plugin: InstalledPlugin | undefined): void {
    const all = [...this.#all().filter((it) => it.name !== name), ...(plugin ? [plugin] : [])];
    const plugins = all.toSorted((a, b) => (a.name < b.name ? -1 : 1));
    const path = indexPath(this.#parts.home);
    writeFileSync(`${path}.tmp`, JSON.stringify({ plugins }), { flush: true });
    renameSync(`${path}.tmp`, path);
  }

  /** Says whether a run goes on with it. */
  #retire(plugin: InstalledPlugin): boolean {
    const { isKept, mayBeRead } = this.#useOf(plugin);
    this.#retired.set(plugin.slot, mayBeRead);
    return isKept;
  }

  #explain(name: string, cause: unknown, signal: AbortSignal): CairnError {
    if (signal.aborted) return new CairnError('request_cancelled', `Installing ${name} was cancelled.`);
    if (cause instanceof CairnError) return cause;
    this.#parts.log.error(`${name} could not be installed.`, cause);
    return new CairnError('install_failed', `${name} could not be stored or read. The host log has the details.`);
  }

  async #rollBack(folder: string, failure: CairnError, keptVersion: string | undefined): Promise<CairnError> {
    const rolledBack = await this.#remove(folder);
    const state = keptVersion ? `Version ${keptVersion} stays in use.` : 'Nothing was installed.';
    const rest = rolledBack ? '' : ` The download could not be removed: delete ${folder}.`;
    const data = { rolledBack, keptVersion } satisfies InstallFailure;
    return new CairnError(rolledBack ? failure.code : 'rollback_failed', `${failure.message} ${state}${rest}`, {
      data,
    });
  }

  async #remove(folder: string): Promise<boolean> {
    try {
      await rm(folder, { recursive: true, force: true, maxRetries: 2 });
      return true;
    } catch (error) {
      this.#parts.log.error(`Cannot remove ${folder}.`, error);
      return false;
    }
  }

  async #sweep(): Promise<void> {
    const { plugins, problem } = readInstalled(this.#parts.home);
    if (problem) return;
    for (const [slot, mayBeRead] of this.#retired) if (!mayBeRead()) this.#retired.delete(slot);
    const folder = slotsPath(this.#parts.home);
    for (const slot of namesOn({ folder }))
      if (!this.#retired.has(slot) && !plugins.some((it) => it.slot === slot)) await this.#remove(join(folder, slot));
  }
}
