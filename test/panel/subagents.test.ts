import assert from 'node:assert/strict';
import { seriousFindings } from '../support/axe.ts';
import { calls, edit, gate, read, shell } from '../support/model-server.ts';
import { panels } from '../support/panel.ts';
import { byPrompt, task, todo } from '../support/subagents.ts';

describe('subagents and the to-do list in the panel', function () {
  this.timeout(90_000);
  const open = panels();

  it('shows progress, says who asks, and leads into a subagent and back', async () => {
    const long = `Fix ${'the-cart'.repeat(9)}`;
    const [reading, checking] = [gate(), gate()];
    const {
      lab,
      page,
      shell: bridge,
      button,
      input,
      send,
      see,
      click,
      card,
      finished,
    } = await open({
      files: { 'a.txt': 'one\n' },
      replies: byPrompt({
        'Go.': [
          calls(
            todo(['done', 'Plan'], ['in_progress', long], ['pending', 'Test']),
            task(long),
            task('Check'),
            task('Look'),
          ),
          calls(todo(['done', 'Plan'], ['done', long], ['done', 'Test'])),
          'Done.',
        ],
        [long]: [calls(edit('a.txt', 'one', 'two')), 'Fixed.'],
        Check: [{ text: [checking], ...calls(shell('echo hi')) }, 'Checked.'],
        Look: [calls(read('a.txt')), { text: [reading, 'It says **one**.'] }],
      }),
    });
    async function check() {
      const boxes = page.locator('#root, .scroller, .dock, .todos, .todo-list, .card');
      const wide = await boxes.evaluateAll((all) =>
        all.filter((box) => box.scrollWidth > box.clientWidth).map((box) => box.className),
      );
      assert.deepEqual([wide, await seriousFindings(page)], [[], []]);
    }
    await send();
    const [list, look] = [card('To-do list'), page.getByRole('group', { name: 'Subagent Look' })];
    await see(long, card('Review 1 file'));
    // A click that comes just as another card moves in answers nothing.
    await page.clock.install();
    await page.clock.pauseAt(Date.now() + 60_000);
    checking.open();
    await see('Check', card('Run this command?'));
    await button('Run').dispatchEvent('click');
    await page.clock.resume();
    await see('read_file a.txt', look);
    await check();

    await list.getByRole('button', { name: new RegExp(`^${long} ?, 1 of 3 done$`) }).press('Enter');
    await list.getByRole('list').waitFor();
    assert.deepEqual(await list.getByRole('listitem').allTextContents(), [
      'Done: Plan',
      `In progress: ${long}`,
      'To do: Test',
    ]);
    await check();

    assert.ok(!bridge.requests.some(({ method }) => method === 'wait/answer'));
    await click('Look', look);
    await see('Subagent: Look');
    await page.getByRole('group', { name: 'Read a.txt' }).waitFor();
    assert.equal(await input.count(), 0);
    await check();
    await click('Back to Its Parent');
    await click('Look', look);
    await button('Back to Its Parent').waitFor();
    await bridge.notify('shell/send', { text: 'Fix this.', references: [] });
    assert.equal(await input.inputValue(), 'Fix this.');

    reading.open();
    await click('Accept');
    await card('Review 1 file').waitFor({ state: 'detached' });
    await click('Run');
    await finished();
    await click('Its report', look);
    await see('It says one.', look);
    await see('a.txt', card('Files of this run'));
    await see('3/3', list);
    assert.equal(lab.read('a.txt'), 'two\n');
  });
});
