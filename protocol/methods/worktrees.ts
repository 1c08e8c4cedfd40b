import * as z from 'zod';
import { Id, Session } from '../resources.ts';
import { once, WorkspaceUri, type Method } from './define.ts';

export const MAX_BUNDLE_BYTES = 32 * 2 ** 20;

const InWorktree = Id.describe('A session that has `worktreeOf`');
const Notes = z.array(z.string()).describe('What the user should know, in sentences');

export const ComparedFile = z.object({
  path: z.string().describe('Relative to either folder'),
  original: z.string().optional().describe('A file: URI. Absent when the original folder has no such file.'),
  worktree: z.string().optional().describe('Likewise, in the worktree'),
  changedIn: z.enum(['worktree', 'original', 'both']).describe('Since they parted, or it was last brought back'),
  binary: z.boolean().describe('One side is no text, or is a link'),
  added: z.number().describe('Lines, from the original to the worktree'),
  removed: z.number(),
  diff: z.string().optional(),
});
export type ComparedFile = z.infer<typeof ComparedFile>;

const Proposed = z.object({
  run: z.object({ sessionId: Id, runId: Id }).optional().describe('Absent when there is nothing to propose'),
  leftOut: z.array(z.object({ path: z.string(), reason: z.string() })).describe('Conflicts and binary files'),
});

export const worktreeMethods = {
  'worktree/fork': {
    summary: 'Forks a session into a new git worktree, which holds the files as they were at that message.',
    // In a copy, a secret is no longer known by its path.
    scope: 'approve',
    params: z.object({
      ...once,
      sessionId: Id,
      at: Id.optional().describe('The last item to share. By default all are, and the files are as they are now.'),
    }),
    result: z.object({ session: Session, notes: Notes }),
  },
  'worktree/enter': {
    summary: 'Moves an idle session into a new git worktree, which holds the files as they are now.',
    scope: 'approve',
    params: z.object({ ...once, sessionId: Id }),
    result: z.object({ session: Session, notes: Notes }),
  },
  'worktree/compare': {
    summary: 'Lists the files that differ between a worktree and its original folder.',
    scope: 'read',
    params: z.object({ sessionId: InWorktree, diffs: z.boolean().optional().describe('Include unified diffs') }),
    result: z.object({ files: z.array(ComparedFile) }),
  },
  'worktree/apply': {
    summary: "Proposes a worktree's changes to its original folder, as a run in a new session. No model is asked.",
    scope: 'run',
    params: z.object({
      ...once,
      sessionId: InWorktree,
      approveAll: z.boolean().optional().describe('As `--yes`. Needs the approve scope.'),
      alwaysAsk: z.boolean().optional().describe('Each change is reviewed, though config approves edits'),
    }),
    result: Proposed,
  },
  'bundle/apply': {
    summary: "Proposes a git bundle's changes to a checkout, as `worktree/apply` does. Its .git is not written.",
    // A bundle can name any version of any file of the repository, and a secret is then not known by its path.
    scope: 'approve',
    params: z.object({
      ...once,
      workspace: WorkspaceUri,
      data: z.string().describe('In base64, up to 32 MB: one branch, on top of one commit that the checkout has'),
      title: z.string().max(150).regex(/^.+$/, 'must be one line').optional().describe('What the changes are'),
      approveAll: z.boolean().optional().describe('As `--yes`'),
    }),
    result: Proposed,
  },
  'worktree/remove': {
    summary: 'Removes a worktree. Its sessions go on in the original folder.',
    scope: 'run',
    params: z.object({
      ...once,
      sessionId: InWorktree,
      force: z.boolean().optional().describe('Without it, changes that were not brought back give `unmerged`'),
      rejectedIn: Id.optional().describe('The session of a review. What the user rejected there may go.'),
    }),
    result: Session,
  },
} satisfies Record<string, Method>;
