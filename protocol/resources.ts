// Sessions, runs and waits, as clients see them.
import * as z from 'zod';
import { MEDIA_ROUTES } from './media-route-names.ts';

export const Id = z.string().min(1).max(200);
export const Time = z.string().describe('ISO 8601, in UTC');

export const Failure = z.object({
  code: z.string().describe('An error code'),
  message: z.string().describe('For the user: what happened, and what to do'),
});
export type Failure = z.infer<typeof Failure>;

export const Usage = z.object({
  inputTokens: z.number().describe('Cached tokens included'),
  outputTokens: z.number(),
  cachedTokens: z.number().optional(),
  cost: z.number().optional().describe('In US dollars. Absent when the price is unknown.'),
  estimated: z.boolean().optional().describe('The server gave no counts'),
});
export type Usage = z.infer<typeof Usage>;

export const RunStatus = z
  .enum(['queued', 'running', 'waiting', 'paused', 'interrupted', 'ended'])
  .describe(
    'A `waiting` run needs an answer. An `interrupted` one lost its host, and `run/wait` or `run/resume` picks it up.',
  );
export type RunStatus = z.infer<typeof RunStatus>;

export const Mode = z
  .enum(['ask', 'accept_edits', 'plan', 'auto'])
  .describe(
    'In `ask`, edits and commands ask. In `accept_edits`, edits run unasked, and in `auto` sandboxed commands too. ' +
      '`plan` is read-only, and ends in a plan to approve.',
  );
export type Mode = z.infer<typeof Mode>;

export const ReasoningEffort = z.enum(['none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max']);

export const MediaRoute = z.enum(MEDIA_ROUTES);
export type MediaRoute = z.infer<typeof MediaRoute>;

/** Choices for a session or a run, which beat config. */
export const Pins = z
  .strictObject({
    model: z.string().max(500).describe('provider/model'),
    reasoningEffort: ReasoningEffort,
    stream: z.boolean().describe('When false, clients get each reply whole'),
    toolModes: z.record(z.string().max(200), z.enum(['off', 'ask', 'auto'])).describe("By a tool's id, or a pattern"),
    media: z
      .partialRecord(z.enum([...MediaRoute.options, 'voice']), z.string().max(500))
      .describe("Routes, and the voice, in place of config's"),
    providerOptions: z.record(z.string().max(200), z.unknown()).describe('Passed through to the model server'),
  })
  .partial();
export type Pins = z.infer<typeof Pins>;

export const GivenPins = z
  .record(z.string(), z.unknown())
  .describe('`model`, `reasoningEffort`, `stream`, `toolModes`, `media`, `providerOptions`. Null and "" are blank.');
export type GivenPins = z.infer<typeof GivenPins>;

export const GivenAgent = z
  .record(z.string(), z.unknown())
  .describe("An agent's definition, with the keys of its YAML file: `name`, `model`, `system_prompt`, `tools`…");
export type GivenAgent = z.infer<typeof GivenAgent>;

export const FolderAccess = z.enum(['read', 'write']);
export type FolderAccess = z.infer<typeof FolderAccess>;

export const FinalOutcome = z.enum(['completed', 'failed', 'cancelled', 'timed_out']);

export const Session = z.object({
  id: Id,
  name: z.string().optional().describe('Chosen by the user, and unique in its workspace'),
  title: z.string(),
  workspace: z.string().describe('A file: URI'),
  model: z.string().optional().describe('The model of its latest run'),
  agent: z.string().optional().describe('The name of its agent'),
  workflow: z.string().optional().describe('The workflow that takes its prompts, in place of an agent'),
  noAgent: z.boolean().optional().describe("None was chosen, so its first run does not take config's default"),
  status: RunStatus.optional().describe('Of its active run'),
  asks: z.boolean().optional().describe('It has an open wait. It may be running too, while other subagents work.'),
  lastOutcome: FinalOutcome.optional().describe('Of the run that its conversation ends with. Absent during a run.'),
  lastError: Failure.optional().describe('Why that run failed'),
  mode: Mode,
  pins: Pins,
  folders: z.array(z.object({ uri: z.string(), access: FolderAccess })).describe('Granted beside the workspace'),
  parentId: Id.optional().describe('The session that it was forked from'),
  subagentOf: Id.optional().describe('The session that started it as a subagent. It is in no list.'),
  worktreeOf: z
    .string()
    .optional()
    .describe('A file: URI. Set when its workspace is a worktree made from that folder.'),
  pinned: z.boolean(),
  archived: z.boolean(),
  summary: z.string().optional().describe('From `session/summarize`'),
  revision: z.int().describe('Rises with each answer. Pass it to `session/markRead` once that is shown.'),
  unread: z.boolean().describe('No client has marked the latest `revision` as read'),
  createdAt: Time,
  updatedAt: Time,
});
export type Session = z.infer<typeof Session>;

