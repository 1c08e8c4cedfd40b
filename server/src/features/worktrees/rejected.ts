// The changes that a review turned down. Its session keeps them, so to remove their worktree loses nothing.
import { join, normalize } from 'node:path';
import { DENIED_BY_USER, History } from '../../ledger/history.ts';
import type { Ledger } from '../../ledger/ledger.ts';
import { entryAt } from '../../workspace/paths.ts';
import type { Worktree } from './places.ts';

/** Without a file that was written again after the review began. */
export function rejectedPaths(
  { events, sessions }: Ledger,
  { folder }: Worktree,
  reviewId: string | undefined,
): string[] {
  const review = reviewId === undefined ? undefined : sessions.find(reviewId);
  if (!review) return [];
  const history = new History();
  for (const event of [...events.backwards(review.head)].toReversed()) {
    // Its first reply has all its calls.
    if (event.type === 'reply' && history.reply) break;
    history.add(event);
  }
  return history.calls
    .filter(({ part, result }) => result?.rule === DENIED_BY_USER && part.name !== 'run_command')
    .map(({ part }) => normalize(String(JSON.parse(part.arguments).path)))
    .filter((path) => (entryAt(join(folder, path))?.ctimeMs ?? 0) <= Date.parse(review.createdAt));
}
