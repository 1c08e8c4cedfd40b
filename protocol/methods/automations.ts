import * as z from 'zod';
import { quickGlob } from '../globs.ts';
import { Failure, Id, Session, Time, Usage } from '../resources.ts';
import { Empty, once, page, paging, WorkspaceUri, type Method } from './define.ts';

export const MAX_WEBHOOK_BYTES = 1024 * 1024;

const When = z
  .string()
  .max(50)
  .describe('2027-01-31T09:00, in the time zone unless it has an offset. A date alone will do.');
const Period = z.string().max(20).describe('Such as 15m, 2h, 1h30m or 1d');
const bounds = {
  start: When.optional().describe('No time is before it. By default, when the trigger was set.'),
  count: z.int().min(1).max(100_000).optional().describe('It ends after this many times, missed ones included'),
  until: When.optional().describe('No time is after it. A date alone includes that day.'),
};
const at = z.string().max(20).describe('A time of day, such as 09:00');

export const Schedule = z.discriminatedUnion('kind', [
  z
    .strictObject({ kind: z.literal('every'), every: Period, ...bounds })
    .describe(
      'On a fixed grid from `start`, whatever the clocks do. With no `start`, one period from now is the first.',
    ),
  z.strictObject({ kind: z.literal('once'), at: When }),
  z.strictObject({ kind: z.literal('daily'), at, ...bounds }),
  z.strictObject({
    kind: z.literal('weekly'),
    at,
    days: z
      .array(z.union([z.string().max(20), z.int()]))
      .min(1)
      .max(14)
      .describe('Names such as "mon", or 1 for Monday to 7 (or 0) for Sunday'),
    ...bounds,
  }),
  z.strictObject({
    kind: z.literal('monthly'),
    at,
    day: z.int().min(1).max(31).describe('A shorter month takes its last day'),
    ...bounds,
  }),
]);
export type Schedule = z.infer<typeof Schedule>;

export const EventTrigger = z.discriminatedUnion('kind', [
  z.strictObject({ kind: z.literal('webhook') }),
  z.strictObject({
    kind: z.literal('feed'),
    url: z.string().max(2000).describe('Of an RSS or Atom feed'),
    every: Period.optional().describe('How often it is read. By default 15m.'),
  }),
  z.strictObject({
    kind: z.literal('mail'),
    mailbox: z
      .string()
      .min(1)
      .max(200)
      .optional()
      .describe("Of the IMAP account in the user's config. By default INBOX."),
    from: z.string().min(1).max(200).optional().describe('Only from this address, or from this @domain'),
    subject: z.string().min(1).max(200).optional().describe('Only with these words in the subject'),
  }),
  z.strictObject({
    kind: z.literal('files'),
    globs: z
      .array(z.string().min(1).max(500).check(quickGlob))
      .min(1)
      .max(20)
      .describe('In the workspace, such as docs/**/*.md'),
  }),
]);
export type EventTrigger = z.infer<typeof EventTrigger>;

export const Trigger = z.discriminatedUnion('kind', [...Schedule.options, ...EventTrigger.options]);
export type Trigger = z.infer<typeof Trigger>;

const TimeZone = z.string().max(100).describe("An IANA name, such as Europe/Paris. By default, the host's.");

export const Task = z.strictObject({
  prompt: z.string().max(100_000).regex(/\S/, 'must not be blank').optional().describe('Give this or `workflow`'),
  agent: Id.optional().describe('A named agent, for the prompt'),
  workflow: Id.optional().describe('A name from `workflow/list`'),
  params: z.record(z.string(), z.unknown()).optional().describe("The workflow's"),
  model: z.string().max(500).optional(),
});
export type Task = z.infer<typeof Task>;

export const Definition = z.object({
  name: z.string().max(100).regex(/\S/, 'must not be blank'),
  task: Task,
  trigger: Trigger,
  timeZone: TimeZone,
  context: z.enum(['independent', 'growing']).describe('A session for each occurrence, by default, or one for all'),
  approval: z
    .enum(['ask', 'auto'])
    .describe(
      'With `ask`, the default, a run waits for what needs approval. `auto` is `--yes`, or after an event only edits.',
    ),
  edits: z
    .enum(['worktree', 'in_place', 'none'])
    .describe('By default in a worktree, whose changes come to review. Outside a git repository that means in place.'),
  retries: z.int().min(0).max(10).describe('After a failure. By default 3.'),
  timeoutSeconds: z.number().positive().max(2_000_000).describe('Of work, for each try. By default an hour.'),
  mailTo: z
    .array(z.string().max(320))
    .max(20)
    .describe("Who gets each result. Config's `mail.recipients` must allow them."),
});
export type Definition = z.infer<typeof Definition>;

export const Occurrence = z.object({
  id: Id,
  automationId: Id,
  cause: z.enum(['schedule', 'event', 'manual']),
  status: z
    .enum(['running', 'waiting', 'retrying', 'completed', 'failed', 'stopped'])
    .describe('A `waiting` one needs a person'),
  dueAt: Time.describe('The latest time or event that it stands for'),
  missed: z.int().describe('How many more times or events collapsed into it'),
  events: z.array(z.string()).describe('A line for each. They are text from outside.'),
  tries: z.int(),
  retryAt: Time.optional(),
  startedAt: Time,
  endedAt: Time.optional(),
  sessionId: Id.optional().describe('Absent before its run starts, and once the session is deleted'),
  runId: Id.optional().describe('Of its latest try'),
  text: z.string().optional().describe("The start of the run's last words"),
  attention: z.string().optional().describe('Why it asks for attention'),
  error: Failure.optional(),
  reviewSessionId: Id.optional().describe('The session in which its changes wait for review, or did'),
  usage: Usage.optional(),
  unseen: z.boolean().describe('The inbox has news of it that nobody has marked as seen'),
});
export type Occurrence = z.infer<typeof Occurrence>;

