// Commands that run other commands.
import { posix, win32 } from 'node:path';

const WRAPPERS = new Set(
  `builtin bunx busybox caffeinate chronic command doas env exec find flock ionice nice nohup npx setsid stdbuf sudo
   time timeout unbuffer watch wsl xargs`.split(/\s+/),
);
const SHELLS = new Set(['ash', 'bash', 'dash', 'ksh', 'sh', 'zsh']);
const WINDOWS_SHELLS = new Set(['cmd', 'powershell', 'pwsh']);
const MAX_WRAPPER_WORDS = 32;
/** Git's options that come before the subcommand and take the next word. */
const GIT_VALUE_OPTIONS = new Set(['-C', '-c', '--git-dir', '--work-tree', '--namespace']);

/** Windows and macOS find a program in any letter case, and Windows with its extension too. */
function programName(word: string, platform: string): string {
  const name = (platform === 'win32' ? win32 : posix).basename(word);
  if (platform === 'win32') return name.toLowerCase().replace(/\.(exe|cmd|bat)$/, '');
  return platform === 'darwin' ? name.toLowerCase() : name;
}

/** Other spellings of one command, and the script that it would run. */
function readings([program = '', ...args]: string[], platform: string): (string[] | string)[] {
  const name = programName(program, platform);
  const found: (string[] | string)[] = name === program ? [] : [[name, ...args]];
  if (name === 'eval') found.push(args.join(' '));
  if (WINDOWS_SHELLS.has(name)) {
    // Git's bash turns `//c` into `/c`.
    const flag = args.findIndex((word) => /^(\/+[ck]|-c(ommand)?)$/i.test(word));
    found.push(args.slice(flag + 1).join(' '));
  }
  if (SHELLS.has(name)) {
    const flag = args.findIndex((word) => /^-[a-z]*c[a-z]*$/.test(word));
    const script = args.slice(flag + 1).find((word) => !word.startsWith('-'));
    if (flag >= 0 && script) found.push(script);
  }
  if (name === 'git') {
    let start = 0;
    while (args[start]?.startsWith('-')) start += GIT_VALUE_OPTIONS.has(args[start] ?? '') ? 2 : 1;
    if (start > 0) found.push([name, ...args.slice(start)]);
  }
  return found;
}

/**
 * What a simple command may run in turn: words, or a script still to be parsed. Each wrapper has options of its
 * own, so the inner command is taken to start at any word that is neither an option nor an assignment.
 */
export function unwrap(words: string[], platform: string): (string[] | string)[] {
  const found = readings(words, platform);
  if (!WRAPPERS.has(programName(words[0] ?? '', platform))) return found;
  for (const [index, word] of words.slice(0, MAX_WRAPPER_WORDS).entries()) {
    if (index > 0 && !/^-|^\w+=/.test(word)) found.push(words.slice(index), ...readings(words.slice(index), platform));
  }
  return found;
}
