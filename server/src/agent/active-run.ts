import { join } from 'node:path';
import type { Environment } from '../../../protocol/methods/host.ts';
import type { Mode, Pins, Usage } from '../../../protocol/resources.ts';
import type { Checkpoints } from '../checkpoints/checkpoints.ts';
import type { AgentDefinition } from '../config/agents.ts';
import { isGrantable } from '../config/folders.ts';
import type { ConfigFiles } from '../config/load.ts';
import type { ModelSettings } from '../config/models.ts';
import type { Config } from '../config/schema.ts';
import type { Log } from '../host-options.ts';
import type { Ledger } from '../ledger/ledger.ts';
import type { RunSettings } from '../ledger/event-types.ts';
import type { RunRecord, UserMessage } from '../ledger/runs.ts';
import type { Folder, SessionRecord } from '../ledger/sessions.ts';
import { addUsage } from '../ledger/usage.ts';
import type { Model } from '../models/model.ts';
import { fingerprint } from '../text/fingerprint.ts';
import type { Feed } from '../view/feed.ts';
import type { Background } from '../workspace/background.ts';
import type { Buffers } from '../workspace/buffers.ts';
import { openWorkspace } from '../workspace/open.ts';
import { variableKey } from '../workspace/programs.ts';
import type { Sandbox } from '../workspace/sandbox.ts';
import type { Supervisor } from '../workspace/supervisor.ts';
import { askAside } from './aside.ts';
import { budgetOf, type Budget, type KnownWindows } from './context/budget.ts';
import { ErrorWatch } from './error-watch.ts';
import type { Audience, Feature, Need } from './feature.ts';
import { Journal } from './journal.ts';
import { disabledBy, type Switches } from './rules.ts';
import { RunConfig } from './run-config.ts';
import type { Scene } from './scene.ts';
import type { Stage } from './stage.ts';
import type { ToolContext } from './tool.ts';
import type { Toolbox } from './toolbox.ts';

/** What the host plugs into the agent. */
export interface AgentParts {
  home: string;
  log: Log;
  ledger: Ledger;
  feed: Feed;
  configFiles: ConfigFiles;
  /** The tools that every run has. `toolboxOf` gives the others too. */
  toolbox: Toolbox;
  features: readonly Feature<ActiveRun>[];
  knownWindows: KnownWindows;
  supervisor: Supervisor;
  sandbox: Sandbox;
  background: Background;
  checkpoints: Checkpoints;
  buffersOf(window: string | undefined): Buffers;
  /** For a run that a feature leads. */
  stageOf(run: ActiveRun): Stage | Promise<Stage> | undefined;
  keyVariables(config: Config): string[];
  openModel(options: {
    config: Config;
    environment: Environment;
    home: string;
    workspace: string;
    model: string;
    policy?: string;
    agent?: AgentDefinition;
    pins: Pins;
    settings?: ModelSettings;
  }): Promise<Model>;
}

export function toolboxOf({ toolbox, features }: AgentParts, audience: Audience): Toolbox {
  return toolbox.with(features.flatMap((feature) => feature.tools?.(audience) ?? []));
}

/** Has the features get their tools ready. It gives their warnings. */
export async function readyFeatures({ features }: AgentParts, need: Need): Promise<string[]> {
  return (await Promise.all(features.map(async (feature) => (await feature.ready?.(need)) ?? []))).flat();
}

/** What a run asks of the runner that drives it. */
export interface Driver {
  startSubagent(sessionId: string, prompt: UserMessage, settings: RunSettings): void;
  /** Those that wait look again at what holds them. */
  wakeSubagents(): void;
  /** Resolves when the run or one of its subagents changes status. */
  changed(): Promise<void>;
}

/** What the host keeps in memory for a run. All but the environment can be had again from the ledger. */
export class ActiveRun {
  readonly parts: AgentParts;
  readonly id: string;
  readonly sessionId: string;
  /** Of a subagent: the run that waits for it. */
  readonly parentId: string | undefined;
  readonly settings: RunSettings;
  readonly driver: Driver;
  readonly environment: Environment;
  readonly journal: Journal;
  readonly errorWatch = new ErrorWatch(
    () => this.buffers(),
    () => this.signal,
  );
  stage: Stage | undefined;
  /** The settings of its `lead`. */
  readonly #rights: RunSettings;
  readonly #abort = new AbortController();
  readonly #config: RunConfig;
  #model: Promise<Model> | undefined;

