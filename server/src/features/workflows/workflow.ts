// A workflow as it is run: a tree of steps whose shape has been checked.
import type { StepKind, StepOutline, WorkflowParam } from '../../../../protocol/methods/workflows.ts';
import { toolNameOf } from '../../config/patterns.ts';
import type { StepFields } from '../../config/workflows.ts';

export interface Step extends StepOutline {
  fields: StepFields;
  /** Where it is in the file. */
  path: PropertyKey[];
  children: Step[];
  /** The steps of `on_error`. */
  handlers: Step[];
  /** How many items of `foreach` run at once. */
  width: number;
  timeoutMs: number | undefined;
  retry: { times: number; delayMs: number; backoff: number; maxDelayMs: number };
}

export interface Workflow {
  name: string;
  description: string | undefined;
  params: WorkflowParam[];
  steps: Step[];
  output: unknown;
}

/** What later steps read as `steps.ID`. */
export type Result = { status: 'done' | 'failed' | 'skipped'; error: string | null } & Record<string, unknown>;

const FIELDS: Record<StepKind, string[]> = {
  tool: ['output', 'text', 'json'],
  prompt: ['text', 'json'],
  ask: ['answer'],
  event: ['data'],
  assert: [],
  steps: [],
  parallel: [],
};
const TOOL_FIELDS: Record<string, string[]> = { run_command: ['exit_code', 'stdout'], read_file: ['content'] };

/** In the order of the file. */
export function flatten(steps: Step[]): Step[] {
  return steps.flatMap((step) => [step, ...flatten(inside(step))]);
}

export function inside({ children, handlers }: Step): Step[] {
  return [...children, ...handlers];
}

export function toolNameIn({ fields }: Step): string | undefined {
  return fields.tool && toolNameOf(fields.tool);
}

export function isCommand(step: Step): boolean {
  return toolNameIn(step) === 'run_command';
}

/** Those of one run of the step, which with `foreach` is one of `results`. */
export function fieldsOf(step: Step): string[] {
  const name = toolNameIn(step) ?? '';
  const own = Object.hasOwn(TOOL_FIELDS, name) ? (TOOL_FIELDS[name] ?? []) : [];
  return ['status', 'error', ...FIELDS[step.kind], ...own, ...(inside(step).length > 0 ? ['steps'] : [])];
}

/** A step that did not run has all its fields, so that reading one is no error. */
export function blankOf(step: Step): Result {
  return { ...Object.fromEntries(fieldsOf(step).map((name) => [name, null])), status: 'skipped', error: null };
}

export function blankLoop(): Result {
  return { status: 'skipped', error: null, results: [] };
}

export function outlineOf({ id, title, kind, line, depth }: Step): StepOutline {
  return { id, title, kind, line, depth };
}
