// An occurrence's worktree, from before its first try until its changes are reviewed.
import { hasCode } from '../../../../protocol/errors.ts';
import type { Client } from '../../../../protocol/client.ts';
import type { Ledger } from '../../ledger/ledger.ts';
import { gitWith, repositoryOf } from '../../workspace/repository.ts';

export class Worktrees {
  readonly #ledger: Ledger;
  readonly #client: Client;
  readonly #variables: Record<string, string>;

  constructor(ledger: Ledger, client: Client, variables: Record<string, string>) {
    this.#ledger = ledger;
    this.#client = client;
    this.#variables = variables;
  }

  has(sessionId: string | undefined): sessionId is string {
    const session = sessionId === undefined ? undefined : this.#ledger.sessions.find(sessionId);
    return session !== undefined && session.workspace !== session.project;
  }

  /** A session that grows starts each time from the user's files, unless its last changes are still to be reviewed. */
  async prepare(sessionId: string, isWanted: boolean, signal: AbortSignal): Promise<void> {
    if (this.has(sessionId) && !(await this.remove(sessionId, signal))) return;
    const { workspace } = this.#ledger.sessions.get(sessionId);
    if (isWanted && (await repositoryOf(gitWith(this.#variables), workspace)))
      await this.#client.call('worktree/enter', { sessionId }, signal);
  }

  /** Gives the session of the review, and what the user must know of changes that are not in it. */
  async offer(
    sessionId: string,
    occurrenceId: string,
    signal: AbortSignal,
  ): Promise<{ review?: string; note?: string }> {
    const params = { sessionId, alwaysAsk: true, commandId: occurrenceId };
    const { run, leftOut } = await this.#client.call('worktree/apply', params, signal);
    if (run) await this.#client.call('run/wait', { runId: run.runId }, signal);
    if (run) return { review: run.sessionId };
    if (await this.remove(sessionId, signal)) return {};
    const what =
      leftOut.map(({ path, reason }) => `${path} (${reason})`).join(', ') || 'commits, or files outside the workspace';
    const { workspace } = this.#ledger.sessions.get(sessionId);
    return { note: `It left changes that no review can show: ${what}. They are in ${workspace}.` };
  }

  /** False when that would lose changes, or a run is at work there. */
  async remove(sessionId: string, signal: AbortSignal): Promise<boolean> {
    try {
      await this.#client.call('worktree/remove', { sessionId }, signal);
      return true;
    } catch (error) {
      if (hasCode(error, 'unmerged', 'session_busy')) return false;
      throw error;
    }
  }
}
