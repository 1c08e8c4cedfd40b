// From YAML to a workflow, with every mistake of shape and its line.
import { basename, extname } from 'node:path';
import type * as z from 'zod';
import { StepKind, type WorkflowParam, type WorkflowProblem } from '../../../../protocol/methods/workflows.ts';
import { explainIssue } from '../../config/explain.ts';
import { FileFields, MAX_AT_ONCE, millisecondsOf, Retry, StepFields } from '../../config/workflows.ts';
import { YamlError, YamlFile } from '../../config/yaml-file.ts';
import { typeOf, whyUnfit } from './params.ts';
import type { Step, Workflow } from './workflow.ts';

const MAX_STEPS = 200;
const MAX_DEPTH = 8;
/** Finding a problem's line takes a search of the file. */
const MAX_REPORTS = 500;
/** Keys that mean something only beside another. */
const BELONGS_TO: Partial<Record<keyof StepFields, keyof StepFields>> = {
  with: 'tool',
  agent: 'prompt',
  model: 'prompt',
  schema: 'prompt',
  read_only: 'prompt',
  options: 'ask',
  message: 'assert',
  as: 'foreach',
};
/** What other workflow languages call things. */
const OURS: Record<string, string> = {
  run: 'For a command, write "tool: local:shell/run_command" and "with: { command: … }".',
  if: 'Did you mean "when"?',
  uses: 'Did you mean "tool"?',
  args: 'Did you mean "with"?',
  inputs: 'Did you mean "params"?',
  required: 'A param with no default is required.',
};

/** `words` are looked for from the place on, for the line within a long text. */
export type Report = (path: PropertyKey[], message: string, words?: string) => void;

export interface Reading {
  /** Undefined when the shape has a mistake. */
  workflow?: Workflow;
  problems: WorkflowProblem[];
  /** Adds to `problems`. */
  report: Report;
}

/** What can be typed after a slash. */
export function asName(text: string): string {
  return text.match(/[\p{L}\p{N}_][\p{L}\p{M}\p{N}_:.-]*/gu)?.join('-') ?? '';
}

export function stemOf(path: string): string {
  return basename(path, extname(path));
}

export function readWorkflow(source: string, path: string): Reading {
  const problems: WorkflowProblem[] = [];
  const text = source.replace(/^\uFEFF/, '').replaceAll(/\r\n?/g, '\n');
  try {
    const file = new YamlFile(path, text);
    const report: Report = (at, message, words) => {
      if (problems.length < MAX_REPORTS) problems.push({ line: file.lineOf(at, words), message });
    };
    const workflow = new Reader(file, report).workflow();
    return { workflow: problems.length === 0 ? workflow : undefined, problems, report };
  } catch (error) {
    if (!(error instanceof YamlError)) throw error;
    const { line, reason } = error;
    const hint = text.split('\n')[line - 1]?.includes('${') ? " Put a value that has ${…} in 'single quotes'." : '';
    return { problems: [{ line, message: reason + hint }], report() {} };
  }
}

class Reader {
  readonly #file: YamlFile;
  readonly #report: Report;
  /** The line of each id. */
  readonly #ids = new Map<string, number>();
  #count = 0;

  constructor(file: YamlFile, report: Report) {
    this.#file = file;
    this.#report = report;
  }

  workflow(): Workflow | undefined {
    const value = this.#file.value();
    const fields = this.#parse(FileFields, value, []);
    const steps = this.#steps(Object(value).steps, ['steps'], 0);
    if (!fields) return undefined;
    const { path } = this.#file;
    const { name = '', description, output } = fields;
    const params = Object.entries(fields.params ?? {}).map(([key, { type, ...rest }]): WorkflowParam => {
      const param = { name: key, type: type ?? typeOf(rest.default ?? rest.enum?.[0]), ...rest };
      const problem = rest.default === undefined ? undefined : whyUnfit(param, rest.default);
      const hint = param.type === 'string' && typeof rest.default !== 'string' ? ' Put it in quotes.' : '';
      if (problem) this.#report(['params', key, 'default'], `The default of ${key} ${problem}.${hint}`);
      return param;
    });
    return { name: asName(name) || asName(stemOf(path)) || 'workflow', description, params, steps, output };
  }

