import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { setTimeout as sleep } from 'node:timers/promises';
import { ConfigLayer, withDefaults } from '../../server/src/config/schema.ts';
import { routeTo } from '../../server/src/features/automations/mail-account.ts';
import { send } from '../../server/src/features/automations/smtp.ts';
import { source as feeds } from '../../server/src/features/automations/sources/feed.ts';
import { source as files } from '../../server/src/features/automations/sources/files.ts';
import { source as mails } from '../../server/src/features/automations/sources/mail.ts';
import { afterTest } from '../support/cleanup.ts';
import { openLab } from '../support/lab.ts';
import { makeCertificate, PASSWORD, startDovecot, startSmtp, USER } from '../support/mail-servers.ts';
import { calls, shell, write } from '../support/model-server.ts';
import { needs } from '../support/programs.ts';
import { scratchFolder, writeFiles } from '../support/scratch.ts';

/** Drives a source with no host. Each `run` is one life of a host, and gives the payloads that fire in it. */
function bench(source, trigger, { root, config = {}, variables = {} } = {}) {
  const [keys, saves, pauses, home] = [new Set(), new EventEmitter(), [], scratchFolder()];
  let state;
  /** `during` is called after the first save, and then the run lasts until something fires. */
  async function run(during) {
    const [fired, stop] = [[], new AbortController()];
    const { signal } = stop;
    const asleep = Promise.withResolvers();
    const watching = source.watch(trigger, {
      root,
      home,
      state,
      signal,
      config: () => withDefaults(config),
      environment: () => ({ variables: { PATH: process.env.PATH, ...variables } }),
      idle: async () => [],
      sleep(ms) {
        pauses.push(ms);
        if (ms >= 60_000) asleep.resolve();
        return sleep(ms >= 60_000 ? ms : 50, undefined, { signal });
      },
      save({ events = [], known = [], state: next }) {
        for (const key of known) keys.add(key);
        for (const { key, payload } of events) if (!keys.has(key) && keys.add(key)) fired.push(payload);
        state = JSON.parse(JSON.stringify(next));
        if (fired.length > 0) saves.emit('fired');
      },
    });
    try {
      await Promise.race([asleep.promise, watching]);
      if (during) await Promise.race([Promise.all([once(saves, 'fired'), during()]), watching]);
      return fired;
    } finally {
      stop.abort();
      await watching.catch(() => {});
    }
  }
  return { run, pauses };
}

async function until(client, check) {
  for (let after; ;) {
    ({ cursor: after } = await client.call('automation/watch', { after }));
    const found = await check();
    if (found) return found;
  }
}

/** Resolves once its source has seen what is there already. */
async function create(lab, client, trigger, more) {
  const given = { workspace: lab.workspace, name: 'Watch', task: { prompt: 'Look.' }, trigger, ...more };
  const { id } = await client.call('automation/create', given);
  const db = new DatabaseSync(join(lab.home, 'cairn.db'), { readOnly: true });
  await until(client, async () => {
    assert.equal((await client.call('automation/get', { automationId: id })).problem, undefined);
    return db.prepare('SELECT record FROM automations WHERE id = ?').get(id).record.includes('sourceState');
  }).finally(() => db.close());
}

/** The events of each occurrence, the oldest first, once that many have completed. */
const occurred = (client, count) =>
  until(client, async () => {
    const { items } = await client.call('automation/occurrences', { automationId: 'Watch' });
    return items.length >= count && items[0].status === 'completed' && items.map(({ events }) => events).toReversed();
  });

