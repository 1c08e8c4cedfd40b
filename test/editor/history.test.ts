import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, writeFileSync } from 'node:fs';
import { watchSessions } from '../../protocol/watch.ts';
import { useEditor } from '../support/editor-lab.ts';
import { calls, edit, write } from '../support/model-server.ts';

const said = ({ panel }, text) => panel.getByText(text).first();
const toast = ({ page }, hasText) => page.locator('.notification-toast', { hasText });
const treeRow = ({ page }, hasText) => page.locator('.sidebar').getByRole('treeitem').filter({ hasText });

/** Runs prompts in a new session, as another client. */
async function converse(w, client, ...prompts) {
  const { id: sessionId } = await client.call('session/create', { workspace: w.workspace });
  for (const prompt of prompts) {
    const { runId } = await client.call('run/start', { sessionId, prompt, approveAll: true });
    assert.equal((await client.call('run/wait', { runId })).outcome, 'completed');
  }
  return sessionId;
}

async function untilRead(client, sessionId) {
  const done = new AbortController();
  const check = async () => (await client.call('session/get', { sessionId })).unread || done.abort();
  await watchSessions(client, () => void check().catch(() => {}), done.signal);
}

describe('sessions in the editor', function () {
  this.timeout(120_000);
  const openWindow = useEditor();

  it('picks a session by a word from its middle, forks it, rewinds the fork and exports it', async () => {
    const w = await openWindow({
      sharesWindow: true,
      files: { 'count.txt': 'one\n' },
      replies: ['The quokka did it.', calls(edit('count.txt', 'one', 'two')), 'Changed.', 'Sunny.'],
      config: { http: { port: 0 } },
    });
    const client = w.connect();
    const parentId = await converse(w, client, 'Who broke $(bug) it?', 'Change the file.');
    await converse(w, client, 'How is the weather?');

    await w.command('Cairn: Switch Session');
    await w.row('How is the weather?').waitFor();
    await w.page.locator('.quick-input-box input').fill('quokka');
    assert.match(await w.row('The quokka did it.').innerText(), /Who broke \$\u200b\(bug\) it\?/);
    await w.row('The quokka did it.').click();
    await said(w, 'Changed.').waitFor();

    await w.command('Cairn: Fork Session');
    await w.row('At the End').click();
    await said(w, 'Open its parent').waitFor();

    await w.command('Cairn: Rewind Session');
    await w.row('Change the file.').click();
    await w.row('Files and Conversation').click();
    await w.line('original', 'two').waitFor();
    await w.line('modified', 'one').waitFor();
    assert.equal(w.read('count.txt'), 'two\n');
    await w.row('1 file and the conversation').click();
    await toast(w, 'Rewound 1 file and the conversation.').waitFor();
    assert.equal(w.read('count.txt'), 'one\n');
    await said(w, 'Changed.').waitFor({ state: 'detached' });

    await w.command('Cairn: Export Session');
    await w.row('Markdown').click();
    await w.row('Strip System Prompts').waitFor();
    await w.page.keyboard.press('Enter');
    await w.row('..').waitFor();
    await w.page.getByRole('button', { name: 'OK', exact: true }).click();
    const [, name] = /Exported to (\S+\.md)/.exec(await toast(w, 'Exported to').innerText());
    assert.equal(await w.input.inputValue(), 'Change the file.');
    assert.match(w.read(name), /The quokka did it\./);
    assert.doesNotMatch(w.read(name), /Changed\./);
    const { items } = await client.call('session/subscribe', { sessionId: parentId });
    assert.equal(items.at(-1).text, 'Changed.');

    await w.command('Cairn: Share Session');
    await w.row('For 1 Day').click();
    await w.row('Strip System Prompts').waitFor();
    await w.page.keyboard.press('Enter');
    await w.page.getByRole('button', { name: 'Turn It On' }).click();
    const [link] = /http:\S+\/shared\/[\w-]+/.exec(await toast(w, 'Copied').innerText());
    assert.match(await (await fetch(link)).text(), /The quokka did it\./);
    assert.equal((await client.call('http/status', {})).workspace, w.workspace);
    await w.command('Cairn: Revoke Share Link');
    await w.row('until').click();
    await toast(w, 'no longer opens').waitFor();
    assert.equal((await fetch(link)).status, 404);

    w.model.script('Still the quokka.');
    await w.command('Cairn: Edit Prompt');
    await w.row('Who broke').click();
    await w.panel.getByRole('textbox', { name: 'The prompt' }).fill('Who else?');
    await w.page.keyboard.press('Enter');
    await said(w, 'Still the quokka.').waitFor();
    await said(w, 'The quokka did it.').waitFor({ state: 'detached' });
  });

  it('keeps the tree live, marks a shown answer as read, reverts a file, and brings a worktree back', async () => {
    const w = await openWindow({
      sharesWindow: true,
      files: { 'kept.txt': 'one\n' },
      replies: [calls(edit('kept.txt', 'one', 'two'), write('made.txt', 'fresh\n')), 'Changed.'],
    });
    await w.command('Cairn: Show Sessions');
    await w.page.getByText('No sessions yet.').waitFor();
    const client = w.connect();
    const sessionId = await converse(w, client, 'Change the files.');
    const fork = await client.call('session/fork', { sessionId });
    await client.call('session/update', { sessionId: fork.id, title: 'Another way' });
    assert.equal(await treeRow(w, 'Another way').getAttribute('aria-level'), '2');

    await treeRow(w, /Change the files\..*unread/)
      .getByText('Change the files.')
      .click();
    await said(w, 'Changed.').waitFor();
    await untilRead(client, sessionId);
    await treeRow(w, /Change the files\..*unread/).waitFor({ state: 'detached' });

    await w.command('Cairn: Show Changes');
    await w.line('original', 'one').waitFor();
    await w.line('modified', 'fresh').waitFor();
    await treeRow(w, 'kept.txt').getByText('kept.txt').click();
    await w.line('plain', 'two').waitFor();
    await treeRow(w, 'made.txt').hover();
    await treeRow(w, 'made.txt').getByRole('button', { name: 'Revert File' }).click();
    await toast(w, 'Reverted made.txt.').waitFor();
    await treeRow(w, 'made.txt').waitFor({ state: 'detached' });
    assert.deepEqual([w.read('kept.txt'), existsSync(w.path('made.txt'))], ['two\n', false]);

    const git = (...args) => execFileSync('git', args, { cwd: w.folder, env: w.variables });
    git('init', '--quiet');
    git('-c', 'user.name=Test', '-c', 'user.email=test@example.com', 'commit', '--allow-empty', '-m', 'Start');
    await w.command('Cairn: Fork Session into Worktree');
    await w.row('At the End').click();
    await toast(w, 'a worktree of its own').waitFor();
    const { items } = await client.call('session/list', { workspace: w.workspace });
    writeFileSync(new URL(`${items.find(({ worktreeOf }) => worktreeOf).workspace}/kept.txt`), 'three\n');
    await w.command('Cairn: Bring Worktree Changes Back');
    await w.line('modified', 'three').waitFor();
    assert.equal(w.read('kept.txt'), 'two\n');
    await w.cardButton('Accept').click();
    await said(w, 'Brought back 1 of 1 file.').waitFor();
    assert.equal(w.read('kept.txt'), 'three\n');

    await w.command('Cairn: Revert Changed File');
    await w.row('kept.txt').click();
    await w.line('modified', 'two').waitFor();
    assert.equal(w.read('kept.txt'), 'three\n');
    await w.row('1 file').click();
    await toast(w, 'Rewound 1 file.').waitFor();
    assert.equal(w.read('kept.txt'), 'two\n');
  });
});
