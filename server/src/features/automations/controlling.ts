// Pausing, resuming, running by hand, stopping, archiving and discussing.
import { CairnError } from '../../../../protocol/errors.ts';
import type { Automation } from '../../../../protocol/methods/automations.ts';
import { keysIn } from '../../agent/keys.ts';
import { moveSession } from '../../api/branching.ts';
import type { Handlers } from '../../api/handler.ts';
import { answerWait } from '../../api/waits.ts';
import type { Event } from '../../ledger/event-types.ts';
import { fork } from '../../ledger/forks.ts';
import { describeSession } from '../../view/resources.ts';
import { refuseArchived } from './defining.ts';
import { describeOccurrence } from './describing.ts';
import { beginByHand, timetableOf } from './firing.ts';
import { keepKeys, keptKeys } from './kept-keys.ts';
import type { Shared } from './shared.ts';
import type { AutomationRecord } from './store.ts';

const REAL_FOLDER = 'the real folder, which has the changes made so far only once the user accepts them';

type Verb = 'pause' | 'resume' | 'run' | 'stop' | 'archive' | 'discuss' | 'keepKeys';

export function controllingHandlers({
  surroundings,
  store,
  scheduler,
  describe,
}: Shared): Handlers<`automation/${Verb}`> {
  const { parts, clock, runner } = surroundings;
  const { ledger, feed, home } = parts;
  const { commands, sessions, events, inbox } = ledger;

  /** Whatever was due or waiting is dropped, and its source starts afresh. */
  function enter(
    { id, state: old, epoch, definition, setAt }: AutomationRecord,
    state: AutomationRecord['state'],
  ): Automation {
    if (old === state) return describe(store.get(id));
    store.dropWaiting(id);
    const nextAt = state === 'active' ? timetableOf(definition, setAt)?.next(clock.now()) : undefined;
    return describe(store.update(id, { state, nextAt, epoch: epoch + 1, sourceState: undefined }));
  }

  function live(automationId: string): AutomationRecord {
    const record = store.get(automationId);
    refuseArchived(record);
    return record;
  }

  return {
    'automation/pause': ({ commandId, automationId }) =>
      commands.once('automation/pause', commandId, () => enter(live(automationId), 'paused')),

    'automation/resume': ({ commandId, automationId }) =>
      commands.once('automation/resume', commandId, () => enter(live(automationId), 'active')),

    'automation/archive': ({ commandId, automationId }) =>
      commands.once('automation/archive', commandId, () => {
        const record = store.get(automationId);
        const open = store.open(record.id);
        if (open) scheduler.occurrences.stop(open);
        return enter(record, 'archived');
      }),

    'automation/run': ({ commandId, automationId }) =>
      commands.once('automation/run', commandId, () => {
        const { id, definition } = live(automationId);
        if (store.open(id))
          throw new CairnError(
            'automation_busy',
            `"${definition.name}" has an occurrence under way. Let it end, or stop it.`,
          );
        return describeOccurrence(ledger, beginByHand(store, id, clock.now()));
      }),

    async 'automation/stop'({ commandId, automationId }, { signal }) {
      const occurrenceId = commands.once('automation/stop', commandId, () => {
        const { id, definition } = store.get(automationId);
        const open = store.open(id);
        if (!open) throw new CairnError('automation_idle', `"${definition.name}" has no occurrence under way.`);
        scheduler.occurrences.stop(open);
        return open.id;
      });
      while (store.occurrence(occurrenceId).endedAt === undefined) await store.changes.next(signal);
      return describeOccurrence(ledger, store.occurrence(occurrenceId));
    },

    'automation/discuss': ({ commandId, occurrenceId }) =>
      commands.once('automation/discuss', commandId, () => {
        const { automationId, sessionId = '', runId } = store.occurrence(occurrenceId);
        const parent = sessions.find(sessionId);
        const own: Event[] = [];
        for (const event of events.backwards(parent?.head ?? null)) {
          if (event.runId === runId) own.unshift(event);
          else if (own.length > 0) break;
        }
        if (!parent || own.length === 0)
          throw new CairnError(
            'not_found',
            'That occurrence has no conversation: it has not begun, or its session was deleted.',
          );
        // Once it has left its worktree, a briefing says so. What follows that is the next occurrence's.
        const left = own.findIndex(
          ({ type }, at) => type === 'moved' && own.slice(0, at).some((it) => it.type === 'end'),
        );
        const hasLeft = left >= 0 && ledger.runs.find(runId ?? '')?.settings.workspace !== parent.project;
        const last = left < 0 ? own.at(-1) : own[hasLeft ? left + 1 : left - 1];
        const workspace = left < 0 ? parent.workspace : parent.project;
        const title = `Discuss: ${store.get(automationId).definition.name}`;
        const session = fork(ledger, parent, last, { workspace, title, mode: 'ask' });
        // What a chat wrote in the worktree would be in no review.
        if (workspace !== parent.project) moveSession(parts, session.id, parent.project, REAL_FOLDER);
        if (inbox.markSeen({ occurrenceId }))
          inbox.add({ kind: 'seen', title: '', text: '', automationId, occurrenceId });
        ledger.db.afterCommit(() => feed.stateChanged(session.id));
        return describeSession(ledger, sessions.get(session.id));
      }),

    'automation/keepKeys'({ forget }, { caller }) {
      const configs = [undefined, ...new Set(store.list().map(({ root }) => root))].map(
        (root) => parts.configFiles.load(root).config,
      );
      const names = configs.flatMap((config) => parts.keyVariables(config)).filter((name) => name !== 'CAIRN_TOKEN');
      const keys = forget ? {} : { ...keptKeys(home), ...keysIn(caller.environment, names) };
      keepKeys(home, keys);
      const held =
        Object.keys(keys).length === 0
          ? []
          : store.allOpen().flatMap(({ runId }) => ledger.waits.openOfRun(runId ?? ''));
      for (const { id, gate } of held)
        if (gate === 'key') ledger.db.durably(() => answerWait(parts, runner, caller, id, { decision: 'approve' }));
      return { names: Object.keys(keys).toSorted() };
    },
  };
}
