import assert from 'node:assert/strict';
import { useEditor } from '../support/editor-lab.ts';
import { append, calls, insert } from '../support/model-server.ts';

describe('memory in the editor', function () {
  this.timeout(120_000);
  const openWindow = useEditor();

  it('edits a block as a document, and finds, edits and forgets an archived memory', async () => {
    const w = await openWindow({
      sharesWindow: true,
      replies: [calls(append('project', 'Uses pnpm.'), insert('The quokka deploys on Tuesdays.')), 'Noted.'],
    });
    const { page, workspace } = w;
    const client = w.connect();
    async function addAndSave(line, text) {
      await w.goToEndOf('plain', line);
      await page.keyboard.insertText(text);
      await page.keyboard.press('Control+s');
    }
    await w.send('Remember this.');
    await w.said('Noted.');
    await w.cardButton('Show Memory').first().click();

    await w.treeRow(/^project/).click();
    await addAndSave('Uses pnpm.', ' Día 日本');
    await w.treeRow('6 of 1000 tokens').waitFor();
    assert.equal((await client.call('block/get', { workspace, name: 'project' })).content, 'Uses pnpm. Día 日本');
    await client.call('block/update', { workspace, name: 'project', content: 'From elsewhere.', append: true });
    await w.line('plain', 'From elsewhere.').waitFor();

    await client.call('memory/add', { workspace, content: 'Another fact.' });
    await w.treeRow('Another fact.').waitFor();
    await w.command('Cairn: Search Memory');
    await w.row('Another fact.').waitFor();
    await w.field.fill('deploying');
    await w.row('Another fact.').waitFor({ state: 'detached' });
    await w.pick('quokka');
    await addAndSave('Tuesdays.', ' Never Fridays.');

    await w.treeRow('Never Fridays.').hover();
    await w.treeRow('Never Fridays.').getByRole('button', { name: 'Forget Memory' }).click();
    await page.getByRole('button', { name: 'Forget', exact: true }).click();
    await w.treeRow('quokka').waitFor({ state: 'detached' });
    assert.equal((await client.call('memory/status', { workspace })).count, 1);
  });
});
