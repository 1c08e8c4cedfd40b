// The button in Source Control.
import { basename } from 'node:path';
import * as vscode from 'vscode';
import type { Client } from '../../../protocol/client.ts';
import { CairnError } from '../../../protocol/errors.ts';
import type { Chats } from '../chat/chats.ts';
import { requireLocalHost } from '../host/far-side.ts';
import { pick } from '../prompts.ts';
import { asLabel, tell } from '../text.ts';

/** As much of the built-in Git extension's API as is needed. */
interface Repository {
  rootUri: vscode.Uri;
  inputBox: { value: string };
}
interface GitExtension {
  enabled: boolean;
  getAPI(version: 1): { repositories: Repository[] };
}

export function commitMessageCommand(client: Client, chats: Chats): (clicked?: Partial<Repository>) => Promise<void> {
  /** By repository. */
  const written = new Map<string, string>();
  /** By repository. One that is cancelled makes way at once, though the host has yet to answer. */
  const underWay = new Map<string, AbortController>();

  async function write({ rootUri, inputBox }: Repository, signal: AbortSignal): Promise<void> {
    const workspace = rootUri.toString();
    const { message, leftOut } = await client.call(
      'commit/describe',
      { workspace, model: chats.active.current.model },
      signal,
    );
    if (signal.aborted) return;
    // What the user typed stays. An earlier suggestion, if untouched, makes way.
    const typed = inputBox.value.replace(written.get(workspace) ?? '', '').trim();
    inputBox.value = typed ? `${typed}\n\n${message}` : message;
    written.set(workspace, message);
    if (leftOut.length > 0) tell(`The model was not shown these, as they may hold secrets: ${leftOut.join(', ')}`);
  }

  async function writeWithProgress(repository: Repository): Promise<void> {
    const key = repository.rootUri.toString();
    if (underWay.get(key)?.signal.aborted === false) return;
    const stop = new AbortController();
    underWay.set(key, stop);
    const options = {
      location: vscode.ProgressLocation.Notification,
      title: 'Writing a commit message…',
      cancellable: true,
    };
    try {
      await vscode.window.withProgress(options, (_, cancelled) => {
        cancelled.onCancellationRequested(() => stop.abort());
        return write(repository, stop.signal);
      });
    } catch (error) {
      if (!stop.signal.aborted) throw error;
    } finally {
      if (underWay.get(key) === stop) underWay.delete(key);
    }
  }

  return (clicked) => repositoryFor(clicked?.rootUri).then((repository) => repository && writeWithProgress(repository));
}

async function repositoryFor(root: vscode.Uri | undefined): Promise<Repository | undefined> {
  requireLocalHost('Describing this repository');
  const git = await vscode.extensions.getExtension<GitExtension>('vscode.git')?.activate();
  const all = git?.enabled ? git.getAPI(1).repositories : [];
  if (all.length === 0) throw new CairnError('not_found', 'Source Control shows no git repository. Open one first.');
  const found = all.length === 1 ? all[0] : all.find(({ rootUri }) => String(rootUri) === String(root));
  const rows = all.map((repository) => ({ repository, label: asLabel(basename(repository.rootUri.fsPath)) }));
  return found ?? (await pick(rows, { title: 'Write Commit Message' }))?.repository;
}
