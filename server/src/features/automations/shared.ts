import type { Automation } from '../../../../protocol/methods/automations.ts';
import type { Scheduler } from './scheduler.ts';
import type { AutomationRecord, Store } from './store.ts';
import type { Surroundings } from './surroundings.ts';

/** What the handlers have in common. */
export interface Shared {
  surroundings: Surroundings;
  store: Store;
  scheduler: Scheduler;
  describe: (record: AutomationRecord) => Automation;
}
