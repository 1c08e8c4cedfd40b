// The campaign's user, who gives task after task, and remembers what the host has acknowledged.
import assert from 'node:assert/strict';
import { FOCUS } from './model.ts';

/** `call` outlasts crashes: it repeats a request, under the same `commandId`, until a host has answered it. */
export function userOf(workspace, call, reach) {
  const kept = { sessions: [], messages: [], waits: [], answers: [], replies: [], tasks: 0, compactions: 0 };

  async function send(what, method, params, note) {
    reach(`${what} sent`);
    const result = await call(method, params);
    note(result);
    reach(`${what} acknowledged`);
    return result;
  }

  const say = (what, method, params) =>
    send(what, method, params, () => kept.messages.push(params.prompt ?? params.text));

  function answer(wait, decision, text) {
    return send('answer', 'wait/answer', { waitId: wait.id, decision, text }, () => {
      kept.waits.push(wait);
      if (wait.change) reach('edit approved');
      if (text) kept.answers.push({ itemId: wait.itemIds[0], text });
    });
  }

  function expectReply(stop, text) {
    assert.deepEqual([stop.outcome, stop.text], ['completed', text], `The run did not finish: ${JSON.stringify(stop)}`);
  }

  async function doTask(sessionId, task) {
    const { runId } = await say('prompt', 'run/start', { sessionId, prompt: `Task ${task}.` });
    let stop, queued;
    while ((stop = await call('run/wait', { runId })).wait) {
      const { wait } = stop;
      assert.ok(!kept.waits.some(({ itemIds }) => itemIds[0] === wait.itemIds[0]), `Asked again: ${wait.title}`);
      reach('wait open');
      if (wait.command?.includes('ran.log')) await say('steering', 'run/steer', { runId, text: `Steer ${task}.` });
      if (wait.kind === 'question') {
        queued = await say('queued prompt', 'run/start', { sessionId, prompt: `Queued ${task}.` });
        await answer(wait, 'approve', `Answer ${task}.`);
      } else await answer(wait, wait.command?.includes('denied.log') ? 'deny' : 'approve');
    }
    expectReply(stop, `Done ${task}.`);
    kept.replies.push(stop.text);
    expectReply(await call('run/wait', queued), `Noted ${task}.`);
    kept.replies.push(`Noted ${task}.`);
    // The model's count of tokens left no room for the queued prompt.
    kept.compactions++;
  }

  /** Each task is followed by an automatic compaction and a requested one, and the next is given in a fork. */
  async function work(isOver) {
    const keepSession = ({ id }) => kept.sessions.push(id);
    await send('session', 'session/create', { workspace }, keepSession);
    do {
      const sessionId = kept.sessions.at(-1);
      await doTask(sessionId, ++kept.tasks);
      const compacting = await send('compaction', 'session/compact', { sessionId, focus: FOCUS }, () => {});
      expectReply(await call('run/wait', compacting), 'A summary.');
      kept.compactions++;
      await send('fork', 'session/fork', { sessionId }, keepSession);
    } while (!isOver());
  }

  return { kept, work };
}
