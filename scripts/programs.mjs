// Where the programs that some tests and `npm start` need are found.
import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';

export const INSTALL_COMMAND = 'npm run install-programs';

/** Outside the checkout, so that every clone shares one copy. */
export const EDITOR_PREFIX = join(homedir(), '.cache', 'cairn', 'editor');

/** It is found like a program, as the folder that holds it. */
export const EMBEDDING_MODEL = 'Xenova/all-MiniLM-L6-v2';
export const EMBEDDING_FOLDER = join(homedir(), '.cache', 'cairn', 'models', EMBEDDING_MODEL);

/** OpenAI's Python package. It is found like a program, as the folder to put on Python's path. */
export const PYTHON_OPENAI = 'openai==3.76.1';
export const PYTHON_OPENAI_FOLDER = join(homedir(), '.cache', 'cairn', 'python', PYTHON_OPENAI.replace('==', '-'));

/** The oldest Node that the installed command supports, by the name of its npm package. */
export const OLD_NODE = 'node@20';
export const OLD_NODE_PREFIX = join(homedir(), '.cache', 'cairn', 'node-20');

/** Chromium without its windows, on which a test takes half the CPU. Debian has a package of this name. */
export const HEADLESS_SHELL = 'chromium-headless-shell';

/** The best first. */
const NAMES = {
  dovecot: ['dovecot', '/usr/sbin/dovecot'],
  chromium: [
    HEADLESS_SHELL,
    'chromium',
    'chromium-browser',
    'google-chrome',
    '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
  ],
};

/** Debian keeps PostgreSQL's server off PATH, in a folder for each version. The newest is first. */
function debianPostgres(root = '/usr/lib/postgresql') {
  const versions = existsSync(root) ? readdirSync(root) : [];
  return versions.toSorted((a, b) => b - a).map((version) => join(root, version, 'bin', 'postgres'));
}

/** Each file of that name on PATH, whether or not it is there. */
function placesOf(file) {
  const folders = (process.env.PATH ?? '').split(delimiter).filter(Boolean);
  const endings = process.platform === 'win32' ? ['.exe', '.cmd'] : [''];
  return file.startsWith('/')
    ? [file]
    : folders.flatMap((folder) => endings.map((ending) => join(folder, file + ending)));
}

function oldNode() {
  const installed = join(OLD_NODE_PREFIX, 'node_modules', 'node', 'bin', 'node');
  const isOld = (path) => spawnSync(path, ['--version'], { encoding: 'utf8' }).stdout?.startsWith('v20.');
  return [installed, ...placesOf('node')].find(isOld);
}

/** A variable such as CHROMIUM or CODE_SERVER decides; else the installed copy, else PATH. */
export function findProgram(name) {
  if (name === EMBEDDING_MODEL)
    return existsSync(join(EMBEDDING_FOLDER, 'onnx/model_quantized.onnx')) ? EMBEDDING_FOLDER : undefined;
  if (name === PYTHON_OPENAI) return existsSync(PYTHON_OPENAI_FOLDER) ? PYTHON_OPENAI_FOLDER : undefined;
  if (name === OLD_NODE) return oldNode();
  const override = process.env[name.toUpperCase().replaceAll('-', '_')];
  // tmux sets TMUX for its own ends.
  if (override && name !== 'tmux') return existsSync(override) ? override : undefined;
  // Debian's has no IMAP until a second package brings it.
  if (name === 'dovecot' && existsSync('/etc/debian_version') && !existsSync('/usr/lib/dovecot/imap')) return undefined;
  const installed =
    name === 'code-server' ? [join(EDITOR_PREFIX, 'bin', name)] : name === 'postgres' ? debianPostgres() : [];
  return [...installed, ...(NAMES[name] ?? [name]).flatMap(placesOf)].find((path) => existsSync(path));
}
