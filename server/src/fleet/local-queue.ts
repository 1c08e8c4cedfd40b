// A queue in one SQLite file, for one process. What a dead process had claimed is free as soon as the next opens it.
import { join } from 'node:path';
import type { DatabaseSync, SQLInputValue } from 'node:sqlite';
import * as z from 'zod';
import { CairnError } from '../../../protocol/errors.ts';
import { lockFolder } from './lock.ts';
import { KEEP_SECONDS, MAX_PAUSE_SECONDS, type Claim, type Lane, type Queue } from './queue.ts';

const SET_UP = `
  PRAGMA auto_vacuum = FULL;
  PRAGMA journal_mode = WAL;
  PRAGMA synchronous = FULL;
  CREATE TABLE IF NOT EXISTS entries (
    lane TEXT NOT NULL,
    id TEXT NOT NULL,
    state TEXT NOT NULL DEFAULT 'queued',
    attempt INTEGER NOT NULL DEFAULT 0,
    time INTEGER NOT NULL, -- When a queued entry is due, or when one ended.
    data TEXT NOT NULL,
    result TEXT,
    PRIMARY KEY (lane, id)
  );
  CREATE INDEX IF NOT EXISTS entries_due ON entries (state, lane, time);
  UPDATE entries SET state = 'queued' WHERE state = 'running';`;

const CLAIMED = `lane = ? AND id = ? AND attempt = ? AND state = 'running'`;
const OF_IDS = `lane = 'jobs' AND id IN (SELECT value FROM json_each(?))`;

const Taken = z.object({ id: z.string(), attempt: z.int(), data: z.string() });
const Standing = z.object({
  id: z.string(),
  attempt: z.int(),
  state: z.enum(['queued', 'running', 'done', 'cancelled']),
});

const keyOf = ({ lane, id, attempt }: Claim): SQLInputValue[] => [lane, id, attempt];

/** `remedy` is for when another process has it. */
export function openLocalQueue(folder: string, remedy: string): Queue {
  const lock = lockFolder(folder);
  if (!lock) throw new CairnError('session_busy', `Another process has the queue in ${folder}. ${remedy}`);
  const db: DatabaseSync = new (process.getBuiltinModule('node:sqlite').DatabaseSync)(join(folder, 'queue.db'));
  db.exec(SET_UP);

  const rows = (sql: string, ...values: SQLInputValue[]): Record<string, unknown>[] => db.prepare(sql).all(...values);
  const changes = (sql: string, ...values: SQLInputValue[]): boolean => db.prepare(sql).run(...values).changes > 0;
  function insert(lane: Lane, id: string, data: unknown): void {
    const sql = 'INSERT OR IGNORE INTO entries (lane, id, time, data) VALUES (?, ?, ?, ?)';
    changes(sql, lane, id, Date.now(), JSON.stringify(data));
  }
  function forgetOld(): void {
    const undelivered = `SELECT id FROM entries WHERE state IN ('queued', 'running') AND lane = 'deliveries'`;
    const sql = `DELETE FROM entries WHERE state IN ('done', 'cancelled') AND time < ? AND id NOT IN (${undelivered})`;
    changes(sql, Date.now() - KEEP_SECONDS * 1000);
  }

  return {
    name: 'this machine',
    pollMs: 100,

    async add(id, job) {
      forgetOld();
      insert('jobs', id, job);
    },

    async take(lane) {
      const next = `SELECT rowid FROM entries WHERE state = 'queued' AND lane = ? AND time <= ? ORDER BY time, rowid LIMIT 1`;
      const sql = `UPDATE entries SET state = 'running', attempt = attempt + 1 WHERE rowid = (${next}) RETURNING id, attempt, data`;
      const row = Taken.optional().parse(rows(sql, lane, Date.now())[0]);
      return row && { ...row, lane, data: JSON.parse(row.data) };
    },

    renew: async (claim) => rows(`SELECT 1 FROM entries WHERE ${CLAIMED}`, ...keyOf(claim)).length > 0,

    async finish(claim, result, delivery) {
      db.exec('BEGIN');
      try {
        const sql = `UPDATE entries SET state = 'done', time = ?, result = ? WHERE ${CLAIMED}`;
        const isOurs = changes(sql, Date.now(), JSON.stringify(result), ...keyOf(claim));
        if (isOurs && delivery) insert('deliveries', claim.id, delivery);
        db.exec('COMMIT');
        return isOurs;
      } finally {
        if (db.isTransaction) db.exec('ROLLBACK');
      }
    },

    async retry(claim) {
      const due = Date.now() + Math.min(2 ** (claim.attempt - 1), MAX_PAUSE_SECONDS) * 1000;
      changes(`UPDATE entries SET state = 'queued', time = ? WHERE ${CLAIMED}`, due, ...keyOf(claim));
    },

    async cancel(ids) {
      const sql = `UPDATE entries SET state = 'cancelled', time = ? WHERE ${OF_IDS} AND state != 'done'`;
      changes(sql, Date.now(), JSON.stringify(ids));
    },

    async states(ids) {
      const found = rows(`SELECT id, state, attempt FROM entries WHERE ${OF_IDS}`, JSON.stringify(ids));
      return new Map(found.map((row) => Standing.parse(row)).map(({ id, ...standing }) => [id, standing]));
    },

    async result(id) {
      const result = rows(`SELECT result FROM entries WHERE lane = 'jobs' AND id = ?`, id)[0]?.result;
      return typeof result === 'string' ? JSON.parse(result) : undefined;
    },

    length: async () =>
      Number(rows(`SELECT count(*) AS n FROM entries WHERE state = 'queued' AND lane = 'jobs'`)[0]?.n),

    async close() {
      db.close();
      lock.release();
    },
  };
}
