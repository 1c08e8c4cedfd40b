import { dirname, join } from 'node:path';
import { CairnError } from '../../../protocol/errors.ts';
import type { ProjectStatus } from '../../../protocol/methods/projects.ts';
import { suggest } from '../text/nearest.ts';
import { unknownTool, withoutGrants } from './agents.ts';
import { readServerFiles, stampOfServerFiles } from './mcp-files.ts';
import type { McpServer } from './mcp.ts';
import { agentPathsOn, readAgents, type NamedAgent } from './named-agents.ts';
import { whyNoMatch } from './patterns.ts';
import { pluginShelves } from './plugin-shelves.ts';
import { policiesOf } from './policies.ts';
import { applyProject, NOTHING_TO_TRUST, whyLeftOut } from './project.ts';
import { ConfigLayer, withDefaults, type Config } from './schema.ts';
import { isSameFile, stampOf, type Shelf } from './shelves.ts';
import { YamlFile } from './yaml-file.ts';

export interface LoadedConfig {
  config: Config;
  warnings: string[];
  project: ProjectStatus;
  /** By name, as far as the project is trusted. */
  agents: ReadonlyMap<string, NamedAgent>;
  /** The MCP servers that the project names, trusted or not, and what could not be read of them. */
  projectServers: { servers: Record<string, McpServer>; warnings: string[] };
  /** The message, led by the file and line that set `model`. */
  atModel(message: string): string;
}

export interface ConfigContext {
  /** Of the built-in tools. */
  toolIds: readonly string[];
  trustedHash(workspacePath: string): string | undefined;
}

export function userConfigPath(home: string): string {
  return join(home, 'config.yaml');
}

/** The user's config and agents under a project's. While no file changes, `load` costs a few stats and returns one object. */
export class ConfigFiles {
  readonly #userPath: string;
  readonly #context: ConfigContext;
  readonly #cache = new Map<string | undefined, { stamp: string; loaded: LoadedConfig }>();

  constructor(home: string, context: ConfigContext) {
    this.#userPath = userConfigPath(home);
    this.#context = context;
  }

  get toolIds(): readonly string[] {
    return this.#context.toolIds;
  }

