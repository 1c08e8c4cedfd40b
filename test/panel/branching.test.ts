import assert from 'node:assert/strict';
import { shareHost } from '../support/lab.ts';
import { panels } from '../support/panel.ts';

describe('going back, in the panel', () => {
  shareHost();
  const openPanel = panels();

  async function afterTwoTurns(...replies) {
    const p = await openPanel({ replies: ['First answer.', 'Second answer.', ...replies] });
    for (const prompt of ['One', 'Two']) {
      await p.send(prompt);
      await p.answered(prompt === 'One' ? 'First answer.' : 'Second answer.');
    }
    return { ...p, messages: () => p.log.getByRole('article').allInnerTexts() };
  }

  it('forks at an answer, and leads back to the parent', async () => {
    const p = await afterTwoTurns();
    await p.button('Fork from Here').first().click();
    await p.see('A fork');
    assert.deepEqual(await p.messages(), ['One', 'First answer.']);
    await p.click('Open its parent');
    await p.see('Second answer.');
  });

  it('sends an edited prompt in a fork, to the model that is picked, and keeps the edit through a reload', async () => {
    const p = await afterTwoTurns('Another answer.');
    await p.button('Edit in a Fork').first().press('Enter');
    await p.page.getByLabel('The prompt', { exact: true }).press('Escape');
    await p.card('Edit a prompt').waitFor({ state: 'detached' });
    await p.shell.change({ model: 'local/other' });
    await p.button('Edit in a Fork').last().click();
    await p.page.getByLabel('The prompt', { exact: true }).fill('Deux');
    await p.page.reload();
    await p.click('Send in a Fork');
    await p.see('Another answer.');
    assert.deepEqual(await p.messages(), ['One', 'First answer.', 'Deux', 'Another answer.']);
    assert.equal(p.lab.model.requests.at(-1).model, 'other');
  });

  it('has its shell rewind, then shows the result, with the prompt back in the input and an Undo', async () => {
    const p = await afterTwoTurns();
    await p.input.fill('Typed.');
    await p.button('Rewind to Before This').last().click();
    const { to } = await p.shell.asked('shell/rewind');
    const { prompt } = await p.shell.client.call('session/rewind', { sessionId: p.shell.context.sessionId, to });
    await p.shell.notify('shell/restorePrompt', { text: prompt });
    await p.button('Undo This Rewind').waitFor();
    assert.deepEqual([await p.messages(), await p.input.inputValue()], [['One', 'First answer.'], 'Two\n\nTyped.']);
  });
});
