// Automations, their occurrences and their events, as rows of the ledger.
import * as z from 'zod';
import { CairnError } from '../../../../protocol/errors.ts';
import { Definition, Occurrence } from '../../../../protocol/methods/automations.ts';
import { Failure } from '../../../../protocol/resources.ts';
import type { Database } from '../../ledger/database.ts';
import { parseStored } from '../../ledger/stored.ts';
import { ListChanges } from '../../view/list-changes.ts';
import type { SourceEvent } from './source.ts';

/** A source's keys are kept until it has had this many more. */
const KEPT_KEYS = 20_000;
const KEPT_OCCURRENCES = 10_000;
/** Of one automation's events. */
export const MAX_WAITING = 1000;

const AutomationRecord = z.object({
  id: z.string(),
  /** A real path. */
  root: z.string(),
  definition: Definition,
  revision: z.int(),
  state: z.enum(['active', 'paused', 'archived']),
  createdAt: z.number(),
  /** When its trigger was set, which is where a schedule with no start begins. */
  setAt: z.number(),
  /** The first time of its schedule that has had no occurrence. */
  nextAt: z.number().optional(),
  /** Rises whenever its source must start afresh. */
  epoch: z.int(),
  sourceState: z.unknown().optional(),
  /** The ledger's latest event that its source's state takes into account. */
  idleSeq: z.int().optional(),
  secret: z.string().optional(),
  /** The session that grows. */
  sessionId: z.string().optional(),
  mailProblem: z.string().optional(),
});
export type AutomationRecord = z.infer<typeof AutomationRecord>;

const OccurrenceRecord = Occurrence.pick({
  id: true,
  automationId: true,
  cause: true,
  missed: true,
  events: true,
  tries: true,
  sessionId: true,
  runId: true,
  text: true,
  attention: true,
  reviewSessionId: true,
}).extend({
  /** Its trigger was an event when it began, whatever that is by now. */
  untrusted: z.boolean(),
  dueAt: z.number(),
  startedAt: z.number(),
  /** With it, the latest try has failed. */
  retryAt: z.number().optional(),
  error: Failure.optional(),
  /** No try follows. It is set before its changes go to review, and so before `endedAt`. */
  outcome: z.enum(['completed', 'failed', 'stopped']).optional(),
  endedAt: z.number().optional(),
  /** It ended with changes in a worktree. */
  keptWorktree: z.boolean().optional(),
  /** It went on in the worktree of an earlier one, whose changes were still to be reviewed. */
  isStale: z.boolean().optional(),
  /** The user was told that its worktree outlasts its review. */
  isLeftOver: z.boolean().optional(),
  /** Its result has yet to be mailed. */
  mail: z.object({ to: z.array(z.string()), text: z.string(), tries: z.int(), dueAt: z.number() }).optional(),
});
export type OccurrenceRecord = z.infer<typeof OccurrenceRecord>;

export interface StoredEvent extends Omit<SourceEvent, 'key'> {
  seq: number;
  time: number;
}

interface Row {
  seq: number;
  record: string;
}

export type Numbered<T> = T & { seq: number };

/** A damaged one is left out, so that the others go on. */
function parse<T>(schema: z.ZodType<T>, rows: Row[]): Numbered<T>[] {
  return rows.flatMap(({ seq, record }) => {
    const parsed = parseStored(schema, record);
    return parsed ? { ...parsed, seq } : [];
  });
}

