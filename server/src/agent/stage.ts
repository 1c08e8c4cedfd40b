// How a feature leads a run: it may stand in for the model, and may cut the run off from the real world.
import type { CallResult, EventBody } from '../ledger/event-types.ts';
import type { Call } from '../ledger/history.ts';
import { NO_USAGE } from '../ledger/usage.ts';
import type { ReplyPart } from '../models/model.ts';
import type { Tool } from './tool.ts';

/** A reply that no model gave. */
export function ownReply(model: string, parts: ReplyPart[]): EventBody {
  return { type: 'reply', model, origin: '', parts, truncated: false, usage: NO_USAGE };
}

export interface Stage {
  /** Appends the next reply, or ends the run. No model is asked then, so no gate holds the run. */
  reply?: () => void | Promise<void>;
  /** With `reply`, the model for what a tool asks aside. */
  asideModel?: () => string;
  /** With it, nothing outside the workspace is written, and every command is sandboxed where that is possible. */
  isolation?: Isolation;
  /** The result of a call that is not to be made, or to wait any longer. */
  recall?: (call: Call) => CallResult | undefined;
  recipe?: Recipe;
}

/**
 * A program makes the run's calls, within limits of its own. Those of one reply are independent, so they go side by
 * side, and their results keep their `data`.
 */
export interface Recipe {
  /** They are the run's alone. */
  tools: Tool[];
  /** In milliseconds of work. */
  limitOf(call: Call): number | undefined;
  /** Every call has its result, and the run is about to be seen to end. */
  close(): void;
}

export interface Isolation {
  /** The workspace whose config holds. */
  configRoot: string;
  /** The input that a call is made with. */
  translate(input: Record<string, unknown>): Record<string, unknown>;
  /** The variables that commands get. */
  variables(lent: Record<string, string>): Record<string, string>;
  /** The text to write in place of an edit's own. */
  amendment(call: Call): string | undefined;
}
