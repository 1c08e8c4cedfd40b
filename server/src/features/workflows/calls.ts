// From a step to its call, and from the call's result to how the try went.
import type { ActiveRun } from '../../agent/active-run.ts';
import { timedOut } from '../../agent/results.ts';
import { subagentOf } from '../../agent/subagents.ts';
import { toolNameOf } from '../../config/patterns.ts';
import type { CallResult } from '../../ledger/event-types.ts';
import type { Call } from '../../ledger/history.ts';
import { headOf, tailOf } from '../../text/cap.ts';
import { shellFor } from '../../workspace/programs.ts';
import { parseJson } from '../../text/json.ts';
import { MAX_COMMAND_SECONDS } from './check-policy.ts';
import { renderCommand } from './command-words.ts';
import { ValueError, type Variables } from './expressions.ts';
import { readAnswer, repairPrompt, withSchema } from './json-answers.ts';
import type { Attempt, NextCall, Outcome, StepRecord } from './records.ts';
import { done, failed } from './results.ts';
import { parseTemplate, render, renderFields, renderText, textOf } from './templates.ts';
import { ASK_USER, PROMPT, toolOf } from './tools.ts';
import { isCommand, type Step } from './workflow.ts';

const MAX_REPAIRS = 2;
const MAX_TITLE_CHARACTERS = 80;
const MAX_ERROR_CHARACTERS = 2000;
const [AGAIN, GO_ON, FAIL] = ['Run it again', 'Go on as if it had finished', 'Fail the step'];
const CHOOSE = ' (Choose one of the options.)';
const INTERRUPTED = 'Interrupted, effects unknown.';

/** What becomes of a try once its call has a result. */
export type Verdict = Pick<Attempt, 'outcome' | 'next' | 'again' | 'repairs' | 'sessionId'>;

export function callOf(run: ActiveRun, step: Step, variables: Variables, limitMs: number | undefined): NextCall {
  return { purpose: 'try', name: toolNameOf(toolOf(step) ?? ''), input: inputOf(run, step, variables, limitMs) };
}

function inputOf(run: ActiveRun, step: Step, variables: Variables, limitMs?: number): Record<string, unknown> {
  const { prompt, agent, model, schema, read_only, ask, options, event, with: given = {} } = step.fields;
  if (event !== undefined) return { name: event };
  if (ask !== undefined)
    return {
      question: renderText(ask, variables),
      options: options?.flatMap((it) => render(it, variables)).map(textOf),
    };
  if (prompt !== undefined) {
    const text = renderText(prompt, variables);
    const title = headOf(step.title, MAX_TITLE_CHARACTERS);
    return { title, prompt: schema ? withSchema(text, schema) : text, agent, model, read_only };
  }
  const { command, ...rest } = given;
  if (!isCommand(step) || typeof command !== 'string') return renderFields(given, variables);
  const { args } = shellFor('', run.environment.variables, run.root);
  if (args[0] !== '-c' && parseTemplate(command).expressions.length > 0)
    throw new ValueError('cmd.exe cannot keep a value to one word. Install Git for Windows, whose bash is then used.');
  // The step's own limit comes first, and must not be cut short by the tool's default.
  const seconds = limitMs && Math.min(Math.ceil(limitMs / 1000) + 1, MAX_COMMAND_SECONDS);
  return { command: renderCommand(command, variables), timeout_s: seconds, ...renderFields(rest, variables) };
}

export function judge(run: ActiveRun, step: Step, record: StepRecord, call: Call, result: CallResult): Verdict {
  const { status, text } = result;
  if (record.attempt?.open?.purpose === 'doubt') return afterDoubt(step, result);
  if (status === 'denied') {
    const error = text.replace(' Do not try another way to do it.', '');
    return { outcome: { result: failed(step, error), denied: true } };
  }
  if (step.kind === 'prompt') return afterPrompt(run, step, record.attempt, call, result);
  if (status === 'interrupted') return afterCrash(step, record);
  if (status !== 'done') {
    const fields = step.kind === 'tool' ? fieldsOf(result) : {};
    // A command says at its end what went wrong.
    const cut = text.length > MAX_ERROR_CHARACTERS ? `…${tailOf(text, MAX_ERROR_CHARACTERS)}` : text;
    return { outcome: { result: failed(step, cut, fields) } };
  }
  if (step.kind === 'event') {
    const data = result.data ? result.data['data'] : (parseJson(text) ?? text);
    return { outcome: { result: done(step, { data }) } };
  }
  return step.kind === 'ask'
    ? afterAnswer(step, call, text.trim())
    : { outcome: { result: done(step, fieldsOf(result)) } };
}

