// What can happen in a session. Events are private to the host: clients get items.
import * as z from 'zod';
import { Rewound } from '../../../protocol/items.ts';
import { RunOptions } from '../../../protocol/methods/runs.ts';
import {
  ChangeSummary,
  Failure,
  FinalOutcome,
  MAX_TODOS,
  Mode,
  Pins,
  Todo,
  Usage,
} from '../../../protocol/resources.ts';
import { AgentDefinition } from '../config/agents.ts';

/** Stored with each event. A change of shape raises it, and upgrades older payloads as they are read. */
export const EVENT_VERSION = 1;

const metadata = z.record(z.string(), z.record(z.string(), z.unknown())).optional();

const ReplyPart = z.union([
  z.object({ type: z.enum(['text', 'reasoning']), text: z.string(), metadata }),
  z.object({ type: z.literal('call'), id: z.string(), name: z.string(), arguments: z.string(), metadata }),
]);

/** The texts are blobs. A stored path is a place's label, so it still holds in a fork's worktree or a renamed folder. */
export const StoredChange = z.object({ path: z.string(), before: z.string().nullable(), after: z.string() });
export type StoredChange = z.infer<typeof StoredChange>;

export const FileMode = z.enum(['file', 'executable', 'link']);
export type FileMode = z.infer<typeof FileMode>;

/** `saved` is the blob of what the file held. With no `to`, the file is deleted. */
export const StoredMove = z.object({
  from: z.string(),
  to: z.string().optional(),
  saved: z.string(),
  mode: FileMode.optional(),
});
export type StoredMove = z.infer<typeof StoredMove>;

/** The blob holds a file's exact bytes, or what a link says. Null means that there is no such file. */
const StoredVersion = z.object({ blob: z.string(), mode: FileMode }).nullable();

/** What a command or a rewind did to one file. */
export const StoredEffect = z.object({
  path: z.string(),
  before: StoredVersion,
  after: StoredVersion,
  /** Someone else may have done it, so it is reversed only when the user names the file. */
  uncertain: z.boolean().optional(),
  /** It reverses this many of the file's latest recorded changes. */
  undoes: z.int().min(1).optional(),
});
export type StoredEffect = z.infer<typeof StoredEffect>;

/** `blob` holds its bytes, and `text` a PDF's text. */
export const StoredFile = z.object({
  name: z.string(),
  mediaType: z.string(),
  size: z.number(),
  blob: z.string(),
  text: z.string().optional(),
});
export type StoredFile = z.infer<typeof StoredFile>;

const files = z.array(StoredFile).optional();

export const CallResult = z.object({
  status: z.enum(['done', 'failed', 'denied', 'skipped', 'interrupted']),
  text: z.string(),
  rule: z.string().optional(),
  change: ChangeSummary.optional(),
  diff: z.string().optional(),
  files,
  /** A file whose whole text the model now knows, or may page through. */
  seen: z.object({ path: z.string(), fingerprint: z.string() }).optional(),
  /** It replaces the to-do list. */
  todos: z.array(Todo).max(MAX_TODOS).optional(),
  /** The ids of the tools that a search found. */
  found: z.array(z.string()).optional(),
  /** The result's parts. Only a workflow's calls keep them. */
  data: z.record(z.string(), z.unknown()).optional(),
});
export type CallResult = z.infer<typeof CallResult>;

export const Ending = z.object({
  outcome: FinalOutcome,
  error: Failure.optional(),
  /** Of a workflow. */
  output: z.unknown().optional(),
});
export type Ending = z.infer<typeof Ending>;

/** The model of a run that only makes one call. No model is named so, as it has no provider. */
export const NO_MODEL = 'tool';

/** That of a run that proposes a worktree's changes. */
export const BRINGING_BACK = 'worktree';

/** The model of a workflow's run. */
export const WORKFLOW = 'workflow';

export const RunSettings = RunOptions.extend({
  model: z.string(),
  /** As it started. */
  pins: Pins,
  /** Those that were given for this run. With them, the session's are read afresh at each call. */
  ownToolModes: Pins.shape.toolModes,
  agent: AgentDefinition.optional(),
  /** When the agent came from a file. */
  agentName: z.string().optional(),
  /** The run is `/compact`. */
  compact: z.object({ focus: z.string() }).optional(),
  /** The name of the token that started it, when that has no approve scope. */
  guest: z.string().optional(),
  /** The session whose lent tools and hooks it has, when that is not its own. */
  toolsOf: z.string().optional(),
  /** Its one call is the user's own, and may replace a file unread. */
  overwrite: z.boolean().optional(),
  /** `itemId` is its parent's call, and `withheld` are patterns of tools that it goes without. */
  subagent: z
    .object({ itemId: z.string(), task: z.string(), readOnly: z.boolean(), withheld: z.array(z.string()) })
    .optional(),
  /** The occurrence of an automation that it is a try of. */
  occurrence: z.object({ automationId: z.string(), occurrenceId: z.string() }).optional(),
  /** Its prompt holds text from outside, so no blanket grant lets it run commands or reach the network. */
  untrusted: z.boolean().optional(),
  /** Values that nothing shared may show, such as a workflow's secret params. */
  secrets: z.array(z.string()).optional(),
  startedAt: z.string(),
  /** Where it ran, which its absolute paths name even after a rename or an import. */
  workspace: z.string().optional(),
});
export type RunSettings = z.infer<typeof RunSettings>;

