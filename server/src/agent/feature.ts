// What a feature plugs into the agent, beside the tools that every run has.
import type { Environment } from '../../../protocol/methods/host.ts';
import type { Mention } from '../../../protocol/mentions.ts';
import type { Step, ToolCall, ToolResult } from '../../../protocol/methods/tools.ts';
import type { AgentDefinition } from '../config/agents.ts';
import type { Config } from '../config/schema.ts';
import type { Ending } from '../ledger/event-types.ts';
import type { History } from '../ledger/history.ts';
import type { Section } from '../ledger/runs.ts';
import type { NewFile } from '../workspace/workspace.ts';
import type { Scene } from './scene.ts';
import type { Command } from './slash-command.ts';
import type { Tool } from './tool.ts';

/** What a compaction took out of the model's sight. */
export interface Compacted {
  /** The id of the compaction's item. */
  itemId: string;
  /** As a transcript, in pieces that each fit one `askAside` beside a short instruction. */
  pieces: string[];
}

/** Whom tools and hooks are for. */
export interface Audience {
  sessionId?: string;
  runId?: string;
  /** The id of an editor window. */
  window?: string;
  /** The workspace, where there is no session to tell it. */
  root?: string;
}

/** A run or a request that is about to use what features bring, and what they may start for it. */
export interface Need extends Audience {
  root: string;
  config: Config;
  environment: Environment;
  signal: AbortSignal;
  /** Without it, no program is started or waited for, and no server is reached. */
  mayStart: boolean;
  /** Its sender may approve calls, and so may have what a call would ask for. */
  mayApprove?: boolean;
  /** The tools or the command that it is known to want, by name. They are worth a longer wait. */
  wanted?: string[];
}

/** The run waits for each of them. */
export interface Hooks {
  /** For a call that policy has not refused, before the user is asked. To veto it, give a reason, or throw. */
  beforeTool?(call: ToolCall, signal: AbortSignal): Promise<string | undefined>;
  /** For every call that has got its result, whatever that is. */
  afterTool?(call: ToolCall, result: ToolResult, signal: AbortSignal): Promise<unknown>;
  step?(step: Step, signal: AbortSignal): Promise<unknown>;
  /** Before the run is seen to end, unless it was told to. */
  end?(ending: Ending, signal: AbortSignal): Promise<unknown>;
}

/** `Run` is ActiveRun, which holds the features and so cannot be imported here. */
export interface Feature<Run = unknown> {
  /** Before `tools` is asked. It may take a few seconds, and gives warnings. */
  ready?(need: Need): Promise<string[]>;
  /** Tools that come and go. They are asked for at each step, so give the same objects in the same order. */
  tools?(audience: Audience): Tool[];
  /** Which of the tools that a run may call are described in its next request. `room` is as for `sections`. */
  describe?(tools: Tool[], history: History, room: () => Promise<number>): Tool[] | Promise<Tool[]>;
  hooks?(audience: Audience, run: Run): Hooks[];
  /** Real folders outside the workspace that are read unasked. */
  readable?(audience: Audience): string[];
  /** Slash commands. Of two with one name, the first counts. `root` is the workspace, if there is one. */
  commands?(config: Config, root: string | undefined, need?: Need): Command[] | Promise<Command[]>;
  /** What takes the prompts of a session that has a workflow in place of an agent. Throws when there is none. */
  target?(name: string, need: Need): Promise<Command>;
  /** Readers for the `@` mentions that name something of its own. */
  mentioned?(mentions: Mention[], need: Need): Promise<(() => Promise<NewFile[]>)[]>;
  /** A client has changed the user's config, or a project's trust. */
  configChanged?(): void;
  /** After the commit. */
  sessionDeleted?(sessionId: string): void;
  /**
   * In the transaction that deletes an agent. It gives undefined when it kept nothing of that one, or else what is
   * called after the commit, and may give a warning.
   */
  agentDeleted?(agent: AgentDefinition, environment: Environment): (() => Promise<string | undefined>) | undefined;
  /**
   * Parts of the system prompt. They are asked for when a run starts and after a compaction, and stay as they are in
   * between. `room` gives the tokens that sections which can give way may take together. It may ask the model's server,
   * so call it only for more than `SURE_ROOM`. A section with no text only warns.
   */
  sections?(
    scene: Scene,
    room: () => Promise<number>,
    isOffered: (toolId: string) => boolean,
  ): Section[] | Promise<Section[]>;
  /** Before each request, it may append briefings on what has changed behind the model's back. */
  brief?(run: Run): void;
  /** A failure is shown as a warning, and the run goes on. */
  compacted?(run: Run, compacted: Compacted): Promise<void>;
}

/** In tokens. Sections have this much room in the smallest window. */
export const SURE_ROOM = 1000;
