import assert from 'node:assert/strict';
import { shareHost } from '../support/lab.ts';
import { call, calls, gate } from '../support/model-server.ts';
import { panels } from '../support/panel.ts';

const lastSaid = (lab) => JSON.stringify(lab.model.requests.at(-1).messages.at(-1).content);

describe("the panel's composer", () => {
  shareHost();
  const open = panels();

  /** A run that stands in its first reply, which ends in a call, until `go` opens. */
  async function midRun(...replies) {
    const go = gate();
    const panel = await open({ replies: [{ text: ['Looking.', go], calls: [call('list_files', {})] }, ...replies] });
    await panel.send();
    await panel.see('Looking.');
    return { ...panel, go };
  }

  it('grows with Shift+Enter, and creates a session on Enter', async () => {
    const { lab, page, input, shell, see, finished } = await open({ replies: ['Hello.'] });
    await see('What shall we work on?');
    const { height } = await input.boundingBox();
    await input.press('Enter');
    await input.fill('One');
    for (const key of ['Shift+Enter', 'Shift+Enter', 'Shift+Enter', '2']) await input.press(key);
    assert.ok((await input.boundingBox()).height > height);
    await input.press('Enter');
    await finished();
    const steps = ['shell/createSession', 'session/send'];
    assert.deepEqual(
      shell.requests.map(({ method }) => method).filter((method) => steps.includes(method)),
      steps,
    );
    assert.match(lastSaid(lab), /One\\n\\n\\n2/);
    assert.deepEqual([await input.inputValue(), await page.getByRole('textbox').count()], ['', 1]);
    await see('110 tokens');
  });

  it('puts two quick messages in one session', async () => {
    // The second may arrive in time for the first request.
    const reply = ({ messages }) => (JSON.stringify(messages.at(-1)).includes('Two') ? 'Second.' : 'First.');
    const { lab, shell, input, see } = await open({ replies: [reply, reply] });
    await input.evaluate(async (field) => {
      for (const value of ['One', 'Two']) {
        Object.assign(field, { value }).dispatchEvent(new Event('input'));
        await Promise.resolve();
        field.dispatchEvent(new KeyboardEvent('keydown', { key: 'Enter' }));
        await Promise.resolve();
      }
    });
    await see('Second.');
    assert.equal((await shell.client.call('session/list', {})).items.length, 1);
    assert.match(lastSaid(lab), /Two/);
  });

  it('does not send on the Enter that ends a composition', async () => {
    const { page, input } = await open();
    await input.focus();
    const devtools = await page.context().newCDPSession(page);
    await devtools.send('Input.imeSetComposition', { text: 'にほん', selectionStart: 3, selectionEnd: 3 });
    await devtools.send('Input.dispatchKeyEvent', { type: 'rawKeyDown', key: 'Enter', windowsVirtualKeyCode: 229 });
    assert.equal(await input.inputValue(), 'にほん');
  });

  it('keeps the draft through a failed send and a reload', async () => {
    const { page, input, shell, send, see } = await open();
    await see('What shall we work on?');
    shell.unreachable = true;
    await send('Precious words');
    await see('The host is away.', page.getByRole('alert'));
    assert.equal(await input.inputValue(), 'Precious words');
    await page.reload();
    assert.equal(await input.inputValue(), 'Precious words');
  });

  it('steers a run with Enter, and the selected lines', async () => {
    const { lab, page, shell, go, send, see, button, finished } = await midRun('Fine.');
    lab.write({ 'picked.txt': 'one\ntwo\n' });
    await shell.notify('shell/activeFile', { file: { path: 'picked.txt', lines: { first: 2, last: 2 } } });
    await button('Remove picked.txt:2').waitFor();
    await send('Only the tests.');
    await see('Only the tests.', page.getByRole('list', { name: 'Messages not seen yet' }));
    go.open();
    await finished();
    assert.deepEqual([lab.model.requests.length, /Only the tests.*picked\.txt:2.*two/s.test(lastSaid(lab))], [2, true]);
  });

  it('starts a new run when the one to steer has just ended', async () => {
    const { lab, shell, go, send } = await midRun('Fine.', 'Again.');
    shell.relay = () => undefined;
    const { state } = await shell.client.call('session/subscribe', { sessionId: shell.context.sessionId });
    go.open();
    await shell.client.call('run/wait', { runId: state.run.id });
    shell.relay = (notification) => notification;
    await send('Too late.');
    await (await open({ lab, context: shell.context })).see('Again.');
    assert.match(lastSaid(lab), /Too late/);
  });

  it('queues prompts, and withdraws one', async () => {
    const { lab, page, input, go, send, click, see } = await midRun('Fine.', 'Second run.');
    await send('Never mind.', 'Alt+Enter');
    await input.fill('Afterwards.');
    await click('Queue');
    await page.getByRole('listitem').filter({ hasText: 'Afterwards.' }).waitFor();
    const unwanted = page.getByRole('listitem').filter({ hasText: 'Never mind.' });
    await click('Withdraw', unwanted);
    await unwanted.waitFor({ state: 'detached' });
    go.open();
    await see('Second run.');
    assert.match(lastSaid(lab), /Afterwards/);
    assert.doesNotMatch(JSON.stringify(lab.model.requests.at(-1).messages), /Never mind/);
  });

  it('stops a run, and takes back what was queued', async () => {
    const { lab, shell, input, send, see, click, button } = await midRun();
    lab.write({ 'a.txt': 'a' });
    await shell.notify('shell/addReferences', { references: [{ path: 'a.txt' }] });
    await button('Remove a.txt').waitFor();
    await send('Afterwards.', 'Alt+Enter');
    await see('Queued');
    await click('Stop');
    await lab.model.requests[0].closed;
    await button('Remove a.txt').waitFor();
    await button('Send').waitFor();
    assert.deepEqual([await input.inputValue(), lab.model.requests.length], ['Afterwards.', 1]);
  });

  it('pauses and resumes a run', async () => {
    const { go, click, button, see, shell } = await midRun('Fine.');
    await click('Pause');
    await shell.asked('run/pause');
    await shell.client.call('host/status', {});
    go.open();
    await button('Resume').waitFor();
    await click('Resume');
    await see('Fine.');
  });

  it('says when the host is away, and offers to resume the run that it interrupted', async () => {
    const { lab, page, shell, click, see } = await midRun(calls(call('list_files', {})), 'Back again.');
    shell.unreachable = true;
    await lab.killHost();
    await see('Reconnecting');
    shell.unreachable = false;
    await see('This run was interrupted');
    await click('Resume');
    await see('Back again.');
    await page.getByText('Reconnecting').waitFor({ state: 'detached' });
  });

  it('names the model, and sends to the one that is picked', async () => {
    const { lab, shell, click, button, send, finished } = await open({ replies: ['Hello.'] });
    await click('Model: local/mock');
    assert.deepEqual(await shell.asked('shell/pickModel'), { current: 'local/mock' });
    await shell.change({ model: 'local/other' });
    await button('Model: local/other').waitFor();
    await send();
    await finished();
    assert.equal(lab.model.requests[0].model, 'other');
  });

  it('shows what the session has cost', async () => {
    const { lab, send, see } = await open({
      replies: [{ text: 'Hi.', usage: { prompt_tokens: 9000, completion_tokens: 3000 } }],
    });
    const models = { mock: { price: { input: 10, output: 50 } } };
    lab.configure({ providers: { local: { type: 'openai-compatible', base_url: lab.model.url, models } } });
    await send();
    await see('12K tokens · $0.24');
  });

  it('says plainly that a scripted model is not a real one', async () => {
    const { see } = await open({ context: { model: 'scripted/tour' } });
    await see(/Scripted tour.*no real model/);
  });

  it("puts the shell's message in the draft while nothing can be sent", async () => {
    const { page, shell, input, button } = await open({ context: { trusted: false } });
    const fix = (text) => shell.notify('shell/send', { text, references: [{ path: 'a.txt' }] });
    await page.getByRole('button', { name: /trust/i }).waitFor();
    await fix('Fix this.');
    await fix('Fix this.');
    await shell.notify('shell/showSetup');
    await shell.change({ trusted: true });
    await button('Cancel').waitFor();
    await fix('Fix that.');
    await button('Cancel').click();
    await button('Remove a.txt').waitFor();
    assert.equal(await input.inputValue(), 'Fix this.\n\nFix that.');
    assert.deepEqual((await shell.client.call('session/list', {})).items, []);
  });

  it("announces the end of a run, and not a hook's notice", async () => {
    const config = { hooks: { run_end: [{ command: 'echo Broken; exit 1', unsandboxed: true }] } };
    const { log, send, see, finished } = await open({ config, replies: ['Done.'] });
    await send();
    await see('Broken', log);
    await finished();
  });

  it('takes the focus when the shell asks', async () => {
    const { page, input, shell } = await open();
    await input.blur();
    await shell.notify('shell/focusInput');
    await input.and(page.locator(':focus')).waitFor();
  });
});
