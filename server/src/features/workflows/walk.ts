// One pass over a workflow, from the top. What has a record is not worked out again, so a pass after a crash is like
// any other: it goes as far as it can, and leaves the calls that must be made before the next.
import { MAX_AT_ONCE } from '../../config/workflows.ts';
import { timedOut } from '../../agent/results.ts';
import { headOf } from '../../text/cap.ts';
import { isForEachItem, itemNameOf } from './check-references.ts';
import { evaluate, ValueError, type Variables } from './expressions.ts';
import type { Attempt, NextCall, Outcome, StepRecord } from './records.ts';
import { expressionOf, isTrue, render, renderText } from './templates.ts';
import type { Trace } from './trace.ts';
import { blankLoop, blankOf, flatten, inside, type Result, type Step } from './workflow.ts';

const MAX_ITEMS = 1000;
const MAX_ERROR_CHARACTERS = 4000;
/** After this long a pass begins nothing more, so that the host's other work gets a turn. */
const SLICE_MS = 50;

type Results = Record<string, Result>;

/** Where in the run a step stands. */
interface Place {
  /** What tells this time's records from those of other items and tries. */
  suffix: string;
  /** All but `steps`. */
  variables: Variables;
  results: Results;
  /** That of the nearest group with a timeout. */
  deadline: number | undefined;
}

/** `failure` is the record that stopped them. */
export interface Passage {
  results: Results;
  failure?: StepRecord;
}

export function failed(step: Step, error: string, fields: object = {}): Result {
  return { ...blankOf(step), ...fields, status: 'failed', error: headOf(error, MAX_ERROR_CHARACTERS) };
}

export function done(step: Step, fields: object = {}): Result {
  return { ...blankOf(step), ...fields, status: 'done' };
}

/** What a finished step lets later ones read: its result, and those of the steps in it. */
function resultsOf(step: Step, { outcome }: StepRecord): Results {
  return outcome ? { ...Object(outcome.result['steps']), [step.id]: outcome.result } : {};
}

function blanksOf(steps: Step[]): Results {
  return Object.fromEntries(
    flatten(steps).map((it) => [it.id, it.fields.foreach === undefined ? blankOf(it) : blankLoop()]),
  );
}

function variablesAt({ variables, results }: Place): Variables {
  return { ...variables, steps: results };
}

function errorOf({ key, outcome }: StepRecord): string {
  return `${key}: ${outcome?.result.error}`;
}