async function serveFeed() {
  const site = { body: '', status: 200, headers: {}, requests: [] };
  const server = createServer((request, response) => {
    site.requests.push(request);
    if (request.url === '/old') return response.writeHead(301, { location: '/blog/feed' }).end();
    const isSame = site.headers.etag && site.headers.etag === request.headers['if-none-match'];
    return response.writeHead(isSame ? 304 : site.status, site.headers).end(site.body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  afterTest(() => server.close().closeAllConnections());
  return Object.assign(site, { url: `http://127.0.0.1:${server.address().port}` });
}

const item = (fields) => Object.entries(fields).map(([tag, text]) => `<${tag}>${String(text)}</${tag}>`);
const rss = (...items) =>
  `<rss version="2.0"><channel><title>News</title>${items.map((it) => `<item>${item(it).join('')}</item>`).join('')}</channel></rss>`;

describe('a feed as a trigger', () => {
  it('fires each item once, whatever the feed does to it', async () => {
    const site = await serveFeed();
    const { run } = bench(feeds, { url: `${site.url}/old` });
    const [a, b] = [
      { guid: 'a', title: 'A', link: '/a' },
      { title: 'B', link: 'http://example.com/b' },
    ];
    const twin = (title) => ({ guid: 'a', title, link: `/${title}` });
    const dated = (title, day) => ({ title, pubDate: `${day} Jan 2001 00:00:00 GMT` });
    const readings = [
      [rss(a, b), []],
      [rss({ title: 'B, edited', link: 'https://example.com/b?utm_source=x' }, { ...a, link: '/moved' }), []],
      [`\uFEFF\n\n<?xml version="1.0"?>${rss(dated('C', 1), dated('D', 2), dated('D', 2))}`, ['C', 'D']],
      [rss(dated('C', 9), a, b), []],
      [rss(twin('E'), a), ['E']],
      [rss(twin('F')), ['F']],
      [rss(), []],
      [Buffer.from(`<?xml version="1.0" encoding="ISO-8859-1"?>${rss({ title: 'Café' })}`, 'latin1'), ['Café']],
      [Buffer.from(`\uFEFF${rss({ title: 'Wide' })}`, 'utf16le'), ['Wide']],
      [rss({ title: 'Q&amp;amp;A_1 on Vec&lt;T&gt;' }, { title: 'R & D&nbsp;now' }), ['R & D now', 'Q&A_1 on Vec<T>']],
      [rss({ description: 'No title' }, a), ['']],
    ];
    for (const [body, titles] of readings) {
      site.body = body;
      assert.deepEqual(
        (await run()).map(({ title }) => title),
        titles,
        String(body),
      );
    }
    site.body = `<feed xmlns="http://www.w3.org/2005/Atom"><title>Log</title><author><name>Ann</name></author><entry>
      <id>urn:1</id><title type="html">&lt;b>Big&lt;/b> news</title><updated>2027-01-02T03:04:05+01:00</updated>
      <link rel="enclosure" href="a.mp3"/><link href="posts/1"/>
      <content type="html"><![CDATA[<p>See <a href="/x">this</a> &amp; that.</p><script>no()</script>]]></content></entry></feed>`;
    assert.deepEqual(await run(), [
      {
        feed: 'Log',
        id: 'urn:1',
        title: 'Big news',
        link: `${site.url}/blog/posts/1`,
        author: 'Ann',
        published: '2027-01-02T02:04:05.000Z',
        text: `See [this](${site.url}/x) & that.`,
        truncated: false,
        enclosures: [`${site.url}/blog/a.mp3`],
      },
    ]);
    assert.deepEqual(new Set(site.requests.map(({ url }) => url)), new Set(['/old', '/blog/feed']));
  });

  it('asks only for changes, goes through the proxy, and explains a bad answer', async () => {
    const [site, other] = [await serveFeed(), await serveFeed()];
    const { run } = bench(feeds, { url: site.url });
    Object.assign(site, { body: rss({ title: 'A' }), headers: { etag: '"1"', 'last-modified': 'then' } });
    await run();
    site.body = 'never sent';
    assert.deepEqual(await run(), []);
    assert.equal(site.requests[1].headers['if-modified-since'], 'then');
    for (const [answer, message] of [
      [{ body: '<!DOCTYPE html><p>Down' }, /is a web page/],
      [{ body: '' }, /not an RSS or Atom feed/],
      [{ body: ' '.repeat(5_000_001) }, /larger than 5 MB/],
      [{ status: 404 }, /answered 404/],
      [{ status: 302, headers: { location: '/' } }, /more than 10 times/],
      [{ status: 302, headers: { location: other.url } }, /private address/],
      [{ status: 302, headers: { location: other.url.replace('http', 'ftp') } }, /not a whole http/],
    ]) {
      Object.assign(site, { status: 200, headers: {}, body: '' }, answer);
      await assert.rejects(run(), message);
    }
    assert.equal(other.requests.length, 0);

    Object.assign(other, { status: 429, headers: { 'retry-after': '120' } });
    const pauses = [];
    const watch = {
      signal: new AbortController().signal,
      config: withDefaults,
      environment: () => ({ variables: { HTTP_PROXY: other.url, NO_PROXY: 'none' } }),
      sleep: async (ms) => pauses.push(ms),
    };
    for (const expected of [[], [120_000]]) {
      await assert.rejects(feeds.watch({ url: site.url }, watch), /429, and asks for a pause of 120 s/);
      assert.deepEqual(pauses, expected);
    }
    assert.equal(other.requests[0].url, `${site.url}/`);
  });

  it('fires once across restarts of the host, which refuses a trigger that cannot work', async () => {
    const site = Object.assign(await serveFeed(), { body: rss({ title: 'Old' }) });
    const lab = await openLab({ replies: ['Read.', 'Read.'] });
    const client = lab.connect();
    for (const trigger of [
      { kind: 'feed', url: 'example.com/feed' },
      { kind: 'feed', url: site.url, every: '1s' },
      { kind: 'mail' },
      ...['../*.md', '/docs/*', 'a/../../b', '.git/HEAD', '!a', ' '].map((glob) => ({ kind: 'files', globs: [glob] })),
    ])
      await assert.rejects(client.call('automation/preview', { trigger }), { code: 'invalid_trigger' });
    await create(lab, client, { kind: 'feed', url: site.url });
    await client.close();
    await lab.killHost();
    site.body = rss({ title: 'New' }, { title: 'Old' });
    const second = lab.connect();
    await occurred(second, 1);
    await second.close();
    await lab.killHost();
    site.body = rss({ title: 'Newer' }, { title: 'New' }, { title: 'Old' });
    assert.deepEqual(await occurred(lab.connect(), 2), [['New'], ['Newer']]);
  });
});

describe('files as a trigger', () => {
  it('tells what changed in what the globs name, live and after downtime', async () => {
    const root = scratchFolder({ '.gitignore': 'dist\nout/\n*.log\n', 'a.md': 'a', 'b.md': 'b', 'same.md': 's' });
    execFileSync('git', ['init', '-q'], { cwd: root });
    const { run } = bench(files, { globs: ['**/*.md', './out/*.js', 'logs/*.log', 'inbox/', '!drafts'] }, { root });
    assert.deepEqual(await run(), []);
    const added = ['inbox/deep/scan.pdf', 'logs/x.log', 'new/c.md', 'out/x.js'];
    const unseen = [
      '.git/x.md',
      '.cache/x.md',
      'dist/x.md',
      'out/x.md',
      'new/node_modules/x.md',
      'drafts/x.md',
      'x.txt',
    ];
    writeFiles(root, {
      ...Object.fromEntries([...added, ...unseen].map((it) => [it, ''])),
      'a.md': '2',
      'same.md': 's',
    });
    rmSync(join(root, 'b.md'));
    assert.deepEqual(await run(), [{ added, changed: ['a.md'], removed: ['b.md'], count: 6 }]);
    assert.deepEqual(await run(() => writeFiles(root, { 'a.md': '3', 'x/y/z.md': '' })), [
      { added: ['x/y/z.md'], changed: ['a.md'], removed: [], count: 2 },
    ]);
    writeFiles(root, Object.fromEntries(Array.from({ length: 5000 }, (_, at) => [`${at}.md`, ''])));
    await assert.rejects(run(), /more than 5000 files/);
  });

  it('is not fired by its own changes', async () => {
    const lab = await openLab({ replies: [calls(write('own.md', 'Mine.')), 'Done.', 'Done.'] });
    const client = lab.connect();
    await create(lab, client, { kind: 'files', globs: ['*.md'] }, { approval: 'auto' });
    lab.write({ 'a.md': '', 'b.md': '' });
    await occurred(client, 1);
    assert.equal(lab.read('own.md'), 'Mine.');
    lab.write({ 'c.md': '' });
    assert.deepEqual(await occurred(client, 2), [['a.md, b.md changed'], ['c.md changed']]);
  });

  it('fires for what changes during its command, until that looks like a loop', async () => {
    const flow = "steps: [{ tool: run_command, with: { command: 'sed -i s/x/xx/ a.md' } }]";
    const lab = await openLab({
      files: { '.cairn/workflows/grow.yaml': flow },
      config: { commands: { allow: ['sed'] } },
    });
    const client = lab.connect();
    await create(lab, client, { kind: 'files', globs: ['*.md'] }, { task: { workflow: 'grow' } });
    lab.write({ 'a.md': 'x' });
    const { items } = await client.call('inbox/tail', { after: 0 });
    assert.match(items[0].text, /a.md changed during its commands 5 times in a row/);
    assert.equal(lab.read('a.md'), 'xxxxxx');
  });
});

const letter = (subject, { from = 'ann@example.com', headers = [], body = 'Hello.' } = {}) =>
  [
    `From: ${from}`,
    `To: ${USER}`,
    `Subject: ${subject}`,
    `Message-ID: <${Buffer.from(subject).toString('hex')}@x>`,
    ...headers,
    '',
    body,
  ].join('\r\n');

describe('mail', () => {
  needs('dovecot', 'openssl');

  it('fires what passes the filters once, also in a mailbox that was numbered anew, and marks nothing', async () => {
    const { owner, settings } = await startDovecot();
    const put = (...args) => owner.append('Work', letter(...args));
    const config = { mail: { imap: settings } };
    const variables = { POST: PASSWORD };
    const trigger = { mailbox: 'Work', from: '@Example.com', subject: 'BILL' };
    const { run } = bench(mails, trigger, { config, variables });
    const subjects = async (during) => (await run(during)).map(({ subject }) => subject);
    await assert.rejects(run(), /has no mailbox "Work"/);
    await owner.mailboxCreate('Work');
    await put('Old bill');
    assert.deepEqual(await run(), []);

    await put('Lunch');
    await put('Forged bill', { from: '"ann@example.com" <ann@notexample.com>' });
    await put('Re: bill', { headers: ['Auto-Submitted: auto-replied'] });
    await put('Undelivered bill', { headers: ['Content-Type: multipart/report; boundary=b'] });
    const body = `--b\nContent-Type: text/html; charset=iso-8859-1\nContent-Transfer-Encoding: quoted-printable\n
<p>Caf=E9 <b>due</b></p>\n--b\nContent-Type: application/pdf; name="bill.pdf"\n\n${`${'x'.repeat(999)}\n`.repeat(2100)}--b--`;
    const headers = [
      'Date: 2 Jan 2099 00:00:00 +0000',
      'Auto-Submitted: auto-generated',
      'Content-Type: multipart/mixed; boundary=b',
    ];
    await put('=?utf-8?Q?A_bill_=E2=82=AC?=', { from: 'Ann <ann@example.com>', headers, body });
    const [{ messageId, ...payload }, ...others] = await run();
    assert.match(messageId, /^<\w+@x>$/);
    assert.deepEqual(
      [payload, ...others],
      [
        {
          from: 'ann@example.com',
          fromName: 'Ann',
          to: [USER],
          cc: [],
          subject: 'A bill €',
          date: '2099-01-02T00:00:00.000Z',
          text: 'Café **due**',
          truncated: true,
          attachments: [{ name: 'bill.pdf', type: 'application/pdf' }],
        },
      ],
    );
    assert.deepEqual(await subjects(() => put('Live bill')), ['Live bill']);
    const { messages, unseen } = await owner.status('Work', { messages: true, unseen: true });
    assert.deepEqual([messages, unseen], [7, 7]);

    await owner.mailboxDelete('Work');
    await owner.mailboxCreate('Work');
    for (const subject of ['Old bill', 'New bill', 'Live bill']) await put(subject);
    await put('Ancient bill', { headers: ['Date: 2 Jan 2001 00:00:00 +0000'] });
    assert.deepEqual(await subjects(), ['New bill']);
    await assert.rejects(
      run(() => owner.mailboxDelete('Work').then(() => put('Bill').catch(() => {}))),
      /cannot be read/,
    );

    variables.POST = 'wrong';
    await assert.rejects(run(), /refused to sign you in/);
    delete variables.POST;
    await assert.rejects(run(), /does not have POST/);
    config.mail.imap = { ...settings, security: 'starttls', password_command: `echo ${PASSWORD}` };
    await assert.rejects(run(), /STARTTLS/);
  });

  it('mails a result over TLS, which fires nothing, and keeps the password from commands and projects', async () => {
    const certificate = makeCertificate();
    const [{ owner, settings }, smtp] = await Promise.all([startDovecot(certificate), startSmtp(certificate)]);
    const mail = { imap: { ...settings, security: 'starttls' }, smtp: smtp.settings, recipients: [USER] };
    await assert.rejects(bench(mails, {}, { config: { mail }, variables: { POST: PASSWORD } }).run(), /self.signed/);
    const lab = await openLab({
      files: { '.cairn/config.yaml': 'mail: { recipients: ["@example.org"] }' },
      config: { mail, commands: { allow: ['printenv'] } },
      variables: { POST: PASSWORD, NODE_EXTRA_CA_CERTS: certificate.cert },
      replies: ['It is paid.', 'Fine.', calls(shell('printenv')), 'Done.'],
    });
    const client = lab.connect();
    await assert.rejects(create(lab, client, { kind: 'mail' }, { mailTo: ['a@example.org'] }), {
      code: 'recipient_not_allowed',
    });
    await create(lab, client, { kind: 'mail' }, { mailTo: [USER] });
    await owner.append('INBOX', letter('First'));
    const { raw } = await smtp.next();
    assert.match(raw, /^Auto-Submitted: auto-generated\r$[^]*It is paid\./m);
    await owner.append('INBOX', raw.replace(/^Message-ID:.*\r\n/im, ''));
    await owner.append('INBOX', raw.replace(/^X-Cairn.*\r\n/im, ''));
    await owner.append('INBOX', letter('Second'));
    assert.deepEqual(await occurred(client, 2), [['ann@example.com: First'], ['ann@example.com: Second']]);

    await lab.run({ session: { mode: 'auto' } });
    assert.match(lab.model.toolResults()[0], /^NODE_EXTRA_CA_CERTS=/m);
    assert.doesNotMatch(lab.model.toolResults()[0], /^POST=/m);
    const { warnings } = await client.call('config/validate', { workspace: lab.workspace });
    assert.match(warnings.join(), /mail is left out, because only the user's config sets it/);
  });

  it('sends only to allowed addresses, with no header but its own, and tells which failures may pass', async () => {
    const smtp = await startSmtp();
    const post = (to, { password = PASSWORD, ...more } = {}) =>
      send(
        { id: 'o_1', to, subject: 'Hi\r\nBcc: x@example.org', text: 'One.\n.\nTwo.' },
        withDefaults({ mail: { smtp: { ...smtp.settings, ...more }, recipients: ['@example.com'] } }),
        { variables: { POST: password } },
        scratchFolder(),
        new AbortController().signal,
      );
    await post(['Bob@EXAMPLE.com']);
    const { raw, to } = await smtp.next();
    assert.deepEqual(to, ['Bob@example.com']);
    assert.match(raw, /^Message-ID: <cairn-result\.o_1@example\.com>\r$/m);
    assert.match(raw, /^Subject: Hi Bcc: x@example\.org\r$[^]*One\.\r\n\.\r\nTwo\./m);
    for (const [address, code, more] of [
      ['a@sub.example.com', 'recipient_not_allowed'],
      ['a@example.org, b@example.com', 'invalid_params'],
      ['a@example.org\r\nb@example.com', 'invalid_params'],
      ['a%example.org@example.com', 'invalid_params'],
      ['busy@example.com', 'mail_failed'],
      ['gone@example.com', 'config_invalid'],
      [USER, 'config_invalid', { password: 'wrong' }],
      [USER, 'config_invalid', { security: 'starttls' }],
    ])
      await assert.rejects(post([address], more), { code }, address);
    assert.deepEqual(smtp.received, []);
    await assert.rejects(post([USER, 'gone@example.com']), /refused gone@example\.com, though the others got it/);

    const far = { ...smtp.settings, host: 'mail.example.com' };
    assert.equal(routeTo('smtp', far).security, 'starttls');
    for (const wrong of [{ security: 'none' }, { password: 'x' }, { password_command: 'x' }, { user: 'me' }])
      assert.equal(ConfigLayer.safeParse({ mail: { smtp: { ...far, ...wrong } } }).success, false);
  });
});
