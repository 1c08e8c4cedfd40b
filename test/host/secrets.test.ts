import assert from 'node:assert/strict';
import { symlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { openWorkspace } from '../../server/src/workspace/open.ts';
import { openLab, shareHost } from '../support/lab.ts';
import { call, calls, edit, read, write } from '../support/model-server.ts';
import { scratchFolder, writeFiles } from '../support/scratch.ts';

const words = (text) => text.trim().split(/\s+/);
const search = (more) => call('search', { pattern: 'KEY', ...more });

describe('which files are secret', () => {
  function check(root, secrets, secret, plain) {
    const workspace = openWorkspace({ root, encoding: 'utf-8', secrets, buffers: {} });
    const found = words(`${secret} ${plain}`).filter((path) => workspace.isSecret(workspace.locate(path)));
    assert.deepEqual(found, words(secret));
  }

  it('goes by the usual names', () =>
    check(
      scratchFolder(),
      [],
      `.env a/.env.local .ENV .env.production.local .env-prod prod.env .envrc .env~ id_rsa keys/id_ed25519_work
       example.com.key tls.pem tls.key.bak a.p12 .npmrc .netrc .git-credentials .aws/credentials .ssh/deploy
       .kube/config secrets.yaml terraform.tfstate`,
      `.env.example .env.local.sample .env.template .env.dist example.env .env.d.ts secrets.example.json id_rsa.pub
       id_rsa_test.go env.ts .environment .env/lib/site.py src/credentials.ts secrets.md key.ts monkey config`,
    ));

  it('adds files.secrets', () => {
    const root = scratchFolder();
    check(
      root,
      ['*.seed', 'vault/', '/top.txt', 'conf/*.ini', '~/cairn-test-none', `${root}/full`, 'cairn-test-*', '!x'],
      `.a/b.seed vault a/vault/b/c top.txt conf/a.ini ${homedir()}/cairn-test-none/a full /no-such/b.seed`,
      'a/top.txt a/conf/a.ini vaults seed other',
    );
  });

  it('follows links in either direction', () => {
    const root = scratchFolder({ '.env.local': '', 'conf/prod': '', 'conf/web': '', 'conf/open': '', 'app/a': '' });
    const links = {
      notes: '.env.local',
      '.env': 'conf/prod',
      'app/.env': '../conf/web',
      hop: 'app/.env',
      id_rsa: 'id_rsa',
    };
    for (const [link, target] of Object.entries(links)) symlinkSync(target, `${root}/${link}`);
    check(root, [], 'notes .env conf/prod app/.env hop', 'conf/open app/a');
  });
});

describe('a secret', () => {
  shareHost();

  const files = { '.env': 'KEY=1', '.env.example': 'KEY=', 'a/id_rsa': 'KEY', 'vault/b': 'KEY', linked: 'KEY' };
  const open = (...list) =>
    openLab({ files, config: { files: { secrets: ['vault'] } }, replies: [calls(...list), 'Done.'] });

  it('stays out of search results, whatever the glob, the folder or the approval', async () => {
    const lab = await open(search(), search({ glob: '.env' }), search({ path: 'a' }), search({ path: 'vault' }));
    symlinkSync('linked', lab.path('.env.local'));
    await lab.run({ approveAll: true });
    assert.deepEqual(lab.model.toolResults(), ['.env.example:1:KEY=', ...Array(3).fill('No matches.')]);
  });

  const check = (sentence, input, told) =>
    it(sentence, async () => {
      const lab = await open(input);
      const { stop, answer } = await lab.start();
      const { wait } = await stop();
      assert.match(wait.rule, /secrets/);
      await answer(wait, 'approve');
      assert.deepEqual(lab.model.toolResults(), [told]);
    });

  check('is searched by name once the user approves', search({ path: '.env' }), '.env:1:KEY=1');
  check('is read once the user approves', read('vault/b'), 'KEY');
});

for (const path of ['../outside', '.env']) {
  describe(`a change of ${path} that cannot be made`, () => {
    const attempts = [
      [edit(path, 'password = hunter3', ''), /nearest text.*\npassword = hunter2/],
      [edit(path, 'hunter2', 'hunter2'), /change nothing/],
      [edit(path, 's', 'z'), /occurs 2 times/],
      [write(path, 'password = hunter2'), /have not read it/],
      [call('move_file', { path: 'f', new_path: path }), /already exists/],
      [call('delete_file', { path: `${path}-x` }), /does not exist/],
    ];

    async function attempt(decision) {
      const lab = await openLab({ files: { f: '' }, replies: [...attempts.map(([one]) => calls(one)), 'Done.'] });
      writeFiles(lab.folder, { [path]: 'password = hunter2' });
      const { stop, answer } = await lab.start();
      let result = await stop();
      for (const _ of attempts) {
        assert.match(result.wait.title, /^Read /);
        result = await answer(result.wait, decision);
      }
      return lab.model.toolResults();
    }

    it('tells the model nothing when the user denies it', async () =>
      assert.deepEqual(new Set(await attempt('deny')), new Set(['The user denied this, and it was not done.'])));

    it('tells the model why once the user approves', async () => {
      const told = await attempt('approve');
      for (const [index, [, cause]] of attempts.entries()) assert.match(told[index], cause);
    });
  });
}

describe('an answer about a secret file', () => {
  shareHost();

  it('to read it never approves an edit', async () => {
    const lab = await openLab({
      files: { '.env': 'A' },
      replies: [calls(edit('.env', 'B', 'C'), edit('.env', 'A', 'B'))],
    });
    const { client, stop } = await lab.start();
    await stop();
    const [toRead, toEdit] = (await client.call('wait/list', {})).items;
    await client.call('run/pause', { runId: toEdit.runId });
    await client.call('wait/answer', { waitId: toRead.id, decision: 'approve' });
    lab.write({ '.env': 'B' });
    await client.call('run/resume', { runId: toEdit.runId });
    await stop();
    assert.deepEqual([toRead.title, lab.read('.env')], ['Read .env', 'B']);
  });

  it('is still needed, by way of a link, when another wait is answered', async () => {
    const replies = [calls(edit('app/.env', 'A', 'B'), write('../outside', ''))];
    const lab = await openLab({ files: { 'conf/web': 'A', 'app/x': '' }, replies });
    symlinkSync('../conf/web', lab.path('app/.env'));
    const { client, stop, answer } = await lab.start({ session: { mode: 'accept_edits' } });
    await stop();
    const [secret, outside] = (await client.call('wait/list', {})).items;
    assert.deepEqual([(await answer(outside, 'deny')).wait?.id, lab.read('conf/web')], [secret.id, 'A']);
  });

  it('is not asked for in Plan mode, where a miss and a match are refused alike', async () => {
    const lab = await openLab({
      files: { '.env': 'A' },
      replies: [calls(edit('.env', 'B', 'C'), edit('.env', 'A', 'B')), 'A plan.'],
    });
    await lab.run({ session: { mode: 'plan' } });
    const [miss, match] = lab.model.toolResults();
    assert.equal(miss, match);
  });
});

describe('a secret that the user types into a review', () => {
  shareHost();

  for (const decision of ['approve', 'deny']) {
    it(`does not reach the model after ${decision}`, async () => {
      const lab = await openLab({ replies: [calls(write('.env', 'KEY=yours\n')), 'Done.'] });
      const { stop, answer } = await lab.start();
      await answer((await stop()).wait, decision, { content: 'KEY=typed-in\n' });
      assert.match(lab.model.toolResults()[0], /amended/);
      assert.doesNotMatch(JSON.stringify(lab.model.requests.at(-1).messages), /typed-in/);
    });
  }
});
