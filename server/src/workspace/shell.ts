// What a command line would run, for policy to judge.
import type { Redirect, SyntaxNode } from 'unbash';
import { unwrap } from './wrappers.ts';

export interface ShellCommand {
  text: string;
  /** The unquoted words of every simple command in it, however deeply nested. */
  simple: string[][];
  /** Commands that those would start in turn, as `sudo` and `sh -c` do. Guesses, so fit only for refusing. */
  wrapped: string[][];
  /** Whether `simple` is all that there is to know: literal words, joined by lists and pipes, writing no file. */
  plain: boolean;
}

/** How many times a script inside a word, as in `sh -c '…'`, is parsed in turn. */
const MAX_SCRIPT_DEPTH = 8;
/** Bash joins the lines first, so `$`, a line's continuation and `(` start a substitution that the parser misses. */
const SPLIT_WORD = /[^ \t]\\\n/;
/** For bash a new word starts after `<&-`, and the parser takes that word for part of the redirection. */
const CLOSING_BEFORE_WORD = /[<>]&[ \t]*-(?=[^\s;&|)])/g;
const SETS_VARIABLES = new Set(['export', 'declare', 'typeset', 'local', 'readonly', 'let', 'read', 'unset']);
const ALWAYS_PLAIN = new Set<SyntaxNode['type']>([
  'AndOr',
  'Pipeline',
  'Word',
  'Literal',
  'SingleQuoted',
  'DoubleQuoted',
  'FileDescriptor',
]);

function isHarmless({ operator, target }: Redirect): boolean {
  if (!target) return false;
  // Bash opens a network connection for these.
  if (operator === '<') return !/^\/dev\/(?:tcp|udp)\//.test(target.value);
  return target.value === '/dev/null' || ((operator === '>&' || operator === '<&') && /^(?:\d+|-)$/.test(target.text));
}

/** Judges the node alone, not its children. A kind that is not named here is not plain. */
function isPlain(node: SyntaxNode): boolean {
  if (node.type === 'Script') return !node.errors?.length;
  if (node.type === 'Statement') return !node.background;
  if (node.type === 'Redirect') return isHarmless(node);
  if (node.type !== 'Command') return ALWAYS_PLAIN.has(node.type);
  const name = node.name?.value;
  const [first] = node.args;
  // These builtins take a variable's name, and run any substitution in its subscript, quoted or not.
  if (name === 'printf') return !first?.text.replace(/["'\\]/g, '').startsWith('-v');
  if (name === 'test' || name === '[') return !node.args.some((word) => word.type === 'Word' && word.value === '-v');
  return name !== undefined && !SETS_VARIABLES.has(name);
}

export async function parseCommand(text: string, platform: string = process.platform): Promise<ShellCommand> {
  const { parse, forEachChild } = await import('unbash');
  const seen = new Set<string>();

  function read(script: string, depth: number): ShellCommand {
    const spaced = script.replaceAll(CLOSING_BEFORE_WORD, '$& ');
    const plain = spaced === script && !SPLIT_WORD.test(script);
    const command: ShellCommand = { text: script, simple: [], wrapped: [], plain };
    const pending: SyntaxNode[] = [parse(spaced)];
    for (const node of pending) {
      command.plain &&= isPlain(node);
      if (node.type === 'Command' && node.name) {
        command.simple.push([node.name, ...node.args].map((word) => (word.type === 'Word' ? word.value : word.text)));
      }
      forEachChild(node, (child) => pending.push(child));
    }
    command.wrapped = command.simple
      .flatMap((words) => unwrap(words, platform))
      .flatMap((inner) => {
        if (typeof inner !== 'string') return [inner];
        if (depth === MAX_SCRIPT_DEPTH || seen.has(inner)) return [];
        seen.add(inner);
        const { simple, wrapped } = read(inner, depth + 1);
        return [...simple, ...wrapped];
      });
    return command;
  }

  return read(text, 0);
}
