// The real parser of the command line, with nothing behind it.
import { join } from 'node:path';
import { forEachChild, parse } from 'unbash';
import { Destination } from '../../server/src/cli/destination.ts';
import { programOf } from '../../server/src/cli/program.ts';
import { ROOT } from './homes.ts';

const PARSED = new Error('The line was parsed, and its action was next.');

export function loadProgram() {
  const program = programOf({ host: { runtime: join(ROOT, 'dist/server') } }).hook('preAction', () => {
    throw PARSED;
  });
  for (const command of everyCommand(program)) command.configureOutput({ writeOut() {}, writeErr() {} });
  new Destination().attach(program);
  return program;
}

export const everyCommand = (command) => [command, ...command.commands.flatMap(everyCommand)];

/** The words of each simple command in a shell script, also of those in a substitution. */
export function commandsIn(script) {
  const tree = parse(script);
  if (tree.errors?.length) throw new Error(tree.errors[0].message);
  const found = [];
  (function visit(node) {
    if (node.type === 'Command' && node.name) found.push([node.name, ...node.args].map((word) => word.value));
    forEachChild(node, visit);
  })(tree);
  return found;
}

/** Throws what the command would say about these arguments. */
export async function checkArguments(program, args) {
  await program.parseAsync(args, { from: 'user' }).catch((error) => {
    if (error !== PARSED && error.exitCode !== 0) throw error;
  });
}

/** For a line such as `servers [logs | login NAME] [--json]`, which may stop short: its commands and options exist. */
export function checkSynopsis(program, synopsis) {
  let command = program;
  let option;
  const beforeBracket = [];
  for (const word of synopsis.replaceAll(/"[^"]*"|'[^']*'/g, 'TEXT').match(/[[\]|]|[^\s[\]|]+/g) ?? []) {
    if (word === '[') beforeBracket.push(command);
    else if (word === ']') command = beforeBracket.pop();
    else if (word === '|') command = beforeBracket.at(-1) ?? command;
    else if (/^--?[a-z]/.test(word) && word !== '--help') {
      const usual = command.commands.find((it) => it.name() === command['_defaultCommandName']);
      option = [...command.options, ...(usual?.options ?? [])].find(({ long, short }) => [long, short].includes(word));
      if (!option) throw new Error(`${command.name()} has no option ${word}`);
    } else if (option?.required) option = undefined;
    else if (/^[a-z][a-z-]*$/.test(word) && !option?.argChoices?.includes(word)) {
      const next = command.commands.find((it) => [it.name(), ...it.aliases()].includes(word));
      if (!next && command.registeredArguments.length === 0) throw new Error(`${command.name()} has no ${word}`);
      command = next ?? command;
    }
  }
}
