import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { seriousFindings } from '../support/axe.ts';
import { useEditor } from '../support/editor-lab.ts';
import { calls, edit, gate, read } from '../support/model-server.ts';

const chip = ({ panel }, name) => panel.getByRole('button', { name: `Remove ${name}`, exact: true });
const status = ({ page }, words) => page.locator(`.statusbar-item[aria-label^="Cairn: ${words}"]`).waitFor();
const lastPrompt = ({ model }) =>
  JSON.stringify(model.requests.at(-1).messages.findLast(({ role }) => role === 'user'));

/** A menu ignores a click in its first moments. */
async function choose({ page }, name) {
  await page.getByRole('menuitem', { name }).hover();
  await page.keyboard.press('Enter');
}

describe('daily work in the editor', function () {
  this.timeout(180_000);
  const openWindow = useEditor();

  it('goes from the code to the chat and back, and writes a commit message', async () => {
    const w = await openWindow({
      files: { 'a.ts': 'export function greeting() {\n  return 1;\n}\n', 'b.json': '{ "a": 1 "b": 2 }\n' },
      // With no watcher, only Cairn can bring a written file into its editor.
      settings: { 'git.enabled': true, 'files.watcherExclude': { '**': true } },
      opens({ folder, variables: env }) {
        const git = (...args) =>
          execFileSync('git', ['-c', 'user.name=A', '-c', 'user.email=a@b', ...args], { cwd: folder, env });
        for (const args of [
          ['init', '-q'],
          ['add', '.'],
          ['commit', '-qm', 'feat: greet'],
        ])
          git(...args);
        return folder;
      },
    });
    const { page, model } = w;
    await w.openFile('a.ts');
    await chip(w, 'a.ts').waitFor();
    await w.line('plain', 'return 1').click();
    await page.keyboard.press('Shift+Home');
    await chip(w, 'a.ts:2').waitFor();
    await w.input.fill('My draft');

    model.script('It returns one.\n\n```ts\nreturn 2;\n```');
    await w.line('plain', 'return 1').getByText('return').click({ button: 'right' });
    await page.getByRole('menuitem', { name: 'Cairn' }).hover();
    await choose(w, 'Explain');
    await w.said('It returns one.');
    assert.match(lastPrompt(w), /Explain the selection in a\.ts/);
    assert.match(lastPrompt(w), /a\.ts:2.*return 1/);
    assert.equal(await w.input.inputValue(), 'My draft');
    await w.panel.locator('pre').hover();
    await w.panel.getByRole('button', { name: /^Insert/ }).click();
    await w.line('plain', 'return 2').waitFor();
    await page.keyboard.press('Control+S');

    model.script(calls(edit('a.ts', 'return 2', 'return 3')), 'Edited.');
    await page.keyboard.press('Control+K');
    await page.keyboard.press('Shift+E');
    await w.answer('Edit with Cairn', 'make it three');
    await w.line('modified', 'return 3').waitFor();
    assert.match(lastPrompt(w), /Edit the selection in a\.ts: make it three/);
    assert.match(w.read('a.ts'), /return 2/);
    await chip(w, 'a.ts:2').waitFor();
    await w.cardButton('Accept').click();
    await w.line('plain', 'return 3').waitFor();

    await w.input.fill('@greeti');
    await w.panel.getByRole('option', { name: /greeting.*a\.ts:1/ }).waitFor();
    await w.input.fill('');

    model.script('A comma is missing.', 'One problem. See `b.json:1` and [the format](https://example.com).');
    await w.openFile('b.json');
    await page.locator('.squiggly-error').waitFor();
    await page.keyboard.press('F8');
    await page.locator('.marker-widget').waitFor();
    await page.keyboard.press('Control+.');
    await page.locator('.action-widget').getByText('Fix with Cairn').waitFor();
    await page.keyboard.press('Enter');
    await w.said('A comma is missing.');
    assert.match(lastPrompt(w), /Fix b\.json:1: error: Expected comma/);

    await w.command('View: Show Explorer');
    await page.locator('.explorer-folders-view').getByText('a.ts').click({ button: 'right' });
    await choose(w, 'Add File to Chat');
    await chip(w, 'a.ts').waitFor();
    await w.send('See @problems now.');
    await w.said('One problem.');
    for (const part of [/return 3/, /b\.json:1: error: Expected comma/]) assert.match(lastPrompt(w), part);

    // Only here has the page a theme's colours. It is transparent, and axe cannot see the side bar behind it.
    const frame = await (await w.input.elementHandle()).ownerFrame();
    await frame.evaluate(() => (document.documentElement.style.background = 'var(--vscode-sideBar-background)'));
    assert.deepEqual(await seriousFindings(frame), []);

    await page.locator('.editor-instance .view-lines').click();
    for (const key of ['Control+K', 'Shift+C']) await page.keyboard.press(key);
    await w.input.and(w.panel.locator(':focus')).waitFor();

    await w.command('Cairn: Show Tools');
    await w.said('read_file');

    const asked = gate();
    model.script((request) => (asked.open(request), { text: [gate()] }), 'fix: greet with three');
    await page.locator('.activitybar').getByRole('tab', { name: 'Source Control' }).click();
    const button = page.getByRole('button', { name: 'Write Commit Message' });
    await page.locator('.scm-view').first().hover();
    await button.click();
    const { closed } = await asked;
    await w.toast().getByRole('button', { name: 'Cancel' }).click();
    await closed;
    await page.locator('.scm-view').first().hover();
    await button.click();
    await page.locator('.scm-editor', { hasText: /fix:\sgreet\swith\sthree/ }).waitFor();
    assert.match(lastPrompt(w), /feat: greet.*\+ {2}return 3/);
  });

  it('keeps tabs apart, through a reload, and tells once of a session out of sight', async () => {
    const [first, second] = [gate(), gate()];
    const w = await openWindow({
      logLevel: 'info',
      files: { 'a.txt': 'a\n', 'b.txt': 'b\n' },
      replies: [
        { text: ['Working.', first], ...calls(edit('a.txt', 'a', 'alpha')) },
        calls(edit('b.txt', 'b', 'beta')),
        'B is done.',
        { text: ['A is', second, ' done.'] },
      ],
    });
    const { inTab, page } = w;
    const title = '[A](command:cairn.openConfig)';
    await w.send(title);
    await w.said('Working.');
    await w.command('Cairn: Open Session in Editor Tab');
    await inTab.said('Working.');
    await inTab.input.fill('Draft of A');
    await status(w, '1 running');

    await w.titleButton('New Session in Editor Tab').click();
    await inTab.said('What shall we work on?');
    await inTab.input.click();
    await w.command('Cairn: Pick Model');
    await w.pick('/other');
    await inTab.panel.getByRole('button', { name: /other/ }).waitFor();
    await inTab.send('Task B');
    await w.line('modified', 'beta').waitFor();
    await inTab.cardButton('Accept').waitFor();
    first.open();
    await status(w, '2 waiting');
    assert.match(await w.toast().innerText(), /"\[A\] \(command:cairn\.openConfig\)" needs you/);
    assert.equal(await w.toast().locator('.notification-list-item-message a').count(), 0);
    assert.equal(await page.locator('.activitybar').getByRole('tab', { name: 'Cairn' }).innerText(), '2');

    await w.line('modified', 'beta').click();
    await page.keyboard.press('Control+Shift+Enter');
    await inTab.said('B is done.');
    await w.line('modified', 'alpha').waitFor();
    assert.deepEqual([w.read('a.txt'), w.read('b.txt')], ['a\n', 'beta\n']);
    await w.toast().getByRole('button', { name: 'Show' }).click();
    await w.toast().waitFor({ state: 'detached' });
    await inTab.said('Working.');
    await inTab.cardButton('Accept').click();
    await inTab.said('A is');
    await w.tab('Task B').click();
    await inTab.said('B is done.');
    second.open();
    await status(w, '1 unread');
    assert.match(await w.toast().innerText(), /openConfig\)" has finished/);
    assert.deepEqual(
      w.model.requests.map(({ model }) => model),
      ['mock', 'other', 'other', 'mock'],
    );

    await inTab.input.fill('Draft of B');
    // VS Code stores its tabs late, unless it reloads by itself.
    await Promise.all([page.waitForEvent('load'), w.command('Developer: Reload Window')]);
    await inTab.said('B is done.');
    assert.equal(await inTab.input.inputValue(), 'Draft of B');
    await status(w, '1 unread');
    await page.locator('.statusbar-item[aria-label^="Cairn:"]').click();
    await inTab.said('A is done.');
    assert.equal(await inTab.input.inputValue(), 'Draft of A');
    await status(w, 'Open Chat');
    await w.said('What shall we work on?');

    await w
      .tab('[A]')
      .getByRole('button', { name: /^Close/ })
      .click();
    await w.command('Cairn: Switch Session');
    await w.pick('[A]');
    await w.said('A is done.');
    await w.command('Cairn: Open Session in Editor Tab');
    await inTab.said('A is done.');
    assert.equal(await inTab.input.inputValue(), 'Draft of A');

    await inTab.input.click();
    await w.command('Cairn: Show Changes');
    await page.locator('.multiDiffEntry', { hasText: 'alpha' }).waitFor();
    assert.equal(await page.locator('.multiDiffEntry', { hasText: 'beta' }).count(), 0);
    await w.command('Cairn: Show Output');
    await page.locator('.output-view', { hasText: /Connected\sto\shost/ }).waitFor();
  });

  it('works in any of several folders, and in the others under the usual approvals', async () => {
    const roots = (lab, names, settings) => {
      const folders = names.map((path) => ({ path }));
      writeFileSync(lab.path('all.code-workspace'), JSON.stringify({ folders, settings }));
      return lab.path('all.code-workspace');
    };
    const w = await openWindow({
      files: { 'app/app.txt': 'app\n', 'lib/lib.txt': 'lib\n', 'docs/docs.txt': 'docs\n' },
      opens: (lab) => roots(lab, ['app', 'lib']),
    });
    const [app, docs] = [w.path('app/app.txt'), w.path('docs/docs.txt')];
    await w.input.fill('Kept');
    await w.openFile('lib.txt');
    await chip(w, 'lib.txt').waitFor();
    await w.input.click();
    // The chat takes the focus once the pick is open, as it does on a busy machine.
    await w.page.evaluate(`new MutationObserver((_, observer) => {
      if (document.querySelector('.quick-input-title').textContent !== 'New Session') return;
      observer.disconnect();
      document.querySelector('iframe.webview').focus();
    }).observe(document.querySelector('.quick-input-widget'), { subtree: true, childList: true })`);
    await w.command('Cairn: New Session');
    await w.row('lib').waitFor();
    await w.page.waitForFunction(`document.activeElement.closest('.quick-input-widget')`);
    await w.answer('New Session');
    await w.row('lib').waitFor({ state: 'hidden' });
    assert.equal(await w.input.inputValue(), 'Kept');

    w.model.script(calls(read(app)), calls(edit(app, 'app', 'application')), 'Edited.');
    await w.openFile('app.txt');
    await chip(w, 'app.txt').waitFor();
    await w.send('Edit the app.');
    await w.line('modified', 'application').waitFor();
    assert.ok(w.model.requests[0].messages[0].content.includes(`Workspace: ${w.path('lib')}\n`));
    assert.match(JSON.stringify(w.model.requests[0].messages), /app\.txt.*has this file open/);
    await w.cardButton('Accept').click();
    await w.said('Edited.');
    assert.equal(w.read('app/app.txt'), 'application\n');

    // In two saves: VS Code does not announce a setting that changes along with the folders.
    roots(w, ['app', 'lib'], { 'cairn.attachActiveFile': false });
    await chip(w, 'app.txt').waitFor({ state: 'detached' });
    roots(w, ['app', 'docs', 'lib'], { 'cairn.attachActiveFile': false });
    await w.command('View: Show Explorer');
    await w.page.locator('.explorer-folders-view').getByText('docs', { exact: true }).waitFor();
    await w.openChat();
    w.model.script(calls(read(docs)), 'Read.');
    const dataTransfer = await w.input.evaluateHandle(
      (input, uri) => {
        const dragged = new input.ownerDocument.defaultView.DataTransfer();
        dragged.setData('application/vnd.code.uri-list', uri);
        return dragged;
      },
      `vscode-remote://localhost${w.path('lib/lib.txt')}`,
    );
    await w.input.dispatchEvent('drop', { dataTransfer });
    await chip(w, 'lib.txt').waitFor();
    await w.send('Read the docs.');
    await w.said(/^Read\.$/);
    assert.match(w.model.toolResults().at(-1), /docs/);
    await w.command('Cairn: Switch Session');
    await w.row('Edit the app.').getByText(/^lib/).waitFor();
  });

  it('chats in a window with no folder, and reviews an edit of an open file', async () => {
    const w = await openWindow({ files: { 'note.txt': 'old\n' }, opens() {} });
    w.model.script(calls(edit(w.path('note.txt'), 'old', 'fresh')), 'Edited.');
    await w.input.waitFor();
    await w.openFile(w.path('note.txt'));
    await w.goToEndOf('plain', 'old');
    for (const key of ['Shift+Home', 'Control+K', 'Shift+A']) await w.page.keyboard.press(key);
    await chip(w, 'note.txt:1').waitFor();
    await w.send('Renew it.');
    await w.line('modified', 'fresh').waitFor();
    assert.match(lastPrompt(w), /note\.txt.*old/);
    assert.ok(!w.model.requests[0].messages[0].content.includes(w.home));
    assert.equal(w.read('note.txt'), 'old\n');
    await w.cardButton('Accept').click();
    await w.line('plain', 'fresh').waitFor();

    await w.command('Welcome: Open Walkthrough');
    await w.pick('Get Started with Cairn');
    await w.page.locator('.getting-started-step', { hasText: 'See a change before it is written' }).click();
    await w.page.waitForFunction(`document.querySelector('.getting-started-media img')?.naturalWidth > 0`);
  });
});