/**
 * What a compaction leaves in the model's sight.
 * It counts messages from the end, so the messages that an
 * existing event folds into must never change in number. The fixtures' test holds to that.
 */
export const Cut = z.object({
  kept: z.int().min(0),
  /** The tool output before these is cleared. */
  intact: z.int().min(0).optional(),
  /** The most characters that any other tool output keeps. */
  outputCap: z.int().min(1).optional(),
  /** It falls inside a turn, and what the user said in that turn stays. */
  midTurn: z.boolean().optional(),
  /** The model had `conversation_search`, and is pointed to it. */
  searchable: z.boolean().optional(),
});
export type Cut = z.infer<typeof Cut>;

export const EventBody = z.discriminatedUnion('type', [
  // The prompt that starts a run has its settings.
  z.object({
    type: z.literal('prompt'),
    settings: RunSettings.optional(),
    text: z.string(),
    /** What the model gets in place of `text`, which is a slash command. */
    expansion: z.string().optional(),
    steering: z.boolean().optional(),
    files,
  }),
  // Cairn's own words to the model. With `mode`, they describe the session's mode and folders.
  // With `file`, they hold that file of instructions.
  z.object({ type: z.literal('briefing'), text: z.string(), mode: Mode.optional(), file: z.string().optional() }),
  z.object({
    type: z.literal('reply'),
    model: z.string(),
    origin: z.string(),
    parts: z.array(ReplyPart),
    truncated: z.boolean(),
    usage: Usage,
    /** Our estimate of the request and the reply, to hold beside the provider's count. */
    estimate: z.number().positive().optional(),
  }),
  // `before` and `after` are the tokens of a request. With no `summary`, the last one stays.
  // One that `drops` no message only shortens tool output.
  Cut.extend({
    type: z.literal('compaction'),
    drops: z.boolean(),
    summary: z.string().optional(),
    before: z.number(),
    after: z.number(),
  }),
  // A side effect is about to happen. Reads have none.
  z.object({
    type: z.literal('intent'),
    callIds: z.array(z.string()),
    rule: z.string(),
    change: StoredChange.optional(),
    move: StoredMove.optional(),
    sandboxed: z.boolean().optional(),
    /** The session of the subagent that it starts. */
    subagent: z.string().optional(),
  }),
  // A call goes through the pipeline again, with this input.
  z.object({ type: z.literal('redirect'), callId: z.string(), input: z.record(z.string(), z.unknown()) }),
  CallResult.extend({ type: z.literal('result'), callId: z.string() }),
  // What a command did to files, just before its result. `uncovered` says in sentences what could not be recorded.
  z.object({
    type: z.literal('effects'),
    intent: z.string().optional(),
    effects: z.array(StoredEffect),
    uncovered: z.array(z.string()),
  }),
  // A hook that may change files has begun. Its `effects` follow, and then `hooked`, with what the model is to know.
  z.object({ type: z.literal('hook'), label: z.string(), atEnd: z.boolean() }),
  z.object({ type: z.literal('hooked'), text: z.string().optional() }),
  // When it rewinds the conversation, its parent is the target, and so not the event before it.
  z.object({ type: z.literal('rewind'), what: Rewound, effects: z.array(StoredEffect), undo: z.boolean().optional() }),
  // The session has left a worktree or a copy. What it did to files before this, it did not do to these.
  z.object({ type: z.literal('moved') }),
  // A write to memory, as its card shows it. What undoes it is a row that has this event's id.
  z.object({
    type: z.literal('memory'),
    title: z.string(),
    added: z.string(),
    removed: z.string().optional(),
    note: z.string().optional(),
    undoable: z.boolean(),
  }),
  z.object({ type: z.literal('notice'), level: z.enum(['info', 'warning', 'error']), text: z.string() }),
  Ending.extend({ type: z.literal('end') }),
]);
export type EventBody = z.infer<typeof EventBody>;

export type Event = EventBody & { id: string; seq: number; parent: string | null; runId: string; time: string };
export type EventOf<Type extends Event['type']> = Extract<Event, { type: Type }>;

/** The hashes of the blobs that an event names. */
export function blobsOf(body: EventBody): string[] {
  const named: (string | null | undefined)[] = [];
  if (body.type === 'intent') named.push(body.change?.before, body.change?.after, body.move?.saved);
  if (body.type === 'prompt' || body.type === 'result')
    for (const { blob, text } of body.files ?? []) named.push(blob, text);
  if (body.type === 'effects' || body.type === 'rewind')
    for (const { before, after } of body.effects) named.push(before?.blob, after?.blob);
  return named.filter((hash) => typeof hash === 'string');
}
