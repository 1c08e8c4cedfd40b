import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { Checkpoints } from '../../server/src/checkpoints/checkpoints.ts';
import { openLedger } from '../../server/src/ledger/ledger.ts';
import { afterTest } from '../support/cleanup.ts';
import { lspEditor } from '../support/lsp.ts';
import { call, edit, read, shell, write } from '../support/model-server.ts';
import { findProgram } from '../support/programs.ts';
import { appears, heldCommand, move, openRewindLab, tree } from '../support/rewinding.ts';
import { scratchFolder, writeFiles } from '../support/scratch.ts';

const paths = (list) => list.map(({ path }) => path);
const git = (cwd, ...args) =>
  execFileSync('git', ['-c', 'user.name=A', '-c', 'user.email=a@example.com', ...args], {
    cwd,
    env: { PATH: process.env.PATH },
    stdio: 'pipe',
  }).toString();
const shadowOf = ({ home }) => join(home, 'checkpoints', fs.readdirSync(join(home, 'checkpoints'))[0]);

/** A PATH whose git runs this line of shell first. */
function gitThat(line) {
  const folder = scratchFolder({ git: `#!/bin/sh\n${line}\nexec ${findProgram('git')} "$@"\n` });
  fs.chmodSync(join(folder, 'git'), 0o755);
  return { PATH: `${folder}:${process.env.PATH}` };
}

