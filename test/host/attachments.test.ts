import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { rmSync, symlinkSync } from 'node:fs';
import { collectAttachments } from '../../server/src/attachments/collect.ts';
import { openWorkspace } from '../../server/src/workspace/open.ts';
import { openLab, shareHost } from '../support/lab.ts';
import { lspEditor } from '../support/lsp.ts';
import { call, calls, read } from '../support/model-server.ts';
import { IMAGES, pdf } from '../support/samples.ts';
import { scratchFolder } from '../support/scratch.ts';

const upload = (name, content) => ({ name, data: Buffer.from(content).toString('base64') });
const padded = (start, megabytes) => Buffer.concat([start, Buffer.alloc(megabytes * 2 ** 20)]);

/** Each attachment of a session, as its name, type and bytes. */
async function stored(client, sessionId) {
  const { items } = await client.call('session/subscribe', { sessionId });
  return Promise.all(
    items
      .flatMap(({ attachments = [] }) => attachments)
      .map(async ({ id, name, mediaType }) => {
        const { data } = await client.call('attachment/read', { attachmentId: id });
        return [name, mediaType, Buffer.from(data, 'base64')];
      }),
  );
}

async function send(lab, options, client = lab.connect()) {
  lab.model.script('Done.');
  const { sessionId, stop } = await lab.start(options, client);
  await stop();
  return stored(client, sessionId);
}

const texts = (files) => files.map(([name, , bytes]) => [name, bytes.toString()]);

describe('attachments', () => {
  shareHost();

  it('are stored with the session, and outlive their files and the host', async () => {
    const files = { 'src/a.txt': 'é\r\n', 'picture.txt': IMAGES.png, 'b.pdf': pdf(['Hello']), empty: '' };
    const lab = await openLab({ files, replies: ['Done.'] });
    const attachments = [
      { path: 'a.txt' },
      { path: lab.path('picture.txt') },
      upload('c.gif', IMAGES.gif),
      upload('d\n', 'GIF89a'),
    ];
    const { client, sessionId, stop } = await lab.start({ prompt: 'See @b.pdf, @empty and @src/a.txt.', attachments });
    await stop();
    for (const file of Object.keys(files)) rmSync(lab.path(file));
    await lab.killHost();
    assert.deepEqual(await stored(client, sessionId), [
      ['src/a.txt', 'text/plain', Buffer.from('é\r\n')],
      ['picture.txt', 'image/png', IMAGES.png],
      ['c.gif', 'image/gif', IMAGES.gif],
      ['d ', 'text/plain', Buffer.from('GIF89a')],
      ['b.pdf', 'application/pdf', files['b.pdf']],
      ['empty', 'text/plain', Buffer.alloc(0)],
    ]);
  });

  it('reach the model, a PDF as text when it takes none', async () => {
    const lab = await openLab({ files: { 'a.txt': 'Plain words', 'b.pdf': pdf(['Printed words']) } });
    await send(lab, { prompt: '@a.txt @b.pdf' });
    assert.match(JSON.stringify(lab.model.requests[0].messages), /Plain words.*Printed words/);
  });

  it('are decoded as the workspace does', async () => {
    const [latin, wide] = [Buffer.from('caf\xE9', 'latin1'), Buffer.from('\uFEFFcafé', 'utf16le')];
    const lab = await openLab({ files: { a: latin, b: wide }, config: { files: { encoding: 'windows-1252' } } });
    const files = await send(lab, { prompt: '@a @b', attachments: [upload('c', latin), upload('d', wide)] });
    assert.deepEqual(
      texts(files),
      ['c', 'd', 'a', 'b'].map((name) => [name, 'café']),
    );
  });

  it('hold unsaved text', async () => {
    const lab = await openLab({ files: { f: 'saved' } });
    assert.deepEqual(texts(await send(lab, { prompt: '@f' }, await lspEditor(lab, { f: 'mine' }))), [['f', 'mine']]);
  });

  it('may be secret or outside when given by path, but only with the approve scope', async () => {
    const root = scratchFolder({ 'in/.env': '1', out: '2' });
    const buffers = { get() {} };
    const workspace = openWorkspace({ root: `${root}/in`, encoding: 'utf-8', secrets: [], buffers });
    const collect = (path, mayReadAnything) =>
      collectAttachments('', [{ path }], {
        workspace,
        otherRoots: [],
        mayReadAnything,
        signal: new AbortController().signal,
      });
    for (const path of ['.env', '../out']) assert.equal((await collect(path, true)).length, 1);
    for (const path of ['.env', '../out', '../none']) await assert.rejects(collect(path, false), /approve scope/);
  });

  it('are refused with the cause, and no run starts', async () => {
    const many = Array.from({ length: 51 }, (_, index) => `many/${index}`);
    const lab = await openLab({
      files: {
        ...Object.fromEntries(many.map((path) => [path, ''])),
        'a/x.ts': '',
        'b/x.ts': '',
        'long.txt': 'x'.repeat(500_001),
        'big.png': padded(IMAGES.png, 5),
        'fair.png': padded(IMAGES.png, 4),
        'big.pdf': padded(pdf(['a']), 20),
      },
    });
    const cases = [
      ['@x.ts', /Several files are named x\.ts: a\/x\.ts, b\/x\.ts\./],
      [[{ path: 'x.ts' }], /a\/x\.ts, b\/x\.ts/],
      [[{ path: 'lung.txt' }], /does not exist\. Did you mean long\.txt/],
      ['@long.txt', /over 500000 characters/],
      ['@big.png', /over 5 MB/],
      ['@big.pdf', /over 20 MB/],
      [many.map((path) => `@${path}`).join(' '), /51 files/],
      [Array(8).fill(upload('p', lab.read('fair.png', null))), /over 30 MB together/],
      [[{ name: 'u', data: 'data:text/plain;base64,YQ==' }], /not base64/],
      [[upload('u', 'PK\x03\x04\0')], /u is a binary file/],
      [[upload('u', Buffer.of(0xe9))], /not valid utf-8.*files\.encoding/],
      [[upload('u', pdf(['a']).subarray(0, 60))], /damaged PDF/],
      [[upload('u', pdf(['a'], { isLocked: true }))], /needs a password/],
    ];
    const client = lab.connect();
    for (const [input, message] of cases) {
      const options = typeof input === 'string' ? { prompt: input } : { attachments: input };
      await assert.rejects(lab.start(options, client), { code: 'invalid_params', message });
    }
    assert.deepEqual(lab.model.requests, []);
  });
});

