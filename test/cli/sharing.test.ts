import assert from 'node:assert/strict';
import { truncateSync } from 'node:fs';
import { cairn } from '../support/cli.ts';
import { shareHost } from '../support/lab.ts';
import { openSharing, withoutId } from '../support/sharing.ts';

describe('cairn sessions export and import', () => {
  shareHost();

  it('print exact bytes, and read a file or stdin', async () => {
    const { lab, converse, exported } = await openSharing();
    const id = await converse(['Hi.', 'A \u001B[31m \u202E \u0085 text.']);
    const run = (args, input) => cairn(lab, ['sessions', ...args], { input });
    const printed = await run(['export', id, '--format', 'md']);
    assert.deepEqual(printed, { status: 0, stdout: await exported(id, { format: 'md' }), stderr: '' });

    const { stdout: text } = await run(['export', id]);
    lab.write({ 's.json': text });
    for (const { stdout } of [await run(['import', 's.json', '--json']), await run(['import', '--json'], text)]) {
      const copy = JSON.parse(stdout);
      assert.equal(copy.workspace, lab.workspace);
      assert.equal(withoutId(await exported(copy.id)), withoutId(text));
    }
  });

  it('say why a file is refused', async () => {
    const { lab } = await openSharing({ files: { 'big.json': '', 'cut.json': '{"format":' } });
    truncateSync(lab.path('big.json'), 100 * 2 ** 20);
    for (const [file, reason] of Object.entries({
      'none.json': /Cannot read/,
      'big.json': /45 MB/,
      'cut.json': /cut short/,
    })) {
      const { status, stdout, stderr } = await cairn(lab, ['sessions', 'import', file]);
      assert.deepEqual([status, stdout], [2, '']);
      assert.match(stderr, reason);
    }
  });
});
