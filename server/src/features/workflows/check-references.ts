// Holds every expression to what will be there when its step runs.
import { suggest } from '../../text/nearest.ts';
import { quotesOf } from './command-words.ts';
import { referencesOf, ValueError } from './expressions.ts';
import { validatorOf } from './json-answers.ts';
import type { Report } from './read.ts';
import { expressionOf, parseTemplate, textsIn } from './templates.ts';
import { fieldsOf, flatten, inside, isCommand, type Step, type Workflow } from './workflow.ts';

const RESERVED = ['params', 'steps', 'index', 'error'];

/** What an expression can read. */
interface Sight {
  names: string[];
  steps: Step[];
}

export function itemNameOf({ fields }: Step): string {
  return fields.as ?? 'item';
}

/** A condition that reads the item chooses among the items. Any other decides for the whole step. */
export function isForEachItem(step: Step, names: string[]): boolean {
  const { when, foreach } = step.fields;
  if (foreach === undefined || typeof when !== 'string') return false;
  const own = [itemNameOf(step), 'index'];
  try {
    referencesOf(
      expressionOf(when),
      names.filter((name) => !own.includes(name)),
    );
    return false;
  } catch {
    return true;
  }
}

/** The step, and those in it that ran only once. */
function leftBy(step: Step): Step[] {
  return [step, ...(step.fields.foreach === undefined ? inside(step).flatMap(leftBy) : [])];
}

export function checkReferences(workflow: Workflow, report: Report): void {
  const all = flatten(workflow.steps);
  const params = workflow.params.map(({ name }) => name);

  function whyUnreadable([root, name, field]: string[], sight: Sight): string | undefined {
    if (name === undefined) return undefined;
    if (root === 'params' && !params.includes(name))
      return `There is no param "${name}". ${params.length > 0 ? suggest(name, params) : 'Declare it under params.'}`;
    if (root !== 'steps') return undefined;
    const step = all.find(({ id }) => id === name);
    if (!step)
      return `There is no step "${name}". ${suggest(
        name,
        all.map(({ id }) => id),
      )}`;
    if (!sight.steps.includes(step)) {
      const loop = sight.steps.find((it) => it.fields.foreach !== undefined && flatten(inside(it)).includes(step));
      return loop
        ? `The step "${name}" ran for each item. Read it as steps.${loop.id}.results[0].steps.${name}.`
        : `The step "${name}" has not finished by then. Move this after it.`;
    }
    const fields = step.fields.foreach === undefined ? fieldsOf(step) : ['status', 'error', 'results'];
    if (field !== undefined && !fields.includes(field))
      return `steps.${name} has no "${field}". ${suggest(field, fields)}`;
    const lacksSchema = field === 'json' && step.kind === 'prompt' && !step.fields.schema;
    return lacksSchema ? `steps.${name} has json only with a schema. Give it one.` : undefined;
  }

  function guarded(path: PropertyKey[], words: string | undefined, work: () => unknown): void {
    try {
      work();
    } catch (error) {
      if (!(error instanceof ValueError)) throw error;
      const isShells = /^In \$\{[A-Z_][A-Z\d_]*\b/.test(error.message);
      report(path, error.message + (isShells ? ' For a shell variable, write $NAME or $${NAME}.' : ''), words);
    }
  }

  function expression(source: string, path: PropertyKey[], sight: Sight): void {
    guarded(path, source, () => {
      const problems = referencesOf(source, sight.names).flatMap((chain) => whyUnreadable(chain, sight) ?? []);
      for (const problem of new Set(problems)) report(path, problem, source);
    });
  }

  function bare(value: unknown, path: PropertyKey[], sight: Sight): void {
    if (typeof value === 'string') guarded(path, undefined, () => expression(expressionOf(value), path, sight));
    else templates(value, path, sight);
  }

  function templates(value: unknown, at: PropertyKey[], sight: Sight): void {
    for (const { text, path } of textsIn(value, at))
      guarded(path, undefined, () => parseTemplate(text).expressions.forEach((it) => expression(it, path, sight)));
  }

  function check(step: Step, outer: Sight): void {
    const { fields, path, kind } = step;
    const item = itemNameOf(step);
    if (RESERVED.includes(item)) return report([...path, 'as'], `"${item}" is taken. Choose another name.`);
    const names = fields.foreach === undefined ? outer.names : [...new Set([...outer.names, item, 'index'])];
    const sight = { ...outer, names };
    bare(fields.foreach, [...path, 'foreach'], outer);
    for (const key of ['when', 'assert'] as const) bare(fields[key], [...path, key], sight);
    for (const key of ['with', 'prompt', 'ask', 'options', 'message'] as const)
      templates(fields[key], [...path, key], sight);
    const { command } = fields.with ?? {};
    if (isCommand(step) && typeof command === 'string')
      guarded([...path, 'with', 'command'], undefined, () => quotesOf(parseTemplate(command)));
    const { schema } = fields;
    if (schema) guarded([...path, 'schema'], undefined, () => validatorOf(schema));

    if (kind === 'parallel') for (const child of step.children) check(child, sight);
    else sequence(step.children, sight);
    const finished = [...sight.steps, step, ...step.children.flatMap(leftBy)];
    const steps = fields.foreach === undefined ? finished : finished.filter((it) => it !== step);
    sequence(step.handlers, { names: [...new Set([...names, 'error'])], steps });
  }

  function sequence(steps: Step[], start: Sight): Sight {
    return steps.reduce((sight, step) => {
      check(step, sight);
      return { ...sight, steps: [...sight.steps, ...leftBy(step)] };
    }, start);
  }

  templates(workflow.output, ['output'], sequence(workflow.steps, { names: ['params', 'steps'], steps: [] }));
}
