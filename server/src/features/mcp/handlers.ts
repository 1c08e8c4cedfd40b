import { CairnError, messageOf } from '../../../../protocol/errors.ts';
import type { Params } from '../../../../protocol/methods.ts';
import type { mcpMethods, ServerStatus } from '../../../../protocol/methods/mcp.ts';
import type { AgentParts } from '../../agent/active-run.ts';
import type { Need } from '../../agent/feature.ts';
import { needOf } from '../../api/attach.ts';
import { requireScope } from '../../api/dispatch.ts';
import { locate } from '../../api/folders.ts';
import type { Handlers, Request } from '../../api/handler.ts';
import { serverNameOf, type McpServer } from '../../config/mcp.ts';
import { suggest } from '../../text/nearest.ts';
import { refusalOf } from './access.ts';
import type { Pool } from './pool.ts';
import { completeResource } from './resources.ts';
import { MENU_WAIT_MS, transportOf, type Server } from './server.ts';
import { within } from './within.ts';

const UNTRUSTED = 'The project names it, and is not trusted. Run: cairn trust';
const NAMESAKE =
  'The project has a server of this name too, which would take its place. To allow that, run: cairn trust';

/** Of the rows of one name, the first is the server that counts. */
function oneEach(rows: ServerStatus[]): ServerStatus[] {
  const kept = new Map<string, ServerStatus>();
  for (const row of rows) {
    const first = kept.get(row.name);
    if (!first) kept.set(row.name, row);
    else if (row.status === 'untrusted' && first.origin === 'user') first.warnings.push(NAMESAKE);
  }
  return [...kept.values()];
}

