// What a prompt that starts with `/NAME` stands for.
import { CairnError } from '../../../protocol/errors.ts';
import type { SlashCommand } from '../../../protocol/methods/commands.ts';
import type { WorkflowParam } from '../../../protocol/methods/workflows.ts';
import type { NewFile } from '../workspace/workspace.ts';

/** A run that a feature leads, with no model of its own. */
export interface Lead {
  /** What stands for its model. */
  model: string;
  /** What its prompt says. */
  text: string;
  secrets: string[];
  /** In the transaction that starts the run. */
  begin(runId: string): void;
}

/** A workflow that has been checked. */
export interface Leader {
  params: WorkflowParam[];
  /** Throws for params that do not fit. */
  lead: (given: Record<string, unknown>) => Lead;
}

export type Invocation =
  | { lead: Lead }
  /** The model gets this in place of what the user typed. */
  | { expansion: string; files?: NewFile[] }
  /** The run compacts the conversation, and the model is told nothing. */
  | { compact: { focus: string } };

export interface Command extends SlashCommand {
  /** It gives way to any other of its name, whatever feature brings that. */
  isFromPlugin?: boolean;
  /** `text` is what follows the name, and `words` its parts if they came apart. Throws a CairnError for a command that cannot be used. */
  invoke(text: string, words?: string[]): Invocation | Promise<Invocation>;
}

/** The name of a command can be typed after a slash, and is no path. */
export const COMMAND_NAME = /^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_:.-]*$/u;

/** It keeps its name, so that using it says what is wrong. */
export function brokenCommand(name: string, problem: string): Command {
  return {
    name,
    description: `Cannot be used. ${problem}`,
    invoke() {
      throw new CairnError('config_invalid', `/${name} cannot be used. ${problem}`);
    },
  };
}
