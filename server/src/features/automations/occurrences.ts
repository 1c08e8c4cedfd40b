// Takes an occurrence from its start to its end. Each step is derived from its record, so a new host goes on from there.
import { CairnError, hasCode, messageOf } from '../../../../protocol/errors.ts';
import type { Environment } from '../../../../protocol/methods/host.ts';
import type { Failure } from '../../../../protocol/resources.ts';
import type { RunRecord } from '../../ledger/runs.ts';
import { headOf } from '../../text/cap.ts';
import { unattended } from './kept-keys.ts';
import type { OccurrenceRecord, Store } from './store.ts';
import type { Surroundings } from './surroundings.ts';
import { startTry } from './tries.ts';
import type { Worktrees } from './worktrees.ts';

const FIRST_RETRY_MS = 30_000;
const BACKOFF = 4;
const MAX_RETRY_MS = 3600_000;
const MAX_TEXT_CHARACTERS = 2000;
const MAX_MAIL_CHARACTERS = 200_000;
const STALE = 'It worked on an earlier copy of your files, since its last changes there are still to be reviewed.';
const TIMED_OUT: Failure = { code: 'timed_out', message: 'It ran out of time.' };

/** A workflow asks by its output. */
function attentionIn({ ending }: RunRecord): string | undefined {
  const { attention }: { attention?: unknown } = Object(ending?.output);
  if (typeof attention === 'string') return headOf(attention.trim(), MAX_TEXT_CHARACTERS) || undefined;
  return attention === true ? 'It asks for your attention.' : undefined;
}

export class Occurrences {
  readonly #surroundings: Surroundings;
  readonly #store: Store;
  readonly #worktrees: Worktrees;

  constructor(surroundings: Surroundings, store: Store, worktrees: Worktrees) {
    this.#surroundings = surroundings;
    this.#store = store;
    this.#worktrees = worktrees;
  }

  /** `nudge` aborts when the record may have changed, and `signal` when the host stops. */
  async step(occurrence: OccurrenceRecord, nudge: AbortSignal, signal: AbortSignal): Promise<void> {
    const { parts, clock } = this.#surroundings;
    const { runId, retryAt, outcome } = occurrence;
    const run = runId === undefined ? undefined : parts.ledger.runs.find(runId);
    if (run && run.status !== 'ended') return this.#follow(run, occurrence, nudge);
    if (outcome) return this.#wrapUp(occurrence, signal);
    if (runId !== undefined && retryAt === undefined) return this.#judge(occurrence, run);
    if (retryAt !== undefined && retryAt > clock.now()) return clock.until(retryAt, nudge);
    try {
      await startTry(this.#surroundings, this.#store, this.#worktrees, occurrence, this.#environment(), signal);
    } catch (error) {
      if (signal.aborted || hasCode(error, 'storage_failed', 'host_unavailable')) throw error;
      if (!(error instanceof CairnError)) parts.log.error(`Occurrence ${occurrence.id} could not start`, error);
      const failure = { code: error instanceof CairnError ? error.code : 'internal', message: messageOf(error) };
      this.#fail(occurrence, failure, { tries: occurrence.tries + 1 });
    }
  }

  /** In the caller's transaction. */
  stop({ id, runId, outcome }: OccurrenceRecord): void {
    const { parts, runner } = this.#surroundings;
    const run = runId === undefined ? undefined : parts.ledger.runs.find(runId);
    if (!outcome) this.#store.updateOccurrence(id, { outcome: 'stopped', retryAt: undefined });
    if (run) runner.end(run.id, { outcome: 'cancelled' }, { environment: this.#environment() });
  }

  #environment(): Environment {
    return unattended(this.#surroundings.parts.home, this.#surroundings.environment);
  }

  /** Until the run's status changes, which its automation's watchers are told. */
  async #follow({ id, sessionId }: RunRecord, { automationId }: OccurrenceRecord, nudge: AbortSignal): Promise<void> {
    const { parts, runner } = this.#surroundings;
    const { runs, waits } = parts.ledger;
    const current = runs.current(sessionId);
    const lender = { environment: this.#environment() };
    // Also to one that waits, or it would get that of whoever answers.
    runner.lend(runs.get(id), lender);
    if (current) runner.pickUp(current, lender);
    const standing = (run: RunRecord): string => `${run.status} ${waits.openOfRun(run.id).length}`;
    const before = standing(runs.get(id));
    await runner
      .until(id, (run) => standing(run) !== before || undefined, nudge)
      .catch((error: unknown) => {
        // Its session was deleted.
        if (!hasCode(error, 'not_found')) throw error;
      });
    this.#store.changes.note(automationId);
  }

  #judge(occurrence: OccurrenceRecord, run: RunRecord | undefined): void {
    const { outcome, error } = run?.ending ?? { outcome: 'cancelled' };
    const text = headOf(run?.text.trim() ?? '', MAX_TEXT_CHARACTERS) || undefined;
    if (outcome === 'failed' || outcome === 'timed_out') return this.#fail(occurrence, error ?? TIMED_OUT, { text });
    const attention = (run && attentionIn(run)) ?? occurrence.attention;
    this.#update(occurrence, {
      outcome: outcome === 'completed' ? outcome : 'stopped',
      text,
      attention,
      error: undefined,
    });
  }

