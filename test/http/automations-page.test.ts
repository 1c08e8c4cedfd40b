import assert from 'node:assert/strict';
import { usePages } from '../support/browser.ts';
import { openServer } from '../support/http.ts';

const REPORT = `params:
  times: { type: integer }
steps:
  - { id: check, assert: params.times == 2 }
output: { attention: '<b>Look</b>' }
`;

describe("the dashboard's automations and inbox", function () {
  this.timeout(90_000);
  const openPage = usePages();

  it('creates a webhook for a workflow on a phone, reads its news, and edits it past another client', async () => {
    const { client, url: host } = await openServer({ files: { '.cairn/workflows/report.yaml': REPORT } });
    const phone = { viewport: { width: 320, height: 740 }, isMobile: true, hasTouch: true, timezoneId: 'Asia/Tokyo' };
    const { page, see, isAccessible } = await openPage(phone);
    const press = (name, role = 'button') => page.getByRole(role, { name }).click();
    const field = (name) => page.getByLabel(name, { exact: true });
    const visit = (name) => press('Sessions').then(() => press(name, 'link'));
    async function isUsable() {
      await isAccessible();
      assert.ok(await page.locator('.automations').evaluate((it) => it.scrollWidth <= it.clientWidth));
    }

    await page.goto((await client.call('signIn/create', {})).url);
    await visit('Automations');
    await press('New Automation');
    await field('Name').fill('Report');
    await field('Task').selectOption('A workflow');
    await field('Workflow').selectOption('report');
    await field('times').fill('2');
    assert.equal(await field('Time zone').inputValue(), 'Asia/Tokyo');
    await field('Trigger').selectOption('every');
    await field('Interval').fill('often');
    await see('"often" is no period');
    await isUsable();
    await field('Trigger').selectOption('webhook');
    await press('Create');
    await see('not shown again');
    await see(/^http:.*webhook$/);
    const [url, secret] = await page.getByRole('region', { name: 'Webhook' }).locator('.code').allInnerTexts();
    await press('All Automations');
    const { id: automationId, webhookPath } = await client.call('automation/get', { automationId: 'Report' });
    assert.equal(url, host + webhookPath);
    await client.call('automation/deliver', { automationId, secret, body: '', event: 'push' });
    await see('1 unseen');
    await isUsable();

    await visit('Inbox 1 unseen');
    await see('<b>Look</b>');
    await isUsable();
    await press('Report', 'link');
    await see('At an event');
    await page.locator('.count').first().waitFor({ state: 'detached' });
    assert.deepEqual((await client.call('inbox/list', { unseen: true })).items, []);
    assert.equal(await page.getByText(secret).count(), 0);
    await isUsable();

    await press('Edit');
    await field('Trigger').selectOption('weekly');
    await field('Fri').check();
    await client.call('automation/edit', { automationId, expectedRevision: 1, retries: 7 });
    await press('Save');
    await see('edited elsewhere meanwhile (retries)');
    await press('Save');
    await press('Pause');
    await see('Paused');
    const { task, trigger, retries, timeZone } = await client.call('automation/get', { automationId });
    assert.deepEqual(
      { task, trigger, retries, timeZone },
      {
        task: { workflow: 'report', params: { times: 2 } },
        trigger: { kind: 'weekly', at: '09:00', days: ['Mon', 'Fri'] },
        retries: 7,
        timeZone: 'Asia/Tokyo',
      },
    );
  });
});
