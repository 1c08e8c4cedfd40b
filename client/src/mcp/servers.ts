// "MCP Servers": how each is doing, its log, and restarting or signing in to it.
import * as vscode from 'vscode';
import type { Client } from '../../../protocol/client.ts';
import type { Params } from '../../../protocol/methods.ts';
import type { ServerInput, ServerStatus } from '../../../protocol/methods/mcp.ts';
import { offersOf } from '../../../protocol/offers.ts';
import type { Chats } from '../chat/chats.ts';
import { withSignal } from '../host/cancellation.ts';
import { ask, pick } from '../prompts.ts';
import { asLabel, asMessage, tell, warn, withProgress } from '../text.ts';

const LOG_SCHEME = 'cairn-mcp-log';
const ICONS: Record<ServerStatus['status'], string> = {
  stopped: 'circle-outline',
  starting: 'loading~spin',
  ready: 'pass',
  failed: 'error',
  needs_login: 'account',
  needs_input: 'key',
  untrusted: 'shield',
  disabled: 'circle-slash',
};

type Which = Params<'mcp/logs'>;

interface Row extends vscode.QuickPickItem {
  act(): Promise<unknown> | Thenable<unknown>;
}

interface Servers extends vscode.Disposable {
  commands: Record<string, () => unknown>;
}

async function askInputs(name: string, wanted: ServerInput[]): Promise<Record<string, string> | undefined> {
  const given: [string, string][] = [];
  for (const { id, description = id, password, options } of wanted) {
    const shared = { title: `MCP server ${name}`, ignoreFocusOut: true };
    const rows = options?.map((value) => ({ label: asLabel(value), value }));
    const value = rows
      ? (await pick(rows, { ...shared, placeHolder: description }))?.value
      : await ask({ ...shared, prompt: asMessage(description), password });
    if (value === undefined) return undefined;
    given.push([id, value]);
  }
  return Object.fromEntries(given);
}

function report(server: ServerStatus): void {
  const offers = offersOf(server);
  if (server.problem) warn(server.problem);
  else tell(`The MCP server "${server.name}" is ${server.status}${offers && `, with ${offers}`}.`);
}

export function openServers(client: Client, chats: Chats): Servers {
  const changed = new vscode.EventEmitter<vscode.Uri>();
  const logs = vscode.workspace.registerTextDocumentContentProvider(LOG_SCHEME, {
    onDidChange: changed.event,
    provideTextDocumentContent: async ({ query }) =>
      (await client.call('mcp/logs', JSON.parse(query))).text || 'It has not been started yet.',
  });

  async function showLog(which: Which): Promise<void> {
    const uri = vscode.Uri.from({ scheme: LOG_SCHEME, path: `/${which.name}.log`, query: JSON.stringify(which) });
    changed.fire(uri);
    await vscode.window.showTextDocument(uri);
  }

  async function restart(which: Which): Promise<void> {
    const server = await withProgress(`Starting ${which.name}…`, () => client.call('mcp/restart', which));
    if (!server.inputs) return report(server);
    const given = await askInputs(which.name, server.inputs);
    if (!given) return;
    await client.call('mcp/setInputs', { ...which, inputs: given });
    await restart(which);
  }

  async function signIn(which: Which): Promise<void> {
    const { url } = await withProgress(`Reaching ${which.name}…`, () => client.call('mcp/login', which));
    // In a remote window, this forwards the port that the browser comes back to.
    const callback = URL.parse(url)?.searchParams.get('redirect_uri');
    if (callback && vscode.env.remoteName) await vscode.env.asExternalUri(vscode.Uri.parse(callback));
    // @ts-expect-error A string is opened as it is. A Uri would have its query decoded, which changes a `%26` or a `%2B`.
    if (!(await vscode.env.openExternal(url))) return;
    const title = `Sign in to ${which.name} in your browser…`;
    const location = vscode.ProgressLocation.Notification;
    await vscode.window.withProgress({ location, title, cancellable: true }, (_, token) =>
      withSignal(token, (signal) => client.call('mcp/awaitLogin', which, signal)).then(report, (error: unknown) => {
        if (!token.isCancellationRequested) throw error;
      }),
    );
  }

  function actionsFor({ status, transport }: ServerStatus, which: Which): Row[] {
    const command = (label: string, id: string): Row => ({ label, act: () => vscode.commands.executeCommand(id) });
    if (status === 'untrusted') return [command('Review Project Settings', 'cairn.trustProject')];
    if (status === 'disabled') return [command('Open Config', 'cairn.openConfig')];
    const login = transport === 'stdio' ? [] : [{ label: 'Sign In', act: () => signIn(which) }];
    const others: Row[] = [
      { label: status === 'ready' || status === 'starting' ? 'Restart' : 'Start', act: () => restart(which) },
      { label: 'Show Log', act: () => showLog(which) },
    ];
    const forget = { label: 'Forget Tokens and Inputs', act: () => client.call('mcp/forget', which) };
    return status === 'needs_login' ? [...login, ...others, forget] : [...others, ...login, forget];
  }

  async function rowsAt(where: Params<'mcp/list'>): Promise<Row[]> {
    const { items, warnings } = await client.call('mcp/list', { ...where, start: false });
    for (const warning of warnings.slice(0, 3)) warn(warning);
    const rows = items.map((server): Row => {
      const { name, status, origin, transport } = server;
      const actions = actionsFor(server, { ...where, name });
      return {
        label: `$(${ICONS[status]}) ${name}`,
        description: [status.replace('_', ' '), offersOf(server), origin, transport].filter(Boolean).join(' · '),
        detail: asLabel([server.problem ?? [], server.warnings].flat().join(' ')) || undefined,
        act: async () => (await pick(actions, { title: `MCP server ${name}` }))?.act(),
      };
    });
    const act = (): Thenable<unknown> => vscode.commands.executeCommand('cairn.openConfig');
    return [...rows, { label: '$(add) Add a Server', description: 'under mcp_servers in config', act }];
  }

  async function showServers(): Promise<unknown> {
    // A server is a program, which Restricted Mode must not start.
    if (!vscode.workspace.isTrusted) return warn('MCP servers are off until you trust this folder.');
    const { id: sessionId, root: workspace } = chats.active.current;
    return (await pick(rowsAt(sessionId ? { sessionId } : { workspace }), { title: 'MCP Servers' }))?.act();
  }

  return Object.assign(vscode.Disposable.from(logs, changed), { commands: { showServers } });
}
