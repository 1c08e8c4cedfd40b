// Previews, lists and watching.
import { setTimeout as sleep } from 'node:timers/promises';
import { workspaceOf } from '../../api/folders.ts';
import type { Handlers } from '../../api/handler.ts';
import { pageOf } from '../../api/paging.ts';
import { describeOccurrence } from './describing.ts';
import { sentenceOf } from './sentence.ts';
import type { Shared } from './shared.ts';
import { instantOf, zoneOf } from './times.ts';
import { isSchedule, Timetable } from './timetable.ts';
import { checkSource } from './watching.ts';

const PREVIEWED = 5;
const COALESCE_MS = 100;

type Verb = 'preview' | 'sources' | 'get' | 'list' | 'watch' | 'occurrences';

export function readingHandlers({ surroundings, store, describe }: Shared): Handlers<`automation/${Verb}`> {
  const { parts, clock } = surroundings;
  const { ledger, configFiles } = parts;
  return {
    async 'automation/preview'({ trigger, timeZone: named, from, count = PREVIEWED }) {
      const timeZone = zoneOf(named);
      const start = from === undefined ? clock.now() : instantOf(from, timeZone);
      if (!isSchedule(trigger) && trigger.kind !== 'webhook') await checkSource(trigger, configFiles.load().config);
      const timetable = isSchedule(trigger) ? new Timetable(trigger, timeZone, start) : undefined;
      const next = timetable?.upcoming(start, count) ?? [];
      return {
        sentence: sentenceOf(trigger, timeZone),
        next: next.map((time) => new Date(time).toISOString()),
        timeZone,
      };
    },

    'automation/sources'() {
      const hasImap = configFiles.load().config.mail?.imap !== undefined;
      return {
        items: [
          { kind: 'every', title: 'At an interval' },
          { kind: 'once', title: 'Once' },
          { kind: 'daily', title: 'Daily' },
          { kind: 'weekly', title: 'Weekly' },
          { kind: 'monthly', title: 'Monthly' },
          {
            kind: 'webhook',
            title: 'A webhook',
            needs: surroundings.isServingHttp() ? undefined : 'Turn HTTP on with `cairn serve`.',
          },
          { kind: 'feed', title: 'A new item in an RSS or Atom feed' },
          { kind: 'mail', title: 'A mail arriving', needs: hasImap ? undefined : 'Set mail.imap in your config.' },
          { kind: 'files', title: 'Files changing' },
        ],
      };
    },

    'automation/get': ({ automationId }) => describe(store.get(automationId)),

    'automation/list'({ workspace, archived, cursor, limit }) {
      const root = workspace && ledger.sessions.projectOf(workspaceOf(ledger, workspace));
      const found = store.list({ root, archived, before: Number(cursor) || undefined });
      return pageOf(
        limit,
        (count) => found.slice(0, count),
        describe,
        ({ seq }) => String(seq),
      );
    },

    'automation/occurrences'({ automationId, cursor, limit }) {
      const { id } = store.get(automationId);
      const unseen = ledger.inbox.unseenOf(id);
      return pageOf(
        limit,
        (count) => store.occurrencesOf(id, count, Number(cursor) || undefined),
        (record) => describeOccurrence(ledger, record, unseen),
        ({ seq }) => String(seq),
      );
    },

    async 'automation/watch'({ after }, { signal }) {
      const { changes } = store;
      if (changes.since(after)?.length === 0) await changes.next(signal);
      if (after !== undefined) await sleep(COALESCE_MS, undefined, { signal });
      return { cursor: changes.cursor };
    },
  };
}
