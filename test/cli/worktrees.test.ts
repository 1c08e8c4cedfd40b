import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync, mkdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { cairn, jsonLines } from '../support/cli.ts';
import { openLab } from '../support/lab.ts';
import { call, calls } from '../support/model-server.ts';
import { writeFiles } from '../support/scratch.ts';

const AUTHOR = ['-c', 'user.name=a', '-c', 'user.email=a@example.com'];
const git = (cwd, ...args) => execFileSync('git', [...AUTHOR, ...args], { cwd, encoding: 'utf8', stdio: 'pipe' });
const write = (path, content) => calls(call('write_file', { path, content }));

async function inRepository(files, { commit = true, workspace = '.' } = {}) {
  const lab = await openLab({ files });
  git(lab.folder, 'init', '-q', '--template=');
  if (commit) git(lab.folder, 'add', '-A');
  if (commit) git(lab.folder, 'commit', '-qm', 'first');
  const client = lab.connect();
  const { id } = await client.call('session/create', { workspace: pathToFileURL(lab.path(workspace)).href });
  async function say(sessionId, ...replies) {
    lab.model.script(...replies, 'Done.');
    const { runId } = await client.call('run/start', { sessionId, prompt: 'Go.', approveAll: true });
    assert.equal((await client.call('run/wait', { runId })).outcome, 'completed');
  }
  async function fork(at, from = id) {
    const { session } = await client.call('worktree/fork', { sessionId: from, at });
    const folder = fileURLToPath(session.workspace);
    const read = (path) => readFileSync(join(folder, path), 'utf8');
    return { sessionId: session.id, folder, read, write: (more) => writeFiles(folder, more) };
  }
  return { lab, client, id, say, fork, worktree: (...args) => cairn(lab, ['sessions', 'worktree', ...args]) };
}

