import * as z from 'zod';
import { Id } from '../resources.ts';
import { Empty, WorkspaceUri, type Method } from './define.ts';

export const MAX_SERVERS = 100;

/** A `${input:ID}` of a server's definition. */
export const ServerInput = z.object({
  id: z.string(),
  description: z.string().optional(),
  password: z.boolean().optional(),
  options: z.array(z.string()).optional(),
});
export type ServerInput = z.infer<typeof ServerInput>;

export const ServerStatus = z.object({
  name: z.string(),
  origin: z.enum(['user', 'project', 'session']),
  transport: z.enum(['stdio', 'http', 'sse']),
  status: z
    .enum(['stopped', 'starting', 'ready', 'failed', 'needs_login', 'needs_input', 'untrusted', 'disabled'])
    .describe('One that is "stopped" starts when it is needed'),
  problem: z.string().optional().describe('What is wrong, and the remedy'),
  inputs: z.array(ServerInput).optional().describe('With "needs_input": what `mcp/setInputs` must be given'),
  tools: z.int(),
  prompts: z.int(),
  resources: z.int(),
  warnings: z.array(z.string()).describe('Such as a tool that is left out'),
});
export type ServerStatus = z.infer<typeof ServerStatus>;

export const Start = z
  .boolean()
  .optional()
  .describe(
    'Whether MCP servers are first started and waited for. It needs the run scope, and is the default with that.',
  );

const Texts = z.record(z.string(), z.string());

export const LentServer = z
  .object({
    name: z.string().min(1).max(100),
    command: z.string().min(1).optional(),
    args: z.array(z.string()).optional(),
    env: Texts.optional(),
    url: z.url({ protocol: /^https?$/ }).optional(),
    headers: Texts.optional(),
    type: z.enum(['stdio', 'http', 'sse']).optional().describe('A `url` is Streamable HTTP, unless this says "sse"'),
  })
  .refine(({ command, url }) => (command === undefined) !== (url === undefined), 'must have a command or a url');
export type LentServer = z.infer<typeof LentServer>;

const where = z.object({
  workspace: WorkspaceUri.optional().describe('Whose config holds, when no session is named'),
  sessionId: Id.optional().describe('Whose own servers count too'),
});
const which = where.extend({ name: z.string().max(200) });

export const mcpMethods = {
  'mcp/list': {
    summary: 'Lists the MCP servers, and how each is doing.',
    scope: 'read',
    params: where.extend({ start: Start }),
    result: z.object({
      items: z.array(ServerStatus),
      warnings: z.array(z.string()).describe("What could not be read of the project's files of servers"),
    }),
  },
  'mcp/logs': {
    summary: "Gives the end of a server's log: its stderr, its log messages, and its starts and stops.",
    scope: 'admin',
    params: which,
    result: z.object({ text: z.string() }),
  },
  'mcp/restart': {
    summary: "Stops a server, starts it with this client's environment, and waits for the outcome.",
    scope: 'admin',
    params: which,
    result: ServerStatus,
  },
  'mcp/setInputs': {
    summary:
      "Keeps values for a server's `${input:ID}`, in a file that only the user can read. Its next start has them.",
    scope: 'admin',
    params: which.extend({ inputs: Texts.describe('By id. Others that are kept stay.') }),
    result: Empty,
  },
  'mcp/login': {
    summary: "Begins a server's OAuth login. Open the URL in a browser, and call `mcp/awaitLogin`.",
    scope: 'admin',
    params: which,
    result: z.object({ url: z.string() }),
  },
  'mcp/awaitLogin': {
    summary: 'Waits until the login is over, and the server has started with it.',
    scope: 'admin',
    params: which,
    result: ServerStatus,
  },
  'mcp/forget': {
    summary: "Forgets a server's tokens and inputs, and stops it.",
    scope: 'admin',
    params: which,
    result: Empty,
  },
  'mcp/resources': {
    summary: "Gives the servers' resources that an `@` may name, the best match first.",
    scope: 'read',
    params: where.extend({ query: z.string().max(500), limit: z.int().min(1).max(100).optional() }),
    result: z.object({
      items: z.array(
        z.object({
          mention: z.string().describe('SERVER:URI, as it follows the `@`'),
          name: z.string(),
          isTemplate: z.boolean().describe('Its URI has {parts} for the user to fill in'),
        }),
      ),
    }),
  },
  'mcp/lend': {
    summary:
      "Gives a session servers of its own while this connection lasts, in place of this connection's last ones. " +
      'Nothing of them is stored. Over the network, a `command` needs the admin scope.',
    scope: 'approve',
    params: z.object({ sessionId: Id, servers: z.array(LentServer).max(MAX_SERVERS) }),
    result: Empty,
  },
} satisfies Record<string, Method>;
