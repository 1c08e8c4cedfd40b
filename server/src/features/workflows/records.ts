// What the ledger keeps of a workflow's run: its plan, and a record for each time that a step began.
import * as z from 'zod';
import { CairnError } from '../../../../protocol/errors.ts';
import { StepEvidence, WorkflowProgress, WorkflowTrace } from '../../../../protocol/methods/workflows.ts';
import type { Database } from '../../ledger/database.ts';
import { parseStored } from '../../ledger/stored.ts';

const Fields = z.record(z.string(), z.unknown());

export const Plan = z.object({
  source: z.string(),
  path: z.string(),
  uri: z.string().optional(),
  params: Fields,
  evidence: z.boolean(),
  replayOf: WorkflowTrace.shape.replayOf,
  /** Masked while the keys of the run's environment are known. */
  shown: z.object({ source: z.string().optional(), params: Fields }),
});
export type Plan = z.infer<typeof Plan>;

const Result = z.looseObject({ status: z.enum(['done', 'failed', 'skipped']), error: z.string().nullable() });

/** How one try went. After a `final` failure no try follows, and after a `denied` one none of a group around it. */
const Outcome = z.object({ result: Result, final: z.boolean().optional(), denied: z.boolean().optional() });
export type Outcome = z.infer<typeof Outcome>;

/** `repair` asks again for an answer that did not fit. `doubt` asks the user about a call that a crash cut off. */
const NextCall = z.object({ purpose: z.enum(['try', 'repair', 'doubt']), name: z.string(), input: Fields });
export type NextCall = z.infer<typeof NextCall>;

const Attempt = z.object({
  startedAt: z.number(),
  limitMs: z.number().optional(),
  workMs: z.number(),
  /** The call whose result is awaited. */
  open: NextCall.pick({ purpose: true }).extend({ itemId: z.string(), since: z.number() }).optional(),
  next: NextCall.optional(),
  repairs: z.int().optional(),
  sessionId: z.string().optional(),
  outcome: Outcome.optional(),
  endedAt: z.number().optional(),
  /** The user asked for another try. */
  again: z.boolean().optional(),
});
export type Attempt = z.infer<typeof Attempt>;

export const StepRecord = z.object({
  key: z.string(),
  id: z.string(),
  /** It is the whole of a step with `foreach`, whose items have records of their own. */
  loop: z.object({ items: z.array(z.unknown()).optional(), total: z.int(), finished: z.int() }).optional(),
  startedAt: z.number(),
  tries: z.int(),
  /** Without the time that it waited for an approval, or for steps beside it. */
  workMs: z.number(),
  /** What it read from a secret file. */
  secrets: z.array(z.string()).optional(),
  attempt: Attempt.optional(),
  retryAt: z.number().optional(),
  /** That of its last try, and in the end the step's. */
  outcome: Outcome.optional(),
  /** No try is left, and `on_error` has its turn. */
  spent: z.boolean().optional(),
  /** With it, the step is finished. */
  endedAt: z.number().optional(),
  /** It failed, and `on_error` did not make up for that. */
  fatal: z.boolean().optional(),
  reused: z.boolean().optional(),
  itemId: z.string().optional(),
  /** Masked. */
  evidence: StepEvidence.pick({ input: true, output: true, error: true, tries: true, changes: true }).optional(),
});
export type StepRecord = z.infer<typeof StepRecord>;

function whole<T>(schema: z.ZodType<T>, json: string): T {
  const value = parseStored(schema, json);
  if (value !== undefined) return value;
  throw new CairnError('step_failed', "A record of this workflow's run is damaged. Run the workflow anew.");
}

export class Records {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  begin(runId: string, plan: Plan, progress: WorkflowProgress): void {
    const sql = 'INSERT INTO workflow_runs VALUES (?, NULL, ?, NULL, ?)';
    this.#db.run(sql, runId, JSON.stringify(progress), JSON.stringify(plan));
  }

