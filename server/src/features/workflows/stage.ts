// Leads a workflow's run in the model's place. Each reply is the calls of the steps that can begin.
import { isAbsolute } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { CairnError } from '../../../../protocol/errors.ts';
import type { WorkflowProgress } from '../../../../protocol/methods/workflows.ts';
import type { ActiveRun } from '../../agent/active-run.ts';
import { timedOut } from '../../agent/results.ts';
import { ownReply, type Recipe, type Stage } from '../../agent/stage.ts';
import { WORKFLOW, type CallResult } from '../../ledger/event-types.ts';
import { callId, type Call } from '../../ledger/history.ts';
import { newId } from '../../ledger/ids.ts';
import { headOf } from '../../text/cap.ts';
import { knownKeys, Mask } from '../../text/credentials.ts';
import { parseJson } from '../../text/json.ts';
import { placeOf } from '../../workspace/paths.ts';
import type { Alarms } from './alarms.ts';
import { callOf, judge, workOf } from './calls.ts';
import { changesOf, secretsReadBy } from './changes.ts';
import { ValueError } from './expressions.ts';
import { maskValue } from './masking.ts';
import { readWorkflow } from './read.ts';
import type { Plan, Records, StepRecord } from './records.ts';
import { render, textOf } from './templates.ts';
import { workflowTools } from './tools.ts';
import { Trace } from './trace.ts';
import { Walk, type Passage, type Planned } from './walk.ts';
import { flatten, type Step, type Workflow } from './workflow.ts';

const MAX_OUTPUT_CHARACTERS = 4_000_000;
const MAX_NOTICE_CHARACTERS = 200;

export class WorkflowStage implements Stage {
  readonly recipe: Recipe;
  readonly #run: ActiveRun;
  readonly #records: Records;
  readonly #alarms: Alarms;
  readonly #plan: Plan;
  readonly #workflow: Workflow;
  readonly #steps: Map<string, Step>;
  readonly #trace: Trace;

  constructor(run: ActiveRun, records: Records, alarms: Alarms) {
    this.#run = run;
    this.#records = records;
    this.#alarms = alarms;
    const { source, path, evidence } = (this.#plan = records.plan(run.id));
    const { workflow, problems } = readWorkflow(source, path);
    if (!workflow) throw new CairnError('workflow_invalid', `${path}:${problems[0]?.line}: ${problems[0]?.message}`);
    this.#workflow = workflow;
    this.#steps = new Map(flatten(workflow.steps).map((step) => [step.id, step]));
    const mask = new Mask(knownKeys(run.environment, run.parts.keyVariables(run.config()))).with(run.settings.secrets);
    this.#trace = new Trace(records.steps(run.id), mask, evidence);
    this.recipe = {
      tools: workflowTools(run.parts, run.settings.pins.model),
      limitOf: ({ part }) => this.#trace.find(part.id)?.attempt?.limitMs,
      close: () => this.#close(),
    };
    this.#setAlarm();
  }

  readonly asideModel = (): string => this.#run.settings.pins.model ?? this.#run.config().model ?? WORKFLOW;

  readonly reply = async (): Promise<void> => {
    const run = this.#run;
    this.#takeResults();
    const walk = new Walk(this.#trace, (...given) => callOf(run, ...given));
    const passage = walk.through(this.#workflow.steps, this.#plan.params);
    run.parts.ledger.db.transaction(() => {
      this.#announceRetries();
      if (walk.calls.length > 0) this.#call(walk.calls);
      else if (passage) this.#finish(passage);
      this.#save();
    });
    if (passage || walk.calls.length > 0) return;
    await sleep(Math.max(0, walk.dueAt - Date.now()), undefined, { signal: run.signal });
  };

  /** A question or an event need not be waited for once the event is there, or the time is up. */
  readonly recall = (call: Call): CallResult | undefined => {
    const { id: runId, parts } = this.#run;
    const record = this.#trace.find(call.part.id);
    const { event } = this.#steps.get(record?.id ?? '')?.fields ?? {};
    const dueAt = record && this.#dueOf(record);
    if (event === undefined && dueAt === undefined) return undefined;
    if (parts.ledger.waits.ofRun(runId).some(({ wait, answer }) => answer && wait.itemIds.includes(call.id)))
      return undefined;
    const text = event && this.#records.take(runId, event, call.id);
    if (text) return { status: 'done', text, data: { data: parseJson(text) } };
    return dueAt !== undefined && Date.now() >= dueAt ? timedOut(record?.attempt?.limitMs) : undefined;
  };

  /** When the step's wait for an answer or an event is over. Time spent waiting for an approval is free. */
  #dueOf({ id, attempt }: StepRecord): number | undefined {
    const { kind } = this.#steps.get(id) ?? {};
    if ((kind !== 'ask' && kind !== 'event') || !attempt?.open || attempt.limitMs === undefined) return undefined;
    return attempt.open.since + attempt.limitMs;
  }

  #setAlarm(): void {
    const times = this.#trace.unfinished().flatMap((record) => this.#dueOf(record) ?? []);
    this.#alarms.set(this.#run.id, times);
  }

  #takeResults(): void {
    const run = this.#run;
    for (const call of run.journal.history.calls) {
      const record = this.#trace.find(call.part.id);
      const step = record && this.#steps.get(record.id);
      const { result } = call;
      if (!step || !result || record.attempt?.open?.itemId !== call.id) continue;
      this.#trace.noteChanges(record, () => changesOf(run, call));
      const secrets = secretsReadBy(run, call);
      if (secrets) this.#trace.hide(record, secrets);
      const endedAt = result.time ? Date.parse(result.time) : Date.now();
      if (record.attempt.open.purpose !== 'doubt') record.attempt.workMs += workOf(run, step, call, endedAt);
      Object.assign(record.attempt, judge(run, step, record, call, result), { open: undefined, endedAt });
      this.#trace.touch(record);
    }
  }

