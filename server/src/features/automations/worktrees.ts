// An occurrence's worktree, from before its first try until its changes are reviewed.
import type { Client } from '../../../../protocol/client.ts';
import { hasCode } from '../../../../protocol/errors.ts';
import { gitWith, repositoryOf } from '../../workspace/repository.ts';
import type { OccurrenceRecord, Store } from './store.ts';
import type { Surroundings } from './surroundings.ts';

/** Each holds two copies of the files. */
export const MAX_WORKTREES = 10;

export class Worktrees {
  readonly #surroundings: Surroundings;
  readonly #store: Store;
  readonly #client: Client;

  constructor(surroundings: Surroundings, store: Store, client: Client) {
    this.#surroundings = surroundings;
    this.#store = store;
    this.#client = client;
  }

  has(sessionId: string | undefined): sessionId is string {
    const session = sessionId === undefined ? undefined : this.#surroundings.parts.ledger.sessions.find(sessionId);
    return session !== undefined && session.workspace !== session.project;
  }

  /** Outside a repository it does nothing. */
  async enter(sessionId: string, signal: AbortSignal): Promise<void> {
    const { parts, environment } = this.#surroundings;
    const { workspace } = parts.ledger.sessions.get(sessionId);
    if (!this.has(sessionId) && (await repositoryOf(gitWith(environment.variables), workspace)))
      await this.#client.call('worktree/enter', { sessionId }, signal);
  }

  /** False when that would lose changes that the user has not rejected, or a run is at work there. */
  async leave(automationId: string, sessionId: string, signal: AbortSignal): Promise<boolean> {
    const rejectedIn = this.#store.inWorktrees(automationId).find((it) => it.sessionId === sessionId)?.reviewSessionId;
    try {
      if (this.has(sessionId)) await this.#client.call('worktree/remove', { sessionId, rejectedIn }, signal);
      return true;
    } catch (error) {
      // The end of its review may have removed it meanwhile.
      if (!this.has(sessionId)) return true;
      if (hasCode(error, 'unmerged', 'session_busy')) return false;
      throw error;
    }
  }

  /** Gives the session of the review, or what the user must know of changes that no review can show. */
  async offer(
    { id, automationId, sessionId }: OccurrenceRecord,
    signal: AbortSignal,
  ): Promise<{ review?: string; note?: string }> {
    const { parts, runner } = this.#surroundings;
    if (!this.has(sessionId)) return {};
    // In a session that grows, this review holds what the last one still did.
    const [, last] = this.#store.occurrencesOf(automationId, 2);
    const superseded =
      last?.sessionId === sessionId && last.reviewSessionId && parts.ledger.runs.current(last.reviewSessionId);
    if (superseded) runner.end(superseded.id, { outcome: 'cancelled' });

    const { run, leftOut } = await this.#client.call(
      'worktree/apply',
      { sessionId, alwaysAsk: true, commandId: id },
      signal,
    );
    if (run) await this.#client.call('run/wait', { runId: run.runId }, signal);
    if (run) return { review: run.sessionId };
    if (await this.leave(automationId, sessionId, signal)) return {};
    const what =
      leftOut.map(({ path, reason }) => `${path} (${reason})`).join(', ') || 'commits, or files outside the workspace';
    const { workspace } = parts.ledger.sessions.get(sessionId);
    return { note: `It left changes that no review can show: ${what}. They are in ${workspace}.` };
  }

  /** A worktree goes once its review has settled every change. */
  async tidy({ id, automationId, sessionId, reviewSessionId }: OccurrenceRecord, signal: AbortSignal): Promise<void> {
    const { parts, runner } = this.#surroundings;
    if (!sessionId || !reviewSessionId) return;
    const review = parts.ledger.runs.current(reviewSessionId);
    if (review) await runner.until(review.id, ({ status }) => status === 'ended' || undefined, signal);
    // In a session that grows, a later occurrence may have taken it over.
    const isOwn = (): boolean =>
      this.#store.open(automationId)?.sessionId !== sessionId &&
      this.#store.inWorktrees(automationId).some((it) => it.id === id);
    if (isOwn() && !(await this.leave(automationId, sessionId, signal)) && isOwn()) this.#tellOfRest(id, sessionId);
    this.#store.changes.note(automationId);
  }

  #tellOfRest(occurrenceId: string, sessionId: string): void {
    const { db, inbox } = this.#surroundings.parts.ledger;
    const { automationId, isLeftOver } = this.#store.occurrence(occurrenceId);
    if (isLeftOver) return;
    const { definition, root } = this.#store.get(automationId);
    const text = `Its review is over, and its worktree has changes that were neither accepted nor rejected. See them with: cairn sessions worktree compare ${sessionId}`;
    db.transaction(() => {
      this.#store.updateOccurrence(occurrenceId, { isLeftOver: true });
      inbox.add({ kind: 'news', title: definition.name, text, project: root, sessionId, automationId, occurrenceId });
    });
  }
}
