import assert from 'node:assert/strict';
import { applyPatches, applySnapshot } from '../../protocol/view.ts';
import { openLab, shareHost, watch } from '../support/lab.ts';
import { tamper } from '../support/ledger.ts';
import { lspClient } from '../support/lsp.ts';
import { calls, chunk, DONE, gate, read, shell } from '../support/model-server.ts';

const fresh = (client, sessionId, after) => client.call('session/subscribe', { sessionId, after });
const callDelta = (fields) => chunk({ tool_calls: [{ index: 0, id: 'c', function: fields }] });

describe("a session's view", () => {
  shareHost();

  it('gives a latecomer the partial text, and live text never moves the cursor', async () => {
    const [first, second] = [gate(), gate()];
    const lab = await openLab({ replies: [{ reasoning: 'Hm.', text: ['One', first, ' two', second] }] });
    const { client, sessionId } = await lab.start();
    const watcher = watch(client, sessionId);
    const { cursor } = await watcher.until(({ items }) => items[1]?.text === 'One');
    first.open();
    assert.equal((await watcher.until(({ items }) => items[1].text === 'One two')).cursor, cursor);
    const { text, reasoning, live } = (await fresh(lab.connect(), sessionId, cursor)).items.at(-1);
    assert.deepEqual([text, reasoning, live], ['One two', 'Hm.', true]);
  });

  it('shows a call while its arguments stream, with a growing count of lines', async () => {
    const [first, second] = [gate(), gate()];
    const raw = [
      callDelta({ name: 'write_file', arguments: '{"path":"a.txt","content":"1\\n2\\' }),
      first,
      callDelta({ arguments: 'n3\\\\n' }),
      second,
    ];
    const lab = await openLab({ replies: [{ raw }] });
    const { client, sessionId } = await lab.start();
    const watcher = watch(client, sessionId);
    const { items } = await watcher.until((view) => view.items[1]?.argumentLines === 2);
    assert.deepEqual([items[1].status, items[1].subject], ['streaming', 'a.txt']);
    first.open();
    const grown = await watcher.until((view) => view.items[1].argumentLines > 2);
    assert.equal(grown.items[1].argumentLines, 3);
  });

  it('withdraws the text of a failed try from every client', async () => {
    const [breaks, resumes] = [gate(), gate()];
    const lab = await openLab({
      replies: [{ raw: [chunk({ content: 'Wrong' }), breaks], drop: true }, { text: [resumes, 'Right.'] }],
    });
    const { client, sessionId } = await lab.start();
    const watchers = [watch(client, sessionId), watch(lab.connect(), sessionId)];
    const all = async (check) =>
      (await Promise.all(watchers.map((it) => it.until(check)))).map(({ items }) =>
        items.map(({ code, text }) => code ?? text),
      );
    await all(({ items }) => items[1]?.text === 'Wrong');
    breaks.open();
    assert.deepEqual(await all(({ items }) => items.at(-1).code === 'retry'), [
      ['Go.', 'retry'],
      ['Go.', 'retry'],
    ]);
    resumes.open();
    assert.deepEqual(await all(({ state }) => !state.run), [
      ['Go.', 'Right.'],
      ['Go.', 'Right.'],
    ]);
  });

  it('is the same whether followed, caught up from any cursor, or opened afresh', async () => {
    const late = {
      raw: [
        callDelta({ name: 'read_file', arguments: '{"path":"a"}' }),
        chunk({ content: 'Text after a call.' }, 'stop'),
        DONE,
      ],
    };
    const lab = await openLab({
      files: { a: 'x' },
      replies: [late, { text: 'Now.', ...calls(shell('seq 9000'), read('none'), read('a')) }, 'Done.'],
    });
    const client = await lspClient(lab);
    const { id: sessionId } = await client.call('session/create', { workspace: lab.workspace });
    const views = [applySnapshot(undefined, await fresh(client, sessionId))];
    client.connection.onNotification(
      'session/patch',
      ({ patches, cursor }) => void views.push(applyPatches(views.at(-1), patches, cursor)),
    );
    await client.call('run/wait', await client.call('run/start', { sessionId, prompt: 'Go.', approveAll: true }));

    const expected = applySnapshot(undefined, await fresh(client, sessionId));
    assert.deepEqual(views.at(-1), expected);
    for (const view of views)
      assert.deepEqual(applySnapshot(view, await fresh(client, sessionId, view.cursor)), expected);
  });

  it('comes in pages that join up, and catches up without the history', async () => {
    const steps = 150;
    const lab = await openLab({
      files: { a: 'x' },
      replies: [...Array.from({ length: steps }, () => calls(read('a'))), 'Done.'],
    });
    const { client, sessionId, stop } = await lab.start();
    await stop();
    const watcher = watch(client, sessionId);
    await watcher.ready;
    assert(watcher.view.items.length < steps);
    const { cursor, earlier: before } = watcher.view;
    const { items: older, earlier } = await client.call('session/items', { sessionId, before });
    const items = [...older, ...watcher.view.items];
    assert.deepEqual(
      [items.length, new Set(items.map(({ id }) => id)).size, earlier],
      [steps + 2, steps + 2, undefined],
    );
    assert.equal((await fresh(client, sessionId, cursor)).items.length, 1);
  });

  it('never holds up a run or its watchers for a client that stops reading, and resyncs that client', async () => {
    const replies = Array.from({ length: 12 }, () => ({ text: 'x'.repeat(600_000), ...calls(shell('true')) }));
    const lab = await openLab({ replies: [...replies, 'Done.'] });
    const slow = await lspClient(lab);
    const { id: sessionId } = await slow.call('session/create', { workspace: lab.workspace });
    let view = applySnapshot(undefined, await fresh(slow, sessionId));
    const told = gate();
    slow.connection.onNotification('session/patch', ({ patches, cursor, resync }) => {
      view = applyPatches(view, patches, cursor);
      if (resync) told.open();
    });
    slow.socket.pause();

    const client = lab.connect();
    const watcher = watch(client, sessionId);
    await watcher.ready;
    const run = await client.call('run/start', { sessionId, prompt: 'Go.', approveAll: true });
    assert.equal((await client.call('run/wait', run)).outcome, 'completed');
    const { items } = await watcher.until((it) => it.items.at(-1)?.text === 'Done.' && !it.state.run);
    slow.socket.resume();
    await told;
    assert(view.items.length < items.length);
    const caughtUp = applySnapshot(view, await fresh(slow, sessionId, view.cursor)).items;
    assert.deepEqual(caughtUp, items.slice(-caughtUp.length));
    assert.equal(caughtUp.at(-1).text, 'Done.');
  });

  it('marks a damaged record, opens the rest, and still sends a history that pairs up', async () => {
    const lab = await openLab({ files: { a: 'x' }, replies: [calls(read('a')), 'First.', 'Second.'] });
    const { client, sessionId, stop } = await lab.start();
    await stop();
    await tamper(lab, (db) => db.exec(`UPDATE events SET payload = substr(payload, 5) WHERE type = 'result'`));
    const { items } = await fresh(client, sessionId);
    assert.deepEqual(
      items.map(({ kind }) => kind),
      ['prompt', 'tool', 'notice', 'reply'],
    );
    await client.call('run/wait', await client.call('run/start', { sessionId, prompt: 'Again.' }));
    assert.equal(lab.model.toolResults().length, 1);
  });
});
