// One pass over a workflow, from the top. What has a record is not worked out again, so a pass after a crash is like
// any other: it goes as far as it can, and leaves the calls that must be made before the next.
import { MAX_AT_ONCE } from '../../config/workflows.ts';
import { timedOut } from '../../agent/results.ts';
import { headOf } from '../../text/cap.ts';
import { isForEachItem, itemNameOf } from './check-references.ts';
import { evaluate, ValueError, type Variables } from './expressions.ts';
import type { Attempt, NextCall, Outcome, StepRecord } from './records.ts';
import { blanksOf, done, errorOf, failed, resultsOf, type Results } from './results.ts';
import { expressionOf, isTrue, render, renderText } from './templates.ts';
import type { Trace } from './trace.ts';
import { blankLoop, blankOf, inside, type Result, type Step } from './workflow.ts';

const MAX_ITEMS = 1000;
/** After this long a pass begins nothing more, so that the host's other work gets a turn. */
const SLICE_MS = 50;

/** Where in the run a step stands. */
interface Place {
  /** What tells this time's records from those of other items and tries. */
  suffix: string;
  /** All but `steps`. */
  variables: Variables;
  results: Results;
  /** How much more work the timeouts of the groups around it allow. */
  leftMs: number;
}

/** `failure` is the record that stopped them. */
export interface Passage {
  results: Results;
  failure?: StepRecord;
  denied?: boolean;
  workMs: number;
}

function variablesAt({ variables, results }: Place): Variables {
  return { ...variables, steps: results };
}

export interface Planned {
  record: StepRecord;
  attempt: Attempt;
  call: NextCall;
}

export class Walk {
  readonly calls: Planned[] = [];
  /** When there will be more to do, though no call is made. */
  dueAt = Infinity;
  readonly #waits: Planned[] = [];
  readonly #trace: Trace;
  readonly #callOf: (step: Step, variables: Variables, limitMs: number | undefined) => NextCall;
  readonly #began = performance.now();

  constructor(trace: Trace, callOf: (step: Step, variables: Variables, limitMs: number | undefined) => NextCall) {
    this.#trace = trace;
    this.#callOf = callOf;
  }

  /** Undefined until the steps have passed or one has failed. */
  through(steps: Step[], params: Variables): Passage | undefined {
    const results = blanksOf(steps);
    const passage = this.#inOrder(steps, { suffix: '', variables: { params }, results, leftMs: Infinity });
    // A question or an event may take for ever, so it waits until no step beside it has anything else to do.
    if (this.calls.length === 0 && this.dueAt === Infinity) this.calls.push(...this.#waits.slice(0, MAX_AT_ONCE));
    return passage && { ...passage, results: { ...results, ...passage.results } };
  }

  #inOrder(steps: Step[], place: Place): Passage | undefined {
    const results: Results = {};
    let workMs = 0;
    for (const step of steps) {
      const known = this.#trace.finished(step.id + place.suffix);
      const record =
        known ??
        this.#step(step, { ...place, leftMs: place.leftMs - workMs, results: { ...place.results, ...results } });
      if (!record) return undefined;
      Object.assign(results, resultsOf(step, record));
      workMs += record.workMs;
      if (record.fatal) return { results, workMs, failure: record, denied: record.outcome?.denied };
    }
    return { results, workMs };
  }

  /** A failure stops none of the others. */
  #sideBySide(steps: Step[], place: Place): Passage | undefined {
    const passages = steps.map((step) => this.#inOrder([step], place));
    if (passages.includes(undefined)) return undefined;
    const results: Results = Object.assign({}, ...passages.map((it) => it?.results));
    const workMs = Math.max(...passages.map((it) => it?.workMs ?? 0));
    return {
      results,
      workMs,
      failure: passages.find((it) => it?.failure)?.failure,
      denied: passages.some((it) => it?.denied),
    };
  }