  #fail({ id }: OccurrenceRecord, error: Failure, change: Partial<OccurrenceRecord>): void {
    const occurrence = { ...this.#store.occurrence(id), ...change };
    if (occurrence.outcome) return;
    const { tries, automationId } = occurrence;
    // To ask again for what the user has just denied would be to nag.
    const isLast = tries > this.#store.get(automationId).definition.retries || error.code === 'step_denied';
    const retryAt = this.#surroundings.clock.now() + Math.min(FIRST_RETRY_MS * BACKOFF ** (tries - 1), MAX_RETRY_MS);
    this.#update(occurrence, {
      ...change,
      error,
      ...(isLast ? { outcome: 'failed', retryAt: undefined } : { retryAt }),
    });
  }

  #update({ id }: OccurrenceRecord, change: Partial<OccurrenceRecord>): void {
    this.#store.updateOccurrence(id, change);
  }

  async #offer(occurrence: OccurrenceRecord, signal: AbortSignal): Promise<{ review?: string; note?: string }> {
    try {
      return await this.#worktrees.offer(occurrence, signal);
    } catch (error) {
      if (signal.aborted || hasCode(error, 'storage_failed', 'host_unavailable')) throw error;
      return { note: `Its changes could not be brought to review. ${messageOf(error)}` };
    }
  }

  /** The end, the news and the duty to mail are one write. */
  async #wrapUp(occurrence: OccurrenceRecord, signal: AbortSignal): Promise<void> {
    const { parts, clock } = this.#surroundings;
    const { db, inbox, runs, sessions } = parts.ledger;
    const { review, note } = await this.#offer(occurrence, signal);
    const { id, automationId, outcome, error, tries, runId } = occurrence;
    const attention = [occurrence.attention, occurrence.isStale && STALE, note].filter(Boolean).join('\n') || undefined;
    const failure = outcome === 'failed' && `It failed${tries > 1 ? ` ${tries} times` : ''}. ${error?.message}`;
    db.durably(() => {
      const { definition, root } = this.#store.get(automationId);
      const sessionId = occurrence.sessionId && sessions.find(occurrence.sessionId)?.id;
      const about = { title: definition.name, project: root, sessionId, runId, automationId, occurrenceId: id };
      const text = [failure, attention].filter(Boolean).join('\n');
      if (text) inbox.add({ ...about, kind: failure ? 'failed' : 'news', text });
      if (review) inbox.attribute(review, automationId, id);
      const result = [text, !failure && runId && runs.find(runId)?.text].filter(Boolean).join('\n\n');
      const isMailed = definition.mailTo.length > 0 && outcome !== 'stopped';
      const mail = { to: definition.mailTo, text: headOf(result, MAX_MAIL_CHARACTERS), tries: 0, dueAt: clock.now() };
      this.#store.updateOccurrence(id, {
        attention,
        reviewSessionId: review,
        keptWorktree: this.#worktrees.has(sessionId),
        endedAt: clock.now(),
        mail: isMailed ? mail : undefined,
      });
    });
  }
}
