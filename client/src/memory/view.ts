// What the agent remembers, for the user to read and change: the commands, and the view behind them.
import * as vscode from 'vscode';
import type { Client } from '../../../protocol/client.ts';
import type { Memory } from '../../../protocol/methods/memory.ts';
import type { Chats } from '../chat/chats.ts';
import { ask } from '../prompts.ts';
import { warn } from '../text.ts';
import { MemoryDocuments, memoryUri } from './documents.ts';
import { labelOf } from './facts.ts';
import { pickMemory } from './search.ts';
import { openMemoryTree } from './tree.ts';

interface MemoryView extends vscode.Disposable {
  commands: Record<string, (...args: never[]) => unknown>;
}

export function openMemoryView(client: Client, chats: Chats): MemoryView {
  const tree = openMemoryTree(client, chats);
  const { executeCommand } = vscode.commands;

  const inProject =
    (act: (workspace: string, row: string) => Promise<unknown>) =>
    (row: string): unknown =>
      act(chats.active.current.workspace, row);
  const onRow = (act: (workspace: string, memory: Memory) => PromiseLike<unknown>): ((row: string) => unknown) =>
    inProject(async (workspace, id) => act(workspace, await client.call('memory/get', { workspace, id })));

  const open = (workspace: string, memory: Memory): PromiseLike<unknown> =>
    executeCommand('vscode.open', memoryUri(memory, workspace));

  async function forget(workspace: string, memory: Memory): Promise<void> {
    const options = { modal: true, detail: labelOf(memory) };
    if (!(await vscode.window.showWarningMessage('Forget this memory for good?', options, 'Forget'))) return;
    const { warning } = await client.call('memory/forget', { workspace, id: memory.id });
    if (warning) warn(warning);
  }

  async function search(workspace: string, query = ''): Promise<unknown> {
    const choice = await pickMemory(client, workspace, query);
    if (!choice?.forget) return choice && open(workspace, choice.memory);
    await forget(workspace, choice.memory);
    return search(workspace, choice.query);
  }

  async function add(workspace: string): Promise<void> {
    const content = await ask({
      title: 'Add Memory',
      prompt: "The agent finds it when it searches this project's archive.",
      ignoreFocusOut: true,
    });
    if (!content?.trim()) return;
    await client.call('memory/add', { workspace, content });
    vscode.window.setStatusBarMessage('Cairn: memory added', 5000);
  }

  return Object.assign(vscode.Disposable.from(tree, new MemoryDocuments(client)), {
    commands: {
      showMemory: () => executeCommand('cairn.memory.focus'),
      hideMemory: () => executeCommand('cairn.memory.removeView'),
      showOlderMemories: () => tree.showOlder(),
      searchMemory: inProject((workspace) => search(workspace)),
      addMemory: inProject(add),
      openMemory: onRow(open),
      forgetMemory: onRow(forget),
      openMemorySource: onRow((_, { sessionId }) => executeCommand('cairn.openSession', sessionId)),
    },
  });
}