  #parse<T>(schema: z.ZodType<T>, value: unknown, at: PropertyKey[]): T | undefined {
    const { data, error } = schema.safeParse(value, { reportInput: true });
    for (const whole of error?.issues ?? []) {
      const issues =
        whole.code === 'unrecognized_keys' ? whole.keys.map((key) => ({ ...whole, keys: [key] })) : [whole];
      for (const issue of issues) {
        const { path, message } = explainIssue(issue, schema);
        const key = issue.code === 'unrecognized_keys' ? String(path.at(-1)) : '';
        const said = Object.hasOwn(OURS, key) ? `unknown key "${key}". ${OURS[key]}` : message;
        this.#report([...at, ...path], at.length > 0 ? said.replace(/^the file /, 'a step ') : said);
      }
    }
    return data;
  }

  #steps(list: unknown, at: PropertyKey[], depth: number): Step[] {
    if (!Array.isArray(list)) return [];
    if (depth <= MAX_DEPTH) return list.flatMap((value, index) => this.#step(value, [...at, index], depth) ?? []);
    this.#report(at, `Steps are nested over ${MAX_DEPTH} levels deep here.`);
    return [];
  }

  #step(value: unknown, path: PropertyKey[], depth: number): Step | undefined {
    const number = ++this.#count;
    if (number === MAX_STEPS + 1) this.#report(path, `A workflow may have ${MAX_STEPS} steps. Use foreach.`);
    if (number > MAX_STEPS) return undefined;
    const fields = this.#parse(StepFields, value, path);
    const line = this.#file.lineOf(path);
    const id = fields?.id ?? `step${number}`;
    const earlier = this.#ids.get(id);
    if (earlier) this.#report([...path, 'id'], `The step at line ${earlier} has the id "${id}" too. Rename one.`);
    this.#ids.set(id, line);
    const [ordered = [], beside = [], handlers = []] = ['steps', 'parallel', 'on_error'].map((key) =>
      this.#steps(Object(value)[key], [...path, key], depth + 1),
    );
    const kind = fields && this.#kindOf(fields, path);
    if (!fields || !kind) return undefined;

    const { parallel, timeout, retry = 0 } = fields;
    const given = typeof retry === 'number' ? { times: retry } : this.#parse(Retry, retry, [...path, 'retry']);
    const {
      times = 0,
      delay = 1,
      backoff = 2,
      max_delay: longest = '5m',
    }: Partial<z.infer<typeof Retry>> = given ?? {};
    const delayMs = millisecondsOf(delay);
    return {
      id,
      title: fields.name ?? id,
      kind,
      line,
      depth,
      fields,
      path,
      children: [...ordered, ...beside],
      handlers,
      width: parallel === true ? MAX_AT_ONCE : typeof parallel === 'number' ? parallel : 1,
      timeoutMs: timeout === undefined ? undefined : millisecondsOf(timeout),
      retry: { times, delayMs, backoff, maxDelayMs: Math.max(delayMs, millisecondsOf(longest)) },
    };
  }

  #kindOf(fields: StepFields, path: PropertyKey[]): StepKind | undefined {
    const isGroup = Array.isArray(fields.parallel);
    const kinds = StepKind.options.filter((kind) => (kind === 'parallel' ? isGroup : fields[kind] !== undefined));
    const [kind, second] = kinds;
    if (!kind) this.#report(path, `This step does nothing. Give it one of: ${StepKind.options.join(', ')}.`);
    if (second) this.#report([...path, second], `A step has ${kind} or ${second}, not both. Start another with "-".`);
    for (const [key, owner] of Object.entries(BELONGS_TO)) {
      if (key in fields && fields[owner] === undefined)
        this.#report([...path, key], `${key} needs ${owner} beside it.`);
    }
    if (fields.parallel !== undefined && !isGroup && fields.foreach === undefined)
      this.#report([...path, 'parallel'], 'Without foreach, parallel is a list of the steps that run side by side.');
    return kind;
  }
}
