import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { pathToFileURL } from 'node:url';
import { rgPath } from '@vscode/ripgrep';
import { openLab, shareHost } from '../support/lab.ts';
import { lspClient, lspEditor } from '../support/lsp.ts';
import { call, calls, shell } from '../support/model-server.ts';

const bytes = (text) => Buffer.from(text, 'latin1');
const utf16 = (text) => Buffer.from(`\uFEFF${text}`, 'utf16le').toString('latin1');
const BOM = '\xEF\xBB\xBF';
const edit = (old_text, new_text, path = 'f') => call('edit_file', { path, old_text, new_text });
const read = (more) => call('read_file', { path: 'f', ...more });

/** Plays one reply of calls, all approved, and gives what the model was told. */
async function play(lab, ...list) {
  lab.model.script(calls(...list), 'Done.');
  assert.equal((await lab.run({ approveAll: true })).outcome, 'completed');
  return lab.model.toolResults();
}

describe('changing a file', () => {
  shareHost();

  /** Files are spelled a byte to a character. With no `after`, the file must stay as it was. */
  const check = (sentence, { path = 'f', before, calls: list, after = before, told, config }) =>
    it(sentence, async () => {
      const lab = await openLab({ files: { [path]: bytes(before) }, config });
      const results = await play(lab, ...list);
      assert.deepEqual([lab.read(path, 'latin1'), fs.readdirSync(lab.folder)], [after, [path]]);
      if (told) assert.match(results.at(-1), told);
    });
  const write = (content) => call('write_file', { path: 'f', content });

  check('keeps CRLF when the model sends LF', {
    before: 'a\r\nb\r\n',
    calls: [edit('a\nb', 'a\nx\nb')],
    after: 'a\r\nx\r\nb\r\n',
  });
  check('keeps mixed endings', {
    before: 'a\r\nb\n1%\r2%\nz\n',
    calls: [edit('z', 'Z')],
    after: 'a\r\nb\n1%\r2%\nZ\n',
  });
  check('keeps one BOM', { before: `${BOM}a\n`, calls: [edit('a', 'b')], after: `${BOM}b\n` });
  check('keeps UTF-16', { before: utf16('a\r\n'), calls: [edit('a', 'é\n😀')], after: utf16('é\r\n😀\r\n') });
  check('refuses bytes that are not UTF-8', {
    before: 'a\ncaf\xE9\n',
    calls: [edit('a\n', 'b\n')],
    told: /files\.encoding/,
  });
  check('uses files.encoding', {
    config: { files: { encoding: 'windows-1252' } },
    before: 'caf\xE9 \x80\n',
    calls: [edit('€', '2 €')],
    after: 'caf\xE9 2 \x80\n',
  });
  check('keeps tabs when the model sends spaces', {
    before: 'all:\n\tone\n\ttwo\n',
    calls: [edit('    one\n    two', '    one\n    three')],
    after: 'all:\n\tone\n\tthree\n',
  });
  check('shows the nearest text', {
    before: 'a\nlet total;\n',
    calls: [edit('let totl;', '')],
    told: /line 1:\na\nlet total;/,
  });
  check('adds no final newline', { before: 'a\nb', calls: [edit('b', 'B')], after: 'a\nB' });
  check('writes dollar signs as they are', {
    before: 'L X R',
    calls: [edit('X', "$& $' $$")],
    after: "L $& $' $$ R",
  });
  check('names the lines of two matches', { before: 'x\ny\nx\n', calls: [edit('x', 'z')], told: /lines 1, 3/ });
  check('lets edits in one reply build on each other', {
    before: 'a\nb\n',
    calls: [edit('a', 'A'), edit('A\nb', 'A\nB')],
    after: 'A\nB\n',
  });
  check('never breaks a notebook', {
    path: 'n.ipynb',
    before: '{"cells": ["a"]}',
    calls: [edit('["a"]', '["print("a")"]', 'n.ipynb')],
    told: /valid JSON/,
  });
  check('keeps the BOM and endings of a file that is written whole', {
    before: `${BOM}a\r\n`,
    calls: [read(), write('\uFEFFb\nc\n')],
    after: `${BOM}b\r\nc\r\n`,
  });
  check('edits a notebook in the text that it was read as', {
    path: 'n.ipynb',
    before: '{"cells": ["print(\\"a\\")\\n"]}',
    calls: [read({ path: 'n.ipynb' }), edit('print(\\"a\\")', 'print(\\"b\\")', 'n.ipynb')],
    after: '{"cells": ["print(\\"b\\")\\n"]}',
  });
  check('will not replace a file that the run has not read', {
    before: 'a',
    calls: [write('b')],
    told: /have not read it/,
  });
  check('will not, after only an edit of it', {
    before: 'a b',
    calls: [edit('a', 'A'), write('c')],
    after: 'A b',
    told: /have not read it/,
  });
  check('will not, after a read that failed', {
    before: 'a',
    calls: [read({ offset: 9 }), write('b')],
    told: /have not read it/,
  });
  check('will not replace one that has changed since', {
    before: 'a',
    calls: [read(), shell('printf mine >> f'), write('b')],
    after: 'amine',
    told: /has changed since you read it/,
  });
  check('replaces one that only the run itself has changed', {
    before: 'a',
    calls: [read(), edit('a', 'b'), shell('true'), write('c'), shell('true'), write('d')],
    after: 'd',
  });
  check('replaces a big one after a page of it', {
    before: BOM + 'line\r\n'.repeat(100_000),
    calls: [read({ offset: 500, limit: 1 }), write('b\n')],
    after: `${BOM}b\r\n`,
  });
  check('refuses a binary', { before: 'a\0b', calls: [edit('a', 'c')], told: /binary file of 3 bytes/ });

  it('keeps symbolic links, hard links and modes', async () => {
    const lab = await openLab({ files: { linked: 'a', single: 'a' } });
    for (const file of ['linked', 'single']) {
      fs.chmodSync(lab.path(file), 0o750);
      fs.symlinkSync(file, lab.path(`to-${file}`));
    }
    fs.linkSync(lab.path('linked'), lab.path('twin'));
    await play(lab, edit('a', 'b', 'to-linked'), edit('a', 'b', 'to-single'));
    for (const file of ['linked', 'single', 'twin']) {
      assert.deepEqual([lab.read(file), fs.statSync(lab.path(file)).mode & 0o777], ['b', 0o750]);
    }
    assert.deepEqual(
      ['to-linked', 'to-single'].map((link) => fs.readlinkSync(lab.path(link))),
      ['linked', 'single'],
    );
  });

  it('writes nothing when the change is rejected', async () => {
    const lab = await openLab({ files: { f: '\uFEFFa\n' }, replies: [calls(edit('a', 'b')), 'Done.'] });
    const { ino, mtimeMs } = fs.statSync(lab.path('f'));
    const run = await lab.start();
    await run.answer((await run.stop()).wait, 'deny');
    const now = fs.statSync(lab.path('f'));
    assert.deepEqual([lab.read('f'), now.ino, now.mtimeMs], ['\uFEFFa\n', ino, mtimeMs]);
  });

  it('gives a conflict when the user changed the same line while the edit waited', async () => {
    const lab = await openLab({ files: { f: 'a\n' }, replies: [calls(edit('a', 'b')), 'Done.'] });
    const run = await lab.start();
    const { wait } = await run.stop();
    lab.write({ f: 'mine\n' });
    await run.answer(wait, 'approve');
    assert.equal(lab.read('f'), 'mine\n');
    assert.match(lab.model.toolResults()[0], /^Conflict/);
  });

  it('creates folders, and empty files', async () => {
    const lab = await openLab();
    await play(lab, call('write_file', { path: 'a/b/c', content: '' }));
    assert.equal(lab.read('a/b/c'), '');
  });

  it('refuses a read-only file, a pipe and a folder, before anyone is asked', async () => {
    const lab = await openLab({
      files: { f: 'a', 'folder/f': '' },
      replies: [calls(edit('a', 'b'), edit('a', 'b', 'pipe'), edit('a', 'b', 'folder')), 'Done.'],
    });
    fs.chmodSync(lab.path('f'), 0o444);
    execFileSync('mkfifo', [lab.path('pipe')]);
    assert.equal((await lab.run()).outcome, 'completed');
    assert.match(lab.model.toolResults().join('\n'), /read-only.*\n.*is a pipe.*\n.*is a folder/);
  });

  it('says when the workspace itself is gone, whatever the tool, and does not make it again', async () => {
    const lab = await openLab({ files: { f: 'a' } });
    const after = [
      read(),
      call('search', { pattern: 'a' }),
      call('list_files', {}),
      edit('a', 'b'),
      call('write_file', { path: 'new/g', content: 'x' }),
      call('move_file', { path: 'f', new_path: 'g' }),
      shell('ls'),
    ];
    const results = await play(lab, shell('rm -r "$PWD"'), ...after);
    assert.deepEqual(
      results.slice(1).map((result) => result.includes(`The folder ${lab.folder} no longer exists.`) || result),
      after.map(() => true),
    );
    assert.equal(fs.existsSync(lab.folder), false);
  });

  it('keeps what the user wrote while the edit waited', async () => {
    const lab = await openLab({ files: { f: 'a\r\n' }, replies: [calls(edit('a', 'b')), 'Done.'] });
    const run = await lab.start();
    const { wait } = await run.stop();
    lab.write({ f: 'a\r\nmine\r\n' });
    await run.answer(wait, 'approve');
    assert.equal(lab.read('f'), 'b\r\nmine\r\n');
  });
});