  #announceRetries(): void {
    for (const record of this.#trace.retries.splice(0)) {
      const seconds = Math.round(Math.max(0, (record.retryAt ?? 0) - Date.now()) / 1000);
      const reason = headOf(this.#trace.errorOf(record)?.trim().split('\n').at(-1) ?? '', MAX_NOTICE_CHARACTERS);
      const text = `${record.key} failed, and is tried again${seconds > 0 ? ` in ${seconds} s` : ''}. ${reason}`;
      this.#run.journal.append({ type: 'notice', level: 'warning', text });
    }
  }

  #call(calls: Planned[]): void {
    const replyId = newId('e');
    const parts = calls.map(({ record, attempt, call: { purpose, name, input } }, index) => {
      record.itemId = callId(replyId, index);
      Object.assign(attempt, { open: { purpose, itemId: record.itemId, since: Date.now() }, next: undefined });
      this.#trace.touch(record);
      return { type: 'call' as const, id: record.key, name, arguments: JSON.stringify(input) };
    });
    this.#run.journal.append(ownReply(WORKFLOW, parts), replyId);
  }

  #finish({ results, failure, denied }: Passage): void {
    const { id, journal, parts } = this.#run;
    const { name, output: wanted } = this.#workflow;
    const fail = (message: string): void =>
      parts.ledger.runs.update(id, {
        ending: { outcome: 'failed', error: { code: denied ? 'step_denied' : 'step_failed', message } },
      });
    if (failure) {
      const { path } = this.#plan;
      const at = `${isAbsolute(path) ? placeOf(this.#run.root, path).label : path}:${this.#steps.get(failure.id)?.line}`;
      return fail(`The step ${failure.key} failed (${at}). ${this.#trace.errorOf(failure)}`);
    }
    let output: unknown;
    try {
      output = render(wanted, { params: this.#plan.params, steps: results });
    } catch (error) {
      if (!(error instanceof ValueError)) throw error;
      return fail(`The steps have run, but the output cannot be made. ${this.#trace.mask.text(error.message)}`);
    }
    const text = output instanceof Object ? JSON.stringify(output, undefined, 2) : textOf(output);
    if (text.length > MAX_OUTPUT_CHARACTERS)
      return fail('The output is over 4,000,000 characters. Write it to a file.');
    journal.append(ownReply(WORKFLOW, [{ type: 'text', text: text.trim() ? text : `${name} has finished.` }]));
    parts.ledger.runs.update(id, { ending: { outcome: 'completed', output } });
    this.#records.setOutput(id, maskValue(this.#trace.mask, output));
  }

  /** A run that is told to end may have steps that finished since its last pass. */
  #close(): void {
    this.#takeResults();
    for (const record of this.#trace.unfinished()) {
      const { outcome } = record.attempt ?? {};
      if (outcome?.result.status !== 'done') continue;
      this.#trace.endTry(record, outcome, undefined);
      this.#trace.finish(record, outcome.result);
    }
    for (const record of this.#trace.unfinished()) {
      const items = record.loop?.items?.filter((_, index) => this.#trace.finished(`${record.key}[${index}]`));
      this.#trace.count(record, items?.length ?? 0);
    }
    this.#run.parts.ledger.db.transaction(() => this.#save());
  }

  #save(): void {
    const { id: runId, sessionId, parts } = this.#run;
    const { name, steps } = this.#workflow;
    const progress: WorkflowProgress = { runId, name, uri: this.#plan.uri, steps: this.#trace.progress(steps) };
    this.#records.save(runId, this.#trace.takeChanged(), progress);
    this.#setAlarm();
    parts.ledger.db.afterCommit(() => parts.feed.stateChanged(sessionId));
  }
}
