import { Fragment, type VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import type { Item, PromptItem, SessionState } from '../../../protocol/items.ts';
import { Actions, hasActions } from '../branching/actions.tsx';
import { PromptEditor } from '../branching/prompt-editor.tsx';
import { useDrafts } from '../drafts.tsx';
import { Artifacts } from './artifacts.tsx';
import { hasCard } from './memory-card.tsx';
import { Row } from './row.tsx';
import type { Goal } from './sought.ts';

interface Props {
  items: readonly Item[];
  state: SessionState;
  /** The run of the item after the last. Absent at the end of the conversation. */
  nextRun?: string;
  goal?: Goal;
}

/** One page of a conversation, with what the user can do there. */
export function Rows({ items, state, nextRun, goal }: Props): VNode {
  const [{ edit }, update] = useDrafts();
  const startEdit = ({ id, text }: PromptItem): void => update(() => ({ edit: { itemId: id, text } }));
  const sessionId = state.session.id;
  const waiting = new Set(state.waits.flatMap(({ itemIds }) => itemIds));
  const undone = new Set(state.undone);
  // A run that began on an earlier page may have written there.
  const writers = new Set(
    items
      .filter((item, at) => (at === 0 ? item.kind !== 'prompt' || item.steering : mayWrite(item)))
      .map(({ runId }) => runId),
  );

  return (
    <>
      {items.map((item, at) => {
        if (item.id === edit?.itemId) return <PromptEditor key={item.id} sessionId={sessionId} {...edit} />;
        const next = items[at + 1];
        const endsRun = (next?.runId ?? nextRun) !== item.runId && state.run?.id !== item.runId;
        const isLast = !next && !nextRun && !state.run && !state.session.subagentOf && !state.workflow;
        return (
          <Fragment key={item.id}>
            {item.id === goal?.itemId && <Marker goal={goal} />}
            {!hasCard(items, at) && (
              <Row item={item} waiting={waiting.has(item.id)} undone={undone.has(item.id)} isLast={isLast} />
            )}
            {endsRun && writers.has(item.runId) && <Artifacts sessionId={sessionId} itemId={item.id} />}
            {hasActions(item, next) && !state.session.subagentOf && (
              <Actions sessionId={sessionId} item={item} onEdit={startEdit} />
            )}
          </Fragment>
        );
      })}
    </>
  );
}

/** It stands before the row that a search found. */
function Marker({ goal }: { goal: Goal }): VNode {
  const marker = useRef<HTMLSpanElement>(null);
  useEffect(() => goal.reach(marker.current?.nextElementSibling), []);
  return <span hidden ref={marker} />;
}

function mayWrite(item: Item): boolean {
  return (
    item.kind === 'tool' && (item.change !== undefined || item.name === 'run_command' || item.subagent !== undefined)
  );
}
