// The settings for plugins, and the record of those that are installed.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { messageOf } from '../../../protocol/errors.ts';
import { PluginInfo } from '../../../protocol/methods/plugins.ts';
import { LentTool } from '../../../protocol/methods/tools.ts';
import { HookSettings } from './hooks.ts';
import { stampOf } from './shelves.ts';

const MAX_SECONDS = 3600;
const Seconds = z.number().positive().max(MAX_SECONDS);

export const PluginSettings = z
  .strictObject({
    allow_management: z
      .boolean()
      .describe('Lets HTTP and JSON-RPC callers install and uninstall. It is turned on only by editing this file.'),
    install_timeout_s: Seconds.describe('The longest that an install or upgrade may take. 300 by default.'),
    call_timeout_s: Seconds.describe("The longest that a call to a plugin's tool may take. 300 by default."),
  })
  .partial()
  .describe("Plugins from npm. Only the user's config counts.");
export type PluginSettings = z.infer<typeof PluginSettings>;

/** Whether it runs unasked is not a plugin's to say. */
export const PluginTool = LentTool.omit({ unasked: true, readsPath: true, checksInput: true });
export type PluginTool = z.infer<typeof PluginTool>;

const InstalledPlugin = PluginInfo.extend({
  /** The folder that npm filled for this version alone. */
  slot: z.uuid(),
  /** From the slot. */
  entry: z.string(),
  tools: z.array(PluginTool).optional(),
  hooks: HookSettings.optional(),
});
export type InstalledPlugin = z.infer<typeof InstalledPlugin>;

const Index = z.object({ plugins: z.array(InstalledPlugin) });

export interface Installed {
  /** By name. */
  plugins: InstalledPlugin[];
  /** Why the record cannot be read. There are then no plugins. */
  problem?: string;
}

export const indexPath = (home: string): string => join(home, 'plugins', 'installed.json');
export const slotsPath = (home: string): string => join(home, 'plugins', 'packages');

export function entryPath(home: string, { slot, entry }: Pick<InstalledPlugin, 'slot' | 'entry'>): string {
  return join(slotsPath(home), slot, entry);
}

const NONE: Installed = { plugins: [] };
let last: { stamp: string; installed: Installed } | undefined;

/** While the record is unchanged, it costs one stat and gives one object. */
export function readInstalled(home: string): Installed {
  const path = indexPath(home);
  const stamp = stampOf(path);
  if (stamp === undefined) return NONE;
  if (last?.stamp !== stamp) last = { stamp, installed: parse(path) };
  return last.installed;
}

function parse(path: string): Installed {
  try {
    return Index.parse(JSON.parse(readFileSync(path, 'utf8')));
  } catch (error) {
    const cause = error instanceof z.ZodError ? 'it is not as Cairn wrote it' : messageOf(error);
    return { plugins: [], problem: `${path} cannot be read (${cause}). Delete it, and install the plugins again.` };
  }
}
