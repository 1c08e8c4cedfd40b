// Waits that hold up the whole run and no call: a plan to approve, a spending cap, a model that is stuck, a missing key.
import { CairnError, hasCode } from '../../../protocol/errors.ts';
import type { Gate, Wait } from '../../../protocol/resources.ts';
import { textOf } from '../models/model.ts';
import type { WaitRecord } from '../ledger/waits.ts';
import { headOf } from '../text/cap.ts';
import { toolItem } from '../view/items.ts';
import type { ActiveRun } from './active-run.ts';
import { noteWaiting } from './news.ts';
import { newWait } from './waits.ts';

const MAX_REPEATS = 3;
const MAX_QUOTED_CHARACTERS = 500;

export type GateDetails = Pick<Wait, 'title' | 'rule' | 'warning' | 'always'> & { gate: Gate };

/** Between a reply that calls nothing and the end of the run. */
export function gateBeforeEnd(run: ActiveRun): GateDetails | undefined {
  const { situation, reply } = run.journal.history;
  if (run.parentId || situation?.mode !== 'plan' || run.choices().mode !== 'plan') return undefined;
  if (!reply || !textOf(reply, 'text').trim()) return undefined;
  return { gate: 'plan', title: 'Carry out this plan?', rule: 'Plan mode', always: 'edits' };
}

/** Before each request to the model. */
export function gateBeforeRequest(run: ActiveRun): GateDetails | undefined {
  const { usage, approvedCost = 0 } = run.lead();
  const cap = run.settings.maxCost ?? run.config().max_run_cost;
  const { reply, repeats } = run.journal.history;
  if (cap !== undefined && reply?.runId === run.id && reply.usage.cost === undefined) {
    run.journal.warnOnce(
      `The price of ${reply.model} is unknown, so the spending cap cannot hold. Set its price in config.`,
    );
  }
  if (cap !== undefined && usage.cost !== undefined && usage.cost - approvedCost >= cap) {
    return {
      gate: 'cost',
      title: `This run has cost ${dollars(usage.cost)}. Spend up to ${dollars(cap)} more?`,
      rule: `a spending cap of ${dollars(cap)}`,
    };
  }
  const last = repeats.at(-1);
  if (!last || repeats.length < MAX_REPEATS) return undefined;
  const { text, output } = toolItem(last);
  const stuck = `The same call failed ${repeats.length} times in a row.`;
  const warning = `${headOf(text, MAX_QUOTED_CHARACTERS)}: ${headOf(output, MAX_QUOTED_CHARACTERS)}`;
  // Its parent can take another approach, so the user need not be asked.
  if (run.parentId) throw new CairnError('iteration_limit', `${stuck} ${warning}`);
  return { gate: 'repeats', title: `${stuck} Let the model go on?`, warning };
}

/** Anyone else is there to read the error. To fail an automation would only be to fail it again. */
export function gateForFailure(run: ActiveRun, error: unknown): GateDetails | undefined {
  if (!run.settings.occurrence || !hasCode(error, 'key_missing', 'key_refused')) return undefined;
  const remedy = 'Approving lends your own for this run. `cairn automations keep-keys` keeps them for later ones too.';
  return {
    gate: 'key',
    title: 'This automation needs a key. Try again with yours?',
    warning: `${error.message} ${remedy}`,
  };
}

function dollars(amount: number): string {
  return `$${amount >= 0.1 ? amount.toFixed(2) : Number(amount.toPrecision(2))}`;
}

export function gateOf(run: ActiveRun): WaitRecord | undefined {
  return run.parts.ledger.waits.ofRun(run.id).find(({ wait }) => wait.gate);
}

export function stopAtGate(run: ActiveRun, details: GateDetails | undefined): void {
  const { db, waits, runs, sessions } = run.parts.ledger;
  db.transaction(() => {
    // The spending cap is the parent's, so its subagents stop at one gate.
    const isOpen = waits.ofRun(run.lead().id).some(({ wait }) => wait.gate);
    if (details && !isOpen) {
      const wait: Wait = { ...newWait(run), kind: 'approval', itemIds: [], ...details };
      waits.open(wait, { target: '', grants: [] });
      noteWaiting(run, [wait]);
    }
    if (details?.gate === 'plan') sessions.noteAnswer(run.sessionId);
    runs.setStatus(run.id, 'waiting');
  });
}

/** Acts on the user's answer. A message from them is an answer too, except about money. */
export function passGate(run: ActiveRun, { wait: { id, gate }, answer }: WaitRecord): void {
  const { db, waits, runs, sessions } = run.parts.ledger;
  const brief = (text: string): void => void run.journal.append({ type: 'briefing', text });
  db.transaction(() => {
    waits.close(id);
    if (!answer) return;
    if (answer.decision === 'deny') {
      const reason = answer.reason?.trim();
      if (reason) run.journal.append({ type: 'prompt', text: reason, steering: true });
      if (!reason || gate === 'cost' || gate === 'key')
        runs.update(run.id, { ending: { outcome: gate === 'plan' ? 'completed' : 'cancelled' } });
    } else if (gate === 'cost') {
      runs.update(run.id, { approvedCost: run.record().usage.cost });
      run.driver.wakeSubagents();
    } else if (gate === 'key') {
      run.driver.wakeSubagents();
    } else if (gate === 'repeats') {
      brief('That call keeps failing in the same way. Find out why, or take another approach.');
    } else {
      const { mode } = run.choices();
      if (mode === 'plan' || (mode === 'ask' && answer.decision === 'always')) {
        sessions.update(run.sessionId, { mode: answer.decision === 'always' ? 'accept_edits' : 'ask' });
      }
      brief('The user approved your plan. Carry it out.');
    }
  });
  run.parts.feed.stateChanged(run.sessionId);
}
