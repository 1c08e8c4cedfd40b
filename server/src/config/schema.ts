import { isAbsolute } from 'node:path';
import * as z from 'zod';
import { quickGlob } from '../../../protocol/globs.ts';
import { ProviderDraft } from '../../../protocol/methods/models.ts';
import { FolderAccess } from '../../../protocol/resources.ts';
import { HookSettings, type Guard, type Hook } from './hooks.ts';
import { McpServers, type McpServer } from './mcp.ts';
import { HttpSettings } from './http.ts';
import { MailSettings } from './mail.ts';
import { MediaSettings } from './media.ts';
import { MemorySettings } from './memory.ts';
import { CompactionSettings, ModelSettings, Provider } from './models.ts';
import { PluginSettings } from './plugins.ts';
import { Count, ModelName, Text } from './values.ts';

const MAX_RULES = 1000;

function isEncoding(name: string): boolean {
  try {
    return Boolean(new TextDecoder(name));
  } catch {
    return false;
  }
}

const Encoding = z.string().refine(isEncoding, 'is not a known encoding. Use one such as utf-8 or windows-1252');

const Folder = Text.refine(
  (path) => isAbsolute(path) || /^~($|[/\\])/.test(path),
  'must be an absolute path, or start with ~/',
);

const HostName = Text.toLowerCase().regex(
  /^(\*\.)?([\w-]+(\.[\w-]+)*|\[[\da-f:.]+\])(:\d+)?$/,
  'must be a host with no scheme or path, such as example.com, *.example.com or localhost:3000',
);

const Rules = z.array(Text).max(MAX_RULES);

/** One file's worth of config. */
export const ConfigLayer = z
  .strictObject({
    model: ModelName.describe('The default model, as provider/model.'),
    agent: Text.max(100).describe('The named agent that new sessions get.'),
    max_run_cost: z.number().positive().describe('In US dollars. A run that has cost this much pauses and asks.'),
    providers: z
      .record(ProviderDraft.shape.name, Provider)
      .describe('Model servers, each under a name of your choice.'),
    policies: z.record(z.string(), ModelSettings).describe('Sets of model settings, each under a name of your choice.'),
    tool_policy: z
      .strictObject({
        auto_approve: Rules.describe('Tools that run unasked, such as `local:files/*`.'),
        require_approval: Rules.describe('Tools that ask. It beats `auto_approve`.'),
        disabled_tools: Rules.describe('Tools that never run. It beats both other lists.'),
        max_tool_iterations: Count.describe('The most rounds of tool calls in a run. 200 by default.'),
      })
      .partial()
      .describe('Which tools run unasked, ask, or never run. A tool is `origin:source/name`, and `*` stops at `/`.'),
    commands: z
      .strictObject({
        allow: Rules.describe('Commands that run unasked, such as `npm test`.'),
        deny: Rules.describe('Commands that are refused, such as `git push`.'),
      })
      .partial()
      .describe('Shell commands, by their whole leading words.'),
    files: z
      .strictObject({
        encoding: Encoding.describe(
          'For files with no BOM: a WHATWG name, such as `windows-1252`. `utf-8` by default.',
        ),
        secrets: z
          .array(Text.check(quickGlob))
          .max(MAX_RULES)
          .describe('More files that ask before being read, as globs.'),
        extra_folders: z
          .array(
            z.strictObject({
              path: Folder.describe('Absolute, or starting with `~/`.'),
              access: FolderAccess.default('read').describe(
                'The most that a session may be granted there. `read` by default.',
              ),
            }),
          )
          .describe('Folders outside the workspace that a session may be granted.'),
      })
      .partial()
      .describe('How files are read, and which ones.'),
    sandbox: z
      .strictObject({
        commands: z
          .enum(['auto', 'all'])
          .describe('What the sandbox holds: the commands of Auto mode (the default), or all.'),
        network: z.boolean().describe('Whether sandboxed commands have the network. Off by default.'),
        writable: z.array(Folder).describe('More folders that sandboxed commands may write, such as a package cache.'),
      })
      .partial()
      .describe('The confinement of commands.'),
    compaction: CompactionSettings,
    hooks: HookSettings,
    mcp_servers: McpServers,
    plugins: PluginSettings,
    mail: MailSettings,
    http: HttpSettings,
    media: MediaSettings,
    memory: MemorySettings,
    sessions: z
      .strictObject({
        ttl_days: z.number().positive().max(36_500).describe('Sessions that are idle for this many days are deleted.'),
      })
      .partial()
      .describe('How long sessions are kept.'),
    web: z
      .strictObject({
        allow: z
          .array(HostName)
          .describe('Hosts that are reached unasked, such as `*.example.com` or `localhost:3000`.'),
      })
      .partial()
      .describe('What `web_fetch` may reach.'),
  })
  .partial();
export type ConfigLayer = z.infer<typeof ConfigLayer>;

export interface Config {
  model?: string;
  agent?: string;
  max_run_cost?: number;
  compaction?: CompactionSettings;
  sessions?: ConfigLayer['sessions'];
  http?: HttpSettings;
  plugins?: PluginSettings;
  mail?: MailSettings;
  media?: MediaSettings;
  memory: MemorySettings;
  mcp_servers?: Record<string, McpServer>;
  providers: Record<string, Provider>;
  policies: Record<string, ModelSettings>;
  tool_policy: Required<NonNullable<ConfigLayer['tool_policy']>>;
  commands: Required<NonNullable<ConfigLayer['commands']>>;
  hooks: { before_tool: Guard[]; after_tool: Hook[]; run_end: Hook[] };
  files: Required<NonNullable<ConfigLayer['files']>>;
  sandbox: Required<NonNullable<ConfigLayer['sandbox']>>;
  web: Required<NonNullable<ConfigLayer['web']>>;
}

export function withDefaults(layer: ConfigLayer = {}): Config {
  return {
    providers: {},
    policies: {},
    ...layer,
    tool_policy: {
      auto_approve: [],
      require_approval: [],
      disabled_tools: [],
      max_tool_iterations: 200,
      ...layer.tool_policy,
    },
    commands: { allow: [], deny: [], ...layer.commands },
    files: { encoding: 'utf-8', secrets: [], extra_folders: [], ...layer.files },
    sandbox: { commands: 'auto', network: false, writable: [], ...layer.sandbox },
    hooks: { before_tool: [], after_tool: [], run_end: [], ...layer.hooks },
    memory: { ...layer.memory },
    web: { allow: [], ...layer.web },
  };
}
