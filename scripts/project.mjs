// What the project's scripts share. They run on Node 20, before anything is installed.
import { spawn, spawnSync } from 'node:child_process';
import { existsSync, lstatSync, readFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = dirname(dirname(fileURLToPath(import.meta.url)));

const MODULES = join(ROOT, 'node_modules');
const WINDOWS = process.platform === 'win32';

/** What `spawn` takes, with the project's tools and its Node 22 first on PATH. */
function commandOf(program, args, { env, ...options }) {
  const PATH = [join(MODULES, '.bin'), process.env.PATH].join(delimiter);
  // Windows runs npm's launchers only through a shell.
  const quote = (word) => (WINDOWS && word.includes(' ') ? `"${word}"` : word);
  const all = { cwd: ROOT, stdio: 'inherit', shell: WINDOWS, env: { ...process.env, PATH, ...env }, ...options };
  return [quote(program), args.map(quote), all];
}

/** Runs a program to its end. Says whether it succeeded. */
export function run(program, args, options = {}) {
  const { status, error } = spawnSync(...commandOf(program, args, options));
  if (error) console.error(`Cannot run ${program}: ${error.message}`);
  return status === 0;
}

/** Runs a program beside others. Resolves with whether it succeeded, and all that it printed. */
export function runAside(program, args) {
  return new Promise((resolve) => {
    let output = '';
    const child = spawn(...commandOf(program, args, { stdio: ['ignore', 'pipe', 'pipe'] }));
    for (const stream of [child.stdout, child.stderr])
      stream.setEncoding('utf8').on('data', (text) => (output += text));
    child.on('error', (error) => resolve({ passed: false, output: `Cannot run ${program}: ${error.message}\n` }));
    child.on('close', (status) => resolve({ passed: status === 0, output }));
  });
}

function packagesIn(lockfile) {
  return existsSync(lockfile) ? JSON.parse(readFileSync(lockfile, 'utf8')).packages : {};
}

/** Installs when node_modules differs from the lockfile. A symlink is someone else's to keep current. */
export function install() {
  if (lstatSync(MODULES, { throwIfNoEntry: false })?.isSymbolicLink()) return true;
  // npm writes this record of what it installed last, so an install that was cut short has none.
  const installed = packagesIn(join(MODULES, '.package-lock.json'));
  const current = Object.entries(packagesIn(join(ROOT, 'package-lock.json'))).every(
    ([path, { version, optional }]) =>
      path === '' || (path in installed ? installed[path].version === version : optional),
  );
  if (current) return true;
  // `npm ci` first deletes node_modules, with the Node that may be running this. Windows does not allow that.
  const verb = WINDOWS && process.execPath.startsWith(MODULES) ? 'install' : 'ci';
  const args = [verb, '--include=dev', '--no-audit', '--no-fund', '--loglevel=error'];
  const { npm_execpath: npm, npm_node_execpath: node } = process.env;
  return npm && node && !node.startsWith(MODULES) ? run(node, [npm, ...args]) : run('npm', args);
}
