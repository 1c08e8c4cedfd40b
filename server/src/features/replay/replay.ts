// Leads the runs of one replay: gives the recorded replies, and holds each result to the recorded one.
import type { Difference } from '../../../../protocol/methods/replay.ts';
import type { ActiveRun, AgentParts } from '../../agent/active-run.ts';
import type { Stage } from '../../agent/stage.ts';
import type { CallResult } from '../../ledger/event-types.ts';
import { DENIED_BY_USER, isSameCall, NOT_RUN, VETOED, type Call } from '../../ledger/history.ts';
import type { Plan } from '../../ledger/replays.ts';
import { NO_USAGE } from '../../ledger/usage.ts';
import { toolItem } from '../../view/items.ts';
import { describeChange } from '../../workspace/diff.ts';
import { Likeness } from './likeness.ts';
import { rootsOf, turnsOf, type Step, type Turn } from './record.ts';

const FROM_RECORD = 'from the record';
/** Whatever else a tool is, it may reach the network or the user. */
const LOCAL_TOOLS = /^local:(files\/|shell\/|agent\/todo$)/;

export interface Tally {
  same: number;
  recalled: number;
  difference?: Difference;
}

export class Replay {
  readonly #parts: AgentParts;
  readonly #id: string;
  readonly #plan: Plan;
  readonly #turns: Turn[];
  readonly #likeness: Likeness;

  constructor(parts: AgentParts, id: string, plan: Plan, home: string | undefined) {
    this.#parts = parts;
    this.#id = id;
    this.#plan = plan;
    this.#turns = turnsOf(parts.ledger, plan.head);
    this.#likeness = new Likeness(plan.original, plan.copy, rootsOf(this.#turns), home);
    // After a restart, this learns again the names that earlier results brought.
    this.tally();
  }