export function mcpHandlers(parts: AgentParts, pool: Pool): Handlers<keyof typeof mcpMethods> {
  const { ledger, configFiles } = parts;

  function needAt({ workspace, sessionId, start }: Params<'mcp/list'>, request: Request): Need {
    const { root, session } = locate(ledger, workspace, sessionId);
    // With no workspace, there is only the user's config, and the servers run in the home.
    const need = needOf(parts, root ?? parts.home, session?.id, request, start);
    pool.reconcile(need.root, need.config.mcp_servers);
    return need;
  }

  function originOf(name: string, root: string): ServerStatus['origin'] {
    const { project, projectServers } = configFiles.load(root);
    return project.trusted && Object.hasOwn(projectServers.servers, name) ? 'project' : 'user';
  }

  function statusOf(server: Server): ServerStatus {
    const { isLent, root } = server.identity;
    return { ...server.describe(), origin: isLent ? 'session' : originOf(server.name, root) };
  }

  /** Those that are named, and may not start. */
  function barred({ root, config }: Need): ServerStatus[] {
    const { project, projectServers } = configFiles.load(root);
    const row = (name: string, definition: McpServer): Omit<ServerStatus, 'status' | 'origin'> => {
      return { name, transport: transportOf(definition), tools: 0, prompts: 0, resources: 0, warnings: [] };
    };
    const disabled = Object.entries(config.mcp_servers ?? {}).filter(([, it]) => it.disabled);
    const untrusted = project.trusted ? [] : Object.entries(projectServers.servers);
    return [
      ...disabled.map(
        ([name, it]) => ({ ...row(name, it), status: 'disabled', origin: originOf(name, root) }) as const,
      ),
      ...untrusted.map(
        ([name, it]) => ({ ...row(name, it), status: 'untrusted', origin: 'project', problem: UNTRUSTED }) as const,
      ),
    ];
  }

  function find({ name, ...where }: Params<'mcp/logs'>, request: Request): { server: Server; need: Need } {
    const need = needAt({ ...where, start: true }, request);
    const servers = pool.serversFor(need);
    const server = servers.find((it) => it.name === serverNameOf(name));
    if (server) return { server, need };
    const row = barred(need).find((it) => it.name === serverNameOf(name));
    if (row) throw new CairnError('forbidden', `"${row.name}" cannot start. ${row.problem ?? 'Config disables it.'}`);
    const names = servers.map((it) => it.name);
    const remedy = names.length > 0 ? suggest(name, names) : 'Add it under mcp_servers in config.';
    throw new CairnError('not_found', `There is no MCP server "${name}". ${remedy}`);
  }

  /** Where no session is named, it is each session's copy that is meant. */
  function affected(server: Server, { sessionId }: Need): Server[] {
    return sessionId ? [server] : pool.twinsOf(server);
  }

  function refuseLogin({ name }: Server, error: unknown): never {
    throw new CairnError('server_failed', `Could not sign in to "${name}". ${messageOf(error)}`);
  }

  return {
    async 'mcp/list'(params, request) {
      const need = needAt(params, request);
      const servers = pool.serversFor(need);
      if (need.mayStart) await Promise.all(servers.map((server) => server.check(need)));
      const shown = servers.map((server) => affected(server, need).find((copy) => copy.isRunning) ?? server);
      const { warnings } = configFiles.load(need.root).projectServers;
      return { items: oneEach([...shown.map(statusOf), ...barred(need)]), warnings };
    },

    'mcp/logs'(params, request) {
      const { server, need } = find(params, request);
      const copies = affected(server, need).filter(({ log }) => log.text);
      const titled = ({ identity, log }: Server): string => `== ${identity.sessionId ?? 'No session'}\n${log.text}`;
      return { text: copies.map((copy) => (copies.length > 1 ? titled(copy) : copy.log.text)).join('\n') };
    },

    'mcp/setInputs'({ inputs, ...params }, request) {
      find(params, request).server.inputs.keep(inputs);
      return {};
    },

    async 'mcp/restart'(params, request) {
      const { server, need } = find(params, request);
      await Promise.all(affected(server, need).map((copy) => copy.stop()));
      await server.check(need);
      return statusOf(server);
    },

    async 'mcp/login'(params, request) {
      const { server, need } = find(params, request);
      if (!server.identity.definition.url) refuseLogin(server, 'It is a program. Give it its keys under env.');
      // Its refusal says where to sign in, and for what.
      await server.check(need);
      const { account } = server;
      if (!account) return refuseLogin(server, server.describe().problem ?? 'It was stopped.');
      if (!account.usesBrowser) refuseLogin(server, 'Config gives its credentials, so it needs no browser.');
      return { url: await account.beginLogin().catch((error: unknown) => refuseLogin(server, error)) };
    },

    async 'mcp/awaitLogin'(params, request) {
      const { server, need } = find(params, request);
      const login = server.account?.login ?? refuseLogin(server, 'No sign-in has begun. Call mcp/login first.');
      await within(login, request.signal).catch((error: unknown) => refuseLogin(server, error));
      request.signal.throwIfAborted();
      await server.stop();
      await server.check(need);
      return statusOf(server);
    },

    async 'mcp/forget'(params, request) {
      const { server, need } = find(params, request);
      const copies = pool.copiesOf(server).filter(({ identity }) => identity.root === need.root);
      await Promise.all(copies.map((copy) => copy.stop()));
      await server.forgetSecrets(need);
      return {};
    },

    async 'mcp/resources'({ query, limit = 20, ...where }, request) {
      const need = needAt(where, request);
      const servers = pool.serversFor(need).filter((server) => !refusalOf(server, need));
      await Promise.all(servers.map((server) => server.prepare(need, MENU_WAIT_MS)));
      return { items: completeResource(servers, query, limit) };
    },

    'mcp/lend'({ sessionId, servers }, { caller }) {
      // It would run on the host's machine, outside the sandbox and past `commands.deny`.
      if (caller.visitor && servers.some(({ command }) => command))
        requireScope(caller, 'admin', 'Lending a program over the network');
      const names = servers.map(({ name }) => serverNameOf(name));
      const twice = names.find((name, at) => names.indexOf(name) !== at);
      if (twice) throw new CairnError('invalid_params', `Two servers would be called "${twice}". Rename one.`);
      pool.lend(ledger.sessions.get(sessionId).id, servers, caller);
      return {};
    },
  };
}
