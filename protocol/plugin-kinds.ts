/** The npm packages that Cairn installs. The installer goes by this table, and `plugin/kinds` serves it. */
export const PLUGIN_KINDS = [
  {
    kind: 'tools',
    prefix: 'cairn-tools-',
    entryField: 'cairn.tools',
    entry: 'a module whose default export is a list of tools',
    provides: ['tools'],
  },
  {
    kind: 'plugin',
    prefix: 'cairn-plugin-',
    entryField: 'cairn.plugin',
    entry: 'a folder that holds skills/, commands/, agents/, workflows/ or hooks.yaml',
    provides: ['skills', 'commands', 'agents', 'workflows', 'hooks'],
  },
] as const;

export type PluginKind = (typeof PLUGIN_KINDS)[number];
export type PluginPart = PluginKind['provides'][number];
