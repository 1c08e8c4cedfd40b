// Commands that run around tool calls and at a run's end, as config spells them.
import * as z from 'zod';
import { quickGlob } from '../../../protocol/globs.ts';
import { Text } from './values.ts';

const MAX_HOOKS = 50;
const MAX_SECONDS = 3600;

const OneOrMore = z
  .preprocess((value) => (typeof value === 'string' ? [value] : value), z.array(Text.max(200).check(quickGlob)).min(1))
  .meta({ type: ['string', 'array'] });

const EndHook = z.strictObject({
  command: Text.max(10_000)
    .regex(/^[^\0]*$/, 'must hold no zero byte')
    .describe('A shell command. It gets the details as JSON on its input.'),
  timeout_s: z.number().positive().max(MAX_SECONDS).optional().describe('In seconds. 60 by default.'),
  unsandboxed: z.boolean().optional().describe("It stays outside the sandbox that holds the session's commands."),
});

const ToolHook = EndHook.extend({
  tools: OneOrMore.optional().describe('Names, ids or patterns. By default, all tools.'),
  files: OneOrMore.optional().describe('Globs, for the file that a call names.'),
});
/** A plugin's has the folder that holds its `hooks.yaml`. */
export type Hook = z.infer<typeof ToolHook> & { pluginFolder?: string };

/** A `before_tool` hook. `lapsed` says why one of a project that was trusted may not run now. */
export type Guard = Hook & { lapsed?: string };

export const HookSettings = z
  .strictObject({
    before_tool: z.array(ToolHook).max(MAX_HOOKS).describe('They run before a tool call, and can refuse it.'),
    after_tool: z.array(ToolHook).max(MAX_HOOKS).describe('They run after a tool call.'),
    run_end: z.array(EndHook).max(MAX_HOOKS).describe('They run when a run ends.'),
  })
  .partial()
  .describe("Commands of yours that run around tool calls, and at a run's end.");
export type HookSettings = z.infer<typeof HookSettings>;
