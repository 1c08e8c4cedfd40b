// What a source of events is to the scheduler.
import type { EventTrigger } from '../../../../protocol/methods/automations.ts';
import type { Environment } from '../../../../protocol/methods/host.ts';
import type { Config } from '../../config/schema.ts';

export interface SourceEvent {
  /** An event whose key is known does not fire again. */
  key: string;
  /** One line, for the user. */
  summary: string;
  /** JSON for the model or the workflow, of at most 100,000 characters. */
  payload: Record<string, unknown>;
}

export interface Findings {
  /** They fire, unless their keys are known. */
  events?: SourceEvent[];
  /** These become known, and do not fire. */
  known?: string[];
  /** JSON that the next host's watch starts with. */
  state: unknown;
}

export interface Watch {
  root: string;
  home: string;
  /** The user's own, as it is now. */
  config(): Config;
  environment(): Environment;
  /** What was last saved. Undefined after the trigger is set or resumed: what is there by then must not fire. */
  state: unknown;
  /** One durable write, which also says that the source works. */
  save(findings: Findings): void;
  /** Resolves once no occurrence is under way, with the workspace's files that occurrences changed since the last call. */
  idle(): Promise<string[]>;
  /** By the host's clock. Rejects when the signal aborts. */
  sleep(ms: number): Promise<void>;
  signal: AbortSignal;
}

export interface Source<Kind extends EventTrigger['kind']> {
  /** Throws a CairnError for a trigger that cannot work. It reaches no server. */
  check(trigger: Extract<EventTrigger, { kind: Kind }>, config: Config): void;
  /** Goes on until the signal aborts. What it throws is shown as the automation's problem, and it is called again after a pause. */
  watch(trigger: Extract<EventTrigger, { kind: Kind }>, watch: Watch): Promise<void>;
}
