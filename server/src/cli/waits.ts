// Finding and showing what a run waits for.
import type { Client } from '../../../protocol/client.ts';
import type { Answer } from '../../../protocol/methods/waits.ts';
import { allItems } from '../../../protocol/pages.ts';
import type { Wait } from '../../../protocol/resources.ts';
import type { Printer, Style } from './output.ts';

const DIFF_STYLES: Record<string, Style> = { '+': 'green', '-': 'red', '@': 'cyan' };

export function listWaits(client: Client, workspace?: string): Promise<Wait[]> {
  return allItems((page) => client.call('wait/list', { workspace, ...page }));
}

export function showDiff(output: Printer, diff: string): void {
  for (const line of diff.replace(/\r?\n$/, '').split(/\r?\n/)) output.line(line, DIFF_STYLES[line.charAt(0)]);
}

export function showWait(output: Printer, wait: Wait): void {
  const { title, amended, diff, command, url, input, options = [], warning, rule, kind } = wait;
  if (wait.subagent) output.line(`The subagent "${wait.subagent.task}" asks:`, 'dim');
  output.line(amended ? `${title}, as you amended it` : title, 'bold');
  if (url) output.line(url, 'cyan');
  if (input) output.line(input, 'cyan');
  if (diff) showDiff(output, diff);
  const lines = command?.split('\n') ?? [];
  for (const [at, line] of lines.entries()) output.line(`${at === 0 ? '$' : '>'} ${line}`, 'cyan');
  // Blank lines could otherwise push the start of a command off the screen unnoticed.
  if (lines.length > 1) output.line(`This command has ${lines.length} lines.`, 'yellow');
  for (const [at, option] of options.entries()) output.line(`  ${at + 1}. ${option}`);
  if (warning) output.line(`Warning: ${warning}`, 'yellow');
  if (rule && kind === 'approval') output.line(`Rule: ${rule}`, 'dim');
}

/** What each answer does. */
function choicesFor({ gate, always = '' }: Wait): Record<'approve' | 'deny' | 'always', string> {
  const usual = {
    approve: 'approve',
    deny: 'deny, with a reason for the model',
    always: `always allow ${always.replaceAll('\n', ' ')} in this session`,
  };
  if (gate === 'cost' || gate === 'key') return { ...usual, approve: 'go on', deny: 'stop here' };
  if (gate === 'repeats') return { ...usual, approve: 'go on', deny: 'go on with your advice, or stop with none' };
  if (gate !== 'plan') return usual;
  return {
    approve: 'carry it out, asking for each edit',
    deny: 'say what to change, or stop with nothing',
    always: 'carry it out, accepting edits',
  };
}

export interface Choice {
  letter: string;
  word: string;
  meaning: string;
  answer: Answer;
}

/** The answers to an approval, as a terminal offers them. */
export function offeredChoices(wait: Wait): Choice[] {
  const words = choicesFor(wait);
  const saving = 'always allow it, and save that to config';
  const all: (Choice | false)[] = [
    { letter: 'y', word: 'yes', meaning: words.approve, answer: { decision: 'approve' } },
    { letter: 'n', word: 'no', meaning: words.deny, answer: { decision: 'deny' } },
    Boolean(wait.always) && { letter: 'a', word: 'always', meaning: words.always, answer: { decision: 'always' } },
    Boolean(wait.savable) && { letter: 's', word: 'save', meaning: saving, answer: { decision: 'always', save: true } },
    { letter: 'q', word: 'abort', meaning: 'abort the run', answer: { decision: 'abort' } },
  ];
  return all.filter((choice) => choice !== false);
}

export function chosenAnswer(wait: Wait, typed: string): Answer | undefined {
  return offeredChoices(wait).find(({ letter, word }) => [letter, word].includes(typed.toLowerCase()))?.answer;
}

export function approvalPrompt(wait: Wait): string {
  const letters = offeredChoices(wait).map(({ letter }) => letter);
  return `Approve? [${letters.join('/')}] `;
}

export function showHowToAnswer(output: Printer, wait: Wait): void {
  const { id, kind, always, gate } = wait;
  const words = choicesFor(wait);
  const note = (text: string): string => (gate ? `   # ${text}` : '');
  output.line('To go on:');
  if (wait.event) return output.line(`  cairn workflow send ${wait.event} [DATA] --run ${wait.runId}`);
  if (kind === 'question') return output.line(`  cairn answer ${id} "YOUR ANSWER"`);
  output.line(`  cairn approve ${id}${note(words.approve)}`);
  if (always) output.line(`  cairn approve ${id} --always   # ${words.always}`);
  output.line(`  cairn deny ${id}${gate === 'cost' || gate === 'key' ? '' : ' "REASON"'}${note(words.deny)}`);
}
