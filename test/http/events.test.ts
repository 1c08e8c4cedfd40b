import assert from 'node:assert/strict';
import { once } from 'node:events';
import { get } from 'node:http';
import { createParser } from 'eventsource-parser';
import fc from 'fast-check';
import { WebSocket } from 'ws';
import { applyPatches, applySnapshot } from '../../protocol/view.ts';
import { eventsOf, openServer, OWNER_TOKEN, refusal, shareServer } from '../support/http.ts';
import { watch } from '../support/lab.ts';
import { gate, read, shell } from '../support/model-server.ts';

const SEED = 8128;

const apply = (view, { event, data }) =>
  event === 'snapshot' ? applySnapshot(view, data) : applyPatches(view, data.patches, data.cursor);

/** Reads as a browser does, but hangs up after each of these numbers of bytes. It stops at the title "Over". */
async function readWithCuts(send, path, cuts) {
  let view;
  let lastId;
  for (let room of [...cuts, Infinity]) {
    const response = await send(path, { headers: lastId ? { 'last-event-id': lastId } : {} });
    const decoder = new TextDecoder();
    const parser = createParser({
      onEvent({ event, data, id }) {
        view = apply(view, { event, data: JSON.parse(data) });
        lastId = id ?? lastId;
      },
    });
    for await (const bytes of response.body) {
      parser.feed(decoder.decode(bytes.subarray(0, room), { stream: true }));
      if (view?.state.session.title === 'Over') return view;
      if ((room -= bytes.length) <= 0) break;
    }
  }
  throw new Error('The stream ended.');
}

describe("a session's event stream", () => {
  shareServer();

  it('ends with the same view wherever it is cut and resumed', async () => {
    const config = { http: { requests_per_minute: 100_000 } };
    const { lab, client, send } = await openServer({ files: { a: 'é\n', b: '語\n' }, config });
    const { id: sessionId } = await client.call('session/create', { workspace: lab.workspace });
    const path = `/v1/sessions/${sessionId}`;
    // The model says a word for each event, so that the readers are cut while text is live.
    const gates = [];
    const slowly = (words) => words.split(/(?= )/).flatMap((word) => [word, gates[gates.push(gate()) - 1]]);
    lab.model.script(
      { reasoning: 'Hm.', text: slowly('First I read 語 both'), calls: [read('a'), read('b')] },
      { text: slowly('Then one more 🙂 thing'), calls: [read('none'), shell('echo out')] },
      { text: slowly('That is all of it') },
    );
    const plans = fc.sample(fc.array(fc.integer({ min: 1, max: 3000 }), { minLength: 25, maxLength: 25 }), {
      seed: SEED,
      numRuns: 6,
    });
    const views = Promise.all(plans.map((cuts) => readWithCuts(send, `${path}/events`, cuts)));
    const run = await client.call('run/start', { sessionId, prompt: 'Go.', approveAll: true });
    const pacing = (async () => {
      for await (const { data } of eventsOf((await send(`${path}/events`)).body)) {
        if (JSON.stringify(data).includes('"title":"Over"')) return;
        gates.shift()?.open();
      }
    })();
    assert.equal((await client.call('run/wait', run)).text, 'That is all of it');
    await client.call('session/update', { sessionId, title: 'Over' });
    await pacing;
    const whole = applySnapshot(undefined, await (await send(`${path}/view`)).json());
    assert.equal(whole.items.filter(({ kind }) => kind === 'tool').length, 4);
    for (const view of await views) assert.deepEqual(view, whole);
  });

  it('gives live text no id and a reconnect the text so far, and follows a rewind and a deletion', async () => {
    const [more, rest] = [gate(), gate()];
    const { lab, client, send } = await openServer({ replies: [{ text: ['Half', more, ' way', rest, ' there'] }] });
    const { sessionId, stop } = await lab.start();
    const open = async (headers) => eventsOf((await send(`/v1/sessions/${sessionId}/events`, { headers })).body);
    async function until(events, pattern) {
      for (;;) {
        const { value } = await events.next();
        if (pattern.test(JSON.stringify(value))) return value;
      }
    }
    const first = await open();
    const { cursor } = (await until(first, /"Half"/)).data;
    more.open();
    assert.equal((await until(first, / way"/)).id, undefined);
    await first.return();

    const second = await open({ 'last-event-id': cursor });
    const { data } = (await second.next()).value;
    assert.deepEqual([data.partial, data.items.at(-1).text], [true, 'Half way']);
    rest.open();
    assert.ok((await until(second, /Half way there/)).id);
    await stop();
    await client.call('session/rewind', { sessionId });
    assert.equal((await until(second, /"snapshot"/)).data.partial, false);
    await client.call('session/delete', { sessionId });
    assert.equal((await until(second, /"event":"error"/)).data.error.code, 'not_found');
    assert.ok((await second.next()).done);
  });

  it('is cut when its reader stalls, and the run goes on', async () => {
    const piece = 'word '.repeat(200_000);
    const gates = Array.from({ length: 14 }, gate);
    const { lab, client, url } = await openServer({ replies: [{ text: gates.flatMap((it) => [it, piece]) }] });
    const { sessionId, stop } = await lab.start();
    const headers = { authorization: `Bearer ${OWNER_TOKEN}` };
    const [response] = await once(get(`${url}/v1/sessions/${sessionId}/events`, { headers, agent: false }), 'response');
    const other = watch(client, sessionId);
    for (const [index, it] of gates.entries()) {
      it.open();
      await other.until(({ items }) => items.at(-1)?.text.length > index * piece.length + 100);
    }
    assert.equal((await stop()).outcome, 'completed');
    await assert.rejects(once(response.resume(), 'end'), /aborted/);
  });

  it("count with WebSockets towards their token's limit, until they close", async () => {
    const { lab, client, url, send, tokenWith } = await openServer();
    const token = await tokenWith('run');
    const path = `/v1/sessions/${(await client.call('session/create', { workspace: lab.workspace })).id}/events`;
    const dial = () =>
      new WebSocket(`${url.replace('http', 'ws')}/rpc`, { headers: { authorization: `Bearer ${token}` } });
    const socket = dial();
    await once(socket, 'open');
    const streams = await Promise.all(Array.from({ length: 255 }, () => send(path, { token })));
    assert.ok(streams.every(({ ok }) => ok));
    assert.equal(await refusal(await send(path, { token })), '429 rate_limited');
    await assert.rejects(once(dial(), 'open'), /429/);
    for (const other of ['/v1/chat/completions', '/v1/embeddings', '/rpc/session/watch', '/mcp'])
      assert.equal(await refusal(await send(other, { token, body: {} })), '429 rate_limited');
    assert.equal((await send(path, { method: 'HEAD' })).status, 200);
    streams.push(await send(path));
    assert.equal(streams.at(-1).status, 200);
    socket.close();
    // Nothing tells a client when the host has seen the socket go.
    do streams.push(await send(path, { token }));
    while (!streams.at(-1).ok);
    await Promise.all(streams.map(({ body }) => body.cancel()));
  });
});
