import assert from 'node:assert/strict';
import { pathToFileURL } from 'node:url';
import { openLab, shareHost } from '../support/lab.ts';
import { lspEditor } from '../support/lsp.ts';
import { calls, edit, read, shell } from '../support/model-server.ts';

const open = (...replies) => openLab({ files: { f: 'a\n' }, replies: [...replies, 'Done.'] });

describe('a buffer with unsaved text', () => {
  shareHost();

  it('is what a run reads and edits, and model and user are told that commands do not see it', async () => {
    const lab = await open(calls(read('f'), edit('f', 'a', 'b'), shell('cat f')));
    const editor = await lspEditor(lab, { f: 'a\nmine\n' });
    const { stop, answer } = await lab.start({}, editor);
    const { wait } = await answer((await stop()).wait, 'approve');
    assert.deepEqual([editor.text('f'), lab.read('f')], ['b\nmine\n', 'a\n']);
    assert.match(wait.warning, /unsaved changes in f/);
    await answer(wait, 'approve');
    assert.deepEqual(
      lab.model.toolResults().map((text) => /mine|unsaved changes/.exec(text)[0]),
      ['mine', 'unsaved changes', 'unsaved changes'],
    );
  });

  it('gets plain changes in an editor that takes no versioned ones', async () => {
    const lab = await open(calls(edit('f', 'a', 'b')));
    const editor = await lspEditor(lab, { f: 'a\nmine\n' }, { documentChanges: false });
    await (await lab.start({ approveAll: true }, editor)).stop();
    assert.deepEqual([editor.text('f'), lab.read('f')], ['b\nmine\n', 'a\n']);
  });

  it('is not read by a run that another client started', async () => {
    const lab = await open(calls(read('f')));
    await lspEditor(lab, { f: 'a\nmine\n' });
    await lab.run();
    assert.doesNotMatch(lab.model.toolResults()[0], /mine/);
  });

  it("takes another client's edit when its own window approves it", async () => {
    const lab = await open(calls(edit('f', 'a', 'b')));
    const editor = await lspEditor(lab, { f: 'a\nmine\n' });
    const { wait, runId } = await lab.run();
    await editor.call('wait/answer', { waitId: wait.id, decision: 'approve' });
    await editor.call('run/wait', { runId });
    assert.deepEqual([editor.text('f'), lab.read('f')], ['b\nmine\n', 'a\n']);
  });

  it('keeps a keystroke that crosses the edit', async () => {
    const lab = await open(calls(edit('f', 'a', 'b')));
    const keystrokes = ['a\nmine\nmore\n'];
    const beforeEdit = () => Promise.resolve(keystrokes.length > 0 && editor.type('f', keystrokes.pop()));
    const editor = await lspEditor(lab, { f: 'a\nmine\n' }, { beforeEdit });
    await (await lab.start({ approveAll: true }, editor)).stop();
    assert.equal(editor.text('f'), 'b\nmine\nmore\n');
  });

  it('gets the edit after its window has reloaded', async () => {
    const lab = await open(calls(edit('f', 'a', 'b')));
    const editor = await lspEditor(lab, { f: 'a\nmine\n' });
    const { wait, runId } = await (await lab.start({}, editor)).stop();
    editor.socket.destroy();
    const terminal = lab.connect();
    await terminal.call('wait/answer', { waitId: wait.id, decision: 'approve' });
    const reloaded = await lspEditor(lab, { f: 'a\nmine\n' });
    await terminal.call('run/wait', { runId });
    assert.deepEqual([reloaded.text('f'), lab.read('f')], ['b\nmine\n', 'a\n']);
  });

  it('gets the edit when the host has restarted, and another client answers before the window is back', async () => {
    const lab = await open(calls(edit('f', 'a', 'b')));
    const { wait, runId } = await (await lab.start({}, await lspEditor(lab, { f: 'a\nmine\n' }))).stop();
    await lab.killHost();
    const terminal = lab.connect();
    await terminal.call('wait/answer', { waitId: wait.id, decision: 'approve' });
    const back = await lspEditor(lab, { f: 'a\nmine\n' });
    await terminal.call('run/wait', { runId });
    assert.deepEqual([back.text('f'), lab.read('f')], ['b\nmine\n', 'a\n']);
  });

  it('is not hidden by a second browser tab on the same folder', async () => {
    const lab = await open(calls(edit('f', 'a', 'b')));
    const editor = await lspEditor(lab, { f: 'a\nmine\n' });
    await lspEditor(lab, {});
    await (await lab.start({ approveAll: true }, editor)).stop();
    assert.deepEqual([editor.text('f'), lab.read('f')], ['b\nmine\n', 'a\n']);
  });

  for (const [before, from, to] of [
    ['mine\na', 'a', 'b'],
    ['mine\na', 'a', 'a\nb\n'],
    ['a\r\nmine\r\n', 'a\n', ''],
    ['mine', 'mine', ''],
  ]) {
    it(`takes ${JSON.stringify([from, to])} in ${JSON.stringify(before)}`, async () => {
      const lab = await open(calls(edit('f', from, to)));
      const editor = await lspEditor(lab, { f: before });
      await (await lab.start({ approveAll: true }, editor)).stop();
      assert.equal(editor.text('f'), before.replace(from.replace('\n', '\r\n'), to));
    });
  }
});

describe("an editor's errors", () => {
  shareHost();

  /** The editor finds an error in each line that says "bad", in the files that were named before the edits. */
  async function resultsOf(files, ...edits) {
    const lab = await openLab({ files, replies: [calls(...edits), 'Done.'] });
    const editor = await lspEditor(lab, {});
    const errorsIn = (path) =>
      lab
        .read(path)
        .split('\n')
        .flatMap((message, at) =>
          message.includes('bad') ? { uri: pathToFileURL(lab.path(path)).href, line: at + 1, message } : [],
        );
    let named;
    editor.connection.onRequest('editor/errors', ({ uris }) => {
      named ??= Object.keys(files).filter((path) => uris.includes(pathToFileURL(lab.path(path)).href));
      return { errors: named.flatMap(errorsIn) };
    });
    await (await lab.start({ approveAll: true }, editor)).stop();
    return lab.model.toolResults().map((text) => text.split('\n').slice(1));
  }

  it('reach the model when an edit caused them, and not when it only moved them', async () =>
    assert.deepEqual(await resultsOf({ f: 'a\nold bad\n' }, edit('f', 'a\n', 'a\nnew bad\n')), [
      ['The editor shows new errors:', 'f:2: new bad'],
    ]));

  it('come once, after the last edit of a reply', async () =>
    assert.deepEqual(await resultsOf({ f: 'a\n', g: 'a\n' }, edit('f', 'a', 'bad f'), edit('g', 'a', 'bad g')), [
      [],
      ['The editor shows new errors:', 'f:1: bad f', 'g:1: bad g'],
    ]));

  it('never quote a secret file', async () =>
    assert.deepEqual(await resultsOf({ '.env': 'K=1\nx\n' }, edit('.env', 'x', 'bad')), [[]]));
});
