// One session, many models, each behind a server that holds the history to its maker's rules.
import assert from 'node:assert/strict';
import { openLab, shareHost, watch } from '../support/lab.ts';
import { read, shell } from '../support/model-server.ts';
import { MODELS, PNG, startProviders, TYPES } from '../support/providers/server.ts';

const DOT = { name: 'dot.png', data: PNG };
const NOTES = { name: 'notes.txt', data: Buffer.from('attached-words').toString('base64') };
const pictures = (body) => JSON.stringify(body).split(PNG).length - 1;

async function openSession(settings = {}) {
  const server = await startProviders();
  const providers = Object.fromEntries(TYPES.map((type) => [type, { type, base_url: server.url, ...settings[type] }]));
  const lab = await openLab({
    files: { 'a.txt': 'alpha\n', 'dot.png': Buffer.from(PNG, 'base64') },
    config: { providers },
  });
  let client = lab.connect();
  const { id: sessionId } = await client.call('session/create', { workspace: lab.workspace });
  const start = (type, more) =>
    client.call('run/start', { sessionId, prompt: 'Go.', model: `${type}/${MODELS[type]}`, ...more });
  return {
    server,
    start,
    run: async (type, more) => client.call('run/wait', await start(type, more)),
    until: (check) => watch(client, sessionId).until(check),
    cancel: ({ runId }) => client.call('run/cancel', { runId }).then(() => client.call('run/wait', { runId })),
    items: async (kind) =>
      (await client.call('session/subscribe', { sessionId })).items.filter((item) => item.kind === kind),
    restart: async () => {
      client.close();
      await lab.killHost();
      client = lab.connect();
    },
  };
}

describe('a session that switches models', () => {
  shareHost();

  it('is accepted by every provider, with calls, reasoning and attachments, after cancels and a restart', async () => {
    const { server, run, start, until, cancel, restart } = await openSession();
    const check = ({ outcome, error }, expected) =>
      assert.deepEqual([server.refusals, error, outcome], [[], undefined, expected]);
    for (const type of TYPES) {
      const calls = [read('a.txt'), read('dot.png'), read('missing.txt')];
      server.script({ reasoning: `${type} thinks.`, text: 'Reading.', calls }, { reasoning: 'Only a thought.' });
      check(await run(type, { attachments: [DOT, NOTES] }), 'completed');

      server.script({ reasoning: 'A command.', calls: [read('a.txt'), shell('touch x')] });
      const waiting = await run(type);
      check(waiting, 'approval_required');
      check(await cancel(waiting), 'cancelled');
    }
    await restart();
    for (const type of TYPES.toReversed()) {
      server.script({ reasoning: 'Unfinished.', text: `Half of ${type}`, end: 'stall' });
      const streaming = await start(type);
      await until(({ items }) => items.some(({ text }) => text === `Half of ${type}`));
      check(await cancel(streaming), 'cancelled');

      server.script({ calls: [read('a.txt')] }, 'Done.');
      check(await run(type), 'completed');
      const last = server.requests.at(-1);
      const count = (words) => JSON.stringify(last).split(words).length - 1;
      assert.deepEqual(
        TYPES.filter((each) => count(`"${each} thinks.`)),
        [type],
      );
      assert.deepEqual([pictures(last), count('attached-words'), count('Not run')], [10, 5, 5]);
    }
  });

  it('is accepted by every provider after a crash between a call and its result', async () => {
    const { server, run, start, until, restart } = await openSession();
    server.script({ reasoning: 'A command.', calls: [shell('echo started; sleep 60'), shell('echo next')] });
    await start('anthropic', { approveAll: true });
    await until(({ items }) => items.some(({ output }) => output?.includes('started')));
    await restart();
    for (const type of TYPES) {
      server.script('Done.');
      assert.deepEqual([(await run(type)).text, server.refusals], ['Done.', []]);
      assert.match(JSON.stringify(server.requests.at(-1)), /effects unknown.*Not run/);
    }
  });

  it('goes on without an image that was refused, after a restart too', async () => {
    const { server, run, restart, items } = await openSession();
    server.script({ status: 400, message: 'Could not process image' }, 'I see none.', 'Still none.', 'A dot.');
    assert.equal((await run('anthropic', { attachments: [DOT] })).text, 'I see none.');
    await restart();
    await run('anthropic');
    await run('google');
    assert.deepEqual(server.requests.map(pictures), [1, 0, 0, 1]);
    assert.deepEqual(
      (await items('notice')).map(({ text }) => text),
      ['anthropic/claude-sonnet-5 refused dot.png, so it gets a note instead.'],
    );
  });

  it('shows which fallback answered, and gives the first model the next run', async () => {
    const { server, run, items } = await openSession({ openai: { fallback_models: ['anthropic/claude-sonnet-5'] } });
    const down = { status: 503, message: 'Down', headers: { 'retry-after': '0' } };
    server.script(down, down, 'Spare.', 'Back.');
    assert.equal((await run('openai')).usage.cost, (400 * 2 + 600 * 0.2 + 100 * 10) / 1e6);
    await run('openai');
    assert.deepEqual(
      (await items('reply')).map(({ model }) => model),
      ['anthropic/claude-sonnet-5', 'openai/gpt-6-sol'],
    );
    assert.match((await items('notice'))[0].text, /goes on with anthropic\/claude-sonnet-5/);
  });

  it('is told once of a pin that the server refuses', async () => {
    const { server, run, items } = await openSession();
    const judge = (body) =>
      body.draft_max ? { status: 400, message: 'draft_max: Extra inputs are not permitted' } : 'Hi';
    server.script(judge, judge, judge, judge);
    const pins = { providerOptions: { draft_max: 4 } };
    assert.deepEqual([(await run('anthropic', { pins })).text, (await run('anthropic', { pins })).text], ['Hi', 'Hi']);
    assert.equal((await items('notice')).length, 1);
  });
});
