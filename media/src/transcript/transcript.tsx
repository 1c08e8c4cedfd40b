import type { VNode } from 'preact';
import { useRef } from 'preact/hooks';
import type { Item } from '../../../protocol/items.ts';
import { isLive, type View } from '../../../protocol/view.ts';
import { Button, Icon } from '../controls.tsx';
import { EarlierPages } from './earlier.tsx';
import { useFollowEnd } from './follow-end.ts';
import { Rows } from './rows.tsx';
import type { Goal, Sought } from './sought.ts';

interface Props {
  view: View;
  sought: Sought | undefined;
  atEnd: { current: boolean };
}

export function Transcript({ view, sought, atEnd }: Props): VNode {
  const { items, earlier, state } = view;
  const { ref, away, follow, show } = useFollowEnd<HTMLDivElement>(earlier);
  const { summary } = state.session;
  atEnd.current = !away;

  const goal: Goal | undefined =
    sought?.sessionId === state.session.id
      ? {
          itemId: sought.itemId,
          reach(row) {
            if (row) show(row);
            if (sought.focus && row instanceof HTMLElement) pointOut(row);
            sought.settle();
          },
        }
      : undefined;
  const above = items.some(({ id }) => id === goal?.itemId) ? undefined : goal;
  // Pages that were let go may hold it, so a search reads them anew.
  const lastSought = useRef('');
  if (above) lastSought.current = above.itemId;

  return (
    <div class="transcript">
      <div class="scroller" ref={ref} role="log" aria-label="Conversation" aria-live="off" tabIndex={0}>
        <div class="items">
          {summary && <p class="plain hint">Summary: {summary}</p>}
          {earlier && (
            <EarlierPages
              key={earlier + lastSought.current}
              before={earlier}
              goal={above}
              scroller={ref}
              state={state}
              next={items[0]}
            />
          )}
          <Rows items={items} state={state} goal={goal} />
          {state.run?.status === 'running' && !showsProgress(items.at(-1)) && (
            <p class="working">
              <Icon name="loading" />
              Working…
            </p>
          )}
        </div>
      </div>
      {away && <Button icon="arrow-down" label="Scroll to the end" onClick={follow} />}
    </div>
  );
}

function pointOut(row: HTMLElement): void {
  row.tabIndex = -1;
  row.focus({ preventScroll: true });
}

function showsProgress(item: Item | undefined): boolean {
  if (item?.kind === 'reply' && !item.text.trim() && !item.reasoning.trim()) return false;
  return item !== undefined && (isLive(item) || (item.kind === 'tool' && item.status === 'running'));
}
