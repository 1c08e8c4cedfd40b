import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { useEditor } from '../support/editor-lab.ts';
import { watch } from '../support/lab.ts';
import { call, calls, edit, gate } from '../support/model-server.ts';
import { hostPid, killHost } from '../support/processes.ts';
import { scratchFolder } from '../support/scratch.ts';

describe('an editor window', function () {
  this.timeout(120_000);
  const openWindow = useEditor();

  // First, while no other window has started the host.
  it('starts no host until the workspace is trusted', async () => {
    const settings = { 'security.workspace.trust.enabled': true, 'security.workspace.trust.startupPrompt': 'never' };
    const w = await openWindow({ settings, replies: ['Hello.'] });
    await w.cardButton('Manage Workspace Trust').click();
    const trust = w.page
      .locator('.workspace-trust-editor')
      .getByRole('button', { name: /^Trust/ })
      .first();
    await trust.waitFor();
    assert.equal(hostPid(w.home), undefined);
    await trust.click();
    await w.send('Hi.');
    await w.said('Hello.');
  });

  it('goes on through a reload in mid-run, and a host killed in mid-run and in mid-review', async () => {
    const reloading = gate();
    const w = await openWindow({
      files: { 'a.txt': 'a\nb\nc\n' },
      replies: [
        { text: ['Before the reload', reloading, ' and after.', gate()] },
        calls(call('edit_file', { path: 'a.txt', old_text: 'a', new_text: 'alpha' })),
        'Done.',
      ],
    });
    await w.send('Edit.');
    await w.said('Before the reload');
    await w.reload();
    await w.said('Before the reload');
    reloading.open();
    await w.said('Before the reload and after.');

    await killHost(w.home);
    await w.line('modified', 'alpha').waitFor();
    await w.openFile('a.txt');
    await w.typeAfter('plain', 'c', ' unsaved');
    await killHost(w.home);
    // Its diff is covered, so the first Accept only shows it.
    await w.command('Cairn: Accept Change');
    await w.line('modified', 'c unsaved').waitFor();
    assert.equal(w.read('a.txt'), 'a\nb\nc\n');
    await w.cardButton('Accept').click();
    await w.said('Done.');
    assert.equal(w.read('a.txt'), 'alpha\nb\nc unsaved\n');
    assert.deepEqual(await w.toast().allInnerTexts(), []);
  });

  it('sets up a model with its key in secret storage, then picks models and switches sessions', async () => {
    const w = await openWindow({ config: { model: undefined, providers: undefined }, replies: ['OK', 'One.', 'Two.'] });
    await w.panel.getByLabel('Provider').selectOption({ label: 'Any OpenAI-compatible URL' });
    await w.panel.getByLabel('Base URL').fill(w.model.url);
    await w.panel.getByLabel('API key').fill('sk-kept-secret');
    await w.cardButton('Connect').click();
    await w.panel.getByLabel('Available models').selectOption('mock');
    await w.cardButton('Test and Save').click();
    await w.send('First question.');
    await w.said('One.');
    assert.doesNotMatch(readFileSync(join(w.home, 'config.yaml'), 'utf8'), /sk-kept-secret/);

    await killHost(w.home);
    await w.command('Cairn: New Session');
    await w.command('Cairn: Pick Model');
    await w.pick('/other');
    await w.panel.getByRole('button', { name: /other/ }).waitFor();
    await w.send('Second question.');
    await w.said('Two.');
    assert.deepEqual(
      w.model.requests.slice(1).map(({ model, headers }) => [model, headers.authorization]),
      [
        ['mock', 'Bearer sk-kept-secret'],
        ['other', 'Bearer sk-kept-secret'],
      ],
    );

    await w.command('Cairn: Switch Session');
    await w.pick('First question.');
    await w.said('One.');
  });

  it("plays the tour on a copy, and leaves the user's project alone", async () => {
    const w = await openWindow({ files: { 'mine.txt': 'mine' }, config: { model: undefined }, replies: ['At home.'] });
    await w.command('Cairn: Take the Tour');
    await w.said('This tour is scripted.');
    await w.line('modified', 'line.price * line.quantity').waitFor();
    await w.cardButton('Accept').click();
    await w.cardButton('Run').click();
    await w.said('That is the end of the script.');

    const client = w.connect();
    const [session] = (await client.call('session/list', { limit: 1 })).items;
    const { items } = await client.call('session/subscribe', { sessionId: session.id });
    assert.match(items.find(({ name }) => name === 'run_command').output, /pass 4/);
    assert.deepEqual(readdirSync(w.folder), ['mine.txt']);

    await w.command('Cairn: Pick Model');
    await w.pick('local/mock');
    await w.panel.getByRole('button', { name: /mock/ }).waitFor();
    await w.send('Where are we?');
    await w.said('At home.');
    assert.equal((await client.call('session/list', { limit: 1 })).items[0].workspace, w.workspace);
  });

  it("sets the mode, and tells the model of an edit's new errors in a file that is not open", async () => {
    const w = await openWindow({
      files: { 'a.ts': 'export const old: string = true;\nexport const count: number = 1;\n' },
      settings: { 'typescript.tsserver.useSyntaxServer': 'never' },
    });
    await w.command('Cairn: Set Mode');
    await w.pick('Accept edits');
    const client = w.connect();
    // While the server starts, which may take longer than Cairn waits, no error is known to be new.
    let value = '1';
    for (let turn = 1; !(value.startsWith('"') && w.model.toolResults().at(-1).includes('new errors')); turn++) {
      const next = value === '1' ? '"one"' : '1';
      w.model.script(calls(edit('a.ts', `= ${value}`, `= ${next}`)), `Done ${turn}.`);
      await w.send('Edit.');
      await w.said(`Done ${turn}.`);
      value = next;
    }
    const told = w.model.toolResults().join('\n');
    assert.match(told, /new errors:\na\.ts:2: Type 'string' is not assignable to type 'number'\.$/);
    assert.doesNotMatch(told, /boolean/);
    assert.equal(await w.tab('a.ts').count(), 0);
    assert.equal((await client.call('session/list', { workspace: w.workspace })).items.length, 1);
  });

  it('grants a folder and takes it back, shows project settings before consent, and tells of unattended waits', async () => {
    const extra = scratchFolder();
    const w = await openWindow({
      files: { '.cairn/config.yaml': 'commands:\n  allow: [make deploy]\n' },
      config: { files: { extra_folders: [{ path: extra, access: 'read' }] } },
    });
    const client = w.connect();
    const button = (name) => w.toast().getByRole('button', { name });
    await w.panel.getByRole('button', { name: 'Mode: Ask' }).click();
    await w.panel.getByRole('menuitemradio', { name: /^Plan/ }).click();
    await w.panel.getByRole('button', { name: 'Mode: Plan' }).waitFor();
    await w.command('Cairn: Grant Folder');
    await w.pick('Grant a Folder to Read…');
    await w.row('.cairn').waitFor();
    await w.field.fill(`${extra}/`);
    await w.row('.cairn').waitFor({ state: 'detached' });
    await w.page.getByRole('button', { name: 'Grant', exact: true }).click();
    await w.page.getByText('Cairn: folder granted').waitFor();
    const [{ id, folders, mode }] = (await client.call('session/list', { workspace: w.workspace })).items;
    assert.deepEqual([folders, mode], [[{ uri: pathToFileURL(extra).href, access: 'read' }], 'plan']);

    const isTrusted = async () => (await client.call('project/status', { workspace: w.workspace })).trusted;
    await button('Review Settings').click();
    for (const text of ['This can run these commands unasked', 'make deploy']) await w.line('plain', text).waitFor();
    assert.equal(await isTrusted(), false);
    await button('Trust These Settings').click();
    await w.tab('Project Settings').waitFor({ state: 'detached' });
    assert.equal(await isTrusted(), true);
    await w.command('Cairn: Trust Project Settings');
    await button('Stop Trusting').click();
    await w.tab('Project Settings').waitFor({ state: 'detached' });
    assert.equal(await isTrusted(), false);

    await w.command('Cairn: Grant Folder');
    await w.pick('Take Back');
    await watch(client, id).until(({ state }) => state.session.folders.length === 0);

    async function wait(prompt, attends) {
      w.model.script(calls(call('ask_user', { question: 'Which?' })));
      const { id: sessionId } = await client.call('session/create', { workspace: w.workspace });
      await client.call('session/subscribe', { sessionId, attends });
      await client.call('run/wait', await client.call('run/start', { sessionId, prompt }));
      return sessionId;
    }
    const toast = (text) => w.toast(`"${text}" needs you`);
    const subscriptionId = await wait('In a terminal', true);
    await wait('By a program', false);
    await toast('By a program').waitFor();
    assert.equal(await toast('In a terminal').count(), 0);
    await client.call('session/unsubscribe', { subscriptionId });
    await toast('In a terminal').waitFor();
  });
});
