// What the installed plugins bring beside tools. It all ranks below the project's and the user's own.
import { join } from 'node:path';
import type { PluginPart } from '../../../protocol/plugin-kinds.ts';
import type { Hook, HookSettings } from './hooks.ts';
import { entryPath, readInstalled } from './plugins.ts';
import type { Shelf } from './shelves.ts';

export function pluginShelves(home: string, kind: Exclude<PluginPart, 'tools' | 'hooks'>): Shelf[] {
  return readInstalled(home)
    .plugins.filter(({ contents }) => contents[kind])
    .map((plugin) => ({ folder: join(entryPath(home, plugin), kind) }));
}

export function pluginHooks(home: string, when: keyof HookSettings): Hook[] {
  return readInstalled(home).plugins.flatMap((plugin) =>
    (plugin.hooks?.[when] ?? []).map((hook) => ({ ...hook, pluginFolder: entryPath(home, plugin) })),
  );
}
