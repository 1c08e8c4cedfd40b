// Cairn as npm really installs it, outside the checkout. Packages come from npm's cache, else from its registry.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { jsonLines, startProgram } from '../support/cli.ts';
import { git } from '../support/fleet.ts';
import { openLab, ROOT } from '../support/lab.ts';
import { call, calls } from '../support/model-server.ts';
import { findProgram, needs, OLD_NODE } from '../support/programs.ts';
import { temporaryFolder } from '../support/scratch.ts';

const NPM_SETTINGS = { npm_config_prefer_offline: 'true', npm_config_audit: 'false', npm_config_fund: 'false' };

async function npm(cwd, ...args) {
  const { stdout } = await promisify(execFile)('npm', args, { cwd, env: { ...process.env, ...NPM_SETTINGS } });
  return stdout.trim();
}

/** With a host that starts from the installed files. The search needs the ripgrep that came with them. */
function openProject(variables) {
  const edit = call('edit_file', { path: 'a.txt', old_text: 'one', new_text: 'two' });
  const replies = [calls(call('search', { pattern: 'one' })), calls(edit), 'Edited.'];
  return openLab({ files: { 'a.txt': 'one\n' }, replies, variables, ownRuntime: true });
}

async function checkMainJob(lab, command) {
  const asked = await startProgram(lab, [command, 'run', '--json', 'Edit it.']).done;
  assert.deepEqual([asked.status, lab.read('a.txt')], [3, 'one\n'], asked.stderr);
  const { wait } = jsonLines(asked.stdout).at(-1);
  assert.match(wait.diff, /-one\n\+two/);
  assert.match(lab.model.toolResults()[0], /a\.txt/);
  const approved = await startProgram(lab, [command, 'approve', wait.id]).done;
  assert.deepEqual([approved.status, approved.stdout, lab.read('a.txt')], [0, 'Edited.\n', 'two\n'], approved.stderr);
}

describe('Cairn, installed', function () {
  // For a git URL, npm installs every development dependency and builds.
  this.timeout(600_000);
  let folder;
  before(() => (folder = temporaryFolder()));
  after(() => rmSync(folder, { recursive: true, force: true }));

  it('from a git URL, runs a prompt whose edit is approved and lands', async () => {
    const [repository, app] = [join(folder, 'cairn.git'), join(folder, 'app')];
    git(folder, 'init', '--bare', repository);
    // The files as they are now, committed or not.
    for (const args of [
      ['add', '--all'],
      ['commit', '-m', 'Now'],
    ])
      git(ROOT, '--git-dir', repository, '--work-tree', ROOT, ...args);
    mkdirSync(app);
    // As the README says.
    await npm(app, 'pack', `git+${pathToFileURL(repository).href}`);
    await npm(app, 'install', '--global', '--prefix', app, `./${readdirSync(app)[0]}`);
    await checkMainJob(await openProject(), join(app, 'bin/cairn'));
  });

  describe('from the tarball', () => {
    const command = () => join(folder, 'global/bin/cairn');
    before(async () => {
      const tarball = await npm(ROOT, 'pack', '--ignore-scripts', '--silent', '--pack-destination', folder);
      await npm(folder, 'install', '--global', '--prefix', join(folder, 'global'), `./${tarball}`);
    });

    it('does too', async () => checkMainJob(await openProject(), command()));

    describe('on Node 20', () => {
      needs(OLD_NODE);

      it('does too, and so does the library', async () => {
        const node = findProgram(OLD_NODE);
        // npx fetches a later Node, and needs the way to this machine's cache and registry from the lab's home.
        const network = Object.entries(process.env).filter(([name]) => /_proxy$|^NODE_EXTRA_CA_CERTS$/i.test(name));
        const config = JSON.parse(await npm(folder, 'config', 'list', '--json'));
        const lab = await openProject({
          ...Object.fromEntries(network),
          ...NPM_SETTINGS,
          ...Object.fromEntries(
            ['cache', 'userconfig', 'globalconfig', 'registry'].map((key) => [`npm_config_${key}`, config[key]]),
          ),
          PATH: dirname(node) + delimiter + process.env.PATH,
        });
        await checkMainJob(lab, command());

        await lab.killHost();
        lab.model.script('Hello.');
        const script = join(folder, 'global/lib/chat.mjs');
        writeFileSync(
          script,
          "import { Agent } from 'cairn';\nconsole.log(process.version, await new Agent().chat('Hi.'));",
        );
        const { stdout, stderr } = await startProgram(lab, ['node', script]).done;
        assert.match(stdout, /^v20\.\S+ Hello\.\n$/, stderr);
      });
    });
  });
});
