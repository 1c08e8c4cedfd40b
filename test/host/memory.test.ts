import assert from 'node:assert/strict';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { openChat } from '../support/chat.ts';
import { shareHost, watch } from '../support/lab.ts';
import { tamper } from '../support/ledger.ts';
import { append, call, calls, gate, insert, replace } from '../support/model-server.ts';
import { openSmallWindow } from '../support/small-window.ts';

const REFUSED = { status: 400, raw: ['{"error":{"message":"No summaries today."}}'] };

function withMemory(chat) {
  const { lab, client, items } = chat;
  const { workspace } = lab;
  return {
    ...chat,
    block: (name, whose = { workspace }) => client.call('block/get', { ...whose, name }),
    text: async (name) => (await client.call('block/get', { workspace, name })).content,
    put: (name, content, more) => client.call('block/update', { workspace, name, content, ...more }),
    archive: async () => (await client.call('memory/list', { workspace, oldestFirst: true })).items,
    cards: async (sessionId) => (await items(sessionId)).filter(({ kind }) => kind === 'memory'),
    undo: ({ id }) => client.call('memory/undo', { itemId: id }),
    system: () => lab.model.requests.at(-1).messages[0].content,
    /** One run in a new session, in which the model makes these calls. */
    make: (...list) => chat.converse(['Go.', [calls(...list), 'Done.']]),
  };
}

const open = async (memory, options) => withMemory(await openChat({ config: { memory }, ...options }));
const contents = (memories) => memories.map(({ content }) => content);

