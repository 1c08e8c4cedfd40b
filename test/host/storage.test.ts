import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { MIGRATIONS } from '../../server/src/ledger/migrations.ts';
import { openChat } from '../support/chat.ts';
import { afterTest } from '../support/cleanup.ts';
import { openLab, watch } from '../support/lab.ts';
import { tamper } from '../support/ledger.ts';
import { calls, gate, shell } from '../support/model-server.ts';

describe('a ledger that cannot be written', () => {
  it('holds the run before its next side effect, says why, and lets it be resumed', async () => {
    const hold = gate();
    const lab = await openLab({ replies: [{ text: ['Now.', hold], calls: [shell('touch m')] }, 'Done.'] });
    const { client, sessionId, runId, stop } = await lab.start({ approveAll: true });
    const watcher = watch(client, sessionId);
    await watcher.until(({ items }) => items.at(-1).text === 'Now.');

    const db = new DatabaseSync(join(lab.home, 'cairn.db'), { timeout: 5000 });
    afterTest(() => db.close());
    db.exec(`CREATE TRIGGER no_room BEFORE INSERT ON events WHEN new.type = 'intent'
      BEGIN SELECT RAISE(FAIL, 'database or disk is full'); END`);
    hold.open();
    const { items } = await watcher.until(({ state }) => state.run.status === 'paused');
    assert.match(items.at(-1).text, /disk is full.*has room/);
    assert.equal(existsSync(lab.path('m')), false);

    db.exec('DROP TRIGGER no_room');
    await client.call('run/resume', { runId });
    assert.deepEqual([(await stop()).text, existsSync(lab.path('m'))], ['Done.', true]);
  });
});

describe('a ledger in an older format', () => {
  it('is backed up and migrated once, when four hosts start at once', async () => {
    const lab = await openLab();
    const query = (name, sql) => {
      const db = new DatabaseSync(join(lab.home, name));
      try {
        return db
          .prepare(sql)
          .all()
          .map((row) => Object.values(row)[0]);
      } finally {
        db.close();
      }
    };
    query('cairn.db', 'CREATE TABLE older (text)');
    const statuses = await Promise.all([1, 2, 3, 4].map(() => lab.connect().call('host/status', {})));
    assert.equal(new Set(statuses.map(({ pid }) => pid)).size, 1);
    assert.deepEqual(query('cairn.db.v0.backup', 'SELECT name FROM sqlite_schema'), ['older']);
    assert.deepEqual(query('cairn.db', 'PRAGMA user_version'), [MIGRATIONS.length]);
  });
});

describe('a damaged row', () => {
  for (const [table, column] of [
    ['sessions', 'choices'],
    ['runs', 'settings'],
    ['waits', 'subject'],
  ]) {
    it(`in ${table} keeps no session from being listed, used and deleted`, async () => {
      const { lab, client, converse, say, list } = await openChat();
      const sessionId = await converse(['Go', calls(shell('true'))]);
      await tamper(lab, (db) => db.exec(`UPDATE ${table} SET ${column} = '{x'`));
      assert.equal((await list()).length, 1);
      assert.equal((await say(sessionId, 'Again', 'Fine.', { supersede: true })).text, 'Fine.');
      await client.call('session/delete', { sessionId });
    });
  }
});
