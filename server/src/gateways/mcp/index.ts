// Cairn as an MCP server, for any transport.
import {
  CLIENT_INFO_META_KEY,
  McpServer,
  ProtocolError,
  ProtocolErrorCode,
  type CallToolRequest,
  type CallToolResult,
  type ServerContext,
  type Tool,
} from '@modelcontextprotocol/server';
import * as z from 'zod';
import type { Client } from '../../../../protocol/client.ts';
import { hasCode, messageOf } from '../../../../protocol/errors.ts';
import type { Scope } from '../../../../protocol/methods/define.ts';
import type { ToolInfo } from '../../../../protocol/methods/tools.ts';
import { Calls, type McpCaller } from './calls.ts';
import { ownTools } from './own-tools.ts';
import { offerPrompts } from './prompts.ts';
import { offerResources } from './resources.ts';
import { failure, onePage } from './results.ts';

/** With these alone, the host refuses to approve, change policy or grant trust, whatever this gateway sends. */
const SCOPES: Scope[] = ['read', 'run'];

/** Those that serve only a model's own run, and those of MCP servers, which a caller can connect to itself. */
const NOT_OFFERED = /^(local:(agent|user|tools)\/|mcp:)/;

const INSTRUCTIONS =
  "Cairn's tools and memory for one project, and its coding agent. A call that edits a file or runs a command may wait " +
  'until the user approves it in Cairn. You cannot approve it yourself.';

const ClientInfo = z.object({ name: z.string() }).catch({ name: 'another agent' });

export interface McpOptions {
  /** Opens a connection to the host that has these scopes at most. */
  connect(scopes: Scope[]): Client;
  version: string;
  /** A real path, as a file: URI. */
  workspace: string;
  /** A session whose mode, agent and lent tools count. */
  sessionId?: string;
  /** By name. By default all, and then prompts and resources too. */
  tools?: string[];
}

/** What one caller has: its calls share a session, however many servers its transport makes. */
export interface McpGateway {
  createServer: () => McpServer;
  /** Close the servers first. This waits until their calls are cancelled. */
  close(): Promise<void>;
}

function callerOf({ mcpReq }: ServerContext, tool: string): McpCaller {
  const { signal, notify, _meta: { progressToken } = {} } = mcpReq;
  let progress = 0;
  return {
    signal,
    progress(message) {
      if (progressToken === undefined || signal.aborted) return;
      // If this fails the caller has left, which the signal reports.
      notify({ method: 'notifications/progress', params: { progressToken, progress: ++progress, message } }).catch(
        () => {},
      );
    },
    log(line) {
      // The SDK keeps to the level that the caller has set, as its revision has it.
      if (!signal.aborted) mcpReq.log('info', line, tool).catch(() => {});
    },
  };
}

function describe(tool: Pick<ToolInfo, 'name' | 'description' | 'inputSchema' | 'readOnly'>): Tool {
  const { name, description, inputSchema, readOnly } = tool;
  return {
    name,
    description,
    inputSchema: { ...inputSchema, type: 'object' },
    annotations: { readOnlyHint: readOnly },
  };
}

export function openMcpGateway(options: McpOptions): McpGateway {
  const { version, workspace, sessionId, tools: chosen } = options;
  const client = options.connect(SCOPES);
  const calls = new Calls(client);
  const isChosen = ({ name }: { name: string }): boolean => chosen?.includes(name) ?? true;
  const own = ownTools(client, workspace).filter(isChosen);
  const pending = new Set<Promise<unknown>>();

  async function hostTools(): Promise<ToolInfo[]> {
    // A project's .mcp.json may name this very server, and the host would then wait for it while it waits for the host.
    const { items } = await client.call('tool/list', { workspace, sessionId, start: false });
    return items.filter(
      (tool) => isChosen(tool) && !NOT_OFFERED.test(tool.id) && !own.some(({ name }) => name === tool.name),
    );
  }

  async function list(): Promise<Tool[]> {
    const all = await hostTools();
    // A session's lent tools come and go.
    const unknown = !sessionId && chosen?.find((name) => ![...all, ...own].some((tool) => tool.name === name));
    if (unknown)
      throw new Error(`Cairn has no tool "${unknown}" to offer. Correct that name in this server's --tools.`);
    const enabled = all.filter(({ disabledBy }) => !disabledBy);
    return [...enabled, ...own.map((tool) => ({ ...tool, inputSchema: z.toJSONSchema(tool.input) }))].map(describe);
  }

  async function call(
    { name, arguments: input = {} }: CallToolRequest['params'],
    caller: McpCaller,
    title: string,
  ): Promise<CallToolResult> {
    try {
      const ownTool = own.find((it) => it.name === name);
      if (ownTool) return await ownTool.call(input, caller);
      const tool = (await hostTools()).find((it) => it.name === name);
      if (tool) return await calls.make({ workspace, sessionId, tool: tool.id, input, title }, caller);
    } catch (error) {
      if (hasCode(error, 'internal')) throw error;
      return failure(messageOf(error));
    }
    throw new ProtocolError(ProtocolErrorCode.InvalidParams, `There is no tool "${name}". tools/list names them.`);
  }

  return {
    createServer() {
      const mcp = new McpServer(
        { name: 'cairn', title: 'Cairn', version },
        { instructions: INSTRUCTIONS, capabilities: { logging: {} } },
      );
      // The tools follow the host's config, so they cannot be registered once.
      const { server } = mcp;
      server.registerCapabilities({ tools: {} });
      server.setRequestHandler(
        'tools/list',
        onePage(async () => ({ tools: await list() })),
      );
      server.setRequestHandler('tools/call', ({ params }, context) => {
        // Since the revision of July 2026 there is no handshake, and each request names its client.
        const { name } = ClientInfo.parse(
          Reflect.get(context.mcpReq.envelope ?? {}, CLIENT_INFO_META_KEY) ?? server.getClientVersion(),
        );
        const result = call(params, callerOf(context, params.name), `Calls from ${name.slice(0, 100)}`);
        pending.add(result);
        return result.finally(() => pending.delete(result));
      });
      if (!chosen) for (const offer of [offerPrompts, offerResources]) offer(server, client, workspace);
      return mcp;
    },
    async close() {
      await Promise.allSettled(pending);
      await client.close();
    },
  };
}
