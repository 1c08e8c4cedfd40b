import * as z from 'zod';
import { Item, Snapshot } from '../items.ts';
import { FolderAccess, GivenAgent, GivenPins, Id, Mode, Session } from '../resources.ts';
import { Empty, once, page, paging, WorkspaceUri, type Method } from './define.ts';
import { MAX_ATTACHMENTS, Prompt, Upload } from './runs.ts';

const filter = {
  workspace: WorkspaceUri.optional().describe('Its worktrees count too'),
  archived: z
    .enum(['exclude', 'include', 'only'])
    .optional()
    .describe('A list leaves them out by default, and a search does not'),
};

const pageSize = z.int().min(1).max(500).optional().describe('About how many items a page has. By default, 100.');

export const SearchHit = Session.extend({
  snippet: z.string().describe('The words around the match, on one line'),
  itemId: Id.optional().describe('The message. Absent when the title matched.'),
});
export type SearchHit = z.infer<typeof SearchHit>;

export const WatchedSession = Session.extend({
  attended: z.boolean().optional().describe('A subscriber with `attends` follows it'),
});
export type WatchedSession = z.infer<typeof WatchedSession>;

export const EarlierMessage = z.discriminatedUnion('role', [
  z.object({ role: z.literal('user'), text: z.string(), attachments: z.array(Upload).max(MAX_ATTACHMENTS).optional() }),
  z.object({ role: z.literal('assistant'), text: z.string() }),
]);
export type EarlierMessage = z.infer<typeof EarlierMessage>;

const ChosenAgent = z.union([Id.describe('The name of one that `agent/list` gives'), GivenAgent]);

