// Agents' definitions as clients give them, and the agents that are stored.
import { existsSync } from 'node:fs';
import { CairnError } from '../../../protocol/errors.ts';
import type { agentMethods, StoredAgent } from '../../../protocol/methods/agents.ts';
import type { GivenAgent } from '../../../protocol/resources.ts';
import type { AgentParts } from '../agent/active-run.ts';
import { admitToAgent } from '../agent/guests.ts';
import { AgentDefinition, unknownTool } from '../config/agents.ts';
import { explainIssue } from '../config/explain.ts';
import { agentNamed, parseAgentFile } from '../config/named-agents.ts';
import { YamlFile } from '../config/yaml-file.ts';
import type { AgentRecord } from '../ledger/agents.ts';
import type { Ledger } from '../ledger/ledger.ts';
import type { Details } from '../ledger/sessions.ts';
import { describeSession } from '../view/resources.ts';
import { requireScope } from './dispatch.ts';
import { pathOf, workspaceOf } from './folders.ts';
import type { Caller, Handlers } from './handler.ts';
import { pageOf } from './paging.ts';

/** What a session keeps of a client's choice: a definition, the name of a file's, or none. */
export function chooseAgent(
  parts: AgentParts,
  caller: Caller,
  root: string,
  given: GivenAgent | string | null | undefined,
): Details {
  if (given === undefined) return {};
  if (given === null) return { agent: null, agentName: null };
  if (typeof given !== 'string') {
    const agent = parseAgent(parts, caller, given);
    // The agent's model counts only for a session that has none of its own yet.
    return { agent, agentName: null, model: agent.model ? null : undefined };
  }
  requireScope(caller, 'approve', 'Giving a session an agent');
  return { agent: null, agentName: agentNamed(parts.configFiles.load(root), given).name };
}

/** A named agent for a session that the caller is making. That takes no more scope unless the agent approves more. */
export function chooseFirstAgent(parts: AgentParts, caller: Caller, root: string, given: string): Details {
  const loaded = parts.configFiles.load(root);
  const agent = agentNamed(loaded, given);
  if (!caller.scopes.includes('approve')) admitToAgent(loaded.config, agent);
  return { agent: null, agentName: agent.name };
}

export function parseAgent(parts: AgentParts, caller: Caller, given: GivenAgent): AgentDefinition {
  const { data, error } = AgentDefinition.safeParse(given, { reportInput: true });
  const [mistake] = error?.issues.map((issue) => explainIssue(issue, AgentDefinition)) ?? [];
  const problem = mistake ?? (data && unknownTool(data, parts.configFiles.toolIds));
  if (problem || !data) throw new CairnError('invalid_params', `In the agent's definition, ${problem?.message}`);
  // Beside what it approves, it names the memory that it reads and the servers that keep it.
  requireScope(caller, 'approve', 'Giving a session an agent');
  return data;
}

function describeAgent(ledger: Ledger, { id, definition, sessionId, savedAt }: AgentRecord): StoredAgent {
  const session = sessionId === null ? undefined : ledger.sessions.find(sessionId);
  return { id, definition, savedAt, session: session && describeSession(ledger, session) };
}

export function agentHandlers(
  parts: AgentParts,
): Handlers<Exclude<keyof typeof agentMethods, 'storedAgent/export' | 'storedAgent/import'>> {
  const { ledger, feed } = parts;
  const { agents, sessions, db, commands } = ledger;
  return {
    'agent/list'({ workspace }) {
      const { agents: named, config } = parts.configFiles.load(workspace && workspaceOf(ledger, workspace));
      const items = [...named.values()].map(({ name, origin, path, warnings, ...it }) => ({
        name,
        origin,
        path,
        warnings,
        ...('problem' in it ? it : { description: it.definition.description, model: it.definition.model }),
      }));
      return { items: items.toSorted((a, b) => a.name.localeCompare(b.name)), default: config.agent };
    },

    'agent/read'({ file: uri }) {
      const path = pathOf(uri);
      if (!existsSync(path)) throw new CairnError('not_found', `There is no file ${path}. Check its path.`);
      return { definition: parseAgentFile(new YamlFile(path), parts.configFiles.toolIds) };
    },

    'storedAgent/save'({ sessionId }) {
      const { id, agent, agentName } = sessions.get(sessionId);
      if (agentName) throw new CairnError('invalid_params', `The agent "${agentName}" is kept in its file already.`);
      if (!agent)
        throw new CairnError('invalid_params', `Session ${id} has no agent. Give it one with session/update.`);
      return describeAgent(
        ledger,
        db.durably(() => agents.save(agent, id)),
      );
    },

    'storedAgent/get': ({ agentId }) => describeAgent(ledger, agents.get(agentId)),

    'storedAgent/list': ({ cursor, limit }) =>
      pageOf(
        limit,
        (count) => agents.list(count, cursor),
        (record) => describeAgent(ledger, record),
        ({ id }) => id,
      ),

    'storedAgent/load': ({ agentId, workspace }) =>
      db.durably(() => {
        // First, so that its session follows a folder that was renamed.
        const root = workspaceOf(ledger, workspace);
        const record = agents.get(agentId);
        const stored = describeAgent(ledger, record);
        if (stored.session) return { ...stored, session: stored.session };
        const { definition: agent } = record;
        const session = sessions.create(root, { agent });
        db.afterCommit(() => feed.stateChanged(session.id));
        return { ...describeAgent(ledger, agents.save(agent, session.id)), session: describeSession(ledger, session) };
      }),

    async 'storedAgent/delete'({ commandId, agentId }, { caller }) {
      let followUps: (() => Promise<string | undefined>)[] = [];
      commands.once('storedAgent/delete', commandId, () => {
        const known = agents.definitionOf(agentId);
        const definition = known ?? { name: agentId };
        followUps = parts.features.flatMap((feature) => feature.agentDeleted?.(definition, caller.environment) ?? []);
        // Nothing knows the id, so `get` throws, with the nearest one.
        agents.delete(known || followUps.length > 0 ? agentId : agents.get(agentId).id);
        return {};
      });
      const warnings = await Promise.all(followUps.map((followUp) => followUp()));
      return { warning: warnings.filter(Boolean).join(' ') || undefined };
    },
  };
}
