import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { useEditor } from '../support/editor-lab.ts';
import { ROOT, watch } from '../support/lab.ts';
import { call, calls, gate } from '../support/model-server.ts';

const edit = (path, old_text, new_text) => call('edit_file', { path, old_text, new_text });
const example = (path) => readFileSync(join(ROOT, 'examples/tour', path), 'utf8');
const POEM = 'one\ntwo\nthree\nfour\nfive\nsix\n';

const noReview = ({ tab }) => tab('Proposed').waitFor({ state: 'detached' });
const isSaved = ({ page }) =>
  page.locator('.tab.dirty', { hasText: 'Proposed' }).first().waitFor({ state: 'detached' });

describe('the review, in the editor', function () {
  this.timeout(120_000);
  const openWindow = useEditor();

  it('lets no save action touch a proposal, and Undo reverses it in a file that was not open', async () => {
    const w = await openWindow({
      files: { 'a.json': '{"a":   1,\r\n"b":2}' },
      settings: {
        'files.autoSave': 'onFocusChange',
        'editor.formatOnSave': true,
        'files.trimTrailingWhitespace': true,
        'files.insertFinalNewline': true,
        'files.encoding': 'windows1252',
      },
      replies: [calls(edit('a.json', '2', '"日本"')), 'Done.'],
    });
    await w.send('Edit.');
    await w.typeAfter('modified', '"a"', '  ');
    await w.page.keyboard.press('ControlOrMeta+S');
    await isSaved(w);
    await w.cardButton('Accept').click();
    await w.said('Done.');
    assert.equal(w.read('a.json'), '{"a":   1,  \r\n"b":"日本"}');

    await w.line('plain', '"b":"').click();
    await w.page.keyboard.press('ControlOrMeta+Z');
    await w.line('plain', '"b":2').waitFor();
  });

  it('edits an unsaved buffer, keeps its one BOM, and skips format-on-save', async () => {
    const w = await openWindow({
      files: { 'a.json': '\uFEFF{"a":   1,\n\n"b":2}\n' },
      settings: { 'editor.formatOnSave': true },
      replies: [calls(edit('a.json', '1', '10')), calls(edit('a.json', '1', '11')), 'Done.'],
    });
    await w.openFile('a.json');
    await w.typeAfter('plain', '"a"', '  ');
    await w.send('Edit.');
    await w.line('modified', '10').waitFor();
    await w.titleButton('Reject Change').click();
    await w.line('modified', '11').waitFor();
    assert.equal(w.read('a.json'), '\uFEFF{"a":   1,\n\n"b":2}\n');
    await w.cardButton('Accept').click();
    await w.said('Done.');
    assert.equal(w.read('a.json'), '\uFEFF{"a":   11,  \n\n"b":2}\n');
    assert.doesNotMatch(JSON.stringify(w.model.requests), /\uFEFF/);
    assert.deepEqual(await w.toast().allInnerTexts(), []);

    // The formatter was there all along.
    await w.line('plain', '"b"').click();
    await w.page.keyboard.press('ControlOrMeta+S');
    await w.line('plain', '"b": 2').waitFor();
  });

  it('keeps a closed diff closed, with its amendments, and passes on the feedback of a rejection', async () => {
    const w = await openWindow({
      files: { 'poem.txt': POEM },
      replies: [calls(edit('poem.txt', 'one', 'ONE')), 'Ok.'],
    });
    await w.send('Shout.');
    await w.typeAfter('modified', 'ONE', ' mine');
    await isSaved(w);
    await w.reload();
    await w.line('modified', 'ONE mine').click();
    // From here on VS Code's own state is not stored, as when a page unloads before the browser has written it.
    await w.page.evaluate('IDBObjectStore.prototype.put = () => ({})');
    await w.command('View: Close Editor');
    await noReview(w);
    await w.command('Cairn: Open Chat');
    await w.reload();
    await w.cardButton('Accept').waitFor();
    await noReview(w);

    await w.panel.getByTitle('Review poem.txt in the editor').click();
    await w.line('modified', 'ONE mine').waitFor();
    await w.page.keyboard.press('ControlOrMeta+K');
    await w.page.keyboard.press('Backspace');
    await w.page.getByPlaceholder('What should Cairn do instead?').fill('Whisper instead.');
    await w.field.press('Enter');
    await w.said('Ok.');
    assert.match(w.model.toolResults()[0], /Whisper instead\./);
    assert.equal(w.read('poem.txt'), POEM);
    await noReview(w);
  });

  // It reloads, so it is the first in the shared window.
  it('writes exactly what the user left of a proposal, across a reload, then runs the tests', async () => {
    const cart = example('src/cart.js');
    const streaming = gate();
    const w = await openWindow({
      sharesWindow: true,
      files: Object.fromEntries(['package.json', 'src/cart.js', 'test/cart.test.js'].map((f) => [f, example(f)])),
      replies: [
        {
          text: ['I see two bugs', streaming, ', and shipping is dear.'],
          calls: [
            edit('src/cart.js', 'sum += line.price;', 'sum += line.price * line.quantity;'),
            edit('src/cart.js', '0 : 495', '0 : 100'),
            edit('src/cart.js', '(subtotal(cart) * percent) / 100', 'Math.round((subtotal(cart) * percent) / 100)'),
          ],
        },
        calls(call('run_command', { command: 'node --test' })),
        'All green.',
      ],
    });
    await w.send('Fix the failing tests.');
    await w.said('I see two bugs');
    streaming.open();

    await w.line('modified', '0 : 100').click();
    await w.titleButton('Reject Hunk').click();
    await w.line('modified', '0 : 495').waitFor();
    await w.typeAfter('modified', 'Math.round', ' // whole cents');
    await isSaved(w);
    await w.reload();
    await w.line('modified', '// whole cents').waitFor();
    assert.equal(w.read('src/cart.js'), cart);

    await w.titleButton('Accept Change').click();
    await w.cardButton('Run').waitFor();
    const expected = cart
      .replace('line.price;', 'line.price * line.quantity;')
      .replace('(subtotal(cart) * percent) / 100;', 'Math.round((subtotal(cart) * percent) / 100); // whole cents');
    assert.equal(w.read('src/cart.js'), expected);
    assert.match(w.model.toolResults().join('\n'), /whole cents/);
    await noReview(w);

    await w.cardButton('Run').click();
    await w.said('All green.');
    assert.match(w.model.toolResults().at(-1), /pass 4/);
  });

  it("keeps the user's unsaved text, their focus, and what they type during the review", async () => {
    const thinking = gate();
    const w = await openWindow({
      sharesWindow: true,
      files: { 'poem.txt': POEM },
      replies: [{ text: ['Thinking.', thinking], calls: [edit('poem.txt', 'one', 'ONE')] }, 'Done.'],
    });
    await w.openFile('poem.txt');
    await w.typeAfter('plain', 'four', ' unsaved');
    await w.send('Shout.');
    await w.said('Thinking.');
    await w.line('plain', 'six').click();
    thinking.open();

    await w.line('modified', 'four unsaved').waitFor();
    await w.page.keyboard.type(' and seven');
    for (const side of ['plain', 'modified', 'original']) await w.line(side, 'six and seven').waitFor();
    await w.titleButton('Accept Change').waitFor();
    await w.typeAfter('modified', 'ONE', '!');
    await isSaved(w);
    assert.equal(w.read('poem.txt'), POEM);

    await w.page.keyboard.press('ControlOrMeta+Enter');
    await w.said('Done.');
    assert.equal(w.read('poem.txt'), 'ONE!\ntwo\nthree\nfour unsaved\nfive\nsix and seven\n');
    await w.line('plain', 'ONE!').waitFor();
    await w.page.keyboard.press('ControlOrMeta+Z');
    await w.line('plain', 'one').waitFor();
    await w.line('plain', 'six and seven').waitFor();
  });

  it('shares amendments through the host, whitespace hunks included, and keeps one that is refused', async () => {
    const w = await openWindow({
      sharesWindow: true,
      files: { 'verse.txt': POEM },
      config: { files: { encoding: 'latin1' } },
      replies: [calls(edit('verse.txt', 'one', 'ONE'), edit('verse.txt', 'five', '    five')), 'Done.'],
    });
    await w.send('Shout.');
    await w.page.locator('.editor.modified .line-insert').nth(1).waitFor();
    await w.line('modified', 'five').click();
    await w.titleButton('Reject Hunk').click();
    const other = w.connect();
    const [wait] = (await other.call('wait/list', { workspace: w.workspace })).items;
    const session = watch(other, wait.sessionId);
    await session.until(({ state }) => state.waits[0].amended);
    assert.equal((await other.call('wait/preview', { waitId: wait.id })).after, POEM.replace('one', 'ONE'));

    await other.call('wait/amend', { waitId: wait.id, content: POEM.replace('one', 'ONE 日本') });
    await w.line('modified', 'ONE 日本').waitFor();
    await w.titleButton('Accept Change').click();
    await w.page.getByText('Not accepted.').first().waitFor();
    await w.page.keyboard.press('Escape');
    await w.goToEndOf('modified', 'ONE 日本');
    for (const key of ['Backspace', 'Backspace', '!']) await w.page.keyboard.press(key);
    await session.until(({ state }) => state.waits[0].diff.includes('ONE !'));
    await other.call('wait/answer', { waitId: wait.id, decision: 'approve' });
    await w.said('Done.');
    assert.equal(w.read('verse.txt'), POEM.replace('one', 'ONE !'));
  });

  it('shows a deletion read-only, takes a double press as one, and lets tabs follow their files', async () => {
    const w = await openWindow({
      sharesWindow: true,
      files: { 'old.txt': 'obsolete\n', 'a.txt': 'moving\n' },
      replies: [
        calls(call('delete_file', { path: 'old.txt' }), call('move_file', { path: 'a.txt', new_path: 'b.txt' })),
        'Done.',
      ],
    });
    for (const name of ['a.txt', 'old.txt']) {
      await w.openFile(name);
      await w.tab(name).dblclick();
    }
    await w.send('Tidy.');
    await w.tab('old.txt (Proposed Deletion').waitFor();
    await w.line('original', 'obsolete').waitFor();
    await w.page.locator('.editor.modified').click();
    await w.page.keyboard.type('x');
    await w.page.locator('.monaco-editor-overlaymessage', { hasText: 'read-only' }).waitFor();

    await w.titleButton('Accept Change').dblclick();
    await w.tab('a.txt → b.txt (Proposed Rename').waitFor();
    await w.tab('old.txt').waitFor({ state: 'detached' });
    assert.deepEqual(readdirSync(w.folder), ['a.txt']);
    await w.cardButton(/^(Accept|Rename|Move)$/).click();
    await w.said('Done.');
    await w.tab('a.txt').waitFor({ state: 'detached' });
    await w.tab('b.txt').waitFor();
  });

  it('takes several files one by one, and Accept All keeps an amendment and shows a new file', async () => {
    const create = call('write_file', { path: 'new/z.txt', content: 'fresh\n' });
    const w = await openWindow({
      sharesWindow: true,
      files: { 'x.txt': 'a\n', 'y.txt': 'b\n' },
      replies: [calls(edit('x.txt', 'a', 'alpha'), edit('y.txt', 'b', 'beta'), create), 'Done.'],
    });
    await w.send('Edit.');
    await w.tab('x.txt (Proposed, 1 of 3)').waitFor();
    await w.titleButton('Reject Change').click();
    await w.tab('y.txt (Proposed, 2 of 3)').waitFor();
    await w.typeAfter('modified', 'beta', ' max');
    await isSaved(w);
    await w.titleButton('Review Next File').click();
    await w.tab('z.txt (Proposed New File, 3 of 3)').waitFor();
    assert.equal(existsSync(w.path('new')), false);

    await w.titleButton('Accept All Changes').click();
    await w.said('Done.');
    assert.deepEqual(
      ['x.txt', 'y.txt', 'new/z.txt'].map((file) => w.read(file)),
      ['a\n', 'beta max\n', 'fresh\n'],
    );
    await w.line('plain', 'fresh').waitFor();
    await noReview(w);
  });

  it("follows the disk, warns of a conflict, and closes on another client's answer or a cancel", async () => {
    const w = await openWindow({
      sharesWindow: true,
      files: { 'song.txt': POEM },
      replies: [calls(edit('song.txt', 'one', 'ONE')), calls(edit('song.txt', 'three', 'THREE'))],
    });
    await w.send('Shout.');
    await w.line('modified', 'ONE').waitFor();
    w.write({ 'song.txt': `${POEM}seven\n` });
    await w.line('modified', 'seven').waitFor();
    w.write({ 'song.txt': POEM.replace('one', 'uno') });
    await w.toast('song.txt has changed in the same lines').waitFor();

    const other = w.connect();
    const [wait] = (await other.call('wait/list', { workspace: w.workspace })).items;
    await other.call('wait/answer', { waitId: wait.id, decision: 'deny' });
    await w.line('modified', 'THREE').waitFor();
    await other.call('run/cancel', { runId: wait.runId });
    await noReview(w);
  });
});
