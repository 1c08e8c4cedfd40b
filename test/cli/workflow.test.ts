import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { cairn, jsonLines } from '../support/cli.ts';
import { openLab, ROOT, shareHost } from '../support/lab.ts';
import { calls, edit } from '../support/model-server.ts';
import { sh } from '../support/workflows.ts';

const example = (name) => join(ROOT, 'examples/workflows', `${name}.yaml`);
const resultOf = ({ stdout }) => jsonLines(stdout).at(-1);

function commit(lab, message) {
  const git = (...args) => execFileSync('git', args, { cwd: lab.folder, env: lab.variables });
  git('init', '-q');
  git('add', '-A');
  git('-c', 'user.name=Test', '-c', 'user.email=test@example.com', 'commit', '-q', '--allow-empty', '-m', message);
}

describe('cairn workflow', () => {
  shareHost();

  it('stops for an event, shows a failure with its evidence, and replays', async () => {
    const flow = {
      params: { n: { type: 'integer' } },
      steps: [{ id: 'built', event: 'built' }, sh('check', 'echo ${steps.built.data.sha}; test -e ready')],
      output: { next: '${params.n + 1}' },
    };
    // As PowerShell saves it.
    const lab = await openLab({ files: { 'ci.yaml': Buffer.from(`\uFEFF${stringify(flow)}`, 'utf16le') } });
    const first = await cairn(lab, ['workflow', 'run', 'ci.yaml', '--param', 'n=1', '--yes', '--json']);
    const { runId, sessionId } = resultOf(first);
    assert.deepEqual(
      [first.status, first.stderr.includes(`cairn workflow send built [DATA] --run ${runId}`)],
      [4, true],
    );
    assert.equal((await cairn(lab, ['workflow', 'send', 'built', '{"sha": "abc"}'])).stdout, `Sent to ${runId}.\n`);
    const attached = await cairn(lab, ['attach', sessionId]);
    assert.deepEqual([attached.status, /The step check failed \(.*ci.yaml:7\)/.test(attached.stderr)], [1, true]);

    const { stdout } = await cairn(lab, ['workflow', 'show', runId, '--evidence']);
    assert.match(stdout, /^ci: failed\n.*✓ built .*✗ check .*"command": "echo 'abc'; test -e ready"/s);
    lab.write({ ready: '' });
    const replayed = await cairn(lab, ['workflow', 'replay', runId, 'check', '--yes', '--json']);
    assert.deepEqual([replayed.status, resultOf(replayed).output], [0, { next: 2 }]);
  });

  it('refuses a mistake by file and line, as bad usage', async () => {
    const lab = await openLab({ files: { 'bad.yaml': 'steps:\n  - ask: ${params.who}\n' } });
    for (const verb of ['check', 'run']) {
      const { status, stdout, stderr } = await cairn(lab, ['workflow', verb, 'bad.yaml']);
      assert.deepEqual([status, /bad.yaml:2: There is no param "who"/.test(stdout + stderr)], [2, true]);
    }
  });

  it('fixes failing tests with its example, in a second try', async () => {
    const replies = [calls(edit('n', '1', '2')), 'Raised it.', calls(edit('n', '2', '3')), 'Raised it more.'];
    const lab = await openLab({ files: { n: '1\n' }, replies });
    const args = ['workflow', 'run', example('fix-tests'), '--param', 'command=cat n && grep -q 3 n', '--yes'];
    const { status, stdout, stderr } = await cairn(lab, args);
    assert.deepEqual([status, stdout], [0, 'The tests pass now. Raised it more.\n'], stderr);
    assert.match(lab.model.requests[0].messages.at(-1).content, /The first run printed:\n1\n/);
  });

  it('reviews a diff and writes release notes with its examples', async () => {
    const finding = (serious) => ({ findings: [{ file: 'é b.js', line: 1, serious, problem: 'It divides by zero.' }] });
    const replies = [JSON.stringify(finding(false)), JSON.stringify(finding(true)), '## Fixed'];
    const lab = await openLab({ files: { 'é b.js': '1 / 1\n' }, replies });
    commit(lab, 'Start');
    lab.write({ 'é b.js': '1 / 0\n' });
    const review = ['workflow', 'run', example('review-diff'), '--yes', '--json'];
    assert.deepEqual(resultOf(await cairn(lab, review)).output, { files: ['é b.js'], ...finding(false) });
    assert.match(lab.model.requests[0].messages.at(-1).content, /\+1 \/ 0/);
    assert.match(resultOf(await cairn(lab, review)).error.message, /é b.js:1: It divides by zero/);

    commit(lab, 'Divide by zero');
    await cairn(lab, ['workflow', 'run', example('release-notes'), '--param', 'since=HEAD~1', '--yes']);
    assert.match(lab.model.requests[2].messages.at(-1).content, /\n- Divide by zero\s*$/);
    assert.equal(lab.read('RELEASE_NOTES.md'), '## Fixed\n');
  });
});
