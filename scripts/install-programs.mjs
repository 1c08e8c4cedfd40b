// npm run install-programs: installs whichever of the programs and models that some tests need are missing.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  EDITOR_PREFIX,
  EMBEDDING_FOLDER,
  EMBEDDING_MODEL,
  findProgram,
  HEADLESS_SHELL,
  OLD_NODE,
  OLD_NODE_PREFIX,
  PYTHON_OPENAI,
  PYTHON_OPENAI_FOLDER,
} from './programs.mjs';
import { install, run, runAside } from './project.mjs';

const CODE_SERVER = 'code-server=4.114.0';
/** Debian's package for each program. */
const PACKAGES = {
  chromium: 'chromium',
  tmux: 'tmux',
  python3: 'python3',
  postgres: 'postgresql',
  ...(process.platform === 'linux' && { bwrap: 'bubblewrap', dovecot: 'dovecot-imapd' }),
};

const missingPackages = () => Object.entries(PACKAGES).flatMap(([program, name]) => (findProgram(program) ? [] : name));

const asRoot = (program, ...args) => (process.getuid() === 0 ? run(program, args) : run('sudo', [program, ...args]));
const apt = (...args) => asRoot('env', 'DEBIAN_FRONTEND=noninteractive', 'apt-get', ...args);

/** Debian starts a mail server as it installs one, and at each boot. The tests start their own. */
function stopDovecotService() {
  if (existsSync('/run/systemd/system')) {
    asRoot('systemctl', 'disable', '--now', 'dovecot.service', 'dovecot.socket');
    return;
  }
  asRoot('update-rc.d', 'dovecot', 'disable');
  if (existsSync('/run/dovecot/master.pid')) asRoot('service', 'dovecot', 'stop');
}

// It needs nothing of apt or pip, so it goes on beside them.
const conda = ['micromamba', 'mamba', 'conda'].map(findProgram).find(Boolean);
const creating = ['create', '-y', '-q', '-p', EDITOR_PREFIX, '--override-channels', '-c', 'conda-forge', CODE_SERVER];
const editor = !findProgram('code-server') && conda ? runAside(conda, creating) : undefined;

if (missingPackages().length > 0 && findProgram('apt-get')) {
  apt('update', '-qq');
  if (spawnSync('apt-cache', ['show', HEADLESS_SHELL]).status === 0) PACKAGES.chromium = HEADLESS_SHELL;
  const hadDovecot = existsSync('/usr/sbin/dovecot');
  apt('install', '-y', '-qq', '--no-install-recommends', ...missingPackages());
  if (!hadDovecot && existsSync('/usr/sbin/dovecot')) stopDovecotService();
}

const python = findProgram('python3');
if (python && !findProgram(PYTHON_OPENAI)) {
  // Debian's Python comes without pip.
  if (spawnSync(python, ['-m', 'pip', '--version']).status !== 0 && findProgram('apt-get')) {
    apt('update', '-qq');
    apt('install', '-y', '-qq', '--no-install-recommends', 'python3-pip');
  }
  // Under another name until it is whole.
  const partial = `${PYTHON_OPENAI_FOLDER}.${process.pid}`;
  const options = [
    '--quiet',
    '--no-compile',
    '--no-warn-conflicts',
    '--disable-pip-version-check',
    '--only-binary',
    ':all:',
    '--target',
    partial,
  ];
  if (run(python, ['-m', 'pip', 'install', ...options, PYTHON_OPENAI]) && !findProgram(PYTHON_OPENAI))
    renameSync(partial, PYTHON_OPENAI_FOLDER);
  rmSync(partial, { recursive: true, force: true });
}

if (!findProgram(OLD_NODE)) {
  mkdirSync(OLD_NODE_PREFIX, { recursive: true });
  // The package's own script fetches the program.
  writeFileSync(join(OLD_NODE_PREFIX, 'package.json'), JSON.stringify({ allowScripts: { node: true } }));
  run('npm', ['install', '--prefix', OLD_NODE_PREFIX, '--no-audit', '--no-fund', OLD_NODE], { cwd: OLD_NODE_PREFIX });
}

const hasModel = findProgram(EMBEDDING_MODEL) || (install() && run('node', ['scripts/fetch-model.ts']));

if (editor) process.stdout.write((await editor).output);

const advice = [];
if (missingPackages().length > 0) advice.push(`Install with your package manager: ${missingPackages().join(', ')}.`);
if (!findProgram('code-server')) advice.push(`Install micromamba and run this again, or put ${CODE_SERVER} on PATH.`);
if (advice.length > 0)
  advice.push('CHROMIUM, CODE_SERVER, DOVECOT and POSTGRES can name programs that are not on PATH.');
if (!findProgram(PYTHON_OPENAI)) advice.push(`Install Python with pip, and run this again for ${PYTHON_OPENAI}.`);
if (!findProgram(OLD_NODE)) advice.push(`Could not install ${OLD_NODE}. Put a Node 20 on PATH, after any other.`);
if (!hasModel) advice.push(`Could not fetch ${EMBEDDING_MODEL} into ${EMBEDDING_FOLDER}. Check the network.`);
console.log(advice.join('\n') || 'Every program that the tests need is installed.');
process.exitCode = advice.length > 0 ? 1 : 0;
