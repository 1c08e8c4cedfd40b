import assert from 'node:assert/strict';
import { mkdirSync, readdirSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import fc from 'fast-check';
import { archiveOf, linesOf } from '../support/archive.ts';
import { openLab, watch } from '../support/lab.ts';
import { tamper } from '../support/ledger.ts';
import { gate } from '../support/model-server.ts';

async function open(options) {
  const lab = await openLab(options);
  const client = lab.connect();
  return { lab, client, archive: archiveOf(client, lab.workspace) };
}

describe('the archive', () => {
  it('finds identifiers, paths, accents, Chinese and Japanese, and takes any query as text', async () => {
    const cases = [
      ['Call getUserById before the cache.', 'getUserById', 'get_user_by_id', 'GETUSERBYID', 'user id'],
      ['MAX_RETRY_COUNT is 5.', 'maxRetryCount', 'retries', '"MAX_RETRY_COUNT'],
      ['Tokens are made in src/auth/jwt-signer.ts', 'src/auth/jwt-signer.ts', 'auth\\jwt-signer', 'jwtSigner'],
      ['Tests are in src/signer/auth.ts', 'src/signer/auth.ts'],
      ['Zoë works at the Café on Große Straße.', 'zoe', 'cafe\u0301', 'strasse', 'ＣＡＦＥ'],
      ['数据库迁移在每周二执行。', '数据库', '什么时候迁移？', '周二'],
      ['東京のサーバーは毎晩再起動します。', 'サーバー', 'ｻｰﾊﾞｰ', '再起動はいつですか', '東京'],
      ['배포 서버를 바꿨다', '서버가'],
      ['The engine is in C++.', 'C++', 'which is in c++?'],
      ['The tool is in C#.', 'C#'],
      ['We wrote the parser for Kubernetes.', 'write', 'kuber', 'NEAR(parser', 'text:parser*', '-parser AND'],
      ['Prefer ?? to ||', '??', '||'],
      ['Ship it 🚀', '🚀'],
    ];
    const { archive } = await open();
    await archive.store(...cases.map(([content]) => content));
    for (const [content, ...queries] of cases) {
      for (const query of queries) assert.equal((await archive.find(query))[0], content, query);
    }
    for (const query of ['zeppelin', 'what is the zeppelin?', '', ' ', '北京'])
      assert.deepEqual(await archive.find(query), [], query);

    const unit = fc.oneof(
      fc.constantFrom(...'" * ^ ( ) : - + { } \0 OR NOT a 京 ー \u0301 \ud800'.split(' '), ' '),
      fc.string({ unit: 'binary', maxLength: 1 }),
    );
    const isAnswered = async (query) => Array.isArray(await archive.find(query));
    await fc.assert(fc.asyncProperty(fc.string({ unit }), isAnswered), { seed: 1, numRuns: 200 });
  });

  it('raises the neighbour of a match, and what was stored in a period that the query names', async () => {
    const { lab, archive } = await open({ config: { memory: { retrieval_k: 2 } } });
    const [march, june] = ['2026-03-10T12:00', '2026-06-10T12:00'];
    const memories = [
      { content: 'Ana: Which broker do we use?', time: march },
      { content: 'Ben: RabbitMQ, since last year.', time: march },
      { content: 'Ben: Lunch is at noon.', time: june },
      { content: 'The freeze starts on Monday.', time: march },
      { content: 'The freeze starts on Friday.', time: june },
    ];
    await archive.store(...memories);
    assert.equal((await archive.find('Ben broker')).toSorted().at(-1), memories[1].content);
    assert.equal((await archive.find('freeze'))[0], memories[4].content);
    for (const month of ['in March', 'of 10 March 2026', '2026-03'])
      assert.equal((await archive.find(`the freeze ${month}`))[0], memories[3].content, month);
    lab.configure({});
    assert.equal((await archive.find('Ben freeze')).length, 4);
  });

  it("keeps a project's memories to it, and an agent's to that agent, when the folder is renamed too", async () => {
    const { lab, client, archive } = await open();
    const at = (name) => archiveOf(client, pathToFileURL(join(lab.scratch, name)).href);
    mkdirSync(join(lab.scratch, 'other'));
    const { id } = await archive.call('add', { content: 'port 80' });
    await archive.call('add', { content: 'port 81', agent: 'reviewer' });
    assert.deepEqual(await archive.find('port', { agent: 'writer' }), ['port 80']);
    assert.deepEqual(await archive.find('port', { agent: 'reviewer' }), ['port 81', 'port 80']);

    assert.deepEqual([await at('other').find('port'), await at('other').all()], [[], []]);
    for (const verb of ['get', 'update', 'forget']) await assert.rejects(at('other').call(verb, { id }), /no memory/);
    await at('other').store({ id, content: 'port 90' });
    assert.deepEqual(await archive.all(), ['port 80', 'port 81']);

    renameSync(lab.folder, join(lab.scratch, 'renamed'));
    assert.deepEqual(await at('renamed').find('80'), ['port 80']);
    mkdirSync(lab.folder);
    assert.deepEqual(await archive.find('port'), []);
  });

  it('leaves no trace of what was edited, forgotten or has expired', async () => {
    const { lab, archive } = await open();
    const add = (content, more) => archive.call('add', { content, ...more });
    const edited = await add('the aardvark', { commandId: 'a' });
    assert.deepEqual(await add('the aardvark', { commandId: 'a' }), edited);
    const forgotten = await add('the baboon', { commandId: 'b' });
    await add('the capybara', { expires: '2d' });
    await assert.rejects(add('late', { expires: '2001-01-01' }), /has passed/);
    assert.equal((await archive.find('aardvark baboon capybara')).length, 3);
    await archive.call('update', { id: edited.id, content: 'the dingo' });
    assert.deepEqual([await archive.find('aardvark'), await archive.find('dingo')], [[], ['the dingo']]);

    await tamper(lab, (db) => db.exec("UPDATE memories SET expires = '2001' WHERE expires IS NOT NULL"));
    assert.deepEqual(await archive.all(), ['the dingo', 'the baboon']);
    assert.deepEqual(await archive.find('capybara'), []);
    await archive.call('forget', { id: forgotten.id });
    const files = readdirSync(lab.home).filter((name) => name.startsWith('cairn.db'));
    const bytes = files.map((name) => readFileSync(join(lab.home, name), 'latin1')).join('');
    assert.deepEqual([...new Set(bytes.match(/aardvark|baboon|capybara|dingo/g))], ['dingo']);
  });

  it('imports verbatim and in order, once, or with a bad line not at all', async () => {
    const { lab, archive } = await open();
    const texts = ['\ufeff  two\r\nlines\t', 'a\0b', 'e\u0301 \u2028', 'twice', 'twice'];
    const request = { text: `${linesOf(texts).replaceAll('\n', '\r\n\r\n')}\n`, commandId: 'one' };
    const results = await Promise.all([archive.call('import', request), archive.call('import', request)]);
    assert.deepEqual([results[1], await archive.all()], [{ imported: 5, skipped: 0 }, texts]);

    for (const [line, message] of [
      ['{"content": "cut', /Line 3: It is not a whole JSON object\. Give one object a line/],
      ['["a"]', /Line 3: It starts an array/],
      ['"a"', /Line 3: It is not an object/],
      ['{"text": "a"}', /Line 3: "content" is missing/],
      ['{"content": " "}', /Line 3: A memory cannot be blank/],
      ['{"content": "\\ud800"}', /Line 3: .* surrogate/],
      ['{"content": "a", "time": "01/02/2026"}', /Line 3: The time "01\/02\/2026" is unclear\. Write it as/],
      [linesOf(['a'.repeat(1_000_001)]), /Line 3: A memory holds at most 1000000/],
    ]) {
      await assert.rejects(archive.call('import', { text: `{"content": "good"}\n\n${line}` }), message);
    }
    const latin = Buffer.from(linesOf(['café']), 'latin1').toString('base64');
    await assert.rejects(archive.call('import', { data: latin }), /not UTF-8 text\. Save it as UTF-8/);
    assert.deepEqual(await archive.all(), texts);

    // As a crash in the middle of an import leaves it.
    await tamper(lab, (db) => db.exec('INSERT INTO memory_imports VALUES (4, 9)'));
    await archive.store('later');
    assert.deepEqual([await archive.all(), await archive.find('twice')], [[...texts.slice(0, 3), 'later'], []]);
  });

  it('streams a run while 100,000 memories are imported, and while they are searched', async () => {
    const [importing, searching] = [gate(), gate()];
    const { lab, client, archive } = await open({
      replies: [{ text: ['one', importing, ' two', searching, ' three', gate()] }],
    });
    const { sessionId } = await lab.start({}, client);
    const session = watch(client, sessionId);
    const streamed = (text) => session.until(({ items }) => items.at(-1)?.text === text);
    await streamed('one');

    /** The host has the request before the model goes on, so on the main thread it would be answered first. */
    async function overtakes(request, held, text) {
      await archive.all({ limit: 1 });
      held.open();
      assert.equal(await Promise.race([request.then(() => 'answer'), streamed(text).then(() => 'text')]), 'text');
    }
    const words = 'red green blue cyan pink gold grey teal';
    const stored = archive.call('import', {
      text: linesOf(Array.from({ length: 100_000 }, (_, at) => `${words} ${at}`)),
    });
    await overtakes(stored, importing, 'one two');
    assert.deepEqual(await archive.all(), []);
    await stored;

    await archive.call('status');
    const found = archive.find(`${words} 54321`, { k: 1 });
    await overtakes(found, searching, 'one two three');
    assert.deepEqual(await found, [`${words} 54321`]);
  });
});
