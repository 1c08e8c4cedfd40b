import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import iconv from 'iconv-lite';
import { editFile } from '../../server/src/tools/files/edit-file.ts';
import { readFile } from '../../server/src/tools/files/read-file.ts';
import { writeFile } from '../../server/src/tools/files/write-file.ts';
import { finishWrite, temporaryPath } from '../../server/src/workspace/disk.ts';
import { openWorkspace } from '../../server/src/workspace/open.ts';
import { scratchFolder } from '../support/scratch.ts';

const holds = (...property) => fc.assert(fc.asyncProperty(...property), { seed: 1, numRuns: 200 });
const refusal = (message) => ({ name: 'WorkspaceError', message });

function open(files = {}, encoding = 'utf-8', root = scratchFolder(files)) {
  const workspace = openWorkspace({ root, encoding, secrets: [], buffers: { get() {}, paths: () => [] } });
  const context = { workspace, knowledgeOf: () => 'current' };
  const journal = [];
  const write = (change) => workspace.write(change, (bytes) => journal.push(bytes));
  return {
    ...context,
    journal,
    write,
    path: (file) => join(root, file),
    bytes: (file) => fs.readFileSync(join(root, file)),
    call: async (tool, input) => write((await tool.prepare({ path: 'f', ...input }, context)).change),
    read: async (input) =>
      (await readFile.prepare({ path: 'f', ...input }, { workspace }).run({ signal: new AbortController().signal }))
        .text,
  };
}

