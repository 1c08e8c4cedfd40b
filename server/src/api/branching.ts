// Forking a session, and sending an earlier prompt again.
import { CairnError } from '../../../protocol/errors.ts';
import type { AgentParts } from '../agent/active-run.ts';
import type { Runner } from '../agent/runner.ts';
import { WORKFLOW, type Event, type EventOf } from '../ledger/event-types.ts';
import { fork } from '../ledger/forks.ts';
import type { Ledger } from '../ledger/ledger.ts';
import type { SessionRecord } from '../ledger/sessions.ts';
import { describeSession } from '../view/resources.ts';
import { readMessage } from './commands.ts';
import type { Handlers } from './handler.ts';
import { restrictionsOf, startRun } from './runs.ts';

/** The last event that a fork at this item shares. With no item it is the session's last, if it has any. */
export function forkPoint({ events }: Ledger, session: SessionRecord, itemId: string | undefined): Event | undefined {
  if (itemId !== undefined) return events.endOfExchange(session.id, events.ofItem(session.id, itemId));
  return events.backwards(session.head).next().value;
}

/** Tells the model that the paths in its history are no longer the workspace's. `what` describes the new folder. */
export function tellOfMove({ sessions, events }: Ledger, sessionId: string, from: string, what: string): void {
  const { head, workspace } = sessions.get(sessionId);
  const last = events.backwards(head).next().value;
  const text = `The workspace is now ${workspace}: ${what}. Use it wherever earlier messages name ${from}.`;
  if (last) events.append(sessionId, last.runId, { type: 'briefing', text });
}

/** For a session that has no run, and whose folder is about to go. */
export function moveSession({ ledger, feed }: AgentParts, sessionId: string, to: string, what: string): void {
  const { workspace, name, head } = ledger.sessions.get(sessionId);
  const isTaken = name !== null && ledger.sessions.find(name, to) !== undefined;
  ledger.sessions.update(sessionId, {
    workspace: to,
    project: ledger.sessions.projectOf(to),
    name: isTaken ? null : name,
  });
  // What it did to files happened in the other folder, so a rewind must stop here.
  const last = ledger.events.backwards(head).next().value;
  if (last) ledger.events.append(sessionId, last.runId, { type: 'moved' });
  tellOfMove(ledger, sessionId, workspace, what);
  ledger.db.afterCommit(() => {
    feed.reset(sessionId);
    feed.stateChanged(sessionId);
  });
}

function promptAt({ events }: Ledger, session: SessionRecord, itemId: string | undefined): EventOf<'prompt'> {
  for (const event of events.backwards(itemId === undefined ? session.head : events.ofItem(session.id, itemId).id)) {
    if (event.type === 'prompt') return event;
  }
  throw new CairnError('not_found', `Session ${session.id} has no prompt to send again.`);
}

export function branchingHandlers(parts: AgentParts, runner: Runner): Handlers<'session/fork' | 'session/resend'> {
  const { ledger, feed } = parts;
  const { sessions, events, commands, blobs, db } = ledger;
  return {
    'session/fork': ({ commandId, sessionId, at }) =>
      commands.once('session/fork', commandId, () => {
        const parent = sessions.get(sessionId);
        const session = fork(ledger, parent, forkPoint(ledger, parent, at));
        db.afterCommit(() => feed.stateChanged(session.id));
        return describeSession(ledger, session);
      }),

    async 'session/resend'({ commandId, sessionId, at, prompt, model }, request) {
      const original = commands.isDone('session/resend', commandId)
        ? undefined
        : promptAt(ledger, sessions.get(sessionId), at);
      // A workflow is started anew from its command.
      const typed = prompt ?? (original?.settings?.model === WORKFLOW ? original.text : undefined);
      const said = original && typed ? await readMessage(parts, sessionId, typed, [], request) : undefined;
      if (said && !prompt && (!said.lead || original?.settings?.secrets?.length))
        throw new CairnError(
          'invalid_params',
          'That workflow cannot be sent again as it is. Replay it from its first step.',
        );
      const added = said?.files ?? [];
      return commands.once('session/resend', commandId, () => {
        const parent = sessions.get(sessionId);
        const { parent: before, files = [], settings, ...earlier } = promptAt(ledger, parent, at);
        const { text, expansion } = said ?? earlier;
        const session = fork(ledger, parent, events.backwards(before).next().value);
        const kept = files.filter(({ name }) => !added.some((file) => file.name === name));
        const message = { text, expansion, files: [...kept, ...added.map((file) => blobs.putFile(file))] };
        const options = { ...restrictionsOf(settings), model, compact: said?.compact, lead: said?.lead };
        const runId = startRun(parts, runner, request.caller, session, message, options);
        return { session: describeSession(ledger, sessions.get(session.id)), runId };
      });
    },
  };
}
