import assert from 'node:assert/strict';
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { ids, openChat } from '../support/chat.ts';
import { shareHost, watch } from '../support/lab.ts';
import { tamper } from '../support/ledger.ts';
import { calls, edit, gate, shell, write } from '../support/model-server.ts';

describe('the list of sessions', () => {
  shareHost();

  it('keeps the sessions that two windows start at once', async () => {
    const { lab, list } = await openChat({ replies: ['A', 'B'] });
    const runs = await Promise.all([lab.run({ prompt: 'One' }), lab.run({ prompt: 'Two' })]);
    await lab.killHost();
    assert.deepEqual(new Set(ids(await list())), new Set(runs.map(({ sessionId }) => sessionId)));
  });

  it('keeps a changed title, pins and archives, and restores on a new prompt', async () => {
    const { client, converse, say, list } = await openChat();
    const [a, b] = [await converse(['First\nline']), await converse(['Second'])];
    await client.call('session/update', { sessionId: a, title: ' My\ntitle ', pinned: true });
    await client.call('session/update', { sessionId: b, archived: true });
    await say(a, 'More');
    assert.deepEqual(
      (await list()).map(({ title, pinned }) => [title, pinned]),
      [['My title', true]],
    );
    assert.deepEqual(ids(await list({ archived: 'only' })), [b]);
    await say(b, 'Back');
    assert.deepEqual([ids(await list()), ids(await list({ pinned: true }))], [[b, a], [a]]);
  });

  it('marks an answer unread until a client has shown that revision', async () => {
    const { lab, client, converse, say, list } = await openChat();
    const sessionId = await converse(['One']);
    const [{ revision: first, unread }] = await list();
    await say(sessionId, 'Two');
    await lab.connect().call('session/markRead', { sessionId, revision: first });
    const afterOld = (await list())[0].unread;
    const other = watch(client, sessionId);
    await lab.connect().call('session/markRead', { sessionId, revision: first + 100 });
    await other.until(({ state }) => !state.session.unread);
    await say(sessionId, 'Three');
    assert.deepEqual([unread, afterOld, (await list())[0].unread], [true, true, true]);
  });

  it('can be watched, across a restart', async () => {
    const { lab, client, converse } = await openChat();
    let changes = await client.call('session/watch', {});
    const next = async (work) => {
      [changes] = await Promise.all([client.call('session/watch', { after: changes.cursor }), work]);
      return [changes.reset, changes.changed.map(({ title }) => title), changes.deleted];
    };
    const sessionId = await converse(['Hello']);
    assert.deepEqual(await next(), [false, ['Hello'], []]);
    assert.deepEqual(await next(client.call('session/delete', { sessionId })), [false, [], [sessionId]]);
    assert.deepEqual(await next(lab.killHost()), [true, [], []]);
  });

  it('keeps the summary that a model makes, from less when the session is too long', async () => {
    const { lab, client, converse, list } = await openChat();
    const sessionId = await converse(['Rename the cart. '.repeat(1000), 'Renamed.']);
    const overflow = {
      status: 400,
      raw: ['{"error":{"code":"context_length_exceeded","message":"maximum context length"}}'],
    };
    lab.model.script(overflow, 'The cart was renamed.');
    await client.call('session/summarize', { sessionId });
    assert.equal((await list())[0].summary, 'The cart was renamed.');
    assert.match(lab.model.requests.at(-1).messages.at(-1).content, /^User: Rename the cart.*Agent: Renamed\.$/s);
  });
});

describe('sessions follow their folder', () => {
  shareHost();
  const at = (lab, path) => ({ workspace: pathToFileURL(lab.path(path)).href });

  it('through a symlink', async () => {
    const { lab, converse, list } = await openChat();
    const id = await converse(['Hello']);
    symlinkSync(lab.folder, lab.path('../link'));
    assert.deepEqual(ids(await list(at(lab, '../link'))), [id]);
  });

  it('when it is renamed, with an edit waiting', async () => {
    const { lab, client, converse, say, list } = await openChat({ files: { f: 'a' } });
    const id = await converse();
    const { runId } = await say(id, 'Edit.', [calls(edit('f', 'a', 'b')), 'Done.']);
    renameSync(lab.folder, lab.path('../renamed'));
    assert.deepEqual(ids(await list(at(lab, '../renamed'))), [id]);
    for (let wait; (wait = (await client.call('run/wait', { runId })).wait);) {
      await client.call('wait/answer', { waitId: wait.id, decision: 'approve' });
    }
    assert.equal(lab.read('../renamed/f'), 'b');
  });

  it('with its memory, and keeps a block that an earlier project left at the new path', async () => {
    const { lab, client } = await openChat({ files: { '../old/f': '' } });
    for (const [path, content] of [
      ['.', 'Moved.'],
      ['../old', 'Left.'],
    ])
      await client.call('block/update', { ...at(lab, path), name: 'project', content });
    rmSync(lab.path('../old'), { recursive: true });
    renameSync(lab.folder, lab.path('../old'));
    const { items } = await client.call('block/list', at(lab, '../old'));
    assert.equal(items.find(({ name }) => name === 'project').content, 'Moved.\nLeft.');
  });

  it('and not into another that takes its place on the disk', async () => {
    const { lab, converse, list } = await openChat();
    await converse(['Hello']);
    rmSync(lab.folder, { recursive: true });
    mkdirSync(lab.path('../other'));
    assert.deepEqual(await list(at(lab, '../other')), []);
  });
});

