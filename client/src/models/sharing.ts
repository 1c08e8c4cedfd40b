import * as vscode from 'vscode';
import type { Host } from '../host/connection.ts';
import { farSide } from '../host/far-side.ts';
import { lendModels } from './lending.ts';
import { OfferedModels, VENDOR } from './offering.ts';

/** The editor's models serve Cairn, and Cairn's serve the editor. */
export function shareModels(host: Host, state: vscode.Memento, log: vscode.LogOutputChannel): vscode.Disposable {
  // A host on another machine would spend the user's plan for whoever else uses it.
  const lending = farSide.url ? [] : [lendModels(host.client)];
  const offered = new OfferedModels(host, state, log);
  return vscode.Disposable.from(...lending, vscode.lm.registerLanguageModelChatProvider(VENDOR, offered), offered);
}
