import type { inboxMethods } from '../../../protocol/methods/inbox.ts';
import type { Ledger } from '../ledger/ledger.ts';
import { workspaceOf } from './folders.ts';
import type { Handlers } from './handler.ts';

const DEFAULT_LIMIT = 100;

export function inboxHandlers(ledger: Ledger): Handlers<keyof typeof inboxMethods> {
  const { inbox, db, sessions } = ledger;
  const projectOf = (uri: string | undefined): string | undefined =>
    uri && sessions.projectOf(workspaceOf(ledger, uri));
  return {
    'inbox/list'({ workspace, limit = DEFAULT_LIMIT, ...filter }) {
      const found = inbox.news({ ...filter, project: projectOf(workspace) }, limit + 1);
      const items = found.slice(0, limit);
      return { items, cursor: inbox.cursor, next: found.length > limit ? items.at(-1)?.seq : undefined };
    },

    async 'inbox/tail'({ after, limit = DEFAULT_LIMIT }, { signal }) {
      // A cursor from the future is another home's.
      if (after === undefined || after > inbox.cursor) return { items: [], cursor: inbox.cursor };
      for (;;) {
        const items = inbox.after(after, limit);
        const last = items.at(-1);
        if (last) return { items, cursor: last.seq };
        await inbox.next(signal);
      }
    },

    'inbox/markSeen'({ workspace, ...filter }) {
      const project = projectOf(workspace);
      db.durably(() => {
        if (inbox.markSeen({ ...filter, project })) inbox.add({ kind: 'seen', title: '', text: '', project });
      });
      return {};
    },

    'inbox/claim': ({ seq }) => ({ claimed: db.durably(() => inbox.claim(seq)) }),
  };
}
