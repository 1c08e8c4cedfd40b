// Deleting sessions: on request, and when their time to live is over.
import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { CairnError } from '../../../protocol/errors.ts';
import type { AgentParts } from '../agent/active-run.ts';
import type { Lender, Runner } from '../agent/runner.ts';
import { deleteSession } from '../ledger/forks.ts';
import type { Handlers } from './handler.ts';
import { lenderOf } from './runs.ts';

const DAY_MS = 24 * 60 * 60 * 1000;

export function deletingHandlers(parts: AgentParts, runner: Runner): Handlers<'session/delete'> {
  const { ledger } = parts;
  return {
    async 'session/delete'({ commandId, sessionId }, { caller, signal }) {
      if (ledger.commands.isDone('session/delete', commandId)) return {};
      const { id, workspace, project } = ledger.sessions.getOwn(sessionId);
      const isLast = (): boolean =>
        ledger.sessions.idsIn(workspace).every((it) => it === id || ledger.sessions.ownerOf(it));
      if (workspace !== project && existsSync(workspace) && isLast()) {
        throw new CairnError(
          'invalid_params',
          `This session has a worktree, which may hold work. Remove that first: cairn sessions worktree remove ${id}`,
        );
      }
      await stopSession(parts, runner, id, lenderOf(caller), signal);
      ledger.commands.once('session/delete', commandId, () => (forget(parts, id), {}));
      await sweep(parts, [id]);
      return {};
    },
  };
}

/** When it returns, the session has no run that could write to it, and no command. */
export async function stopSession(
  { ledger, background }: AgentParts,
  runner: Runner,
  id: string,
  lender: Lender,
  signal: AbortSignal,
): Promise<void> {
  do {
    // The queued ones go first, or the next would start.
    for (let last; (last = ledger.runs.notEnded(id).at(-1));) {
      runner.end(last.id, { outcome: 'cancelled' }, lender);
      await runner.until(last.id, ({ status }) => status === 'ended' || undefined, signal);
    }
    await Promise.all(background.running(id).map(async (command) => background.find(command.id)?.stop()));
  } while (ledger.runs.current(id));
}

export function forget({ ledger, feed, features }: AgentParts, id: string): void {
  const { deleted, forks } = deleteSession(ledger, id);
  ledger.db.afterCommit(() => {
    for (const gone of deleted) feed.reset(gone);
    for (const gone of deleted) for (const feature of features) feature.sessionDeleted?.(gone);
    for (const fork of forks) feed.stateChanged(fork);
  });
}

export async function sweep({ ledger, home, checkpoints }: AgentParts, ids: string[]): Promise<void> {
  ledger.db.shrink();
  for (const id of ids) await rm(join(home, 'output', id), { recursive: true, force: true });
  await checkpoints.sweep();
}

function daysAgo(days: number): string {
  return new Date(Date.now() - days * DAY_MS).toISOString();
}

/** Only the user's own config sets the time to live. A session that a client is showing is spared. */
export async function expireSessions(parts: AgentParts): Promise<void> {
  const { ledger, configFiles, feed, background } = parts;
  ledger.inbox.forgetOld();
  const days = configFiles.load().config.sessions?.ttl_days;
  const old = days === undefined ? [] : ledger.sessions.expired(daysAgo(days));
  const ids = [...new Set([...old, ...ledger.sessions.expired(daysAgo(1), 'disposable')])].filter(
    (id) => !feed.isFollowed(id) && background.running(id).length === 0,
  );
  if (ids.length === 0) return;
  ledger.db.durably(() => ids.forEach((id) => forget(parts, id)));
  await sweep(parts, ids);
}