describe('checkpoints', () => {
  it('captures the files of nested repositories, with or without a commit', async () => {
    const { lab, session, files } = await openRewindLab({ files: { a: 'a', 'one/b': 'b', 'one/two/c': 'c' } });
    git(lab.path('one'), 'init');
    git(lab.path('one'), 'commit', '--allow-empty', '-m', 'First');
    git(lab.path('one/two'), 'init');
    const [start, repository] = [files(), tree(lab.path('one/.git'))];
    await session.turn(shell('echo x | tee a one/b one/two/c one/two/d'));
    assert.deepEqual((await session.rewind()).uncovered, []);
    assert.deepEqual([files(), tree(lab.path('one/.git'))], [start, repository]);
    assert.ok(!fs.existsSync(lab.path('.git')));
  });

  it('a kill during a snapshot leaves the workspace as it was, and the next one works', async () => {
    const flag = join(scratchFolder(), 'killed');
    const kill = `: > "$GIT_INDEX_FILE.lock"; kill -9 $PPID; : > ${flag}; exit 1`;
    const variables = gitThat(`if [ "$1" = write-tree ] && [ ! -e ${flag} ]; then ${kill}; fi`);
    const { lab, newSession, session, files } = await openRewindLab({ files: { a: 'a' }, variables });
    await session.start([shell('rm a')]);
    await appears(flag);
    await lab.killHost();
    assert.deepEqual(fs.readdirSync(lab.folder), ['a']);
    const next = await newSession(lab.connect());
    await next.turn(shell('rm a'));
    await next.rewind();
    assert.deepEqual(files(), { a: 'a' });
  });

  it("leaves out a 2 GB file and Cairn's own home, and names what it cannot cover", async () => {
    const { lab, client, sessionOf } = await openRewindLab({ files: { a: 'a', big: '', grows: 'small' } });
    fs.truncateSync(lab.path('big'), 2 ** 31);
    const session = sessionOf((await client.call('session/create', { workspace: `file://${lab.scratch}` })).id);
    await session.turn(shell('cd project; echo x >> a; echo x >> big; head -c 17000000 /dev/zero >> grows'));
    const { files, uncovered } = await session.rewind();
    assert.deepEqual(paths(files), ['project/a']);
    assert.match(uncovered.join(), /over 16 MB.*: project\/big, project\/grows\.$/);
    assert.deepEqual([lab.read('a'), fs.statSync(lab.path('grows')).size], ['a', 17_000_005]);
  });

  it('gives up on a folder that is past the budget, and still rewinds edits', async () => {
    const { lab, session } = await openRewindLab();
    for (let n = 0; n < 70; n++) {
      lab.write({ [`part${n}`]: '' });
      fs.truncateSync(lab.path(`part${n}`), 16_000_000);
    }
    await session.turn(write('a', 'a'), shell('echo b > b'));
    const { files, uncovered } = await session.rewind();
    assert.deepEqual([paths(files), lab.read('b')], [['a'], 'b\n']);
    assert.match(uncovered.join(), /over 1 GB/);
  });

  it('spares a folder that was ignored and filled, and a file that is no longer ignored', async () => {
    const { lab, session, files } = await openRewindLab({ files: { '.gitignore': 'local\n', local: 'mine' } });
    await session.turn(shell('sleep 0.03'));
    await session.turn(shell('echo data/ > .gitignore; mkdir data; echo 1 > data/one'));
    lab.write({ 'data/two': '2' });
    assert.match((await session.rewind()).uncovered.join(), /were ignored.*: local\./);
    assert.deepEqual(files(), { '.gitignore': 'local\n', local: 'mine', 'data/one': '1\n', 'data/two': '2' });
  });

  it('covers a file that git tracks though it is ignored', async () => {
    const { lab, session, files } = await openRewindLab({ files: { '.gitignore': 'out/\n', 'out/a': 'a' } });
    git(lab.folder, 'init');
    git(lab.folder, 'add', '--force', 'out/a');
    const [start, repository] = [files(), tree(lab.path('.git'))];
    await session.turn(shell('rm out/a'));
    await session.rewind();
    assert.deepEqual([files(), tree(lab.path('.git'))], [start, repository]);
  });

  it("none of the user's git settings reaches it, and bytes come back exact", async () => {
    const other = scratchFolder({ hook: '#!/bin/sh\n: > "$0.ran"\n' });
    fs.chmodSync(join(other, 'hook'), 0o755);
    const { lab, session, files } = await openRewindLab({
      files: {
        '.gitattributes': '* text eol=lf ident filter=bad\n*.u working-tree-encoding=UTF-16\n',
        'é "\n.u': 'a\r\nb\n$Id: x $',
      },
      variables: { GIT_DIR: join(other, 'dir'), GIT_INDEX_FILE: join(other, 'index'), GIT_OBJECT_DIRECTORY: other },
    });
    writeFiles(lab.scratch, {
      '.gitconfig': `[core]\nautocrlf = true\nfsmonitor = ${other}/hook\n[commit]\ngpgsign = true\n[filter "bad"]\nclean = ${other}/hook\n`,
      '.config/git/ignore': '*\n',
    });
    const start = files();
    await session.turn(shell('rm ./*.u'));
    await session.rewind();
    assert.deepEqual([files(), fs.readdirSync(other)], [start, ['hook']]);
  });

  it('marks a snapshot that failed, and restores nothing from it', async () => {
    const flag = join(scratchFolder(), 'full');
    const variables = gitThat(`if [ -e ${flag} ]; then echo 'No space left on device' >&2; exit 128; fi`);
    const { lab, session, files } = await openRewindLab({ files: { a: 'a' }, variables });
    await session.turn(shell(`echo 1 > a; : > ${flag}`), shell(`echo 2 > b; rm ${flag}`));
    fs.writeFileSync(join(shadowOf(lab), 'index.lock'), '');
    await session.turn(shell('echo 3 > c'));
    const { uncovered } = await session.rewind({ to: 'start' });
    assert.deepEqual(uncovered, [
      'What a command changed is unknown, as its checkpoint failed: No space left on device.',
    ]);
    assert.deepEqual(files(), { a: '1\n', b: '2\n' });
  });

  it('leaves HEAD, refs, index and stash untouched', async () => {
    const { lab, session, files } = await openRewindLab({ files: { a: 'a' } });
    git(lab.folder, 'init');
    await session.turn(shell('echo b > a'));
    for (const args of [
      ['add', '.'],
      ['commit', '-m', 'Mine'],
    ])
      git(lab.folder, ...args);
    lab.write({ s: 's' });
    git(lab.folder, 'stash', '-u');
    const repository = tree(lab.path('.git'));
    await session.turn(shell('echo c > c'));
    await session.rewind({ to: 'start' });
    assert.deepEqual([files(), tree(lab.path('.git'))], [{ a: 'a' }, repository]);
  });

  it('keeps what another session and the user changed, also while a command ran', async () => {
    const { lab, session, newSession, files } = await openRewindLab({ files: { a: '1\n2\n3\n', e: 'e\n' } });
    const other = await newSession();
    await session.turn(shell('printf "one\\n2\\n3\\n" > a'));
    await other.turn(read('a'), edit('a', '2', 'two'));
    lab.write({ a: 'one\ntwo\nthree\n', mine: 'mine' });
    const held = heldCommand(lab, 'echo b > b');
    const running = session.turn(held.call);
    await held.started();
    await other.turn(write('c', 'c'), move('e', 'f'), shell('echo d > d'));
    held.release();
    await running;
    await session.rewind({ to: 'start' });
    assert.deepEqual(files(), { a: '1\ntwo\nthree\n', c: 'c', d: 'd\n', f: 'e\n', mine: 'mine' });
    await other.rewind({ to: 'start' });
    assert.deepEqual(files(), { a: '1\n2\nthree\n', e: 'e\n', mine: 'mine' });
  });

  it('does not blame on a command what the user saved while it ran', async () => {
    const { lab, newSession, files } = await openRewindLab({ files: { a: 'a\n' } });
    const session = await newSession(await lspEditor(lab, { a: 'a\ntyped\n' }));
    const held = heldCommand(lab, 'echo b > b');
    const running = session.turn(held.call);
    await held.started();
    lab.write({ a: 'a\ntyped\n' });
    held.release();
    await running;
    assert.deepEqual([paths((await session.rewind()).conflicts), files()], [['a'], { a: 'a\ntyped\n' }]);
  });

  it('after a crash in mid-command, lists what changed and rewinds it by name', async () => {
    const { lab, session, sessionOf, files } = await openRewindLab({ files: { a: 'a' } });
    const held = heldCommand(lab, 'rm a');
    await session.start([held.call]);
    await held.started();
    await lab.killHost();
    lab.write({ mine: 'mine' });
    const again = sessionOf(session.id, lab.connect());
    assert.deepEqual(paths((await again.ask('session/previewRewind')).conflicts), ['a', 'mine']);
    await again.rewind({ paths: ['a'] });
    assert.deepEqual(files(), { a: 'a', mine: 'mine' });
  });

  it('says what is not covered with no git, and of a background command', async () => {
    const { session } = await openRewindLab({ variables: { PATH: scratchFolder() } });
    await session.turn(write('a', 'a'), call('run_command', { command: 'echo up; /bin/sleep 30', background: true }));
    const { files, uncovered } = await session.rewind();
    await session.ask('session/delete');
    assert.deepEqual(paths(files), ['a']);
    assert.match(uncovered.join('\n'), /git is not installed.*\n.*in the background/);
  });

  it('gives the files as they were at any event, with or without a snapshot', async () => {
    const { lab, session } = await openRewindLab({ files: { a: '1\n', gone: 'gone' } });
    await session.turn(read('a'), edit('a', '1', '2'), shell('rm gone; echo b > b; chmod +x b'));
    lab.write({ mine: 'mine' });
    await session.turn(write('c', 'c'), shell(':'));
    lab.write({ later: 'later' });
    await lab.killHost();
    const ledger = openLedger(join(lab.home, 'cairn.db'));
    afterTest(() => ledger.db.close());
    const [last, first] = ledger.events.past(session.id, 0, ['end']);
    async function at(seq, variables = lab.variables) {
      const target = scratchFolder({ '.git': 'stays', stray: 'stray' });
      const gaps = await new Checkpoints(lab.home, ledger).materialize(session.id, seq, target, variables);
      const { '.git': kept, ...rest } = tree(target);
      assert.equal(kept, 'stays');
      return [rest, gaps.length];
    }
    assert.deepEqual(await at(0), [{ a: '1\n', gone: 'gone' }, 0]);
    assert.deepEqual(await at(first.seq), [{ a: '2\n', b: '*b\n' }, 0]);
    assert.deepEqual(await at(last.seq), [{ a: '2\n', b: '*b\n', c: 'c', mine: 'mine' }, 0]);
    fs.rmSync(join(lab.home, 'checkpoints'), { recursive: true });
    const now = { a: '1\n', gone: 'gone', mine: 'mine', later: 'later' };
    assert.deepEqual(await at(0), [now, 1]);
    assert.deepEqual(await at(0, {}), [{ ...now, stray: 'stray' }, 2]);
  });

  it('frees what only a deleted session kept', async () => {
    const { lab, session, newSession } = await openRewindLab({ files: { a: 'first' } });
    const object = git(lab.folder, 'hash-object', 'a').trim();
    await session.turn(shell('echo second > a'));
    const other = await newSession();
    await other.turn(shell('echo b > b'));
    const objects = () => git(shadowOf(lab), 'cat-file', '--batch-all-objects', '--batch-check');
    assert.ok(objects().includes(object));
    await session.ask('session/delete');
    assert.ok(!objects().includes(object));
    await other.turn(shell('rm a'));
    await other.rewind();
    assert.equal(lab.read('a'), 'second\n');
    await other.ask('session/delete');
    assert.deepEqual(fs.readdirSync(join(lab.home, 'checkpoints')), []);
  });
});
