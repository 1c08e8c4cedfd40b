// The cards that ask the user something. None of them takes the focus.
import type { VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { SessionState } from '../../../protocol/items.ts';
import type { Wait } from '../../../protocol/resources.ts';
import { Button, Verbatim } from '../controls.tsx';
import { Asker } from '../subagents.tsx';
import { useAnswering } from './answer.ts';
import { Card, Choices, Field, Refusal, Warning } from './card.tsx';
import { useRescuedDrafts } from './draft.ts';
import { EventCard } from './event-card.tsx';
import { GateCard } from './gate-card.tsx';
import { ReviewCard } from './review-card.tsx';
import { WaitDiff } from './wait-diff.tsx';

const SETTLE_MS = 600;

export function Waits({ state }: { state: SessionState }): VNode | null {
  useRescuedDrafts(state);
  const { waits } = state;
  const settling = useSettling(waits);
  if (waits.length === 0) return null;
  const [first, ...others] = waits.filter(({ change }) => change);
  return (
    <div class="waits" data-settling={settling || undefined} onClickCapture={settling ? ignore : ignoreRepeat}>
      {first && <ReviewCard waits={[first, ...others]} />}
      {waits.map((wait) => {
        if (wait.change) return null;
        if (wait.gate) return <GateCard key={wait.id} wait={wait} gate={wait.gate} />;
        if (wait.event) return <EventCard key={wait.id} wait={wait} event={wait.event} />;
        const Ask = wait.kind === 'question' ? QuestionCard : ApprovalCard;
        return <Ask key={wait.id} wait={wait} />;
      })}
    </div>
  );
}

/** Subagents ask at any time. What one adds beside an open card must not take a click that was meant for that. */
function useSettling(waits: Wait[]): boolean {
  const [settling, setSettling] = useState(false);
  const shown = useRef<string[]>([]);
  const timer = useRef<number | undefined>(undefined);
  useLayoutEffect(() => {
    const added = waits.filter(({ id }) => !shown.current.includes(id));
    shown.current = waits.map(({ id }) => id);
    if (added.length === 0 || added.length === waits.length || !waits.some(({ subagent }) => subagent)) return;
    setSettling(true);
    clearTimeout(timer.current);
    timer.current = setTimeout(() => setSettling(false), SETTLE_MS);
  }, [waits]);
  return settling;
}

function ignore(event: MouseEvent): void {
  event.stopPropagation();
}

/** The second half of a double click would land on the next card, and approve it unseen. */
function ignoreRepeat(event: MouseEvent): void {
  if (event.detail > 1) event.stopPropagation();
}

function lookOf({ title, command, url, input }: Wait): { icon: string; title: string; yes: string; subject?: string } {
  // The title goes on to say whether it runs in the background, or outside the sandbox.
  if (command)
    return { icon: 'terminal', title: `${title.replace('a command', 'this command')}?`, yes: 'Run', subject: command };
  if (url) return { icon: 'globe', title: `${title}?`, yes: 'Fetch', subject: url };
  return { icon: 'shield', title, yes: 'Allow', subject: input };
}

function ApprovalCard({ wait }: { wait: Wait }): VNode {
  const answering = useAnswering(wait);
  const { icon, title, yes, subject } = lookOf(wait);
  return (
    <Card icon={icon} title={title}>
      <Asker wait={wait} />
      {subject && (
        <pre class="command">
          <Verbatim text={subject} />
        </pre>
      )}
      {wait.diff && <WaitDiff wait={wait} />}
      <Warning wait={wait} />
      <Choices waits={[wait]} words={{ yes, no: 'Deny', reason: 'Reason' }} answering={answering} />
    </Card>
  );
}

function QuestionCard({ wait }: { wait: Wait }): VNode {
  const answering = useAnswering(wait);
  const { answer, draft, busy } = answering;
  const [asked, setAsked] = useState(false);
  const options = wait.options ?? [];
  const typed = draft.text ?? (options.length > 0 ? undefined : '');
  function reply(text: string): void {
    if (text.trim()) answer([wait], { decision: 'approve', text });
  }

  return (
    <Card icon="question" title="Cairn has a question">
      <Asker wait={wait} />
      <p class="plain" dir="auto">
        {wait.title}
      </p>
      <div class="options">
        {options.map((option) => (
          <Button disabled={busy} onClick={() => reply(option)}>
            {option}
          </Button>
        ))}
        {typed === undefined && (
          <Button
            look="link"
            onClick={() => {
              setAsked(true);
              draft.set('');
            }}
          >
            Something else…
          </Button>
        )}
      </div>
      {typed !== undefined && (
        <>
          <Field label="Your answer" placeholder="Your answer" onEnter={() => reply(typed)} {...{ asked, answering }} />
          <div class="actions">
            <Button look="primary" disabled={busy || !typed.trim()} onClick={() => reply(typed)}>
              Answer
            </Button>
          </div>
        </>
      )}
      <Refusal answering={answering} />
    </Card>
  );
}
