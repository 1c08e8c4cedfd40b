import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as tick } from 'node:timers/promises';
import { Database } from '../../server/src/ledger/database.ts';
import { afterTest } from '../support/cleanup.ts';
import { scratchFolder } from '../support/scratch.ts';

const FIRST = 'CREATE TABLE notes (text TEXT)';

function versionOne() {
  const path = join(scratchFolder(), 'test.db');
  const db = new Database(path, [FIRST]);
  db.run(`INSERT INTO notes VALUES ('kept')`);
  db.close();
  return path;
}

function open(path, migrations) {
  const db = new Database(path, migrations);
  afterTest(() => db.close());
  return db;
}

const rows = (db) => db.all('SELECT * FROM notes').map((row) => Object.values(row));

describe('a memo of the database', () => {
  function openMemo() {
    const path = versionOne();
    const db = open(path, [FIRST]);
    const memo = db.memo();
    return { db, path, read: () => memo.get('all', () => rows(db).flat()) };
  }

  it('keeps what was read until a write, also one that gives rows', () => {
    const { db, read } = openMemo();
    assert.equal(read(), read());
    db.all(`UPDATE notes SET text = 'new' RETURNING 1`);
    assert.deepEqual(read(), ['new']);
  });

  it('forgets what was rolled back', () => {
    const { db, read } = openMemo();
    const work = () => {
      db.run('DELETE FROM notes');
      throw new Error(`${read().length} rows`);
    };
    assert.throws(() => db.transaction(work), /0 rows/);
    assert.deepEqual(read(), ['kept']);
  });

  it("sees another connection's write once the event loop has turned", async () => {
    const { path, read } = openMemo();
    read();
    open(path, [FIRST]).run('DELETE FROM notes');
    await new Promise(setImmediate);
    assert.deepEqual(read(), []);
  });
});

describe('the database', () => {
  it('empties its log once a reader has left, without waiting for that', async () => {
    const path = versionOne();
    const [db, reader] = [open(path, [FIRST]), open(path, 'read-only')];
    db.run(`INSERT INTO notes VALUES ('gone')`);
    reader.run('BEGIN');
    rows(reader);
    db.run(`DELETE FROM notes WHERE text = 'gone'`);
    db.shrink();
    assert.ok(readFileSync(`${path}-wal`).includes('gone'));
    reader.run('COMMIT');
    while (readFileSync(`${path}-wal`).length > 0) await tick(20);
    assert.ok(!readFileSync(path).includes('gone'));
  });

  it('migrates after a backup', () => {
    const path = versionOne();
    assert.deepEqual(rows(open(path, [FIRST, 'ALTER TABLE notes ADD seen DEFAULT 0'])), [['kept', 0]]);
    assert.deepEqual(rows(open(`${path}.v1.backup`, [FIRST])), [['kept']]);
  });

  it('is left as it was by a migration that fails', () => {
    const path = versionOne();
    assert.throws(() => new Database(path, [FIRST, 'DELETE FROM notes; NONSENSE']), { code: 'storage_failed' });
    assert.deepEqual(rows(open(path, [FIRST])), [['kept']]);
  });

  it('refuses a newer format, and says why', () => {
    assert.throws(() => new Database(versionOne(), []), /written by a newer Cairn/);
  });

  it('refuses a file that is no database, and leaves it alone', () => {
    const path = join(scratchFolder({ 'test.db': 'precious '.repeat(100) }), 'test.db');
    assert.throws(() => new Database(path, [FIRST]), /test\.db: file is not a database/);
    assert.equal(readFileSync(path, 'utf8'), 'precious '.repeat(100));
  });

  it('on a full disk rolls back, and tells nobody of the write', () => {
    const db = open(versionOne(), [FIRST]);
    db.get('PRAGMA max_page_count = 3');
    const fill = () => {
      db.afterCommit(() => assert.fail('announced'));
      db.run('INSERT INTO notes VALUES (?)', 'x'.repeat(100_000));
    };
    assert.throws(() => db.durably(fill), { code: 'storage_failed', message: /full.*room/ });
    assert.deepEqual(rows(db), [['kept']]);
  });
});
