import * as z from 'zod';
import { GivenAgent, Id, Session, Time } from '../resources.ts';
import { BlockName, ExpiringLine } from './blocks.ts';
import { once, page, paging, WorkspaceUri, type Method } from './define.ts';
import { Memory } from './memory.ts';

export const StoredAgent = z.object({
  id: Id.describe('Its name'),
  definition: GivenAgent,
  session: Session.optional().describe('Its conversation, unless that was deleted'),
  savedAt: Time,
});
export type StoredAgent = z.infer<typeof StoredAgent>;

export const NamedAgentInfo = z.object({
  name: z.string(),
  description: z.string().optional(),
  model: z.string().optional(),
  origin: z.enum(['user', 'project', 'plugin']),
  path: z.string(),
  problem: z.string().optional().describe('Why it cannot be used'),
  warnings: z.array(z.string()).describe('What is left out until the project is trusted'),
});
export type NamedAgentInfo = z.infer<typeof NamedAgentInfo>;

export const AGENT_FILE_VERSION = 1;

/** What belongs to one agent alone. */
export const AgentMemory = z.object({
  blocks: z.array(z.object({ name: BlockName, content: z.string(), expiring: z.array(ExpiringLine) })),
  memories: z.array(Memory.omit({ id: true, agent: true, revision: true })),
});
export type AgentMemory = z.infer<typeof AgentMemory>;

export const AgentFile = z.object({
  format: z.literal('cairn-agent'),
  version: z.literal(AGENT_FILE_VERSION),
  savedAt: Time,
  definition: GivenAgent,
  ...AgentMemory.shape,
  session: z.record(z.string(), z.unknown()).describe('As `session/export` gives it'),
});
export type AgentFile = z.infer<typeof AgentFile>;

export const agentMethods = {
  'agent/list': {
    summary: "Lists the agents that are files in the home's `agents`, the project's `.cairn/agents` and plugins.",
    scope: 'read',
    params: z.object({ workspace: WorkspaceUri.optional() }),
    result: z.object({
      items: z.array(NamedAgentInfo),
      default: z.string().optional().describe('The name that config gives new sessions'),
    }),
  },
  'agent/read': {
    summary: "Reads an agent's definition from a YAML file. A mistake is reported by file and line.",
    scope: 'approve',
    params: z.object({ file: z.string().startsWith('file:').describe('A file: URI') }),
    result: z.object({ definition: GivenAgent }),
  },
  'storedAgent/save': {
    summary: "Stores a session's agent under its name, with that session as its conversation from then on.",
    scope: 'approve',
    params: z.object({ sessionId: Id }),
    result: StoredAgent,
  },
  'storedAgent/get': {
    summary: 'Describes a stored agent.',
    scope: 'read',
    params: z.object({ agentId: Id }),
    result: StoredAgent,
  },
  'storedAgent/list': {
    summary: 'Lists the stored agents, by id.',
    scope: 'read',
    params: z.object(paging),
    result: page(StoredAgent),
  },
  'storedAgent/load': {
    summary: "Gives a stored agent's session. If that was deleted, a new one is made in the workspace.",
    scope: 'run',
    params: z.object({ agentId: Id, workspace: WorkspaceUri }),
    result: StoredAgent.required({ session: true }),
  },
  'storedAgent/export': {
    summary: "Gives a session's agent, its own memory and its conversation, as they are at one moment.",
    scope: 'read',
    params: z.object({ sessionId: Id }),
    result: AgentFile,
  },
  'storedAgent/import': {
    summary: "Makes a session from an exported agent, and stores that agent's memory: all of it, or nothing.",
    scope: 'approve',
    params: z.object({
      ...once,
      workspace: WorkspaceUri,
      file: AgentFile,
      overrides: GivenAgent.optional().describe("Keys that beat those of the file's definition, such as `name`"),
      trust: z.boolean().optional().describe('Keep what the definition approves, and the servers that it names'),
    }),
    result: z.object({
      sessionId: Id,
      definition: GivenAgent,
      withheld: z.array(z.string()).describe('The keys that were left out for want of `trust`'),
    }),
  },
  'storedAgent/delete': {
    summary: "Deletes an agent's own memory, and its stored definition if any. Its conversations stay.",
    scope: 'approve',
    params: z.object({ ...once, agentId: Id }),
    result: z.object({ warning: z.string().optional().describe('Why vectors of its memories are still in Qdrant') }),
  },
} satisfies Record<string, Method>;