export class Walk {
  readonly calls: { record: StepRecord; attempt: Attempt; call: NextCall }[] = [];
  /** When there will be more to do, though no call is made. */
  dueAt = Infinity;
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
    const passage = this.#inOrder(steps, { suffix: '', variables: { params }, results, deadline: undefined });
    return passage && { ...passage, results: { ...results, ...passage.results } };
  }

  #inOrder(steps: Step[], place: Place): Passage | undefined {
    const results: Results = {};
    for (const step of steps) {
      const known = this.#trace.finished(step.id + place.suffix);
      const record = known ?? this.#step(step, { ...place, results: { ...place.results, ...results } });
      if (!record) return undefined;
      Object.assign(results, resultsOf(step, record));
      if (record.fatal) return { results, failure: record };
    }
    return { results };
  }

  /** A failure stops none of the others. */
  #sideBySide(steps: Step[], place: Place): Passage | undefined {
    const passages = steps.map((step) => this.#inOrder([step], place));
    if (passages.includes(undefined)) return undefined;
    const results: Results = Object.assign({}, ...passages.map((it) => it?.results));
    return { results, failure: passages.find((it) => it?.failure)?.failure };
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
    let open = 0;
    for (const [index, item] of items.entries()) {
      if (ended[index]) continue;
      // Items begin in order. After a failure, those under way go on to their end.
      const isNew = !trace.find(step.id + suffixOf(index));
      if (isNew && ended.some((it) => it?.fatal)) break;
      if (isNew && open >= step.width) break;
      const own = { ...place.variables, [itemNameOf(step)]: item, index };
      ended[index] = this.#once(step, { ...place, suffix: suffixOf(index), variables: own }, choosesItems);
      if (!ended[index]) open++;
    }
    const finished = ended.filter((it) => it !== undefined);
    trace.count(record, finished.length);
    if (open > 0) return undefined;

    const failure = finished.find(({ fatal }) => fatal);
    const first = failure ?? finished.find(({ outcome }) => outcome?.result.status === 'failed');
    const results = finished.map(({ outcome }) => outcome?.result);
    const result: Result = { status: first ? 'failed' : 'done', error: first ? errorOf(first) : null, results };
    return trace.finish(record, result, { fatal: failure && true, denied: failure?.outcome?.denied });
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
      variables: { ...place.variables, error: result.error },
      results: { ...place.results, ...resultsOf(step, record) },
    });
    if (!handled) return undefined;
    const { failure } = handled;
    const steps = { ...blanksOf(inside(step)), ...Object(result['steps']), ...handled.results };
    const error = failure ? `${result.error}\nThen, in on_error, ${errorOf(failure)}` : result.error;
    return trace.finish(record, { ...result, error, steps }, failure && { fatal: true, denied });
  }

  #tries(step: Step, record: StepRecord, place: Place): Outcome | undefined {
    const { times, delayMs, backoff, maxDelayMs } = step.retry;
    for (;;) {
      if (!record.attempt) {
        const dueAt = Math.min(record.retryAt ?? 0, place.deadline ?? Infinity);
        if (dueAt > Date.now()) this.dueAt = Math.min(this.dueAt, dueAt);
        if (dueAt > Date.now() || (record.tries > 0 && !this.#mayBegin())) return undefined;
      }
      const left = place.deadline === undefined ? undefined : place.deadline - Date.now();
      const limitMs = left === undefined ? step.timeoutMs : Math.min(left, step.timeoutMs ?? left);
      const attempt = record.attempt ?? this.#trace.beginTry(record, limitMs);
      const outcome = attempt.outcome ?? this.#body(step, record, attempt, place);
      if (!outcome) return undefined;
      const isLast = outcome.result.status === 'done' || outcome.final || outcome.denied || record.tries > times;
      const waitMs = attempt.again
        ? 0
        : isLast
          ? undefined
          : Math.min(delayMs * backoff ** (record.tries - 1), maxDelayMs);
      this.#trace.endTry(record, outcome, waitMs);
      if (waitMs === undefined) return outcome;
    }
  }

  #body(step: Step, record: StepRecord, attempt: Attempt, place: Place): Outcome | undefined {
    const { limitMs, startedAt } = attempt;
    if (limitMs !== undefined && limitMs <= 0)
      return { result: failed(step, 'The group around it timed out.'), final: true };
    if (step.children.length > 0) {
      const suffix = record.tries > 1 ? `${place.suffix}#${record.tries}` : place.suffix;
      const inner = { ...place, suffix, deadline: limitMs === undefined ? undefined : startedAt + limitMs };
      const passage =
        step.kind === 'parallel' ? this.#sideBySide(step.children, inner) : this.#inOrder(step.children, inner);
      if (!passage) return undefined;
      const { failure } = passage;
      const steps = { ...blanksOf(step.children), ...passage.results };
      if (!failure) return { result: done(step, { steps }) };
      const isLate = inner.deadline !== undefined && Date.now() >= inner.deadline;
      const error = isLate ? `${timedOut(limitMs).text} ${errorOf(failure)}` : errorOf(failure);
      return { result: failed(step, error, { steps }), denied: failure.outcome?.denied };
    }
    try {
      const variables = variablesAt(place);
      if (step.kind === 'assert') return this.#assert(step, record, variables);
      const call = attempt.next ?? this.#callOf(step, variables, limitMs);
      if (call.purpose === 'try') this.#trace.noteInput(record, call.input);
      this.calls.push({ record, attempt, call });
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
  if (items === null) return [];
  if (!Array.isArray(items)) {
    const remedy = typeof items === 'string' ? ' For the lines of a text, add .lines().' : '';
    throw new ValueError(`foreach needs a list, and got ${headOf(JSON.stringify(items), 60)}.${remedy}`);
  }
  if (items.length > MAX_ITEMS)
    throw new ValueError(`foreach takes ${MAX_ITEMS} items at most, and got ${items.length}.`);
  return items;
}
