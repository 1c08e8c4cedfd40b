// The one path of every tool call:
// validate → prepare → policy → hooks → approval → recheck → record intent → execute → record result
import { EFFECTS_UNKNOWN, NOT_RUN, type Call } from '../ledger/history.ts';
import type { WaitRecord } from '../ledger/waits.ts';
import type { Confinement } from '../workspace/sandbox.ts';
import type { ActiveRun } from './active-run.ts';
import { batchingOf } from './batches.ts';
import { settleChange, withAmendment } from './changes.ts';
import { execute, type Permit } from './execute.ts';
import { afterCalls, vetoOf } from './hooks.ts';
import { prepareJobs, resumption, type DecidedJob, type Job } from './jobs.ts';
import { settleMove } from './moves.ts';
import { compilePolicy, type Decision, type Policy } from './policy.ts';
import { denial, failure, finish, refusal } from './results.ts';
import { disabledBy, GRANTED, usesSandbox } from './rules.ts';
import { awaitSubagents, collectAnswers, isDelegated } from './subagents.ts';
import type { Action, Question, ToolContext } from './tool.ts';
import { nameOf } from './toolbox.ts';
import { openWaits } from './waits.ts';

const MAX_REDIRECTS = 10;

/** Takes the first of a reply's open calls as far as they can go, and makes the run wait when the user is needed. */
export async function runTools(run: ActiveRun, open: Call[]): Promise<void> {
  const { ledger } = run.parts;
  const context = run.toolContext();
  await afterCalls(run, collectAnswers(run));
  await settleIntents(run, askingCalls(run));
  await run.readyFeatures(open.map(({ part }) => part.name));
  if (run.signal.aborted) return;

  const batching = batchingOf(run);
  const calls = batching.next(open.filter((call) => !call.result));
  const jobs = await prepareJobs(
    run,
    calls.filter((call) => !isDelegated(call)),
    context,
  );
  const policy = await policyFor(run, context, jobs);
  const decided: DecidedJob[] = [];
  for (const job of jobs) {
    const decision = decide(job, policy);
    // One that has a wait passed the hooks before the user was asked.
    const veto = job.wait || decision.verdict === 'deny' ? undefined : await vetoOf(run, job.calls);
    if (run.signal.aborted) return;
    if (veto) finish(run, job.calls, veto);
    else decided.push({ ...job, decision });
  }
  const asked = decided.filter(needsAnswer);
  await openWaits(
    run,
    context,
    asked.filter(({ wait }) => !wait),
  );

  run.errorWatch.expect(jobs.flatMap(({ action }) => (action.kind === 'change' ? action.change.place : [])));
  const answered = decided.filter((job) => !needsAnswer(job));
  const held = batching.held(answered, asked);
  const ready = answered.filter((job) => !held.includes(job));
  await carryOutAll(ready, batching.sideBySide(ready), (job) => carryOut(run, context, job, calls));
  await afterCalls(run, calls);

  // An answer may have come while the others ran. Then the loop goes round again.
  const waits = ledger.waits.ofRun(run.id);
  const { status, ending } = run.record();
  const isNews = ({ state, wait }: WaitRecord): boolean =>
    state !== 'open' && !held.some((job) => job.wait?.wait.id === wait.id);
  if (status !== 'running' || ending || waits.some(isNews)) return;
  if (calls.some((call) => !call.result && run.stage?.recall?.(call))) return;
  if (!calls.some(isDelegated)) {
    if (waits.length > 0) ledger.runs.setStatus(run.id, 'waiting');
  } else if (calls.every((call) => isDelegated(call) || waits.some(({ wait }) => wait.itemIds.includes(call.id)))) {
    await awaitSubagents(run, calls);
  }
}

/** Gives a result to every call of a run that is ending. */
export async function closeCalls(run: ActiveRun): Promise<void> {
  const { history } = run.journal;
  collectAnswers(run);
  await settleIntents(run);
  for (const record of run.parts.ledger.waits.ofRun(run.id)) {
    const { wait, answer } = record;
    const calls = history.openCalls().filter(({ id }) => wait.itemIds.includes(id));
    finish(run, calls, await withAmendment(run, (answer && refusal(answer, wait.kind)) ?? NOT_RUN, record), wait.id);
  }
  finish(run, history.openCalls(), NOT_RUN);
}

/** Whether a chore of this tool would go ahead now with no one asked. */
export async function runsUnasked(run: ActiveRun, toolId: string): Promise<boolean> {
  if (disabledBy({ id: toolId }, run.switches())) return false;
  const policy = await policyFor(run, run.toolContext(), []);
  return policy(toolId, { kind: 'chore', run: async () => ({ text: '' }) }).verdict === 'allow';
}

/** The sandbox that would hold a command now, if any. */
export async function confinementFor(
  run: ActiveRun,
  context: ToolContext,
  unsandboxed = false,
): Promise<Confinement | undefined> {
  const command = { text: '', simple: [], wrapped: [], plain: false };
  const action: Action = { kind: 'command', command, unsandboxed, run: async () => ({ text: '' }) };
  return (await policyFor(run, context, [{ action }]))('', action).confinement;
}

/** The ids of the calls that are under way, and wait for an answer. */
function askingCalls(run: ActiveRun): string[] {
  return run.parts.ledger.waits.ofRun(run.id).flatMap(({ wait, subject }) => (subject.midCall ? wait.itemIds : []));
}

