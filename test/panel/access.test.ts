import assert from 'node:assert/strict';
import { seriousFindings } from '../support/axe.ts';
import { append, call, calls, edit, gate, read, shell } from '../support/model-server.ts';
import { panels } from '../support/panel.ts';

describe('the panel, to a screen reader and at 280 px', function () {
  this.timeout(90_000);
  const open = panels();

  it('has no serious finding and no sideways scroll in any state', async () => {
    const held = gate();
    const wide = 'wide '.repeat(40);
    const { page, input, send, see, click, card } = await open({
      files: { 'a.txt': 'one\n' },
      context: { editor: true },
      replies: [
        {
          reasoning: 'Hm.',
          text: [
            `See a.txt:1, \`a.txt\` and [this page](https://example.com).\n\n\`\`\`js\n${wide}\n\`\`\`\n\n| a |\n|-|\n| ${'x'.repeat(200)} |\n\nSo`,
            held,
          ],
          calls: [read('a.txt'), append('project', 'A fact.'), edit('a.txt', 'one', 'two')],
        },
        calls(shell('echo a.txt')),
        calls(call('ask_user', { question: 'Which?', options: ['This', 'That'] })),
        { status: 400, raw: ['{"error":{"message":"No."}}'] },
      ],
    });
    async function check(state) {
      const overflow = await page
        .locator('#root, .scroller, .dock, .footer, .toolbar')
        .evaluateAll((all) =>
          all.filter((box) => box.scrollWidth > box.clientWidth).map((box) => `${box.className} overflows`),
        );
      assert.deepEqual([...(await seriousFindings(page)), ...overflow], [], state);
    }

    await input.pressSequentially('@');
    await page.getByRole('listbox').waitFor();
    await check('empty, with suggestions');
    await send(`${wide}\n`.repeat(20));
    await see('So');
    await input.fill('More.');
    await check('streaming');
    held.open();
    await card('Review').waitFor();
    await check('review');
    await click('Accept');
    await see('echo a.txt', page.locator('.card'));
    await click('Mode: Ask');
    await check('command, with a menu');
    await page.keyboard.press('Escape');
    await click('Run');
    await see('Which?', page.locator('.card'));
    await check('question');
    await click('This');
    await card('Files of this run').waitFor();
    await page.getByRole('button', { name: /^Context/ }).click();
    await check('error, with the context');
    await click('Tools');
    await see('run_command', page.getByRole('main', { name: 'Tools' }));
    await check('tools');
  });
});