export const Run = z.object({ id: Id, sessionId: Id, status: RunStatus, model: z.string(), usage: Usage });
export type Run = z.infer<typeof Run>;

/** A change to one file, without its full text. */
export const ChangeSummary = z.object({
  operation: z.enum(['create', 'edit', 'delete', 'move']),
  uri: z.string(),
  path: z.string().describe('Relative to the workspace when inside it'),
  to: z.object({ uri: z.string(), path: z.string() }).optional().describe('Where a move takes the file'),
  added: z.number().describe('Lines'),
  removed: z.number().describe('Lines'),
});
export type ChangeSummary = z.infer<typeof ChangeSummary>;

/** A file that came with a prompt, or that a tool gave to the model. */
export const Attachment = z.object({
  id: Id.describe('For `attachment/read`'),
  name: z.string(),
  mediaType: z.string(),
  size: z.number().describe('In bytes'),
});
export type Attachment = z.infer<typeof Attachment>;

export const BackgroundCommand = z.object({
  id: Id,
  sessionId: Id,
  command: z.string(),
  status: z.enum(['running', 'exited', 'stopped']),
  exitCode: z.number().optional(),
  startedAt: Time,
});
export type BackgroundCommand = z.infer<typeof BackgroundCommand>;

export const MAX_TODOS = 30;

export const Todo = z.object({ text: z.string().min(1).max(200), status: z.enum(['pending', 'in_progress', 'done']) });
export type Todo = z.infer<typeof Todo>;

export const Gate = z
  .enum(['plan', 'cost', 'repeats', 'key'])
  .describe(
    'At `plan`, "approve" goes on in Ask mode, "always" in Accept edits, and "deny" with a reason asks for another. ' +
      'At `cost`, the run reached its spending cap, and "approve" allows as much again. ' +
      'At `repeats`, one call failed three times in a row, and "deny" with a reason goes on with that advice. ' +
      'At `key`, an unattended run has no key that works, and "approve" tries again with those of the client that answers.',
  );
export type Gate = z.infer<typeof Gate>;

export const Wait = z.object({
  id: Id,
  sessionId: Id,
  runId: Id,
  kind: z.enum(['approval', 'question']).describe('A question is answered with "approve" and `text`'),
  gate: Gate.optional().describe('Set when it holds up the whole run, and no tool call'),
  itemIds: z.array(Id).describe('The tool items that it holds up. Edits to one file share a wait.'),
  subagent: z
    .object({ sessionId: Id, runId: Id, task: z.string() })
    .optional()
    .describe('The subagent that asks. The last of `itemIds` is then the call that started it.'),
  title: z.string().describe('What is asked, in a line: "Edit src/cart.js", or the question'),
  tool: z.string().optional().describe('The id of the tool'),
  rule: z.string().optional().describe('The rule of policy that decided to ask'),
  always: z.string().optional().describe('What the answer "always" would allow. Absent when it is not on offer.'),
  savable: z.boolean().optional().describe('A rule saved to config would stop the asking, too'),
  warning: z.string().optional().describe('What the user should know before answering'),
  change: ChangeSummary.optional(),
  diff: z.string().optional().describe('The whole change, as a unified diff'),
  diffCut: z
    .boolean()
    .optional()
    .describe("A session's state holds only the start of a long diff. `wait/list` has it all."),
  amended: z.boolean().optional().describe('`change` and `diff` include what the user changed in review'),
  command: z.string().optional(),
  url: z.string().optional().describe('The page to fetch'),
  input: z.string().optional().describe('The arguments of a lent or MCP tool, as indented JSON'),
  options: z.array(z.string()).optional().describe('Suggested answers to a question'),
  event: z.string().optional().describe('The event that a workflow waits for. `workflow/send` answers it, too.'),
  createdAt: Time,
});
export type Wait = z.infer<typeof Wait>;

export const Outcome = z
  .enum(['completed', 'failed', 'approval_required', 'clarification_required', 'timed_out', 'cancelled'])
  .describe(
    'With `approval_required` or `clarification_required` the run has not ended: answer its wait, and wait again.',
  );
export type Outcome = z.infer<typeof Outcome>;

export const RunResult = z.object({
  type: z.literal('result'),
  outcome: Outcome,
  sessionId: Id,
  runId: Id,
  text: z.string().describe("The text of the run's latest reply"),
  output: z.unknown().optional().describe("A workflow's `output`"),
  usage: Usage,
  wait: Wait.optional().describe('The first open wait'),
  error: Failure.optional().describe('Why it failed'),
});
export type RunResult = z.infer<typeof RunResult>;
