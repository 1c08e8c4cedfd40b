import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { openLab, shareHost } from '../support/lab.ts';
import { lspEditor } from '../support/lsp.ts';
import { call, calls, gate } from '../support/model-server.ts';
import { panels } from '../support/panel.ts';

const files = { 'a.txt': 'old\n', 'b.txt': 'old\n', 'c.txt': 'old\n' };
const edit = (path) => call('edit_file', { path, old_text: 'old', new_text: 'new' });
const run = (command) => call('run_command', { command });
const contents = (lab) => Object.keys(files).map((path) => lab.read(path).trim());

describe("the panel's cards", () => {
  shareHost();
  const open = panels();

  async function ask(...replies) {
    const panel = await open({ files, replies: [...replies, 'Done.'] });
    await panel.send();
    return panel;
  }

  it('shows a change, opens it for review, and writes it only on Accept', async () => {
    const { lab, card, click, see, shell, finished } = await ask(calls(edit('a.txt')));
    const review = card('Review 1 file');
    await click('Show the diff here', review);
    await see('+new', review);
    await click('a.txt', review);
    const { items } = await shell.client.call('wait/list', {});
    assert.deepEqual(await shell.asked('shell/review'), { waitId: items[0].id });
    assert.equal(lab.read('a.txt'), 'old\n');
    await click('Accept');
    await finished();
    assert.equal(lab.read('a.txt'), 'new\n');
  });

  it('tells the model the feedback given with Reject', async () => {
    const { lab, page, click, finished } = await ask(calls(edit('a.txt')));
    await click('Add feedback');
    await page.keyboard.type('Use newer.');
    await click('Reject');
    await finished();
    assert.match(lab.model.toolResults()[0], /Use newer\./);
    assert.equal(lab.read('a.txt'), 'old\n');
  });

  it('makes one review of several files, to be answered singly or together', async () => {
    const { lab, card, click, finished } = await ask(calls(edit('a.txt'), edit('b.txt'), edit('c.txt')));
    await click('Reject', card('Review 3 files').getByRole('group', { name: 'b.txt' }));
    await click('Accept All', card('Review 2 files'));
    await finished();
    assert.deepEqual(contents(lab), ['new', 'old', 'new']);
  });

  async function checkAlways(choice, saved) {
    const { lab, page, click, finished } = await ask(calls(edit('a.txt'), edit('b.txt')), calls(edit('c.txt')));
    await page.getByRole('button', { name: 'Accept All' }).waitFor();
    await click('More choices');
    await page.getByRole('button', { name: choice }).click();
    await finished();
    assert.deepEqual(contents(lab), ['new', 'new', 'new']);
    assert.equal(readFileSync(join(lab.home, 'config.yaml'), 'utf8').includes('edit_file'), saved);
  }

  it('stops asking for the session after "always"', () => checkAlways(/^Always .* this session$/, false));
  it('writes "always" to config only as a separate choice', () => checkAlways(/^Always .* config$/, true));

  it('ends the run on abort', async () => {
    const { lab, click, button } = await ask(calls(edit('a.txt'), edit('b.txt')));
    await click('More choices');
    await click('Abort the run');
    await button('Send').waitFor();
    assert.deepEqual([contents(lab), lab.model.requests.length], [['old', 'old', 'old'], 1]);
  });

  it('shows the whole command with its invisible characters, and runs it on Run', async () => {
    const { lab, card, click, finished } = await ask(calls(run('touch made\n# <b>\u202Eabc\u200B\r\u00A0\u{E0041}')));
    const shown = await card('Run this command?').locator('pre').textContent();
    assert.equal(shown, 'touch made\n# <b>U+202EabcU+200BU+000DU+00A0U+E0041');
    await click('Run');
    await finished();
    assert.ok(existsSync(lab.path('made')));
  });

  it('warns that a command will not see unsaved text, and names the rule that asks', async () => {
    const lab = await openLab({ files, replies: [calls(run('cat b.txt'))] });
    const editor = await lspEditor(lab, { 'a.txt': 'unsaved\n' });
    const { sessionId } = await (await lab.start({}, editor)).stop();
    const { card, see } = await open({ lab, context: { sessionId } });
    await see('a.txt', card('Run this command?'));
    await see('Rule: asks by default', card('Run this command?'));
  });

  it('denies a command with a reason, by keyboard alone', async () => {
    const { lab, page, button, finished } = await ask(calls(run('touch made')));
    await button('Deny').waitFor();
    for (const key of ['Shift+Tab', 'Shift+Tab', 'Enter']) await page.keyboard.press(key);
    await page.getByRole('textbox', { name: 'Reason' }).waitFor();
    await page.keyboard.type('Not now.\n');
    await finished();
    assert.match(lab.model.toolResults()[0], /Not now\./);
    assert.ok(!existsSync(lab.path('made')));
    assert.equal(await page.locator(':focus').getAttribute('aria-label'), 'Message Cairn');
  });

  it('does not let a double click approve the next card too', async () => {
    const { lab, page, click, see, card, button, finished } = await ask(
      calls(run('touch one')),
      calls(run('touch two')),
    );
    await click('Run');
    await see('touch two', card('Run this command?'));
    await button('Run').hover();
    await page.mouse.down({ clickCount: 2 });
    await page.mouse.up({ clickCount: 2 });
    await click('Deny');
    await finished();
    assert.deepEqual([existsSync(lab.path('one')), existsSync(lab.path('two'))], [true, false]);
  });

  it('asks before a read outside the workspace', async () => {
    const { lab, send, click, finished } = await open({
      files: { '../outside.txt': 'far away' },
      replies: [calls(call('read_file', { path: '../outside.txt' })), 'Done.'],
    });
    await send();
    await click('Allow');
    await finished();
    assert.match(lab.model.toolResults()[0], /far away/);
  });

  it('shows the page to fetch, and always allows its host', async () => {
    const lab = await openLab();
    const url = `${lab.model.url}/models`;
    lab.model.script(
      calls(call('web_fetch', { url })),
      calls(call('web_fetch', { url: `${url}?again=/models` })),
      'Done.',
    );
    const { page, log, card, send, see, click, finished } = await open({ lab });
    await send();
    await see(url, card(`Fetch a page from ${new URL(url).host}?`));
    await click('More choices');
    await page.getByRole('button', { name: /^Always allow 127.* this session$/ }).click();
    await finished();
    assert.equal(await log.getByRole('group', { name: `Fetched ${url}` }).count(), 2);
  });

  async function checkAnswer(options, act, told) {
    const panel = await ask(calls(call('ask_user', { question: 'Which colour?', options })));
    await panel.see('Which colour?', panel.card('Cairn has a question'));
    await act(panel, panel.page.getByRole('textbox', { name: 'Your answer' }));
    await panel.finished();
    assert.match(panel.lab.model.toolResults()[0], told);
  }

  it('answers a question with an option', () => checkAnswer(['Red', 'Blue'], ({ click }) => click('Blue'), /Blue/));
  it('answers a question with none of its options', () =>
    checkAnswer(
      ['Red'],
      ({ click }, field) => click('Something else…').then(() => field.pressSequentially('Teal\n')),
      /Teal/,
    ));
  it('answers an open question', () =>
    checkAnswer(undefined, ({ click }, field) => field.fill('Teal').then(() => click('Answer')), /Teal/));

  it('announces a card, and leaves the focus where the user is typing', async () => {
    const later = gate();
    const { page, input, see } = await ask({ text: [later], calls: [call('ask_user', { question: 'Why?' })] });
    await page.keyboard.type('Half a ');
    later.open();
    await see('Cairn needs your answer: Why?', page.getByRole('status'));
    await page.keyboard.type('thought');
    assert.equal(await input.inputValue(), 'Half a thought');
  });

  it('shows no error when another client answered first', async () => {
    const { page, shell, click, button } = await ask(calls(run('true')));
    await button('Run').waitFor();
    shell.relay = () => undefined;
    const { items } = await shell.client.call('wait/list', {});
    await shell.client.call('wait/answer', { waitId: items[0].id, decision: 'deny' });
    await click('Run');
    await shell.asked('wait/answer');
    await button('Run').and(page.locator('[aria-disabled=false]')).waitFor();
    assert.equal(await page.getByRole('alert').count(), 0);
  });

  it('keeps a review through a reload and a killed host', async () => {
    const { lab, page, click, button, finished } = await ask(calls(edit('a.txt')));
    await button('Accept').waitFor();
    await page.reload();
    await button('Accept').waitFor();
    await lab.killHost();
    await click('Accept');
    await finished();
    assert.equal(lab.read('a.txt'), 'new\n');
  });
});
