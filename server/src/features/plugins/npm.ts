// Fetching one package into a folder of its own, with the user's npm and its settings.
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { CairnError } from '../../../../protocol/errors.ts';
import { tailOf } from '../../text/cap.ts';
import { shellFor } from '../../workspace/programs.ts';
import type { Launch } from './process.ts';

const MAX_LOGGED_CHARACTERS = 20_000;
/** The shells' codes for a program that is not there. */
const NOT_FOUND = new Set([127, 9009]);

/** It is the same for every package, whose name goes in a file. Flags beat whatever the user's .npmrc says. */
const COMMAND = [
  'npm install --ignore-scripts --no-bin-links --omit=dev --prefer-online',
  // Some versions of npm build a git or folder dependency in spite of --ignore-scripts. These two programs do not exist.
  '--allow-git=none --git=cairn-runs-no-git --script-shell=cairn-runs-no-scripts',
  '--global=false --location=project --workspaces=false --dry-run=false --package-lock-only=false',
  '--no-audit --no-fund --no-update-notifier --no-color --no-progress --loglevel=warn',
].join(' ');

/** npm's own words may hold a registry's address or credentials, so an answer has these. */
const CAUSES: [code: RegExp, words: string][] = [
  [/^E404$/, 'The registry does not have it, or one of its dependencies. Check the name.'],
  [/^(ETARGET|ENOVERSIONS)$/, 'The registry has no such version of it, or of one of its dependencies.'],
  [/^(E401|E403|ENEEDAUTH)$/, 'The registry refused access. Sign in with "npm login".'],
  [/^(ECONN\w+|ENOTFOUND|EAI_AGAIN|ETIMEDOUT)$/, "The registry cannot be reached. Check npm's settings."],
  [/^EALLOWGIT$/, 'It depends on a git repository, which would have to be built.'],
];

export async function fetchPackage(name: string, version: string, launch: Launch): Promise<void> {
  const { folder, variables, signal, supervisor, log } = launch;
  await mkdir(folder, { recursive: true });
  await writeFile(join(folder, 'package.json'), JSON.stringify({ private: true, dependencies: { [name]: version } }));
  let output = '';
  const { code } = await supervisor.run({
    ...shellFor(COMMAND, variables),
    folder,
    variables,
    signal,
    timeoutMs: Infinity,
    endSurvivors: true,
    output: (text) => void (output = tailOf(output + text, MAX_LOGGED_CHARACTERS)),
  });
  log.info(`npm, for ${name}@${version}, ended with ${code ?? 'a signal'}:\n${output.trim()}`);
  signal.throwIfAborted();
  if (code === 0) return;
  if (NOT_FOUND.has(code ?? 0))
    throw new CairnError('install_failed', 'Plugins are installed with npm, which is not on PATH. Install Node.js.');
  const [, said = ''] = /^npm (?:error|ERR!) code (\w+)/m.exec(output) ?? [];
  const cause = CAUSES.find(([pattern]) => pattern.test(said))?.[1];
  const sentences = [`npm could not install ${name}@${version}.`, cause, 'The host log has its output.'];
  throw new CairnError('install_failed', sentences.filter(Boolean).join(' '));
}
