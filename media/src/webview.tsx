// The entry for VS Code's webview.
import { render } from 'preact';
import '../styles/index.css';
import { App } from './app.tsx';
import { AutomationsView } from './automations/view.tsx';
import { openBridge, type Incoming } from './bridge.ts';
import { Ports } from './ports.ts';
import { browserStorage } from './storage.ts';

declare function acquireVsCodeApi(): { postMessage(message: object): void; setState(state: object): void };

const vscode = acquireVsCodeApi();
const { client, shell, receive } = openBridge((message) => vscode.postMessage(message));
window.addEventListener('message', (event: MessageEvent<Incoming>) => receive(event.data));

const { page } = document.body.dataset;
const root = document.getElementById('root') ?? document.body;

if (page === 'automations') {
  // The editor's diff follows the chats, so here a card shows its own.
  const lacks = new Set(['shell/review', 'shell/openFile', 'shell/insertCode', 'shell/download'] as const);
  render(
    <Ports value={{ client, shell: { ...shell, lacks }, storage: browserStorage }}>
      <AutomationsView />
    </Ports>,
    root,
  );
} else {
  // By this the extension knows a tab again after a reload.
  vscode.setState({ page });

  const reportFocus = (): void => void shell.call('shell/focusChanged', { focused: document.hasFocus() });
  for (const name of ['focus', 'blur']) window.addEventListener(name, reportFocus);
  if (document.hasFocus()) reportFocus();

  render(
    <Ports value={{ client, shell, storage: browserStorage }}>
      <App />
    </Ports>,
    root,
  );
}
