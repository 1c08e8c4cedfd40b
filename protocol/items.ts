// What a client draws of a session, and the patches that keep it current.
import * as z from 'zod';
import {
  Attachment,
  BackgroundCommand,
  ChangeSummary,
  Id,
  Run,
  Session,
  Time,
  Todo,
  Usage,
  Wait,
} from './resources.ts';
import { WorkflowProgress } from './methods/workflows.ts';

const common = {
  id: Id,
  runId: Id,
  time: Time,
  text: z.string().describe('What a client shows when it does not know the kind'),
};

export const PromptItem = z.object({
  ...common,
  kind: z.literal('prompt'),
  steering: z.boolean().optional().describe('Sent in mid-run'),
  attachments: z.array(Attachment).optional(),
});
export type PromptItem = z.infer<typeof PromptItem>;

export const ReplyItem = z.object({
  ...common,
  kind: z.literal('reply'),
  reasoning: z.string(),
  model: z.string(),
  truncated: z.boolean().optional().describe('The output limit cut it short'),
  live: z.boolean().optional().describe('Still streaming'),
});
export type ReplyItem = z.infer<typeof ReplyItem>;

export const ToolStatus = z
  .enum(['streaming', 'pending', 'running', 'done', 'failed', 'denied', 'skipped', 'interrupted'])
  .describe(
    'While `streaming`, the model is still writing the arguments. A `pending` call has not started, and a wait may ' +
      'name it. The run ended before a `skipped` call. An `interrupted` one started, and its effects are unknown.',
  );
export type ToolStatus = z.infer<typeof ToolStatus>;

export const ToolItem = z.object({
  ...common,
  kind: z.literal('tool'),
  name: z.string().describe('As the model calls it, such as edit_file'),
  subject: z.string().describe('The path, command, pattern or question'),
  status: ToolStatus,
  argumentLines: z.number().describe('How many lines of arguments the model has written'),
  output: z.string().describe('What the model was told, or the live output of a running command'),
  rule: z.string().optional().describe('The rule of policy, or the answer, that decided'),
  change: ChangeSummary.optional().describe('What was written'),
  diff: z.string().optional().describe('The start of what was written, as a unified diff'),
  attachments: z.array(Attachment).optional().describe('What it gave the model beside its output'),
  sandboxed: z.boolean().optional(),
  step: z.string().optional().describe('The step of a workflow that made it'),
  subagent: Id.optional().describe('The session of the subagent that it started'),
  todos: z.array(Todo).optional().describe('The to-do list as it left it'),
});
export type ToolItem = z.infer<typeof ToolItem>;

export const NoticeItem = z.object({
  ...common,
  kind: z.literal('notice'),
  level: z.enum(['info', 'warning', 'error']),
  code: z.string().optional().describe('An error code, "cancelled", "timed_out" or "retry"'),
  until: Time.optional().describe('When the next try starts'),
});
export type NoticeItem = z.infer<typeof NoticeItem>;

export const Rewound = z.enum(['files', 'conversation', 'both']);
export type Rewound = z.infer<typeof Rewound>;

export const RewindItem = z
  .object({
    ...common,
    kind: z.literal('rewind'),
    what: Rewound,
    files: z.number().describe('How many it changed'),
    undo: z.boolean().optional().describe('It undid another rewind'),
  })
  .describe('`session/rewind` with its id as `to` undoes it');
export type RewindItem = z.infer<typeof RewindItem>;

export const MemoryItem = z
  .object({
    ...common,
    kind: z.literal('memory'),
    title: z.string().describe('What was done, such as "Added to the project block"'),
    added: z.string(),
    removed: z.string().optional(),
    note: z.string().optional().describe('What became of the old text of a full block'),
    undoable: z.boolean().describe('False in an imported session'),
  })
  .describe('Something was written to memory. `memory/undo` with its id takes it back.');
export type MemoryItem = z.infer<typeof MemoryItem>;

export const CompactionItem = z
  .object({
    ...common,
    kind: z.literal('compaction'),
    summary: z.string().optional(),
    live: z.boolean().optional().describe('Still being made'),
  })
  .describe('The items before it stay. The model sees the summary in place of the older ones.');
export type CompactionItem = z.infer<typeof CompactionItem>;

export const Item = z.discriminatedUnion('kind', [
  PromptItem,
  ReplyItem,
  ToolItem,
  NoticeItem,
  CompactionItem,
  RewindItem,
  MemoryItem,
]);
export type Item = z.infer<typeof Item>;

/** All that is not history. Its size does not depend on the length of the session. */
export const SessionState = z.object({
  session: Session,
  run: Run.optional().describe('The active run'),
  waits: z.array(Wait),
  pending: z
    .array(z.object({ runId: Id, kind: z.enum(['steering', 'queued']), text: z.string() }))
    .describe('Messages that the model has not seen yet. `run/cancel` withdraws a queued one.'),
  usage: Usage.describe('Of the whole session'),
  undone: z.array(Id).describe('The memory items that were undone, up to the latest 200'),
  todos: z.array(Todo).describe("The model's to-do list"),
  workflow: WorkflowProgress.optional().describe('When its latest run is a workflow'),
  background: z.array(BackgroundCommand).describe('Those that are running'),
});
export type SessionState = z.infer<typeof SessionState>;

export const Patch = z.discriminatedUnion('op', [
  z.object({ op: z.literal('put'), item: Item }).describe('Replace the item with this id, or add it at the end'),
  z
    .object({ op: z.literal('append'), id: Id, field: z.enum(['text', 'reasoning', 'output']), text: z.string() })
    .describe('Live text'),
  z.object({ op: z.literal('drop'), id: Id }).describe('Withdraw a live item, as when a call is retried'),
  z.object({ op: z.literal('state'), state: SessionState }),
]);
export type Patch = z.infer<typeof Patch>;

export const Snapshot = z.object({
  items: z.array(Item).describe('Oldest first, with the partial text so far'),
  partial: z.boolean().describe('True when `items` holds only what changed since `after`'),
  earlier: Id.optional().describe('Pass it to `session/items` for the page before this one'),
  cursor: z.string().describe('Pass the latest as `after` to subscribe again'),
  state: SessionState,
});
export type Snapshot = z.infer<typeof Snapshot>;

export const PatchNotification = z.object({
  subscriptionId: Id,
  sessionId: Id,
  patches: z.array(Patch),
  cursor: z.string().describe('Live text never moves it'),
  resync: z
    .boolean()
    .optional()
    .describe(
      'The client fell behind, or the session was rewound or deleted. The subscription has ended. Subscribe again.',
    ),
});
export type PatchNotification = z.infer<typeof PatchNotification>;
