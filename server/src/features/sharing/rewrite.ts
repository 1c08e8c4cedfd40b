// Changing what a session's events point to: their ids, blobs and files. Each switch names every type of event.
import { withoutGrants } from '../../config/agents.ts';
import type { EventBody, StoredEffect, StoredFile } from '../../ledger/event-types.ts';
import { EFFECTS_UNKNOWN, History, NOT_RUN } from '../../ledger/history.ts';
import { conversationOf, type SharedEvent } from './document.ts';

type Rename = (old: string) => string;

/** A call's id is its reply's, a dot and its place. */
function withCallIds(event: SharedEvent, rename: Rename): SharedEvent {
  const call = (id: string): string => id.replace(/^[^.]*/, rename);
  switch (event.type) {
    case 'intent':
      return { ...event, callIds: event.callIds.map(call) };
    case 'redirect':
    case 'result':
      return { ...event, callId: call(event.callId) };
    case 'prompt':
    case 'briefing':
    case 'reply':
    case 'effects':
    case 'rewind':
    case 'memory':
    case 'compaction':
    case 'notice':
    case 'hook':
    case 'hooked':
    case 'moved':
    case 'end':
      return event;
  }
}

/** `next` makes the nth id of an event or a run. */
export function withNewIds(events: SharedEvent[], next: (prefix: 'e' | 'r', n: number) => string): SharedEvent[] {
  function renaming(prefix: 'e' | 'r'): Rename {
    const names = new Map<string, string>();
    return (old) => {
      const name = names.get(old) ?? next(prefix, names.size + 1);
      names.set(old, name);
      return name;
    };
  }
  const [event, run] = [renaming('e'), renaming('r')];
  return events.map((it) =>
    withCallIds({ ...it, id: event(it.id), parent: it.parent && event(it.parent), runId: run(it.runId) }, event),
  );
}

/** `swap` gives the blob that takes another's place. */
export function withBlobs(event: SharedEvent, swap: (hash: string) => { hash: string; size: number }): SharedEvent {
  const hash: Rename = (old) => swap(old).hash;
  const file = (it: StoredFile): StoredFile => ({
    ...it,
    size: swap(it.blob).size,
    blob: hash(it.blob),
    text: it.text === undefined ? undefined : hash(it.text),
  });
  const version = (it: StoredEffect['before']): StoredEffect['before'] => it && { ...it, blob: hash(it.blob) };
  switch (event.type) {
    case 'prompt':
    case 'result':
      return { ...event, files: event.files?.map(file) };
    case 'intent': {
      const { change, move } = event;
      return {
        ...event,
        change: change && { ...change, before: change.before && hash(change.before), after: hash(change.after) },
        move: move && { ...move, saved: hash(move.saved) },
      };
    }
    case 'effects':
    case 'rewind':
      return {
        ...event,
        effects: event.effects.map((it) => ({ ...it, before: version(it.before), after: version(it.after) })),
      };
    case 'briefing':
    case 'reply':
    case 'redirect':
    case 'memory':
    case 'compaction':
    case 'notice':
    case 'hook':
    case 'hooked':
    case 'moved':
    case 'end':
      return event;
  }
}

/** `locate` gives the URI of a stored path. */
export function withUris(event: SharedEvent, locate: Rename): SharedEvent {
  if (event.type !== 'result' || !event.change) return event;
  const { path, to } = event.change;
  return { ...event, change: { ...event.change, uri: locate(path), to: to && { ...to, uri: locate(to.path) } } };
}

/** `swap` gives the name that takes the place of a subagent's, or none to leave that out. */
export function withSubagent(event: SharedEvent, swap: (old: string) => string | undefined): SharedEvent {
  return event.type === 'intent' && event.subagent !== undefined ? { ...event, subagent: swap(event.subagent) } : event;
}

/** A retry or a replay reads a prompt's settings, and what one user allowed is not another's to inherit. */
export function withoutPermissions(event: SharedEvent): SharedEvent {
  if (event.type === 'memory') return { ...event, undoable: false };
  if (event.type !== 'prompt' || !event.settings) return event;
  const pins = { ...event.settings.pins, toolModes: undefined, media: undefined };
  const agent = event.settings.agent && withoutGrants(event.settings.agent);
  const granted = {
    approveAll: undefined,
    ownToolModes: undefined,
    maxCost: undefined,
    toolsOf: undefined,
    guest: undefined,
    agentName: undefined,
    subagent: undefined,
  };
  return { ...event, settings: { ...event.settings, ...granted, pins, agent } };
}

/** The loop runs any call that it finds open, so each gets a result. */
export function withCallsClosed(events: SharedEvent[]): SharedEvent[] {
  const history = new History();
  for (const event of conversationOf(events)) history.add({ ...event, seq: 0 });
  const closed = [...events];
  for (const { id, intent, reply } of history.openCalls()) {
    const { id: parent, time } = closed.at(-1) ?? reply;
    const result = intent ? EFFECTS_UNKNOWN : { ...NOT_RUN, text: 'Not run: the session was exported first.' };
    const body: EventBody = { ...result, type: 'result', callId: id };
    closed.push({ ...body, id: crypto.randomUUID(), parent, runId: reply.runId, time });
  }
  return closed;
}
