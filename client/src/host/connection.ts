import { join } from 'node:path';
import * as vscode from 'vscode';
import { Client, type Link, type OpenLink } from '../../../protocol/client.ts';
import { CairnError, messageOf } from '../../../protocol/errors.ts';
import { methods } from '../../../protocol/methods.ts';
import { chooseHost, type Remote } from '../../../server/src/daemon/choice.ts';
import { fitLink, homeOf, openSocket } from '../../../server/src/daemon/connect.ts';
import { lendCodeTools } from '../code/tools.ts';
import { windowFolders } from '../sessions/roots.ts';
import { offerReload, warn } from '../text.ts';
import { documentAt } from './buffers.ts';
import { Diagnostics } from './diagnostics.ts';
import { environmentOf, hostRuntime, type Variables } from './environment.ts';
import { farLink, KEYS_ARE_THE_HOSTS } from './far-link.ts';
import { farSide, requireLocalHost } from './far-side.ts';

export interface Host {
  client: Client;
  home: string;
  /** The remote host that a window would use if it opened now. */
  choose(): Remote | undefined;
  isConnected(): boolean;
  /** Resolves once the host has been lent the key. */
  storeKey(variable: string, key: string): Promise<void>;
}

/** The client connects at its first call, and starts the host if there is none. */
export function connectHost(
  context: vscode.ExtensionContext,
  variables: Variables,
  log: vscode.LogOutputChannel,
): Host {
  const { secrets, workspaceState } = context;
  const home = homeOf(variables);
  const window = workspaceState.get('window', crypto.randomUUID());
  void workspaceState.update('window', window);
  const diagnostics = new Diagnostics();
  let connected = false;

  const runtime = join(context.extensionPath, 'dist', 'server');

  function choose(): Remote | undefined {
    const host = vscode.workspace.getConfiguration('cairn').get<string>('host');
    return chooseHost({ home, variables, given: { host, by: 'the setting cairn.host' } });
  }
  let remote: Remote | undefined;
  let badChoice: CairnError | undefined;
  try {
    remote = choose();
    farSide.url = remote?.url;
  } catch (error) {
    badChoice = new CairnError('config_invalid', `${messageOf(error)} Then reload the window.`, { cause: error });
  }

  async function openRemote(chosen: Remote, ...[onPatch, onRequest]: Parameters<OpenLink>): Promise<Link> {
    // The user may have signed in again, or out.
    const now = choose();
    const { token, tokenFrom } = now?.url === chosen.url ? now : {};
    Object.assign(chosen, { token, tokenFrom });
    const [socket, { openLink }] = await Promise.all([
      openSocket({ home, runtime, environment: { variables: {} }, remote: chosen, warn }),
      import('./link.ts'),
    ]);
    const link = await openLink(socket, log, onPatch, onRequest, diagnostics);
    log.info(`Connected to the host at ${chosen.url}, from ${chosen.namedBy}.`);
    const fitted = await fitLink(link, socket, link.capabilities, (uri) =>
      documentAt(vscode.Uri.parse(uri))?.getText(),
    );
    return farLink(fitted, context.globalStorageUri, variables.CAIRN_HOST_FOLDER);
  }

  const openLocal: OpenLink = async (onPatch, onRequest) => {
    const environment = await environmentOf(variables, secrets);
    const [socket, { openLink }] = await Promise.all([
      openSocket({ home, runtime, environment, node: hostRuntime(), warn: (message) => log.warn(message) }),
      import('./link.ts'),
    ]);
    const link = await openLink(socket, log, onPatch, onRequest, diagnostics);
    try {
      await link.request('client/lend', { environment, window, folders: windowFolders() });
      const { version, pid } = methods['host/status'].result.parse(await link.request('host/status', {}));
      log.info(`Connected to host ${version}, process ${pid}. Its own log is ${join(home, 'logs', 'host.log')}`);
    } catch (cause) {
      link.close();
      throw new CairnError('host_unavailable', `The host did not accept this window. ${messageOf(cause)}`, { cause });
    }
    return fitLink(link, socket, link.capabilities);
  };

  const client = new Client(async (onPatch, onRequest) => {
    if (!vscode.workspace.isTrusted) {
      throw new CairnError('forbidden', 'Cairn works only in a trusted workspace. Run "Manage Workspace Trust".');
    }
    if (badChoice) throw badChoice;
    const link = await (remote ? openRemote(remote, onPatch, onRequest) : openLocal(onPatch, onRequest));
    connected = true;
    return link;
  });
  client.listen({ lost: () => (connected = false) });
  if (!remote) lendCodeTools(client, diagnostics);

  async function lend(): Promise<void> {
    const environment = await environmentOf(variables, secrets);
    await client.call('client/lend', { environment, window, folders: windowFolders() });
  }
  const lendAgain = (): unknown => connected && !remote && lend().catch((error: unknown) => log.warn(messageOf(error)));

  context.subscriptions.push(
    { dispose: () => client.close() },
    diagnostics,
    // Another window may store or forget a key.
    secrets.onDidChange(lendAgain),
    vscode.workspace.onDidChangeWorkspaceFolders(lendAgain),
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration('cairn.host') || (remote && change.affectsConfiguration('cairn.hostFolder')))
        offerReload("Cairn's host and its folder change when the window is reloaded.");
    }),
  );
  return {
    client,
    home,
    choose,
    isConnected: () => connected,
    async storeKey(variable, key) {
      requireLocalHost('A stored key', KEYS_ARE_THE_HOSTS);
      await secrets.store(variable, key);
      await lend();
    },
  };
}
