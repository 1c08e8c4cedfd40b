// What a tool declares. Policy, approval, the ledger and size caps are the pipeline's job.
import type * as z from 'zod';
import type { Environment } from '../../../protocol/methods/host.ts';
import type { ToolExample } from '../../../protocol/methods/tools.ts';
import type { Todo } from '../../../protocol/resources.ts';
import type { AgentDefinition } from '../config/agents.ts';
import type { Background } from '../workspace/background.ts';
import type { Confinement, Sandbox } from '../workspace/sandbox.ts';
import type { ShellCommand } from '../workspace/shell.ts';
import type { Supervisor } from '../workspace/supervisor.ts';
import type { FileChange, FileMove, NewFile, Place, Workspace } from '../workspace/workspace.ts';
import type { Scene } from './scene.ts';
import type { Journal } from './journal.ts';

export interface ToolContext extends Scene {
  workspace: Workspace;
  supervisor: Supervisor;
  sandbox: Sandbox;
  background: Background;
  /** The run's environment, without provider keys. */
  variables: Record<string, string>;
  /** As it was lent, with the keys. It is for asking a provider, never for a command. */
  environment: Environment;
  ripgrep: string | undefined;
  /** Those that the run may call. */
  tools(): Tool[];
  /** The session's folder for full output. It may not exist yet. The model reads there unasked. */
  outputFolder: string;
  /** For a feature's tool that shows more than its result, or looks at the conversation. */
  journal: Pick<Journal, 'append' | 'history'>;
  /** Asks the run's model something that is no part of the conversation. */
  askAside(instruction: string, text: string): Promise<string>;
  /** Whether this run has read or written a file with this text, with another, or not at all. */
  knowledgeOf(place: Place, text: string): 'current' | 'outdated' | 'none';
  /** A person or a program made the call, with no model that could have read the file first. */
  mayOverwrite: boolean;
}

export interface Execution {
  /** The id of the call's item. It is the same when the call is made again after a crash. */
  callId: string;
  runId: string;
  signal: AbortSignal;
  /** Shows output to the user while the call runs. */
  progress(text: string): void;
  /** The user approved this very call, or granted its like for the session. No setting or flag counts. */
  byUser: boolean;
  /** A program made the call, and keeps its `data`. */
  forProgram?: boolean;
  /** Present when a command must run in the sandbox. */
  confinement?: Confinement;
}

export interface ToolOutput {
  text: string;
  failed?: boolean;
  files?: NewFile[];
  /** The file that was read, and the `fingerprint` of its whole text. */
  seen?: { path: string; fingerprint: string };
  /** It replaces the session's to-do list. */
  todos?: Todo[];
  /** The call is not over: it goes through policy again with this input, as after a redirect to another host. */
  next?: Record<string, unknown>;
  /** The call is not over: the run waits for the user, and the tool's `resume` gets the answer. */
  question?: Question;
  /** The ids of tools that later requests are to describe. */
  found?: string[];
  /** The result's parts, for a workflow. `output` is by default `text`. One that would not be whole is null. */
  data?: Record<string, unknown>;
}

/** Of each part of `data`, as JSON. */
export const MAX_DATA_CHARACTERS = 2_000_000;

export interface Question {
  question: string;
  options?: string[];
  /** The event that answers it. */
  event?: string;
}

/** What a call would do, worked out without touching anything. */
export type Action =
  /** It has no effects, so it runs beside other reads, and again after a crash. */
  | { kind: 'read'; place: Place; run(execution: Execution): Promise<ToolOutput> }
  | { kind: 'change'; change: FileChange }
  /** `run` fails, and does nothing, unless the file still holds the move's bytes. */
  | { kind: 'move'; move: FileMove; run(execution: Execution): Promise<ToolOutput> }
  /** It is never run twice. `unsandboxed` asks to run it outside the sandbox. */
  | {
      kind: 'command';
      command: ShellCommand;
      background?: boolean;
      unsandboxed?: boolean;
      run(execution: Execution): Promise<ToolOutput>;
    }
  | { kind: 'fetch'; url: URL; run(execution: Execution): Promise<ToolOutput> }
  /** The agent's own affairs, such as polling a command that it started. It runs unasked, and again after a crash. */
  | {
      kind: 'chore';
      /** What it writes reaches later runs. */
      lasting?: boolean;
      approval?: { title: string; diff: string; warning?: string };
      run(execution: Execution): Promise<ToolOutput>;
    }
  /** Another program does the work, and Cairn cannot know what that is. It is never made twice. */
  | {
      kind: 'call';
      input: Record<string, unknown>;
      /** Its lender may approve calls, and has approved these. */
      unasked?: boolean;
      readOnly?: boolean;
      run(execution: Execution): Promise<ToolOutput>;
    }
  /** A run in a session of its own does the work, and its last words are the result. */
  | {
      kind: 'subagent';
      /** In a few words. */
      task: string;
      prompt: string;
      readOnly: boolean;
      /** By default, the parent's. It can take rights away, and gives none. */
      agent?: AgentDefinition;
      /** It beats the agent's. */
      model?: string;
      /** Added to its system prompt. */
      system: string;
      /** Patterns of the tools that it goes without. */
      withheld: string[];
    }
  /** With `resume`, it comes from a call that is under way, and the answer is not the result. */
  | (Question & { kind: 'question'; resume?(answer: string | undefined, execution: Execution): Promise<ToolOutput> });

type InputType = z.ZodType<Record<string, unknown>>;

export interface Tool<Input extends InputType = InputType> {
  /** `origin:source/name`. The model calls it by `name`. */
  id: string;
  description: string;
  input: Input;
  /** For a tool that came described by JSON Schema: what the model is shown, in place of a rendering of `input`. */
  inputSchema?: Record<string, unknown>;
  /** By default, the source in its id. */
  category?: string;
  examples?: ToolExample[];
  /** It was given to this very session, so the list of tools in its agent's definition need not name it. */
  own?: boolean;
  /** Its `call` actions are `unasked`. */
  unasked?: boolean;
  /** What `input` cannot check. Throws an InputError, or another WorkspaceError. */
  check?(input: z.infer<Input>, signal: AbortSignal): Promise<void>;
  /** The kind of action that it prepares. */
  kind: Action['kind'];
  /** Throws a WorkspaceError for a call that cannot work. It must not read what a `read` action is to be asked for. */
  prepare(input: z.infer<Input>, context: ToolContext): Action | Promise<Action>;
  /** Goes on with a call that asked a question, perhaps in an earlier host. With no answer, the user declined. */
  resume?(asked: { question: string; answer?: string }, execution: Execution): Promise<ToolOutput>;
}

export function defineTool<Input extends InputType>(tool: Tool<Input>): Tool<Input> {
  return tool;
}
