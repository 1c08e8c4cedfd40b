// A command's own questions, which nothing but the user ends.
import type { Context } from './context.ts';
import type { Output } from './output.ts';
import type { ReadLine } from './terminal.ts';

type Unanswered = 'no terminal' | 'unanswered' | 'interrupted';

export async function onTerminal<T>(
  { host }: Context,
  talk: (read: ReadLine, output: Output) => Promise<T | undefined>,
): Promise<T | Unanswered> {
  // Loaded only now, so that no other command pays for readline.
  const { withTerminal } = await import('./terminal.ts');
  const left = new AbortController();
  const options = { variables: host.environment.variables, signal: left.signal, interrupt: () => left.abort() };
  const answer = await withTerminal(options, talk);
  return left.signal.aborted ? 'interrupted' : answer;
}

/** Only a yes gives true. */
export function confirm(
  context: Context,
  question: string,
  show: (output: Output) => void,
): Promise<boolean | Unanswered> {
  return onTerminal(context, async (read, output) => {
    show(output);
    return /^y(es)?$/i.test((await read(`${question} [y/N] `)) ?? '');
  });
}
