import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join, relative } from 'node:path';
import { recoverMove } from '../../server/src/workspace/moving.ts';
import { openWorkspace } from '../../server/src/workspace/open.ts';
import { locateEntry } from '../../server/src/workspace/paths.ts';
import { afterTest } from '../support/cleanup.ts';
import { openLab, shareHost } from '../support/lab.ts';
import { tamper } from '../support/ledger.ts';
import { call, calls, edit, read, write } from '../support/model-server.ts';
import { scratchFolder, writeFiles } from '../support/scratch.ts';

const remove = (path) => call('delete_file', { path });
const move = (path, new_path) => call('move_file', { path, new_path });

/** The text of each file, and `-> target` for each link. */
function tree(folder) {
  const entries = fs.readdirSync(folder, { recursive: true, withFileTypes: true }).filter((it) => !it.isDirectory());
  return Object.fromEntries(
    entries.map((entry) => {
      const path = join(entry.parentPath, entry.name);
      const content = entry.isSymbolicLink() ? `-> ${fs.readlinkSync(path)}` : fs.readFileSync(path, 'latin1');
      return [relative(folder, path), content];
    }),
  );
}

function fill(folder, files) {
  for (const [path, content] of Object.entries(files)) {
    if (content.startsWith('-> ')) fs.symlinkSync(content.slice(3), join(folder, path));
    else writeFiles(folder, { [path]: Buffer.from(content, 'latin1') });
  }
}

async function open(files, ...list) {
  const lab = await openLab({ replies: [calls(...list), 'Done.'] });
  fill(lab.folder, files);
  return lab;
}

async function waiting(files, ...list) {
  const lab = await open(files, ...list);
  const run = await lab.start();
  return { lab, ...run, wait: (await run.stop()).wait };
}

