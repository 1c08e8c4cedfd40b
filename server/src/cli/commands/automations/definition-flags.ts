// From flags to an automation's task and settings.
import { InvalidArgumentError, Option, type Command } from 'commander';
import type { Definition, Task } from '../../../../../protocol/methods/automations.ts';
import { collectNamed, wholeNumber } from '../../parsers.ts';
import { readText } from '../../read-import.ts';
import { collect, positive } from '../../run-flags.ts';
import { changed, withTriggerFlags, wrongFlags, type TriggerFlags } from './trigger-flags.ts';

const EDITS: Definition['edits'][] = ['worktree', 'in_place', 'none'];

export interface DefinitionFlags
  extends TriggerFlags, Partial<Pick<Definition, 'context' | 'approval' | 'edits' | 'retries'>> {
  prompt?: string;
  promptFile?: string;
  agent?: string | false;
  workflow?: string;
  param?: Record<string, string>;
  unsetParam?: string[];
  model?: string | false;
  timeout?: number;
  mailTo?: string[] | false;
  json?: boolean;
}

function parseEdits(value: string): Definition['edits'] {
  const edits = EDITS.find((it) => it === value.replace('-', '_'));
  if (edits) return edits;
  throw new InvalidArgumentError('The choices are worktree, in-place and none.');
}

export function withDefinitionFlags(command: Command): Command {
  command
    .option('--json', 'print the automation')
    .optionsGroup('Task:')
    .addOption(new Option('--prompt <text>', 'what the agent is to do').conflicts('promptFile'))
    .option('--prompt-file <path>', 'the same, read now from a file, or with - from stdin')
    .option('--agent <name>', 'a named agent, for the prompt')
    .option('--workflow <name>', 'in place of a prompt, one from "cairn workflow list"')
    .option('--param <name=value>', 'a param of the workflow (repeatable)', collectNamed)
    .option('-m, --model <provider/model>', "instead of config's");
  return withTriggerFlags(command)
    .optionsGroup('Each occurrence:')
    .addOption(
      new Option('--context <kind>', 'a session for each, as by default, or one for all').choices([
        'independent',
        'growing',
      ]),
    )
    .addOption(
      new Option(
        '--approval <kind>',
        'wait for you, as by default, or approve all; after an event, only edits',
      ).choices(['ask', 'auto']),
    )
    .option('--edits <where>', 'worktree (default), in-place or none', parseEdits)
    .option('--retries <count>', 'after a failure (default: 3)', wholeNumber(0, 10))
    .option('--timeout <seconds>', 'of work, for each try (default: 3600)', positive('seconds'))
    .option('--mail-to <address>', 'mail the result there (repeatable)', collect);
}

/** Those that are not given are undefined. */
export function settingsOf(flags: DefinitionFlags): Partial<Omit<Definition, 'name' | 'task' | 'trigger'>> {
  const { timeZone, context, approval, edits, retries, timeout: timeoutSeconds, mailTo } = flags;
  return { timeZone, context, approval, edits, retries, timeoutSeconds, mailTo: mailTo === false ? [] : mailTo };
}

function paramsOf({ param = {}, unsetParam = [] }: DefinitionFlags, old: Task['params']): Task['params'] {
  const params = new Map(Object.entries(old ?? {}));
  for (const name of unsetParam) if (!params.delete(name)) throw wrongFlags(`It has no param "${name}" to unset.`);
  for (const [name, value] of Object.entries(param)) params.set(name, value);
  return params.size > 0 ? Object.fromEntries(params) : undefined;
}

/** A prompt takes the place of a workflow and its params, and a workflow that of a prompt and its agent. */
export async function taskOf(flags: DefinitionFlags, old: Task = {}): Promise<Task> {
  const prompt = flags.promptFile === undefined ? flags.prompt : await readText(flags.promptFile);
  const { workflow = prompt === undefined ? old.workflow : undefined } = flags;
  const kept = workflow === old.workflow ? old : {};
  return {
    prompt: prompt ?? kept.prompt,
    agent: changed(flags.agent, kept.agent),
    workflow,
    params: paramsOf(flags, kept.params),
    model: changed(flags.model, old.model),
  };
}
