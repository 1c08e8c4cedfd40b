// What this window lends to a host that it starts, and to the runs that it starts or picks up.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import * as vscode from 'vscode';
import type { Environment } from '../../../protocol/methods/host.ts';

export type Variables = Record<string, string | undefined>;

/** Secret storage holds each key under the name of its variable. */
export async function environmentOf(own: Variables, secrets: vscode.SecretStorage): Promise<Environment> {
  const variables: Record<string, string> = {};
  for (const [name, value] of Object.entries(own)) {
    // With this one, a command that starts an Electron program would get Node instead.
    if (value !== undefined && name !== 'ELECTRON_RUN_AS_NODE') variables[name] = value;
  }
  const keys: Record<string, string> = {};
  for (const name of await secrets.keys()) {
    const key = await secrets.get(name);
    if (key) keys[name] = key;
  }
  return { variables, keys, ripgrep: editorsRipgrep() };
}

export function editorsRipgrep(): string | undefined {
  const program = process.platform === 'win32' ? 'rg.exe' : 'rg';
  const folders = ['ripgrep/bin', `ripgrep-universal/bin/${process.platform}-${process.arch}`];
  return ['node_modules.asar.unpacked', 'node_modules']
    .flatMap((modules) => folders.map((folder) => join(vscode.env.appRoot, modules, '@vscode', folder, program)))
    .find((path) => existsSync(path));
}

export function hostRuntime(): { path: string; variables?: Record<string, string> } {
  const path = vscode.workspace.getConfiguration('cairn').get<string>('nodePath');
  return path ? { path } : { path: process.execPath, variables: { ELECTRON_RUN_AS_NODE: '1' } };
}
