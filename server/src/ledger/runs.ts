import * as z from 'zod';
import { CairnError } from '../../../protocol/errors.ts';
import { Usage, type RunStatus } from '../../../protocol/resources.ts';
import type { Database } from './database.ts';
import { Ending, RunSettings, StoredFile } from './event-types.ts';
import { newId } from './ids.ts';
import type { Memo } from './memo.ts';
import { parseStored } from './stored.ts';
import { NO_USAGE } from './usage.ts';

const Progress = z.object({
  usage: Usage,
  /** Of its latest reply, as of its latest stop. */
  text: z.string(),
  runningMs: z.number(),
  /** What it had cost when the user last let it go past its spending cap. */
  approvedCost: z.number().optional(),
  /** The editor window whose unsaved buffers it reads. */
  window: z.string().optional(),
  /** Set before the status when a run is told to end, so that a crash in between still ends it. */
  ending: Ending.optional(),
});
type Progress = z.infer<typeof Progress>;

/** A run whose record cannot be read can only end. */
const DAMAGED: Progress = {
  usage: NO_USAGE,
  text: '',
  runningMs: 0,
  ending: {
    outcome: 'failed',
    error: { code: 'storage_failed', message: "This run's record is damaged. Send a new prompt." },
  },
};
const NO_SETTINGS: RunSettings = { model: '', pins: {}, startedAt: '' };

/** A part of the system prompt. The context status shows its `name`, and `warning` says what it had to leave out. */
const Section = z.object({ name: z.string(), text: z.string(), warning: z.string().optional() });
export type Section = z.infer<typeof Section>;

export interface RunRecord extends Progress {
  id: string;
  sessionId: string;
  /** Of a subagent: the run that waits for it. */
  parentId?: string;
  status: RunStatus;
  settings: RunSettings;
}

export interface UserMessage {
  text: string;
  /** What a slash command stands for. */
  expansion?: string;
  files: StoredFile[];
}

/** A prompt or a steering message that is not in the history yet. */
export interface PendingMessage extends UserMessage {
  runId: string;
  steering: boolean;
}

const COLUMNS = 'id, session_id, status, settings, progress, parent_id';

interface Row {
  id: string;
  session_id: string;
  status: RunStatus;
  settings: string;
  progress: string;
  parent_id: string | null;
}

export class Runs {
  readonly #db: Database;
  readonly #byId: Memo<RunRecord | undefined>;
  readonly #stalled = new Set<string>();

  constructor(db: Database) {
    this.#db = db;
    this.#byId = db.memo();
  }

  enqueue(sessionId: string, settings: RunSettings, parentId?: string): string {
    const id = newId('r');
    const progress: Progress = { usage: NO_USAGE, text: '', runningMs: 0 };
    const values = [id, sessionId, JSON.stringify(settings), JSON.stringify(progress), parentId ?? null];
    this.#db.run(`INSERT INTO runs VALUES (NULL, ?, ?, 'queued', ?, ?, NULL, ?)`, ...values);
    return id;
  }

