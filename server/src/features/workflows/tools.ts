// Prompts and events are calls like any other, of tools that only a workflow's run has.
import * as z from 'zod';
import { CairnError } from '../../../../protocol/errors.ts';
import type { AgentParts } from '../../agent/active-run.ts';
import { defineTool, type Tool } from '../../agent/tool.ts';
import type { AgentDefinition } from '../../config/agents.ts';
import { agentNamed } from '../../config/named-agents.ts';
import { chooseModel } from '../../models/open.ts';
import { WorkspaceError } from '../../workspace/workspace.ts';
import type { Step } from './workflow.ts';

const ROLE =
  'You are one step of a workflow, and other steps may be working in the same files. ' +
  'Your last message is the result of the step, and is used as it is: give what was asked for, with nothing around it.';

/** The user follows the workflow, and would not see a step's list or its writes to memory. */
const WITHHELD = ['local:agent/task', 'local:agent/todo', 'local:memory/core_*', 'local:memory/*_insert'];

export const PROMPT = 'local:workflow/prompt';
export const WAIT_FOR_EVENT = 'local:workflow/wait_for_event';
export const ASK_USER = 'local:user/ask_user';

/** The tool that a step calls, by its id or name. */
export function toolOf({ kind, fields }: Step): string | undefined {
  return kind === 'prompt' ? PROMPT : kind === 'event' ? WAIT_FOR_EVENT : kind === 'ask' ? ASK_USER : fields.tool;
}

/** `usual` is the model of a prompt that names none, and whose agent names none. */
export function workflowTools({ configFiles }: AgentParts, usual: string | undefined): Tool[] {
  const prompt = defineTool({
    id: PROMPT,
    kind: 'subagent',
    own: true,
    description: 'Gives a step of a workflow to an agent.',
    input: z.strictObject({
      title: z.string(),
      prompt: z.string().regex(/\S/, 'is blank once its references are filled in'),
      agent: z.string().optional(),
      model: z.string().optional(),
      read_only: z.boolean().optional(),
    }),
    prepare(input, { root, config, environment }) {
      let agent: AgentDefinition | undefined;
      let model: string;
      try {
        agent = input.agent === undefined ? undefined : agentNamed(configFiles.load(root), input.agent);
        model = chooseModel(config, environment, input.model ?? agent?.model ?? usual);
      } catch (error) {
        throw error instanceof CairnError ? new WorkspaceError(error.message) : error;
      }
      const { title: task, read_only: readOnly = false } = input;
      return { kind: 'subagent', task, prompt: input.prompt, readOnly, agent, model, system: ROLE, withheld: WITHHELD };
    },
  });
  const waitForEvent = defineTool({
    id: WAIT_FOR_EVENT,
    kind: 'question',
    own: true,
    description: 'Waits for an event that is sent to a workflow.',
    input: z.strictObject({ name: z.string() }),
    prepare: ({ name }) => ({ kind: 'question', question: `Waiting for the event "${name}"`, event: name }),
  });
  return [prompt, waitForEvent];
}
