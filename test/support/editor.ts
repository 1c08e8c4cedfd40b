// A real VS Code (code-server) in headless Chromium, on loopback, with a scratch profile.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, globSync, mkdirSync, mkdtempSync, readdirSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { launchProfile } from './browser.ts';
import { CLEAR, drive, keepToasts } from './editor-window.ts';
import { exited, killHost, membersOf } from './processes.ts';
import { findProgram } from './programs.ts';
import { writeFiles } from './scratch.ts';

const run = promisify(execFile);
const ROOT = resolve(import.meta.dirname, '../..');

const SETTINGS = {
  'workbench.startupEditor': 'none',
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  // A pane that slides loses a click, and without a GPU every frame is dear.
  'workbench.reduceMotion': 'on',
  // A tooltip under a resting pointer may cover the next thing to click.
  'workbench.hover.delay': 3_600_000,
  'editor.cursorBlinking': 'solid',
  'chat.disableAIFeatures': true,
  'extensions.autoCheckUpdates': false,
  'telemetry.telemetryLevel': 'off',
  'files.autoSave': 'off',
  'security.workspace.trust.enabled': false,
  'git.enabled': false,
  'remote.autoForwardPorts': false,
  'typescript.disableAutomaticTypeAcquisition': true,
  'typescript.tsserver.useSyntaxServer': 'always',
};

const BUILT_IN =
  /^(theme-(defaults|seti)|javascript|yaml|markdown-(basics|language.*)|(json|typescript).*|node_modules)$/;

/** Each window scans and registers some ninety extensions, and starts several. The tests need a handful. */
function fewBuiltIns(program, folder, git = false) {
  const all = resolve(program, '../../share/code-server/lib/vscode/extensions');
  if (!existsSync(all)) return []; // Not conda-forge's layout.
  const wanted = readdirSync(all).filter((name) => BUILT_IN.test(name) || (git && /^git(-base)?$/.test(name)));
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder);
  for (const name of wanted) symlinkSync(join(all, name), join(folder, name));
  return ['--builtin-extensions-dir', folder];
}

/** Packages what is in dist/ now. */
export async function packageExtension(vsix) {
  const options = ['--no-dependencies', '--allow-missing-repository', '--no-rewrite-relative-links', '--out', vsix];
  await run(process.execPath, [join(ROOT, 'node_modules/@vscode/vsce/vsce'), 'package', ...options], { cwd: ROOT });
  const { size } = statSync(vsix);
  if (size >= 10e6) throw new Error(`The VSIX must stay under 10 MB, and has ${size} bytes.`);
}

/**
 * Starts the editor, with the packaged extension unless `install` is false. `variables` are added to an environment
 * that holds no key of the user's. A window from `open` starts with empty browser storage.
 */
