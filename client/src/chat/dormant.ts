// After a reload, VS Code hands a chat's tab to the extension only once that is shown. Until then only its label is known.
import * as vscode from 'vscode';
import type { Client } from '../../../protocol/client.ts';
import { isChatTab } from '../sessions/files.ts';
import { allTabs } from '../tabs.ts';
import type { Chats } from './chats.ts';
import { tabTitleOf } from './panel.ts';

const WAKE_MS = 5000;
const GROUPS = ['First', 'Second', 'Third', 'Fourth', 'Fifth', 'Sixth', 'Seventh', 'Eighth'];

/** Shows the dormant tab that bears this session's title, if there is one, and resolves once it is a chat again. */
export async function wakeTabOf(client: Client, chats: Chats, sessionId: string): Promise<void> {
  const dormant = allTabs().filter(
    (tab) => isChatTab(tab) && !chats.all.some(({ panel }) => panel.tabTitle === tab.label),
  );
  if (dormant.length === 0 || chats.showing(sessionId)) return;
  const title = tabTitleOf((await client.call('session/get', { sessionId })).title);
  const tab = dormant.find(({ label }) => label === title || label.startsWith(`${title} · `));
  const group = tab && GROUPS[tab.group.viewColumn - 1];
  if (!tab || !group) return;

  const count = chats.all.length;
  const { promise: woken, resolve } = Promise.withResolvers<void>();
  const listener = chats.onDidChange(() => chats.all.length > count && resolve());
  const timer = setTimeout(resolve, WAKE_MS);
  try {
    await vscode.commands.executeCommand(`workbench.action.focus${group}EditorGroup`);
    await vscode.commands.executeCommand('workbench.action.openEditorAtIndex', tab.group.tabs.indexOf(tab));
    await woken;
  } finally {
    clearTimeout(timer);
    listener.dispose();
  }
}