describe('a fork in a worktree', () => {
  it('has uncommitted and untracked files, runs no hook, and works there alone', async () => {
    const { lab, id, say } = await inRepository({ 'a.txt': 'a\n', 'gone.txt': 'g\n', '.gitignore': 'out\n' });
    await say(id);
    lab.write({ 'a.txt': 'dirty\n', 'new.txt': 'n\n', out: 'ignored' });
    rmSync(lab.path('gone.txt'));
    mkdirSync(lab.path('.git/hooks'));
    for (const hook of ['post-checkout', 'reference-transaction', 'post-index-change'])
      writeFileSync(lab.path(`.git/hooks/${hook}`), `#!/bin/sh\ntouch ${lab.scratch}/hooked\n`, { mode: 0o755 });

    const session = JSON.parse((await cairn(lab, ['sessions', 'fork', id, '--worktree', '--json'])).stdout);
    const folder = fileURLToPath(session.workspace);
    assert.deepEqual([session.parentId, session.worktreeOf], [id, lab.workspace]);
    assert.ok(!existsSync(join(lab.scratch, 'hooked')));
    assert.equal(git(folder, 'status', '--short', '--ignored'), ' M a.txt\n D gone.txt\n?? new.txt\n');

    await say(session.id, write('b.txt', 'b\n'));
    assert.deepEqual([existsSync(join(folder, 'b.txt')), existsSync(lab.path('b.txt'))], [true, false]);
    assert.ok(JSON.stringify(lab.model.requests.at(-1)).includes(`The workspace is now ${folder}`));
  });

  it('holds the files as they were at a message, in a subfolder of the repository', async () => {
    const { lab, client, id, say, fork, worktree } = await inRepository(
      { 'top.txt': 't\n', 'app/a.txt': 'a\n' },
      { workspace: 'app' },
    );
    lab.write({ 'app/untracked.txt': 'u\n' });
    await say(id, write('one.txt', '1\n'));
    const { items } = await client.call('session/subscribe', { sessionId: id });
    await say(id, write('two.txt', '2\n'), calls(call('run_command', { command: 'echo later > a.txt' })));

    const it = await fork(items.findLast(({ text }) => text === 'Done.').id);
    assert.equal(git(it.folder, 'status', '--short'), '?? one.txt\n?? untracked.txt\n');
    it.write({ '../top.txt': 'changed\n' });
    assert.match((await worktree('remove', it.sessionId)).stderr, /not brought back: \.\.\/top\.txt\./);
  });

  it('needs a repository, but no commit', async () => {
    const { lab, id, fork } = await inRepository({ 'a.txt': 'a\n' }, { commit: false });
    assert.equal((await fork()).read('a.txt'), 'a\n');
    assert.equal(git(lab.folder, 'for-each-ref'), '');
    rmSync(lab.path('.git'), { recursive: true });
    const { status, stderr } = await cairn(lab, ['sessions', 'fork', id, '--worktree']);
    assert.deepEqual([status, /is in no git repository\. Run "git init"/.test(stderr)], [2, true]);
  });

  it('is compared and brought back three-way, naming conflicts and binary files', async () => {
    const files = { both: '1\r\n2\r\n1\r\n2\r\n3\r\n', clash: 'x\n', gone: 'g\n', mine: 'm\n', empty: '', run: 'r\n' };
    const { lab, fork, worktree } = await inRepository(files);
    const it = await fork();
    it.write({ both: '1\r\n2\r\n1\r\nnew\r\n2\r\n3\r\n', clash: 'y\n', 'd/new': 'n\n', image: '\0\x01', empty: 'e' });
    rmSync(join(it.folder, 'gone'));
    chmodSync(join(it.folder, 'run'), 0o755);
    lab.write({ both: '0\r\n1\r\n2\r\n1\r\n2\r\n3\r\n', clash: 'z\n', mine: 'more\n' });

    const compared = JSON.parse((await worktree('compare', it.sessionId, '--json')).stdout);
    assert.equal(
      compared.map(({ path, changedIn }) => `${path}:${changedIn}`).join(' '),
      'both:both clash:both d/new:worktree empty:worktree gone:worktree image:worktree mine:original run:worktree',
    );
    assert.deepEqual(
      [compared[2].original, fileURLToPath(compared[2].worktree)],
      [undefined, join(it.folder, 'd/new')],
    );

    const { status, stdout, stderr } = await worktree('apply', it.sessionId, '--yes');
    assert.deepEqual([status, stdout], [1, 'Brought back 4 of 4 files. Set which files are executable.\n']);
    assert.equal(statSync(lab.path('run')).mode & 0o100, 0o100);
    assert.match(stderr, /clash: conflict[^]*image: it is a binary/);
    assert.deepEqual(
      ['both', 'clash', 'd/new', 'empty', 'mine'].map((path) => lab.read(path)),
      ['0\r\n1\r\n2\r\n1\r\nnew\r\n2\r\n3\r\n', 'z\n', 'n\n', 'e', 'more\n'],
    );
    assert.deepEqual([existsSync(lab.path('gone')), lab.model.requests.length], [false, 0]);
    assert.match((await worktree('remove', it.sessionId)).stderr, /not brought back: clash, image\./);
    assert.equal((await worktree('remove', it.sessionId, '--force')).status, 0);
  });

  it('waits for review, across a restart, and can then be removed without losing its session', async () => {
    const { lab, id, say, fork, worktree } = await inRepository({ 'a.txt': 'a\n' });
    await say(id);
    const it = await fork();
    it.write({ 'a.txt': 'b\n' });
    const asked = await worktree('apply', it.sessionId, '--json');
    assert.deepEqual([asked.status, lab.read('a.txt')], [3, 'a\n']);
    assert.equal((await worktree('remove', it.sessionId)).status, 2);
    await lab.killHost();
    assert.equal((await cairn(lab, ['approve', jsonLines(asked.stdout).at(-1).wait.id])).status, 0);

    it.write({ 'a.txt': 'c\n' });
    assert.equal((await worktree('apply', it.sessionId, '--yes')).status, 0);
    assert.equal(lab.read('a.txt'), 'c\n');
    lab.write({ 'a.txt': 'mine\n' });
    const session = JSON.parse((await worktree('remove', it.sessionId, '--json')).stdout);
    assert.deepEqual([session.workspace, session.worktreeOf, existsSync(it.folder)], [lab.workspace, undefined, false]);
    assert.equal(git(lab.folder, 'worktree', 'list').trim().split('\n').length, 1);
    lab.model.script('Back.');
    assert.equal((await cairn(lab, ['run', 'Hi', '--session', it.sessionId])).stdout, 'Back.\n');
  });

  it('is not removed while its folder is renamed, or its commits are on no branch', async () => {
    const { lab, fork, worktree } = await inRepository({ 'app/a.txt': 'a\n' }, { workspace: 'app', commit: false });
    const it = await fork();
    renameSync(it.folder, `${it.folder}2`);
    assert.match((await worktree('remove', it.sessionId)).stderr, /was moved or deleted/);
    renameSync(`${it.folder}2`, it.folder);
    git(it.folder, 'add', '-A');
    git(it.folder, 'commit', '-qm', 'work');
    const [, commit] = /git branch NAME (\w+)/.exec((await worktree('remove', it.sessionId)).stderr);
    git(lab.folder, 'branch', 'kept', commit);
    assert.equal((await worktree('remove', it.sessionId)).status, 0);
    assert.equal((await worktree('remove', (await fork()).sessionId)).status, 0);
  });

  it('follows a project that was renamed', async () => {
    const { lab, client, fork } = await inRepository({ 'a.txt': 'a\n' });
    const { sessionId, write: change } = await fork();
    change({ 'a.txt': 'b\n' });
    const folder = `${lab.folder}2`;
    renameSync(lab.folder, folder);
    await client.call('session/create', { workspace: pathToFileURL(folder).href });
    const { run } = await client.call('worktree/apply', { sessionId, approveAll: true });
    await client.call('run/wait', { runId: run.runId });
    await client.call('worktree/remove', { sessionId });
    assert.equal(readFileSync(join(folder, 'a.txt'), 'utf8'), 'b\n');
    assert.equal(git(folder, 'worktree', 'list').trim().split('\n').length, 1);
  });

  it('rewinds nothing in the original folder that it did in a removed worktree', async () => {
    const { lab, client, say, fork } = await inRepository({ 'a.txt': 'a\n' });
    const { sessionId } = await fork();
    await say(sessionId, write('b.txt', 'b\n'));
    lab.write({ 'b.txt': 'b\n' });
    await client.call('worktree/remove', { sessionId });
    await client.call('session/rewind', { sessionId });
    assert.equal(lab.read('b.txt'), 'b\n');
  });

  it('brings back what the worktree that it was made from had changed, too', async () => {
    const { lab, fork, worktree } = await inRepository({ 'a.txt': 'a\n' });
    const first = await fork();
    first.write({ 'a.txt': 'b\n' });
    await worktree('apply', (await fork(undefined, first.sessionId)).sessionId, '--yes');
    assert.equal(lab.read('a.txt'), 'b\n');
  });
});
