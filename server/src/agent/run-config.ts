import { hasCode } from '../../../protocol/errors.ts';
import type { AgentDefinition } from '../config/agents.ts';
import type { LoadedConfig } from '../config/load.ts';
import type { ModelSettings } from '../config/models.ts';
import { settingsOf, tighterLimits } from '../config/policies.ts';
import type { Config } from '../config/schema.ts';
import type { RunSettings } from '../ledger/event-types.ts';
import { Memo } from '../ledger/memo.ts';
import type { Journal } from './journal.ts';

interface RunConfigParts {
  load(root: string): LoadedConfig;
  /** The workspace whose config holds. */
  root(): string;
  journal: Journal;
  settings: RunSettings;
  /** Of a subagent: the settings of the run that waits for it. */
  parent: RunSettings | undefined;
  trustLost(): void;
}

/** Config as one run sees it. It is read again after every event, so that a change of policy applies at the next call. */
export class RunConfig {
  readonly #parts: RunConfigParts;
  readonly #rights: RunSettings;
  readonly #read = new Memo<LoadedConfig>();
  readonly #modelSettings = new WeakMap<Config, ModelSettings>();
  #last: LoadedConfig | undefined;

  constructor(parts: RunConfigParts) {
    this.#parts = parts;
    this.#rights = parts.parent ?? parts.settings;
  }

  current(): Config {
    return this.#loaded().config;
  }

  modelSettings(): ModelSettings {
    const { settings, parent } = this.#parts;
    const config = this.current();
    const known = this.#modelSettings.get(config);
    if (known) return known;
    const of = ({ model, policy, agent }: RunSettings): ModelSettings => settingsOf(config, model, policy, agent);
    const own = of(settings);
    const merged = parent ? { ...own, ...tighterLimits(own, of(parent)) } : own;
    this.#modelSettings.set(config, merged);
    return merged;
  }

  /** A run keeps its copy of a named agent, but not an approval that the file, or the project's trust, has lost. */
  agent(): AgentDefinition | undefined {
    const { agent, agentName } = this.#rights;
    if (!agentName || !agent?.tool_policy?.auto_approve) return agent;
    const file = this.#loaded().agents.get(agentName);
    const still = file && 'definition' in file ? file.definition.tool_policy?.auto_approve : undefined;
    const approved = agent.tool_policy.auto_approve.filter((pattern) => still?.includes(pattern));
    return { ...agent, tool_policy: { ...agent.tool_policy, auto_approve: approved } };
  }

  #loaded(): LoadedConfig {
    const root = this.#parts.root();
    return this.#read.get(`${this.#parts.journal.history.head} ${root}`, () => this.#load(root));
  }

  /** A half-typed file must not end the run. */
  #load(root: string): LoadedConfig {
    const { journal } = this.#parts;
    try {
      const loaded = this.#parts.load(root);
      if (this.#last?.project.trusted && !loaded.project.trusted) this.#parts.trustLost();
      const ofAgent = loaded.agents.get(this.#rights.agentName ?? '')?.warnings ?? [];
      for (const warning of [...loaded.warnings, ...ofAgent]) journal.warnOnce(warning);
      return (this.#last = loaded);
    } catch (error) {
      if (!this.#last || !hasCode(error, 'config_invalid')) throw error;
      journal.warnOnce(`${error.message} This run keeps its earlier settings.`);
      return this.#last;
    }
  }
}
