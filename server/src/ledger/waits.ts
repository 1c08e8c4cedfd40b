import * as z from 'zod';
import { CairnError } from '../../../protocol/errors.ts';
import { Answer } from '../../../protocol/methods/waits.ts';
import { Wait } from '../../../protocol/resources.ts';
import type { Database } from './database.ts';
import { StoredChange } from './event-types.ts';
import { Grant } from './sessions.ts';
import { parseStored } from './stored.ts';

/** Exactly what an answer covers. */
const Subject = z.object({
  /** The real path or the command that the user was shown. */
  target: z.string(),
  change: StoredChange.optional(),
  /** The link that the change's file was named by, which may be what makes it secret. */
  alias: z.string().optional(),
  /** The change is to text that is only in an editor. */
  unsaved: z.boolean().optional(),
  /** The question comes from a call that is under way. */
  midCall: z.boolean().optional(),
  /** An amendment that is not answered yet. */
  draft: z.object({ content: z.string(), base: z.string().optional() }).optional(),
  grants: z.array(Grant),
});
export type Subject = z.infer<typeof Subject>;

export interface WaitRecord {
  seq: number;
  /** An answered wait closes when its calls have their results. */
  state: 'open' | 'answered' | 'closed';
  wait: Wait;
  subject: Subject;
  answer?: Answer;
}

type Row = Pick<WaitRecord, 'seq' | 'state'> & { wait: string; subject: string; answer: string | null };

/** A subagent's wait is shown as its parent's, and holds up only the subagent. */
export function runHeldBy({ runId, subagent }: Wait): string {
  return subagent?.runId ?? runId;
}

export class Waits {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  open(wait: Wait, subject: Subject): void {
    const values = [wait.id, wait.sessionId, runHeldBy(wait), JSON.stringify(wait), JSON.stringify(subject)];
    this.#db.run(`INSERT INTO waits VALUES (NULL, ?, ?, ?, 'open', ?, ?, NULL)`, ...values);
  }

  /** Throws unless the wait can still be answered. */
  getOpen(id: string): WaitRecord {
    const row = this.#db.get<Row>('SELECT * FROM waits WHERE id = ?', id);
    const remedy = '`cairn waits` lists the open ones.';
    if (!row) throw new CairnError('not_found', `There is no wait "${id}". ${remedy}`);
    const [record] = row.state === 'open' ? parse(row) : [];
    if (record) return record;
    const fate = row.answer ? 'was answered already' : 'is no longer needed';
    throw new CairnError('wait_closed', `Wait ${id} ${fate}. ${remedy}`);
  }

  /** Those that are open or answered. */
  ofRun(runId: string): WaitRecord[] {
    return this.#db
      .all<Row>(`SELECT * FROM waits WHERE run_id = ? AND state != 'closed' ORDER BY seq`, runId)
      .flatMap(parse);
  }

  openOfRun(runId: string): Wait[] {
    return this.ofRun(runId).flatMap(({ state, wait }) => (state === 'open' ? [wait] : []));
  }

  listOpen(filter: { sessionId?: string; workspace?: string }, after: number, limit: number): WaitRecord[] {
    const sql = `SELECT waits.* FROM waits JOIN sessions ON sessions.id = session_id
      WHERE state = 'open' AND waits.seq > ?1 AND (?3 IS NULL OR ?3 IN (workspace, project))
      AND (session_id = ifnull(?2, session_id) OR run_id IN (SELECT id FROM runs WHERE runs.session_id = ?2))
      ORDER BY waits.seq LIMIT ?4`;
    return this.#db.all<Row>(sql, after, filter.sessionId ?? null, filter.workspace ?? null, limit).flatMap(parse);
  }

  revise(wait: Wait, subject: Subject): void {
    this.#db.run(
      'UPDATE waits SET wait = ?, subject = ? WHERE id = ?',
      JSON.stringify(wait),
      JSON.stringify(subject),
      wait.id,
    );
  }

  answer(id: string, answer: Answer): void {
    this.#db.run(`UPDATE waits SET state = 'answered', answer = ? WHERE id = ?`, JSON.stringify(answer), id);
  }

  /** Closes a wait that is still open, and says whether it was. */
  withdraw(id: string): boolean {
    return (
      this.#db.get(`UPDATE waits SET state = 'closed' WHERE id = ? AND state = 'open' RETURNING 1`, id) !== undefined
    );
  }

  close(id: string): void {
    this.#db.run(`UPDATE waits SET state = 'closed' WHERE id = ?`, id);
  }
}

/** A damaged one counts as none, so its call asks again. */
function parse({ seq, state, ...row }: Row): WaitRecord[] {
  const [wait, subject] = [parseStored(Wait, row.wait), parseStored(Subject, row.subject)];
  const answer = row.answer === null ? undefined : parseStored(Answer, row.answer);
  return wait && subject && (answer || row.answer === null) ? [{ seq, state, wait, subject, answer }] : [];
}
