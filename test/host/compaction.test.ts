import assert from 'node:assert/strict';
import { openChat } from '../support/chat.ts';
import { cairn } from '../support/cli.ts';
import { shareHost, watch } from '../support/lab.ts';
import { calls, gate, read, write } from '../support/model-server.ts';
import { MODELS, startProviders, TYPES } from '../support/providers/server.ts';
import { openSmallWindow, OVERFLOW, textOf } from '../support/small-window.ts';

/** A prompt of about 500 tokens. */
const turn = (n) => `Turn ${n}. ${'Words to fill the window. '.repeat(75)}`;
const turnsIn = (request) => [...textOf(request).matchAll(/Turn (\d+)\./g)].map(([, n]) => Number(n));
const lines = (count) => 'const filler = "a line of code";\n'.repeat(count);
const isResult = ({ messages }) => messages.at(-1).role === 'tool';

/** Sends turns until one is compacted, and gives its number. */
async function fill({ send, compactions }) {
  for (let n = 1; n < 30; n++) {
    assert.equal((await send(turn(n))).outcome, 'completed');
    if ((await compactions()).length > 0) return n;
  }
  throw new Error('Nothing was compacted.');
}

describe('context status', () => {
  it("trusts the provider's count, and estimates only what came since", async () => {
    const { lab, client, converse } = await openChat({ files: { 'a.txt': lines(100) } });
    const usage = { prompt_tokens: 1500, completion_tokens: 20 };
    const sessionId = await converse(['Hello', { text: 'Hi.', usage }]);
    const status = await client.call('session/context', { sessionId });
    assert.deepEqual(
      { ...status, parts: status.parts.reduce((sum, { tokens }) => sum + tokens, 0) },
      {
        sessionId,
        model: 'local/mock',
        used: 1520,
        counted: 1520,
        window: 128_000,
        windowAssumed: true,
        percent: 1,
        threshold: 108_800,
        parts: 1520,
      },
    );

    const { promise: during, resolve } = Promise.withResolvers();
    lab.model.script({ ...calls(read('a.txt')), usage }, async () => {
      resolve(await client.call('session/context', { sessionId }));
      return 'Read.';
    });
    await client.call('run/wait', await client.call('run/start', { sessionId, prompt: 'Read it.' }));
    const { used, counted, parts } = await during;
    assert.equal(counted, 1520);
    assert.ok(used > 1520 + 800 && used < 1520 + 1100, `${used}`);
    assert.equal(parts.at(-1).name, 'Tool output');
  });

  it('puts the threshold at a share of the window less the reserved output, or at a count', async () => {
    const thresholds = [];
    for (const settings of [
      { reserved_output_tokens: 2000 },
      { compaction: { threshold: 5000 } },
      { compaction: { auto: false } },
    ])
      thresholds.push((await (await openSmallWindow({ settings })).status()).threshold);
    assert.deepEqual(thresholds, [5100, 5000, undefined]);
  });
});

