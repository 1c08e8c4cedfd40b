// Cairn as an agent of the Agent Client Protocol. The editor is the user's own, so it has the user's rights.
import { isAbsolute } from 'node:path';
import { Readable, Writable } from 'node:stream';
import { fileURLToPath, pathToFileURL } from 'node:url';
import {
  agent,
  ndJsonStream,
  PROTOCOL_VERSION,
  RequestError,
  type AgentCapabilities,
  type LoadSessionResponse,
  type McpServer,
} from '@agentclientprotocol/sdk';
import type { Client } from '../../../../protocol/client.ts';
import { CairnError, fromWire, hasCode, messageOf, type ErrorCode } from '../../../../protocol/errors.ts';
import { MAX_MESSAGE_BYTES } from '../../../../protocol/message-size.ts';
import type { Session } from '../../../../protocol/resources.ts';
import { readPrompt } from './prompt.ts';
import { OpenSession } from './session.ts';

const CAPABILITIES: AgentCapabilities = {
  loadSession: true,
  promptCapabilities: { image: true, embeddedContext: true },
  mcpCapabilities: { http: true, sse: true },
  sessionCapabilities: { list: {}, resume: {}, close: {}, delete: {} },
};

const NUMBERS: Partial<Record<ErrorCode, number>> = {
  invalid_params: -32602,
  too_large: -32602,
  not_found: -32002,
  request_cancelled: -32800,
};
const INTERNAL_ERROR = -32603;

export interface AcpOptions {
  client: Client;
  version: string;
  /** For a host on another machine: gives its folder for one of the editor's. */
  place?: (own: string) => Promise<string>;
  input: Readable;
  output: Writable;
  warn: (message: string) => void;
}

/** The SDK would say only "Internal error", and editors show the message. */
function explained<Context extends { params: object }, Result>(
  handler: (context: Context) => Promise<Result>,
): (context: Context) => Promise<Result> {
  return (context) =>
    handler(context).catch((error: unknown) => {
      const { code, message } = fromWire(error);
      const sessionId: unknown = Reflect.get(context.params, 'sessionId');
      throw new RequestError(NUMBERS[code] ?? INTERNAL_ERROR, message, { code, sessionId });
    });
}

function unlessMissing(error: unknown): undefined {
  if (hasCode(error, 'not_found')) return undefined;
  throw error;
}

function workspaceOf(cwd: string): string {
  if (isAbsolute(cwd)) return pathToFileURL(cwd).href;
  throw new CairnError('invalid_params', `cwd must be an absolute path, and "${cwd}" is not.`);
}

/** Resolves when the editor has left. Its runs go on in the host. */
export async function serveAcp({ client, version, place, input, output, warn }: AcpOptions): Promise<void> {
  const sessions = new Map<string, OpenSession>();
  let hasForms = false;
  const folderFor = async (cwd: string): Promise<string> => place?.(workspaceOf(cwd)) ?? workspaceOf(cwd);

  function opened(sessionId: string): OpenSession {
    const session = sessions.get(sessionId);
    if (session) return session;
    throw new CairnError('not_found', `Session ${sessionId} is not open here. Send session/load first.`);
  }

  function close(sessionId: string): void {
    sessions.get(sessionId)?.close();
    sessions.delete(sessionId);
  }

  async function open(found: Session, servers: McpServer[], replay: boolean): Promise<LoadSessionResponse> {
    close(found.id);
    const session = new OpenSession({ client, editor: { context: connection.client, hasForms }, warn }, found);
    sessions.set(found.id, session);
    try {
      // They are programs of this machine, and their settings hold its keys.
      if (place && servers.length > 0) warn("The editor's MCP servers are not lent to a host on another machine.");
      const settings = await session.open(place ? [] : servers, replay);
      session.announceCommands().catch((error: unknown) => warn(messageOf(error)));
      return settings;
    } catch (error) {
      close(found.id);
      throw error;
    }
  }

  const stream = ndJsonStream(Writable.toWeb(output), Readable.toWeb(input), { maxMessageBytes: MAX_MESSAGE_BYTES });
  const connection = agent({ name: 'cairn' })
    .onRequest('initialize', ({ params }) => {
      hasForms = Boolean(params.clientCapabilities?.elicitation?.form);
      const agentInfo = { name: 'cairn', title: 'Cairn', version };
      return { protocolVersion: PROTOCOL_VERSION, agentInfo, agentCapabilities: CAPABILITIES, authMethods: [] };
    })
    .onRequest(
      'session/new',
      explained(async ({ params }) => {
        // Editors make one whenever their panel opens.
        const session = await client.call('session/create', { workspace: await folderFor(params.cwd), draft: true });
        return { sessionId: session.id, ...(await open(session, params.mcpServers, false)) };
      }),
    )
    .onRequest(
      'session/load',
      explained(async ({ params: { sessionId, mcpServers } }) =>
        open(await client.call('session/get', { sessionId }), mcpServers, true),
      ),
    )
    .onRequest(
      'session/resume',
      explained(async ({ params: { sessionId, mcpServers = [] } }) =>
        open(await client.call('session/get', { sessionId }), mcpServers, false),
      ),
    )
    .onRequest(
      'session/list',
      explained(async ({ params: { cwd, cursor } }) => {
        const workspace = cwd ? await folderFor(cwd) : undefined;
        const page = await client.call('session/list', { workspace, cursor: cursor ?? undefined }).catch(unlessMissing);
        const { items = [], next } = page ?? {};
        const listed = items.map(({ id, workspace: uri, title, updatedAt }) => ({
          sessionId: id,
          cwd: (place && cwd) || fileURLToPath(uri),
          title,
          updatedAt,
        }));
        return { sessions: listed, nextCursor: next };
      }),
    )
    .onRequest(
      'session/close',
      explained(async ({ params: { sessionId } }) => {
        opened(sessionId).cancel();
        close(sessionId);
      }),
    )
    .onRequest(
      'session/delete',
      explained(async ({ params: { sessionId } }) => {
        await client.call('session/delete', { sessionId }).catch(unlessMissing);
        close(sessionId);
      }),
    )
    .onRequest(
      'session/set_mode',
      explained(async ({ params }) => {
        await opened(params.sessionId).set('mode', params.modeId);
      }),
    )
    .onRequest(
      'session/set_config_option',
      explained(async ({ params }) => ({
        configOptions: await opened(params.sessionId).set(params.configId, params.value),
      })),
    )
    .onRequest(
      'session/prompt',
      explained(async ({ params, signal }) => {
        const session = opened(params.sessionId);
        // It also aborts when the editor leaves, and a run outlives that.
        signal.addEventListener('abort', () => queueMicrotask(() => connection.signal.aborted || session.cancel()));
        return { stopReason: await session.prompt(readPrompt(params.prompt, place !== undefined)) };
      }),
    )
    .onNotification('session/cancel', ({ params }) => sessions.get(params.sessionId)?.cancel())
    .connect(stream);

  await connection.closed;
  for (const id of sessions.keys()) close(id);
}