  load(workspacePath?: string): LoadedConfig {
    const projectPath = workspacePath && join(workspacePath, '.cairn', 'config.yaml');
    const userStamp = stampOf(this.#userPath);
    const projectStamp = projectPath && stampOf(projectPath);
    const home = dirname(this.#userPath);
    const usersShelf: Shelf = { folder: join(home, 'agents') };
    const shelf = workspacePath
      ? { folder: join(workspacePath, '.cairn', 'agents'), within: workspacePath }
      : undefined;
    const agentsStamp = shelf && stampOfShelf(shelf);
    const serversStamp = workspacePath && stampOfServerFiles(workspacePath);
    const trustedHash =
      workspacePath && (projectStamp || agentsStamp || serversStamp) && this.#context.trustedHash(workspacePath);
    // Each version of a plugin has a folder of its own.
    const pluginsShelves = pluginShelves(home, 'agents');
    const shelvesStamp = [stampOfShelf(usersShelf), agentsStamp, ...pluginsShelves.map(({ folder }) => folder)].join(
      ' ',
    );
    const stamp = `${userStamp} ${projectStamp} ${shelvesStamp} ${serversStamp} ${trustedHash}`;
    const cached = this.#cache.get(workspacePath);
    if (cached?.stamp === stamp) return cached.loaded;

    const warnings: string[] = [];
    const { toolIds } = this.#context;
    const user = new YamlFile(this.#userPath);
    let config = withDefaults(readLayer(user, toolIds, warnings));
    let project = NOTHING_TO_TRUST;
    let modelFile = user;
    checkPolicyNames(config, user);
    const usersAgents = readAgents(usersShelf, home, config.files.secrets, toolIds);
    const pluginsAgents = pluginsShelves.flatMap((it) => readAgents(it, home, config.files.secrets, toolIds));
    const agents = new Map<string, NamedAgent>();
    for (const it of pluginsAgents.toReversed()) {
      const own = 'definition' in it ? { ...it, definition: withoutGrants(it.definition) } : it;
      agents.set(it.name, { ...own, origin: 'plugin', warnings: [] });
    }
    for (const it of usersAgents) agents.set(it.name, { ...it, origin: 'user', warnings: [] });
    // With the user's home folder as the workspace, the project's files are the user's.
    const hasConfig = projectStamp && projectStamp !== userStamp;
    const hasAgents = shelf && agentsStamp && !isSameFile(shelf.folder, usersShelf.folder);
    const projectServers = serversStamp ? readServerFiles(workspacePath) : { servers: {}, warnings: [] };
    warnings.push(...projectServers.warnings);
    if (projectPath && (hasConfig || hasAgents || serversStamp)) {
      const file = new YamlFile(projectPath, hasConfig ? undefined : '');
      const { plugins, mail, ...layer } = readLayer(file, toolIds, warnings);
      for (const [key, value] of Object.entries({ plugins, mail }))
        if (value) warnings.push(file.at([key], `${key} is left out, because only the user's config sets it.`));
      const serversPath = layer.mcp_servers ? undefined : projectServers.path;
      layer.mcp_servers = Object.assign(projectServers.servers, layer.mcp_servers);
      const projectsAgents = hasAgents ? readAgents(shelf, shelf.within, config.files.secrets, toolIds) : [];
      const applied = applyProject(
        config,
        layer,
        { user: usersAgents, project: projectsAgents, plugins: pluginsAgents },
        trustedHash,
      );
      ({ config, project } = applied);
      for (const agent of applied.agents) agents.set(agent.name, agent);
      if (layer.model && layer.model === config.model) modelFile = file;
      checkPolicyNames(config, file);
      for (const setting of applied.leftOut) {
        const [path, why] = [setting.key.startsWith('mcp_servers') && serversPath, whyLeftOut(setting)];
        warnings.push(path ? `${path}: ${why}` : file.at(setting.key.split('.'), why));
      }
    }
    const loaded = {
      config,
      warnings,
      project,
      agents,
      projectServers,
      atModel: (message: string) => modelFile.at(['model'], message),
    };
    this.#cache.set(workspacePath, { stamp, loaded });
    return loaded;
  }
}

function stampOfShelf(shelf: Shelf): string {
  return agentPathsOn(shelf)
    .map((path) => `${path} ${stampOf(path)}`)
    .join();
}

function readLayer(file: YamlFile, toolIds: readonly string[], warnings: string[]): ConfigLayer {
  const layer = file.parse(ConfigLayer);
  for (const tier of ['auto_approve', 'require_approval', 'disabled_tools'] as const) {
    for (const [index, pattern] of (layer.tool_policy?.[tier] ?? []).entries()) {
      const problem = whyNoMatch(pattern, toolIds);
      if (problem) warnings.push(file.at(['tool_policy', tier, index], problem));
    }
  }
  for (const when of ['before_tool', 'after_tool'] as const) {
    for (const [index, { tools }] of (layer.hooks?.[when] ?? []).entries()) {
      const problem = unknownTool({ name: when, tools }, toolIds);
      if (problem) warnings.push(file.at(['hooks', when, index, ...problem.path], problem.message));
    }
  }
  return layer;
}

export function checkPolicyNames(config: Config, file: YamlFile): void {
  const policies = policiesOf(config);
  for (const [provider, { models = {} }] of Object.entries(config.providers)) {
    for (const [model, { policy }] of Object.entries(models)) {
      if (policy === undefined || policies.has(policy)) continue;
      const message = `unknown policy "${policy}". ${suggest(policy, [...policies.keys()])}`;
      throw new CairnError('config_invalid', file.at(['providers', provider, 'models', model, 'policy'], message));
    }
  }
}
