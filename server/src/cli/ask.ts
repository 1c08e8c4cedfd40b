// Asks about a wait, on the terminal.
import type { Answer } from '../../../protocol/methods/waits.ts';
import type { Wait } from '../../../protocol/resources.ts';
import { optionOrText } from '../../../protocol/waits.ts';
import type { Output } from './output.ts';
import { withTerminal, type ReadLine, type TerminalOptions } from './terminal.ts';
import { approvalPrompt, chosenAnswer, offeredChoices, showWait } from './waits.ts';

export function ask(wait: Wait, options: TerminalOptions): Promise<Answer | 'no terminal' | 'unanswered'> {
  return withTerminal(options, (read, output) => {
    output.line();
    showWait(output, wait);
    return wait.kind === 'question' ? askQuestion(wait, read) : askApproval(wait, read, output);
  });
}

async function askQuestion(wait: Wait, read: ReadLine): Promise<Answer | undefined> {
  for (;;) {
    const text = await read(wait.options?.length ? 'Type a number, or your own answer: ' : 'Your answer: ');
    if (text === undefined) return undefined;
    if (text) return { decision: 'approve', text: optionOrText(wait, text) };
  }
}

/** There is no default, so that a stray Enter approves nothing. */
async function askApproval(wait: Wait, read: ReadLine, output: Output): Promise<Answer | undefined> {
  for (const { letter, meaning } of offeredChoices(wait)) output.line(`  ${letter}  ${meaning}`);
  for (;;) {
    const typed = await read(approvalPrompt(wait));
    if (typed === undefined) return undefined;
    const answer = chosenAnswer(wait, typed);
    if (!answer) continue;
    if (answer.decision !== 'deny' || wait.gate === 'cost' || wait.gate === 'key') return answer;
    const reason = await read('Reason (Enter for none): ');
    return reason === undefined ? undefined : { ...answer, reason: reason || undefined };
  }
}
