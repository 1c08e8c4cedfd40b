// Everything that bears on a call, as one ordered list of rules.
import { statSync } from 'node:fs';
import type { Mode, Pins } from '../../../protocol/resources.ts';
import { namesTool, type AgentDefinition } from '../config/agents.ts';
import type { ModelSettings } from '../config/models.ts';
import { matchesTool } from '../config/patterns.ts';
import type { Config } from '../config/schema.ts';
import type { Folder, Grant } from '../ledger/sessions.ts';
import { isListedHost } from '../workspace/hosts.ts';
import { isWithin } from '../workspace/paths.ts';
import { isProtected } from '../workspace/protected.ts';
import type { Place, Workspace } from '../workspace/workspace.ts';
import { isCovered, mayRun, startsWithAny } from './prefixes.ts';
import type { Action, Tool } from './tool.ts';

/** What decides which tools a model is offered at all. */
export interface Switches {
  config: Config;
  agent?: AgentDefinition;
  /** What a subagent lacks of its parent's rights, which the other switches give. */
  subagent?: { agent?: AgentDefinition; readOnly: boolean; withheld: string[] };
  noTools: boolean;
  toolMode: ModelSettings['tool_mode'];
  toolModes: NonNullable<Pins['toolModes']>;
}

export interface PolicyInput extends Switches {
  mode: Mode;
  grants: readonly Grant[];
  folders: readonly Folder[];
  approveAll: boolean;
  /** A token with no approve scope started the run. */
  isGuest: boolean;
  /** The run's prompt holds text from outside. */
  untrusted: boolean;
  hasSandbox: boolean;
  /** The workspace is a replay's copy, and nothing outside it may change. */
  isolated: boolean;
  kindOf: (toolId: string) => Action['kind'] | undefined;
  workspace: Workspace;
  /** Real paths. */
  home: string;
  outputFolder: string;
  readable: readonly string[];
}

export interface Rule {
  verdict: 'allow' | 'ask' | 'deny';
  name: string;
  applies(toolId: string, action: Action): boolean;
  /** It asks, and ranks below the session's grants, or below config's lists as well. */
  grantable?: 'session' | 'config';
}

export const WRITING_KINDS = new Set<Action['kind'] | undefined>(['command', 'change', 'move']);
export const GRANTED = 'allowed for this session';

export function rulesOf(input: PolicyInput): Rule[] {
  const yes: Rule = { verdict: 'allow', name: '--yes', applies: () => input.approveAll };
  return [
    ...refusals(input),
    ...alwaysAsked(input),
    yes,
    ...boundaries(input),
    granted(input),
    distrust(input),
    ...tiers(input),
    ...defaults(input),
  ];
}

/** The name of the rule that switches a tool off, if one does. */
export function disabledBy(
  { id: toolId, own, kind }: Pick<Tool, 'id'> & Partial<Tool>,
  switches: Switches,
): string | undefined {
  const { config, agent, subagent, noTools, toolMode, toolModes } = switches;
  if (noTools) return '--no-tools';
  if (toolMode === 'none') return 'tool_mode: none';
  if (config.tool_policy.disabled_tools.some((pattern) => matchesTool(pattern, toolId)))
    return 'tool_policy.disabled_tools';
  const isAmong = (patterns: string[] = []): boolean => patterns.some((pattern) => namesTool(pattern, toolId));
  for (const it of [agent, subagent?.agent]) {
    if (it?.tools && !own && !isAmong(it.tools)) return "the agent's tools";
    if (isAmong(it?.tool_policy?.disabled_tools)) return "the agent's disabled_tools";
  }
  if (isAmong(subagent?.withheld)) return 'a subagent does not have this tool';
  if (subagent?.readOnly && WRITING_KINDS.has(kind)) return 'this subagent is read-only';
  return pinned(toolModes, 'off').some((pattern) => matchesTool(pattern, toolId)) ? 'pinned to off' : undefined;
}

/** Whether the sandbox has a part in this session's commands. */
export function usesSandbox({ mode, config, isolated }: Pick<PolicyInput, 'mode' | 'config' | 'isolated'>): boolean {
  return isolated || mode === 'auto' || config.sandbox.commands === 'all';
}