describe('editing', () => {
  /** `after` is the file, or a pattern for the refusal. */
  const check = (sentence, before, [old_text, new_text, replace_all], after) =>
    it(sentence, async () => {
      const folder = open({ f: before });
      const editing = folder.call(editFile, { old_text, new_text, replace_all });
      await (after instanceof RegExp ? assert.rejects(editing, refusal(after)) : editing);
      assert.equal(folder.bytes('f').toString(), after instanceof RegExp ? before : after);
    });

  check('gives a new line the ending of its own line', 'a\nb\r\nc\n', ['b', 'b\nx'], 'a\nb\r\nx\r\nc\n');
  check('adds no second BOM', '\uFEFFx', ['x', '\uFEFFy'], '\uFEFFy');
  check(
    'shows the line nearest to a part of one',
    'a\nb\nconst result = await fetchWithRetry(url, { retries: 5, timeout: 30_000, headers, signal, redirect });\n',
    ['retries: 5, timeout: 30000', ''],
    /line 2:\nb\nconst result/,
  );
  check('does so on a last line that has none', 'a\r\nb', ['b', 'b\nx'], 'a\r\nb\r\nx');
  check('takes a whole CRLF for a leading LF', 'a\r\nb\r\nc', ['\nb', ''], 'a\r\nc');
  check('keeps mixed endings inside the match', 'a\r\nb\nc\r\nd', ['a\nb\nc\nd', 'a\nB\nc\nd'], 'a\r\nB\nc\r\nd');
  check('takes CRLF from the model for LF', 'a\nb\n', ['a\r\nb', 'a\r\nx\r\nb'], 'a\nx\nb\n');
  check('replaces all', 'aaa\r\naa\n', ['aa', 'b\nc', true], 'b\r\nca\r\nb\nc\n');
  check('counts overlapping matches', '}\n}\n}\n', ['}\n}', '}'], /2 times.*lines 1, 2/);
  check('counts matches that differ in line endings', 'a\nb\na\r\nb\n', ['a\nb', 'c'], /lines 1, 3/);
  check('prefers an exact match', '\ta\n  a\n', ['  a', '  b'], '\ta\n  b\n');
  check(
    'indents deeper lines with tabs',
    '\tif a:\n\t\tb\n',
    ['  if a:\n    b', '  if a:\n    if c:\n      b'],
    '\tif a:\n\t\tif c:\n\t\t\tb\n',
  );
  check('indents with spaces for tabs', '  a\n    b\n', ['\ta\n\t\tb', '\ta\n\t\tc'], '  a\n    c\n');
  check('restores a dropped indent', '    a\n      b\n', ['a\n  b\n', 'a\n  c\n\nd\n'], '    a\n      c\n\n    d\n');
  check('keeps new tabs under a line with no indent', 'all: \n', ['all:\n', 'all:\n\tone\n'], 'all: \n\tone\n');
  check('does not mix tabs and spaces', '\tone\n', ['    one', '    one\n      two'], /nearest text/);
  check('states its limit on matches', 'a'.repeat(100_001), ['a', 'b', true], /over 100000 times/);
  check('removes an added indent', 'a\n  b\n', ['  a\n    b', '  a\n    c'], 'a\n  c\n');
  check('keeps trailing spaces on unchanged lines', 'a  \r\nb\r\n', ['a\nb\n', 'a\nc\n'], 'a  \r\nc\r\n');
  check('adds no final newline in a loose match', 'a\nb', ['b\n', 'c\n'], 'a\nc');
  check('refuses two loose matches', '\ta\n\t\ta\n', ['  a', '  b', true], /2 times.*whitespace, at lines 1, 2/);
  check('does not guess at another structure', 'if a:\n  b\nc\n', ['if a:\n  b\n  c', 'x'], /line 1:\nif a:\n {2}b\nc/);
  check(
    'shows the nearest text',
    'a\nb\nc\nconst total = 1;\nd\n',
    ['const totl = 1', 'x'],
    /line 3:\nc\nconst total = 1;\nd$/,
  );
  check('refuses an edit that changes nothing', 'a\r\n', ['a\n', 'a\r\n'], /change nothing/);
  check('refuses an empty old_text', 'a\n', ['', 'b'], /old_text is empty/);
  check('refuses half a character', '😀\n', ['\uD83D', 'a'], /surrogate/);

  it('changes no byte outside the edit, whatever the text, endings, BOM and encoding', () => {
    const root = scratchFolder();
    const formats = [
      ['utf-8', false, '😀\uFFFD'],
      ['utf-8', true, '😀'],
      ['utf-16le', true, '😀'],
      ['utf-16be', true, '😀'],
      ['utf-16le', false, 'é'],
      ['windows-1252', false, 'é€'],
      ['shift_jis', false, '表'],
      ['gbk', false, '中'],
    ];
    const textOf = (...units) => fc.string({ unit: fc.constantFrom('a', ' ', '\t', '$&', '@', ...units) });
    const [around, inside] = [textOf('\n', '\r\n', '\r'), textOf('\n')];
    const ending = fc.constantFrom('\n', '\r\n');
    return holds(fc.constantFrom(...formats), around, inside, inside, around, ending, async (format, ...parts) => {
      const [encoding, addBOM, special] = format;
      const [head, old, fresh, tail, newline] = parts.map((part) => part.replaceAll('@', special));
      const file = (middle) =>
        iconv.encode(head + middle.replaceAll('\n', newline) + newline + tail, encoding, { addBOM });
      const folder = open({}, addBOM ? 'windows-1252' : encoding, root);
      fs.writeFileSync(folder.path('f'), file(`<${old}>`));
      await folder.call(editFile, { old_text: `<${old}>`, new_text: `(${fresh})` });
      assert.deepEqual(folder.bytes('f'), file(`(${fresh})`));
    });
  });

  it('keeps every byte of the lines that a whole new text leaves as they were', () => {
    const root = scratchFolder();
    const line = fc.record({
      text: fc.string({ unit: fc.constantFrom('a', ' ', '\t', 'é', '\rx'), maxLength: 4 }),
      ending: fc.constantFrom('\n', '\r\n'),
      isChanged: fc.boolean(),
    });
    const encodings = fc.constantFrom('utf-8', 'utf-16le', 'utf-16be', 'windows-1252');
    return holds(fc.array(line, { minLength: 1 }), encodings, fc.boolean(), async (lines, encoding, addBOM) => {
      const spell = (mark, newline) =>
        lines
          .map(({ text, ending, isChanged }, n) => n + text + (isChanged ? mark : '') + (newline ?? ending))
          .join('');
      const folder = open({}, encoding, root);
      fs.writeFileSync(folder.path('f'), iconv.encode(`${spell('')}old`, encoding, { addBOM }));
      await folder.call(writeFile, { content: `${spell('!', '\n')}new` });
      assert.deepEqual(folder.bytes('f'), iconv.encode(`${spell('!')}new`, encoding, { addBOM }));
    });
  });

  it('shows text after a failed match that works when it is sent back', () => {
    const root = scratchFolder();
    const line = fc.tuple(
      fc.constantFrom('', '\t', '  '),
      fc.stringMatching(/^[a-z]{12,30}$/),
      fc.constantFrom('\n', '\r\n'),
    );
    return holds(
      fc.array(line, { minLength: 1 }),
      fc.nat(),
      fc.integer({ min: 1, max: 4 }),
      async (parts, at, count) => {
        const lines = parts.map(([indent, word, ending], n) => `${indent}${word}(${n});${ending}`);
        const meant = lines
          .slice(at % lines.length)
          .slice(0, count)
          .join('')
          .replaceAll('\r', '')
          .trim();
        const folder = open({}, 'utf-8', root);
        fs.writeFileSync(folder.path('f'), lines.join(''));
        const { message } = await folder
          .call(editFile, { old_text: meant.replace('(', ' ('), new_text: '' })
          .catch((error) => error);
        const shown = message.slice(message.indexOf('\n') + 1);
        assert.ok(shown.includes(meant));
        assert.equal(await folder.call(editFile, { old_text: shown, new_text: 'new' }), 'saved');
      },
    );
  });
});