describe('@path', () => {
  shareHost();

  const FILES = [
    'a.txt',
    'a b.txt',
    'src/deep/b.ts',
    'src/Makefile',
    'bin/param',
    'src/Input',
    'icon@2x.txt',
    '[id].tsx',
    'x.com',
    '.env',
    'src/id_rsa.key',
    'built/c.js',
    '../out.txt',
  ];

  const check = (sentence, cases, options) =>
    it(sentence, async () => {
      const lab = await openLab({
        ...options,
        files: { ...Object.fromEntries(FILES.map((path) => [path, 'x'])), '.gitignore': 'built' },
      });
      symlinkSync('.env', lab.path('to-secret'));
      symlinkSync('../out.txt', lab.path('to-outside'));
      const client = lab.connect();
      for (const [prompt, ...names] of cases) {
        const found = (await send(lab, { prompt }, client)).map(([name]) => name);
        assert.deepEqual(found, names, prompt.slice(0, 100));
      }
    });

  check('attaches a path, or a unique basename', [
    ['@b.ts and @./a.txt and @src/deep/b.ts', 'src/deep/b.ts', 'a.txt'],
    ['Read @"a b.txt", @Makefile, @built/c.js', 'a b.txt', 'src/Makefile', 'built/c.js'],
    ['@icon@2x.txt,@[id].tsx', 'icon@2x.txt', '[id].tsx'],
  ]);

  check('attaches a folder that ends in a slash, and a range of lines', [
    [
      '@src/, @src/deep/. @a.txt:1-9 @"a b.txt":1-1 @b.ts#L1-L1, @../',
      'src/',
      'src/deep/',
      'a.txt:1',
      'a b.txt:1',
      'src/deep/b.ts:1',
    ],
  ]);

  it('attaches the uncommitted changes as @diff, without secrets, also before the first commit', async () => {
    const lab = await openLab({ files: { 'a.txt': 'one\n', '.env': 'KEY=one\n' } });
    await assert.rejects(lab.start({ prompt: '@diff' }), /needs a git repository/);
    const git = (...args) =>
      execFileSync('git', ['-c', 'user.name=a', '-c', 'user.email=a@b', ...args], {
        cwd: lab.folder,
        env: lab.variables,
        stdio: 'ignore',
      });
    const diff = async () => texts(await send(lab, { prompt: 'Review @diff.' }))[0][1];
    git('init');
    git('add', '.');
    assert.match(await diff(), /^\+one$/m);
    git('commit', '-m', 'First');
    assert.equal(await diff(), 'Nothing differs from the last commit.');
    lab.write({ 'a.txt': 'two\n', '.env': 'KEY=two\n', 'né.txt': '' });
    assert.match(
      await diff(),
      /^diff --git a\/a\.txt b\/a\.txt\n(.*\n){4}-one\n\+two\n\n.*secrets:\n\.env\n\nUntracked files:\nné\.txt$/,
    );
  });

  it('names the active file without its text, and never fails or tells a secret for it', async () => {
    const lab = await openLab({ files: { 'a.txt': 'one\n', '.env': 'KEY=1\n', 'b.bin': '\0' } });
    const lines = { first: 1, last: 1 };
    const sent = async (file, prompt = 'Go.') =>
      texts(await send(lab, { prompt, attachments: [{ ...file, active: true }] }));
    assert.match((await sent({ path: 'a.txt' })).join(), /^a\.txt,\[The user has this file open/);
    assert.deepEqual(await sent({ path: 'a.txt' }, '@a.txt'), [['a.txt', 'one\n']]);
    for (const path of ['.env', 'b.bin', 'gone.txt']) assert.deepEqual(await sent({ path, lines }), [], path);
    await assert.rejects(lab.start({ prompt: '@a.txt:5-9' }), /a\.txt has no lines 5-9\. Give a range from 1 to 1/);
  });

  it('is completed from the letters of a path, among many, but for secrets and ignored files', async () => {
    const many = Array.from({ length: 3100 }, (_, at) => `many/cart-${at}.ts`);
    const paths = [...many, 'src/cart.ts', 'src/deep/ShopCart.tsx', 'src/cart.key', 'built/cart.ts'];
    const lab = await openLab({
      files: { ...Object.fromEntries(paths.map((path) => [path, ''])), '.gitignore': 'built' },
    });
    const client = lab.connect();
    const complete = async (query, limit) =>
      (await client.call('file/complete', { workspace: lab.workspace, query, limit })).paths;
    assert.deepEqual(await complete('cart', 1), ['src/cart.ts']);
    assert.deepEqual(await complete('shpcrt'), ['src/deep/ShopCart.tsx']);
    assert.deepEqual(await complete('src/'), ['src/', 'src/deep/', 'src/cart.ts']);
    assert.deepEqual(await complete('([\\*'), []);
  });

  check('leaves out the punctuation around it', [
    ['Why (@a.txt)?! See **@b.ts**...', 'a.txt', 'src/deep/b.ts'],
    ["@a.txt's end and @b.ts:12:3.", 'a.txt', 'src/deep/b.ts'],
    ['看看@a.txt，然后', 'a.txt'],
  ]);

  check('is plain text in addresses, code and names that match no file', [
    ['Mail me@x.com or josé@x.com about @types/node, @src, @c.js, @none.ts, @ and @a\0b.'],
    ['@Input() name;\n * @param name\nimport x from "@a.txt";'],
    ['`see @a.txt`\n````\n```\n@a.txt\n````\n@b.ts\n~~~\n@a.txt', 'src/deep/b.ts'],
  ]);

  check(
    'never attaches a secret, or a file outside',
    [['@.env @id_rsa.key @to-secret @../out.txt @to-outside @~/out.txt']],
    { ownHome: true },
  );

  check('copes with a huge prompt', [
    [`@a.txt ${Array.from({ length: 100_000 }, (_, index) => `@User${index}`).join(' ')}`, 'a.txt'],
    [`${' @"'.repeat(200_000)}\n@${'.'.repeat(500_000)} ${'`'.repeat(100_001)} @a.txt`, 'a.txt'],
  ]);
});

describe('read_file', () => {
  shareHost();

  async function play(files, ...list) {
    const lab = await openLab({ files, replies: [calls(...list), 'Done.'] });
    const { client, sessionId, stop } = await lab.start();
    await stop();
    return { told: lab.model.toolResults(), files: await stored(client, sessionId) };
  }

  it('gives images and PDFs as files, by their content', async () => {
    const samples = { ...IMAGES, pdf: pdf(['Hello']) };
    const { files } = await play(samples, ...Object.keys(samples).map(read));
    const typeOf = (name) => (name === 'pdf' ? 'application/pdf' : `image/${name}`);
    assert.deepEqual(
      files,
      Object.entries(samples).map(([name, bytes]) => [name, typeOf(name), bytes]),
    );
  });

  it("gives the rest of a PDF's text without the file, and says which pages have none", async () => {
    const { told, files } = await play({ f: pdf(['One', '', 'Three']) }, call('read_file', { path: 'f', offset: 2 }));
    assert.deepEqual([told, files], [['One\n[Page 2 has no text.]\n[Page 3]\nThree\n'], []]);
  });

  it('says that a PDF with no text may be a scan', async () => {
    const { told } = await play({ f: pdf(['']) }, call('read_file', { path: 'f', column: 2 }));
    assert.match(told[0], /may be a scan/);
  });
});
