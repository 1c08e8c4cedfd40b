import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, writeFileSync } from 'node:fs';
import { watchSessions } from '../../protocol/watch.ts';
import { useEditor } from '../support/editor-lab.ts';
import { calls, edit, write } from '../support/model-server.ts';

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
    await w.field.fill('quokka');
    assert.match(await w.row('The quokka did it.').innerText(), /Who broke \$\u200b\(bug\) it\?/);
    await w.pick('The quokka did it.');
    await w.said('Changed.');

    await w.command('Cairn: Fork Session');
    await w.pick('At the End');
    await w.said('Open its parent');

    await w.command('Cairn: Rewind Session');
    await w.pick('Change the file.');
    await w.pick('Files and Conversation');
    await w.line('original', 'two').waitFor();
    await w.line('modified', 'one').waitFor();
    assert.equal(w.read('count.txt'), 'two\n');
    await w.pick('1 file and the conversation');
    await w.toast('Rewound 1 file and the conversation.').waitFor();
    assert.equal(w.read('count.txt'), 'one\n');
    await w.said('Changed.', { state: 'detached' });

    await w.command('Cairn: Export Session');
    await w.pick('Markdown');
    await w.answer('Strip System Prompts');
    await w.row('..').waitFor();
    await w.page.getByRole('button', { name: 'OK', exact: true }).click();
    const [, name] = /Exported to (\S+\.md)/.exec(await w.toast('Exported to').innerText());
    assert.equal(await w.input.inputValue(), 'Change the file.');
    assert.match(w.read(name), /The quokka did it\./);
    assert.doesNotMatch(w.read(name), /Changed\./);
    const { items } = await client.call('session/subscribe', { sessionId: parentId });
    assert.equal(items.at(-1).text, 'Changed.');

    await w.command('Cairn: Share Session');
    await w.pick('For 1 Day');
    await w.answer('Strip System Prompts');
    await w.page.getByRole('button', { name: 'Turn It On' }).click();
    const [link] = /http:\S+\/shared\/[\w-]+/.exec(await w.toast('Copied').innerText());
    assert.match(await (await fetch(link)).text(), /The quokka did it\./);
    assert.equal((await client.call('http/status', {})).workspace, w.workspace);
    await w.command('Cairn: Revoke Share Link');
    await w.pick('until');
    await w.toast('no longer opens').waitFor();
    assert.equal((await fetch(link)).status, 404);

    w.model.script('Still the quokka.');
    await w.command('Cairn: Edit Prompt');
    await w.pick('Who broke');
    const prompt = w.panel.getByRole('textbox', { name: 'The prompt' });
    await prompt.fill('Who else?');
    await prompt.press('Enter');
    await w.said('Still the quokka.');
    await w.said('The quokka did it.', { state: 'detached' });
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
    assert.equal(await w.treeRow('Another way').getAttribute('aria-level'), '2');

    await w
      .treeRow(/Change the files\..*unread/)
      .getByText('Change the files.')
      .click();
    await w.said('Changed.');
    await untilRead(client, sessionId);
    await w.treeRow(/Change the files\..*unread/).waitFor({ state: 'detached' });

    await w.command('Cairn: Show Changes');
    await w.line('original', 'one').waitFor();
    await w.line('modified', 'fresh').waitFor();
    await w.treeRow('kept.txt').getByText('kept.txt').click();
    await w.line('plain', 'two').waitFor();
    await w.treeRow('made.txt').hover();
    await w.treeRow('made.txt').getByRole('button', { name: 'Revert File' }).click();
    await w.toast('Reverted made.txt.').waitFor();
    await w.treeRow('made.txt').waitFor({ state: 'detached' });
    assert.deepEqual([w.read('kept.txt'), existsSync(w.path('made.txt'))], ['two\n', false]);

    const git = (...args) => execFileSync('git', args, { cwd: w.folder, env: w.variables });
    git('init', '--quiet');
    git('-c', 'user.name=Test', '-c', 'user.email=test@example.com', 'commit', '--allow-empty', '-m', 'Start');
    await w.command('Cairn: Fork Session into Worktree');
    await w.pick('At the End');
    await w.toast('a worktree of its own').waitFor();
    const { items } = await client.call('session/list', { workspace: w.workspace });
    writeFileSync(new URL(`${items.find(({ worktreeOf }) => worktreeOf).workspace}/kept.txt`), 'three\n');
    await w.command('Cairn: Bring Worktree Changes Back');
    await w.line('modified', 'three').waitFor();
    assert.equal(w.read('kept.txt'), 'two\n');
    await w.cardButton('Accept').click();
    await w.said('Brought back 1 of 1 file.');
    assert.equal(w.read('kept.txt'), 'three\n');

    await w.command('Cairn: Revert Changed File');
    await w.pick('kept.txt');
    await w.line('modified', 'two').waitFor();
    assert.equal(w.read('kept.txt'), 'three\n');
    await w.pick('1 file');
    await w.toast('Rewound 1 file.').waitFor();
    assert.equal(w.read('kept.txt'), 'two\n');
  });
});
