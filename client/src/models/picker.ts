import * as vscode from 'vscode';
import type { Client } from '../../../protocol/client.ts';
import { messageOf } from '../../../protocol/errors.ts';
import type { ModelInfo } from '../../../protocol/methods/models.ts';
import { present } from '../prompts.ts';
import type { CurrentSession } from '../sessions/current.ts';
import { asLabel } from '../text.ts';

interface Row extends vscode.QuickPickItem {
  model?: string;
  command?: string;
}

interface Question {
  title: string;
  workspace: string | undefined;
  inUse: string | undefined;
}

export async function pickModel(client: Client, session: CurrentSession, inUse: string | undefined): Promise<void> {
  const model = await chooseModel(client, { title: 'Pick Model', workspace: session.workspace, inUse });
  if (model) session.pickModel(model);
}

/** It opens at once, so that an id can be typed while the providers are still being asked. */
export function chooseModel(client: Client, question: Question): Promise<string | undefined> {
  const picker = vscode.window.createQuickPick<Row>();
  let listed: Row[] = [];

  function draw(): void {
    const typed = picker.value.trim();
    const unlisted = /^[^/\s]+\/\S/.test(typed) && !listed.some(({ model }) => model === typed);
    picker.items = [
      ...listed,
      ...(unlisted ? [modelRow(typed, 'as typed')] : []),
      commandRow('$(gear) Set Up Model…', 'cairn.setUpModel'),
    ];
  }

  async function list(): Promise<void> {
    listed = await rowsOf(client, question);
    picker.busy = false;
    draw();
  }

  picker.title = question.title;
  picker.placeholder = 'Pick a model, or type provider/model';
  picker.busy = true;
  picker.onDidChangeValue(draw);
  draw();
  present(picker);
  void list();

  return new Promise((resolve) => {
    picker.onDidAccept(() => {
      const [row] = picker.selectedItems;
      resolve(row?.model);
      picker.hide();
      if (row?.command) void vscode.commands.executeCommand(row.command);
    });
    picker.onDidHide(() => {
      resolve(undefined);
      picker.dispose();
    });
  });
}

async function rowsOf(client: Client, { workspace, inUse }: Question): Promise<Row[]> {
  try {
    const { items, problems } = await client.call('model/list', { workspace });
    const inUseFirst = items.toSorted((a, b) => Number(b.id === inUse) - Number(a.id === inUse));
    return [
      ...inUseFirst.map((info) => modelRow(info.id, describe(info, inUse))),
      ...problems.map(({ provider, message }) => commandRow(`$(warning) ${provider}`, 'cairn.openConfig', message)),
    ];
  } catch (error) {
    return [commandRow('$(warning) The models could not be listed', 'cairn.openConfig', messageOf(error))];
  }
}

function modelRow(model: string, description: string): Row {
  return { label: asLabel(model), description, model };
}

function commandRow(label: string, command: string, detail?: string): Row {
  return { label, detail: detail && asLabel(detail), alwaysShow: true, command };
}

function describe({ id, scripted, contextWindow, price }: ModelInfo, inUse: string | undefined): string {
  return [
    id === inUse && 'current',
    scripted && 'scripted',
    contextWindow && `${contextWindow.toLocaleString('en', { notation: 'compact' })} tokens`,
    price && `$${price.input} in, $${price.output} out per million`,
  ]
    .filter(Boolean)
    .join(' · ');
}