describe('core memory', () => {
  shareHost();

  it('is written unasked, leaves the prefix alone, and is in the next prompt after a restart', async () => {
    const { lab, make, converse, system, block, items } = await open({
      blocks: [{ name: 'style', initial: 'Tabs.', description: 'House style' }],
    });
    const sessionId = await make(append('project', 'Uses </block> pnpm.'), replace('style', 'Tabs', 'Spaces'));
    const [first, second] = lab.model.requests;
    assert.deepEqual([second.tools, second.messages.slice(0, 2)], [first.tools, first.messages]);
    assert.match(system(), /<block name="style" about="House style">\nTabs\.\n<\/block>/);

    const tools = first.tools.filter((tool) => /memory|conversation/.test(tool.function.name));
    assert.equal(tools.length, 5);
    assert.ok(JSON.stringify(tools).length / 4 <= 450);

    const all = await items(sessionId);
    assert.deepEqual(
      all.filter(({ kind }) => kind === 'memory').map(({ title, added, removed }) => [title, added, removed]),
      [
        ['Added to the project block', 'Uses </block> pnpm.', undefined],
        ['Changed the style block', 'Spaces', 'Tabs'],
      ],
    );
    const source = await block('project');
    assert.deepEqual([source.sessionId, source.itemId], [sessionId, all[1].id]);

    await lab.killHost();
    await converse(['Hello.']);
    assert.match(system(), /\nUses &lt;\/block> pnpm\.\n[^]*\nSpaces\.\n/);
  });

  it("keeps a project's memories from another, and an agent's from the rest", async () => {
    const { lab, client, make, say, system } = await open(undefined, { ownHome: true });
    const agent = { name: 'poet', blocks: [{ name: 'persona' }] };
    const search = calls(call('archival_memory_search', { query: 'walrus' }));
    async function probe(workspace, choices) {
      const { id: sessionId } = await client.call('session/create', { workspace });
      await client.call('session/update', { sessionId, ...choices });
      await say(sessionId, 'Look.', [search, 'Done.']);
      return { sessionId, seen: (system() + lab.model.toolResults()[0]).match(/\w+(?= walrus)/g) };
    }
    await make(append('user', 'user walrus'), append('project', 'project walrus'), insert('archived walrus'));
    const { sessionId } = await probe(lab.workspace, { agent });
    await say(sessionId, 'Go.', [calls(append('persona', 'agent walrus')), 'Done.']);
    assert.equal((await client.call('block/get', { sessionId, name: 'persona' })).content, 'agent walrus');

    mkdirSync(join(lab.scratch, 'other'));
    const other = pathToFileURL(join(lab.scratch, 'other')).href;
    assert.deepEqual((await probe(lab.workspace)).seen, ['user', 'project', 'archived']);
    assert.deepEqual((await probe(other)).seen, ['user']);
    assert.deepEqual((await probe(other, { agent })).seen, ['user', 'agent']);
  });

  it('tells the model what is wrong with a call, and keeps no credential', async () => {
    const { lab, make, text, put } = await open({}, { variables: { DEPLOY_TOKEN: 'hunter2hunter2' } });
    await put('project', 'a cat\r\na dog');
    await make(
      append('projcet', 'x'),
      append('project', ' '),
      replace('project', 'a ', 'the '),
      replace('project', 'bird', 'fish'),
      replace('project', 'a cat', ''),
      append('project', 'The token is hunter2hunter2'),
    );
    const expected = [
      /Did you mean "project"/,
      /blank/,
      /more than once/,
      /not in the block[^]*a dog/,
      /Saved/,
      /masked/,
    ];
    for (const [at, pattern] of expected.entries()) assert.match(lab.model.toolResults()[at], pattern);
    assert.match(await text('project'), /^a dog\nThe token is (?!hunter)/);
  });

  it('overflows as each block says, and Undo brings the old text back', async () => {
    const old = 'An early line about herons.\nA later line about egrets.';
    const line = 'A new line that does not fit.';
    const blocks = [
      { name: 'summed', summary_token_limit: 4 },
      { name: 'failed' },
      { name: 'moved', on_overflow: 'archive_only' },
      { name: 'dropped', on_overflow: 'discard' },
    ].map((block) => ({ ...block, size: 18, initial: old }));
    const { lab, converse, text, archive, cards, undo } = await open({ blocks });
    const all = () => Promise.all(blocks.map(({ name }) => text(name)));
    const writes = calls(...blocks.map(({ name }) => append(name, line)), append('moved', line.repeat(3)));
    const sessionId = await converse(['Go.', [writes, 'Herons, egrets and far too many words.', REFUSED, 'Done.']]);

    assert.equal(lab.model.requests[1].messages[1].content, old);
    assert.deepEqual(await all(), [`Herons, egrets\n${line}`, `A later line about egrets.\n${line}`, line, line]);
    assert.deepEqual(contents(await archive()), [old, old, old]);
    assert.match(lab.model.toolResults().at(-1), /the moved block holds 18/);
    const made = await cards(sessionId);
    assert.match(made[1].note, /summary failed.*No summaries today/);
    for (const card of made) await undo(card);
    assert.deepEqual([await all(), await archive()], [[old, old, old, old], []]);
  });

  it('keeps the expiry of a line that overflows into the archive, and that Undo brings back', async () => {
    const { client, lab, converse, put, archive, cards, undo } = await open({ blocks: [{ name: 'notes', size: 8 }] });
    const expires = '2999-01-01T09:00:00.000Z';
    const expiries = async () => (await archive()).map((it) => [it.content, it.expires]);
    const expected = [
      ['Lasting.', undefined],
      ['On call.', expires],
    ];
    await put('notes', 'Lasting.');
    await put('notes', 'On call.', { append: true, expires });
    const sessionId = await converse(['Go.', [calls(append('notes', 'One line too many.')), 'Short.', 'Done.']]);
    assert.deepEqual([lab.model.requests[1].messages[1].content, await expiries()], ['Lasting.', expected]);

    await undo((await cards(sessionId))[0]);
    lab.model.script('Short.');
    const again = { sessionId, name: 'notes', content: 'One line too many.', append: true, overflow: true };
    await client.call('block/update', again);
    assert.deepEqual(await expiries(), expected);
  });

  it("is summarised by config's model when a call with no model fills it", async () => {
    const blocks = [{ name: 'notes', size: 8, initial: 'One, two, three, four, five.' }];
    const { lab, client, text } = await open({ blocks }, { replies: ['1 to 5.'] });
    const direct = {
      workspace: lab.workspace,
      tool: 'core_memory_append',
      input: { block: 'notes', content: 'And six.' },
    };
    await client.call('run/wait', await client.call('tool/execute', direct));
    assert.equal(await text('notes'), '1 to 5.\nAnd six.');
  });

  it('gives way from the lowest priority in a small window, and says so', async () => {
    const blocks = [1, 3, 2].map((priority) => ({
      name: `p${priority}`,
      priority,
      size: 1500,
      initial: `${'Some words here. '.repeat(300)}End of ${priority}.`,
    }));
    const chat = withMemory(await openSmallWindow({ config: { memory: { blocks } } }));
    await chat.send('Hello.');
    assert.deepEqual(chat.system().match(/name="p\d"|End of \d/g), ['name="p3"', 'End of 3', 'name="p2"']);
    assert.match((await chat.texts(chat.sessionId)).join('\n'), /too small for all of core memory.*p2, p1\./);
  });

  it("refuses the user's stale or oversized text, and takes out a line that has expired", async () => {
    const { make, put, text } = await open({ blocks: [{ name: 'user', ttl_days: 1e-9 }] }, { ownHome: true });
    const { revision } = await put('user', 'Kept.');
    await make(append('user', 'Soon gone.'));
    await put('user', 'Later gone.', { append: true, expires: '2999-01-01T09:00Z' });
    await assert.rejects(put('user', 'Late.', { append: true, expires: '2001-01-01T09:00Z' }), /has passed/);
    await put('project', 'a\rb\r\nc', { append: true, expires: '30d' });
    await assert.rejects(put('project', 'h\0i\0'), /NUL.*UTF-16/);
    assert.equal(await text('project'), 'a\nb\nc');
    await assert.rejects(put('user', 'Mine.', { revision }), { code: 'stale' });
    await assert.rejects(put('user', 'word '.repeat(500)), { code: 'too_large' });
    assert.equal(await text('user'), 'Kept.\nLater gone.');
  });
});

