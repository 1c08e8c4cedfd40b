// Leaving out what secret files hold, since masking knows only some of what is in them.
import type { StoredEffect } from '../../ledger/event-types.ts';
import { fingerprint } from '../../text/fingerprint.ts';
import { placementOf, type SharedEvent } from './document.ts';

/** Takes a stored path. */
export type IsSecret = (path: string) => boolean;

const LEFT_OUT = '[Left out of the export, as this file may hold secrets.]';

/** A file that a secret one was moved or copied to is as secret. */
export function withCopies(events: readonly SharedEvent[], isNamed: IsSecret): IsSecret {
  const [copies, contents] = [new Set<string>(), new Set<string | undefined>()];
  const isSecret: IsSecret = (path) => copies.has(path) || isNamed(path);
  const empty = fingerprint('');
  for (const event of events) {
    if (event.type === 'intent') {
      const { change, move } = event;
      if (change && isSecret(change.path)) contents.add(change.before ?? undefined).add(change.after);
      if (move?.to !== undefined && isSecret(move.from)) copies.add(move.to);
    }
    if (event.type !== 'effects') continue;
    for (const { path, before, after } of event.effects)
      if (isSecret(path)) contents.add(before?.blob).add(after?.blob);
    for (const { path, after } of event.effects)
      if (after && after.blob !== empty && contents.has(after.blob)) copies.add(path);
  }
  return isSecret;
}

function cannotRewind(path: string): string {
  return `${path} cannot be rewound: the export left out what it held, as that may be secret.`;
}

/** No stand-in takes the place of a file's contents, since a rewind would write it. */
export function withoutSecretFiles(events: readonly SharedEvent[], isNamed: IsSecret): SharedEvent[] {
  const isSecret = withCopies(events, isNamed);
  const anySecret = (...paths: (string | undefined)[]): boolean => paths.some((it) => it !== undefined && isSecret(it));
  return events.flatMap((event): SharedEvent | SharedEvent[] => {
    if (event.type === 'intent') {
      const paths = [event.change?.path, event.move?.from, event.move?.to].filter((path) => path !== undefined);
      if (!anySecret(...paths)) return event;
      // The later one keeps the id, which the next event has as its parent.
      const id = crypto.randomUUID();
      return [
        { ...event, id, change: undefined, move: undefined },
        { ...placementOf(event), parent: id, type: 'effects', effects: [], uncovered: paths.map(cannotRewind) },
      ];
    }
    if (event.type === 'effects') {
      const notes = event.effects.flatMap(({ path }) => (isSecret(path) ? cannotRewind(path) : []));
      const effects = event.effects.filter(({ path }) => !isSecret(path));
      return { ...event, effects, uncovered: [...event.uncovered, ...notes] };
    }
    if (event.type === 'rewind') {
      // Its item still counts the file.
      const emptied = (it: StoredEffect): StoredEffect => ({ path: it.path, before: null, after: null });
      return { ...event, effects: event.effects.map((it) => (isSecret(it.path) ? emptied(it) : it)) };
    }
    if (event.type !== 'result') return event;
    const { change, seen } = event;
    if (change) return anySecret(change.path, change.to?.path) ? { ...event, diff: undefined, seen: undefined } : event;
    // With no change, a diff is an amendment that was kept from the model.
    const rest = { ...event, diff: undefined };
    return anySecret(seen?.path)
      ? { ...rest, text: LEFT_OUT, data: undefined, seen: undefined, files: undefined }
      : rest;
  });
}
