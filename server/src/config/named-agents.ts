// Agents that are files: `agents/NAME.yaml` in the home, in a project's `.cairn`, and in plugins.
import { basename, extname, join } from 'node:path';
import { CairnError } from '../../../protocol/errors.ts';
import type { SessionRecord } from '../ledger/sessions.ts';
import { nearest } from '../text/nearest.ts';
import { AgentDefinition, unknownTool } from './agents.ts';
import { namesOn, orProblem, readShelved, type Shelf } from './shelves.ts';
import { YamlFile } from './yaml-file.ts';

/** A broken file keeps its name, so that choosing it says what is wrong. */
export type AgentFile = { name: string; path: string } & (
  { definition: AgentDefinition; file: YamlFile } | { problem: string }
);

export type NamedAgent = AgentFile & {
  origin: 'user' | 'project' | 'plugin';
  /** What its definition lacks until the project is trusted. */
  warnings: string[];
};

export interface NamedAgents {
  config: { agent?: string };
  agents: ReadonlyMap<string, NamedAgent>;
}

export function parseAgentFile(file: YamlFile, toolIds: readonly string[]): AgentDefinition {
  const given = file.parse(AgentDefinition.partial({ name: true }));
  // It would make an agent with every tool.
  if (Object.keys(given).length === 0)
    throw new CairnError('config_invalid', file.at([], 'the file is empty. Give it at least a name.'));
  const { name = basename(file.path, extname(file.path)), ...rest } = given;
  const definition = { name, ...rest };
  const problem = AgentDefinition.shape.name.safeParse(name).success
    ? unknownTool(definition, toolIds)
    : { path: [], message: "name is missing, and the file's own cannot serve as one." };
  if (problem) throw new CairnError('config_invalid', file.at(problem.path, problem.message));
  return definition;
}

export function agentPathsOn(shelf: Shelf): string[] {
  return namesOn(shelf).flatMap((name) => (/\.(ya?ml|md)$/i.test(name) ? join(shelf.folder, name) : []));
}

export function readAgents(shelf: Shelf, root: string, secrets: string[], toolIds: readonly string[]): AgentFile[] {
  const agents = new Map<string, AgentFile>();
  for (const path of agentPathsOn(shelf)) {
    const stem = basename(path, extname(path));
    if (/\.md$/i.test(path)) {
      // Other products keep agents in Markdown. A YAML file of the same name sorts later, and takes its place.
      const problem = `${path} is left out: an agent is a YAML file, with its prompt under system_prompt.`;
      if (!/^readme$/i.test(stem) && !agents.has(stem)) agents.set(stem, { name: stem, path, problem });
      continue;
    }
    const read = orProblem(() => {
      const file = new YamlFile(path, readShelved(path, shelf, root, secrets));
      return { file, definition: parseAgentFile(file, toolIds) };
    });
    const name = 'definition' in read ? read.definition.name : stem;
    const other = agents.get(name)?.path;
    const problem = `${other} and ${path} are both named "${name}". Rename one.`;
    agents.set(name, { name, path, ...(other && !/\.md$/i.test(other) ? { problem } : read) });
  }
  return [...agents.values()];
}

/** Takes what `ConfigFiles.load` gives. Throws, naming the agent, when it is gone or broken. */
export function agentNamed({ agents }: NamedAgents, name: string): AgentDefinition {
  const agent = agents.get(name);
  if (agent && 'definition' in agent) return agent.definition;
  if (agent) throw new CairnError('config_invalid', `The agent "${name}" cannot be used. ${agent.problem}`);
  // A file that is broken is known only by the file's name, which need not be the agent's.
  const problems = [...agents.values()].flatMap((it) => ('problem' in it ? it.problem : []));
  const guess = nearest(name, agents.keys());
  const remedy = guess ? `Did you mean "${guess}"?` : 'Put its file in .cairn/agents, or choose another.';
  throw new CairnError('not_found', [`There is no agent "${name}".`, remedy, ...problems.slice(0, 1)].join(' '));
}

type Chooser = Pick<SessionRecord, 'agent' | 'agentName' | 'agentModel' | 'model'>;

export interface Cast {
  agent?: AgentDefinition;
  /** When it comes from a file. */
  agentName?: string;
  /** The session's own, or its agent's. */
  model?: string;
}

/** Config's default is for a session that has had no run, so that no conversation changes hands unasked. */
function chosenName({ config }: NamedAgents, { agent, agentName, model }: Chooser): string | undefined {
  if (agent) return undefined;
  return agentName === undefined && model === null ? config.agent : (agentName ?? undefined);
}

/** Who takes a session's next run. Throws as `agentNamed` does. */
export function castOf(loaded: NamedAgents, session: Chooser): Cast {
  const agentName = chosenName(loaded, session);
  const named = agentName === undefined ? undefined : agentNamed(loaded, agentName);
  // A model that the user chose holds until the agent's own changes.
  const last = named?.model === (session.agentModel ?? undefined) ? session.model : null;
  const agent = named ?? session.agent;
  return { agent, agentName, model: last ?? agent?.model };
}

/** For describing a session, which must work while its agent is gone. That one then has no tools. */
export function likelyCastOf(loaded: NamedAgents, session: Chooser): Cast {
  const name = chosenName(loaded, session);
  if (name === undefined || 'definition' in (loaded.agents.get(name) ?? {})) return castOf(loaded, session);
  return { agent: { name, tools: [] }, agentName: name, model: session.model ?? undefined };
}