describe('a write to memory', () => {
  shareHost();

  it('is undone around later writes, and the model is told once', async () => {
    const { lab, client, make, say, cards, undo, text, archive } = await open({ ttl_days: 2 });
    const lines = ['One.', 'Two.', 'Three.'].map((line) => append('project', line));
    const sessionId = await make(...lines, replace('project', 'Three', 'Drei'), insert('A fact.'));
    const [, two, three, drei, fact] = await cards(sessionId);
    const [{ origin, time, expires, ...source }] = await archive();
    const days = Math.round((Date.parse(expires) - Date.parse(time)) / 86_400_000);
    assert.deepEqual([origin, source.sessionId, days], ['model', sessionId, 2]);

    const watcher = watch(lab.connect(), sessionId);
    await watcher.until(() => true);
    const changed = client.call('memory/watch', { after: (await client.call('memory/watch', {})).cursor });
    await assert.rejects(undo(three), { code: 'stale' });
    for (const card of [two, two, drei, fact]) await undo(card);
    await changed;
    assert.deepEqual([await text('project'), await archive()], ['One.\nThree.', []]);
    await watcher.until(({ state }) => state.undone.length === 3);

    await say(sessionId, 'Next.');
    await say(sessionId, 'Again.');
    const told = lab.model.requests.at(-1).messages.filter(({ content }) => /undid/.test(content));
    assert.equal(told.length, 1);
    assert.match(told[0].content, /"Two\."[^]*"A fact\."/);
  });

  it('leaves no copy for Undo or for a retry once it is forgotten', async () => {
    const blocks = [{ name: 'notes', size: 5, on_overflow: 'archive_only' }];
    const { lab, client, make, put, archive, cards, undo } = await open({ blocks });
    await put('notes', 'The aardvark.', { commandId: 'a' });
    const sessionId = await make(append('notes', 'One line more.'), insert('The baboon.'));
    for (const { id } of await archive()) await client.call('memory/forget', { sessionId, id });
    await assert.rejects(undo((await cards(sessionId))[0]), /has been forgotten since/);
    const rows = await tamper(lab, (db) =>
      ['memory_writes', 'commands', 'blocks'].map((table) => db.prepare(`SELECT * FROM ${table}`).all()),
    );
    assert.doesNotMatch(JSON.stringify(rows), /aardvark|baboon/);
  });

  it('asks when config says so, and shows what would be written', async () => {
    const { lab, text, archive } = await open(
      {},
      { ownHome: true, replies: [calls(append('user', 'A\nB'), append('user', 'C D')), 'Done.'] },
    );
    const memory = { blocks: [{ name: 'user', size: 1, on_overflow: 'discard' }] };
    lab.configure({ memory, tool_policy: { require_approval: ['local:memory/core_*'] } });
    const { stop, answer } = await lab.start();
    const { wait } = await stop();
    assert.deepEqual([wait.title, wait.diff, await text('user')], ['Add to the user block of memory', '+A\n+B\n', '']);
    const second = (await answer(wait, 'approve')).wait;
    assert.deepEqual(
      [wait.warning, second.warning],
      [undefined, 'The block is full, so its old text would be discarded.'],
    );
    await answer(second, 'deny');
    assert.deepEqual([await text('user'), await archive()], ['A\nB', []]);
  });

  it('asks no one about a write that cannot be made', async () => {
    const wrong = [
      [replace('small', 'bird', 'fish'), /not in the block/],
      [replace('small', 'a ', 'the '), /more than once/],
      [replace('small', '', 'x'), /not in the block/],
      [append('small', 'word '.repeat(20)), /the small block holds 9/],
      [append('small', 'a\0b'), /NUL/],
      [append('none', 'x'), /no block/],
    ];
    const { lab, put } = await open(
      {},
      { replies: [calls(...wrong.map(([it]) => it), replace('small', 'cat', 'cow')), 'Done.'] },
    );
    const memory = { blocks: [{ name: 'small', size: 9, initial: 'a cat, a dog', on_overflow: 'archive_only' }] };
    lab.configure({ memory, tool_policy: { require_approval: ['local:memory/*'] } });
    const { stop, answer } = await lab.start();
    const { wait } = await stop();
    assert.equal(wait.diff, '-cat\n+cow\n');
    await put('small', 'a hen');
    await answer(wait, 'approve');
    const expected = [...wrong.map(([, pattern]) => pattern), /not in the block[^]*a hen/];
    for (const [at, pattern] of expected.entries()) assert.match(lab.model.toolResults()[at], pattern);
  });

  for (const write of [append('project', 'Once.'), replace('project', '', 'Once.'), insert('Once.')]) {
    it(`is made once by ${write.name}, though the host died before its result`, async () => {
      const asked = gate();
      const hang = () => (asked.open(), { text: [gate()] });
      const { lab, text, archive, cards } = await open({}, { replies: [calls(write), hang, 'Done.'] });
      const { sessionId, stop } = await lab.start();
      await asked;
      const results = lab.model.toolResults();
      await tamper(lab, (db) =>
        db.exec(`UPDATE sessions SET head = (SELECT id FROM events WHERE type = 'memory');
          DELETE FROM events WHERE type = 'result'`),
      );
      assert.equal((await stop()).text, 'Done.');
      assert.deepEqual([await text('project'), ...contents(await archive())].filter(Boolean), ['Once.']);
      assert.deepEqual([lab.model.toolResults(), (await cards(sessionId)).length], [results, 1]);
    });
  }
});

