import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { shareHost } from '../support/lab.ts';
import { panels } from '../support/panel.ts';

const files = { 'src/cart.ts': 'one\ntwo\nthree\n', 'src/my notes.md': 'Notes.', 'docs/card.md': '', '.env': 'KEY=1' };
const told = ({ model }) => model.requests.at(-1).messages.at(-1).content;

describe("the panel's input", () => {
  shareHost();
  const open = panels();

  it('completes files, folders, symbols and problems at @, by keyboard', async () => {
    const { page, input, shell, lab, finished } = await open({ files, replies: ['OK.'], context: { editor: true } });
    const symbols = [{ name: 'total', icon: 'symbol-method', path: 'src/cart.ts', lines: { first: 2, last: 3 } }];
    shell.answers['shell/findSymbols'] = ({ query }) => ({ symbols: query === 'tot' ? symbols : [] });
    shell.answers['shell/problems'] = () => ({
      findings: [{ uri: `${lab.workspace}/src/cart.ts`, line: 1, text: 'error: No.' }],
    });
    const options = page.getByRole('option');
    async function complete(typed, name, key) {
      await input.pressSequentially(typed);
      await options.filter({ hasText: name }).and(page.locator('[aria-selected=true]')).waitFor();
      await input.press(key);
      await page.getByRole('listbox').waitFor({ state: 'detached' });
    }
    await input.fill('@ct.ts now');
    await input.evaluate((it) => it.setSelectionRange(2, 2));
    await page.keyboard.type('ar');
    await complete('', 'cart.ts', 'Tab');
    assert.equal(await input.inputValue(), '@src/cart.ts now');
    await input.fill('');
    await input.pressSequentially('@');
    await options.first().waitFor();
    assert.deepEqual(await options.locator('.name').allTextContents(), ['diff', 'problems', 'docs/', 'src/']);
    await input.press('ArrowUp');
    await complete('', 'src/', 'Enter');
    await complete('@mynot', 'my notes.md', 'Tab');
    await complete('@tot', 'total', 'Enter');
    await complete('@prob', 'problems', 'Tab');
    await complete('@car', 'car', 'Escape');
    assert.equal(await input.inputValue(), '@src/ @"src/my notes.md" total (@src/cart.ts:2-3) @problems @car');
    await input.press('Enter');
    await finished();
    assert.deepEqual(
      [...told(lab).matchAll(/<file name="(.*)">\n([^]*?)\n<\/file>/g)].map(([, ...file]) => file),
      [
        ['Problems', 'src/cart.ts:1: error: No.'],
        ['src/', 'src/cart.ts\nsrc/my notes.md'],
        ['src/my notes.md', 'Notes.'],
        ['src/cart.ts:2-3', 'two\nthree'],
      ],
    );
  });

  it('completes commands at /, and recalls prompts with Up, also of other sessions', async () => {
    const { page, input, send, finished, answered, see, card } = await open({ replies: ['A.', 'B.'] });
    await input.pressSequentially('/com');
    await page.getByRole('option', { name: /compact/ }).click();
    assert.equal(await input.inputValue(), '/compact ');
    await send('First.');
    await finished();
    await send('/model other');
    await see('/model takes nothing after it');
    await send('/New ');
    await card('What shall we work on?').waitFor();
    await send('Second,\nin two lines.');
    await answered('B.');

    const after = async (key) => (await input.press(key), input.inputValue());
    assert.deepEqual(
      [
        await after('ArrowUp'),
        await after('ArrowUp'),
        await after('ArrowUp'),
        await after('ArrowDown'),
        await after('ArrowDown'),
      ],
      ['Second,\nin two lines.', 'First.', 'First.', 'Second,\nin two lines.', ''],
    );
    await input.fill('Mine.');
    assert.equal(await after('ArrowUp'), 'Mine.');
  });

  it('shows the active file as a chip that can be removed, and keeps added files over a reload', async () => {
    const { page, input, shell, lab, send, answered, click, button } = await open({
      files,
      replies: ['A.', 'B.', 'C.'],
    });
    await input.waitFor();
    await shell.notify('shell/activeFile', { file: { path: 'src/cart.ts', lines: { first: 2, last: 2 } } });
    await button('Remove cart.ts:2').waitFor();
    await send('Why?');
    await answered('A.');
    assert.equal(told(lab), 'Why?\n\n<file name="src/cart.ts:2">\ntwo\n</file>');
    await click('Remove cart.ts:2');
    await send('And?');
    await answered('B.');
    assert.equal(told(lab), 'And?');

    await shell.notify('shell/addReferences', { references: [{ path: 'src/my notes.md' }] });
    shell.answers['shell/resolveUris'] = ({ uris }) => ({ paths: uris.map((uri) => uri.replace('file:///', '')) });
    const dataTransfer = await page.evaluateHandle(() => new DataTransfer());
    await dataTransfer.evaluate((it) =>
      it.setData('application/vnd.code.uri-list', 'file:///docs\r\nfile:///src/cart.ts'),
    );
    await input.dispatchEvent('drop', { dataTransfer });
    await page
      .locator('input[type=file]')
      .setInputFiles({ name: 'up.txt', mimeType: 'text/plain', buffer: Buffer.from('Up.') });
    await button('Remove up.txt').waitFor();
    // Transactions run in order, so this one ends after the page's write.
    await page.evaluate(async () => {
      const done = (request) =>
        new Promise((resolve) => request.addEventListener('success', () => resolve(request.result)));
      await done((await done(indexedDB.open('cairn'))).transaction('files').objectStore('files').count());
    });
    await page.reload();
    await button('Remove up.txt').waitFor();
    await send('These.');
    await answered('C.');
    assert.deepEqual(told(lab).match(/(?<=name=")[^"]+/g), ['src/my notes.md', 'docs/', 'src/cart.ts', 'up.txt']);
  });

  it('sets the reasoning effort before the first prompt, and takes it back', async () => {
    const { page, click, send, answered, lab, button } = await open({ replies: ['A.', 'B.'] });
    await click('Reasoning effort: Default');
    await page.getByRole('menuitemradio', { name: 'High', exact: true }).click();
    await send();
    await answered('A.');
    await click('Reasoning effort: High');
    await page.keyboard.press('Home');
    await page.keyboard.press('Enter');
    await button('Reasoning effort: Default').waitFor();
    await send();
    await answered('B.');
    assert.deepEqual(
      lab.model.requests.map((request) => request.reasoning_effort),
      ['high', undefined],
    );
  });

  it("saves a tool's mode to config, and says why when a pattern wins", async () => {
    const { page, click, lab, see, input } = await open();
    const path = join(lab.home, 'config.yaml');
    const before = `# Mine.\n${readFileSync(path, 'utf8')}tool_policy:\n  disabled_tools:\n    - local:web/* # Never.\n`;
    writeFileSync(path, before);
    await input.fill('A draft.');
    await click('Tools');
    const radio = (tool, name) => page.getByRole('radiogroup', { name: tool }).getByRole('radio', { name });
    await radio('run_command', 'Auto').check();
    await radio('web_fetch', 'Ask').click();
    await see('"local:web/*" in tool_policy.disabled_tools covers');
    await radio('web_fetch', 'Off').and(page.locator(':checked')).waitFor();
    assert.equal(readFileSync(path, 'utf8'), `${before}  auto_approve:\n    - local:shell/run_command\n`);
    await page.keyboard.press('Escape');
    assert.equal(await input.inputValue(), 'A draft.');
  });
});
