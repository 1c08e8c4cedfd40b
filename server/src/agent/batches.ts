// Which of a reply's calls go together. A model's may depend on those before them. A recipe's are independent.
import type { Call } from '../ledger/history.ts';
import type { ActiveRun } from './active-run.ts';
import type { DecidedJob } from './jobs.ts';
import { MAX_SUBAGENTS_AT_ONCE } from './subagents.ts';
import type { Action } from './tool.ts';

export interface Batching {
  /** The calls to prepare and decide on now, of those that are open. */
  next(calls: Call[]): Call[];
  /** Of the jobs that need no more answer, those that stay behind for now, while the user is asked about others. */
  held(ready: DecidedJob[], asked: DecidedJob[]): DecidedJob[];
  /** Those that run side by side, after the others have run in turn. */
  sideBySide(ready: DecidedJob[]): DecidedJob[];
}

/** Reads run side by side, and edits are reviewed together. */
const SIZES: Record<Action['kind'], number> = {
  read: 16,
  change: Infinity,
  move: Infinity,
  command: 1,
  fetch: 1,
  chore: 1,
  call: 1,
  subagent: MAX_SUBAGENTS_AT_ONCE,
  question: 1,
};

const isCommand = ({ action }: DecidedJob): boolean => action.kind === 'command';

const INDEPENDENT: Batching = {
  next: (calls) => calls,
  // Commands that are to run side by side start once the last of them is answered.
  held: (ready, asked) => (asked.some(isCommand) ? ready.filter((job) => isCommand(job) && job.wait?.answer) : []),
  sideBySide: (ready) => ready.filter(({ action }) => action.kind !== 'change' && action.kind !== 'move'),
};

function inOrder(run: ActiveRun): Batching {
  return {
    // Nothing overtakes a call of another kind.
    next(calls) {
      const toolbox = run.toolbox();
      const kinds = calls.map((call) => toolbox.find(call.part.name)?.kind);
      const length = SIZES[kinds[0] ?? 'command'];
      const end = kinds.findIndex((kind, index) => kind !== kinds[0] || index >= length);
      return end < 0 ? calls : calls.slice(0, end);
    },
    held: () => [],
    sideBySide: (ready) => (ready.every(({ action }) => action.kind === 'read') ? ready : []),
  };
}

export function batchingOf(run: ActiveRun): Batching {
  return run.stage?.recipe ? INDEPENDENT : inOrder(run);
}