function refusals({ config, mode, folders, kindOf, isolated, isGuest, workspace }: PolicyInput): Rule[] {
  const isClosed = (place: Place): boolean => workspace.isSecret(place) || !(place.inside || accessTo(place, folders));
  return [
    {
      verdict: 'deny',
      name: 'a token without the approve scope changes no secret, and nothing outside the workspace',
      // It could read the file in the diff that the user is shown.
      applies: (toolId, action) => isGuest && WRITING_KINDS.has(kindOf(toolId)) && touches(action).some(isClosed),
    },
    {
      verdict: 'deny',
      name: 'a token without the approve scope runs no command in a secret folder',
      // The sandbox hides Cairn's home, but never the workspace.
      applies: (_, action) => isGuest && action.kind === 'command' && isClosed(workspace.locate('.')),
    },
    {
      verdict: 'deny',
      name: 'a replay writes only in its copy',
      applies: (_, action) => isolated && writes(action).some((place) => !place.inside),
    },
    ...config.commands.deny.map((prefix): Rule => ({
      verdict: 'deny',
      name: `commands.deny: ${prefix}`,
      applies: (_, action) => action.kind === 'command' && mayRun(action.command, prefix),
    })),
    {
      verdict: 'deny',
      name: 'Plan mode is read-only',
      // By the tool, because how its call turned out says something of the file.
      applies: (toolId, action) =>
        mode === 'plan' && (action.kind === 'call' ? !action.readOnly : WRITING_KINDS.has(kindOf(toolId))),
    },
    {
      verdict: 'deny',
      name: 'that folder was granted read-only',
      applies: (_, action) => writes(action).some((place) => !place.inside && accessTo(place, folders) === 'read'),
    },
  ];
}

/** Not even `--yes` answers these. */
function alwaysAsked({ config, hasSandbox, workspace, home }: PolicyInput): Rule[] {
  return [
    { verdict: 'ask', name: 'a question needs an answer', applies: (_, action) => action.kind === 'question' },
    {
      verdict: 'ask',
      name: "edits to .cairn, .git and Cairn's home always ask",
      applies: (_, action) => writes(action).some((place) => isProtected(place, workspace, home)),
    },
    {
      verdict: 'ask',
      name: `sandbox.commands is all, and ${hasSandbox ? 'this would leave the sandbox' : 'there is no sandbox'}`,
      applies: (_, action) =>
        action.kind === 'command' && config.sandbox.commands === 'all' && (!hasSandbox || action.unsandboxed === true),
    },
  ];
}

/** No setting, mode or grant answers these. */
function boundaries(input: PolicyInput): Rule[] {
  const { folders, hasSandbox, workspace, outputFolder, readable } = input;
  return [
    {
      verdict: 'ask',
      name: 'paths outside the workspace always ask',
      applies: (_, action) =>
        touches(action).some((place) => !place.inside && !accessTo(place, folders)) &&
        !(action.kind === 'read' && [outputFolder, ...readable].some((folder) => isWithin(folder, action.place.path))),
    },
    {
      verdict: 'ask',
      name: 'files that may hold secrets always ask',
      applies: (_, action) =>
        [...touches(action), ...named(action, workspace)].some((place) => workspace.isSecret(place)),
    },
    {
      verdict: 'ask',
      name: 'leaving the sandbox always asks',
      applies: (_, action) =>
        action.kind === 'command' && action.unsandboxed === true && usesSandbox(input) && hasSandbox && !input.isolated,
    },
  ];
}

function granted({ config, grants }: PolicyInput): Rule {
  const values = (kind: Grant['kind']): string[] => grants.filter((it) => it.kind === kind).map(({ value }) => value);
  const prefixes = values('command');
  return {
    verdict: 'allow',
    name: GRANTED,
    applies: (toolId, action) =>
      values('tool').includes(toolId) ||
      (action.kind === 'fetch' && isListedHost(values('host'), action.url)) ||
      (isCovered(action, [...prefixes, ...config.commands.allow]) &&
        action.command.simple.some((words) => startsWithAny(words, prefixes))),
  };
}

