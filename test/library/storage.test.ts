import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readdirSync, renameSync } from 'node:fs';
import { Agent } from 'cairn';
import { openLibrary } from '../support/library.ts';
import { calls, write } from '../support/model-server.ts';

const blocks = [{ name: 'notes' }];
const texts = (items) => items.map(({ text, content }) => text ?? content);

describe('a stored agent', () => {
  it('keeps its own memory in SQLite, outlives its conversation, and is deleted with that memory', async () => {
    const lab = await openLibrary({ replies: ['Hello.'] });
    const [ada, bo] = ['ada', 'bo'].map((id) => lab.agent({ id, blocks, maxSteps: 4 }));
    await ada.chat('Hi.');
    await ada.updateMemory('notes', 'Likes tea.');
    await ada.addMemory('The kettle is blue.');
    await Promise.all([ada.save(), bo.save()]);
    assert.deepEqual([(await bo.getMemory('notes')).content, await bo.searchMemory('kettle')], ['', []]);
    assert.deepEqual(
      (await Agent.list(lab.where)).map(({ id, settings }) => ({ id, settings })),
      ['ada', 'bo'].map((id) => ({ id, settings: { blocks, maxSteps: 4 } })),
    );
    await assert.rejects(Agent.load('adda', lab.where), { code: 'not_found', message: /Did you mean "ada"/ });

    await ada.client.call('session/delete', { sessionId: await ada.getSessionId() });
    const again = await lab.keep(Agent.load('ada', lab.where));
    assert.deepEqual(
      texts([...(await again.getHistory()), await again.getMemory('notes'), ...(await again.searchMemory('kettle'))]),
      ['Likes tea.', 'The kettle is blue.'],
    );

    await again.addMemory('The kettle is old.');
    const choosy = lab.agent({ id: 'ada', memory: { retrievalK: 1 } });
    assert.deepEqual(
      [(await again.searchMemory('kettle')).length, (await choosy.searchMemory('kettle')).length],
      [2, 1],
    );

    await Agent.delete('ada', lab.where);
    const next = lab.agent({ id: 'ada', blocks });
    assert.deepEqual([(await next.getMemory('notes')).content, await next.searchMemory('kettle')], ['', []]);
    assert.equal((await Agent.list(lab.where)).length, 1);
  });

  it('follows its folder when that is renamed, and never works in another than the one asked for', async () => {
    const lab = await openLibrary({ replies: ['Hello.'] });
    await lab.agent({ id: 'ada' }).save();
    const workspace = `${lab.folder}-renamed`;
    renameSync(lab.folder, workspace);
    assert.equal(await (await lab.keep(Agent.load('ada', { ...lab.where, workspace }))).chat('Hi.'), 'Hello.');
    await assert.rejects(Agent.load('ada', { ...lab.where, workspace: lab.scratch }), /is in .*-renamed\. Leave out/);
  });

  it('loads a block that is over its size, or that only the first home defined', async () => {
    const here = await openLibrary({ config: { memory: { blocks: [{ name: 'diary', scope: 'agent' }] } } });
    const there = await openLibrary();
    await here.agent({ id: 'ada', blocks }).updateMemory('notes', 'Likes tea, but only green.');
    const agent = here.agent({ id: 'ada', blocks: [{ name: 'notes', size: 2 }] });
    await agent.updateMemory('diary', 'It rained.');
    await agent.saveFile(here.path('ada.json'));
    const loaded = await there.keep(Agent.loadFile(here.path('ada.json'), there.where));
    const { content, size } = await loaded.getMemory('notes');
    assert.deepEqual([content, size], ['Likes tea, but only green.', 2]);
    assert.equal(
      (await there.agent({ id: 'ada', blocks: [{ name: 'diary' }] }).getMemory('diary')).content,
      'It rained.',
    );
  });

  it('goes to another home as one file, and loses no newer text that it meets there', async () => {
    const [here, there] = [await openLibrary({ replies: ['Hello.'] }), await openLibrary({ replies: ['Welcome.'] })];
    const storage = { type: 'json', folder: here.path('agents') };
    const agent = here.agent({ id: '../a/b', blocks, storage, systemPrompt: 'Be brief.' });
    await agent.save();
    await agent.chat('Hi.');
    await agent.updateMemory('notes', 'Likes tea.');
    await agent.updateMemory('project', 'Not its own.');
    await agent.addMemory('The kettle is blue.');
    await agent.save();
    assert.deepEqual(readdirSync(storage.folder), ['..%2Fa%2Fb.json']);

    const load = () => there.keep(Agent.load('../a/b', { ...there.where, storage }));
    const moved = await load();
    await moved.chat('Me again.');
    assert.match(JSON.stringify(there.model.requests[0].messages), /Be brief\..*Likes tea\..*Hi\..*Hello\..*Me again/);
    assert.equal((await moved.getMemory('project')).content, '');

    await moved.updateMemory('notes', 'Sold the kettle.');
    const restored = await load();
    assert.deepEqual(texts(await restored.getHistory()), ['Hi.', 'Hello.']);
    assert.equal((await restored.getMemory('notes')).content, 'Likes tea.');
    assert.deepEqual(texts(await restored.searchMemory('kettle')).toSorted(), [
      'Sold the kettle.',
      'The kettle is blue.',
    ]);

    const saved = here.read('agents/..%2Fa%2Fb.json');
    here.write({
      'agents/package.json': '{}',
      // As a disk that ignores letter case would find it.
      'mac/..%2FA%2FB.json': saved,
      'bom.json': `\uFEFF${saved.replaceAll('\n', '\r\n')}`,
      'latin.json': Buffer.from(saved.replace('tea', 'thé'), 'latin1'),
      'half.json': saved.slice(0, 200),
      'newer.json': saved.replace('"version": 1', '"version": 2'),
    });
    const loadFile = (name) => there.keep(Agent.loadFile(here.path(name), { ...there.where, id: 'copy' }));
    assert.equal((await (await loadFile('bom.json')).getMemory('notes')).content, 'Likes tea.');
    await assert.rejects(loadFile('half.json'), /half\.json cannot be read as JSON/);
    await assert.rejects(loadFile('latin.json'), /latin\.json is not UTF-8 text/);
    await assert.rejects(loadFile('newer.json'), /A newer Cairn saved/);
    const namesake = here.agent({ id: '../A/B', storage: { type: 'json', folder: here.path('mac') } });
    await assert.rejects(namesake.save(), /holds the agent "..\/a\/b"/);
    await assert.rejects(here.agent({ id: 'package', storage }).save(), /package\.json is no saved agent/);
    assert.deepEqual(
      (await Agent.list({ storage })).map(({ id }) => id),
      ['../a/b'],
    );
    await Agent.delete('../a/b', { ...there.where, storage });
    assert.deepEqual(readdirSync(storage.folder), ['package.json']);
    assert.equal((await restored.getMemory('notes')).content, '');
  });

  it('is loaded from a file whole or not at all, and grants nothing without trust', async () => {
    const lab = await openLibrary({ replies: [calls(write('a.txt', 'a')), calls(write('a.txt', 'a')), 'Done.'] });
    const agent = lab.agent({
      blocks: [...blocks, { name: 'user', scope: 'user', onOverflow: 'discard' }],
      toolPolicy: { autoApprove: ['local:files/*'] },
      memory: { extractFacts: true, retrievalK: 3 },
    });
    await agent.updateMemory('notes', 'Likes tea.');
    await agent.addMemory('The kettle is blue.');
    await agent.saveFile(lab.path('good.json'));
    const file = JSON.parse(lab.read('good.json'));
    const bad = { name: 'late', content: 'a\0b', expiring: [] };
    lab.write({ 'bad.json': JSON.stringify({ ...file, blocks: [...file.blocks, bad] }) });
    const load = (name, more) => lab.keep(Agent.loadFile(lab.path(name), { ...lab.where, id: 'copy', ...more }));

    await assert.rejects(load('bad.json'), /bad\.json: .*NUL/);
    await assert.rejects(Agent.delete('copy', lab.where), { code: 'not_found' });
    assert.equal((await agent.client.call('session/list', {})).items.length, 1);

    const [wary, [warning]] = await Promise.all([load('good.json'), once(process, 'warning')]);
    assert.match(warning.message, /without its tool_policy\.auto_approve, memory\.extract_facts, blocks\.scope\./);
    assert.equal((await wary.getMemory('user')).onOverflow, 'summarize_and_archive');
    assert.equal((await wary.runOnce('Write.')).outcome, 'approval_required');
    assert.equal(await (await load('good.json', { trust: true })).chat('Write.'), 'Done.');
  });
});

describe('an agent with no id', () => {
  it('has a memory of its own, which it can forget, and which can be deleted though it was never saved', async () => {
    const lab = await openLibrary();
    const [agent, other] = [lab.agent({ blocks }), lab.agent({ blocks })];
    await agent.updateMemory('notes', 'Likes tea.');
    const { id } = await agent.addMemory('The kettle is blue.');
    await agent.addMemory('The kettle is old.');
    assert.deepEqual(await other.searchMemory('kettle'), []);
    await assert.rejects(other.forgetMemory(id), { code: 'not_found' });
    await agent.forgetMemory(id);
    assert.deepEqual(texts(await agent.searchMemory('kettle')), ['The kettle is old.']);
    await Agent.delete(agent.id, lab.where);
    assert.deepEqual([(await agent.getMemory('notes')).content, await agent.searchMemory('kettle')], ['', []]);
  });
});
