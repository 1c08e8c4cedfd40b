// An agent: what a session's runs are given beside config.
import * as z from 'zod';
import { Blocks, MemorySettings } from './memory.ts';
import { ModelSettings } from './models.ts';
import { matchesTool, toolNameOf, whyNoMatch } from './patterns.ts';
import { Count, ModelName, Text } from './values.ts';

const MAX_PROMPT_CHARACTERS = 200_000;

const Patterns = z.array(Text.max(200)).max(1000);

export const AgentDefinition = z.strictObject({
  name: Text.max(100)
    .regex(/^\P{Cc}+$/u, 'must be one line')
    .describe("By default, the file's name."),
  description: Text.max(2000).optional().describe('What it is for.'),
  model: ModelName.optional().describe("As provider/model. By default, config's."),
  system_prompt: Text.max(MAX_PROMPT_CHARACTERS)
    .optional()
    .describe("It takes the place of Cairn's instructions for coding."),
  ...ModelSettings.pick({ temperature: true, max_tokens: true, reasoning_effort: true, compaction: true }).shape,
  max_steps: Count.optional().describe('The most rounds of tool calls in a run.'),
  policy: Text.optional().describe('A named set of model settings, such as `precise`.'),
  tools: Patterns.optional().describe('The tools that it has, by name, id or pattern. By default, all.'),
  tool_policy: z
    .strictObject({
      auto_approve: Patterns.describe('Tools that run unasked.'),
      require_approval: Patterns.describe('Tools that ask. It beats `auto_approve`.'),
      disabled_tools: Patterns.describe('Tools that never run. It beats both other lists.'),
    })
    .partial()
    .optional()
    .describe("Added to config's."),
  callable: z
    .boolean()
    .optional()
    .describe('Lets a caller who cannot approve, such as an OpenAI client, choose it in spite of its `auto_approve`.'),
  blocks: Blocks.optional().describe('Its own memory blocks, which are in each of its prompts.'),
  memory: MemorySettings.omit({ blocks: true }).optional().describe("Its memory settings, over config's."),
});
export type AgentDefinition = z.infer<typeof AgentDefinition>;

/** An agent may name a tool as the model does, with no origin or source. */
export function namesTool(pattern: string, toolId: string): boolean {
  return matchesTool(pattern, pattern.includes('/') ? toolId : toolNameOf(toolId));
}

/** The first pattern that can match nothing. A slip there would leave a tool on, or unasked, unnoticed. */
export function unknownTool(
  { tools = [], tool_policy: tiers = {} }: AgentDefinition,
  toolIds: readonly string[],
): { path: PropertyKey[]; message: string } | undefined {
  const lists = [
    { path: ['tools'], patterns: tools },
    ...Object.entries(tiers).map(([tier, patterns]) => ({ path: ['tool_policy', tier], patterns })),
  ];
  for (const { path, patterns } of lists) {
    for (const [index, pattern] of patterns.entries()) {
      const problem = !toolIds.some((id) => namesTool(pattern, id)) && whyNoMatch(pattern, toolIds);
      if (problem) return { path: [...path, index], message: `${problem} A lent tool is client:SOURCE/NAME.` };
    }
  }
  return undefined;
}

/** For a definition that someone else wrote: it approves nothing, and names no server to send memories to. */
export function withoutGrants({ tool_policy: tiers, ...agent }: AgentDefinition): AgentDefinition {
  const { auto_approve: _approved, ...limits } = tiers ?? {};
  return { ...agent, memory: undefined, tool_policy: tiers && limits };
}
