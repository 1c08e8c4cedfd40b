// The wait that the chat asks about. It takes an answer only once all of it has been on the screen for a moment.
import type { Client } from '../../../../protocol/client.ts';
import type { Answer } from '../../../../protocol/methods/waits.ts';
import type { Wait } from '../../../../protocol/resources.ts';
import { giveAnswer, optionOrText } from '../../../../protocol/waits.ts';
import { shorten } from '../transcript.ts';
import { chosenAnswer, listWaits, offeredChoices, showWait } from '../waits.ts';
import { labelled, span, type Row } from './cells.ts';
import type { Screen } from './screen.ts';

/** Keys that were on their way when it appeared arrive within this. */
const READING_MS = 300;

/** What can be typed for a wait, in the order that the arrow keys offer it. */
export function shortAnswers(wait: Wait): string[] {
  return wait.kind === 'question' ? (wait.options ?? []) : offeredChoices(wait).map(({ letter }) => letter);
}

/** To an approval. */
export function answerOf(wait: Wait, typed: string): Answer | undefined {
  const [, reason] = /^no?[\s,:]+(.+)/is.exec(typed) ?? [];
  return reason ? { decision: 'deny', reason } : chosenAnswer(wait, typed);
}

/** They wrap, because what "always" allows must be read whole. */
export function choiceRows(wait: Wait, typed: string, columns: number): Row[] {
  if (wait.kind === 'question') return [];
  const chosen = answerOf(wait, typed.trim());
  return offeredChoices(wait).flatMap(({ letter, meaning, answer }) => {
    const isChosen = answer.decision === chosen?.decision && answer.save === chosen.save;
    const how = letter === 'n' && wait.gate !== 'cost' && wait.gate !== 'key' ? [span('  (n REASON)', 'dim')] : [];
    const label = span(`${isChosen ? '▸' : ' '} ${letter}  `, 'cyan');
    return labelled(label, [isChosen ? span(meaning, 'bold') : span(meaning), ...how], columns);
  });
}

interface Asked {
  wait: Wait;
  isReady: boolean;
  isAnswered: boolean;
}

export class Asking {
  readonly #client: Client;
  readonly #screen: Screen;
  readonly #onShown: (wait: Wait) => void;
  #current: Asked | undefined;

  constructor(client: Client, screen: Screen, onShown: (wait: Wait) => void) {
    this.#client = client;
    this.#screen = screen;
    this.#onShown = onShown;
  }

  /** The one that can be answered now. It is another object after any change to what was shown. */
  get wait(): Wait | undefined {
    return this.#current?.isReady && !this.#current.isAnswered ? this.#current.wait : undefined;
  }

  async update(waits: readonly Wait[]): Promise<void> {
    const old = this.#current;
    const same = waits.find(({ id }) => id === old?.wait.id);
    if (same && same.diff === old?.wait.diff && same.change?.added === old?.wait.change?.added) return;
    if (old && !same && !old.isAnswered) this.#screen.line('[Answered from another client.]', 'dim');
    const wait = same ?? waits[0];
    this.#current = undefined;
    if (!wait) return;
    const current: Asked = (this.#current = { wait, isReady: false, isAnswered: false });
    const whole = wait.diffCut ? (await listWaits(this.#client)).find(({ id }) => id === wait.id) : wait;
    if (!whole || this.#current !== current) return;
    this.#onShown(whole);
    this.#screen.gap();
    showWait(this.#screen, whole);
    setTimeout(() => {
      current.isReady = true;
      this.#screen.refresh();
    }, READING_MS).unref();
  }

  async answer(answer: Answer): Promise<void> {
    const wait = this.#current?.wait;
    if (!wait) return;
    await this.#settle(wait, async () => {
      if (!(await giveAnswer(this.#client, wait.id, answer)))
        this.#screen.line('[Another client had answered already.]', 'yellow');
      return true;
    });
  }

  /** To a question. `send` resolves with whether the host took the text as its answer, and not as a command. */
  async reply(wait: Wait, typed: string, send: (text: string) => Promise<boolean>): Promise<void> {
    const text = optionOrText(wait, typed);
    // The model's question gets its answer from the call's result. That of a server would be left with none.
    if (wait.tool?.startsWith('mcp:')) this.#screen.line(`  │ ${shorten(text)}`, 'dim');
    await this.#settle(wait, () => send(text));
  }

  async #settle(wait: Wait, send: () => Promise<boolean>): Promise<void> {
    const current = this.#current?.wait === wait ? this.#current : undefined;
    let isSettled = false;
    if (current) current.isAnswered = true;
    try {
      isSettled = await send();
    } finally {
      if (current) current.isAnswered = isSettled;
    }
  }

  /** The run is being cancelled from here, so the wait's end is no news. */
  drop(): void {
    if (this.#current) this.#current.isAnswered = true;
  }
}
