import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { openLedger } from '../../server/src/ledger/ledger.ts';
import { shareHost, watch } from '../support/lab.ts';
import { tamper } from '../support/ledger.ts';
import { lspEditor } from '../support/lsp.ts';
import { edit, read, shell, write } from '../support/model-server.ts';
import { heldCommand, move, openRewindLab, remove, tree } from '../support/rewinding.ts';

const paths = (list) => list.map(({ path }) => path);
const texts = async (session) => (await session.items()).map(({ text }) => text);
const heard = (lab) =>
  lab.model.requests
    .at(-1)
    .messages.slice(1)
    .map(({ content }) => content);

describe('rewinding', () => {
  shareHost();

  it('reverses edits, deletions, moves and commands, and can be undone', async () => {
    const { lab, session, files } = await openRewindLab({
      files: {
        a: 'one\n',
        b: 'b',
        c: 'c',
        'd/e': 'e',
        f: 'f',
        g: 'g',
        bom: '\uFEFFx\r\ny\r\n',
        bin: Buffer.of(0, 255),
      },
    });
    fs.chmodSync(lab.path('b'), 0o755);
    fs.symlinkSync('a', lab.path('link'));
    const start = files();
    await session.turn(
      read('a'),
      edit('a', 'one', 'two'),
      read('bom'),
      edit('bom', 'x', 'z'),
      write('new/deep/file', 'new'),
      remove('b'),
      move('c', 'moved/c'),
      shell(
        'echo more >> a; rm -r d bom; echo file > d; rm f; mkdir f; echo in > f/in; chmod +x g; ln -sf g link; echo >> bin',
      ),
    );
    const end = files();
    const preview = await session.ask('session/previewRewind');
    assert.deepEqual(files(), end);

    const done = await session.rewind({ token: preview.token });
    assert.deepEqual([done.conflicts, done.uncovered, done.prompt, done.files], [[], [], 'Turn 1.', preview.files]);
    assert.deepEqual(files(), start);
    assert.ok(!fs.existsSync(lab.path('new')));
    assert.deepEqual(await texts(session), ['Rewound the conversation and 13 files.']);

    await session.rewind({ to: done.itemId });
    assert.deepEqual(files(), end);
    assert.equal((await texts(session))[0], 'Turn 1.');
    await session.rewind();
    assert.deepEqual(files(), start);
  });

  it('goes to just before a prompt, or just after a reply, and tells subscribers', async () => {
    const { lab, client, session, files } = await openRewindLab();
    await session.turn(write('a', '1'), write('b', '2'));
    await session.turn(write('c', '3'));
    const [prompt, first] = await session.items();
    const watcher = watch(client, session.id);
    await watcher.until(({ items }) => items.length === 7);
    await session.rewind({ to: first.id });
    assert.deepEqual(files(), { a: '1' });
    await watcher.until(({ items }) => items.length === 3 && items[2].kind === 'rewind');
    await session.turn();
    assert.deepEqual(heard(lab).slice(-2), ['Created a (+1 -0).', 'Turn 3.']);
    await session.rewind({ to: prompt.id });
    assert.deepEqual(files(), {});
  });

  it('rewinds the conversation alone, or the files alone and tells the model', async () => {
    const { lab, session, files } = await openRewindLab();
    await session.turn(write('a', '1'));
    await session.turn(write('b', '2'));
    await session.rewind({ what: 'conversation' });
    assert.deepEqual(files(), { a: '1', b: '2' });
    const { prompt } = await session.rewind({ what: 'files' });
    assert.deepEqual([files(), prompt], [{}, undefined]);
    await session.turn();
    const said = heard(lab).join('\n');
    assert.match(said, /Turn 1\.[^]*The user rewound your changes to these files.*: a, b\]/);
    assert.doesNotMatch(said, /Turn 2/);
  });

  it("lists the session's changes without the user's, and reverts one file or move", async () => {
    const { lab, session, files } = await openRewindLab({ files: { a: '1\n2\n3\n', b: 'b\n' } });
    await session.turn(read('a'), edit('a', '1', 'one'), move('b', 'c'));
    await session.turn(shell('echo x > x; echo gone > y'), remove('y'));
    lab.write({ a: 'one\n2\nthree\n' });
    const listed = async () =>
      (await session.ask('session/changes')).files.map(
        (it) => `${it.operation} ${it.path} +${it.added} -${it.removed}`,
      );
    assert.deepEqual(await listed(), ['edit a +1 -1', 'delete b +0 -1', 'create c +1 -0', 'create x +1 -0']);
    assert.deepEqual(await session.ask('session/readChange', { to: 'start', path: 'a' }), {
      current: 'one\n2\nthree\n',
      rewound: '1\n2\nthree\n',
    });
    await session.rewind({ to: 'start', paths: ['a', 'c'] });
    assert.deepEqual(files(), { a: '1\n2\nthree\n', b: 'b\n', x: 'x\n' });
    lab.write({ a: 'mine\n' });
    assert.deepEqual(await listed(), ['create x +1 -0']);
  });

  it('leaves alone a file whose same lines changed, and the only copy of a moved one', async () => {
    const { lab, session, files } = await openRewindLab({ files: { a: '1\n', b: 'b\n', m: 'kept\n' } });
    await session.turn(shell('echo 2 > a; echo c > b; echo n > n'), move('m', 'o'), shell('mv o p'));
    lab.write({ a: 'mine\n', n: 'n\nmine\n', m: 'another\n' });
    assert.deepEqual(paths((await session.rewind()).conflicts), ['a', 'm', 'n', 'p']);
    assert.deepEqual(files(), { a: 'mine\n', b: 'b\n', m: 'another\n', n: 'n\nmine\n', p: 'kept\n' });
  });

  it('reports a file that it cannot write, and rewinds it once it can', async () => {
    const { lab, session, files } = await openRewindLab({ files: { a: '1' } });
    await session.turn(shell('printf 2 > a; printf 3 > b'));
    fs.chmodSync(lab.path('a'), 0o444);
    assert.match((await session.rewind()).conflicts[0].conflict, /read-only/);
    fs.chmodSync(lab.path('a'), 0o644);
    await session.rewind({ to: 'start' });
    assert.deepEqual(files(), { a: '1' });
  });

  it('writes only what the preview showed, and only once for a commandId', async () => {
    const { lab, session, files } = await openRewindLab({ files: { a: '1\n2\n' } });
    await session.turn(write('b', 'b'));
    await session.turn(shell('sed -i.old s/1/one/ a; rm a.old'));
    const { token } = await session.ask('session/previewRewind');
    lab.write({ a: 'one\n2\n3\n' });
    await assert.rejects(session.rewind({ token }), { code: 'stale' });
    const [first, second] = await Promise.all([1, 2].map(() => session.rewind({ commandId: 'once' })));
    assert.deepEqual([first, files()], [second, { a: '1\n2\n3\n', b: 'b' }]);
  });

  it('refuses a running session and bad requests, and ends a run that only waits', async () => {
    const { lab, client, session, files } = await openRewindLab();
    await assert.rejects(session.rewind(), { code: 'not_found' });
    const held = heldCommand(lab, 'echo a > a');
    const running = await session.start([held.call]);
    await held.started();
    await assert.rejects(session.rewind(), { code: 'session_busy' });
    held.release();
    await client.call('run/wait', { runId: running });
    await assert.rejects(session.rewind({ undo: true }), { code: 'not_found' });
    await assert.rejects(session.rewind({ paths: ['a'], what: 'both' }), { code: 'invalid_params' });

    const runId = await session.start([write('b', 'b')], { approveAll: false });
    await client.call('run/wait', { runId });
    const { token } = await session.ask('session/previewRewind', { to: 'start' });
    await session.rewind({ to: 'start', token });
    assert.deepEqual([(await client.call('run/wait', { runId })).outcome, files()], ['cancelled', {}]);
  });

  it('changes unsaved text in the editor, and deletes no file that has some', async () => {
    const { lab, session, sessionOf, files } = await openRewindLab({ files: { a: '1\n2\n' } });
    await session.turn(read('a'), edit('a', '1', 'one'), write('b', 'b\n'));
    const editor = await lspEditor(lab, { a: 'one\n2\ntyped\n', b: 'b\ntyped\n' });
    const done = await sessionOf(session.id, editor).rewind();
    assert.deepEqual([done.files[0].unsaved, paths(done.conflicts)], [true, ['b']]);
    assert.deepEqual([editor.text('a'), files()], ['1\n2\ntyped\n', { a: 'one\n2\n', b: 'b\n' }]);
  });

  it('can rewind a file again, when the editor that got the rewind is closed without saving', async () => {
    const { lab, session, sessionOf, files } = await openRewindLab({ files: { a: '1\n2\n' } });
    await session.turn(edit('a', '1', 'one'));
    const editor = await lspEditor(lab, { a: 'one\n2\ntyped\n' });
    await sessionOf(session.id, editor).rewind({ what: 'files' });
    await editor.connection.sendNotification('textDocument/didClose', { textDocument: { uri: `${lab.workspace}/a` } });
    await sessionOf(session.id, editor).rewind({ what: 'files' });
    assert.deepEqual(files(), { a: '1\n2\n' });
  });

  it("does not blame on a terminal's command what the user typed and saved in an editor meanwhile", async () => {
    const { lab, client, session, files } = await openRewindLab({ files: { a: '1\n' } });
    const editor = await lspEditor(lab, { a: '1\nmine\n' });
    const held = heldCommand(lab, ':');
    const runId = await session.start([held.call]);
    await held.started();
    lab.write({ a: '1\nmine\n' });
    await editor.connection.sendNotification('textDocument/didClose', { textDocument: { uri: `${lab.workspace}/a` } });
    held.release();
    await client.call('run/wait', { runId });
    assert.deepEqual([paths((await session.rewind()).conflicts), files()], [['a'], { a: '1\nmine\n' }]);
  });

  it('keeps the only copy of a file that a command moved in from an ignored folder', async () => {
    const { session, files } = await openRewindLab({
      files: { '.gitignore': 'private/', 'private/notes': 'mine', old: 'x' },
    });
    await session.turn(shell('mv private/notes notes && rm old'));
    assert.deepEqual([paths((await session.rewind()).conflicts), files().notes, files().old], [['notes'], 'mine', 'x']);
  });

  it('says that an ignored file, which a command named and changed, is not covered', async () => {
    const { session } = await openRewindLab({
      files: { '.gitignore': '*.db', 'x.db': 'x', 'y.db': 'y', 'src/a': 'a' },
    });
    await session.turn(shell('cat y.db; rm x.db; touch src/a'));
    assert.deepEqual((await session.rewind()).uncovered, [
      'A command changed files that are ignored, or are empty folders: x.db.',
    ]);
  });

  it('says that a damaged record may hide a change', async () => {
    const { lab, session } = await openRewindLab();
    await session.turn(shell('touch a'));
    await tamper(lab, (db) => db.exec(`UPDATE events SET payload = '{' WHERE type = 'effects'`));
    assert.match((await session.ask('session/changes')).uncovered[0], /damaged/);
  });

  it('brings a secret file back for its owner alone', async () => {
    const { lab, session } = await openRewindLab({ files: { '.env': 'K=1' } });
    await session.turn(remove('.env'));
    await session.rewind();
    assert.equal(fs.statSync(lab.path('.env')).mode & 0o777, 0o600);
  });

  it('finishes a rewind that a crash cut off, but for what changed since', async () => {
    const { lab, session, files } = await openRewindLab({ files: { a: '1\n', b: '1\n', c: '1\n', d: '1\n' } });
    await session.turn(shell('for f in a b c d; do echo 2 > $f; done'));
    const { promise, resolve } = Promise.withResolvers();
    const beforeEdit = () => (resolve(), new Promise(() => {}));
    const editor = await lspEditor(lab, { b: '2\ntyped\n' }, { beforeEdit });
    editor.call('session/rewind', { sessionId: session.id }).catch(() => {});
    await promise;
    await lab.killHost();
    lab.write({ d: 'mine\n' });
    assert.deepEqual(files(), { a: '1\n', b: '2\n', c: '2\n', d: 'mine\n' });
    const left = await lab.connect().call('session/changes', { sessionId: session.id });
    assert.deepEqual([paths(left.files), files()], [['b', 'd'], { a: '1\n', b: '2\n', c: '1\n', d: 'mine\n' }]);
  });

  it('writes nothing outside the workspace or in .git, whatever a link or a record says', async () => {
    const { lab, session, sessionOf } = await openRewindLab({ files: { 'd/a': '1', '.git/config': '' } });
    await session.turn(shell('printf 2 > d/a'));
    const outside = join(lab.scratch, 'outside');
    fs.renameSync(lab.path('d'), outside);
    fs.symlinkSync(outside, lab.path('d'));
    await lab.killHost();
    const { db, blobs, events } = openLedger(join(lab.home, 'cairn.db'));
    const recorded = ['../outside/b', join(outside, 'c'), '.git/hooks/x', '.GIT/y', 'l/e'];
    const effects = recorded.map((path) => ({ path, before: { blob: blobs.put('x'), mode: 'file' }, after: null }));
    effects.push({ path: 'l', before: { blob: blobs.put(outside), mode: 'link' }, after: null });
    events.append(session.id, 'r', { type: 'effects', effects, uncovered: [] });
    db.close();
    const { conflicts } = await sessionOf(session.id, lab.connect()).rewind();
    assert.deepEqual(new Set(paths(conflicts)), new Set([...recorded, 'd/a']));
    assert.deepEqual([tree(outside), tree(lab.path('.git'))], [{ a: '2' }, { config: '' }]);
  });
});
