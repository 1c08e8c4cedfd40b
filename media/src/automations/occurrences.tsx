// An automation's occurrences. The latest is open, and to look at one marks its news as seen.
import type { VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Automation, Occurrence } from '../../../protocol/methods/automations.ts';
import { readPages } from '../../../protocol/pages.ts';
import { Button, Icon, Verbatim } from '../controls.tsx';
import { useLoaded, useWhenSeen } from '../load.ts';
import { Markdown } from '../markdown/markdown.tsx';
import { usePorts } from '../ports.ts';
import { Message, Problem } from '../problem.tsx';
import { useAttempt, useSession } from '../state.ts';
import { dollars } from '../text.ts';
import { Waits } from '../waits/waits.tsx';
import { Mark, timeOf } from './marks.tsx';

const PAGE = 20;
/** How far back it looks for the occurrence that a notification names. */
const MAX_SOUGHT_PAGES = 25;
/** A workflow's, which Markdown would flatten. */
const JSON_OUTPUT = /^[[{]\n/;
const CAUSES = { schedule: 'On schedule', event: 'At an event', manual: 'By hand' };

interface Props {
  automation: Automation;
  changes: number;
  sought: string | undefined;
}

export function Occurrences({ automation: { id: automationId, unseen }, changes, sought }: Props): VNode {
  const { client } = usePorts();
  const [pages, setPages] = useState(1);
  const [toggled, setToggled] = useState<Record<string, boolean>>({});
  const marking = useAttempt();
  const { value, error } = useLoaded(
    () => readPages(pages, (cursor) => client.call('automation/occurrences', { automationId, cursor, limit: PAGE })),
    [client, automationId, pages, changes],
  );
  useLayoutEffect(() => setToggled({}), [sought]);
  useLayoutEffect(() => {
    const isFurther = sought && value?.more && !value.items.some(({ id }) => id === sought);
    if (isFurther && pages < MAX_SOUGHT_PAGES) setPages(pages + 1);
  }, [value, sought]);

  return (
    <section aria-label="Occurrences">
      <div class="line">
        <h3>Occurrences</h3>
        <span class="gap" />
        {unseen > 0 && (
          <Button look="link" onClick={() => marking.run(() => client.call('inbox/markSeen', { automationId }))}>
            Mark {unseen} as Seen
          </Button>
        )}
      </div>
      <Problem error={error ?? marking.error} />
      {value?.items.length === 0 && <p class="hint">It has not run yet.</p>}
      <ul class="rows">
        {value?.items.map((it, at) => {
          const open = toggled[it.id] ?? (sought ? it.id === sought || !it.endedAt : at === 0);
          const onToggle = (): void => setToggled({ ...toggled, [it.id]: !open });
          return <Row key={it.id} occurrence={it} isSought={it.id === sought} {...{ open, onToggle }} />;
        })}
      </ul>
      {value?.more && (
        <Button look="link" onClick={() => setPages(pages + 1)}>
          Show older
        </Button>
      )}
    </section>
  );
}

interface RowProps {
  occurrence: Occurrence;
  open: boolean;
  isSought: boolean;
  onToggle: () => void;
}

function Row({ occurrence, open, isSought, onToggle }: RowProps): VNode {
  const { status, startedAt, unseen, attention, error, text } = occurrence;
  const row = useRef<HTMLLIElement>(null);
  useLayoutEffect(() => {
    if (isSought) row.current?.scrollIntoView({ block: 'nearest' });
  }, [isSought]);
  const gist = attention ?? error?.message ?? text;
  return (
    <li ref={row}>
      <button type="button" class="summary" aria-expanded={open} onClick={onToggle}>
        <span class="line">
          <Icon name={open ? 'chevron-down' : 'chevron-right'} />
          <Mark of={status} />
          <span class="hint clipped folder">{timeOf(startedAt)}</span>
          <span class="gap" />
          {unseen && <span class="count">new</span>}
        </span>
        {!open && gist && (
          <span class="hint clipped" dir="auto">
            {gist}
          </span>
        )}
      </button>
      {open && <Details occurrence={occurrence} />}
    </li>
  );
}

function Details({ occurrence }: { occurrence: Occurrence }): VNode {
  const { client, shell } = usePorts();
  const { id: occurrenceId, status, cause, missed, tries, retryAt, events, attention, text, usage } = occurrence;
  const { sessionId, reviewSessionId, endedAt, error: failure } = occurrence;
  const { busy, error, run } = useAttempt();
  useWhenSeen(() => (occurrence.unseen ? client.call('inbox/markSeen', { occurrenceId }) : undefined), [occurrence]);

  const show = (id: string): Promise<unknown> => shell.call('shell/showSession', { sessionId: id });
  const discuss = async (): Promise<unknown> => show((await client.call('automation/discuss', { occurrenceId })).id);
  const facts = [
    CAUSES[cause],
    missed > 0 && `${missed} ${cause === 'event' ? 'more joined it' : 'missed before it'}`,
    tries > 1 && `${tries} tries`,
    retryAt && `next try ${timeOf(retryAt)}`,
    usage?.cost && dollars(usage.cost),
  ];
  return (
    <div class="details">
      <p class="hint">{facts.filter(Boolean).join(' · ')}</p>
      {events.length > 0 && (
        <ul class="events" aria-label="Events" tabIndex={0}>
          {events.map((event) => (
            <li dir="auto">
              <Verbatim text={event} />
            </li>
          ))}
        </ul>
      )}
      {attention && <Message level="warning">{attention}</Message>}
      {failure && <Message level="error">{failure.message}</Message>}
      {text && (JSON_OUTPUT.test(text) ? <pre class="plain">{text}</pre> : <Markdown text={text} />)}
      {status === 'waiting' && sessionId && <OpenWaits sessionId={sessionId} />}
      <div class="actions">
        {reviewSessionId && (
          <Button look="primary" onClick={() => run(() => show(reviewSessionId))}>
            Open Review
          </Button>
        )}
        {sessionId && endedAt && (
          <Button title="Go on from this result in a new chat" disabled={busy} onClick={() => run(discuss)}>
            Discuss
          </Button>
        )}
        {sessionId && <Button onClick={() => run(() => show(sessionId))}>Open Session</Button>}
      </div>
      <Problem error={error} />
    </div>
  );
}

/** The chat's own cards. */
function OpenWaits({ sessionId }: { sessionId: string }): VNode {
  const { view, error } = useSession(sessionId);
  const cards = useRef<HTMLDivElement>(null);
  // In a low view, their buttons would lie past the edge.
  useLayoutEffect(() => {
    cards.current?.scrollIntoView({ block: 'nearest' });
  }, [view !== undefined]);
  return <div ref={cards}>{view ? <Waits state={view.state} /> : <Problem error={error} />}</div>;
}
