import assert from 'node:assert/strict';
import { useEditor } from '../support/editor-lab.ts';
import { call, calls, gate, shell } from '../support/model-server.ts';

describe('automations in the editor', function () {
  this.timeout(120_000);
  const openWindow = useEditor();

  it('creates one in the form, runs it, answers its approval, is told its news once, and discusses the result', async () => {
    const ending = gate();
    const news = 'See [this](command:cairn.openConfig)';
    const w = await openWindow({
      replies: [
        calls(shell('echo checked > log.txt')),
        calls(call('notify', { message: news })),
        { text: [ending, 'Two are outdated.'] },
        'Update them both.',
      ],
    });
    const { page } = w;
    await w.input.waitFor();
    const chatFrame = await page.locator('iframe.webview').getAttribute('name');
    const inside = (frame) => page.frameLocator(`iframe.webview.ready${frame}`).frameLocator('#active-frame');
    const [chat, view] = [inside(`[name="${chatFrame}"]`), inside(`:not([name="${chatFrame}"])`)];
    const press = (name) => view.getByRole('button', { name, exact: true }).click();
    const shows = (text) => view.getByText(text).first().waitFor();

    await w.command('Cairn: New Automation');
    await view.getByLabel('Name').fill('Dependencies');
    await view.getByLabel('Prompt').fill('Check the dependencies.');
    await view.getByLabel('Trigger').selectOption('Weekly');
    await view.getByLabel('Time zone').fill('Europe/Paris');
    const client = w.connect();
    const trigger = { kind: 'weekly', at: '09:00', days: ['Mon'] };
    const { sentence } = await client.call('automation/preview', { trigger, timeZone: 'Europe/Paris' });
    await view.getByRole('status', { name: 'Preview' }).getByText(sentence).waitFor();
    await press('Create');
    await press('Run Now');
    await shows('echo checked > log.txt');
    await press('Run');
    await shows('Running');
    await w.command('Notifications: Clear All Notifications');
    await w.command('Cairn: Hide Automations');
    await page.locator(`iframe.webview:not([name="${chatFrame}"])`).waitFor({ state: 'detached' });

    ending.open();
    const told = w.toast('"Dependencies": See [this]');
    await told.waitFor();
    assert.equal(await told.locator('.notification-list-item-message a').count(), 0);
    await page.locator('.activitybar').getByRole('tab', { name: 'Cairn' }).getByText('1').waitFor();
    const [entry] = (await client.call('inbox/list', { unseen: true })).items;
    assert.deepEqual(await client.call('inbox/claim', { seq: entry.seq }), { claimed: false });
    await told.getByRole('button', { name: 'Show' }).click();
    await shows('Two are outdated.');
    await page.locator('.statusbar-item[aria-label^="Cairn: Open Chat"]').waitFor();

    await press('Discuss');
    await chat.getByText('Two are outdated.').first().waitFor();
    await chat.getByRole('textbox', { name: 'Message Cairn' }).fill('What now?');
    await chat.getByRole('textbox', { name: 'Message Cairn' }).press('Enter');
    await chat.getByText('Update them both.').first().waitFor();
    assert.match(
      JSON.stringify(w.model.requests.at(-1).messages),
      /Check the dependencies.*Two are outdated.*What now/,
    );
    assert.equal(w.read('log.txt'), 'checked\n');
  });
});