describe('compaction', () => {
  shareHost();

  it('summarises all but the last turns, and deletes nothing', async () => {
    const chat = await openSmallWindow({ settings: { compaction: { keep_last_turns: 3 } } });
    const n = await fill(chat);
    const all = Array.from({ length: n }, (_, index) => index + 1);
    assert.deepEqual(turnsIn(chat.requests.at(-1)), all.slice(-3));
    assert.deepEqual(chat.asides.flatMap(turnsIn), all.slice(0, -3));
    assert.match(chat.requests.at(-1).messages[1].content, /conversation_search[^]*A summary\./);
    const items = await chat.items(chat.sessionId);
    assert.equal(items.filter(({ kind }) => kind === 'prompt').length, n);
    assert.deepEqual([items.at(-2).summary, chat.refused], ['A summary.', []]);

    await chat.send('Next.');
    const [before, after] = chat.requests.slice(-2).map(({ messages }) => messages);
    assert.deepEqual(after.slice(0, before.length), before);

    // A fork from before it has the original.
    await chat.send('Fork.', await chat.fork(chat.sessionId, items[3].id));
    assert.deepEqual(turnsIn(chat.requests.at(-1)), [1, 2]);
    assert.doesNotMatch(textOf(chat.requests.at(-1)), /A summary/);
  });

  it('folds the last summary into the next, and keeps the mode in sight', async () => {
    let made = 0;
    const chat = await openSmallWindow({ aside: () => `Summary ${++made}!` });
    await chat.client.call('session/update', { sessionId: chat.sessionId, mode: 'accept_edits' });
    for (let n = 1; chat.asides.length < 3; n++) await chat.send(turn(n));
    assert.match(textOf(chat.asides[2]), /Earlier summary:\nSummary 2!/);
    assert.deepEqual(textOf(chat.requests.at(-1)).match(/Summary \d!|The mode is \w+/g), [
      `Summary ${made}!`,
      'The mode is Accept',
    ]);
  });

  it('clears old tool output first, and asks for no summary when that is enough', async () => {
    const agent = (request) => (request.messages.at(-1).content === 'Read.' ? calls(read('a.txt')) : 'OK.');
    const chat = await openSmallWindow({
      files: { 'a.txt': lines(300) },
      agent,
      settings: { compaction: { keep_last_turns: 1 } },
    });
    await chat.send('Read.');
    const n = await fill(chat);
    assert.deepEqual([chat.asides.length, turnsIn(chat.requests.at(-1)).length], [0, n]);
    assert.match(chat.lab.model.toolResults()[0], /cleared to make room/);
    assert.ok((await chat.items(chat.sessionId))[1].output.length > 9000);
  });

  it('truncates with no summary, by the policy', async () => {
    const policies = { short: { compaction: { strategy: 'truncate' } } };
    const chat = await openSmallWindow({ config: { policies }, settings: { policy: 'short' } });
    const n = await fill(chat);
    assert.deepEqual([chat.asides, turnsIn(chat.requests.at(-1))], [[], [n - 3, n - 2, n - 1, n]]);
    assert.match(chat.requests.at(-1).messages[1].content, /left out.*conversation_search/);
  });

  it('cuts one long turn between exchanges, and keeps its prompt', async () => {
    let steps = 0;
    const agent = () => (++steps > 25 ? 'Done.' : calls(read('a.txt'), write(`${steps}.txt`, lines(40))));
    const chat = await openSmallWindow({ files: { 'a.txt': lines(30) }, agent });
    await chat.client.call('session/update', { sessionId: chat.sessionId, mode: 'accept_edits' });
    assert.equal((await chat.send('The task.')).text, 'Done.');
    assert.deepEqual(chat.refused, []);
    assert.ok(chat.asides.length > 0);
    assert.ok(chat.requests.every(({ messages }) => messages.some(({ content }) => content === 'The task.')));
  });

  it('leaves a history that every provider takes, with signed thinking and a switch of model', async () => {
    const { lab, converse, say } = await openChat({
      files: { 'a.txt': 'some words\n'.repeat(200) },
      variables: { KEY: 'k' },
    });
    const server = await startProviders();
    let steps = 0;
    function answer({ tools }) {
      server.script(answer);
      if (!tools) return 'A summary.';
      return ++steps % 5
        ? { reasoning: 'Hm.', text: 'Look. '.repeat(600), calls: [read('a.txt'), read('a.txt')] }
        : 'Done.';
    }
    server.script(answer);
    const provider = (type) => {
      const models = { small: { model_id: MODELS[type], context_window: 9000, max_tokens: 2000 } };
      return [type, { type, base_url: server.url, api_key_env: 'KEY', models }];
    };
    lab.configure({ providers: Object.fromEntries(TYPES.map(provider)), memory: { extract_facts: false } });
    const sessionId = await converse();
    for (const type of TYPES) {
      const { text } = await say(sessionId, 'Go.', [], { model: `${type}/small` });
      const summaries = server.requests.splice(0).filter(({ tools }) => !tools);
      assert.deepEqual([type, text, summaries.length > 0, server.refusals], [type, 'Done.', true, []]);
    }
  });

  it('shortens a result that is larger than the window, in any script', async () => {
    const files = { 'a.txt': lines(1400), 'b.txt': '窓より長い行です。\n'.repeat(1500) };
    const agent = (request) => (isResult(request) ? 'Read.' : calls(read(request.messages.at(-1).content)));
    const chat = await openSmallWindow({ files, agent });
    for (const name of Object.keys(files)) {
      assert.equal((await chat.send(name)).text, 'Read.');
      assert.match(chat.lab.model.toolResults().at(-1), /^.{5}[^]{500,}Cut to fit/);
    }
    assert.deepEqual(chat.refused, []);
  });

  it('refuses a prompt that cannot fit without sending it, and goes on afterwards', async () => {
    const chat = await openSmallWindow();
    const { error } = await chat.send(lines(2000));
    assert.equal(error.code, 'context_overflow');
    assert.match(error.message, /room for 8,000\. Send less/);
    assert.deepEqual([(await chat.send('Less.')).text, chat.refused], ['OK.', []]);
  });

  for (const told of [2048, 0]) {
    it(`says why a window of 2,048 tokens is too small, when config ${told ? 'gives' : 'lacks'} it`, async () => {
      const { lab } = await openSmallWindow({ window: 2048, told });
      const { status, stderr } = await cairn(lab, ['run', 'Hello.']);
      assert.equal(status, 1);
      assert.match(stderr, /instructions(,| and) tools.* take about [\d,]+ tokens/);
      assert.match(stderr, /a larger model/);
      assert.doesNotMatch(stderr, /Queued|\/compact/);
    });
  }

  it('calls no prompt queued that waits behind no run', async () => {
    const [asked, held] = [gate(), gate()];
    const { client, sessionId, send } = await openSmallWindow({ aside: () => (asked.open(), held) });
    await send('Hello.');
    const compacted = send('/compact');
    await asked;
    const { state } = await client.call('session/subscribe', { sessionId });
    held.open('A summary.');
    assert.deepEqual([state.pending, (await compacted).outcome], [[], 'completed']);
  });

  it('answers an overflow from a server whose window is unknown', async () => {
    const chat = await openSmallWindow({ told: 0 });
    const n = await fill(chat);
    assert.deepEqual([chat.refused.length, turnsIn(chat.requests.at(-1)).at(-1)], [1, n]);
  });

  it('stays in the window though the server counts too little, unless reasoning explains the count', async () => {
    const long = 'word '.repeat(1200);
    for (const [reply, tokens, window, compacts] of [
      [{ text: long }, 7, 8000, true],
      [{ reasoning: long, text: 'OK.' }, 2500, Infinity, false],
    ]) {
      const chat = await openSmallWindow({
        window,
        told: 8000,
        agent: () => ({ ...reply, usage: { prompt_tokens: tokens, completion_tokens: 7 } }),
      });
      for (let n = 0; n < 6; n++) await chat.send('Go on.');
      assert.deepEqual([chat.refused, (await chat.compactions()).length > 0], [[], compacts]);
    }
  });

  it('gives up on an overflow that no cut mends', async () => {
    const chat = await openSmallWindow({
      agent: (request) => (textOf(request).includes('Refused') ? OVERFLOW : 'OK.'),
    });
    await chat.send('Hello.');
    assert.equal((await chat.send('Refused.')).error.code, 'context_overflow');
    assert.equal((await chat.compactions()).length, 1);
  });

  for (const compaction of [{ auto: false }, { strategy: 'none' }]) {
    it(`waits for /compact with ${JSON.stringify(compaction)}`, async () => {
      const chat = await openSmallWindow({ config: { compaction } });
      let result;
      for (let n = 1; !result?.error; n++) result = await chat.send(turn(n));
      assert.match(result.error.message, /Send \/compact/);
      assert.equal((await chat.send('/compact the zebra')).text, 'A summary.');
      assert.match(chat.asides[0].messages[0].content, /above all: the zebra/);
      assert.deepEqual([(await chat.send('Go on.')).text, chat.refused.length], ['OK.', 1]);
      assert.doesNotMatch(textOf(chat.requests.at(-1)), /\/compact/);
    });
  }

  it('changes nothing when the summary is blank, stopped or cut off by a crash', async () => {
    const replies = ['', { text: [gate()] }, { text: [gate()] }, 'At last.'];
    let asked = gate();
    const chat = await openSmallWindow({ aside: () => (asked.open(), replies.shift()) });
    const { lab, client, sessionId } = chat;
    assert.match((await chat.send('/compact').catch((error) => error)).message, /nothing to compact/);
    await chat.send(turn(1));
    assert.match((await chat.send('/compact')).error.message, /no summary/);

    async function begin() {
      asked = gate();
      const run = await client.call('session/compact', { sessionId });
      await asked;
      return run;
    }
    const stopped = await begin();
    await watch(lab.connect(), sessionId).until(({ items }) => items.at(-1).live);
    await client.call('run/cancel', stopped);
    assert.deepEqual(await chat.compactions(), []);

    const crashed = await begin();
    await lab.killHost();
    assert.equal((await client.call('run/wait', crashed)).text, 'At last.');
    assert.equal((await chat.compactions()).length, 1);
  });

  it('works from the command line, and travels in an export', async () => {
    const { lab, client, sessionId, send, requests } = await openSmallWindow();
    for (const n of [1, 2]) await send(turn(n));
    const status = await cairn(lab, ['sessions', 'context', sessionId]);
    assert.match(status.stdout, /^[\d,]+ of 8,000 tokens \(\d+%\), for local\/mock\n[^]*Your messages[^]*past 6,800/);
    const compacted = await cairn(lab, ['sessions', 'compact', sessionId, 'the', 'zebra']);
    assert.equal(compacted.stdout, 'A summary.\n');
    assert.match(compacted.stderr, /Compacted the conversation: [\d,]+ → [\d,]+ tokens/);

    const exported = async (...flags) => (await cairn(lab, ['sessions', 'export', sessionId, ...flags])).stdout;
    assert.match(await exported('--format', 'md'), /> A summary\./);
    assert.doesNotMatch(await exported('--format', 'json', '--redact-args'), /A summary/);
    const imported = await cairn(lab, ['sessions', 'import', '--json'], { input: await exported('--format', 'json') });
    await client.call(
      'run/wait',
      await client.call('run/start', { sessionId: JSON.parse(imported.stdout).id, prompt: 'On.' }),
    );
    assert.deepEqual([turnsIn(requests.at(-1)), textOf(requests.at(-1)).includes('A summary.')], [[2], true]);
  });
});