/** What is not whole is left undefined, so that reading it fails. */
function fieldsOf({ text, data = {} }: CallResult): object {
  const { output = /^[[(]no output[\])]$/i.test(text) ? '' : text, ...rest } = data;
  const source = 'stdout' in data ? data['stdout'] : output;
  const json = typeof source === 'string' ? (parseJson(source) ?? null) : undefined;
  const given = Object.entries({ output, ...rest }).map(([name, value]) => [
    name,
    name === 'exit_code' ? value : (value ?? undefined),
  ]);
  return { text, json, ...Object.fromEntries(given) };
}

/** How long a call worked. A read leaves no record of when it began, and takes no time to speak of. */
export function workOf(run: ActiveRun, { kind }: Step, call: Call, endedAt: number): number {
  const began = kind === 'ask' || kind === 'event' ? call.reply.time : call.intent?.time;
  return subagentOf(run, call)?.runningMs ?? (began === undefined ? 0 : endedAt - Date.parse(began));
}

/** A later step compares the answer with an option as it is spelt, so anything else is asked again. */
function afterAnswer(step: Step, { part }: Call, typed: string): Verdict {
  const input: { question: string; options?: string[] } = JSON.parse(part.arguments);
  const { question, options = [] } = input;
  const begun = options.filter((it) => it.toLowerCase().startsWith(typed.toLowerCase()));
  const answer =
    options.length === 0 || options.includes(typed)
      ? typed
      : (begun.find((it) => it.length === typed.length) ?? (begun.length === 1 ? begun[0] : undefined));
  if (answer !== undefined) return { outcome: { result: done(step, { answer }) } };
  return {
    next: { purpose: 'repair', name: part.name, input: { ...input, question: question.replace(CHOOSE, '') + CHOOSE } },
  };
}

/** Nothing is made twice unless the file's `retry` or the user says so. */
function afterCrash(step: Step, { key, tries }: StepRecord): Verdict {
  if (tries <= step.retry.times) return { outcome: { result: failed(step, INTERRUPTED) } };
  const question = `The step ${key} was interrupted, and its effects are unknown. What now?`;
  return { next: { purpose: 'doubt', name: toolNameOf(ASK_USER), input: { question, options: [AGAIN, GO_ON, FAIL] } } };
}

function afterDoubt(step: Step, { status, text }: CallResult): Verdict {
  const answer = status === 'done' ? text.trim() : '';
  if (/^(go on|continue|skip)\b/i.test(answer)) return { outcome: { result: done(step) } };
  const outcome: Outcome = { result: failed(step, INTERRUPTED), final: true };
  return /^(run|again|retry|rerun|yes)\b/i.test(answer)
    ? { outcome, again: true }
    : { outcome: { ...outcome, denied: true } };
}

function afterPrompt(
  run: ActiveRun,
  step: Step,
  attempt: Attempt | undefined,
  call: Call,
  result: CallResult,
): Verdict {
  const agent = subagentOf(run, call);
  const sessionId = attempt?.sessionId ?? agent?.sessionId;
  const { outcome, error } = agent?.ending ?? {};
  const text = agent?.text.trim() ?? '';
  if (outcome !== 'completed') {
    const reason =
      outcome === 'timed_out'
        ? timedOut(attempt?.limitMs).text
        : outcome === 'cancelled'
          ? 'It was stopped.'
          : result.text;
    return {
      sessionId,
      outcome: { result: failed(step, error?.message ?? reason, { text }), denied: outcome === 'cancelled' },
    };
  }
  const { schema, agent: name, model } = step.fields;
  const read = schema ? readAnswer(text, schema) : { json: null };
  if ('json' in read) return { sessionId, outcome: { result: done(step, { text, ...read }) } };
  const repairs = (attempt?.repairs ?? 0) + 1;
  if (!schema || repairs > MAX_REPAIRS)
    return { sessionId, outcome: { result: failed(step, `The answer is of no use. ${read.problem}`, { text }) } };
  const title = `${headOf(step.title, MAX_TITLE_CHARACTERS)}, as JSON`;
  const input = { title, prompt: repairPrompt(text, read.problem, schema), agent: name, model, read_only: true };
  return { sessionId, repairs, next: { purpose: 'repair', name: toolNameOf(PROMPT), input } };
}
