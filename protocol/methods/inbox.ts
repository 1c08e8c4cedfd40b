import * as z from 'zod';
import { Id, Time } from '../resources.ts';
import { Empty, WorkspaceUri, type Method } from './define.ts';

const Seq = z.int().min(0);
const limit = z.int().min(1).max(500).optional().describe('By default, 100');

export const InboxKind = z
  .enum(['waiting', 'finished', 'failed', 'news', 'read', 'seen'])
  .describe(
    'A run is `waiting`, has `finished` or has `failed`. An automation has `news`. A session was `read`, or entries were marked as ' +
      '`seen`: these two are no news, and tell other clients to look again.',
  );
export type InboxKind = z.infer<typeof InboxKind>;

export const InboxEntry = z.object({
  seq: Seq.describe('Rises with each entry, and is never used again'),
  time: Time,
  kind: InboxKind,
  title: z.string().describe("The session's, or the automation's name"),
  text: z.string().describe('What happened, in a few lines at most'),
  workspace: z.string().optional().describe('A file: URI'),
  sessionId: Id.optional(),
  runId: Id.optional(),
  waitId: Id.optional(),
  automationId: Id.optional(),
  occurrenceId: Id.optional(),
  seen: z.boolean().describe('It was marked, its session was read, or its wait is over'),
  delivered: z.boolean().describe('A client has claimed it'),
});
export type InboxEntry = z.infer<typeof InboxEntry>;

const entries = { items: z.array(InboxEntry), cursor: Seq.describe('Pass it to `inbox/tail` as `after`') };

export const inboxMethods = {
  'inbox/list': {
    summary: 'Lists the entries that are news, the newest first.',
    scope: 'read',
    params: z.object({
      before: Seq.optional().describe("The last page's `next`"),
      unseen: z.boolean().optional().describe('Only those that are not seen'),
      workspace: WorkspaceUri.optional(),
      limit,
    }),
    result: z.object({ ...entries, next: Seq.optional().describe('Absent on the last page') }),
  },
  'inbox/tail': {
    summary:
      'Gives the entries after `after`, the oldest first, once there is one. Without it, only the cursor, at once.',
    scope: 'read',
    params: z.object({ after: Seq.optional(), limit }),
    result: z.object(entries),
  },
  'inbox/markSeen': {
    summary: 'Marks the entries that fit all that is given as seen, for every client.',
    scope: 'run',
    params: z.object({
      seqs: z.array(Seq).max(500).optional(),
      upTo: Seq.optional(),
      automationId: Id.optional(),
      occurrenceId: Id.optional(),
      workspace: WorkspaceUri.optional(),
    }),
    result: Empty,
  },
  'inbox/claim': {
    summary:
      'Asks to be the one client that notifies the user of an entry. Only the first is told yes, and none once it is seen.',
    scope: 'run',
    params: z.object({ seq: Seq }),
    result: z.object({ claimed: z.boolean() }),
  },
} satisfies Record<string, Method>;