export async function startEditor({ install = true, variables = {}, extensions } = {}) {
  const profile = mkdtempSync(join(tmpdir(), 'cairn-editor-'));
  const home = variables.CAIRN_HOME ?? join(profile, 'home');
  const program = findProgram('code-server');
  // conda-forge's launcher runs the first `node` on PATH, and garbles its arguments without --extensions-dir.
  const PATH = dirname(program) + delimiter + process.env.PATH;
  // Each window starts an extension host and a file watcher, which would each compile the same code again.
  const NODE_COMPILE_CACHE = join(profile, 'compiled');
  const env = { HOME: profile, EXTENSIONS_GALLERY: '{}', NODE_COMPILE_CACHE, CAIRN_HOME: home, ...variables, PATH };
  const places = [
    '--user-data-dir',
    join(profile, 'data'),
    '--extensions-dir',
    extensions ?? join(profile, 'extensions'),
  ];
  writeFiles(profile, { 'data/User/keybindings.json': JSON.stringify([CLEAR]) });
  if (install) {
    await packageExtension(join(profile, 'cairn.vsix'));
    await run(program, [...places, '--install-extension', join(profile, 'cairn.vsix')], { env });
  }

  const options = ['--auth', 'none', '--bind-addr', '127.0.0.1:0', '--disable-telemetry', '--disable-update-check'];
  // A closed window's extension host would otherwise stay for hours.
  options.push('--reconnection-grace-time', '1');
  options.push(...fewBuiltIns(program, join(profile, 'built-in')));
  const server = spawn(program, [...places, ...options], { env, detached: true, stdio: ['ignore', 'pipe', 'ignore'] });
  const address = await new Promise((found, fail) => {
    server.stdout.on('data', (chunk) => {
      const match = /listening on (http:\S+)/.exec(String(chunk));
      if (match) found(match[1]);
    });
    server.on('exit', (code) => fail(new Error(`code-server exited with ${code}`)));
  });
  const browser = await launchProfile(join(profile, 'browser'));

  let hasGit = false;

  return {
    home,
    /** The files of the host's log, and of the extension's in the latest window. */
    logs: () =>
      [join(home, 'logs/host.log'), join(profile, 'data/logs/*/exthost*/cairn.cairn/Cairn.log')].flatMap((pattern) =>
        globSync(pattern)
          .toSorted((a, b) => statSync(a).birthtimeMs - statSync(b).birthtimeMs)
          .slice(-1),
      ),
    /** `payload` holds paths for the workbench, such as extensionDevelopmentPath. `prepare` gets the blank page. */
    async open(
      folder,
      { settings = {}, payload = {}, logLevel = 'error', prepare, viewport = { width: 1440, height: 900 } } = {},
    ) {
      writeFiles(profile, { 'data/User/settings.json': JSON.stringify({ ...SETTINGS, ...settings }) });
      // To the workbench this is a remote window, where settings of machine scope are read from the server's file alone.
      const ours = Object.entries(settings).filter(([key]) => key.startsWith('cairn.host'));
      writeFiles(profile, { 'data/Machine/settings.json': JSON.stringify(Object.fromEntries(ours)) });
      const wantsGit = settings['git.enabled'] === true;
      if (wantsGit !== hasGit) fewBuiltIns(program, join(profile, 'built-in'), (hasGit = wantsGit));
      const url = new URL(address);
      const kind = folder?.endsWith('.code-workspace') ? 'workspace' : 'folder';
      url.searchParams.set(...(folder ? [kind, folder] : ['ew', 'true']));
      const paths = Object.entries(payload).map(([key, path]) => [key, `vscode-remote://${url.host}${String(path)}`]);
      url.searchParams.set('payload', JSON.stringify([...paths, ['logLevel', logLevel]]));
      const page = await browser.newPage();
      await page.setViewportSize(viewport);
      // A spinner has every frame drawn anew.
      await page.emulateMedia({ reducedMotion: 'reduce' });
      const devtools = await browser.newCDPSession(page);
      await devtools.send('Storage.clearDataForOrigin', {
        origin: url.origin,
        storageTypes: 'indexeddb,local_storage',
      });
      await page.addInitScript(keepToasts);
      await prepare?.(page);
      await page.goto(url.href);
      await page.waitForSelector('.monaco-workbench .statusbar');
      if (kind === 'workspace') await untilFoldersShow(page);
      return drive(page);
    },
    /** Call it with no window open. */
    async emptyHome() {
      // One that lingers would start the host again.
      await Promise.all(membersOf(server.pid, '--type=extensionHost').map(exited));
      await killHost(home);
      rmSync(home, { recursive: true, force: true, maxRetries: 5 });
    },
    async close() {
      await browser.close();
      process.kill(-Number(server.pid), 'SIGKILL'); // The launcher is a shell script: end its whole group.
      await once(server, 'exit');
      await killHost(home);
      rmSync(profile, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}

/** VS Code misses the folders of a remote workspace file if it reads that too early. A reload has them from its cache. */
async function untilFoldersShow(page) {
  const shown = () => page.waitForSelector('.explorer-folders-view .monaco-list-row', { timeout: 15_000 });
  await shown().catch(() => page.reload().then(shown));
}
