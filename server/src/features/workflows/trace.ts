// The records of a run that is under way, and the evidence that goes with them. Changes are saved a pass at a time.
import { CairnError } from '../../../../protocol/errors.ts';
import type { StepEvidence, StepProgress } from '../../../../protocol/methods/workflows.ts';
import { headOf } from '../../text/cap.ts';
import { MASKED, type Mask } from '../../text/credentials.ts';
import { maskValue } from './masking.ts';
import type { Attempt, Outcome, StepRecord } from './records.ts';
import { inside, outlineOf, type Result, type Step } from './workflow.ts';

const MAX_TRIES = 10_000;
const MAX_RESULT_CHARACTERS = 100_000_000;
const MAX_SHOWN_ERROR_CHARACTERS = 300;

export const timeOf = (ms: number): string => new Date(ms).toISOString();

export class Trace {
  /** The failures since the last save after which a step tries again. */
  readonly retries: StepRecord[] = [];
  readonly #records = new Map<string, StepRecord>();
  readonly #changed = new Set<StepRecord>();
  /** By id. A loop's whole is apart from its items. */
  readonly #latest = new Map<string, StepRecord>();
  readonly #latestLoop = new Map<string, StepRecord>();
  #mask: Mask;
  readonly #keepsEvidence: boolean;
  #tries = 0;
  #characters = 0;

  constructor(records: StepRecord[], mask: Mask, keepsEvidence: boolean) {
    this.#mask = mask;
    this.#keepsEvidence = keepsEvidence;
    for (const record of records) {
      this.#add(record);
      this.#tries += record.tries;
      this.#characters += JSON.stringify(record.outcome ?? '').length;
      if (record.secrets) this.#mask = this.#mask.with(record.secrets);
    }
  }

  get mask(): Mask {
    return this.#mask;
  }

  hide(record: StepRecord, secrets: string[]): void {
    record.secrets = secrets;
    this.#mask = this.#mask.with(secrets);
    if (record.evidence) record.evidence.output = MASKED;
  }

  find(key: string): StepRecord | undefined {
    return this.#records.get(key);
  }

  finished(key: string): StepRecord | undefined {
    const record = this.find(key);
    return record?.endedAt === undefined ? undefined : record;
  }

