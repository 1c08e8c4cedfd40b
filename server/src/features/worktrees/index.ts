import type { worktreeMethods } from '../../../../protocol/methods/worktrees.ts';
import type { AgentParts } from '../../agent/active-run.ts';
import type { Runner } from '../../agent/runner.ts';
import { requireScope } from '../../api/dispatch.ts';
import type { Handlers } from '../../api/handler.ts';
import { Turns } from '../../checkpoints/turns.ts';

export function worktreeHandlers(parts: AgentParts, runner: Runner): Handlers<keyof typeof worktreeMethods> {
  const turns = new Turns();

  /** One at a time, so that none finds a worktree half made or half gone, and a repeat finds the first result. */
  function inTurn<T>(method: string, commandId: string | undefined, work: () => Promise<T>): Promise<T> {
    const { commands } = parts.ledger;
    return turns.take('worktrees', async () => {
      if (commands.isDone(method, commandId)) return commands.once(method, commandId, work);
      const result = await work();
      return commands.once(method, commandId, () => result);
    });
  }

  return {
    'worktree/fork': ({ commandId, sessionId, at }, { caller }) =>
      inTurn('worktree/fork', commandId, async () =>
        (await import('./making.ts')).forkIntoWorktree(parts, caller, sessionId, at),
      ),

    'worktree/enter': ({ commandId, sessionId }, { caller }) =>
      inTurn('worktree/enter', commandId, async () =>
        (await import('./making.ts')).enterWorktree(parts, caller, sessionId),
      ),

    'worktree/compare': ({ sessionId, diffs = false }, { caller }) =>
      inTurn('worktree/compare', undefined, async () =>
        (await import('./comparing.ts')).describeFiles(parts, caller, sessionId, diffs),
      ),

    'worktree/apply'({ commandId, sessionId, approveAll, alwaysAsk }, { caller }) {
      if (approveAll) requireScope(caller, 'approve', 'approveAll');
      return inTurn('worktree/apply', commandId, async () =>
        (await import('./applying.ts')).bringBack(parts, runner, caller, sessionId, { approveAll, alwaysAsk }),
      );
    },

    'bundle/apply': (params, { caller }) =>
      inTurn('bundle/apply', params.commandId, async () =>
        (await import('./bundles.ts')).applyBundle(parts, runner, caller, params),
      ),

    'worktree/remove': (params, { caller }) =>
      inTurn('worktree/remove', params.commandId, async () =>
        (await import('./making.ts')).removeWorktree(parts, caller, params),
      ),
  };
}
