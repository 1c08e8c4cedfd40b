// Holds every step to the tools, agents and policy that its run would have.
import { CairnError } from '../../../../protocol/errors.ts';
import { readyFeatures, toolboxOf, type AgentParts } from '../../agent/active-run.ts';
import type { Need } from '../../agent/feature.ts';
import { compilePolicy } from '../../agent/policy.ts';
import { disabledBy, type PolicyInput } from '../../agent/rules.ts';
import type { Action, Tool } from '../../agent/tool.ts';
import { checkInput, InputError, nameOf } from '../../agent/toolbox.ts';
import { agentNamed, likelyCastOf } from '../../config/named-agents.ts';
import { chooseModel } from '../../models/open.ts';
import { nearest } from '../../text/nearest.ts';
import { openWorkspace } from '../../workspace/open.ts';
import { parseCommand } from '../../workspace/shell.ts';
import { withMarks } from './command-words.ts';
import { ValueError } from './expressions.ts';
import type { Report } from './read.ts';
import { parseTemplate } from './templates.ts';
import { toolOf, workflowTools } from './tools.ts';
import { flatten, isCommand, toolNameIn, type Step, type Workflow } from './workflow.ts';

export const MAX_COMMAND_SECONDS = 3600;

const nothing = async (): Promise<{ text: string }> => ({ text: '' });

function policyInput(parts: AgentParts, { root, sessionId, config }: Need, tools: Tool[]): PolicyInput {
  const { home, ledger, configFiles } = parts;
  const session = sessionId === undefined ? undefined : ledger.sessions.get(sessionId);
  return {
    config,
    agent: likelyCastOf(configFiles.load(root), session ?? { model: null }).agent,
    noTools: false,
    toolMode: undefined,
    toolModes: session?.pins.toolModes ?? {},
    mode: session?.mode ?? 'ask',
    kindOf: (toolId) => tools.find(({ id }) => id === toolId)?.kind,
    workspace: openWorkspace({ ...config.files, root, home, buffers: parts.buffersOf(undefined) }),
    home,
    // Only refusals matter here, and none of these lifts one.
    grants: [],
    folders: [],
    readable: [],
    outputFolder: home,
    approveAll: false,
    isGuest: false,
    untrusted: false,
    hasSandbox: false,
    isolated: false,
  };
}

/** As much of a step's action as the file tells. */
async function actionOf(step: Step): Promise<Action> {
  const { command } = step.fields.with ?? {};
  if (!isCommand(step) || typeof command !== 'string') return { kind: 'chore', run: nothing };
  try {
    return { kind: 'command', command: await parseCommand(withMarks(parseTemplate(command))), run: nothing };
  } catch (error) {
    if (error instanceof ValueError) return { kind: 'chore', run: nothing };
    throw error;
  }
}

/** What a reference gives is not known yet, so only the rest is held to the tool's schema. */
function checkWith(tool: Tool, { fields, path }: Step, report: Report): void {
  const input = fields.with ?? {};
  try {
    checkInput(tool, input);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    for (const problem of error.problems) {
      const keys = problem.path.split('.');
      const value: unknown = keys.reduce((it: unknown, key) => Object(it)[key], input);
      const isOpen = JSON.stringify(value)?.includes('${') && problem.constraint !== 'additionalProperties: false';
      if (!isOpen) report([...path, 'with', ...keys], new InputError(tool, [problem]).message);
    }
  }
}

function whyMissing(wanted: string, tools: Tool[], warnings: string[]): string {
  const ids = tools.map(({ id }) => id);
  const name = nearest(nameOf({ id: wanted }), tools.map(nameOf));
  const guess = tools.find((tool) => nameOf(tool) === name)?.id ?? nearest(wanted, ids);
  const remedy = guess ? `Did you mean "${guess}"?` : '`cairn tools` lists them.';
  return [`There is no tool "${wanted}".`, remedy, ...warnings].join(' ');
}

export async function checkPolicy(parts: AgentParts, workflow: Workflow, need: Need, report: Report): Promise<void> {
  const steps = flatten(workflow.steps);
  const wanted = steps.flatMap((step) => toolNameIn(step) ?? []);
  const warnings = await readyFeatures(parts, { ...need, wanted });
  const offered = toolboxOf(parts, need).all();
  const tools = [...workflowTools(parts, undefined), ...offered];
  const input = policyInput(parts, need, tools);
  const policy = compilePolicy(input);
  /** A server that was not started has not said what tools it has. */
  const isUnheard = (id: string): boolean =>
    !need.mayStart &&
    Object.keys(need.config.mcp_servers ?? {}).some(
      (server) =>
        (id.startsWith(`mcp:${server}/`) || id.startsWith(`${server}__`)) &&
        !tools.some((tool) => tool.id.startsWith(`mcp:${server}/`)),
    );

  function attempt(path: PropertyKey[], work: () => unknown): void {
    try {
      work();
    } catch (error) {
      if (!(error instanceof CairnError)) throw error;
      report(path, error.message);
    }
  }

  for (const step of steps) {
    const { kind, fields, path, timeoutMs = 0 } = step;
    const { agent, model } = fields;
    if (agent) attempt([...path, 'agent'], () => agentNamed(parts.configFiles.load(need.root), agent));
    if (model) attempt([...path, 'model'], () => chooseModel(need.config, need.environment, model));
    const named = toolOf(step);
    if (named === undefined) continue;
    const at = [...path, kind];
    const tool = (kind === 'tool' ? offered : tools).find((it) => it.id === named || nameOf(it) === named);
    if (!tool) {
      if (!isUnheard(named)) report(at, whyMissing(named, offered, warnings));
      continue;
    }
    if (kind === 'tool' && tool.kind === 'subagent') report(at, 'To give a task to an agent, write "prompt: …".');
    else if (kind === 'tool') checkWith(tool, step, report);
    if (isCommand(step) && timeoutMs > MAX_COMMAND_SECONDS * 1000)
      report([...path, 'timeout'], 'A command may run for an hour at most.');
    const { verdict, rule } = policy(tool.id, await actionOf(step));
    const refusal = disabledBy(tool, input) ?? (verdict === 'deny' ? rule : undefined);
    if (refusal) report(at, `Policy refuses this step's ${tool.id} (${refusal}). Change the step, or that rule.`);
  }
}
