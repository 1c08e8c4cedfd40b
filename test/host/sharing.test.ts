import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import fc from 'fast-check';
import { MAX_EXPORT_BYTES } from '../../protocol/export-size.ts';
import { shareHost } from '../support/lab.ts';
import { tamper } from '../support/ledger.ts';
import { call, calls, edit, read, shell, write } from '../support/model-server.ts';
import { IMAGES, pdf } from '../support/samples.ts';
import { writeFiles } from '../support/scratch.ts';
import { openSharing, upload, withoutId } from '../support/sharing.ts';

const FORMATS = ['json', 'md', 'html'];
const YES = { approveAll: true };

function changed(text, change) {
  const document = JSON.parse(text);
  change(document);
  return JSON.stringify(document);
}

describe('an export', () => {
  shareHost();

  it("holds a fork's whole past, and imports as a session that can be found and continued", async () => {
    const { lab, client, converse, fork, say, items, exported, imported, search, elsewhere } = await openSharing({
      files: { 'a.txt': 'one\r\n' },
    });
    const attachments = [upload('p.png', IMAGES.png), upload('b.pdf', pdf(['Hello']))];
    const first = ['Mend the zeppelin.', [calls(edit('a.txt', 'one', 'two')), 'Mended.'], { ...YES, attachments }];
    const id = await fork(await converse(first));
    await say(id, 'Long. '.repeat(10_000));
    const text = await exported(id);
    const copy = await imported(text, { commandId: 'once' });
    assert.equal((await imported(text, { commandId: 'once' })).id, copy.id);
    assert.equal(withoutId(await exported(copy.id)), withoutId(text));

    const [old, now] = [await items(id), await items(copy.id)];
    assert.deepEqual(
      now.map((item) => item.text),
      old.map((item) => item.text),
    );
    assert.ok(now.every((item) => !old.some(({ id: other, runId }) => other === item.id || runId === item.runId)));
    assert.equal(now[1].change.uri, pathToFileURL(join(elsewhere, 'a.txt')).href);
    assert.equal((await search('zeppelin', { workspace: copy.workspace }))[0].id, copy.id);
    assert.equal(copy.updatedAt, copy.createdAt);

    await client.call('session/delete', { sessionId: id });
    assert.equal((await say(copy.id, 'More.', 'Yes.')).text, 'Yes.');
    const [before, after] = lab.model.requests.slice(-2).map(({ messages }) => messages.slice(1));
    assert.deepEqual(after.slice(0, before.length), before);
  });

  it('is the same after an import, whatever the session did', async () => {
    const { client, converse, fork, say, items, exported, imported } = await openSharing();
    const words = fc.oneof(fc.string({ unit: 'binary' }), fc.constant(`TOKEN=abcdefgh sk-${'a1'.repeat(40)}`));
    const steps = {
      talk: (id, text) => say(id, `P ${text}`, [{ reasoning: text, text: `R ${text}` }], { system: text }),
      attach: (id, text) => say(id, 'See.', 'Seen.', { attachments: [upload('f.txt', text.replaceAll('\0', ''))] }),
      write: (id, text) => say(id, 'Write.', [calls(write('f.txt', text), read('f.txt')), 'Done.'], YES),
      command: (id) => say(id, 'Run.', [calls(shell("printf '\\377\\0' >> b.bin")), 'Done.'], YES),
      async rewind(id, text) {
        await steps.write(id, text);
        await client.call('session/rewind', { sessionId: id });
      },
      async wait(id, text) {
        const { runId } = await say(id, 'Run.', calls(shell('touch x'), write('g.txt', text)));
        await check(id);
        await client.call('run/cancel', { runId });
      },
    };
    async function check(id, options) {
      const text = await exported(id, options);
      assert.equal(withoutId(await exported((await imported(text)).id)), withoutId(text));
    }
    const step = fc.tuple(fc.constantFrom(...Object.keys(steps), 'fork'), words, fc.nat());
    const options = fc.record({ redactArgs: fc.boolean(), stripSystem: fc.boolean() });
    const property = fc.asyncProperty(fc.array(step, { maxLength: 5 }), options, async (list, chosen) => {
      let id = await converse();
      for (const [kind, text, at] of list) {
        if (kind === 'fork') id = await fork(id, await items(id).then((all) => all[at % all.length]?.id));
        else await steps[kind](id, text);
      }
      await check(id, chosen);
    });
    await fc.assert(property, { seed: 4, numRuns: 15, endOnFailure: true });
  });

  it('leaves out what secret files hold, and an import says that it cannot rewind them', async () => {
    const files = { '.env': 'A=hush\n', 'b.env': 'B=hush\n', 'c.env': 'C=hush\n', 'own.cfg': 'hush\nx\n' };
    const { lab, client, converse, exported, imported, elsewhere } = await openSharing({ files });
    lab.configure({ files: { secrets: ['own.cfg'] } });
    const replies = [
      calls(read('.env'), call('delete_file', { path: '.env' })),
      calls(shell('echo X >> b.env; mv c.env c.txt; echo plain > a.txt')),
      calls(edit('own.cfg', 'x', 'y')),
      calls(shell('echo more >> c.txt')),
      'Done.',
    ];
    const id = await converse(['Go.', replies, YES]);
    const text = await exported(id);
    await client.call('session/rewind', { sessionId: id, what: 'files' });
    assert.equal(lab.read('.env'), 'A=hush\n');
    for (const format of FORMATS) assert.doesNotMatch(await exported(id, { format }), /hush/, format);

    writeFiles(elsewhere, { 'a.txt': 'plain\n', 'b.env': 'mine\n' });
    const copy = await imported(text);
    assert.equal(withoutId(await exported(copy.id)), withoutId(text));
    const { uncovered } = await client.call('session/rewind', { sessionId: copy.id });
    const named = uncovered.map((sentence) => sentence.split(' cannot be rewound')[0]);
    assert.deepEqual(named.toSorted(), ['.env', 'b.env', 'c.env', 'c.txt', 'own.cfg']);
    assert.deepEqual([readdirSync(elsewhere), readFileSync(join(elsewhere, 'b.env'), 'utf8')], [['b.env'], 'mine\n']);
  });

  it('masks keys in every format and place', async () => {
    const [named, lent, issued] = ['named-key-value', 'lent-key-value', `ghp_${'x9Y'.repeat(12)}`];
    const all = `${named} ${lent} ${issued}`;
    const providers = (url) => ({ local: { type: 'openai-compatible', base_url: url, api_key_env: 'MINE' } });
    const { lab, converse } = await openSharing({ variables: { MINE: named }, files: { 'a.txt': all } });
    lab.configure({ providers: providers(lab.model.url) });
    const attachments = [upload('k.txt', all), upload('k.pdf', pdf([named]))];
    const replies = [
      { reasoning: all, calls: [read('a.txt'), write('b.txt', `x\n${issued}`), shell('cat a.txt')] },
      all,
    ];
    // The title ends in the middle of the token.
    const sessionId = await converse([
      `${'a '.repeat(28)}${issued} ${all}`,
      replies,
      { ...YES, attachments, system: all },
    ]);
    const client = lab.connect({ environment: { variables: lab.variables, keys: { OTHER: lent } } });
    for (const format of FORMATS) {
      const { text, fileName } = await client.call('session/export', { sessionId, format });
      const decoded = [...text.matchAll(/"([\w+/]{16,}=*)"/g)].map(([, data]) => Buffer.from(data, 'base64'));
      assert.doesNotMatch([fileName, text, ...decoded].join(), /key-value|x9Y/i, format);
      assert.match(text, /\[masked] \[masked] \[masked]/);
    }
  });

  it('leaves out arguments with all that repeats them, and system prompts, when told to', async () => {
    const { lab, converse, exported, imported } = await openSharing();
    const failure = { status: 400, raw: ['{"error":{"message":"Bad: walrus text"}}'] };
    const replies = [calls(write('walrus.txt', 'walrus text')), calls(shell('cp walrus.txt walrus.bak; ls')), failure];
    const id = await converse(['Go on.', replies, { ...YES, system: 'Be a narwhal.' }]);
    assert.equal(lab.read('walrus.bak'), 'walrus text');
    for (const format of FORMATS) {
      const options = [{}, { redactArgs: true }, { stripSystem: true }];
      const texts = await Promise.all(options.map((more) => exported(id, { format, ...more })));
      const seen = texts.map((text) =>
        ['walrus', 'narwhal', 'write_file'].filter((word) => text.includes(word)).join(),
      );
      assert.deepEqual(seen, ['walrus,narwhal,write_file', 'narwhal,write_file', 'walrus,write_file'], format);
    }
    await imported(await exported(id, { redactArgs: true }));
  });

  it("keeps Markdown's shape, whatever the text", async () => {
    const { converse, exported } = await openSharing({ files: { 'a.md': '```\n' } });
    const replies = [calls(shell('cat a.md')), 'A `<b>` <img src=x> ![i](u)\n```html\n<open>'];
    const text = await exported(await converse(['Hi <b>', replies, YES], ['Thanks.']), { format: 'md' });
    assert.match(text, /^# Hi \\<b>\n\n## You\n\n```\nHi <b>\n```\n\n## Cairn\n\n\*\*`run_command`\*\* `cat a.md`\n/);
    assert.match(
      text,
      /\n````\n```\n[^]*````\n\nA `<b>` \\<img src=x> \\!\[i]\(u\)\n```html\n<open>\n```\n\n## You\n\nThanks\./,
    );
  });

  it('marks a gap where the ledger lost a blob', async () => {
    const { lab, converse, exported, imported, texts } = await openSharing();
    const id = await converse(['See.', 'Seen.', { attachments: [upload('a.txt', 'a')] }]);
    await tamper(lab, (db) => db.exec('DELETE FROM blobs'));
    assert.deepEqual(await texts((await imported(await exported(id))).id), [
      'A record here is damaged, and was left out.',
      'Seen.',
    ]);
  });

  it('can be imported at its largest, and is refused past that', async () => {
    const { client, converse, exported, imported } = await openSharing();
    const text = await exported(await converse(['Hi.']));
    const largest = text.replace('"text": "OK."', (old) =>
      old.replace('OK.', '.'.repeat(MAX_EXPORT_BYTES - text.length + 3)),
    );
    assert.equal(largest.length, MAX_EXPORT_BYTES);
    const { id } = await imported(largest);
    assert.equal((await exported(id)).length, MAX_EXPORT_BYTES);
    await client.call('session/update', { sessionId: id, title: 'A longer title' });
    await assert.rejects(exported(id), { code: 'too_large', message: /over 45 MB/ });
  }).timeout(90_000);
});

describe('an import', () => {
  shareHost();

  it('brings no permission, and runs no call that was open', async () => {
    const { lab, client, say, items, exported, imported, elsewhere } = await openSharing();
    lab.model.script(calls(shell('touch a')), calls(shell('mkdir b')));
    const session = { mode: 'accept_edits', pins: { toolModes: { 'local:files/*': 'auto' } } };
    const { sessionId, stop, answer } = await lab.start({ session }, client);
    await answer((await stop()).wait, 'always');
    const text = await exported(sessionId);
    const loosened = changed(text, (document) => {
      assert.equal(document.events.pop().status, 'skipped');
      Object.assign(document.session, {
        ...session,
        mode: 'auto',
        name: 'ci',
        folders: [{ path: '/', access: 'write' }],
      });
      Object.assign(document.events.find(({ settings }) => settings).settings, { ...YES, pins: session.pins });
    });
    for (const file of [text, loosened]) {
      const { id, mode, pins, folders, status, name } = await imported(file);
      assert.deepEqual([mode, pins, folders, status, name], ['ask', {}, [], undefined, undefined]);
      assert.equal(withoutId(await exported(id)), withoutId(text));
      assert.equal((await items(id)).at(-1).status, 'skipped');
      assert.deepEqual((await client.call('wait/list', { sessionId: id })).items, []);
      assert.equal((await say(id, 'Again.', calls(shell('touch a')))).wait.command, 'touch a');
    }
    assert.deepEqual(readdirSync(elsewhere), []);
  });

  it('reads a file as Windows saves it', async () => {
    const { converse, exported, imported } = await openSharing();
    const text = await exported(await converse(['Grüße 😀', 'OK.', { attachments: [upload('a.txt', 'é\nx\r\n')] }]));
    const marked = `\uFEFF${text.replaceAll('\n', '\r\n').replaceAll(/("time": "[^"]*)Z/g, '$1+00:00')}`;
    for (const file of [marked, Buffer.from(marked, 'utf16le'), Buffer.from(marked, 'utf16le').swap16()])
      assert.equal(withoutId(await exported((await imported(file)).id)), withoutId(text));
  });

  it('of a bad file changes nothing, and says why', async () => {
    const { lab, converse, exported, imported } = await openSharing();
    const id = await converse(['Grüße.', 'OK.', { attachments: [upload('a.txt', 'abc')] }]);
    const text = await exported(id);
    const files = [
      ['', /is empty/],
      [text.slice(0, 500), /cut short/],
      ['hello', /is not JSON/],
      ['[]', /no Cairn session/],
      [Buffer.from(text, 'latin1'), /not UTF-8 text/],
      [await exported(id, { format: 'md' }), /looks like Markdown/],
      [await exported(id, { format: 'html' }), /looks like HTML/],
      [changed(text, (it) => (it.version = 2)), /version 2.*Update Cairn/],
      [changed(text, (it) => (it.blobs = {})), /needs the blob .* missing/],
      [text.replace('"abc"', '"abd"'), /blob \w+ was altered/],
      [changed(text, (it) => (it.events[0].parent = 'e2')), /cycle/],
      [changed(text, (it) => (it.events[1].id = 'e1')), /two events have the id e1/],
      [changed(text, (it) => (it.events[2].type = 'grant')), /damaged at events\.2\.type/],
      ['['.repeat(100_000), /nested more than 100 levels/],
      [`[${'0,'.repeat(3_000_000)}0]`, /more than 3,000,000 values/],
      [Buffer.alloc(MAX_EXPORT_BYTES + 1), /over 45 MB/],
    ];
    const count = (db) =>
      ['sessions', 'events', 'blobs'].map((table) => db.prepare(`SELECT * FROM ${table}`).all().length);
    const before = await tamper(lab, count);
    for (const [file, message] of files) await assert.rejects(imported(file), { message });
    assert.deepEqual(await tamper(lab, count), before);
  });
});