  stageOf(run: ActiveRun): Stage {
    const { live, runIds, original } = this.#plan;
    const index = runIds.indexOf(run.id);
    const turn = this.#turns[index];
    if (index > 0 && !this.passed(index - 1))
      this.#parts.ledger.runs.update(run.id, { ending: { outcome: 'cancelled' } });
    if (live && run.journal.history.reply?.runId !== run.id) this.#setMode(turn?.steps[0]);
    const recorded = (call: Call): Call | undefined => {
      const { iterations, calls } = run.journal.history;
      return live ? undefined : turn?.steps[iterations - 1]?.calls[calls.indexOf(call)];
    };
    return {
      reply: live ? undefined : () => this.#reply(run, turn),
      recall: (call) => (live ? this.#lookUp(call) : this.#recall(recorded(call))),
      isolation: {
        configRoot: original,
        translate: (input) => this.#likeness.translate(input),
        variables: (lent) => this.#likeness.translateVariables(lent),
        amendment: (call) => this.#amendment(run, turn, recorded(call)),
      },
    };
  }

  /** Whether a run that has ended went as far as the record's. */
  passed(index: number): boolean {
    const { ending } = this.#parts.ledger.runs.get(this.#plan.runIds[index] ?? '');
    const codes = [ending?.error?.code, this.#turns[index]?.ending?.error?.code];
    return ending?.outcome === 'completed' || codes.every((code) => code === 'iteration_limit');
  }

  /** Of all the results so far, up to the first that differs. */
  tally(): Tally {
    const { ledger } = this.#parts;
    const tally: Tally = { same: 0, recalled: 0 };
    for (const [index, { steps }] of turnsOf(ledger, ledger.sessions.get(this.#id).head).entries())
      for (const [at, { calls }] of steps.entries()) this.#count(tally, calls, this.#turns[index]?.steps[at]);
    return tally;
  }

  #count(tally: Tally, calls: readonly Call[], step: Step | undefined): Tally {
    for (const [index, { result }] of calls.entries()) {
      const recorded = this.#plan.live ? undefined : step?.calls[index];
      // A call that the replay's own end cut off says nothing about the record.
      if (tally.difference || !result || ['skipped', 'interrupted'].includes(result.status)) continue;
      if (result.rule === FROM_RECORD) tally.recalled++;
      if (result.rule === FROM_RECORD || !recorded?.result) continue;
      const [before, after] = this.#likeness.pair(recorded.result, result);
      if (before === after) tally.same++;
      else {
        const diff = describeChange('', before, after).diff.replace(/^.*\n.*\n/, '--- recorded\n+++ replayed\n');
        tally.difference = { itemId: recorded.id, call: toolItem(recorded).text, diff };
      }
    }
    return tally;
  }

  #reply({ id: runId, journal }: ActiveRun, turn: Turn | undefined): void {
    const { db, runs, blobs } = this.#parts.ledger;
    const { iterations, calls } = journal.history;
    const { difference } = this.#count({ same: 0, recalled: 0 }, calls, turn?.steps[iterations - 1]);
    if (difference) {
      const message = `The result of ${difference.call} differs from the record.`;
      return runs.update(runId, { ending: { outcome: 'failed', error: { code: 'replay_differs', message } } });
    }
    if (!turn) {
      const error = { code: 'not_found', message: 'This session is a replay, and its record has no such prompt.' };
      return runs.update(runId, { ending: { outcome: 'failed', error } });
    }
    const step = turn.steps[iterations];
    // The recorded run was stopped here.
    if (!step) return runs.update(runId, { ending: { outcome: 'completed' } });
    if (step.delegatedChanges) {
      const message =
        'A subagent changed files here, which a replay cannot repeat. It has checked the calls up to that point.';
      return runs.update(runId, { ending: { outcome: 'failed', error: { code: 'replay_differs', message } } });
    }
    const { model, origin, parts, truncated } = step.reply;
    db.transaction(() => {
      this.#setMode(step);
      journal.append({ type: 'reply', model, origin, parts, truncated, usage: NO_USAGE });
      for (const event of step.after) {
        if (event.type === 'prompt') {
          const { text, expansion, files = [] } = event;
          runs.post({ runId, steering: true, text, expansion, files });
          blobs.keep(
            this.#id,
            files.flatMap((file) => [file.blob, file.text]),
          );
        } else if (step.calls.length === 0 && step !== turn.steps.at(-1)) {
          // The user approved a plan, so the run goes on.
          journal.append({ type: 'briefing', text: event.text });
        }
      }
    });
  }

  /** Plan mode only refuses. A record is never trusted with a mode that approves. */
  #setMode(step: Step | undefined): void {
    this.#parts.ledger.sessions.update(this.#id, { mode: step?.planning ? 'plan' : this.#plan.mode });
  }

  #recall(recorded: Call | undefined): CallResult | undefined {
    if (!recorded) return NOT_RUN;
    const { status, text, files, rule } = recorded.result ?? NOT_RUN;
    const wasNotMade = rule === DENIED_BY_USER || rule === VETOED || status === 'skipped' || status === 'interrupted';
    const isLocal = LOCAL_TOOLS.test(this.#parts.toolbox.find(recorded.part.name)?.id ?? '');
    return wasNotMade || !isLocal ? { status, text, files, rule: FROM_RECORD } : undefined;
  }

  /** Another model makes its own calls. The user answers its questions, and the network stays out of reach. */
  #lookUp({ part }: Call): CallResult | undefined {
    const tool = this.#parts.toolbox.find(part.name);
    if (!tool || tool.kind === 'question' || LOCAL_TOOLS.test(tool.id)) return undefined;
    if (tool.kind === 'subagent')
      return { status: 'failed', text: 'A replay starts no subagent. Do the task yourself.' };
    const recorded = this.#turns
      .flatMap(({ steps }) => steps.flatMap(({ calls }) => calls))
      .find((call) => isSameCall(call.part, part));
    if (recorded) return this.#recall(recorded);
    return { status: 'failed', text: 'This is a replay, which has no network, and its record has no such call.' };
  }

  /** The last of a file's edits has the result that speaks for them all. */
  #amendment({ journal }: ActiveRun, turn: Turn | undefined, recorded: Call | undefined): string | undefined {
    const intent = recorded?.intent;
    const last = turn?.steps[journal.history.iterations - 1]?.calls.findLast((call) => call.intent === intent);
    const isAmended = last?.result?.text.includes('The user amended it in review.');
    return isAmended && intent?.change ? this.#parts.ledger.blobs.text(intent.change.after) : undefined;
  }
}
