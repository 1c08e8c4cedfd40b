// Plugins from npm. The installer is loaded at the first change.
import { CairnError } from '../../../../protocol/errors.ts';
import { PluginInfo, type pluginMethods } from '../../../../protocol/methods/plugins.ts';
import { PLUGIN_KINDS } from '../../../../protocol/plugin-kinds.ts';
import type { AgentParts } from '../../agent/active-run.ts';
import type { Feature } from '../../agent/feature.ts';
import type { Handlers, Request } from '../../api/handler.ts';
import { commandsOn } from '../../config/command-files.ts';
import { pluginShelves } from '../../config/plugin-shelves.ts';
import { readInstalled, type InstalledPlugin } from '../../config/plugins.ts';
import { isTicketFor } from '../../daemon/tickets.ts';
import type { HostOptions } from '../../host-options.ts';
import type { Store, Use } from './store.ts';
import { PluginTools } from './tools.ts';

export interface Plugins extends Feature {
  handlers: Handlers<keyof typeof pluginMethods>;
  stop(): Promise<void>;
}

export function createPlugins(parts: () => AgentParts, { home }: HostOptions): Plugins {
  const tools = new PluginTools(parts);
  /** The runs that have taken a step in this host, and so have their skills and agent. */
  const begun = new Set<string>();
  let store: Promise<Store> | undefined;

  const isActive = (runId: string): boolean => parts().ledger.runs.isActive(runId);
  const isManaged = (): boolean => parts().configFiles.load().config.plugins?.allow_management === true;

  function useOf(plugin: InstalledPlugin): Use {
    const { skills, agents, workflows } = plugin.contents;
    const runIds = [...begun];
    const mayBeRead = (): boolean => runIds.some(isActive);
    // Commands, hooks and tools are looked up at each use.
    return { mayBeRead, isKept: tools.isCalling(plugin) || (Boolean(skills ?? agents ?? workflows) && mayBeRead()) };
  }

  function storeFor(
    method: keyof typeof pluginMethods,
    { name, version, ticket }: { name: string; version?: string; ticket?: string },
    { caller }: Request,
  ): Promise<Store> {
    const isUser = !caller.visitor && isTicketFor(home, [method, name, version], ticket);
    if (!isUser && !isManaged())
      throw new CairnError(
        'extension_management_disabled',
        'Changing plugins over HTTP or JSON-RPC is off. Use "cairn plugins" on the host\'s machine, or set ' +
          'plugins.allow_management to true in its config.yaml.',
      );
    return (store ??= import('./store.ts').then((loaded) => new loaded.Store(parts(), useOf)));
  }

  return {
    async ready() {
      const { problem } = readInstalled(home);
      return problem ? [problem] : [];
    },

    tools({ runId }) {
      if (runId && !begun.has(runId)) {
        for (const id of begun) if (!isActive(id)) begun.delete(id);
        begun.add(runId);
      }
      return readInstalled(home).plugins.flatMap((plugin) => tools.of(plugin));
    },

    commands: (config, root) =>
      pluginShelves(parts().home, 'commands')
        .flatMap((shelf) => commandsOn(shelf, root ?? home, config.files.secrets))
        .map((command) => ({ ...command, isFromPlugin: true })),

    stop: async () => (await store)?.stop(),

    handlers: {
      'plugin/kinds': () => ({ items: PLUGIN_KINDS.map((kind) => ({ ...kind, provides: [...kind.provides] })) }),

      'plugin/list'() {
        const { plugins, problem } = readInstalled(home);
        if (problem) throw new CairnError('config_invalid', problem);
        return { items: plugins.map((plugin) => PluginInfo.parse(plugin)), managementEnabled: isManaged() };
      },

      'plugin/install': async (params, request) =>
        (await storeFor('plugin/install', params, request)).install(params, false, request),

      'plugin/upgrade': async (params, request) =>
        (await storeFor('plugin/upgrade', params, request)).install(params, true, request),

      'plugin/uninstall': async (params, request) =>
        (await storeFor('plugin/uninstall', params, request)).uninstall(params.name),
    },
  };
}
