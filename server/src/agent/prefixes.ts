// The leading words by which config's lists and a session's grants name commands.
import { basename } from 'node:path';
import type { ShellCommand } from '../workspace/shell.ts';
import type { Action } from './tool.ts';

/** As the last word of a command's prefix, it lets no more words follow. */
export const EXACTLY = '$';

/** One more word makes these harm another file, or send it away. */
const TAKES_FILES = new Set(
  'rm rmdir unlink shred truncate mv cp ln dd tee chmod chown kill sed find curl wget scp rsync'.split(' '),
);

/** A program and its subcommand, as in `git diff` or `npm run build`. Without a subcommand, every word counts. */
export function prefixOf(words: string[]): string[] {
  if (TAKES_FILES.has(basename(words[0] ?? ''))) return [...words, EXACTLY];
  const length = ['run', 'exec', 'x', 'dlx'].includes(words[1] ?? '') ? 3 : 2;
  const leading = words.slice(0, length);
  return leading.slice(1).every((word) => /^[a-z][\w:-]*$/.test(word)) ? leading : words;
}

export function startsWithAny(words: readonly string[], prefixes: readonly string[]): boolean {
  return prefixes.some((prefix) =>
    prefix
      .trim()
      .split(/\s+/)
      .every((word, index, all) =>
        word === EXACTLY && index === all.length - 1 ? index === words.length : word === words[index],
      ),
  );
}

export function mayRun({ simple, wrapped }: ShellCommand, prefix: string): boolean {
  return [...simple, ...wrapped].some((words) => startsWithAny(words, [prefix]));
}

export function isCovered(action: Action, prefixes: readonly string[]): action is Extract<Action, { kind: 'command' }> {
  if (action.kind !== 'command' || !action.command.plain) return false;
  const { simple } = action.command;
  return simple.length > 0 && simple.every((words) => startsWithAny(words, prefixes));
}
