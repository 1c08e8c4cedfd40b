import type { Item } from '../../../protocol/items.ts';
import type { Event } from '../ledger/event-types.ts';
import type { Events } from '../ledger/events.ts';
import { History } from '../ledger/history.ts';
import { itemsOf } from './items.ts';

const PAGE_ITEMS = 100;

export interface PageRequest {
  after?: string;
  limit?: number;
}

export interface Page {
  items: Item[];
  /** The event before the page. */
  earlier?: string;
  /** Whether it reaches back to `after`, and so holds all that changed since. */
  partial: boolean;
}

/**
 * The page that ends at `head`, or less when `after` is recent. A page starts at a prompt or a reply, because what
 * follows those needs nothing earlier to be understood.
 */
export function readPage(events: Events, head: string | null, { after, limit = PAGE_ITEMS }: PageRequest): Page {
  const page: Event[] = [];
  let [partial, shown] = [false, 0];
  for (const event of events.backwards(head)) {
    page.push(event);
    partial ||= event.id === after;
    if (isShown(event)) shown++;
    if ((partial || shown >= limit) && (event.type === 'prompt' || event.type === 'reply')) break;
  }

  const history = new History();
  const items = new Map<string, Item>();
  for (const event of page.toReversed()) {
    history.add(event);
    for (const item of itemsOf(event, history)) items.set(item.id, item);
  }
  return { items: [...items.values()], earlier: page.at(-1)?.parent ?? undefined, partial };
}

/** A call counts at its result. */
function isShown(event: Event): boolean {
  if (event.type === 'reply') return event.parts.some(({ type }) => type !== 'call');
  return !['briefing', 'intent', 'redirect', 'effects', 'hook', 'hooked', 'moved', 'end'].includes(event.type);
}