describe('deleting and moving', () => {
  shareHost();

  /** With a pattern for `after`, the last call must be refused so, and the files stay. */
  const check = (sentence, before, list, after) =>
    it(sentence, async () => {
      const lab = await open(before, ...list);
      const isRefused = after instanceof RegExp;
      assert.equal((await lab.run({ approveAll: !isRefused })).outcome, 'completed');
      assert.deepEqual(tree(lab.folder), isRefused ? before : after);
      if (isRefused) assert.match(lab.model.toolResults().at(-1), after);
    });

  check('deletes text, a binary and an empty file', { a: '1', b: '\0\xFF', c: '' }, ['a', 'b', 'c'].map(remove), {});
  check('makes folders, and keeps every byte', { a: '\xE9\0\r\n' }, [move('a', 'b/c/d')], { 'b/c/d': '\xE9\0\r\n' });
  check(
    'acts on links, not on their targets',
    { 'd/f': '1', a: '-> d/f', b: '-> d', c: '-> nowhere', e: '-> d/f' },
    [remove('a'), remove('b'), move('c', 'C'), move('e', 'E')],
    { 'd/f': '1', C: '-> nowhere', E: '-> d/f' },
  );
  check('changes only the letter case', { 'a.md': '1' }, [move('a.md', 'A.md')], { 'A.md': '1' });
  check('swaps two files in one reply', { a: '1', b: '2' }, [move('a', 't'), move('b', 'a'), move('t', 'b')], {
    a: '2',
    b: '1',
  });
  check('replaces a secret in one reply', { '.env': '1', b: '2' }, [remove('.env'), move('b', '.env')], {
    '.env': '2',
  });
  check('lets the first of two moves to one path win', { a: '1', b: '2' }, [move('a', 'c'), move('b', 'c')], {
    b: '2',
    c: '1',
  });
  check(
    'takes its turn among edits',
    { a: '1' },
    [edit('a', '1', '2'), move('a', 'b'), edit('b', '2', '3'), write('a', '4')],
    { a: '4', b: '3' },
  );
  check('carries over that a file was read', { a: '1' }, [read('a'), move('a', 'b'), write('b', '2')], { b: '2' });
  check('never overwrites', { a: '1', b: '2' }, [move('a', 'b')], /b already exists/);
  check('never overwrites a dangling link', { a: '1', b: '-> nowhere' }, [move('a', 'b')], /b already exists/);
  check('refuses the same path', { a: '1' }, [move('a', './a')], /already has that path/);
  check('refuses a folder', { 'd/f': '1' }, [remove('d')], /d is a folder/);
  check('refuses a folder as the new path', { 'd/f': '1', a: '2' }, [move('a', 'd')], /whole new path/);
  check('refuses a new path that ends in a slash', { a: '1' }, [move('a', 'd/')], /names a folder/);
  check('suggests a near name', { 'main.ts': '' }, [remove('main.js')], /Did you mean main\.ts/);

  it('refuses a huge file, and to delete a read-only one, before anyone is asked', async () => {
    const lab = await open({ huge: '', kept: '' }, move('huge', 'b'), remove('kept'));
    fs.truncateSync(lab.path('huge'), 33 * 2 ** 20);
    fs.chmodSync(lab.path('kept'), 0o444);
    assert.equal((await lab.run()).outcome, 'completed');
    assert.match(lab.model.toolResults().join('\n'), /over 32 MB.*\n.*read-only/);
  });

  it('moves to another device, with mode and time', async function () {
    if (!fs.existsSync('/dev/shm') || fs.statSync('/dev/shm').dev === fs.statSync(tmpdir()).dev) this.skip();
    const other = fs.mkdtempSync('/dev/shm/cairn-test-');
    afterTest(() => fs.rmSync(other, { recursive: true }));
    const lab = await open({ a: '1' }, move('a', `${other}/d/b`));
    fs.chmodSync(lab.path('a'), 0o777);
    fs.utimesSync(lab.path('a'), 1000, 1000);
    await lab.run({ approveAll: true });
    const { mode, mtimeMs } = fs.statSync(`${other}/d/b`);
    assert.deepEqual([tree(lab.folder), tree(other), mode & 0o777, mtimeMs], [{}, { 'd/b': '1' }, 0o777, 1e6]);
  });

  it('checks everything again at the last moment', () => {
    const refuses = (meanwhile, message) => {
      const root = scratchFolder({ a: '1', 'other/f': '' });
      const workspace = openWorkspace({ root, encoding: 'utf-8', secrets: [], buffers: { get() {} } });
      const planned = workspace.planMove(workspace.locateEntry('a'), workspace.locateEntry('d/b'));
      meanwhile((path) => join(root, path));
      const before = tree(root);
      assert.throws(() => workspace.move(planned), { message });
      assert.deepEqual(tree(root), before);
    };
    refuses((path) => fs.writeFileSync(path('a'), '2'), /has changed/);
    refuses((path) => fs.rmSync(path('a')), /has gone/);
    refuses((path) => fs.cpSync(path('other/f'), path('d/b')), /already exists/);
    refuses((path) => fs.symlinkSync('other', path('d')), /leads elsewhere/);
  });
});

