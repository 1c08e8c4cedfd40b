import type { AgentParts } from '../../agent/active-run.ts';
import type { Runner } from '../../agent/runner.ts';

/** What workflows need of the host. */
export interface Surroundings {
  parts: AgentParts;
  runner: Runner;
  /** The host is not idle until the result is called. */
  hold(): () => void;
}