/** Only what the user allowed by name holds: a command's words, a host, or one outside tool's whole id. */
function distrust({ untrusted, config, agent, mode }: PolicyInput): Rule {
  const byId = [...config.tool_policy.auto_approve, ...(agent?.tool_policy?.auto_approve ?? [])];
  function isOpenEnded(toolId: string, action: Action): boolean {
    if (action.kind === 'command') return !isCovered(action, config.commands.allow);
    if (action.kind === 'fetch') return !isListedHost(config.web.allow, action.url);
    // An edit can change what an allowed command does.
    if (writes(action).length > 0) return mode !== 'accept_edits';
    return (action.kind === 'call' || (action.kind === 'chore' && action.lasting === true)) && !byId.includes(toolId);
  }
  const applies: Rule['applies'] = (toolId, action) => untrusted && isOpenEnded(toolId, action);
  return { verdict: 'ask', name: 'an outside event started this run', applies, grantable: 'session' };
}

function tiers({ config, agent, subagent, toolMode, toolModes }: PolicyInput): Rule[] {
  const tier = (verdict: Rule['verdict'], source: string, patterns: string[] = [], matches = matchesTool): Rule[] =>
    patterns.map((pattern) => ({
      verdict,
      name: `${source}: ${pattern}`,
      applies: (toolId) => matches(pattern, toolId),
      grantable: verdict === 'ask' ? 'session' : undefined,
    }));
  return [
    ...tier('ask', 'pinned to ask', pinned(toolModes, 'ask')),
    ...tier('allow', 'pinned to auto', pinned(toolModes, 'auto')),
    { verdict: 'ask', name: 'tool_mode: ask', applies: () => toolMode === 'ask', grantable: 'session' },
    ...tier('ask', 'tool_policy.require_approval', config.tool_policy.require_approval),
    ...tier('ask', "the agent's require_approval", agent?.tool_policy?.require_approval, namesTool),
    ...tier('ask', "the agent's require_approval", subagent?.agent?.tool_policy?.require_approval, namesTool),
    ...tier('allow', 'tool_policy.auto_approve', config.tool_policy.auto_approve),
    ...tier('allow', "the agent's auto_approve", agent?.tool_policy?.auto_approve, namesTool),
  ];
}

function defaults({ config, mode, hasSandbox }: PolicyInput): Rule[] {
  const allow = (name: string, applies: (action: Action) => boolean): Rule => ({
    verdict: 'allow',
    name,
    applies: (_, action) => applies(action),
  });
  return [
    allow('commands.allow', (action) => isCovered(action, config.commands.allow)),
    allow('web.allow', (action) => action.kind === 'fetch' && isListedHost(config.web.allow, action.url)),
    allow('Accept edits mode', (action) => mode === 'accept_edits' && writes(action).length > 0),
    allow(
      'Auto mode',
      (action) => mode === 'auto' && (writes(action).length > 0 || (action.kind === 'command' && hasSandbox)),
    ),
    allow('reading needs no approval', (action) => action.kind === 'read'),
    allow('its lender lets it run unasked', (action) => action.kind === 'call' && action.unasked === true),
    allow("the agent's own bookkeeping", (action) => action.kind === 'chore' || action.kind === 'subagent'),
    {
      verdict: 'ask',
      name: 'there is no sandbox, so Auto asks for commands',
      applies: (_, action) => mode === 'auto' && action.kind === 'command',
      grantable: 'config',
    },
  ];
}

function pinned(toolModes: Switches['toolModes'], wanted: 'off' | 'ask' | 'auto'): string[] {
  return Object.keys(toolModes).filter((pattern) => toolModes[pattern] === wanted);
}

function writes(action: Action): Place[] {
  if (action.kind === 'move') return action.move.to ? [action.move.from, action.move.to] : [action.move.from];
  return action.kind === 'change' ? [action.change.place] : [];
}

function touches(action: Action): Place[] {
  return action.kind === 'read' ? [action.place] : writes(action);
}

/** The files that a command names in so many words. It guards against `cat .env`, not against a determined model. */
function named(action: Action, workspace: Workspace): Place[] {
  if (action.kind !== 'command') return [];
  return [...new Set([...action.command.simple, ...action.command.wrapped].flat())].flatMap((word) => {
    try {
      const place = workspace.locate(word);
      return statSync(place.path, { throwIfNoEntry: false })?.isFile() ? place : [];
    } catch {
      return []; // It is no path.
    }
  });
}

/** Of two granted folders, one inside the other, the inner one counts. */
function accessTo({ path }: Place, folders: readonly Folder[]): Folder['access'] | undefined {
  return folders.filter((folder) => isWithin(folder.path, path)).toSorted((a, b) => b.path.length - a.path.length)[0]
    ?.access;
}