describe('the review of a deletion or move', () => {
  shareHost();

  it('shows what would be lost, and a denial keeps it', async () => {
    const { lab, wait, answer } = await waiting({ a: '1\n' }, remove('a'));
    assert.deepEqual([wait.title, wait.diff], ['Delete a', '--- a/a\n+++ /dev/null\n@@ -1,1 +0,0 @@\n-1\n']);
    await answer(wait, 'deny');
    assert.deepEqual(tree(lab.folder), { a: '1\n' });
  });

  it('asks again when the file changed while it waited', async () => {
    const { lab, wait, answer } = await waiting({ a: '1\n' }, remove('a'));
    lab.write({ a: 'mine\n' });
    const { wait: second } = await answer(wait, 'approve');
    assert.deepEqual([tree(lab.folder), second.diff.endsWith('-mine\n')], [{ a: 'mine\n' }, true]);
    await answer(second, 'approve');
    assert.deepEqual(tree(lab.folder), {});
  });

  it('keeps a destination that appeared while it waited', async () => {
    const { lab, wait, answer } = await waiting({ a: '1' }, move('a', 'b'));
    lab.write({ b: 'mine' });
    await answer(wait, 'approve');
    assert.deepEqual(tree(lab.folder), { a: '1', b: 'mine' });
    assert.match(lab.model.toolResults()[0], /already exists/);
  });

  it('goes through a chain step by step, across a crash', async () => {
    const { lab, wait, answer } = await waiting({ a: '1' }, move('a', 'b'), move('b', 'c'));
    const { wait: second } = await answer(wait, 'approve');
    await lab.killHost();
    await answer(second, 'approve');
    assert.deepEqual([wait.title, second.title, tree(lab.folder)], ['Move a to b', 'Move b to c', { c: '1' }]);
  });

  it('always asks for protected paths, and judges parents by their real path', async () => {
    const files = { a: '1', '.git/config': '', '../outside/f': '', out: '-> ../outside', inner: '-> .git' };
    const lab = await open(
      files,
      remove('inner/config'),
      move('a', '.cairn/config.yaml'),
      remove('out/f'),
      move('a', 'out/g'),
    );
    const client = lab.connect();
    const { id: sessionId } = await client.call('session/create', { workspace: lab.workspace });
    await client.call('session/update', { sessionId, mode: 'accept_edits' });
    await client.call('run/wait', await client.call('run/start', { sessionId, prompt: 'Go.' }));
    const { items } = await client.call('wait/list', { sessionId });
    assert.deepEqual(
      items.map(({ rule }) => /\.git|outside/.exec(rule)[0]),
      ['.git', '.git', 'outside', 'outside'],
    );
  });
});

describe('a move that a crash cut off', () => {
  shareHost();

  /** Takes the ledger back to the move's intent, with the files as `meanwhile` leaves them. */
  const check = (sentence, meanwhile, after, told) =>
    it(sentence, async () => {
      const lab = await openLab({ files: { a: '1' }, replies: [calls(move('a', 'b')), 'Done.', 'Done.'] });
      const { stop } = await lab.start({ approveAll: true });
      await stop();
      await tamper(lab, (db) =>
        db.exec(`UPDATE sessions SET head = (SELECT id FROM events WHERE type = 'intent');
          UPDATE runs SET status = 'running', progress = json_remove(progress, '$.ending')`),
      );
      meanwhile(lab.path);
      await stop();
      assert.deepEqual(tree(lab.folder), after);
      assert.match(lab.model.toolResults()[0], told);
    });

  check('is reported as done when it was', () => {}, { b: '1' }, /^Moved/);
  check('is made when it was not', (path) => fs.renameSync(path('b'), path('a')), { b: '1' }, /^Moved/);
  check('is finished when it has both names', (path) => fs.linkSync(path('b'), path('a')), { b: '1' }, /^Moved/);
  check(
    'leaves another file at the new path alone',
    (path) => (fs.renameSync(path('b'), path('a')), fs.writeFileSync(path('b'), 'mine')),
    { a: '1', b: 'mine' },
    /effects unknown/,
  );
});

describe('what a crash left of a move', () => {
  const check = (sentence, files, [from, to], state, after = files) =>
    it(sentence, () => {
      const root = scratchFolder();
      fill(root, files);
      const planned = { from: locateEntry(root, from), to: locateEntry(root, to), bytes: Buffer.from('12') };
      assert.deepEqual([recoverMove(planned), tree(root)], [state, after]);
    });

  check('loses a whole copy', { a: '12', b: '12' }, ['a', 'b'], 'not begun', { a: '12' });
  check('loses a part of a copy', { a: '12', b: '1' }, ['a', 'b'], 'not begun', { a: '12' });
  check('loses a second link', { a: '-> 12', b: '-> 12' }, ['a', 'b'], 'not begun', { a: '-> 12' });
  check('tells two spellings apart', { a: '12', A: '12' }, ['a', 'A'], 'not begun', { a: '12' });
  check('keeps the copy of a file that has changed since', { a: 'mine', b: '12' }, ['a', 'b'], 'unknown');
  check('keeps the target of a link at the old path', { a: '-> 12', 12: '12' }, ['a', '12'], 'unknown');
  check('keeps the only copy, when both paths lead to it', { 'd/a': '12', e: '-> d' }, ['d/a', 'e/a'], 'not begun', {
    'd/a': '12',
    e: '-> d',
    'e/a': '12',
  });
});