export const sessionMethods = {
  'session/create': {
    summary: 'Creates a session in a workspace, with any mode, pins and agent. Those need the approve scope.',
    scope: 'run',
    params: z.object({
      ...once,
      workspace: WorkspaceUri,
      name: Id.optional().describe(
        'When a session has this id, or this name in the workspace, it is returned as it is',
      ),
      draft: z
        .boolean()
        .optional()
        .describe(
          'Until its first prompt it is archived and in no list. After a day with none it is deleted, unless a client follows it.',
        ),
      mode: Mode.optional(),
      pins: GivenPins.optional(),
      agent: ChosenAgent.nullish().describe(
        "With null, it does not take config's default. A name needs no approve scope unless the agent has `auto_approve` and is not `callable`.",
      ),
      history: z.array(EarlierMessage).max(10_000).optional().describe('For a new session: what was said elsewhere'),
    }),
    result: Session,
  },
  'session/get': {
    summary: 'Finds a session by its id, or by its name in a workspace.',
    scope: 'read',
    params: z.object({ sessionId: Id.describe('Or its name'), workspace: WorkspaceUri.optional() }),
    result: Session,
  },
  'session/update': {
    summary: "Changes a session's title, marks, mode, pins or agent. The last three need the approve scope.",
    scope: 'run',
    params: z.object({
      sessionId: Id,
      title: z.string().max(200).regex(/\S/, 'must not be blank').optional(),
      pinned: z.boolean().optional().describe('A pinned session never expires'),
      archived: z.boolean().optional().describe('A new prompt restores it'),
      mode: Mode.optional(),
      pins: GivenPins.optional().describe('Those that are not named stay, and a blank one is removed'),
      agent: ChosenAgent.nullish().describe('For its later runs. Null removes it.'),
      workflow: Id.nullish().describe('A workflow that takes its later prompts. Null removes it, as `agent` does.'),
    }),
    result: Session,
  },
  'session/grantFolder': {
    summary: "Lets a session use another folder, within config's `files.extra_folders`, or takes that back.",
    scope: 'approve',
    params: z.object({
      sessionId: Id,
      folder: WorkspaceUri,
      access: z.enum([...FolderAccess.options, 'none']).describe('`none` takes it back'),
    }),
    result: Session,
  },
  'attachment/read': {
    summary: "Gives an attachment's bytes.",
    scope: 'read',
    params: z.object({ attachmentId: Id }),
    result: z.object({ data: z.string().describe('In base64') }),
  },
  'session/list': {
    summary: 'Lists sessions, the latest active first.',
    scope: 'read',
    params: z.object({ ...paging, ...filter, pinned: z.boolean().optional().describe('Only those that are pinned') }),
    result: page(Session),
  },
  'session/search': {
    summary:
      'Finds sessions by the words of their titles, prompts and replies: matching titles first, then the latest.',
    scope: 'read',
    params: z.object({
      ...filter,
      query: z
        .string()
        .max(1000)
        .describe('Words that one message must all hold. The last may be the start of a word.'),
      limit: paging.limit.describe('By default, 20'),
    }),
    result: z.object({ items: z.array(SearchHit) }),
  },
  'session/watch': {
    summary: 'Answers once any session has changed since the cursor. With no cursor, it answers at once.',
    scope: 'read',
    params: z.object({ after: z.string().optional().describe('The last `cursor`') }),
    result: z.object({
      changed: z.array(WatchedSession),
      deleted: z.array(Id),
      reset: z.boolean().describe('The changes are not known, so list the sessions again'),
      cursor: z.string().describe('The `after` of the next call'),
    }),
  },
  'session/markRead': {
    summary: 'Says that a client has shown the session up to a revision.',
    scope: 'read',
    params: z.object({ sessionId: Id, revision: z.int().describe("The session's, as it was shown") }),
    result: Empty,
  },
  'session/summarize': {
    summary: "Has a model summarise the session, and keeps the text as the session's `summary`.",
    scope: 'run',
    params: z.object({ sessionId: Id, model: z.string().optional() }),
    result: Session,
  },
  'session/fork': {
    summary:
      'Makes a session that shares the conversation so far. It gets the agent, mode, pins and folders, and no grant.',
    scope: 'run',
    params: z.object({
      ...once,
      sessionId: Id,
      at: Id.optional().describe('The last item to share. By default, all are.'),
    }),
    result: Session,
  },
  'session/resend': {
    summary: 'Forks a session just before a prompt, and sends that prompt again: edited, or to another model.',
    scope: 'run',
    params: z.object({
      ...once,
      sessionId: Id,
      at: Id.optional().describe('The prompt, or any item that followed from it. By default, the last prompt.'),
      prompt: Prompt.optional().describe('Its attachments stay'),
      model: z.string().optional(),
    }),
    result: z.object({ session: Session, runId: Id }),
  },
  'session/delete': {
    summary: 'Stops a session, and deletes all of it that no fork shares.',
    scope: 'run',
    params: z.object({ ...once, sessionId: Id }),
    result: Empty,
  },
  'session/subscribe': {
    summary: 'Gives the latest page of a session, or what changed since a cursor, then sends `session/patch`.',
    scope: 'read',
    params: z.object({
      sessionId: Id,
      after: z.string().optional().describe('The last cursor seen'),
      subscriptionId: Id.optional().describe("By default the session's id. Using one again replaces it."),
      attends: z.boolean().optional().describe('This client puts its waits to the user, so no other need notify them'),
      limit: pageSize,
    }),
    result: Snapshot,
  },
  'session/unsubscribe': {
    summary: 'Ends a subscription.',
    scope: 'read',
    params: z.object({ subscriptionId: Id.describe("As given to `session/subscribe`, else the session's id") }),
    result: Empty,
  },
  'session/items': {
    summary: "Gives a page of a session's items, oldest first.",
    scope: 'read',
    params: z.object({
      sessionId: Id,
      before: Id.optional().describe("A page's `earlier`. By default, the last page."),
      limit: pageSize,
    }),
    result: z.object({
      items: z.array(Item),
      earlier: Id.optional().describe('The `before` of the next page back. Absent at the start.'),
    }),
  },
} satisfies Record<string, Method>;
