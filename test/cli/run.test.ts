import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { cairn, jsonLines, startCairn } from '../support/cli.ts';
import { openLab, ROOT, shareHost } from '../support/lab.ts';
import { call, calls, chunk, gate } from '../support/model-server.ts';

const read = calls(call('read_file', { path: 'a.txt' }));
const edit = calls(call('edit_file', { path: 'a.txt', old_text: 'old', new_text: 'new' }));
const files = { 'a.txt': 'old\n' };

describe('cairn run', () => {
  shareHost();

  it('streams progress to stderr, without the reasoning, and prints the answer once on stdout', async () => {
    const lab = await openLab({
      files,
      replies: [
        { text: 'Looking.', ...read },
        { reasoning: 'Hmm.', text: ['It ', 'is old.'] },
      ],
    });
    assert.deepEqual(await cairn(lab, ['run', 'Go.']), {
      status: 0,
      stdout: 'It is old.\n',
      stderr: 'Looking.\n• read_file a.txt\nIt is old.\n',
    });
  });

  it('shows text before the reply has ended', async () => {
    const rest = gate();
    const lab = await openLab({ replies: [{ text: ['First, ', rest, 'second.'] }] });
    const run = startCairn(lab, ['run', 'Go.']);
    await run.printed('First, ');
    rest.open();
    assert.deepEqual(await run.done, { status: 0, stdout: 'First, second.\n', stderr: 'First, second.\n' });
  });

  it('shows only tool calls with --stream off', async () => {
    const lab = await openLab({ files, replies: [read, 'Done.'] });
    assert.deepEqual(await cairn(lab, ['run', '--stream', 'off', 'Go.']), {
      status: 0,
      stdout: 'Done.\n',
      stderr: '• read_file a.txt\n',
    });
  });

  it('prints JSON lines alone with --json, the result last', async () => {
    const lab = await openLab({ files, replies: [read, { reasoning: 'Hmm.', text: 'Done.' }] });
    const { stdout, stderr } = await cairn(lab, ['run', '--json', 'Go.']);
    const lines = jsonLines(stdout);
    assert.deepEqual([...new Set(lines.map(({ type }) => type))], ['run', 'tool', 'text', 'result']);
    const { outcome, text, runId, usage } = lines.at(-1);
    assert.deepEqual(
      [outcome, text, runId, usage.outputTokens, stderr],
      ['completed', 'Done.', lines[0].runId, 20, ''],
    );
    assert.doesNotMatch(stdout, /Hmm/);
  });

  it('sends the model, system text and prompt that it was given, and no tools with --no-tools', async () => {
    const lab = await openLab({ replies: ['Oui.'] });
    await cairn(lab, ['run', '-m', 'local/other', '-s', 'Speak French.', '--no-tools', '--prompt', 'Hello?']);
    const [{ model, tools = [], messages }] = lab.model.requests;
    assert.deepEqual([model, tools], ['other', []]);
    assert.match(JSON.stringify(messages[0]), /Speak French\./);
    assert.match(JSON.stringify(messages.at(-1)), /Hello\?/);
  });

  it('reads the prompt from stdin when it has none', async () => {
    const lab = await openLab({ replies: ['Done.'] });
    await cairn(lab, ['run'], { input: 'From a pipe.' });
    assert.match(JSON.stringify(lab.model.requests[0].messages.at(-1)), /From a pipe\./);
  });

  it('attaches what is piped in beside a prompt, and refuses what is no text', async () => {
    const lab = await openLab({ replies: ['Fine.'] });
    await cairn(lab, ['run', 'Review this.'], { input: Buffer.from('\ufeff+é\n', 'utf16le') });
    assert.equal(lab.model.requests[0].messages.at(-1).content, 'Review this.\n\n<file name="stdin">\n+é\n</file>');
    const { status, stderr } = await cairn(lab, ['run', 'Go.'], { input: Buffer.from([1, 0, 0, 0, 2, 200, 0]) });
    assert.equal(status, 2);
    assert.match(stderr, /stdin is a binary file/);
  });

  it('leaves a run going with --detach, even when its stdin stays open and silent', async () => {
    const rest = gate();
    const lab = await openLab({ replies: [{ text: [rest, 'Later.'] }] });
    const { status, stdout } = await cairn(lab, ['run', '--detach', 'Go.'], { keepStdin: true });
    assert.equal(status, 0);
    rest.open();
    assert.equal((await cairn(lab, ['attach', stdout.trim()])).stdout, 'Later.\n');
  });

  it('writes unasked with --yes', async () => {
    const lab = await openLab({ files, replies: [edit, 'Done.'] });
    const { status } = await cairn(lab, ['run', '--yes', 'Go.']);
    assert.deepEqual([status, lab.read('a.txt')], [0, 'new\n']);
  });

  it('continues a named session, ending the run that waits there', async () => {
    const lab = await openLab({ files, replies: [edit, 'Left as it is.'] });
    assert.equal((await cairn(lab, ['run', '--session', 'work', 'Edit it.'])).status, 3);
    const second = await cairn(lab, ['run', '--session', 'work', 'Never mind.']);
    assert.deepEqual(second, { status: 0, stdout: 'Left as it is.\n', stderr: 'Left as it is.\n' });
    assert.match(JSON.stringify(lab.model.requests[1].messages), /Edit it\..*Never mind\./);
    assert.equal((await cairn(lab, ['waits', '--json'])).stdout, '[]\n');
  });

  it('says that it is queued behind a running run, and prints only its own', async () => {
    const rest = gate();
    const lab = await openLab({ replies: [{ text: ['Theirs.', rest] }, 'Ours.'] });
    const { sessionId } = await lab.start();
    const run = startCairn(lab, ['run', '--session', sessionId, 'Next.']);
    await run.printed('Queued').then(rest.open);
    assert.equal((await run.done).stderr, "[Queued behind the session's current run.]\nOurs.\n");
  });

  it('says in brackets that a retried reply is withdrawn', async () => {
    const drop = gate();
    const lab = await openLab({ replies: [{ raw: [chunk({ content: 'Half a' }), drop], drop: true }, 'Whole.'] });
    const run = startCairn(lab, ['run', 'Go.']);
    await run.printed('Half a');
    drop.open();
    const { stdout, stderr } = await run.done;
    assert.equal(stdout, 'Whole.\n');
    assert.match(stderr, /^Half a\n\[The unfinished reply above is withdrawn\.\]\n\[.+\]\nWhole\.\n$/);
  });

  it('picks the run up when the host dies under it', async () => {
    const lab = await openLab({ replies: [{ text: ['Half a', gate()] }, 'Whole.'] });
    const run = startCairn(lab, ['run', 'Go.']);
    await run.printed('Half a');
    await lab.killHost();
    const { status, stdout, stderr } = await run.done;
    assert.deepEqual([status, stdout], [0, 'Whole.\n']);
    assert.match(stderr, /^Half a\n\[.*withdrawn.*\]\n(\[.*\]\n)?Whole\.\n$/);
  });

  it('cancels the run on Ctrl+C', async () => {
    const lab = await openLab({ replies: [{ text: ['Thinking', gate()] }] });
    const run = startCairn(lab, ['run', '--json', 'Go.']);
    await run.printed('Thinking');
    run.child.kill('SIGINT');
    const { status, stdout } = await run.done;
    assert.deepEqual([status, jsonLines(stdout).at(-1).outcome], [130, 'cancelled']);
    await lab.model.requests[0].closed;
  });

  it('shows control characters instead of sending them, and keeps them exact in JSON', async () => {
    const text = 'a\x1b[2Jb\rc\x9bd\u202ee\r\n\tf';
    const lab = await openLab({ replies: [text, text] });
    const shown = 'a␛[2Jb␍c\\u009bd\\u202ee\r\n\tf\n';
    assert.deepEqual(await cairn(lab, ['run', 'Go.']), { status: 0, stdout: shown, stderr: shown });
    const { stdout } = await cairn(lab, ['run', '--json', 'Go.']);
    assert.doesNotMatch(stdout, /[^ -~\n]/);
    assert.equal(jsonLines(stdout).at(-1).text, text);
  });

  it('prints a character or a line end whole when it is split between two deltas', async () => {
    const [second, third] = [gate(), gate()];
    const lab = await openLab({ replies: [{ text: ['one\ud83d', second, '\ude00two\r', third, '\nthree'] }] });
    const run = startCairn(lab, ['run', 'Go.']);
    await run.printed('one').then(second.open);
    await run.printed('two').then(third.open);
    assert.equal((await run.done).stderr, 'one😀two\r\nthree\n');
  });

  it('ends quietly when nobody reads stdout', async () => {
    const lab = await openLab({ replies: ['Done.'] });
    const run = startCairn(lab, ['run', '--json', 'Go.']);
    run.child.stdout.destroy();
    assert.deepEqual(await run.done, { status: 0, stdout: '', stderr: '' });
  });

  describe('ends with the status of its outcome', () => {
    async function check({ args = [], status, outcome, says, ...setUp }) {
      const result = await cairn(await openLab(setUp), ['run', '--json', ...args, 'Go.']);
      assert.deepEqual([result.status, /"outcome":"(\w+)"/.exec(result.stdout)?.[1]], [status, outcome]);
      assert.match(result.stderr, says);
    }
    const refusal = (status, message) => ({ status, raw: [JSON.stringify({ error: { message } })] });

    it('1 when the model fails', () =>
      check({ replies: [refusal(400, 'No such thing.')], status: 1, outcome: 'failed', says: /No such thing/ }));
    it('124 at the timeout', () =>
      check({
        args: ['--timeout', '0.2'],
        replies: [{ text: [gate()] }],
        status: 124,
        outcome: 'timed_out',
        says: /Timed out/,
      }));
    it('2, with no result, for a refused key', () =>
      check({ replies: [refusal(401, 'Bad key.')], status: 2, says: /api_key_env/ }));
    it('2, with no result, for a mistake in config', () =>
      check({ config: { modle: 'x' }, status: 2, says: /config\.yaml:\d+.*"model"/ }));
    it('2, with no result, for an unknown provider', () =>
      check({ args: ['-m', 'nowhere/x'], status: 2, says: /nowhere/ }));
  });
});

describe('cairn, without starting a host', () => {
  async function check(args, status, says) {
    const lab = await openLab();
    const result = await cairn(lab, args);
    assert.equal(result.status, status);
    assert.match(status === 0 ? result.stdout : result.stderr, says);
    assert.equal(existsSync(join(lab.home, 'host.json')), false);
  }
  const { version } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));

  it('prints its version', () => check(['--version'], 0, new RegExp(`^${version}\n$`)));
  it('says that no host is running', () => check(['host', 'status', '--json'], 0, /^{"running":false}\n$/));
  it('has no host to stop', () => check(['host', 'stop'], 0, /No host is running/));
  it('suggests the nearest command', () => check(['rnu'], 2, /Did you mean run/));
  it('refuses a blank prompt', () => check(['run', ' '], 2, /Give a prompt/));
  it('refuses two prompts', () => check(['run', 'a', '--prompt', 'b'], 2, /once/));
  it('refuses a timeout that is no number', () => check(['run', '--timeout', 'soon', 'a'], 2, /seconds above 0/));
  it('refuses params that are no JSON', () => check(['rpc', 'session/list', '{'], 2, /not JSON/));
});