export class Store {
  /** By automation. */
  readonly changes = new ListChanges();
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  add(record: AutomationRecord, requestId: string | undefined): void {
    this.#db.run(
      'INSERT INTO automations VALUES (NULL, ?, ?, ?)',
      record.id,
      requestId ?? null,
      JSON.stringify(record),
    );
    this.#changed(record.id);
  }

  update(id: string, change: Partial<AutomationRecord>): AutomationRecord {
    const record = AutomationRecord.parse({ ...this.get(id), ...change });
    this.#db.run('UPDATE automations SET record = ? WHERE id = ?', JSON.stringify(record), id);
    this.#changed(id);
    return record;
  }

  find(id: string): AutomationRecord | undefined {
    return this.#automations('id = ?', id)[0];
  }

  get(idOrName: string): AutomationRecord {
    const byId = this.find(idOrName);
    const named = byId ? [byId] : this.#automations('true').filter((it) => it.definition.name === idOrName);
    const live = named.filter(({ state }) => state !== 'archived');
    const [first, second] = live.length > 0 ? live : named.slice(0, 1);
    if (first && !second) return first;
    if (first)
      throw new CairnError(
        'ambiguous',
        `${live.length} automations are named "${idOrName}". Give one of these ids: ${live.map(({ id }) => id).join(', ')}.`,
      );
    throw new CairnError('not_found', `There is no automation "${idOrName}". \`cairn automations list\` shows them.`);
  }

  ofRequest(requestId: string | undefined): AutomationRecord | undefined {
    return requestId === undefined ? undefined : this.#automations('request_id = ?', requestId)[0];
  }

  /** The newest first. */
  list({
    root,
    archived = false,
    before,
  }: { root?: string; archived?: boolean; before?: number } = {}): Numbered<AutomationRecord>[] {
    return this.#automations('seq < ?', before ?? Number.MAX_SAFE_INTEGER).filter(
      (it) => (it.state === 'archived') === archived && (root === undefined || it.root === root),
    );
  }

  begin(record: OccurrenceRecord, events: StoredEvent[]): void {
    const { id, automationId } = record;
    this.#db.run(
      'INSERT INTO occurrences VALUES (NULL, ?, ?, 1, NULL, NULL, ?)',
      id,
      automationId,
      JSON.stringify(record),
    );
    for (const { seq } of events) this.#db.run('UPDATE automation_events SET occurrence_id = ? WHERE seq = ?', id, seq);
    const sql = `DELETE FROM occurrences WHERE automation_id = ?1 AND mail_at IS NULL
      AND seq <= (SELECT seq FROM occurrences WHERE automation_id = ?1 ORDER BY seq DESC LIMIT 1 OFFSET ?2)`;
    this.#db.run(sql, automationId, KEPT_OCCURRENCES);
    this.#changed(automationId);
  }

  updateOccurrence(id: string, change: Partial<OccurrenceRecord>): OccurrenceRecord {
    const record = OccurrenceRecord.parse({ ...this.occurrence(id), ...change });
    const isOpen = record.endedAt === undefined;
    const sql = 'UPDATE occurrences SET open = ?, mail_at = ?, worked_in = ?, record = ? WHERE id = ?';
    const workedIn = (record.keptWorktree && record.sessionId) || null;
    this.#db.transaction(() => {
      this.#db.run(sql, Number(isOpen), record.mail?.dueAt ?? null, workedIn, JSON.stringify(record), id);
      if (!isOpen)
        this.#db.run('UPDATE automation_events SET payload = NULL, occurrence_id = NULL WHERE occurrence_id = ?', id);
    });
    this.#changed(record.automationId);
    return record;
  }

  occurrence(id: string): OccurrenceRecord {
    const [record] = this.#occurrences('id = ?', id);
    if (record) return record;
    throw new CairnError(
      'not_found',
      `There is no occurrence "${id}". \`cairn automations show\` lists an automation's.`,
    );
  }

  /** The newest first. */
  occurrencesOf(automationId: string, limit: number, before = Number.MAX_SAFE_INTEGER): Numbered<OccurrenceRecord>[] {
    return this.#occurrences('automation_id = ? AND seq < ? ORDER BY seq DESC LIMIT ?', automationId, before, limit);
  }

  /** The one that is under way. */
  open(automationId: string): OccurrenceRecord | undefined {
    return this.#occurrences('automation_id = ? AND open', automationId)[0];
  }

  /** For each worktree that is left of an automation, the latest occurrence that ended there. */
  inWorktrees(automationId: string): OccurrenceRecord[] {
    const where = `seq IN (SELECT max(occurrences.seq) FROM occurrences JOIN sessions ON sessions.id = worked_in
      WHERE automation_id = ? AND worked_in IS NOT NULL AND workspace != project GROUP BY worked_in)`;
    return this.#occurrences(where, automationId);
  }

  allOpen(): OccurrenceRecord[] {
    return this.#occurrences('open');
  }

  nextToMail(): OccurrenceRecord | undefined {
    return this.#occurrences('mail_at IS NOT NULL ORDER BY mail_at LIMIT 1')[0];
  }

  /** Says whether its key was new. With no `event`, the key is only remembered. */
  note(automationId: string, key: string, time: number, event?: SourceEvent): boolean {
    const sql = 'INSERT OR IGNORE INTO automation_events VALUES (NULL, ?, ?, ?, NULL, ?) RETURNING 1';
    const payload = event ? JSON.stringify({ summary: event.summary, payload: event.payload }) : null;
    return this.#db.get(sql, automationId, key, time, payload) !== undefined;
  }

  forgetOldKeys(automationId: string): void {
    const sql = `DELETE FROM automation_events WHERE automation_id = ?1 AND payload IS NULL
      AND seq < (SELECT seq FROM automation_events WHERE automation_id = ?1 ORDER BY seq DESC LIMIT 1 OFFSET ?2)`;
    this.#db.run(sql, automationId, KEPT_KEYS);
  }

  /** Those of an occurrence, or with none those that wait for one. The oldest first. */
  events(automationId: string, occurrenceId: string | null, limit = -1): StoredEvent[] {
    const sql = `SELECT seq, time, payload FROM automation_events
      WHERE automation_id = ? AND occurrence_id IS ? AND payload IS NOT NULL ORDER BY seq LIMIT ?`;
    const Stored = z.object({ summary: z.string(), payload: z.record(z.string(), z.unknown()) });
    return this.#db
      .all<{ seq: number; time: number; payload: string }>(sql, automationId, occurrenceId, limit)
      .map(({ payload, ...rest }) => ({
        ...rest,
        ...(parseStored(Stored, payload) ?? { summary: 'A damaged event', payload: {} }),
      }));
  }

  countWaiting(automationId: string): number {
    const sql = `SELECT count(*) AS count FROM automation_events
      WHERE automation_id = ? AND occurrence_id IS NULL AND payload IS NOT NULL`;
    return this.#db.get<{ count: number }>(sql, automationId)?.count ?? 0;
  }

  /** Their keys stay known. */
  dropWaiting(automationId: string): void {
    const sql =
      'UPDATE automation_events SET payload = NULL WHERE automation_id = ? AND occurrence_id IS NULL AND payload IS NOT NULL';
    this.#db.run(sql, automationId);
  }

  #automations(where: string, ...values: (string | number)[]): Numbered<AutomationRecord>[] {
    const sql = `SELECT seq, record FROM automations WHERE ${where} ORDER BY seq DESC`;
    return parse(AutomationRecord, this.#db.all<Row>(sql, ...values));
  }

  #occurrences(where: string, ...values: (string | number)[]): Numbered<OccurrenceRecord>[] {
    return parse(OccurrenceRecord, this.#db.all<Row>(`SELECT seq, record FROM occurrences WHERE ${where}`, ...values));
  }

  #changed(id: string): void {
    this.#db.afterCommit(() => this.changes.note(id));
  }
}
