// Automations: prompts and workflows that run unattended, on a schedule or at an event. Each occurrence is an ordinary run.
import type { Feature } from '../../agent/feature.ts';
import { lazyHandlers } from '../../api/lazy.ts';
import { automationMethods } from '../../../../protocol/methods/automations.ts';
import type { Loaded } from './loaded.ts';
import type { Surroundings } from './surroundings.ts';

export interface Automations extends Feature {
  handlers: Loaded['handlers'];
  /** Goes on with those of the last host. */
  resume(): Promise<void>;
  stop(): Promise<void>;
}

export function createAutomations(surroundings: () => Surroundings): Automations {
  let loading: Promise<Loaded> | undefined;
  let loaded: Loaded | undefined;
  const load = (): Promise<Loaded> =>
    (loading ??= import('./loaded.ts').then(({ loadAutomations }) => (loaded = loadAutomations(surroundings()))));

  return {
    handlers: lazyHandlers(automationMethods, async () => (await load()).handlers),
    tools: (audience) => loaded?.tools(audience) ?? [],
    async resume() {
      if (surroundings().parts.ledger.db.get('SELECT 1 FROM automations LIMIT 1')) await load();
    },
    stop: async () => (await loading)?.stop(),
  };
}
