// Consent to what a project's files may not do by itself.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import * as vscode from 'vscode';
import type { Client } from '../../../protocol/client.ts';
import { messageOf } from '../../../protocol/errors.ts';
import type { ProjectStatus } from '../../../protocol/methods/projects.ts';
import type { Chats } from '../chat/chats.ts';
import { farSide } from '../host/far-side.ts';
import type { Stored } from '../stored.ts';
import { allTabs, textOf } from '../tabs.ts';

const SETTINGS = 'cairn-settings';
/** What may need consent. */
const GUARDED = ['.cairn/config.yaml', '.cairn/agents', '.mcp.json', '.vscode/mcp.json'];

/** The settings open as a read-only document, since a dialog would cut long ones and lose their indentation. */
export async function trustProject(client: Client, workspace: string): Promise<void> {
  const status = await client.call('project/status', { workspace });
  if (status.settings.length === 0) {
    return void vscode.window.showInformationMessage('This project has no settings that need your consent.');
  }
  const uri = vscode.Uri.from({ scheme: SETTINGS, path: '/Project Settings.yaml', query: status.hash });
  const provider = vscode.workspace.registerTextDocumentContentProvider(SETTINGS, {
    provideTextDocumentContent: () => describe(status),
  });
  try {
    await vscode.window.showTextDocument(uri);
    const choice = status.trusted ? 'Stop Trusting' : 'Trust These Settings';
    const question = status.trusted
      ? 'You trust the project settings shown in the editor.'
      : `Trust the project settings shown in the editor? They can ${[...new Set(status.settings.map(({ effect }) => effect))].join('; ')}.`;
    if ((await vscode.window.showWarningMessage(question, choice, 'Cancel')) !== choice) return;
    if (status.trusted) await client.call('project/distrust', { workspace });
    else await client.call('project/trust', { workspace, hash: status.hash });
  } finally {
    provider.dispose();
    await vscode.window.tabGroups.close(allTabs().filter((tab) => textOf(tab)?.scheme === SETTINGS));
  }
}

function describe({ settings }: ProjectStatus): string {
  const head = `# What this project may do only with your consent. If these settings change, they need it again.\n`;
  return [head, ...settings.map(({ effect, yaml }) => `# This can ${effect}.\n${yaml}`)].join('\n');
}

interface OfferParts {
  client: Client;
  chats: Chats;
  stored: Stored;
  log: vscode.LogOutputChannel;
}

/** Looks when a session comes into view, so that a window that does not use Cairn starts no host. */
export function offerTrust({ client, chats, stored, log }: OfferParts): vscode.Disposable {
  let seen: string | undefined;

  async function offer(workspace: string): Promise<void> {
    if (!farSide.url && !GUARDED.some((name) => existsSync(join(vscode.Uri.parse(workspace).fsPath, name)))) return;
    const { settings, hash, trusted } = await client.call('project/status', { workspace });
    const offered = stored.get('offeredTrust') ?? [];
    if (trusted || settings.length === 0 || offered.includes(hash)) return;
    stored.set('offeredTrust', [...offered, hash]);
    const message = `Cairn ignores some settings in this project until you trust them.`;
    if (await vscode.window.showInformationMessage(message, 'Review Settings')) {
      await trustProject(client, workspace).catch((error: unknown) =>
        vscode.window.showErrorMessage(messageOf(error), { modal: true }),
      );
    }
  }

  return chats.onDidChange(() => {
    const session = chats.active.current;
    if (!session.state || session.id === seen) return;
    seen = session.id;
    offer(session.root).catch((error: unknown) => log.warn(messageOf(error)));
  });
}