  unfinished(): StepRecord[] {
    return [...this.#records.values()].filter(({ endedAt }) => endedAt === undefined);
  }

  hasChanged(): boolean {
    return this.#changed.size > 0;
  }

  touch(record: StepRecord): void {
    this.#changed.add(record);
  }

  takeChanged(): StepRecord[] {
    const changed = [...this.#changed];
    this.#changed.clear();
    return changed;
  }

  begin({ id }: Step, suffix: string, loop?: StepRecord['loop']): StepRecord {
    const evidence = this.#keepsEvidence ? { tries: [], changes: [] } : undefined;
    const record: StepRecord = { key: id + suffix, id, loop, startedAt: Date.now(), tries: 0, workMs: 0, evidence };
    this.#add(record);
    this.touch(record);
    return record;
  }

  /** It is worked out at each pass, so it is no reason to save the record, which holds every item. */
  count({ loop }: StepRecord, finished: number): void {
    if (loop) loop.finished = finished;
  }

  beginTry(record: StepRecord, limitMs: number | undefined): Attempt {
    if (++this.#tries > MAX_TRIES)
      throw new CairnError('iteration_limit', `Stopped at ${record.key}: a workflow may try 10,000 steps in one run.`);
    if (this.#characters > MAX_RESULT_CHARACTERS)
      throw new CairnError(
        'too_large',
        `Stopped at ${record.key}: the steps' results are over 100 MB. Write them to files.`,
      );
    Object.assign(record, { tries: record.tries + 1, retryAt: undefined });
    this.touch(record);
    return (record.attempt = { startedAt: Date.now(), limitMs, workMs: 0 });
  }

  noteInput({ evidence }: StepRecord, input: unknown): void {
    if (evidence) evidence.input = maskValue(this.#mask, input);
  }

  noteChanges({ evidence }: StepRecord, find: () => StepEvidence['changes']): void {
    evidence?.changes.push(...find().map((it) => ({ ...it, diff: it.diff && this.#mask.text(it.diff) })));
  }

  /** With `waitMs`, another try follows after that long. */
  endTry(record: StepRecord, outcome: Outcome, waitMs: number | undefined): void {
    const { startedAt = 0, endedAt = Date.now(), sessionId, again } = record.attempt ?? {};
    const { status, error } = outcome.result;
    record.evidence?.tries.push({
      startedAt: timeOf(startedAt),
      endedAt: timeOf(endedAt),
      status: status === 'done' ? 'done' : 'failed',
      error: error === null ? undefined : this.#mask.text(error),
      sessionId,
    });
    const retryAt = waitMs === undefined ? undefined : Date.now() + waitMs;
    Object.assign(record, { outcome, retryAt, spent: retryAt === undefined, attempt: undefined });
    if (retryAt !== undefined && !again) this.retries.push(record);
    this.touch(record);
  }

  finish(
    record: StepRecord,
    result: Result,
    { fatal, denied }: { fatal?: boolean; denied?: boolean } = {},
  ): StepRecord {
    const { status, error, steps, results: _, ...output } = result;
    const { evidence, loop } = record;
    // A call that ended early in a pass of several is not charged for the others' time.
    const lastTry = steps ? undefined : evidence?.tries.at(-1);
    const endedAt = lastTry ? Date.parse(lastTry.endedAt) : Date.now();
    Object.assign(record, { outcome: { result, denied }, fatal, endedAt, loop: loop && { ...loop, items: undefined } });
    if (evidence) {
      evidence.error = error === null ? undefined : this.#mask.text(error);
      if (status !== 'skipped' && Object.keys(output).length > 0) evidence.output ??= maskValue(this.#mask, output);
    }
    this.touch(record);
    this.#characters += JSON.stringify(result).length;
    return record;
  }

  errorOf({ outcome }: StepRecord): string | undefined {
    return outcome?.result.error ? this.#mask.text(outcome.result.error) : undefined;
  }

  /** A row for each step of the file. `isOver` says that the step around them has finished. */
  progress(steps: Step[], since = 0, isOver = false): StepProgress[] {
    return steps.flatMap((step) => {
      // One from an earlier item or try of a group is not this time's.
      const current = (it: StepRecord | undefined): StepRecord | undefined =>
        it && (it.reused || it.startedAt >= since) ? it : undefined;
      const latest = current(this.#latest.get(step.id));
      const record = current(this.#latestLoop.get(step.id)) ?? latest;
      const ended = record?.endedAt;
      const error = ended === undefined ? latest && this.errorOf(latest) : record && this.errorOf(record);
      const row: StepProgress = {
        ...outlineOf(step),
        status:
          ended === undefined
            ? record
              ? 'running'
              : isOver
                ? 'skipped'
                : 'pending'
            : (record?.outcome?.result.status ?? 'done'),
        tries: latest?.tries ?? 0,
        items: record?.loop && { finished: record.loop.finished, total: record.loop.total },
        reused: record?.reused,
        durationMs:
          record && ended !== undefined && record.outcome?.result.status !== 'skipped'
            ? ended - record.startedAt
            : undefined,
        error: error && headOf(error, MAX_SHOWN_ERROR_CHARACTERS),
        retryAt: latest?.retryAt === undefined ? undefined : timeOf(latest.retryAt),
        itemId: latest?.itemId,
      };
      const from = latest?.attempt?.startedAt ?? latest?.startedAt ?? since;
      return [row, ...this.progress(inside(step), step.width > 1 ? 0 : from, isOver || ended !== undefined)];
    });
  }

  #add(record: StepRecord): void {
    this.#records.set(record.key, record);
    (record.loop ? this.#latestLoop : this.#latest).set(record.id, record);
  }
}
