// The form's fields, and the way between them and a definition. The host judges the values.
import type { Definition, Task, Trigger } from '../../../protocol/methods/automations.ts';
import type { WorkflowParam } from '../../../protocol/methods/workflows.ts';

export const DAYS = ['Mon', 'Tue', 'Wed', 'Thu', 'Fri', 'Sat', 'Sun'];

const BLANK = {
  name: '',
  runs: 'prompt',
  prompt: '',
  agent: '',
  workflow: '',
  model: '',
  kind: 'daily',
  every: '1h',
  once: '',
  at: '09:00',
  day: '1',
  start: '',
  count: '',
  until: '',
  url: '',
  poll: '',
  mailbox: '',
  from: '',
  subject: '',
  globs: '',
  timeZone: '',
  context: 'independent',
  approval: 'ask',
  edits: 'worktree',
  retries: '3',
  minutes: '60',
  mailTo: '',
};

export type TextField = keyof typeof BLANK;
export type Draft = typeof BLANK & { days: string[]; params: Record<string, string> };

export const textOf = (value: unknown): string => (typeof value === 'string' ? value : (JSON.stringify(value) ?? ''));
const given = (text: string): string | undefined => text.trim() || undefined;
const listIn = (text: string, separator: RegExp): string[] => text.split(separator).flatMap((it) => given(it) ?? []);

export function draftOf(definition: Definition | undefined): Draft {
  const blank = { ...BLANK, days: ['Mon'], params: {}, timeZone: Intl.DateTimeFormat().resolvedOptions().timeZone };
  if (!definition) return blank;
  const { name, task, trigger, timeZone, context, approval, edits, retries, timeoutSeconds, mailTo } = definition;
  const { params = {}, ...named } = task;
  return {
    ...blank,
    ...named,
    ...fieldsOf(trigger),
    name,
    timeZone,
    context,
    approval,
    edits,
    runs: task.workflow === undefined ? 'prompt' : 'workflow',
    params: textsOf(params),
    retries: String(retries),
    minutes: String(timeoutSeconds / 60),
    mailTo: mailTo.join(', '),
  };
}

function textsOf(values: object): Record<string, string> {
  return Object.fromEntries(Object.entries(values).map(([key, value]) => [key, textOf(value)]));
}

function fieldsOf(trigger: Trigger): Partial<Draft> {
  switch (trigger.kind) {
    case 'once':
      return { kind: 'once', once: trigger.at };
    case 'weekly':
      return { ...textsOf(trigger), days: trigger.days.flatMap(daysOf) };
    case 'feed':
      return { kind: 'feed', url: trigger.url, poll: trigger.every ?? '' };
    case 'files':
      return { kind: 'files', globs: trigger.globs.join('\n') };
    default:
      return textsOf(trigger);
  }
}

/** Other clients may write a day in any way that the host takes. */
function daysOf(day: string | number): string[] {
  const typed = String(day).trim().toLowerCase();
  if (typed.startsWith('weekday')) return DAYS.slice(0, 5);
  if (typed.startsWith('weekend')) return DAYS.slice(5);
  return DAYS.filter((name, at) => name.toLowerCase().startsWith(typed.slice(0, 3)) || (at + 1) % 7 === +typed % 7);
}

/** Undefined while a field that it needs is empty. */
export function triggerOf(draft: Draft): Trigger | undefined {
  const { kind, at, days } = draft;
  const bounds = {
    start: given(draft.start),
    count: given(draft.count) ? +draft.count : undefined,
    until: given(draft.until),
  };
  const globs = listIn(draft.globs, /\n/);
  switch (kind) {
    case 'every':
      return given(draft.every) ? { kind, every: draft.every.trim(), ...bounds } : undefined;
    case 'once':
      return draft.once ? { kind, at: draft.once } : undefined;
    case 'daily':
      return at ? { kind, at, ...bounds } : undefined;
    case 'weekly':
      return at && days.length > 0
        ? { kind, at, days: DAYS.filter((day) => days.includes(day)), ...bounds }
        : undefined;
    case 'monthly':
      return at && draft.day ? { kind, at, day: +draft.day, ...bounds } : undefined;
    case 'feed':
      return given(draft.url) ? { kind, url: draft.url.trim(), every: given(draft.poll) } : undefined;
    case 'mail':
      return { kind, mailbox: given(draft.mailbox), from: given(draft.from), subject: given(draft.subject) };
    case 'files':
      return globs.length > 0 ? { kind, globs } : undefined;
    case 'webhook':
      return { kind };
    default:
      return undefined;
  }
}

function taskOf({ runs, prompt, agent, workflow, params, model }: Draft, declared: WorkflowParam[]): Task {
  if (runs === 'prompt') return { prompt, agent: given(agent), model: given(model) };
  const values = Object.entries(params).flatMap(([name, text]) => {
    const type = declared.find((it) => it.name === name)?.type;
    return text === '' ? [] : [[name, type === 'string' ? text : valueIn(text)] as const];
  });
  return { workflow, params: Object.fromEntries(values), model: given(model) };
}

/** What is no JSON goes as text, and the host says what the param must be. */
function valueIn(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

export function definitionOf(draft: Draft, declared: WorkflowParam[]): Definition | undefined {
  const trigger = triggerOf(draft);
  return (
    trigger && {
      name: draft.name,
      task: taskOf(draft, declared),
      trigger,
      timeZone: draft.timeZone,
      context: draft.context === 'growing' ? 'growing' : 'independent',
      approval: draft.approval === 'auto' ? 'auto' : 'ask',
      edits: draft.edits === 'in_place' || draft.edits === 'none' ? draft.edits : 'worktree',
      retries: +draft.retries,
      timeoutSeconds: +draft.minutes * 60,
      mailTo: listIn(draft.mailTo, /[\s,;]+/),
    }
  );
}

/** The fields of `next` that differ. An edit sends only these, and so keeps what another client changed in the rest. */
export function changesIn(next: Definition | undefined, old: Definition | undefined): Partial<Definition> {
  const before = textsOf(old ?? {});
  return Object.fromEntries(Object.entries(next ?? {}).filter(([key, value]) => textOf(value) !== before[key]));
}
