import type { pluginMethods } from '../../../../protocol/methods/plugins.ts';
import type { AgentParts } from '../../agent/active-run.ts';
import type { Feature } from '../../agent/feature.ts';
import type { Handlers } from '../../api/handler.ts';
import type { HostOptions } from '../../host-options.ts';

export interface Plugins extends Feature {
  handlers: Handlers<keyof typeof pluginMethods>;
  stop(): Promise<void>;
}

export function createPlugins(_parts: () => AgentParts, _options: HostOptions): Plugins {
  return { handlers: {}, stop: async () => {} };
}