  constructor(
    parts: AgentParts,
    { id, sessionId, parentId, settings }: RunRecord,
    environment: Environment,
    driver: Driver,
  ) {
    this.parts = parts;
    this.id = id;
    this.sessionId = sessionId;
    this.parentId = parentId;
    this.settings = settings;
    this.#rights = parentId ? this.lead().settings : settings;
    this.driver = driver;
    this.environment = environment;
    this.journal = new Journal(parts.ledger, parts.feed, sessionId, id);
    this.#config = new RunConfig({
      load: (root) => parts.configFiles.load(root),
      root: () => this.stage?.isolation?.configRoot ?? this.root,
      journal: this.journal,
      settings,
      parent: parentId ? this.#rights : undefined,
      // The model may be on a server that only the project named.
      trustLost: () => this.closeModel(),
    });
  }

  /** The folder may be renamed while the run waits. */
  get root(): string {
    return this.parts.ledger.sessions.get(this.sessionId).workspace;
  }

  /** Aborts when the run is told to end, or the host stops. */
  get signal(): AbortSignal {
    return this.#abort.signal;
  }

  abort(): void {
    this.#abort.abort();
  }

  async enterStage(): Promise<void> {
    this.stage ??= await this.parts.stageOf(this);
  }

  record(): RunRecord {
    return this.parts.ledger.runs.get(this.id);
  }

  /** The run whose rights, waits and spending cap this one has: a subagent's parent, else itself. */
  lead(): RunRecord {
    return this.parts.ledger.runs.get(this.parentId ?? this.id);
  }

  config(): Config {
    return this.#config.current();
  }

  modelSettings(): ModelSettings {
    return this.#config.modelSettings();
  }

  audience(): Audience {
    return {
      sessionId: this.settings.toolsOf ?? this.sessionId,
      runId: this.parentId ?? this.id,
      window: this.record().window,
    };
  }

  /** A run that is cut off from the real world, or has no tools, starts nothing. */
  async readyFeatures(wanted?: string[]): Promise<void> {
    const { root, environment, signal, settings } = this;
    if (this.stage?.isolation || settings.noTools || this.modelSettings().tool_mode === 'none') return;
    const need = { ...this.audience(), root, config: this.config(), environment, signal, wanted, mayStart: true };
    for (const warning of await readyFeatures(this.parts, need)) this.journal.warnOnce(warning);
  }

  toolbox(): Toolbox {
    return toolboxOf(this.parts, this.audience()).with(this.stage?.recipe?.tools ?? []);
  }

  switches(): Switches {
    const { noTools = false, pins, ownToolModes, agent, subagent } = this.settings;
    const current = ownToolModes && { ...this.#leadSession().pins.toolModes, ...ownToolModes };
    return {
      config: this.config(),
      agent: this.#config.agent(),
      subagent: subagent && { ...subagent, agent },
      noTools,
      toolMode: this.modelSettings().tool_mode,
      toolModes: current ?? pins.toolModes ?? {},
    };
  }

  #leadSession(): SessionRecord {
    return this.parts.ledger.sessions.get(this.parentId ? this.lead().sessionId : this.sessionId);
  }

  /** As they are now. A folder counts only while config allows it, or the run's window has it open. */
  choices(): { mode: Mode; folders: Folder[] } {
    const { mode, folders } = this.#leadSession();
    const granted = folders.filter((folder) => isGrantable(this.config(), folder));
    const roots = this.buffers()
      .rootsBeside(this.root)
      .filter((root) => !granted.some(({ path }) => path === root));
    return {
      mode: this.settings.subagent?.readOnly ? 'plan' : mode,
      folders: [...granted, ...roots.map((path): Folder => ({ path, access: 'write' }))],
    };
  }

  async model(): Promise<Model> {
    const { model, policy, pins, agent, sampling: { temperature, topP, maxTokens } = {} } = this.settings;
    const { environment, root: workspace } = this;
    const config = this.config();
    this.#model ??= this.parts.openModel({
      config,
      environment,
      home: this.parts.home,
      workspace,
      model: this.stage?.asideModel?.() ?? model,
      policy,
      agent,
      pins,
      settings: { temperature, top_p: topP, max_tokens: maxTokens },
    });
    return this.#model;
  }

  /** The next request looks for its key again. */
  closeModel(): void {
    this.#model = undefined;
  }

  async budget(): Promise<Budget> {
    const lookUp = async (): Promise<number | undefined> => (await this.model()).window(this.signal);
    return budgetOf(this.modelSettings(), await this.parts.knownWindows.of(this.config(), this.settings.model, lookUp));
  }

  async askAside(instruction: string, text: string): Promise<string> {
    const answer = await askAside(await this.model(), instruction, text, this.signal);
    this.spend(answer.usage);
    return answer.text;
  }

  spend(usage: Usage): void {
    const { db, runs, sessions } = this.parts.ledger;
    db.transaction(() => {
      for (const run of this.parentId ? [this.record(), this.lead()] : [this.record()]) {
        runs.update(run.id, { usage: addUsage(run.usage, usage) });
        sessions.addUsage(run.sessionId, usage);
      }
    });
  }

  scene(): Scene {
    const { workspace: root, project } = this.parts.ledger.sessions.get(this.sessionId);
    return { sessionId: this.sessionId, root, project, config: this.config(), agent: this.#rights.agent };
  }

  toolContext(): ToolContext {
    const { parts, environment } = this;
    const scene = this.scene();
    const { config } = scene;
    const keys = new Set(parts.keyVariables(config).map(variableKey));
    const variables = Object.fromEntries(
      Object.entries(environment.variables).filter(([name]) => !keys.has(variableKey(name))),
    );
    return {
      ...scene,
      journal: this.journal,
      askAside: (instruction, text) => this.askAside(instruction, text),
      workspace: openWorkspace({ ...config.files, root: this.root, home: parts.home, buffers: this.buffers() }),
      supervisor: parts.supervisor,
      sandbox: parts.sandbox,
      background: parts.background,
      variables: this.stage?.isolation?.variables(variables) ?? variables,
      environment,
      ripgrep: environment.ripgrep,
      tools: () => {
        const switches = this.switches();
        return this.toolbox()
          .all()
          .filter((tool) => !disabledBy(tool, switches));
      },
      outputFolder: join(parts.home, 'output', this.lead().sessionId),
      mayOverwrite: this.settings.overwrite ?? false,
      knowledgeOf: ({ path }, text) => {
        const seen = this.journal.history.seen.get(path);
        if (seen === undefined) return 'none';
        return seen === fingerprint(text) ? 'current' : 'outdated';
      },
    };
  }

  buffers(): Buffers {
    return this.parts.buffersOf(this.record().window);
  }
}