describe('encodings', () => {
  const check = (sentence, encoding, bytes, content, message) =>
    it(sentence, async () => {
      const folder = open({ f: Buffer.from(bytes, 'latin1') }, encoding);
      await assert.rejects(writeFile.prepare({ path: 'f', content }, folder), refusal(message));
    });

  check(
    'refuse a character that they lack',
    'windows-1252',
    'caf\xE9',
    '中',
    /cannot hold "中" \(U\+4E2D\).*files\.encoding/,
  );
  check('refuse a file that would come back in other bytes', 'shift_jis', '\x87\x90', 'a', /files\.encoding/);
  check('refuse UTF-16 that is cut short', 'utf-8', '\xFF\xFEa\0b', 'a', /not valid utf-16le/);
  check('must be known', 'klingon', 'a', 'b', /files\.encoding is "klingon"/);
});

describe('reading', () => {
  it('gives every character once, when each page is continued as it says', () => {
    const root = scratchFolder();
    const run = fc.tuple(fc.constantFrom('a', '😀', 'é\n', 'line\r\n'), fc.constantFrom(1, 3, 2001, 39_999, 70_000));
    const property = fc.asyncProperty(fc.array(run, { minLength: 1, maxLength: 4 }), async (runs) => {
      const text = runs.map(([unit, count]) => unit.repeat(count)).join('');
      const folder = open({}, 'utf-8', root);
      fs.writeFileSync(folder.path('f'), `\uFEFF${text}`);
      let seen = '';
      for (let start = {}; start;) {
        const page = await folder.read(start);
        assert.ok(page.length < 50_000 && page.isWellFormed());
        const note = /(?:\[Lines|\n\[Line) .*?with offset (\d+)(?: and column (\d+))?.*$/.exec(page);
        seen += page.slice(0, note?.index);
        start = note && { offset: Number(note[1]), column: Number(note[2] ?? 1) };
      }
      assert.ok(seen.replaceAll('\r', '') === text.replaceAll('\r', ''));
    });
    return fc.assert(property, { seed: 1, numRuns: 30 });
  });
});

describe('writing', () => {
  it('leaves a file that has changed alone', async () => {
    const folder = open({ f: 'mine' });
    for (const before of ['a', null]) {
      assert.equal(await folder.write({ place: folder.workspace.locate('f'), before, after: 'b' }), 'stale');
    }
    assert.equal(folder.bytes('f').toString(), 'mine');
  });

  it('lets only one of two writes at once through', async () => {
    const folder = open({ f: 'a' });
    const place = folder.workspace.locate('f');
    assert.deepEqual(await Promise.all(['b', 'c'].map((after) => folder.write({ place, before: 'a', after }))), [
      'saved',
      'stale',
    ]);
  });

  it('refuses a place that has become a link since it was reviewed', async () => {
    const [folder, outside] = [open(), scratchFolder()];
    const place = folder.workspace.locate('sub/f');
    fs.symlinkSync(outside, folder.path('sub'));
    await assert.rejects(folder.write({ place, before: null, after: 'a' }), refusal(/leads elsewhere/));
    assert.deepEqual(fs.readdirSync(outside), []);
  });

  it('goes through a dirty tab whose text is that of the disk, and warns no command of it', async () => {
    const root = scratchFolder({ f: 'a' });
    const buffer = { version: 1, text: 'a', isDirty: true };
    const replace = async (_path, _version, text) => (buffer.text = text) && 'unsaved';
    const buffers = { get: () => buffer, paths: () => [join(root, 'f')], replace };
    const workspace = openWorkspace({ root, encoding: 'utf-8', secrets: [], buffers });
    assert.deepEqual(workspace.unsaved(), []);
    await workspace.write({ place: workspace.locate('f'), before: 'a', after: 'b' });
    assert.deepEqual([buffer.text, fs.readFileSync(join(root, 'f'), 'utf8')], ['b', 'a']);
  });

  it('clears the temporary file that a crash left', async () => {
    const folder = open({ f: 'a' });
    fs.writeFileSync(temporaryPath(folder.path('f')), 'half');
    await folder.call(writeFile, { content: 'b' });
    assert.deepEqual([fs.readdirSync(folder.path('.')), folder.journal], [['f'], []]);
  });

  it('journals a write in place, so that it can be finished', async () => {
    const folder = open({ f: '\uFEFFlong text' });
    fs.linkSync(folder.path('f'), folder.path('twin'));
    await folder.call(writeFile, { content: 'short' });
    fs.writeFileSync(folder.path('f'), '\uFEFFshng text');
    finishWrite(folder.path('f'), ...folder.journal);
    assert.equal(folder.bytes('twin').toString(), '\uFEFFshort');
  });

  it('keeps the owner', async () => {
    const folder = open({ f: 'a' });
    // Only root can give a file away.
    const owner = process.getuid() === 0 ? [1234, 5678] : [process.getuid(), process.getgroups().at(-1)];
    fs.chownSync(folder.path('f'), ...owner);
    await folder.call(writeFile, { content: 'b' });
    const { uid, gid } = fs.statSync(folder.path('f'));
    assert.deepEqual([uid, gid], owner);
  });

  it('states its limit', () => {
    const folder = open({ f: '' });
    fs.truncateSync(folder.path('f'), 33 * 2 ** 20);
    return assert.rejects(folder.call(writeFile, { content: 'a' }), refusal(/over 32 MB/));
  });
});

describe('locating', () => {
  it('judges the real path, whether or not it exists', () => {
    const [{ workspace, path }, outside] = [open({ 'sub/f': '' }), scratchFolder()];
    fs.symlinkSync(outside, path('out'));
    fs.symlinkSync('out/new/f', path('dangling'));
    fs.symlinkSync(path('sub'), join(outside, 'back'));
    const labels = ['', '..dots', 'sub/../new/f', 'out/back/f', 'out/a/b', 'dangling', `${path('.')}-twin`]
      .map((given) => workspace.locate(given))
      .map(({ inside, label }) => [inside, label]);
    assert.deepEqual(labels, [
      [true, '.'],
      [true, '..dots'],
      [true, 'new/f'],
      [true, 'sub/f'],
      [false, `${outside}/a/b`],
      [false, `${outside}/new/f`],
      [false, `${path('.')}-twin`],
    ]);
  });

  it('explains a path that cannot be', () => {
    const { workspace, path } = open({ f: '' });
    fs.symlinkSync('loop', path('loop'));
    const causes = { loop: /form a loop/, 'f/g': /is a file/, ['n'.repeat(300)]: /too long/, 'a\0': /zero byte/ };
    for (const [given, cause] of Object.entries(causes)) assert.throws(() => workspace.locate(given), refusal(cause));
  });
});
