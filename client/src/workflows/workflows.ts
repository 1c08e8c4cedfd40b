// Workflows in the editor: their checks, their code lenses, and the commands that start one.
import { parse } from 'node:path';
import * as vscode from 'vscode';
import type { WorkflowEntry } from '../../../protocol/methods/workflows.ts';
import type { Chats } from '../chat/chats.ts';
import { pick } from '../prompts.ts';
import { TOUR_MODEL } from '../sessions/current.ts';
import { asKnownHere } from '../sessions/files.ts';
import { asLabel, count, warn } from '../text.ts';
import { Checks, type CheckParts } from './checks.ts';
import { asGiven, isWorkflow } from './files.ts';
import { askParams } from './params.ts';
import { newWorkflow } from './starter.ts';

interface Workflows {
  dispose(): void;
  commands: Record<string, (...args: never[]) => unknown>;
}

interface Row extends vscode.QuickPickItem {
  entry?: WorkflowEntry;
}

export function openWorkflows(parts: CheckParts & { chats: Chats }): Workflows {
  const { client, home, chats, roots } = parts;
  const checks = new Checks(parts);

  /** The run gets the chat's model pick, and a session of its own, which that chat then shows. */
  async function start(begin: (model: string | undefined) => Promise<{ sessionId: string }>): Promise<void> {
    const { model } = chats.active.current;
    const { sessionId } = await begin(model === TOUR_MODEL ? undefined : model);
    const { current, panel } = chats.active;
    current.show(sessionId);
    await panel.reveal();
  }

  async function runFile(uri: vscode.Uri): Promise<void> {
    const document = await vscode.workspace.openTextDocument(uri);
    const given = asGiven(document, roots);
    const { problems, params: wanted } = await client.call('workflow/check', { ...given, start: true });
    if (document.getText() === given.source) checks.show(document, problems);
    const [first] = problems;
    if (first)
      return warn(`It has ${count(problems.length, 'problem')}, so nothing ran. Line ${first.line}: ${first.message}`);
    const params = await askParams(parse(uri.fsPath).name, wanted);
    if (params) await start((model) => client.call('workflow/run', { ...given, params, model }));
  }

  async function runListed(): Promise<void> {
    const workspace = chats.active.current.root;
    const rows = client
      .call('workflow/list', { workspace })
      .then(({ items }): Row[] => [...items.map(rowOf), { label: '$(add) New Workflow…', alwaysShow: true }]);
    const row = await pick(rows, { title: 'Run Workflow', placeHolder: 'Pick a workflow' });
    if (!row) return;
    if (!row.entry) return newWorkflow(home);
    const { name, uri, problem, params: wanted } = row.entry;
    if (problem) {
      warn(problem);
      return vscode.commands.executeCommand('vscode.open', asKnownHere(vscode.Uri.parse(uri)));
    }
    const params = await askParams(name, wanted);
    if (params) await start((model) => client.call('workflow/run', { workspace, name, params, model }));
  }

  async function replay(document: vscode.TextDocument, runId: string, step: string): Promise<void> {
    await start((model) => client.call('workflow/replay', { runId, step, source: document.getText(), model }));
  }

  /** The steps of this file that ended the chat's run. */
  function failuresIn({ uri }: vscode.TextDocument): { runId: string; id: string }[] {
    const { workflow, run, session } = chats.active.current.state ?? {};
    if (!workflow?.uri || run || session?.lastOutcome === 'completed') return [];
    if (String(asKnownHere(vscode.Uri.parse(workflow.uri))) !== String(uri)) return [];
    const failed = workflow.steps.findLast(({ status }) => status === 'failed' || status === 'stopped');
    return failed ? [{ runId: workflow.runId, id: failed.id }] : [];
  }

  const changed = new vscode.EventEmitter<void>();
  const lenses: vscode.CodeLensProvider = {
    onDidChangeCodeLenses: changed.event,
    provideCodeLenses(document) {
      if (!isWorkflow(document, home)) return [];
      const commands: vscode.Command[] = [
        {
          title: '$(play) Run',
          tooltip: 'Run this workflow as it is now',
          command: 'cairn.runWorkflow',
          arguments: [document.uri],
        },
        ...failuresIn(document).map(({ runId, id }) => ({
          title: `$(debug-restart) Replay from ${asLabel(id)}`,
          tooltip: 'Run this workflow as it is now, with the results that the last run had before that step',
          command: 'cairn.replayWorkflow',
          arguments: [document, runId, id],
        })),
      ];
      return commands.map((command) => new vscode.CodeLens(new vscode.Range(0, 0, 0, 0), command));
    },
  };

  const all = vscode.Disposable.from(
    checks,
    changed,
    chats.onDidChange(() => {
      if (vscode.window.visibleTextEditors.some(({ document }) => isWorkflow(document, home))) changed.fire();
    }),
    vscode.languages.registerCodeLensProvider({ scheme: 'file', language: 'yaml' }, lenses),
  );
  return {
    commands: {
      runWorkflow: (file?: unknown) => (file instanceof vscode.Uri ? runFile(file) : runListed()),
      replayWorkflow: replay,
      newWorkflow: () => newWorkflow(home),
    },
    dispose: () => all.dispose(),
  };
}

function rowOf(entry: WorkflowEntry): Row {
  const { name, description, origin, problem } = entry;
  return {
    entry,
    label: asLabel(name),
    description: origin,
    detail: asLabel(problem ?? description ?? ''),
    iconPath: new vscode.ThemeIcon(problem ? 'warning' : 'run-all'),
  };
}
