// The inbox. The dashboard claims nothing, so an editor still notifies.
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { ageOf } from '../../../protocol/age.ts';
import type { InboxEntry, InboxKind } from '../../../protocol/methods/inbox.ts';
import { readPages } from '../../../protocol/pages.ts';
import { watchInbox } from '../../../protocol/watch.ts';
import { Button, Icon } from '../controls.tsx';
import { useChanges, useLoaded } from '../load.ts';
import { usePorts } from '../ports.ts';
import { Problem } from '../problem.tsx';
import { useAttempt } from '../state.ts';
import { nameOf } from '../uris.ts';
import { hrefOf } from './place.ts';

const MAX_COUNTED = 99;
const KINDS: Partial<Record<InboxKind, { word: string; icon: string }>> = {
  waiting: { word: 'Asked you', icon: 'bell-dot' },
  finished: { word: 'Finished', icon: 'pass' },
  failed: { word: 'Failed', icon: 'error' },
  news: { word: 'News', icon: 'megaphone' },
};

/** An answered wait is seen without a new entry, so a change of sessions counts as one of the inbox. */
export function useInbox(sessionChanges: number): { changes: number; unseen: string | undefined } {
  const { client } = usePorts();
  const changes = sessionChanges + useChanges((changed, signal) => watchInbox(client, changed, signal));
  const { value } = useLoaded(() => client.call('inbox/list', { unseen: true, limit: MAX_COUNTED }), [client, changes]);
  return { changes, unseen: value?.items.length ? `${value.items.length}${value.next ? '+' : ''}` : undefined };
}

export function InboxPage({ changes, hasUnseen }: { changes: number; hasUnseen: boolean }): VNode {
  const { client } = usePorts();
  const [pages, setPages] = useState(1);
  const [unseen, setUnseen] = useState(false);
  const marking = useAttempt();
  async function read(cursor: string | undefined): Promise<{ items: InboxEntry[]; next?: string }> {
    const { items, next } = await client.call('inbox/list', { unseen, limit: 50, before: Number(cursor) || undefined });
    return { items, next: next?.toString() };
  }
  const { value, error } = useLoaded(() => readPages(pages, read), [client, pages, unseen, changes]);
  const mark = (which: { seqs: number[] } | { upTo: number }): void =>
    marking.run(() => client.call('inbox/markSeen', which));

  return (
    <div class="automations inbox">
      <div class="actions">
        <Button disabled={!hasUnseen} onClick={() => mark({ upTo: value?.items[0]?.seq ?? 0 })}>
          Mark All as Seen
        </Button>
        <span class="gap" />
        <Button look="link" onClick={() => setUnseen(!unseen)}>
          {unseen ? 'Show All' : 'Show Only Unseen'}
        </Button>
      </div>
      <Problem error={error ?? marking.error} />
      {value?.items.length === 0 && (
        <p class="hint">Nothing here. Runs that wait, finish or fail, and the news of automations, come here.</p>
      )}
      <ul class="rows" aria-label="Inbox">
        {value?.items.map((entry) => (
          <Row key={entry.seq} entry={entry} onSeen={() => mark({ seqs: [entry.seq] })} />
        ))}
      </ul>
      {value?.more && (
        <Button look="link" onClick={() => setPages(pages + 1)}>
          Show older
        </Button>
      )}
    </div>
  );
}

function Row({ entry, onSeen }: { entry: InboxEntry; onSeen: () => void }): VNode {
  const { kind, title, text, time, workspace, seen, sessionId, automationId, occurrenceId } = entry;
  const place = automationId
    ? { page: 'automations', automation: automationId, occurrence: occurrenceId }
    : { session: sessionId };
  return (
    <li>
      <a class="summary" href={hrefOf(place)}>
        <span class="line">
          <b class="clipped" dir="auto">
            {title || 'New session'}
          </b>
          {!seen && <span class="count">new</span>}
        </span>
        <span class="task" dir="auto">
          {text}
        </span>
        <span class="standing">
          <span class="state" data-state={seen ? undefined : kind}>
            <Icon name={KINDS[kind]?.icon ?? 'info'} />
            {KINDS[kind]?.word}
          </span>
          {[workspace && nameOf(workspace), ageOf(time)].filter(Boolean).join(' · ')}
        </span>
      </a>
      <Button look="quiet" icon="check" label="Mark as Seen" disabled={seen} onClick={onSeen} />
    </li>
  );
}
