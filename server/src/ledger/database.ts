import { rmSync } from 'node:fs';
import type { DatabaseSync, SQLInputValue, StatementSync } from 'node:sqlite';
import { CairnError, messageOf } from '../../../protocol/errors.ts';
import { Memo } from './memo.ts';

const BUSY_MS = 5000;
const SHRINK_AGAIN_MS = 250;

/** One SQLite file: its version, statements and transactions. */
export class Database {
  readonly path: string;
  readonly #sqlite: DatabaseSync;
  readonly #statements = new Map<string, StatementSync>();
  readonly #memos: Memo<unknown>[] = [];
  /** Defined while a transaction is open. */
  #afterCommit: (() => void)[] | undefined;
  #shrinking: NodeJS.Timeout | undefined;

  constructor(path: string, migrations: readonly string[] | 'read-only') {
    const { DatabaseSync } = process.getBuiltinModule('node:sqlite');
    this.path = path;
    this.#sqlite = this.#guard(
      () => new DatabaseSync(path, { timeout: BUSY_MS, readOnly: migrations === 'read-only' }),
    );
    if (migrations !== 'read-only') this.#migrate(migrations);
  }

  all<Row>(sql: string, ...values: SQLInputValue[]): Row[] {
    // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- The schema is ours, and its version is checked.
    return this.#guard(() => this.#statement(sql).all(...values)) as Row[];
  }

  // oxlint-disable-next-line typescript/no-unnecessary-type-parameters -- The caller names the row that its SQL selects.
  get<Row>(sql: string, ...values: SQLInputValue[]): Row | undefined {
    return this.all<Row>(sql, ...values)[0];
  }

  run(sql: string, ...values: SQLInputValue[]): void {
    this.#guard(() => this.#statement(sql).run(...values));
  }

  /** Gives the new row's rowid. */
  insert(sql: string, ...values: SQLInputValue[]): number {
    return Number(this.#guard(() => this.#statement(sql).run(...values)).lastInsertRowid);
  }

  /** Reads only as far as the caller goes. The same `sql` must not be run meanwhile. */
  *each<Row>(sql: string, ...values: SQLInputValue[]): Generator<Row> {
    // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- As in `all`.
    yield* this.#guard(() => this.#statement(sql).iterate(...values)) as Iterable<Row>;
  }

  /** For records that are asked for again and again. Any write clears it. */
  memo<Value>(): Memo<Value> {
    const memo = new Memo<Value>();
    this.#memos.push(memo);
    return memo;
  }

  /** Survives the death of the process. Inside another transaction it is part of that one. */
  transaction<T>(work: () => T): T {
    if (this.#afterCommit) return work();
    this.run('BEGIN IMMEDIATE');
    const callbacks: (() => void)[] = (this.#afterCommit = []);
    let result: T;
    try {
      result = work();
      this.run('COMMIT');
    } catch (error) {
      if (this.#sqlite.isTransaction) this.run('ROLLBACK');
      // SQLite may have rolled back by itself.
      this.#clearMemos();
      throw error;
    } finally {
      this.#afterCommit = undefined;
    }
    for (const callback of callbacks) callback();
    return result;
  }

  /** Survives a power cut too, at the price of a sync: for what is acknowledged, and before a side effect. */
  durably<T>(work: () => T): T {
    if (this.#afterCommit) return work();
    this.#exec('PRAGMA synchronous = FULL');
    try {
      return this.transaction(work);
    } finally {
      this.#exec('PRAGMA synchronous = NORMAL');
    }
  }

  /** Memory and clients must never learn of a write that is then rolled back. */
  afterCommit(callback: () => void): void {
    if (this.#afterCommit) this.#afterCommit.push(callback);
    else callback();
  }

  /** Gives the room of what was deleted back to the disk, and leaves no copy of it in the log. */
  shrink(): void {
    clearTimeout(this.#shrinking);
    // A reader in another thread keeps the log in use, and waiting for it here would hold up every run.
    this.#exec('PRAGMA incremental_vacuum; PRAGMA busy_timeout = 0');
    try {
      const isBusy = this.get<{ busy: number }>('PRAGMA wal_checkpoint(TRUNCATE)')?.busy;
      if (isBusy) this.#shrinking = setTimeout(() => this.#shrinkAgain(), SHRINK_AGAIN_MS).unref();
    } finally {
      this.#exec(`PRAGMA busy_timeout = ${BUSY_MS}`);
    }
  }

  close(): void {
    clearTimeout(this.#shrinking);
    this.#sqlite.close();
  }

  #shrinkAgain(): void {
    try {
      this.shrink();
    } catch {
      // Nobody waits for this. The next write reports what is wrong with the disk.
    }
  }

  #migrate(migrations: readonly string[]): void {
    const version = this.get<{ user_version: number }>('PRAGMA user_version')?.user_version ?? 0;
    if (version > migrations.length) {
      throw new CairnError(
        'storage_failed',
        `${this.path} was written by a newer Cairn (format ${version}; this one knows ${migrations.length}). Update Cairn.`,
      );
    }
    this.#exec(
      'PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON',
    );
    if (version === migrations.length) return;
    if (this.get('SELECT 1 FROM sqlite_schema LIMIT 1')) {
      const backup = `${this.path}.v${version}.backup`;
      rmSync(backup, { force: true });
      this.run('VACUUM INTO ?', backup);
    }
    this.durably(() =>
      this.#exec(`${migrations.slice(version).join(';')}; PRAGMA user_version = ${migrations.length}`),
    );
  }

  #exec(sql: string): void {
    this.#guard(() => this.#sqlite.exec(sql));
  }

  #clearMemos(): void {
    for (const memo of this.#memos) memo.clear();
  }

  #statement(sql: string): StatementSync {
    if (!sql.startsWith('SELECT')) this.#clearMemos();
    const statement = this.#statements.get(sql) ?? this.#sqlite.prepare(sql);
    this.#statements.set(sql, statement);
    return statement;
  }

  #guard<T>(work: () => T): T {
    try {
      return work();
    } catch (cause) {
      const remedy = 'Check that its disk has room and that the file is writable and whole, then try again.';
      throw new CairnError('storage_failed', `Cannot use ${this.path}: ${messageOf(cause)}. ${remedy}`, { cause });
    }
  }
}
