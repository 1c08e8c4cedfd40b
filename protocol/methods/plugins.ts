import * as z from 'zod';
import { PLUGIN_KINDS } from '../plugin-kinds.ts';
import { Time } from '../resources.ts';
import { Empty, type Method } from './define.ts';

const Kind = z.enum(PLUGIN_KINDS.map(({ kind }) => kind));
const Part = z.enum(PLUGIN_KINDS.flatMap(({ provides }) => provides));

export const PluginInfo = z.object({
  name: z.string().describe('Of its npm package'),
  kind: Kind,
  version: z.string(),
  description: z.string().optional(),
  installedAt: Time,
  contents: z.partialRecord(Part, z.array(z.string())).describe("What it brings: tools' ids, names, hooks' commands"),
});
export type PluginInfo = z.infer<typeof PluginInfo>;

/** In the `data` of an error that ended an install or upgrade. */
export const InstallFailure = z.object({
  rolledBack: z.boolean().describe('All that was downloaded has been removed again'),
  keptVersion: z.string().optional().describe('After a failed upgrade: the version that still works'),
});
export type InstallFailure = z.infer<typeof InstallFailure>;

const change = {
  name: z.string().describe('The whole name of an npm package, such as cairn-tools-x or @scope/cairn-plugin-y'),
  ticket: z.string().optional().describe('How `cairn plugins` shows that it runs as the user. Others leave it out.'),
};
const Wanted = z.object({
  ...change,
  version: z.string().optional().describe('A semver version or range, or a tag. By default, latest.'),
});

const restartRequired = z
  .boolean()
  .describe('A run that is under way goes on with what it had before, until it ends or is started again');
const Installed = z.object({ plugin: PluginInfo, previousVersion: z.string().optional(), restartRequired });

export const pluginMethods = {
  'plugin/kinds': {
    summary: 'Lists the kinds of npm package that can be installed.',
    scope: 'read',
    params: Empty,
    result: z.object({
      items: z.array(
        z.object({
          kind: Kind,
          prefix: z.string().describe("What a package's name starts with, after any scope"),
          entryField: z.string().describe('Where its package.json names its entry'),
          entry: z.string().describe('What that entry is'),
          provides: z.array(Part),
        }),
      ),
    }),
  },
  'plugin/list': {
    summary: 'Lists the installed plugins, by name.',
    scope: 'read',
    params: Empty,
    result: z.object({
      items: z.array(PluginInfo),
      managementEnabled: z.boolean().describe("The user's config has `plugins.allow_management`, which changes need"),
    }),
  },
  'plugin/install': {
    summary:
      'Installs a plugin from the npm registry, in place of any other version. After a failure, `data.rolledBack` ' +
      'says whether the download was removed, and `data.keptVersion` which version still works.',
    scope: 'admin',
    params: Wanted,
    result: Installed,
  },
  'plugin/upgrade': {
    summary: 'Does as `plugin/install`, but only for a plugin that is installed.',
    scope: 'admin',
    params: Wanted,
    result: Installed,
  },
  'plugin/uninstall': {
    summary: 'Removes a plugin.',
    scope: 'admin',
    params: z.object(change),
    result: z.object({ plugin: PluginInfo, restartRequired }),
  },
} satisfies Record<string, Method>;
