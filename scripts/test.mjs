// npm test: installs, builds, runs every check and then mocha. Arguments go to mocha: npm test -- --grep CRLF
// With --install-programs, the programs that tests need are installed while the checks run.
import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import { join } from 'node:path';
import { INSTALL_COMMAND } from './programs.mjs';
import { install, run, runAside } from './project.mjs';

const INSTALL_FLAG = '--install-programs';
const RUNTIMES = ['protocol', 'server', 'client', 'media'];
/** The slowest is first, so that the others run beside it. */
const CHECKS = {
  format: ['prettier', '--check', '--log-level', 'warn', '.'],
  lint: ['oxlint', '--type-aware', '--deny-warnings'],
  ...Object.fromEntries(RUNTIMES.map((runtime) => [`types of ${runtime}`, ['tsc', '-p', runtime]])),
  'import rules': ['depcruise', 'protocol', 'server/src', 'client/src', 'media/src', 'scripts/*.mjs'],
  'unused code': ['knip', '--no-progress'],
};
const JOBS = Math.min(availableParallelism(), 8);

/** As one file, the editor's tests share an editor and take one job. They are the longest, so they start first. */
const TESTS = ['test/editor.test.ts', 'test/*/**/*.test.ts', '--ignore', 'test/editor/**'];

const failedChecks = [];

/** Its output is held back until it ends, so that checks may run at once. */
async function check(name, [program, ...args]) {
  const { passed, output } = await runAside(program, args);
  process.stdout.write(`▸ ${name}\n${output}`);
  if (!passed) failedChecks.push(name);
}

async function checkAll() {
  // The linter reads the library's built types.
  await check('build', ['node', 'esbuild.mjs']);
  const queue = Object.entries(CHECKS);
  async function work() {
    for (let next; (next = queue.shift());) await check(...next);
  }
  await Promise.all(Array.from({ length: JOBS }, work));
}

function mocha(args) {
  const folder = mkdtempSync(join(tmpdir(), 'cairn-counts-'));
  const file = join(folder, 'counts.json');
  const strict = process.env.CAIRN_NO_SKIP === '1' ? ['--forbid-pending'] : [];
  const reporter = ['--reporter', './scripts/reporter.cjs', '--reporter-option', `counts=${file}`];
  console.log('▸ tests');
  const passed = run('mocha', [
    ...TESTS,
    '--parallel',
    '--jobs',
    String(JOBS),
    '--forbid-only',
    ...strict,
    ...reporter,
    ...args,
  ]);
  const counts = existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : {};
  rmSync(folder, { recursive: true });
  // Mocha can fail with no failing test, as when a file does not load.
  if (!passed && !counts.failures) failedChecks.push('mocha');
  return counts;
}

const given = process.argv.slice(2);
console.log('▸ install');
const installed = install();
if (installed) {
  // Mostly it waits for the network.
  const programs = given.includes(INSTALL_FLAG) && check('programs', ['node', 'scripts/install-programs.mjs']);
  await Promise.all([programs, checkAll()]);
} else failedChecks.push('install');
const isReady = !['install', 'programs', 'build'].some((name) => failedChecks.includes(name));
const { passes = 0, failures = 0, pending = 0 } = isReady ? mocha(given.filter((it) => it !== INSTALL_FLAG)) : {};

const failed = failures + failedChecks.length;
if (failedChecks.length > 0) console.log(`Failed checks: ${failedChecks.join(', ')}`);
if (pending > 0) console.log(`To install the programs that the skipped tests need: ${INSTALL_COMMAND}`);
console.log(`${passes} passed, ${failed} failed${pending > 0 ? `, ${pending} skipped` : ''}`);
process.exitCode = failed > 0 ? 1 : 0;