describe('reading a file', () => {
  shareHost();
  const check = (sentence, content, input, told) =>
    it(sentence, async () => {
      const [result] = await play(await openLab({ files: { f: content, 'src/main.ts': '' } }), read(input));
      if (told instanceof RegExp) assert.match(result, told);
      else assert.equal(result, told);
    });
  const LONG = Array.from({ length: 200_000 }, (_, index) => `${index + 1}\n`).join('');

  check('hides the BOM and CRs', bytes(`${BOM}a\r\nb\r\n`), {}, 'a\nb\n');
  check('decodes UTF-16', bytes(utf16('é\n')), {}, 'é\n');
  check('says that it is empty', '', {}, '[The file is empty.]');
  check('gives the first page of many lines', LONG, {}, /^1\n2\n[^]*\n2000\n\[Lines 1-2000\. .*offset 2001\.\]$/);
  check('gives the lines asked for', LONG, { offset: 150_000, limit: 2 }, /^150000\n150001\n\[.*offset 150002\.\]$/);
  check('says how long it is, past the end', 'a\nb\n', { offset: 3 }, /has 2 lines/);
  check('cuts a huge line', 'x'.repeat(4e6), {}, /^x{40000}\n\[.*offset 1 and column 40001/);
  check('continues a huge line', `${'x'.repeat(4e6)}end\nnext`, { column: 4e6 + 1 }, 'end\nnext');
  check('reads one too big to edit', `${'x'.repeat(40e6)}\nlast`, { offset: 2 }, 'last');
  check(
    'describes a binary',
    Buffer.concat([bytes('\x7FELF'), Buffer.alloc(1e6)]),
    {},
    /binary file of 1000004 bytes, starting with 7f 45 4c 46/,
  );
  check('names the setting for another encoding', bytes('caf\xE9'), {}, /not valid utf-8.*files\.encoding/);
  check('suggests a near name', '', { path: 'src/Main.js' }, /Did you mean src\/main\.ts\?/);
  check('suggests a near folder', '', { path: 'scr/main.ts' }, /Did you mean src\/main\.ts\?/);

  it('asks before following a link out of the workspace', async () => {
    const lab = await openLab({ replies: [calls(read())] });
    fs.writeFileSync(`${lab.scratch}/outside`, 'a');
    fs.symlinkSync('../outside', lab.path('f'));
    assert.equal((await lab.run()).outcome, 'approval_required');
  });
});

describe('with unsaved text', () => {
  shareHost();

  /** Plays the calls from an editor that has these buffers open. */
  async function playInEditor(files, buffers, ...list) {
    const lab = await openLab({ files, replies: [calls(...list), 'Done.'] });
    const editor = await lspEditor(lab, buffers);
    await editor.call('client/lend', { environment: { variables: lab.variables, ripgrep: rgPath } });
    assert.equal((await (await lab.start({ approveAll: true }, editor)).stop()).outcome, 'completed');
    const edited = Object.keys(buffers).flatMap((file) =>
      editor.text(file) === buffers[file] ? [] : editor.text(file),
    );
    return { lab, edited, told: lab.model.toolResults() };
  }

  it('reads and edits the buffer, and leaves the disk alone', async () => {
    const { lab, edited, told } = await playInEditor({ f: 'a\n' }, { f: 'a\nmine\n' }, read(), edit('a', 'b'));
    assert.deepEqual([told[0], edited, lab.read('f')], ['a\nmine\n', ['b\nmine\n'], 'a\n']);
  });

  it('edits the disk when a plain LSP client has the same lines', async () => {
    const lab = await openLab({ files: { f: '\uFEFFa\r\nb\n' }, replies: [calls(edit('b', 'c')), 'Done.'] });
    const client = await lspClient(lab, { workspace: { applyEdit: true } });
    const textDocument = { uri: pathToFileURL(lab.path('f')).href, languageId: '', version: 1, text: 'a\nb\n' };
    await client.connection.sendNotification('textDocument/didOpen', { textDocument });
    await (await lab.start({ approveAll: true }, client)).stop();
    assert.equal(lab.read('f'), '\uFEFFa\r\nc\n');
  });

  it('keeps the BOM out of the buffer, and on the disk', async () => {
    const { lab, edited } = await playInEditor(
      { f: '\uFEFFa\n' },
      { f: 'a\nmine\n' },
      read(),
      call('write_file', { path: 'f', content: '\uFEFFb\n' }),
    );
    assert.deepEqual([edited, lab.read('f')], [['b\n'], '\uFEFFa\n']);
  });

  it('keeps the buffers of secrets out of a search', async () => {
    const { told } = await playInEditor(
      { '.env': '', a: '' },
      { '.env': 'needle', a: 'needle' },
      call('search', { pattern: 'needle' }),
    );
    assert.deepEqual(told, ['a:1:needle']);
  });

  it('neither deletes nor moves the file', async () => {
    const moves = [call('delete_file', { path: 'f' }), call('move_file', { path: 'f', new_path: 'g' })];
    const { lab, told } = await playInEditor({ f: 'a' }, { f: 'mine' }, ...moves);
    assert.deepEqual([lab.read('f'), told.map((text) => text.includes('unsaved text'))], ['a', [true, true]]);
  });

  it('refuses a buffer that stands for bytes it could not decode', async () => {
    const { edited, told } = await playInEditor({ f: bytes('1 caf\xE9') }, { f: '1 caf\uFFFD!' }, edit('1', '2'));
    assert.deepEqual(edited, []);
    assert.match(told[0], /files\.encoding/);
  });

  it('searches the buffers, except those of ignored files', async () => {
    const files = { '.gitignore': 'ignored', a: 'needle', b: '', c: 'needle', d: 'needle', ignored: '' };
    const { told } = await playInEditor(
      files,
      { b: '\nneedle!', c: 'gone', ignored: 'needle' },
      call('search', { pattern: 'needle' }),
    );
    assert.deepEqual(told, ['a:1:needle\nb:2:needle!\nd:1:needle']);
  });
});
