import type { Item, Patch, SessionState, Snapshot } from '../../../protocol/items.ts';
import { isLive, patchItems } from '../../../protocol/view.ts';
import type { Ledger } from '../ledger/ledger.ts';
import { ListChanges } from './list-changes.ts';
import { readPage, type PageRequest } from './pages.ts';
import { describeState } from './resources.ts';

export interface FeedListener {
  /** It puts the session's waits to the user. */
  attends?: boolean;
  /** `cursor` comes only with what is in the ledger. */
  patches(patches: readonly Patch[], cursor?: string): void;
  stateChanged(): void;
  /** No patch leads from what was shown to what is: the conversation was rewound, or is deleted. */
  reset(): void;
}

/** What others than the ledger's core know of a session. */
type OtherState = (sessionId: string) => Pick<SessionState, 'background' | 'undone' | 'workflow'>;

/** Tells listeners what changes in a session, and remembers the live text that the ledger does not hold. */
export class Feed {
  readonly list = new ListChanges();
  readonly #ledger: Ledger;
  readonly #otherState: OtherState;
  readonly #listeners = new Map<string, Set<FeedListener>>();
  readonly #unsettled = new Map<string, Item[]>();

  constructor(ledger: Ledger, otherState: OtherState) {
    this.#ledger = ledger;
    this.#otherState = otherState;
  }

  state(sessionId: string): SessionState {
    return { ...describeState(this.#ledger, sessionId), ...this.#otherState(sessionId) };
  }

  snapshot(sessionId: string, request: PageRequest): Snapshot {
    const { head } = this.#ledger.sessions.get(sessionId);
    const page = readPage(this.#ledger.events, head, request);
    const live = (this.#unsettled.get(sessionId) ?? []).map((item): Patch => ({ op: 'put', item }));
    return { ...page, items: patchItems(page.items, live), cursor: head ?? '', state: this.state(sessionId) };
  }

  listen(sessionId: string, listener: FeedListener): () => void {
    const listeners = this.#listeners.get(sessionId) ?? new Set();
    this.#listeners.set(sessionId, listeners.add(listener));
    return () => {
      if (listeners.delete(listener) && listeners.size === 0) this.#listeners.delete(sessionId);
      if (listener.attends) this.list.note(sessionId);
    };
  }

  publish(sessionId: string, patches: readonly Patch[], cursor?: string): void {
    const unsettled = patchItems(this.#unsettled.get(sessionId) ?? [], patches).filter(isUnsettled);
    if (unsettled.length > 0) this.#unsettled.set(sessionId, unsettled);
    else this.#unsettled.delete(sessionId);
    for (const listener of this.#listeners.get(sessionId) ?? []) listener.patches(patches, cursor);
  }

  stateChanged(sessionId: string): void {
    for (const listener of this.#listeners.get(sessionId) ?? []) listener.stateChanged();
    // A subagent is in no list, and its waits and its cost are part of its parent's state.
    const owner = this.#ledger.sessions.ownerOf(sessionId);
    if (owner) this.stateChanged(owner);
    else this.list.note(sessionId);
  }

  reset(sessionId: string): void {
    this.#unsettled.delete(sessionId);
    for (const listener of this.#listeners.get(sessionId) ?? []) listener.reset();
    this.list.note(sessionId);
  }

  isAttended(sessionId: string): boolean {
    return [...(this.#listeners.get(sessionId) ?? [])].some(({ attends }) => attends);
  }

  isFollowed(sessionId: string): boolean {
    return this.#listeners.has(sessionId);
  }
}

function isUnsettled(item: Item): boolean {
  return isLive(item) || (item.kind === 'tool' && item.status === 'running');
}
