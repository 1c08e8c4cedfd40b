// One ordered stream of what concerns the user. An entry is written in the transaction of what it tells of.
import { EventEmitter, once } from 'node:events';
import { pathToFileURL } from 'node:url';
import type { InboxEntry } from '../../../protocol/methods/inbox.ts';
import { headOf } from '../text/cap.ts';
import type { Database } from './database.ts';

const MAX_TEXT_CHARACTERS = 1000;
const KEPT_MS = 90 * 24 * 3600_000;

/** `project` is a real path. */
export type NewEntry = Omit<InboxEntry, 'seq' | 'time' | 'seen' | 'delivered' | 'workspace'> & { project?: string };

export interface InboxFilter {
  seqs?: number[];
  upTo?: number;
  project?: string;
  sessionId?: string;
  automationId?: string;
  occurrenceId?: string;
}

type Row = Pick<InboxEntry, 'seq' | 'time' | 'kind' | 'title' | 'text'> &
  Record<'project' | 'sessionId' | 'runId' | 'waitId' | 'automationId' | 'occurrenceId', string | null> &
  Record<'isSeen' | 'delivered', number>;

const NEWS = `kind NOT IN ('read', 'seen')`;
const UNSEEN = `NOT seen AND (wait_id IS NULL OR EXISTS (SELECT 1 FROM waits WHERE id = wait_id AND state = 'open'))`;
const SELECT = `SELECT seq, time, kind, title, text, project, session_id AS sessionId, run_id AS runId, wait_id AS waitId,
  automation_id AS automationId, occurrence_id AS occurrenceId, NOT (${UNSEEN}) AS isSeen, delivered FROM inbox`;

function parse({
  isSeen,
  delivered,
  project,
  sessionId,
  runId,
  waitId,
  automationId,
  occurrenceId,
  ...rest
}: Row): InboxEntry {
  return {
    ...rest,
    workspace: project === null ? undefined : pathToFileURL(project).href,
    sessionId: sessionId ?? undefined,
    runId: runId ?? undefined,
    waitId: waitId ?? undefined,
    automationId: automationId ?? undefined,
    occurrenceId: occurrenceId ?? undefined,
    seen: isSeen === 1,
    delivered: delivered === 1,
  };
}

export class Inbox {
  readonly #db: Database;
  readonly #changes = new EventEmitter().setMaxListeners(0);

  constructor(db: Database) {
    this.#db = db;
  }

  add({ kind, title, text, project, sessionId, runId, waitId, automationId, occurrenceId }: NewEntry): void {
    const about = [project, sessionId, runId, waitId, automationId, occurrenceId].map((it) => it ?? null);
    const said = [new Date().toISOString(), kind, title, headOf(text.trim(), MAX_TEXT_CHARACTERS)];
    const isSeen = Number(kind === 'read' || kind === 'seen');
    this.#db.run('INSERT INTO inbox VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0)', ...said, ...about, isSeen);
    this.#db.afterCommit(() => this.#changes.emit('change'));
  }

  get cursor(): number {
    return this.#db.get<{ seq: number }>(`SELECT seq FROM sqlite_sequence WHERE name = 'inbox'`)?.seq ?? 0;
  }

  after(seq: number, limit: number): InboxEntry[] {
    return this.#db.all<Row>(`${SELECT} WHERE seq > ? ORDER BY seq LIMIT ?`, seq, limit).map(parse);
  }

  /** The newest first. */
  news(
    { before, unseen, project }: { before?: number; unseen?: boolean; project?: string },
    limit: number,
  ): InboxEntry[] {
    const sql = `${SELECT} WHERE seq < ?1 AND (?2 IS NULL OR project = ?2) AND ${unseen ? UNSEEN : NEWS} ORDER BY seq DESC LIMIT ?3`;
    return this.#db.all<Row>(sql, before ?? Number.MAX_SAFE_INTEGER, project ?? null, limit).map(parse);
  }

  async next(signal: AbortSignal): Promise<void> {
    await once(this.#changes, 'change', { signal });
  }

  onChange(listener: () => void): void {
    this.#changes.on('change', listener);
  }

  /** Says whether that changed any. To read a session is not to answer what it asks. */
  markSeen({ seqs, upTo, project, sessionId, automationId, occurrenceId }: InboxFilter): boolean {
    const sql = `UPDATE inbox SET seen = 1 WHERE ${sessionId ? 'session_id = ?4 AND wait_id IS NULL' : '?4 IS NULL'} AND NOT seen
      AND (?1 IS NULL OR seq IN (SELECT value FROM json_each(?1))) AND seq <= ifnull(?2, seq) AND (?3 IS NULL OR project = ?3)
      AND (?5 IS NULL OR automation_id = ?5) AND (?6 IS NULL OR occurrence_id = ?6) RETURNING 1`;
    const values = [seqs && JSON.stringify(seqs), upTo, project, sessionId, automationId, occurrenceId];
    return this.#db.all(sql, ...values.map((it) => it ?? null)).length > 0;
  }

  claim(seq: number): boolean {
    const sql = `UPDATE inbox SET delivered = 1 WHERE seq = ? AND NOT delivered AND ${UNSEEN} RETURNING 1`;
    return this.#db.get(sql, seq) !== undefined;
  }

  /** Counts a run's entries as news of an occurrence. */
  attribute(sessionId: string, automationId: string, occurrenceId: string): void {
    const sql = 'UPDATE inbox SET automation_id = ?, occurrence_id = ? WHERE session_id = ?';
    this.#db.run(sql, automationId, occurrenceId, sessionId);
    this.add({ kind: 'seen', title: '', text: '', automationId, occurrenceId });
  }

  /** The ids of an automation's occurrences that have unseen news. */
  unseenOf(automationId: string): string[] {
    const sql = `SELECT DISTINCT occurrence_id AS id FROM inbox WHERE automation_id = ? AND id IS NOT NULL AND ${UNSEEN}`;
    return this.#db.all<{ id: string }>(sql, automationId).map(({ id }) => id);
  }

  forgetOld(): void {
    const sql = `DELETE FROM inbox WHERE time < ? AND NOT (${UNSEEN})`;
    this.#db.run(sql, new Date(Date.now() - KEPT_MS).toISOString());
  }
}