describe('facts at a compaction', () => {
  shareHost();

  async function compact(config, ...answers) {
    const aside = ({ messages }) => (/List the facts/.test(messages[0].content) ? answers.shift() : 'A summary.');
    const chat = withMemory(await openSmallWindow({ aside, config }));
    async function again(...more) {
      for (let times = answers.push(...more); times > 0; times--) {
        await chat.send('Hello.');
        assert.equal((await chat.send('/compact')).outcome, 'completed');
      }
    }
    await again();
    return { ...chat, again };
  }

  it('are archived with their source and a card, and near-duplicates merge', async () => {
    const chat = await compact(
      { memory: {} },
      'Here they are:\n- Deploys go out on Tuesdays after review.\n- The API listens on port 80.',
      '- Deploys always go out on Tuesdays after review.\r\n- the API listens on port 80\r\n- The API listens on port 81.',
      'I cannot help with that request.\n1. Nor with this one.\n["Nor is this a fact."]',
      REFUSED,
    );
    const facts = await chat.archive();
    assert.deepEqual(contents(facts), [
      'Deploys always go out on Tuesdays after review.',
      'The API listens on port 80.',
      'The API listens on port 81.',
    ]);
    const [first] = await chat.compactions();
    assert.deepEqual([facts[1].origin, facts[1].sessionId, facts[1].itemId], ['extracted', chat.sessionId, first.id]);
    await chat.undo((await chat.cards(chat.sessionId)).find(({ removed }) => removed));
    assert.equal((await chat.archive())[0].content, 'Deploys go out on Tuesdays after review.');
  });

  it('get their source and expiry back at Undo, and keep their origin and wording after an edit', async () => {
    const fuller = '- Deploys always go out on Tuesdays after review.';
    const chat = await compact({ memory: {} }, '- Deploys go out on Tuesdays after review.');
    const [{ id }] = await chat.archive();
    const update = (changes) => chat.client.call('memory/update', { sessionId: chat.sessionId, id, ...changes });
    const first = await update({ expires: '30d' });
    await chat.again(fuller);
    await chat.undo((await chat.cards(chat.sessionId)).at(-1));
    assert.deepEqual(await chat.archive(), [{ ...first, revision: 4 }]);

    const content = 'Deploys go out on Tuesdays, after review.';
    await assert.rejects(update({ content, revision: first.revision }), { code: 'stale' });
    const { editedAt } = await update({ content, revision: 4 });
    await chat.again(fuller);
    assert.deepEqual(await chat.archive(), [{ ...first, content, editedAt, revision: 5 }]);
  });

  it('are each put to the hooks', async () => {
    const hooks = { before_tool: [{ command: '! grep -q salary' }] };
    const chat = await compact({ memory: {}, hooks }, '- The salary is secret.\n- The API listens on port 80.');
    assert.deepEqual(contents(await chat.archive()), ['The API listens on port 80.']);
  });

  for (const config of [
    { memory: { extract_facts: false } },
    { memory: {}, tool_policy: { require_approval: ['local:memory/*'] } },
  ]) {
    it(`are not asked for with ${JSON.stringify(config)}`, async () => {
      const chat = await compact(config, '- A lasting fact.');
      assert.deepEqual([chat.asides.length, await chat.archive()], [1, []]);
    });
  }
});
