// Workflows: fixed recipes that are ordinary runs. A stage stands in for the model, and the pipeline does the rest.
import { workflowMethods, type WorkflowProgress } from '../../../../protocol/methods/workflows.ts';
import type { ActiveRun } from '../../agent/active-run.ts';
import type { Feature, Need } from '../../agent/feature.ts';
import type { Leader } from '../../agent/slash-command.ts';
import type { Stage } from '../../agent/stage.ts';
import type { Handlers } from '../../api/handler.ts';
import { lazyHandlers } from '../../api/lazy.ts';
import { WORKFLOW } from '../../ledger/event-types.ts';
import type { Ledger } from '../../ledger/ledger.ts';
import { Alarms } from './alarms.ts';
import { workflowFiles } from './files.ts';
import { progressOf } from './progress.ts';
import { Records } from './records.ts';
import type { Surroundings } from './surroundings.ts';

export interface Workflows extends Feature {
  handlers: Handlers<keyof typeof workflowMethods>;
  stageOf(run: ActiveRun): Promise<Stage> | undefined;
  /** Of the session's active run, else of its latest. */
  progressIn(sessionId: string): WorkflowProgress | undefined;
  /** Checks the workflow of this name, for another feature to start. */
  leaderOf(name: string, need: Need): Promise<Leader>;
  resume(): void;
  stop(): void;
}

const load = (): Promise<typeof import('./loaded.ts')> => import('./loaded.ts');

export function createWorkflows({ db, runs, events, sessions }: Ledger, surroundings: () => Surroundings): Workflows {
  const records = new Records(db);
  const alarms = new Alarms(records, surroundings);

  async function served(): Promise<Workflows['handlers']> {
    const { launchingHandlers, inspectingHandlers, eventHandlers } = await load();
    const given = [surroundings(), records] as const;
    return { ...launchingHandlers(...given), ...inspectingHandlers(...given), ...eventHandlers(...given, alarms) };
  }

  return {
    async commands(_config, root, need) {
      const { parts } = surroundings();
      if (!need || workflowFiles(parts.home, root).length === 0) return [];
      const { listWorkflows, commandOf } = await load();
      return listWorkflows(parts, root).map((listed) => commandOf(parts, records, listed, need, false));
    },
    async target(name, need) {
      const { parts } = surroundings();
      const { workflowNamed, commandOf } = await load();
      return commandOf(parts, records, workflowNamed(parts, need.root, name), need, true);
    },
    async leaderOf(name, need) {
      const { parts } = surroundings();
      const { workflowNamed, leaderOf } = await load();
      return leaderOf(parts, records, workflowNamed(parts, need.root, name), need);
    },
    stageOf: (run) =>
      run.settings.model === WORKFLOW
        ? load().then(({ WorkflowStage }) => new WorkflowStage(run, records, alarms))
        : undefined,
    progressIn(sessionId) {
      // One that was withdrawn from the queue has no event.
      const run = runs.current(sessionId) ?? runs.find(events.runAt(sessions.get(sessionId).head) ?? '');
      return run?.sessionId === sessionId && run.settings.model === WORKFLOW
        ? progressOf(surroundings(), records, run)
        : undefined;
    },
    resume: () => alarms.resume(),
    stop: () => alarms.stop(),
    handlers: lazyHandlers(workflowMethods, served),
  };
}
