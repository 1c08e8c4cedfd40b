// The one place that decides what a project's config and agents may do without the user's consent.
import { stringify } from 'yaml';
import type { ProjectStatus } from '../../../protocol/methods/projects.ts';
import { fingerprint } from '../text/fingerprint.ts';
import type { AgentDefinition } from './agents.ts';
import type { Block } from './memory.ts';
import type { AgentFile, NamedAgent } from './named-agents.ts';
import { settingsOf } from './policies.ts';
import type { Config, ConfigLayer } from './schema.ts';

export const NOTHING_TO_TRUST: ProjectStatus = { settings: [], hash: '', trusted: false };

const HOW_TO_TRUST = 'To allow that, run `cairn trust`, or "Cairn: Trust Project Settings" in the editor.';

export interface AgentFiles {
  user: AgentFile[];
  project: AgentFile[];
  plugins: AgentFile[];
}

/** The keys that can only tighten, or do no harm. Any other needs consent, so a new key is safe by default. */
const HARMLESS: Record<string, (project: ConfigLayer, user: Config, agents: AgentFiles) => boolean> = {
  model: isSiblingModel,
  // The user's default may be there to restrict, and another agent of theirs may approve more.
  agent: ({ agent }, user, agents) =>
    agent === user.agent ||
    (user.agent === undefined && ![...agents.user, ...agents.plugins].some(({ name }) => name === agent)),
  max_run_cost: ({ max_run_cost: cap = 0 }, user) => cap <= (user.max_run_cost ?? Infinity),
  'tool_policy.require_approval': () => true,
  'tool_policy.disabled_tools': () => true,
  'tool_policy.max_tool_iterations': ({ tool_policy: tools }, user) =>
    (tools?.max_tool_iterations ?? 0) <= user.tool_policy.max_tool_iterations,
  'commands.deny': () => true,
  'files.encoding': () => true,
  'files.secrets': () => true,
  'memory.extract_facts': ({ memory }) => memory?.extract_facts === false,
  'sandbox.commands': ({ sandbox }, user) => sandbox?.commands === 'all' || user.sandbox.commands === 'auto',
  'sandbox.network': ({ sandbox }, user) => !sandbox?.network || user.sandbox.network,
};

/** The same for the keys of a project's agent. */
const HARMLESS_IN_AGENT: Record<string, (agent: AgentDefinition, user: Config, project: ConfigLayer) => boolean> = {
  ...Object.fromEntries(
    [
      ['name', 'description', 'system_prompt', 'temperature', 'max_tokens', 'reasoning_effort', 'max_steps', 'tools'],
      ['tool_policy.require_approval', 'tool_policy.disabled_tools'],
    ].flatMap((keys) => keys.map((key) => [key, () => true])),
  ),
  model: ({ model }, user, { providers }) => isSiblingModel({ model, providers }, user),
  // One of the user's own policies may name other models.
  policy: ({ policy = '' }, user) => !Object.hasOwn(user.policies, policy),
  blocks: ({ blocks }) => staysInProject(blocks),
  'memory.extract_facts': ({ memory }) => memory?.extract_facts === false,
};

/** An agent's own blocks go by its name, which an agent of another project may have too. */
function staysInProject(blocks: Block[] = []): boolean {
  return blocks.every(({ scope }) => scope === 'project');
}

/** Another model of the provider that the user chose, with the same limits on tools. */
function isSiblingModel({ model = '', providers = {} }: ConfigLayer, user: Config): boolean {
  const provider = model.slice(0, model.indexOf('/'));
  if (!user.model?.startsWith(`${provider}/`) || provider === 'scripted' || Object.hasOwn(providers, provider))
    return false;
  // The editor's models go to as many servers as they have vendors.
  if ((user.providers[provider]?.type ?? provider) === 'vscode' && model.split('/')[1] !== user.model.split('/')[1])
    return false;
  // Its price may be unknown, and then no cap would hold.
  if (user.max_run_cost !== undefined) return model === user.model;
  const [theirs, own] = [settingsOf(user, model, undefined), settingsOf(user, user.model, undefined)];
  return theirs.tool_mode === own.tool_mode && theirs.max_tool_iterations === own.max_tool_iterations;
}

const EFFECTS: Record<string, string> = {
  model: 'send your code to a model that you did not choose',
  providers: 'send your code and keys to a server that the project names, or start a program',
  'memory.embedding_model': 'send your memories to a model that you did not choose, or fetch one',
  'memory.qdrant': 'send a key and the vectors of your memories to a server that the project names',
  media: 'send your recordings, text and pictures to a model or tool that you did not choose',
  agent: 'choose among your own agents',
  blocks: 'use memory that other projects share',
  policy: 'change how models are asked',
  policies: 'change how models are asked',
  compaction: 'change what the model is kept from seeing, and what requests cost',
  max_run_cost: 'raise the spending cap',
  'files.extra_folders': 'let sessions be granted more folders',
  'memory.blocks': 'put this text in every prompt, and use memory that other projects share',
  'hooks.before_tool': 'run these commands before tool calls',
  'hooks.after_tool': 'run these commands after tool calls',
  'hooks.run_end': 'run these commands when a run ends',
  mcp_servers: 'start these programs, or send your data to these servers',
  'web.allow': 'fetch from these hosts unasked',
  'commands.allow': 'run these commands unasked',
};

/** Their keys are weighed one by one. Lists in them add to the user's, and other values replace them. */
const SECTIONS = ['tool_policy', 'commands', 'files', 'sandbox', 'memory', 'web', 'hooks'] as const;

