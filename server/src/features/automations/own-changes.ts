// Which changes to files are an automation's own, and so must not fire it again.
import { readSteps, type Step } from '../../checkpoints/steps.ts';
import type { Ledger } from '../../ledger/ledger.ts';
import type { AutomationRecord, Store } from './store.ts';

/** A snapshot cannot tell a command's change from one that the user saved meanwhile. Only a run of them suggests a loop. */
const MAX_IN_A_ROW = 5;

const isEdit = ({ after, isMove }: Step): boolean => after?.mode === 'text' || isMove === true;

export class OwnChanges {
  /** The ledger's latest event that has been looked at. */
  seq: number;
  readonly #ledger: Ledger;
  readonly #store: Store;
  readonly #automation: AutomationRecord;
  /** By path: during how many occurrences in a row it changed while a command ran. */
  #streaks = new Map<string, number>();
  #latest: string | undefined;

  constructor(ledger: Ledger, store: Store, automation: AutomationRecord) {
    this.#ledger = ledger;
    this.#store = store;
    this.#automation = automation;
    this.seq = automation.idleSeq ?? ledger.events.latestSeq();
  }

  /** Those since the last call. */
  take(): string[] {
    const { events, sessions, inbox } = this.#ledger;
    const { id, root, definition } = this.#automation;
    const recent = this.#store.occurrencesOf(id, 2);
    const changes = recent
      .flatMap(({ sessionId, reviewSessionId }) => [sessionId, reviewSessionId])
      .flatMap((it) => (it && sessions.find(it)?.workspace === root ? [...readSteps(events, it, this.seq).steps] : []));
    this.seq = events.latestSeq();
    const edited = changes.flatMap(([path, [last]]) => (last && isEdit(last) ? path : []));
    if (recent[0]?.id === this.#latest) return edited;
    this.#latest = recent[0]?.id;

    const doubtful = changes.flatMap(([path]) => (edited.includes(path) ? [] : path));
    this.#streaks = new Map(doubtful.map((path) => [path, (this.#streaks.get(path) ?? 0) + 1]));
    const looping = doubtful.filter((path) => (this.#streaks.get(path) ?? 0) >= MAX_IN_A_ROW);
    if (looping.some((path) => this.#streaks.get(path) === MAX_IN_A_ROW)) {
      const text = `${looping.join(', ')} changed during its commands ${MAX_IN_A_ROW} times in a row, so that did not fire it again. If they write there, leave that out of its globs.`;
      inbox.add({ kind: 'news', title: definition.name, text, project: root, automationId: id });
    }
    return [...edited, ...looping];
  }
}