  plan(runId: string): Plan {
    const row = this.#db.get<{ plan: string }>('SELECT plan FROM workflow_runs WHERE run_id = ?', runId);
    if (row) return whole(Plan, row.plan);
    throw new CairnError('not_found', `There is no workflow run "${runId}". \`cairn workflow runs\` lists them.`);
  }

  progress(runId: string): WorkflowProgress | undefined {
    const row = this.#db.get<{ progress: string }>('SELECT progress FROM workflow_runs WHERE run_id = ?', runId);
    return row && parseStored(WorkflowProgress, row.progress);
  }

  /** In the order that they began. */
  steps(runId: string): StepRecord[] {
    return this.#db
      .all<{ record: string }>('SELECT record FROM workflow_steps WHERE run_id = ? ORDER BY seq', runId)
      .map(({ record }) => whole(StepRecord, record));
  }

  save(runId: string, records: Iterable<StepRecord>, progress: WorkflowProgress): void {
    const sql = `INSERT INTO workflow_steps VALUES (NULL, ?1, ?2, ?3) ON CONFLICT (run_id, key) DO UPDATE SET record = ?3`;
    for (const record of records) this.#db.run(sql, runId, record.key, JSON.stringify(record));
    this.#db.run('UPDATE workflow_runs SET progress = ? WHERE run_id = ?', JSON.stringify(progress), runId);
  }

  setDue(runId: string, dueAt: number | undefined): void {
    this.#db.run('UPDATE workflow_runs SET due_at = ? WHERE run_id = ?', dueAt ?? null, runId);
  }

  due(): { runId: string; dueAt: number }[] {
    return this.#db.all('SELECT run_id AS runId, due_at AS dueAt FROM workflow_runs WHERE due_at IS NOT NULL');
  }

  setOutput(runId: string, output: unknown): void {
    this.#db.run('UPDATE workflow_runs SET output = ? WHERE run_id = ?', JSON.stringify(output) ?? null, runId);
  }

  output(runId: string): unknown {
    const row = this.#db.get<{ output: string | null }>('SELECT output FROM workflow_runs WHERE run_id = ?', runId);
    return row?.output ? parseStored(z.unknown(), row.output) : undefined;
  }

  /** The ids of runs, the newest first. */
  list(filter: { workspace?: string; active?: boolean; before?: number }, limit = -1): { id: string; seq: number }[] {
    const sql = `SELECT runs.id, runs.seq FROM workflow_runs JOIN runs ON runs.id = run_id
      JOIN sessions ON sessions.id = session_id
      WHERE runs.seq < ?1 AND (?2 IS NULL OR ?2 IN (workspace, project)) AND NOT (?3 AND status = 'ended')
      ORDER BY runs.seq DESC LIMIT ?4`;
    return this.#db.all(
      sql,
      filter.before ?? Number.MAX_SAFE_INTEGER,
      filter.workspace ?? null,
      Number(filter.active ?? false),
      limit,
    );
  }

  post(runId: string, name: string, data: string): void {
    this.#db.run('INSERT INTO workflow_events VALUES (NULL, ?, ?, NULL, ?)', runId, name, data);
  }

  unread(runId: string): { count: number; bytes: number } {
    const sql = `SELECT count(*) AS count, total(octet_length(data)) AS bytes FROM workflow_events WHERE run_id = ? AND call_id IS NULL`;
    return this.#db.get(sql, runId) ?? { count: 0, bytes: 0 };
  }

  /** The data of the oldest event of this name that no other call has taken. */
  take(runId: string, name: string, callId: string): string | undefined {
    const sql = `UPDATE workflow_events SET call_id = ?3 WHERE seq = (SELECT seq FROM workflow_events
      WHERE run_id = ?1 AND name = ?2 AND ifnull(call_id, ?3) = ?3 ORDER BY seq LIMIT 1) RETURNING data`;
    return this.#db.get<{ data: string }>(sql, runId, name, callId)?.data;
  }
}
