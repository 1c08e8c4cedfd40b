// Policy is one ordered list of rules. The first that applies to a call decides.
import { realFolder } from '../config/folders.ts';
import type { Grant } from '../ledger/sessions.ts';
import { hostAndPort } from '../workspace/hosts.ts';
import type { Confinement } from '../workspace/sandbox.ts';
import { prefixOf } from './prefixes.ts';
import { rulesOf, usesSandbox, type PolicyInput, type Rule } from './rules.ts';
import type { Action } from './tool.ts';

export interface Decision {
  verdict: Rule['verdict'];
  /** For the card. */
  rule: string;
  /** What an answer of "always" would grant. Empty when it would not stop the asking. */
  grants: Grant[];
  /** Whether the same grants would work from config, where they rank lower. */
  savable?: boolean;
  /** Present for a command that the sandbox is to hold. */
  confinement?: Confinement;
}

export type Policy = (toolId: string, action: Action) => Decision;

export function compilePolicy(input: PolicyInput): Policy {
  const rules = rulesOf(input);
  const fallback: Omit<Rule, 'applies'> = { verdict: 'ask', name: 'asks by default', grantable: 'config' };
  return (toolId, action) => {
    const { verdict, name, grantable } = rules.find((rule) => rule.applies(toolId, action)) ?? fallback;
    const grants = grantable ? grantsFor(toolId, action) : [];
    return {
      verdict,
      rule: name,
      grants,
      savable: (grantable === 'config' && grants.length > 0) || undefined,
      confinement: confinementOf(input, action),
    };
  };
}

function confinementOf(input: PolicyInput, action: Action): Confinement | undefined {
  if (action.kind !== 'command' || !input.hasSandbox || !usesSandbox(input)) return undefined;
  if (input.isolated) return { workspace: input.workspace.root, writable: [], network: false, home: input.home };
  if (action.unsandboxed) return undefined;
  const { network, writable } = input.config.sandbox;
  const granted = input.folders.filter(({ access }) => access === 'write').map(({ path }) => path);
  return {
    workspace: input.workspace.root,
    writable: [...writable.map(realFolder), ...granted],
    network,
    home: input.home,
  };
}

function grantsFor(toolId: string, action: Action): Grant[] {
  if (action.kind === 'fetch') return [{ kind: 'host', value: hostAndPort(action.url) }];
  if (action.kind !== 'command') return [{ kind: 'tool', value: toolId }];
  const { plain, simple, wrapped } = action.command;
  const prefixes = simple.map((words) => (wrapped.length > 0 ? words : prefixOf(words)));
  if (!plain || prefixes.flat().some((word) => !/^\S+$/.test(word))) return [];
  return [...new Set(prefixes.map((words) => words.join(' ')))].map((value) => ({ kind: 'command', value }));
}