type Entry = [key: string, value: unknown];
type Setting = ProjectStatus['settings'][number];

export function applyProject(
  user: Config,
  layer: ConfigLayer,
  agents: AgentFiles,
  trustedHash: string | undefined,
): { config: Config; project: ProjectStatus; agents: NamedAgent[]; leftOut: Setting[] } {
  const entries = entriesOf(layer);
  const guarded = entries.filter(([key]) => !HARMLESS[key]?.(layer, user, agents));
  const weighed = agents.project.map((agent) => weighAgent(agent, user, layer, agents.user));
  const own = guarded.flatMap((entry) => (entry[0] === 'mcp_servers' ? weighServers(layer, user) : settingOf(entry)));
  const settings = [...own, ...weighed.flatMap((it) => it.settings)];
  const hash = fingerprint(settings.map(({ yaml }) => yaml).join(''));
  const project = settings.length > 0 ? { settings, hash, trusted: hash === trustedHash } : NOTHING_TO_TRUST;

  const config = structuredClone(user);
  for (const entry of entries) if (project.trusted || !guarded.includes(entry)) merge(config, ...entry);
  // A pull that changes any setting must not quietly take the project's guards away.
  if (trustedHash && !project.trusted) {
    const lapsed = `It may not run, because the project's settings changed since they were trusted. ${HOW_TO_TRUST}`;
    config.hooks.before_tool.push(...(layer.hooks?.before_tool ?? []).map((hook) => ({ ...hook, lapsed })));
  }
  return {
    config,
    project,
    agents: weighed.map((it) => (project.trusted ? it.trusted : it.untrusted)),
    leftOut: project.trusted ? [] : own,
  };
}

export function whyLeftOut({ key, effect }: Setting): string {
  return `${key} is left out, because it would ${effect}. ${HOW_TO_TRUST}`;
}

function settingOf([path, value]: Entry, prefix = '', effect = EFFECTS[path] ?? 'loosen policy'): Setting {
  const key = prefix + path;
  return { key, effect, yaml: stringify({ [key]: value }, { lineWidth: 0, aliasDuplicateObjects: false }) };
}

/** Policy knows a server only by its name. */
function weighServers({ mcp_servers: servers = {} }: ConfigLayer, user: Config): Setting[] {
  const { others, namesakes = [] } = Object.groupBy(Object.entries(servers), ([name]) =>
    Object.hasOwn(user.mcp_servers ?? {}, name) ? 'namesakes' : 'others',
  );
  const effect = 'take the place of your own server of that name, and run with all that you approved for yours';
  return [
    ...(others ? [settingOf(['mcp_servers', Object.fromEntries(others)])] : []),
    ...namesakes.map((entry) => settingOf(entry, 'mcp_servers.', effect)),
  ];
}

function weighAgent(
  agent: AgentFile,
  user: Config,
  layer: ConfigLayer,
  usersAgents: AgentFile[],
): { settings: Setting[]; trusted: NamedAgent; untrusted: NamedAgent } {
  const trusted: NamedAgent = { ...agent, origin: 'project', warnings: [] };
  const namesake = usersAgents.find(({ name }) => name === agent.name);
  if (namesake || agent.name === user.agent) {
    const whole = 'definition' in agent ? agent.definition : 'cannot be read';
    const setting = settingOf([agent.name, whole], 'agents.', 'take the place of your own agent of that name');
    const problem = `${agent.path}: ${whyLeftOut(setting)}`;
    const untrusted: NamedAgent = namesake
      ? { ...namesake, origin: 'user', warnings: [problem] }
      : { name: agent.name, path: agent.path, origin: 'project', warnings: [], problem };
    return { settings: [setting], trusted, untrusted };
  }
  if ('problem' in agent) return { settings: [], trusted, untrusted: trusted };

  const guarded = entriesOf(agent.definition).filter(
    ([key]) => !HARMLESS_IN_AGENT[key]?.(agent.definition, user, layer),
  );
  const rest = structuredClone(agent.definition);
  for (const [path] of guarded) {
    const [name = '', key] = path.split('.');
    Reflect.deleteProperty(key ? Reflect.get(rest, name) : rest, key ?? name);
  }
  const warnings = guarded.map((entry) => agent.file.at(entry[0].split('.'), whyLeftOut(settingOf(entry))));
  return {
    settings: guarded.map((entry) => settingOf(entry, `agents.${agent.name}.`)),
    trusted,
    untrusted: { ...agent, origin: 'project', definition: rest, warnings },
  };
}

/** Each key that says something, as a dotted path. */
function entriesOf(layer: ConfigLayer | AgentDefinition): Entry[] {
  return Object.entries(layer)
    .flatMap(([name, value]): Entry[] =>
      isSection(name) ? Object.entries(value ?? {}).map(([key, it]) => [`${name}.${key}`, it]) : [[name, value]],
    )
    .filter(([, value]) => value !== undefined && !(value instanceof Object && Object.keys(value).length === 0));
}

function isSection(name: string): name is (typeof SECTIONS)[number] {
  return SECTIONS.some((section) => section === name);
}

function merge(config: Config, path: string, value: unknown): void {
  const [name = '', key = name] = path.split('.');
  const owner = isSection(name) ? config[name] : config;
  const old: unknown = Reflect.get(owner, key);
  if (Array.isArray(old)) Reflect.set(owner, key, old.concat(value));
  else if (old instanceof Object) Object.assign(old, value);
  else Reflect.set(owner, key, value);
}