  /** The events of an import, or of a deleted parent, name runs that are not here. */
  find(id: string): RunRecord | undefined {
    return this.#byId.get(id, () => {
      const row = this.#db.get<Row>(`SELECT ${COLUMNS} FROM runs WHERE id = ?`, id);
      return row && Object.freeze(this.#parse(row));
    });
  }

  get(id: string): RunRecord {
    const run = this.find(id);
    if (run) return run;
    throw new CairnError('not_found', `There is no run "${id}". \`run/start\` gives a run's id.`);
  }

  isActive(id: string): boolean {
    return this.#db.get(`SELECT 1 FROM runs WHERE id = ? AND status != 'ended'`, id) !== undefined;
  }

  /** The session's first run that has not ended. All others are queued behind it. */
  current(sessionId: string): RunRecord | undefined {
    const sql = `SELECT ${COLUMNS} FROM runs WHERE session_id = ? AND status != 'ended' ORDER BY seq LIMIT 1`;
    const row = this.#db.get<Row>(sql, sessionId);
    return row && this.#parse(row);
  }

  latest(sessionId: string): RunRecord | undefined {
    const row = this.#db.get<Row>(
      `SELECT ${COLUMNS} FROM runs WHERE session_id = ? ORDER BY seq DESC LIMIT 1`,
      sessionId,
    );
    return row && this.#parse(row);
  }

  /** The active one, then those that are queued. */
  notEnded(sessionId: string): RunRecord[] {
    const sql = `SELECT ${COLUMNS} FROM runs WHERE session_id = ? AND status != 'ended' ORDER BY seq`;
    return this.#db.all<Row>(sql, sessionId).map((row) => this.#parse(row));
  }

  subagentsOf(id: string, which: 'active' | 'all' = 'active'): RunRecord[] {
    const sql = `SELECT ${COLUMNS} FROM runs WHERE parent_id = ? AND (? OR status != 'ended') ORDER BY seq`;
    return this.#db.all<Row>(sql, id, Number(which === 'all')).map((row) => this.#parse(row));
  }

  setStatus(id: string, status: RunStatus): void {
    this.#db.run('UPDATE runs SET status = ? WHERE id = ?', status, id);
    this.#db.afterCommit(() => this.#stalled.delete(id) && this.#byId.clear());
  }

  /** For a run that stopped because nothing could be written, not even its status. It reads as paused. */
  stall(id: string): void {
    this.#stalled.add(id);
    this.#byId.clear();
  }

  isStalled(id: string): boolean {
    return this.#stalled.has(id);
  }

  update(id: string, change: Partial<Progress>): void {
    const progress = Progress.parse({ ...this.get(id), ...change });
    this.#db.run('UPDATE runs SET progress = ? WHERE id = ?', JSON.stringify(progress), id);
  }

  sections(id: string): Section[] | undefined {
    const stored = this.#db.get<{ sections: string | null }>('SELECT sections FROM runs WHERE id = ?', id)?.sections;
    return stored ? parseStored(Section.array(), stored) : undefined;
  }

  setSections(id: string, sections: Section[] | undefined): void {
    this.#db.run('UPDATE runs SET sections = ? WHERE id = ?', sections ? JSON.stringify(sections) : null, id);
  }

  interruptAll(): void {
    this.#db.run(`UPDATE runs SET status = 'interrupted' WHERE status != 'ended' AND status = 'running'`);
  }

  post({ runId, steering, text, files, expansion }: PendingMessage): void {
    this.#db.run(
      'INSERT INTO messages VALUES (NULL, ?, ?, ?, ?, ?)',
      runId,
      Number(steering),
      text,
      JSON.stringify(files),
      expansion ?? null,
    );
  }

  pending(sessionId: string): PendingMessage[] {
    const sql = `SELECT run_id AS runId, steering, text, files, expansion FROM runs JOIN messages ON run_id = id
      WHERE session_id = ? AND status != 'ended' ORDER BY runs.seq, messages.seq`;
    return this.#db
      .all<{ runId: string; steering: number; text: string; files: string; expansion: string | null }>(sql, sessionId)
      .map(({ steering, files, expansion, ...rest }) => ({
        ...rest,
        ...(expansion !== null && { expansion }),
        steering: steering === 1,
        files: StoredFile.array().parse(JSON.parse(files)),
      }));
  }

  hasMessages(runId: string): boolean {
    return this.#db.get('SELECT 1 FROM messages WHERE run_id = ? LIMIT 1', runId) !== undefined;
  }

  /** Removes a run's pending messages, and gives them. */
  takeMessages(sessionId: string, runId: string): PendingMessage[] {
    const messages = this.pending(sessionId).filter((message) => message.runId === runId);
    this.#db.run('DELETE FROM messages WHERE run_id = ?', runId);
    return messages;
  }

  #parse({ id, session_id, status: stored, settings, progress, parent_id }: Row): RunRecord {
    const [progressed, settled] = [parseStored(Progress, progress), parseStored(RunSettings, settings)];
    const status = stored === 'running' && this.#stalled.has(id) ? 'paused' : stored;
    return {
      ...(progressed && settled ? progressed : DAMAGED),
      id,
      sessionId: session_id,
      parentId: parent_id ?? undefined,
      status,
      settings: settled ?? NO_SETTINGS,
    };
  }
}
