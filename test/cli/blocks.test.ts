import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { cairn, jsonLines } from '../support/cli.ts';
import { openLab } from '../support/lab.ts';
import { append, calls, insert } from '../support/model-server.ts';

async function open(options) {
  const lab = await openLab(options);
  const blocks = (args, more) => cairn(lab, ['memory', 'blocks', ...args], more);
  return { lab, blocks, show: async (name) => (await blocks(['show', name])).stdout };
}

describe('cairn memory blocks', () => {
  it('sets, appends to and lists blocks, and names what is wrong', async () => {
    const { blocks } = await open();
    await blocks(['set', 'project'], { input: '\uFEFFUses pnpm.\r\nTabs.\r\n\r\n' });
    assert.equal(
      (await blocks(['append', 'project', 'No', 'mocks.'])).stdout,
      'The project block holds 7 of 1000 tokens.\n',
    );
    for (const [args, input, cause] of [
      [['set', 'project'], '', /To empty the block/],
      [['set', 'project'], Buffer.from('café', 'latin1'), /not UTF-8/],
      [['show', 'usr'], '', /Did you mean "user"/],
      [['append', 'user', 'x', '--expires', 'soon'], '', /"soon" is unclear/],
    ]) {
      const { status, stderr } = await blocks(args, { input });
      assert.deepEqual([status > 0, cause.test(stderr)], [true, true], stderr);
    }
    assert.match(
      (await blocks([])).stdout,
      /^user .*\n {2}\(empty\)\nproject .*\n {2}Uses pnpm\.\n {2}Tabs\.\n {2}No mocks\.\n$/,
    );
  });

  it("edits one in the user's editor, and keeps text that does not fit", async () => {
    const { lab, blocks, show } = await open({ config: { memory: { blocks: [{ name: 'user', size: 5 }] } } });
    const edit = (text) => blocks(['edit', 'user'], { variables: { EDITOR: `echo ${text} >>`, TMPDIR: lab.scratch } });
    await edit('Be brief.');
    const { stderr } = await edit('This line is far too long.');
    assert.equal(
      readFileSync(/Your text is in (.*)/.exec(stderr)[1], 'utf8'),
      'Be brief.\nThis line is far too long.\n',
    );
    assert.equal(await show('user'), 'Be brief.\n');
  });
});

describe('a run that writes to memory', () => {
  it('prints the write with the command that undoes it, and its replay writes nothing', async () => {
    const { lab, show } = await open({
      replies: [calls(append('user', 'Likes tea.')), 'Done.', calls(insert('A fact.')), 'Done.'],
    });
    const { stderr } = await cairn(lab, ['run', 'Go.', '--session', 'tea']);
    const [, command] = /✎ Added to the user block: Likes tea\.\n.*To undo: cairn (.*)/.exec(stderr);
    const lines = jsonLines((await cairn(lab, ['run', 'Go.', '--session', 'tea', '--json'])).stdout);
    assert.equal(lines.find(({ type }) => type === 'memory').added, 'A fact.');
    assert.equal((await cairn(lab, command.split(' '))).stdout, 'Undone.\n');

    assert.equal((await cairn(lab, ['sessions', 'replay', 'tea', '--yes'])).status, 0);
    const { items } = await lab.connect().call('memory/list', { workspace: lab.workspace });
    assert.deepEqual([await show('user'), items.length], ['', 1]);
  });
});
