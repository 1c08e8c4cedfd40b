import type { Client } from '../../../../protocol/client.ts';
import type { Environment } from '../../../../protocol/methods/host.ts';
import type { AgentParts } from '../../agent/active-run.ts';
import type { Need } from '../../agent/feature.ts';
import type { Runner } from '../../agent/runner.ts';
import type { Leader } from '../../agent/slash-command.ts';
import type { Visitor } from '../../api/handler.ts';
import type { Clock } from '../../clock.ts';

/** What automations need of the host. */
export interface Surroundings {
  parts: AgentParts;
  runner: Runner;
  clock: Clock;
  /** The host's own. */
  environment: Environment;
  /** The host is not idle until the result is called. */
  hold(): () => void;
  /** Other features are reached by their methods. */
  connect(visitor: Visitor): Client;
  /** Checks the workflow of this name. */
  workflow(name: string, need: Need): Promise<Leader>;
  isServingHttp(): boolean;
}
