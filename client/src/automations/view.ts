// The Automations view, which shows the dashboard's page in a webview, and the palette's commands.
import * as vscode from 'vscode';
import type { Client } from '../../../protocol/client.ts';
import { KEPT_KEYS, keepKeys } from '../../../protocol/keep-keys.ts';
import type { Automation } from '../../../protocol/methods/automations.ts';
import { allItems } from '../../../protocol/pages.ts';
import { shellMethods, type AutomationsRoute, type ShellContext } from '../../../protocol/shell.ts';
import { forwardToHost, parse } from '../chat/forwarding.ts';
import { Panel } from '../chat/panel.ts';
import { pick } from '../prompts.ts';
import type { Review } from '../review/review.ts';
import type { Roots } from '../sessions/roots.ts';
import { asLabel, tell } from '../text.ts';

const VIEW = 'cairn.automations';

export interface AutomationsView extends vscode.Disposable {
  panel: Panel;
  show(route: AutomationsRoute): Promise<void>;
  commands: Record<string, () => unknown>;
}

interface Parts {
  extension: vscode.Uri;
  client: Client;
  review: Review;
  roots: Roots;
}

export function openAutomations({ extension, client, review, roots }: Parts): AutomationsView {
  const { executeCommand } = vscode.commands;
  const panel = new Panel(extension, VIEW);
  const forwarding = forwardToHost(client, review, panel);
  const context = (): ShellContext => ({
    folders: [...new Set([roots.usual, ...roots.all])],
    trusted: vscode.workspace.isTrusted,
    offersTour: false,
  });
  const update = (): void => panel.notify('shell/contextChanged', context());

  panel.serve(async (method, params, signal) => {
    switch (method) {
      case 'shell/context':
        forwarding.unsubscribe();
        return context();
      case 'shell/showSession': {
        const { sessionId } = parse(shellMethods[method].params, params);
        await (sessionId ? executeCommand('cairn.openSession', sessionId) : executeCommand('cairn.newSession'));
        return {};
      }
      case 'shell/openConfig':
        return executeCommand('cairn.openConfig').then(() => ({}));
      case 'shell/manageTrust':
        return executeCommand('workbench.trust.manage').then(() => ({}));
      default:
        return forwarding.forward(method, params, signal);
    }
  });

  async function show(route: AutomationsRoute): Promise<void> {
    await panel.reveal();
    update();
    panel.cue('shell/showAutomations', route);
  }

  async function choose(title: string, fits: (automation: Automation) => boolean): Promise<string | undefined> {
    const all = await allItems((page) => client.call('automation/list', page));
    const rows = all
      .filter(fits)
      .map(({ id, name, sentence }) => ({ id, label: asLabel(name), description: asLabel(sentence) }));
    if (rows.length > 0) return (await pick(rows, { title }))?.id;
    tell(
      all.length > 0
        ? `"${title}" applies to no automation now.`
        : 'There is no automation yet. Run "Cairn: New Automation".',
    );
    return undefined;
  }

  const onPicked =
    (verb: 'run' | 'stop' | 'pause' | 'resume', title: string, fits: (automation: Automation) => boolean) =>
    (): Promise<void> =>
      choose(title, fits).then(async (automationId) => {
        if (!automationId) return undefined;
        await client.call(`automation/${verb}`, { automationId });
        return show({ automation: automationId });
      });

  async function keep(): Promise<void> {
    const question = 'Keep your keys for unattended runs?';
    const answer = await vscode.window.showInformationMessage(
      question,
      { modal: true, detail: KEPT_KEYS },
      'Keep Keys',
    );
    if (answer) tell(`Kept for unattended runs: ${(await keepKeys(client)).join(', ')}.`);
  }

  const all = vscode.Disposable.from(
    forwarding,
    vscode.window.registerWebviewViewProvider(
      VIEW,
      { resolveWebviewView: (view) => panel.attach(view, 'automations') },
      { webviewOptions: { retainContextWhenHidden: true } },
    ),
    panel.onDidChangeVisibility(() => panel.isAttached || forwarding.unsubscribe()),
    vscode.workspace.onDidChangeWorkspaceFolders(update),
    vscode.workspace.onDidGrantWorkspaceTrust(update),
  );
  const commands = {
    showAutomations: () => panel.reveal(),
    hideAutomations: () => executeCommand(`${VIEW}.removeView`),
    newAutomation: () => show({ form: 'new' }),
    runAutomation: onPicked('run', 'Run Automation Now', ({ busy }) => !busy),
    stopAutomation: onPicked('stop', 'Stop Automation', ({ busy }) => busy),
    pauseAutomation: onPicked('pause', 'Pause Automation', ({ state }) => state === 'active'),
    resumeAutomation: onPicked('resume', 'Resume Automation', ({ state }) => state === 'paused'),
    keepKeys: keep,
    forgetKeptKeys: () =>
      client
        .call('automation/keepKeys', { forget: true })
        .then(() => tell('No keys are kept for unattended runs now.')),
  };
  return Object.assign(all, { panel, show, commands });
}
