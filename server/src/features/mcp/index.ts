// MCP servers. Everything else in this folder is loaded once a server is named, or a client asks about them.
import { mcpMethods } from '../../../../protocol/methods/mcp.ts';
import type { AgentParts } from '../../agent/active-run.ts';
import type { Feature, Need } from '../../agent/feature.ts';
import type { Handlers } from '../../api/handler.ts';
import { lazyHandlers } from '../../api/lazy.ts';
import type { LoadedMcp } from './loaded.ts';

export const SEARCH_TOOL = 'local:tools/search_tools';

export interface Mcp extends Feature {
  handlers: Handlers<keyof typeof mcpMethods>;
  stop(): Promise<void>;
}

export function createMcp(parts: () => AgentParts, version: string): Mcp {
  let loading: Promise<LoadedMcp> | undefined;
  let loaded: LoadedMcp | undefined;
  const load = (): Promise<LoadedMcp> =>
    (loading ??= import('./loaded.ts').then(({ loadMcp }) => (loaded = loadMcp(parts(), version, SEARCH_TOOL))));
  const loadFor = async (need: Need | undefined): Promise<LoadedMcp | undefined> =>
    Object.keys(need?.config.mcp_servers ?? {}).length > 0 ? load() : loaded;

  return {
    ready: async (need) => (await loadFor(need))?.ready(need) ?? [],
    tools: (audience) => loaded?.tools(audience) ?? [],
    describe: (tools, history, room) => loaded?.describe(tools, history, room) ?? tools,
    commands: async (_config, _root, need) => (need && (await loadFor(need))?.commands(need)) ?? [],
    mentioned: async (mentions, need) => (await loadFor(need))?.mentioned(mentions, need) ?? [],
    sessionDeleted: (sessionId) => loaded?.sessionDeleted(sessionId),
    configChanged: () => loaded?.configChanged(),
    stop: async () => loaded?.stop(),
    handlers: lazyHandlers(mcpMethods, async () => (await load()).handlers),
  };
}
