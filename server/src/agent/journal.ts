import type { Patch } from '../../../protocol/items.ts';
import type { CallResult, Event, EventBody } from '../ledger/event-types.ts';
import { shareChange } from '../ledger/family.ts';
import type { Call, History } from '../ledger/history.ts';
import type { Ledger } from '../ledger/ledger.ts';
import type { RunRecord } from '../ledger/runs.ts';
import { capText, headOf } from '../text/cap.ts';
import type { Feed } from '../view/feed.ts';
import { itemsOf, toolItem } from '../view/items.ts';

export const MAX_RESULT_CHARACTERS = 50_000;
const MAX_ACTIVITY_CHARACTERS = 100;

/** The one way that a run adds to its session: to the ledger, then to the history in memory, then to the clients. */
export class Journal {
  readonly history: History;
  readonly #ledger: Ledger;
  readonly #feed: Feed;
  readonly #sessionId: string;
  readonly #runId: string;
  /** Of a subagent: the run and the call that wait for it. */
  readonly #parent: { run: RunRecord; itemId: string } | undefined;

  constructor(ledger: Ledger, feed: Feed, sessionId: string, runId: string) {
    this.#ledger = ledger;
    this.#feed = feed;
    this.#sessionId = sessionId;
    this.#runId = runId;
    const { parentId, settings } = ledger.runs.get(runId);
    if (parentId) this.#parent = { run: ledger.runs.get(parentId), itemId: settings.subagent?.itemId ?? '' };
    this.history = ledger.histories.take(ledger.sessions.get(sessionId).head);
  }

  append(body: EventBody, id?: string): Event {
    const event = this.#ledger.db.transaction(() => {
      if (this.#parent) shareChange(this.#ledger, this.#parent.run, body, this.history);
      return this.#ledger.events.append(this.#sessionId, this.#runId, body, { id });
    });
    this.#ledger.db.afterCommit(() => {
      this.history.add(event);
      const patches = itemsOf(event, this.history).map((item): Patch => ({ op: 'put', item }));
      this.#feed.publish(this.#sessionId, patches, event.id);
      this.#feed.stateChanged(this.#sessionId);
      if (event.type === 'reply') this.#showActivity();
    });
    return event;
  }

  result(call: Call, result: CallResult): void {
    this.append({ ...result, type: 'result', callId: call.id, text: capText(result.text, MAX_RESULT_CHARACTERS) });
  }

  /** Says it once in a session, however many runs have cause to. */
  warnOnce(text: string): void {
    if (!this.history.notices.has(text)) this.append({ type: 'notice', level: 'warning', text });
  }

  /** Moves the run's prompt and steering messages into the history. */
  takeMessages(): void {
    this.#ledger.db.transaction(() => {
      for (const { text, expansion, steering, files } of this.#ledger.runs.takeMessages(this.#sessionId, this.#runId)) {
        const { settings } = this.#ledger.runs.get(this.#runId);
        // `/compact` is said to Cairn, not to the model.
        if (settings.compact && !steering) continue;
        this.append({
          type: 'prompt',
          text,
          expansion,
          ...(steering ? { steering } : { settings }),
          files: files.length > 0 ? files : undefined,
        });
      }
    });
  }

  /** A subagent's calls are the live output of the call that started it, a line for each reply. */
  #showActivity(): void {
    if (!this.#parent || this.history.calls.length === 0) return;
    const calls = this.history.calls.map((call) => toolItem(call).text).join(', ');
    const text = `${headOf(calls, MAX_ACTIVITY_CHARACTERS).replaceAll(/\s+/g, ' ')}\n`;
    this.#feed.publish(this.#parent.run.sessionId, [{ op: 'append', id: this.#parent.itemId, field: 'output', text }]);
  }

  /** For clients only: live text is never an event. */
  readonly show = (patches: Patch[]): void => this.#feed.publish(this.#sessionId, patches);
}