  #step(step: Step, place: Place): StepRecord | undefined {
    return step.fields.foreach === undefined ? this.#once(step, place, true) : this.#forEach(step, place);
  }

  #mayBegin(): boolean {
    const isLate = performance.now() - this.#began > SLICE_MS && this.#trace.hasChanged();
    if (isLate) this.dueAt = 0;
    return !isLate && this.calls.length < MAX_AT_ONCE;
  }

  #forEach(step: Step, place: Place): StepRecord | undefined {
    const trace = this.#trace;
    const variables = variablesAt(place);
    const choosesItems = isForEachItem(step, Object.keys(variables));
    let record = trace.find(step.id + place.suffix);
    if (!record) {
      if (!this.#mayBegin()) return undefined;
      record = trace.begin(step, place.suffix, { total: 0, finished: 0 });
      try {
        if (!choosesItems && !isTrue(step.fields.when ?? true, variables)) return trace.finish(record, blankLoop());
        const items = itemsOf(step, variables);
        record.loop = { items, total: items.length, finished: 0 };
      } catch (error) {
        if (!(error instanceof ValueError)) throw error;
        const fatal = step.fields.on_error !== 'continue';
        return trace.finish(record, { ...blankLoop(), status: 'failed', error: error.message }, { fatal });
      }
    }

    const items = record.loop?.items ?? [];
    const suffixOf = (index: number): string => `${place.suffix}[${index}]`;
    const ended = items.map((_, index) => trace.finished(step.id + suffixOf(index)));
    const workMs = (): number =>
      ended.reduce((sum, it) => sum + (it?.workMs ?? 0), 0) / Math.min(step.width, items.length || 1);
    let open = 0;
    for (const [index, item] of items.entries()) {
      if (ended[index]) continue;
      // Items begin in order. After a failure, those under way go on to their end.
      const isNew = !trace.find(step.id + suffixOf(index));
      if (isNew && ended.some((it) => it?.fatal)) break;
      if (isNew && open >= step.width) break;
      const own = { ...place.variables, [itemNameOf(step)]: item, index };
      ended[index] = this.#once(
        step,
        { ...place, suffix: suffixOf(index), variables: own, leftMs: place.leftMs - workMs() },
        choosesItems,
      );
      if (!ended[index]) open++;
    }
    const finished = ended.filter((it) => it !== undefined);
    trace.count(record, finished.length);
    if (open > 0) return undefined;

    const failure = finished.find(({ fatal }) => fatal);
    const first = failure ?? finished.find(({ outcome }) => outcome?.result.status === 'failed');
    const results = finished.map(({ outcome }) => outcome?.result);
    const result: Result = { status: first ? 'failed' : 'done', error: first ? errorOf(first) : null, results };
    record.workMs = workMs();
    return trace.finish(record, result, {
      fatal: failure && true,
      denied: finished.some(({ outcome }) => outcome?.denied),
    });
  }

  /** A step with no `foreach`, or one item of it. */
  #once(step: Step, place: Place, isGuarded: boolean): StepRecord | undefined {
    const trace = this.#trace;
    let record = trace.find(step.id + place.suffix);
    if (!record) {
      if (!this.#mayBegin()) return undefined;
      record = trace.begin(step, place.suffix);
      try {
        if (isGuarded && !isTrue(step.fields.when ?? true, variablesAt(place)))
          return trace.finish(record, blankOf(step));
      } catch (error) {
        if (!(error instanceof ValueError)) throw error;
        Object.assign(record, { outcome: { result: failed(step, error.message) }, spent: true });
      }
    }
    const outcome = record.spent ? record.outcome : this.#tries(step, record, place);
    if (!outcome) return undefined;
    const { result, denied } = outcome;
    if (result.status === 'done' || step.fields.on_error === 'continue') return trace.finish(record, result);
    if (step.handlers.length === 0) return trace.finish(record, result, { fatal: true, denied });

    const handled = this.#inOrder(step.handlers, {
      ...place,
      leftMs: place.leftMs - record.workMs,
      variables: { ...place.variables, error: result.error },
      results: { ...place.results, ...resultsOf(step, record) },
    });
    if (!handled) return undefined;
    const { failure } = handled;
    record.workMs += handled.workMs;
    const steps = { ...blanksOf(inside(step)), ...Object(result['steps']), ...handled.results };
    const error = failure ? `${result.error}\nThen, in on_error, ${errorOf(failure)}` : result.error;
    return trace.finish(
      record,
      { ...result, error, steps },
      failure && { fatal: true, denied: denied || handled.denied },
    );
  }

  #tries(step: Step, record: StepRecord, place: Place): Outcome | undefined {
    const { times, delayMs, backoff, maxDelayMs } = step.retry;
    for (;;) {
      if (!record.attempt) {
        const dueAt = record.retryAt ?? 0;
        if (dueAt > Date.now()) this.dueAt = Math.min(this.dueAt, dueAt);
        if (dueAt > Date.now() || (record.tries > 0 && !this.#mayBegin())) return undefined;
      }
      const limitMs = Math.ceil(Math.min(place.leftMs - record.workMs, step.timeoutMs ?? Infinity));
      const attempt = record.attempt ?? this.#trace.beginTry(record, limitMs === Infinity ? undefined : limitMs);
      const outcome = attempt.outcome ?? this.#body(step, record, attempt, place);
      if (!outcome) return undefined;
      const isLast = outcome.result.status === 'done' || outcome.final || outcome.denied || record.tries > times;
      record.workMs += attempt.workMs;
      const pauseMs = Math.min(
        delayMs * backoff ** (record.tries - 1),
        maxDelayMs,
        Math.max(0, place.leftMs - record.workMs),
      );
      const waitMs = attempt.again ? 0 : isLast ? undefined : pauseMs;
      record.workMs += waitMs ?? 0;
      this.#trace.endTry(record, outcome, waitMs);
      if (waitMs === undefined) return outcome;
    }
  }

  #body(step: Step, record: StepRecord, attempt: Attempt, place: Place): Outcome | undefined {
    const { limitMs } = attempt;
    if (limitMs !== undefined && limitMs <= 0)
      return { result: failed(step, 'The group around it timed out.'), final: true };
    if (step.children.length > 0) {
      const suffix = record.tries > 1 ? `${place.suffix}#${record.tries}` : place.suffix;
      const inner = { ...place, suffix, leftMs: limitMs ?? Infinity };
      const passage =
        step.kind === 'parallel' ? this.#sideBySide(step.children, inner) : this.#inOrder(step.children, inner);
      if (!passage) return undefined;
      const { failure, denied } = passage;
      attempt.workMs = passage.workMs;
      const steps = { ...blanksOf(step.children), ...passage.results };
      if (!failure) return { result: done(step, { steps }) };
      const isLate = passage.workMs >= inner.leftMs;
      const error = isLate ? `${timedOut(limitMs).text} ${errorOf(failure)}` : errorOf(failure);
      return { result: failed(step, error, { steps }), denied };
    }
    try {
      const variables = variablesAt(place);
      if (step.kind === 'assert') return this.#assert(step, record, variables);
      const call = attempt.next ?? this.#callOf(step, variables, limitMs);
      if (call.purpose === 'try') this.#trace.noteInput(record, call.input);
      const waits = step.kind === 'ask' || step.kind === 'event';
      (waits ? this.#waits : this.calls).push({ record, attempt, call });
      return undefined;
    } catch (error) {
      if (!(error instanceof ValueError)) throw error;
      return { result: failed(step, error.message), final: true };
    }
  }

  #assert(step: Step, record: StepRecord, variables: Variables): Outcome {
    const { assert = true, message } = step.fields;
    this.#trace.noteInput(record, { assert });
    if (isTrue(assert, variables)) return { result: done(step) };
    // Nothing that it reads can change before another try.
    return { result: failed(step, message ? renderText(message, variables) : `This is false: ${assert}`), final: true };
  }
}

function itemsOf({ fields: { foreach } }: Step, variables: Variables): unknown[] {
  const items = typeof foreach === 'string' ? evaluate(expressionOf(foreach), variables) : render(foreach, variables);
  if (!Array.isArray(items)) {
    const remedy =
      typeof items === 'string'
        ? ' For the lines of a text, add .lines().'
        : ' A skipped step gives null, as does `json` for text that is none.';
    throw new ValueError(`foreach needs a list, and got ${headOf(JSON.stringify(items), 60)}.${remedy}`);
  }
  if (items.length > MAX_ITEMS)
    throw new ValueError(`foreach takes ${MAX_ITEMS} items at most, and got ${items.length}.`);
  return items;
}
