import * as vscode from 'vscode';
import { openAutomations } from './automations/view.ts';
import { Chats } from './chat/chats.ts';
import { chatCommands } from './chat/commands.ts';
import { serveShell } from './chat/shell.ts';
import { completeConfig } from './config/completion.ts';
import { ActiveFile } from './editing/active-file.ts';
import { editingCommands, offerFixes } from './editing/commands.ts';
import { commitMessageCommand } from './editing/commit-message.ts';
import { openHistory } from './history/history.ts';
import { accountCommands } from './host/account.ts';
import { connectHost } from './host/connection.ts';
import { showHostFiles } from './host/far-files.ts';
import { farSide } from './host/far-side.ts';
import { openConfig, showHostLog } from './host/home.ts';
import { joinRunningHost } from './host/joining.ts';
import { addToTerminalPath } from './host/terminal-path.ts';
import { openServers } from './mcp/servers.ts';
import { openDashboard } from './host/http.ts';
import { openMemoryView } from './memory/view.ts';
import { forgetKey } from './models/keys.ts';
import { shareModels } from './models/sharing.ts';
import { reviewCommands } from './review/commands.ts';
import { Review } from './review/review.ts';
import type { CurrentSession } from './sessions/current.ts';
import { Handover } from './sessions/handover.ts';
import { offerTrust } from './sessions/project.ts';
import { Roots } from './sessions/roots.ts';
import { startTour } from './sessions/tour.ts';
import { trackFirstSteps } from './start/progress.ts';
import { showStatus } from './status/status.ts';
import { Stored } from './stored.ts';
import { showError } from './text.ts';
import { voiceCommands } from './voice/commands.ts';
import { openWorkflows } from './workflows/workflows.ts';

export function activate(context: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel('Cairn', { log: true });
  const host = connectHost(context, process.env, log);
  const { client, home } = host;
  const stored = new Stored(vscode.Uri.joinPath(context.storageUri ?? context.globalStorageUri, 'window.json').fsPath);
  const activeFile = new ActiveFile();
  const roots = new Roots(context.globalStorageUri, activeFile);
  const chats = new Chats({ context, client, stored, roots, log });
  const review = new Review({ client, chats, context, stored, log });
  const automations = openAutomations({ extension: context.extensionUri, client, review, roots });
  const status = showStatus({ client, chats, automations, roots, stored, log });
  const history = openHistory({ client, chats, roots, handover: new Handover(context.globalStorageUri) });
  const memoryView = openMemoryView(client, chats);
  const servers = openServers(client, chats);
  const workflows = openWorkflows({ client, home, chats, roots, log });
  const tour = (session: CurrentSession): Promise<void> => startTour(context, client, session);

  const commands: Record<string, (...args: never[]) => unknown> = {
    ...reviewCommands(review),
    ...history.commands,
    ...memoryView.commands,
    ...servers.commands,
    ...workflows.commands,
    ...automations.commands,
    ...status.commands,
    ...accountCommands(host, context.extension.packageJSON.version),
    ...chatCommands(client, chats, roots),
    ...voiceCommands(client, chats),
    ...editingCommands(chats, activeFile),
    writeCommitMessage: commitMessageCommand(client, chats),
    startTour: () => chats.side.panel.reveal().then(() => tour(chats.side.current)),
    showOutput: () => log.show(),
    forgetKey: () => forgetKey(context.secrets),
    openConfig: () => openConfig(home),
    openDashboard: () => openDashboard(client, chats.active.current.workspace),
    showHostLog: () => showHostLog(home),
  };

  context.subscriptions.push(
    chats.start((chat) => serveShell({ host, review, history, activeFile, log, startTour: tour }, chat)),
    ...Object.entries(commands).map(([name, run]) => registerCommand(name, run)),
    shareModels(host, context.globalState, log),
    completeConfig(context.extensionUri, host, roots),
    trackFirstSteps(client),
    offerTrust({ client, chats, stored, log }),
    showHostFiles(client, chats),
    offerFixes(),
    addToTerminalPath(context, log),
    ...(farSide.url ? [] : [joinRunningHost(host, log)]),
    status,
    automations,
    history,
    memoryView,
    servers,
    workflows,
    review,
    activeFile,
    chats,
    log,
  );
}

/** VS Code would report a failure too, but would make links of whatever looks like one in its message. */
function registerCommand(name: string, run: (...args: never[]) => unknown): vscode.Disposable {
  return vscode.commands.registerCommand(`cairn.${name}`, async (...args: never[]) => {
    try {
      await run(...args);
    } catch (error) {
      showError(error);
    }
  });
}