/** An intent with no result is the mark of a crash. An edit or a move is settled by the files; nothing else is rerun. */
async function settleIntents(run: ActiveRun, except: string[] = []): Promise<void> {
  const open = run.journal.history.openCalls().filter(({ id }) => !except.includes(id));
  for (const intent of new Set(open.map((call) => call.intent))) {
    if (!intent || intent.subagent) continue;
    const calls = open.filter((call) => call.intent === intent);
    const { change, move } = intent;
    const result = change ? await settleChange(run, change) : move ? settleMove(run, move) : EFFECTS_UNKNOWN;
    const wait = run.parts.ledger.waits.ofRun(run.id).find((it) => intent.callIds.includes(it.wait.itemIds[0] ?? ''));
    if (result) finish(run, calls, { ...result, rule: intent.rule }, wait?.wait.id);
  }
}

async function policyFor(run: ActiveRun, context: ToolContext, jobs: Pick<Job, 'action'>[]): Promise<Policy> {
  const { ledger, home, sandbox } = run.parts;
  const toolbox = run.toolbox();
  const hasCommand = jobs.some(({ action }) => action.kind === 'command');
  const isolated = run.stage?.isolation !== undefined;
  let hasSandbox = false;
  if (hasCommand && usesSandbox({ ...run.choices(), config: context.config, isolated })) {
    const problem = await sandbox.whyMissing(context.variables);
    if (problem) run.journal.warnOnce(`Commands cannot be sandboxed. ${problem}`);
    hasSandbox = !problem;
  }
  return compilePolicy({
    ...context,
    ...run.switches(),
    ...run.choices(),
    grants: ledger.sessions.grants(run.lead().sessionId),
    isGuest: run.settings.guest !== undefined,
    untrusted: run.settings.untrusted ?? false,
    approveAll: run.settings.approveAll ?? false,
    readable: run.parts.features.flatMap((feature) => feature.readable?.(run.audience()) ?? []),
    hasSandbox,
    isolated,
    kindOf: (toolId) => toolbox.find(nameOf({ id: toolId }))?.kind,
    home,
  });
}

/** Edits of one file may come from different tools. The strictest verdict holds for them all. */
function decide({ toolIds, action }: Job, policy: Policy): Decision {
  const decisions = toolIds.map((id) => policy(id, action));
  const strictest = decisions.reduce((a, b) => (a.verdict === 'deny' || b.verdict === 'allow' ? a : b));
  return { ...strictest, grants: decisions.flatMap(({ grants }) => grants) };
}

/** A review that the user is amending stays theirs to finish, whatever policy has come to allow. */
function needsAnswer({ wait, decision: { verdict } }: DecidedJob): boolean {
  return !wait?.answer && (verdict === 'ask' || (verdict === 'allow' && wait?.subject.draft !== undefined));
}

async function carryOutAll(
  ready: DecidedJob[],
  beside: DecidedJob[],
  work: (job: DecidedJob) => Promise<void>,
): Promise<void> {
  for (const job of ready) if (!beside.includes(job)) await work(job);
  // None may still be running when another's fault ends the run.
  for (const settled of await Promise.allSettled(beside.map(work)))
    if (settled.status === 'rejected') throw settled.reason;
}

async function carryOut(run: ActiveRun, context: ToolContext, job: DecidedJob, batch: Call[]): Promise<void> {
  if (run.signal.aborted) return;
  const { calls, wait, decision } = job;
  let result = wait?.answer && !wait.subject.midCall ? refusal(wait.answer, wait.wait.kind) : undefined;
  if (decision.verdict === 'deny') result ??= denial(decision.rule);
  if (!result) {
    // Policy has come to allow it. The wait closes first, so that no answer can arrive too late to count.
    if (wait?.state === 'open' && !run.parts.ledger.waits.withdraw(wait.wait.id)) return;
    const permit = permitOf(job);
    const outcome = await execute(run, context, job, permit).catch((error: unknown) => failure(run, error));
    if (!outcome) return;
    if ('next' in outcome) return redirect(run, job, outcome.next);
    if ('question' in outcome) return askMidCall(run, context, job, outcome.question);
    result = { ...outcome, rule: permit.rule };
  }
  result = await withAmendment(run, result, wait);
  const isLast = batch.every((call) => call.result || calls.includes(call));
  const errors = isLast ? await run.errorWatch.afterEdits(context.workspace) : undefined;
  finish(run, calls, errors ? { ...result, text: `${result.text}\n${errors}` } : result, wait?.wait.id);
}

function permitOf({ wait, calls, decision: { rule, confinement } }: DecidedJob): Permit {
  if (wait?.subject.midCall) return { rule: calls[0]?.intent?.rule ?? rule, byUser: false };
  if (!wait?.answer) return { rule, confinement, byUser: rule === GRANTED };
  return { rule: 'approved by the user', confinement, byUser: true };
}

/** The call stays open, and the run waits as for any question. */
async function askMidCall(run: ActiveRun, context: ToolContext, job: Job, question: Question): Promise<void> {
  if (job.wait) run.parts.ledger.waits.close(job.wait.wait.id);
  const action = resumption(run.toolbox().find(job.calls[0]?.part.name ?? ''), question);
  await openWaits(run, context, [{ ...job, action, decision: { verdict: 'ask', rule: '', grants: [] } }]);
}

/** The call stays open, so the loop brings it back here with its new input. */
function redirect(run: ActiveRun, { calls, wait }: Job, input: Record<string, unknown>): void {
  const { db, waits } = run.parts.ledger;
  if (calls.some(({ redirects }) => redirects.length >= MAX_REDIRECTS)) {
    return finish(run, calls, { status: 'failed', text: `Gave up after ${MAX_REDIRECTS} redirects.` }, wait?.wait.id);
  }
  db.transaction(() => {
    for (const { id } of calls) run.journal.append({ type: 'redirect', callId: id, input });
    if (wait) waits.close(wait.wait.id);
  });
}
