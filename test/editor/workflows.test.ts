import assert from 'node:assert/strict';
import { useEditor } from '../support/editor-lab.ts';

const GREET = `params:
  tone: { enum: [warm, dry], default: dry }
  times: { type: integer, default: 2 }
  token: { secret: true }
steps:
  - { id: first, prompt: 'Be \${params.tone}, \${params.times + 1} times' }
  - id: second
    assert: steps.first.text == "Hi."
`;

describe('workflows in the editor', function () {
  this.timeout(120_000);
  const openWindow = useEditor();

  it('runs a buffer with its params, checks and completes it as it is typed, and replays it', async () => {
    const w = await openWindow({
      sharesWindow: true,
      files: { '.cairn/workflows/greet.yaml': GREET },
      replies: ['Hello.'],
    });
    const { page, field } = w;
    const { keyboard } = page;
    const lens = (name) => page.locator('.codelens-decoration').getByRole('button', { name });

    await w.openFile('greet.yaml');
    await lens('Run').click();
    await w.pick('warm');
    await page.locator('.quick-input-title', { hasText: 'times' }).waitFor();
    assert.equal(await field.inputValue(), '2');
    await field.fill('1.5');
    await page.getByText('It must be a whole number.').first().waitFor();
    await field.fill('4');
    await field.press('Enter');
    await page.locator('.quick-input-box input[type=password]').fill('hunter2');
    await field.press('Enter');
    await w.cardButton('Replay from second').waitFor();
    assert.match(JSON.stringify(w.model.requests[0].messages), /Be warm, 5 times/);

    await w.goToEndOf('plain', 'assert');
    await keyboard.insertText(' || steps.frst.text != ""');
    await page.locator('.squiggly-error').waitFor();
    for (const _ of 'frst.text != ""') await keyboard.press('Backspace');
    await keyboard.type('first.');
    await page.locator('.suggest-widget .monaco-list-row', { hasText: 'status' }).click();
    await keyboard.insertText(' == "done"');
    await page.locator('.squiggly-error').waitFor({ state: 'detached' });

    await lens('Replay from second').click();
    await w.said('reused');
    await w.panel.getByRole('button', { name: /2 of 2 steps finished/ }).waitFor();
    assert.deepEqual([w.read('.cairn/workflows/greet.yaml'), w.model.requests.length], [GREET, 1]);

    await w.command('Cairn: New Workflow');
    await w.pick('for this project');
    await page.getByPlaceholder('Its name').fill('fresh');
    await field.press('Enter');
    await w.tab('fresh.yaml').waitFor();
    await w.command('Cairn: Run Workflow');
    await w.pick('Summarizes the latest commits');
    await w.answer(': count');
    await w.panel
      .getByRole('region', { name: 'Run this command?' })
      .getByText(/git log --oneline -n '?5/)
      .waitFor();
  });
});