export const Automation = Definition.extend({
  id: Id,
  workspace: z.string().describe('A file: URI'),
  revision: z.int().describe('Rises with each edit'),
  state: z.enum(['active', 'paused', 'finished', 'archived']).describe('A `finished` schedule has no time left'),
  sentence: z.string().describe('Its trigger in words, as every client shows it'),
  nextAt: Time.optional(),
  problem: z.string().optional().describe('Why its source cannot be read, or its mail not sent'),
  webhookPath: z.string().optional().describe('Where `cairn serve` takes its webhook'),
  latest: Occurrence.optional(),
  busy: z.boolean().describe('Its latest occurrence has not ended'),
  unseen: z.int().describe('How many occurrences have unseen news'),
  createdAt: Time,
});
export type Automation = z.infer<typeof Automation>;

const WithSecret = Automation.extend({
  secret: z.string().optional().describe('Of a webhook, when one was just made. It is not shown again.'),
});
const one = { automationId: Id.describe('Or its name') };
const command = z.object({ ...once, ...one });

export const automationMethods = {
  'automation/preview': {
    summary: 'Gives a trigger in words, and its next times. It stores nothing.',
    scope: 'read',
    params: z.object({
      trigger: Trigger,
      timeZone: TimeZone.optional(),
      from: When.optional().describe('The times are after it. By default, now.'),
      count: z.int().min(1).max(1000).optional().describe('By default, 5'),
    }),
    result: z.object({ sentence: z.string(), next: z.array(Time), timeZone: z.string() }),
  },
  'automation/sources': {
    summary: 'Lists the kinds of trigger that this host has, and what each still needs.',
    scope: 'read',
    params: Empty,
    result: z.object({
      items: z.array(
        z.object({
          kind: z.string(),
          title: z.string(),
          needs: z.string().optional().describe('What to set up before it can fire'),
        }),
      ),
    }),
  },
  'automation/create': {
    summary: 'Creates an automation. A repeat with the same `requestId` gives the same one, for as long as it exists.',
    scope: 'approve',
    params: Definition.partial()
      .required({ name: true, task: true, trigger: true })
      .extend({ ...once, requestId: Id.optional(), workspace: WorkspaceUri, paused: z.boolean().optional() }),
    result: WithSecret,
  },
  'automation/edit': {
    summary: 'Replaces the fields that are given. With another `expectedRevision` than its own, the error is `stale`.',
    scope: 'approve',
    params: Definition.partial().extend({
      ...once,
      ...one,
      expectedRevision: z.int(),
      newSecret: z.boolean().optional().describe("Replace its webhook's secret"),
    }),
    result: WithSecret,
  },
  'automation/get': { summary: 'Gives one automation.', scope: 'read', params: z.object(one), result: Automation },
  'automation/list': {
    summary: 'Lists automations, the newest first.',
    scope: 'read',
    params: z.object({
      ...paging,
      workspace: WorkspaceUri.optional(),
      archived: z.boolean().optional().describe('List the archived ones instead'),
    }),
    result: page(Automation),
  },
  'automation/watch': {
    summary: 'Answers once an automation or an occurrence has changed since `after`, or at once without it.',
    scope: 'read',
    params: z.object({ after: z.string().optional() }),
    result: z.object({ cursor: z.string() }),
  },
  'automation/pause': {
    summary: 'Stops it firing. An occurrence under way goes on.',
    scope: 'run',
    params: command,
    result: Automation,
  },
  'automation/resume': {
    summary: 'Lets it fire again, from now. What it missed meanwhile does not run.',
    scope: 'approve',
    params: command,
    result: Automation,
  },
  'automation/run': {
    summary: 'Starts an occurrence now, even of a paused one. While one is under way, the error is `automation_busy`.',
    scope: 'approve',
    params: command,
    result: Occurrence,
  },
  'automation/stop': {
    summary: 'Ends the occurrence that is under way, with no retry. With none, the error is `automation_idle`.',
    scope: 'run',
    params: command,
    result: Occurrence,
  },
  'automation/archive': {
    summary: 'Ends it for good, with the occurrence that is under way. Its history stays.',
    scope: 'approve',
    params: command,
    result: Automation,
  },
  'automation/occurrences': {
    summary: "Lists an automation's occurrences, the newest first.",
    scope: 'read',
    params: z.object({ ...one, ...paging }),
    result: page(Occurrence),
  },
  'automation/discuss': {
    summary: "Forks an occurrence's conversation into an ordinary session, and marks its news as seen.",
    scope: 'run',
    params: z.object({ ...once, occurrenceId: Id }),
    result: Session,
  },
  'automation/deliver': {
    summary: 'Takes a webhook. The secret is what lets it in: a wrong one, and an unknown id, are both `unauthorized`.',
    scope: 'read',
    params: z.object({
      automationId: Id,
      body: z.string().describe('In base64, up to 1 MB'),
      secret: z.string().max(200).optional(),
      signature: z.string().max(200).optional().describe("Or `sha256=` and the body's HMAC in hex"),
      deliveryId: Id.optional().describe('A repeat with the same id does not fire again'),
      event: z.string().max(200).optional().describe('What the sender calls this kind of event'),
    }),
    result: z.object({ accepted: z.boolean().describe('False for a repeat, and while it is paused') }),
  },
  'automation/keepKeys': {
    summary:
      "Saves this client's provider keys and mail passwords in a file of the home that only the user can read, for unattended runs.",
    scope: 'admin',
    params: z.object({ forget: z.boolean().optional().describe('Delete the file instead') }),
    result: z.object({ names: z.array(z.string()).describe('The variables that the file now holds') }),
  },
} satisfies Record<string, Method>;