describe('searching sessions', () => {
  shareHost();

  it('finds a word from the middle, in a prompt or a reply, with a snippet', async () => {
    const { converse, items, search } = await openChat();
    const id = await converse(
      ['Start'],
      ['Why is it slow?', `${'Well, '.repeat(50)}the Café\nlimiter blocks.`],
      ['End'],
    );
    await converse(['Another']);
    const [hit, ...others] = await search('cafe limi');
    assert.deepEqual([hit.id, hit.itemId, others], [id, (await items(id))[3].id, []]);
    assert.match(hit.snippet, /^….*the Café limiter blocks\.$/);
  });

  it('takes whatever is typed as words', async () => {
    const { converse, search } = await openChat();
    await converse(['Hi', 'See src/cart.js AND get_total(x), 缓存失效了']);
    const found = [
      'src/cart.js',
      'get_total(',
      'AND',
      '"see src"',
      'cart OR',
      '失效',
      "x'), --",
      '*',
      '"',
      'text:see',
      '\0',
      '效失',
    ];
    const counts = [];
    for (const query of found) counts.push((await search(query)).length);
    assert.deepEqual(counts, [1, 1, 1, 1, 0, 1, 1, 0, 0, 0, 0, 0]);
  });

  it('puts titles first, finds archived sessions, and keeps to a workspace', async () => {
    const { lab, client, converse, search } = await openChat({ files: { '../other/x': '' } });
    const [titled, archived] = [await converse(['Hi']), await converse(['Hi', 'A parser.'])];
    await client.call('session/update', { sessionId: titled, title: 'Parser work' });
    await client.call('session/update', { sessionId: archived, archived: true });
    assert.deepEqual(ids(await search('parser')), [titled, archived]);
    assert.deepEqual(await search('parser', { workspace: pathToFileURL(lab.path('../other')).href }), []);
  });
});

describe('deleting a session', () => {
  const ledgerFiles = ({ home }) =>
    readdirSync(home)
      .filter((name) => name.startsWith('cairn.db'))
      .map((name) => join(home, name));

  it('frees the space, and leaves its words nowhere', async () => {
    const { lab, client, converse, search } = await openChat();
    const size = () => ledgerFiles(lab).reduce((sum, path) => sum + statSync(path).size, 0);
    await client.call('session/delete', { sessionId: await converse(['Hi']) });
    const empty = size();
    const big = `zanzibar\n${'x'.repeat(2_000_000)}`;
    const sessionId = await converse(['About zanzibar', [calls(write('f', big)), 'Zanzibar.'], { approveAll: true }]);
    await client.call('session/delete', { sessionId });
    assert.deepEqual(await search('zanzibar'), []);
    assert.ok(size() < empty + 100_000, `${size()} bytes, and ${empty} when empty`);
    assert.deepEqual(
      ledgerFiles(lab).filter((path) => /zanzibar/i.test(readFileSync(path, 'latin1'))),
      [],
    );
  });

  it('stops its run and its queue, and tells those who follow it', async () => {
    const { lab, client, list } = await openChat({ replies: [{ text: ['Hm', gate()] }] });
    const { sessionId } = await lab.start();
    await client.call('run/start', { sessionId, prompt: 'Queued' });
    const follower = watch(client, sessionId);
    await follower.until(({ items }) => items.at(-1).text === 'Hm');
    const ended = assert.rejects(
      follower.until(() => false),
      { code: 'not_found' },
    );
    await lab.connect().call('session/delete', { sessionId });
    await ended;
    assert.deepEqual([await list(), lab.model.requests.length], [[], 1]);
  });

  it('happens by itself after the time to live, but not to one that is pinned, active or recent', async () => {
    const { lab, client, converse, list } = await openChat();
    const old = await converse(['Old']);
    const pinned = await converse(['Pinned']);
    const waiting = await converse(['Waiting', calls(shell('true'))]);
    const recent = await converse(['Recent']);
    const called = await client.call('tool/execute', { workspace: lab.workspace, tool: 'list_files' });
    await client.call('run/wait', called);
    const draft = async () => (await client.call('session/create', { workspace: lab.workspace, draft: true })).id;
    const [empty, used] = [await draft(), await draft()];
    lab.model.script('Hi.');
    await client.call('run/wait', await client.call('run/start', { sessionId: used, prompt: 'Used' }));
    await client.call('session/update', { sessionId: used, archived: true });
    await client.call('session/update', { sessionId: pinned, pinned: true });
    await tamper(lab, (db) =>
      db.prepare(`UPDATE sessions SET updated_at = '2001-01-01T00:00:00.000Z' WHERE id != ?`).run(recent),
    );
    assert.ok(ids(await list()).includes(old));
    // One that only read goes with no time to live.
    await assert.rejects(client.call('session/get', called), { code: 'not_found' });
    await assert.rejects(client.call('session/get', { sessionId: empty }), { code: 'not_found' });
    assert.deepEqual(ids(await list({ archived: 'only' })), [used]);
    lab.configure({ sessions: { ttl_days: 30 } });
    await lab.killHost();
    assert.deepEqual(new Set(ids(await list())), new Set([pinned, waiting, recent]));
  });
});
