// The Memory view: the core blocks, then the archive.
import * as vscode from 'vscode';
import type { Client } from '../../../protocol/client.ts';
import type { CoreBlock } from '../../../protocol/methods/blocks.ts';
import type { Memory } from '../../../protocol/methods/memory.ts';
import { readPages } from '../../../protocol/pages.ts';
import { watchMemory } from '../../../protocol/watch.ts';
import type { Chats } from '../chat/chats.ts';
import { LiveTree, type Branches } from '../live-tree.ts';
import { blockUri } from './documents.ts';
import { factsOf, labelOf } from './facts.ts';

const PAGE = 100;
const MAX_TOOLTIP = 1000;
const SCOPE_ICONS = { user: 'account', project: 'root-folder', agent: 'hubot' };

/** An archived memory's row has the memory's id. */
type Item = Omit<vscode.TreeItem, 'id'> & { id: string };

interface Group {
  item: Item;
  children: Item[];
}

export function openMemoryTree(client: Client, chats: Chats): LiveTree {
  let whose = '';
  return new LiveTree('cairn.memory', {
    async load(pages) {
      const { id: sessionId, workspace } = chats.active.current;
      whose = `${sessionId} ${workspace}`;
      return branchesOf(await Promise.all([core(client, workspace, sessionId), archive(client, workspace, pages)]));
    },
    watch: (changed, signal) => watchMemory(client, changed, signal),
    listen: (changed) => [
      // Config says which blocks there are.
      vscode.workspace.onDidSaveTextDocument(({ uri }) => uri.path.endsWith('/config.yaml') && changed()),
      chats.onDidChange(() => {
        const { id, workspace } = chats.active.current;
        if (whose !== `${id} ${workspace}`) changed();
      }),
    ],
  });
}

function branchesOf(groups: Group[]): Branches {
  const below = groups.map(({ item, children }) => [item.id, children.map(({ id }) => id)] as const);
  return {
    items: new Map(groups.flatMap(({ item, children }) => [item, ...children]).map((item) => [item.id, item])),
    children: new Map<string | undefined, string[]>([[undefined, below.map(([id]) => id)], ...below]),
  };
}

async function core(client: Client, workspace: string, sessionId: string | undefined): Promise<Group> {
  const { items } = await client.call('block/list', { workspace, sessionId });
  const children = items.map((block) => blockItem(block, blockUri(block, workspace, sessionId)));
  return { item: groupItem('Core', 'in every prompt'), children };
}

async function archive(client: Client, workspace: string, pages: number): Promise<Group> {
  const { items, more } = await readPages(pages, (cursor) =>
    client.call('memory/list', { workspace, cursor, limit: PAGE }),
  );
  const children = items.map(memoryItem);
  const count = more ? (await client.call('memory/status', { workspace })).count : children.length;
  const older = { command: 'cairn.showOlderMemories', title: 'Show Older Memories' };
  if (more) children.push({ id: ':more', label: older.title, command: older });
  return { item: groupItem('Archive', count > 0 ? count.toLocaleString() : 'empty'), children };
}

function groupItem(label: string, description: string): Item {
  const collapsibleState = vscode.TreeItemCollapsibleState.Expanded;
  return { id: `:${label}`, label, description, collapsibleState, contextValue: label.toLowerCase() };
}

function blockItem({ name, description, scope, priority, tokens, size, time }: CoreBlock, uri: vscode.Uri): Item {
  const written = time && `last written ${new Date(time).toLocaleString()}`;
  const facts = [`Scope: ${scope}`, `priority ${priority}`, written].filter(Boolean).join(' · ');
  return {
    id: `:block:${name}`,
    label: name,
    description: tokens > 0 ? `${tokens} of ${size} tokens` : 'empty',
    tooltip: [description, facts].filter(Boolean).join('\n'),
    iconPath: new vscode.ThemeIcon(SCOPE_ICONS[scope]),
    command: { command: 'vscode.open', title: 'Open Block', arguments: [uri] },
  };
}

function memoryItem(memory: Memory): Item {
  const { id, content, sessionId } = memory;
  return {
    id,
    label: labelOf(memory),
    description: factsOf(memory),
    tooltip: `${content.slice(0, MAX_TOOLTIP).toWellFormed()}\n\n${factsOf(memory)}`,
    iconPath: new vscode.ThemeIcon('bookmark'),
    contextValue: sessionId ? 'memory sourced' : 'memory',
    command: { command: 'cairn.openMemory', title: 'Open Memory', arguments: [id] },
  };
}
