import assert from 'node:assert/strict';
import { usePages } from '../support/browser.ts';
import { cairn } from '../support/cli.ts';
import { openServer } from '../support/http.ts';
import { openLab } from '../support/lab.ts';
import { calls, edit, gate } from '../support/model-server.ts';

const PHONE = { viewport: { width: 360, height: 740 }, isMobile: true, hasTouch: true, colorScheme: 'dark' };

describe('the dashboard', function () {
  this.timeout(90_000);
  const openPage = usePages();

  async function open(url, options) {
    const opened = await openPage(options);
    const { page, input } = opened;
    await page.goto(url);
    return { ...opened, send: (text) => input.fill(text).then(() => input.press('Enter')) };
  }

  it('signs in, chats, approves an edit that the terminal started, outlives its host, and signs out', async () => {
    const replies = ['Hello there.', calls(edit('cart.js', '1', '2')), 'Raised.', 'Still here.'];
    const lab = await openLab({ files: { 'cart.js': 'const total = 1;\n' }, replies });
    const link = (await cairn(lab, ['serve', '--port', '0', '--link'])).stdout.trim();
    const { page, click, see, send, isAccessible } = await open(link);
    const log = page.getByRole('log');
    await send('Hi.');
    await see('Hello there.', log);
    assert.match(page.url(), /#session=/);
    assert.equal(await page.evaluate(() => document.cookie), '');

    assert.equal((await cairn(lab, ['run', '--session', 'cart', 'Raise the total.'])).status, 3);
    await page.getByRole('region', { name: 'Waiting for you' }).getByRole('link').click();
    const review = page.getByRole('region', { name: 'Review 1 file' });
    await see('+const total = 2;', review);
    assert.equal(await page.getByRole('button', { name: 'cart.js' }).count(), 0);
    await isAccessible();
    await click('Accept');
    await see('Raised.', log);
    assert.equal(lab.read('cart.js'), 'const total = 2;\n');

    await click('Rewind to Before This');
    await see('-const total = 2;', page.getByRole('dialog'));
    await click('Rewind');
    await page.getByRole('dialog').waitFor({ state: 'detached' });
    assert.equal(lab.read('cart.js'), 'const total = 1;\n');

    await lab.killHost();
    await see('Reconnecting…');
    await lab.connect().call('http/status', {});
    await page.getByText('Reconnecting…').waitFor({ state: 'detached' });
    await page.getByRole('searchbox').fill('hello');
    await page.getByRole('region', { name: 'Results' }).getByRole('link').click();
    await click('Model: local/mock');
    await click('other');
    await send('Again.');
    await see('Still here.', log);
    assert.equal(lab.model.requests.at(-1).model, 'other');

    await click('Sign Out');
    await see('Sign in to Cairn');
    assert.deepEqual((await lab.connect().call('token/list', {})).items, []);
    await page.goto(link);
    await see('This code is not valid');
    await isAccessible();
  });

  it('works on a phone over plain HTTP: a pasted code, marks, an approval, tools, models, memory and a share link', async () => {
    const held = gate();
    const config = { http: { allowed_hosts: ['desk.test'] } };
    const replies = [{ text: ['Almost', held, ' done.'] }, calls(edit('cart.js', '1', '2')), 'Raised.'];
    const { lab, client, url } = await openServer({ config, replies, files: { 'cart.js': 'const total = 1;\n' } });
    const origin = url.replace('127.0.0.1', 'desk.test');
    const { page, input, click, see, isAccessible } = await open(origin, PHONE);
    assert.equal(await page.evaluate(() => isSecureContext), false);
    await page.getByLabel('Code or link').fill((await client.call('signIn/create', {})).code);
    await click('Sign In');
    const visit = (name) => click('Sessions').then(() => click(name, 'link'));

    const { sessionId } = await lab.start();
    await click('Sessions');
    await page.getByRole('img', { name: 'running' }).waitFor();
    held.open();
    await page.getByRole('img', { name: 'unread' }).click();
    await see('Almost done.');
    await click('Copy the Answer');
    await input.press('ControlOrMeta+v');
    assert.equal(await input.inputValue(), 'Almost done.');
    assert.equal((await client.call('session/get', { sessionId })).unread, false);

    await client.call('run/start', { sessionId, prompt: 'Raise the total.' });
    await see('+const total = 2;');
    await page.getByRole('button', { name: 'Accept', exact: true }).tap();
    await see('Raised.');
    assert.equal(lab.read('cart.js'), 'const total = 2;\n');

    const setting = async (key) => (await client.call('config/get', { key })).value;
    await visit('Tools');
    await page.getByRole('radiogroup', { name: 'web_fetch' }).getByLabel('Off').check();
    await visit('Models');
    await click('other');
    await see('other default');
    assert.equal(await setting('model'), 'local/other');
    assert.match(String(await setting('tool_policy.disabled_tools')), /web_fetch/);

    await visit('Memory');
    const { workspace } = lab;
    const [{ name }] = (await client.call('block/list', { workspace })).items;
    await click(`Edit ${name}`);
    await page.getByRole('textbox', { name }).fill('Prefers tabs.');
    await client.call('block/update', { workspace, name, content: 'Written elsewhere.' });
    await see('This changed while you were editing');
    await click('Save');
    await see('Prefers tabs.', page.getByRole('paragraph'));
    await click('Add');
    await page.getByRole('textbox', { name: 'New memory' }).fill('We ship on Fridays.');
    await click('Save');
    await click('Forget this memory');
    await isAccessible();
    assert.ok(await page.evaluate(() => [...document.querySelectorAll('.view')].every((it) => it.scrollWidth <= 360)));
    await click('Forget for Good');
    await see('Nothing is archived');

    const { path } = await client.call('share/create', { sessionId });
    await client.call('token/revoke', { token: (await client.call('token/list', {})).items[0].id });
    await see('Sign in to Cairn');
    await page.goto(origin + path);
    await see('Almost done.', page.getByRole('log'));
    assert.equal(await page.evaluate(() => globalThis.origin), 'null');
  });
});
