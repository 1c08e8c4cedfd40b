import assert from 'node:assert/strict';
import { cpSync, existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { cairn, jsonLines, startCairn, startProgram } from '../support/cli.ts';
import { clonesOf, commit, git, stop } from '../support/fleet.ts';
import { openLab, ROOT } from '../support/lab.ts';
import { calls, edit, gate, read, shell, write } from '../support/model-server.ts';

const LINES = 'one\ntwo\nthree\nfour\nfive\n';

describe('cairn dispatch', () => {
  it('runs in clones, goes on after an interruption, and brings changes back through the review', async () => {
    const lab = await openLab();
    const base = commit(lab.path('api'), { 'a.txt': LINES, 'old.txt': 'old\n', 'clash.txt': 'base\n' });
    commit(lab.path('web'), { 'b.txt': 'b\n' });
    lab.write({ 'repos.txt': '# The rest\n\nweb#main\n' });
    const asked = gate();
    lab.model.script(
      calls(read('a.txt')),
      calls(edit('a.txt', 'one', 'ONE'), write("src/it's new", 'new\n')),
      calls(shell(String.raw`rm old.txt; echo theirs > clash.txt; printf '\0' > data.bin; chmod +x src/*`)),
      'Changed the API.',
      () => (asked.open(), { raw: [], hold: true }),
      'Nothing to do.',
    );
    const first = startCairn(lab, [
      'dispatch',
      '--yes',
      '--jobs',
      '1',
      '--prompt',
      'Tidy up',
      '--repos',
      'repos.txt',
      'api',
    ]);
    await Promise.all([asked, first.printed('[1/2] #1 api  passed  5 files changed  session ')]);
    const { status, stderr } = await stop(first, 'SIGINT');
    const [, id] = /To run the rest: cairn dispatch attach (\w+)/.exec(stderr);
    assert.deepEqual([status, clonesOf(lab)], [130, []]);

    const again = await cairn(lab, ['dispatch', 'attach', id, '--json']);
    const { jobs } = jsonLines(again.stdout).at(-1);
    assert.deepEqual(
      jobs.map(({ name, verdict, text, attempt, changedFiles }) => [name, verdict, text, attempt, changedFiles]),
      [
        ['api', 'passed', 'Changed the API.', 1, 5],
        ['web#main', 'passed', 'Nothing to do.', 2, 0],
      ],
    );
    assert.deepEqual([again.status, jobs[0].commit, git(lab.path('api'), 'status', '--short')], [0, base, '']);
    const client = lab.connect();
    const { items } = await client.call('session/list', {});
    assert.deepEqual(
      items.map((session) => [session.id, session.workspace]).toReversed(),
      jobs.map(({ sessionId }, at) => [sessionId, `${lab.workspace}/${['api', 'web'][at]}`]),
    );

    const elsewhere = await cairn(lab, ['dispatch', 'apply', id, '--workspace', 'web']);
    assert.match(elsewhere.stderr, /web lacks commit \w+, on which the changes were made/);
    const mine = LINES.replace('five', 'FIVE').replaceAll('\n', '\r\n');
    lab.write({ 'api/a.txt': mine, 'api/clash.txt': 'mine\n' });
    const objects = git(lab.path('api'), 'count-objects', '-v');
    const review = await cairn(lab, ['dispatch', 'apply', id, '1', '--json']);
    const [{ files }, result] = [jsonLines(review.stdout)[0], jsonLines(review.stdout).at(-1)];
    assert.deepEqual(
      [review.status, files.map(({ path }) => path), result.wait.change.path, lab.read('api/a.txt')],
      [3, ['clash.txt', 'data.bin'], 'a.txt', mine],
    );
    for (let next = result; next.wait; next = await client.call('run/wait', { runId: result.runId }))
      await client.call('wait/answer', { waitId: next.wait.id, decision: 'approve' });
    assert.equal(statSync(lab.path("api/src/it's new")).mode & 0o100, 0o100);
    assert.deepEqual(
      [
        lab.read('api/a.txt'),
        lab.read("api/src/it's new"),
        lab.read('api/clash.txt'),
        existsSync(lab.path('api/old.txt')),
      ],
      [mine.replace('one', 'ONE'), 'new\n', 'mine\n', false],
    );
    assert.equal(git(lab.path('api'), 'count-objects', '-v'), objects);
  });

  it('is no part of what the extension and the host hold', async () => {
    const lab = await openLab();
    cpSync(join(ROOT, 'dist/server'), lab.path('dist/server'), { recursive: true });
    for (const file of readdirSync(lab.path('dist/server')))
      assert.doesNotMatch(readFileSync(lab.path(`dist/server/${file}`), 'latin1'), /pg-boss|server\/src\/fleet/, file);
    const { status, stderr } = await startProgram(lab, [process.execPath, 'dist/server/cli.mjs', 'worker']).done;
    assert.equal(status, 2);
    assert.match(stderr, /has no runner or workers\. Install Cairn's npm package/);
  });
});
