// What the options of an export leave out.
import { REDACTED } from '../../text/credentials.ts';
import { DENIED_BY_USER } from '../../ledger/history.ts';
import { placementOf, type SharedEvent, type SharedSession } from './document.ts';

/** Anything shorter occurs in a sentence by chance. */
const MIN_REPEATED_CHARACTERS = 4;

export function withoutSystem(session: SharedSession): SharedSession {
  function strip(event: SharedEvent): SharedEvent {
    if (event.type === 'briefing' && event.file) return { ...placementOf(event), type: 'briefing', text: REDACTED };
    if (event.type !== 'prompt' || !event.settings) return event;
    return { ...event, settings: { ...event.settings, system: undefined, agent: undefined, agentName: undefined } };
  }
  return { ...session, events: session.events.map(strip) };
}

/** A tool's output can repeat an argument in any form, at any later call, so none is kept. */
export function withoutArguments(session: SharedSession): SharedSession {
  const pieces = [...new Set(session.events.flatMap(argumentsOf).flatMap((text) => text.split('\n')))]
    .map((line) => line.trim())
    .filter((line) => line.length >= MIN_REPEATED_CHARACTERS);
  const vet = (text: string): string => (pieces.some((piece) => text.includes(piece)) ? REDACTED : text);
  const summary = session.summary && vet(session.summary);
  return { ...session, summary, events: session.events.map((event) => redact(event, vet)) };
}

/** Events that repeat arguments are built anew, so that a field that they gain is left out until it is named here. */
function redact(event: SharedEvent, vet: (text: string) => string): SharedEvent {
  const placement = placementOf(event);
  switch (event.type) {
    case 'prompt':
    case 'hook':
      return event;
    case 'briefing':
      // Which folder's instructions came says where a call went.
      return event.file ? { ...placement, type: 'briefing', text: REDACTED } : event;
    case 'hooked':
      return { ...placement, type: 'hooked', text: event.text && REDACTED };
    case 'reply': {
      const parts = event.parts.map((part) =>
        part.type === 'call'
          ? { type: part.type, id: part.id, name: part.name, arguments: JSON.stringify(blanked(parse(part.arguments))) }
          : part,
      );
      return { ...event, parts };
    }
    case 'intent':
      return { ...placement, type: 'intent', callIds: event.callIds, rule: REDACTED, sandboxed: event.sandboxed };
    case 'redirect':
      return { ...placement, type: 'redirect', callId: event.callId, input: blanked(event.input) };
    case 'result': {
      const { callId, status, rule } = event;
      return {
        ...placement,
        type: 'result',
        callId,
        status,
        text: REDACTED,
        rule: rule === DENIED_BY_USER ? rule : undefined,
      };
    }
    case 'effects':
      return { ...placement, type: 'effects', effects: [], uncovered: ['What a command changed was redacted.'] };
    case 'rewind': {
      const effects = event.effects.map(() => ({ path: REDACTED, before: null, after: null }));
      return { ...placement, type: 'rewind', what: event.what, undo: event.undo, effects };
    }
    case 'memory':
      return { ...placement, type: 'memory', title: 'Wrote to memory', added: REDACTED, undoable: false };
    case 'compaction':
      return { ...event, summary: event.summary && REDACTED };
    case 'notice':
      return { ...event, text: vet(event.text) };
    case 'moved':
      return event;
    case 'end': {
      const { outcome, error } = event;
      // A step's failure quotes its result.
      const message = error?.code.startsWith('step_') ? REDACTED : vet(error?.message ?? '');
      return { ...placement, type: 'end', outcome, error: error && { ...error, message } };
    }
  }
}

/** The names of the parameters stay. */
function blanked(input: unknown): Record<string, string> {
  const names = input instanceof Object && !Array.isArray(input) ? Object.keys(input) : [];
  return Object.fromEntries(names.map((name) => [name, REDACTED]));
}

function parse(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return json;
  }
}

/** With the paths as Cairn spells them, which is how a notice names a file. */
function argumentsOf(event: SharedEvent): string[] {
  if (event.type === 'reply')
    return stringsIn(event.parts.map((part) => part.type === 'call' && parse(part.arguments)));
  if (event.type === 'redirect') return stringsIn(event.input);
  if (event.type === 'intent') return stringsIn([event.change?.path, event.move?.from, event.move?.to]);
  return [];
}

function stringsIn(root: unknown): string[] {
  const values = [root];
  for (const value of values) if (value instanceof Object) for (const inner of Object.values(value)) values.push(inner);
  return values.filter((value) => typeof value === 'string');
}
