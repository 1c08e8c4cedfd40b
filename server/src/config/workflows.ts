// The schema of a workflow's file. The descriptions are what an editor shows.
import * as z from 'zod';
import { ParamType } from '../../../protocol/methods/workflows.ts';
import { durationMs } from '../text/duration.ts';

export const MAX_AT_ONCE = 16;
const MAX_PARAMS = 100;
const MAX_RETRIES = 100;
/** A timer takes no more than 24 days. */
const MAX_DURATION_MS = 14 * 24 * 3600_000;

/** NaN for what is no duration. A bare number counts seconds. */
export function millisecondsOf(duration: string | number): number {
  return durationMs(/^[\d.]+$/.test(String(duration)) ? `${duration}s` : String(duration));
}

const DURATION = 'must be a time such as 500ms, 30s, 5m or 2h, of at most 14d';
const Duration = z
  .union([z.string(), z.number()], DURATION)
  .refine((it) => millisecondsOf(it) <= MAX_DURATION_MS, DURATION);

const Name = z
  .string()
  .regex(/^[A-Za-z][\w-]{0,63}$/, 'must start with a letter, and have only letters, digits, _ and -');
const Text = z.string().regex(/\S/, 'must not be blank');
const Condition = z.union([Text, z.boolean()], 'must be an expression, such as steps.test.exit_code == 0');

export const Param = z.strictObject({
  type: ParamType.optional().describe('By default, that of `default`, else string'),
  default: z.unknown().optional().describe('With none, the param is required'),
  description: z.string().optional().describe('Shown where it is asked for'),
  enum: z
    .array(z.union([z.string(), z.number()], 'must be text or a number'))
    .min(1)
    .optional()
    .describe('The only values that it takes'),
  secret: z.boolean().optional().describe('Mask its value in the trace and the evidence'),
});

export const Retry = z.strictObject({
  times: z.int().min(0).max(MAX_RETRIES).describe('How many more tries follow a failure'),
  delay: Duration.optional().describe('Before the first of them. By default 1s.'),
  backoff: z.number().min(1).max(10).optional().describe('Each delay is this many times the last. By default 2.'),
  max_delay: Duration.optional().describe('By default 5m'),
});

/** A step is checked by itself, so that its mistakes are not lost in a union's. `WorkflowFile` fills these in. */
const steps = z.array(z.unknown()).min(1);
const retry = z.record(z.string(), z.unknown());
const Width = z.int().min(1).max(MAX_AT_ONCE);
const OnError = z.enum(['fail', 'continue']);

export const StepFields = z
  .strictObject({
    id: Name.describe('Later steps use its result as steps.ID'),
    name: Text.max(200).describe('What the list of steps shows'),
    tool: Text.describe("Calls a tool, by its id. Its result has `output`, and a command's `exit_code` too."),
    with: z.record(z.string(), z.unknown()).describe("The tool's input"),
    prompt: Text.describe('Gives a task to an agent with a fresh context. Its result has `text`.'),
    agent: Text.describe('A named agent for the prompt'),
    model: Text.describe('provider/model, for the prompt'),
    schema: z.record(z.string(), z.unknown()).describe('A JSON Schema that the answer must fit. It is then `json`.'),
    read_only: z.boolean().describe('The agent may neither edit nor run commands'),
    ask: Text.describe('Asks the user. Its result has `answer`.'),
    options: z.array(z.union([z.string(), z.number(), z.boolean()])).describe('Answers to choose from'),
    event: z
      .string()
      .regex(/^[\w.:/-]{1,200}$/, 'must be a name of letters, digits and . : / _ -')
      .describe('Waits for `cairn workflow send NAME`. Its result has `data`.'),
    assert: Condition.describe('Fails unless this is true'),
    message: Text.describe('What a failed assert says'),
    steps: steps.describe('A group, run in order'),
    parallel: z
      .union(
        [steps, z.boolean(), Width],
        `must be a list of steps or, beside foreach, true or a number up to ${MAX_AT_ONCE}`,
      )
      .describe('Steps that run side by side. Beside foreach: true, or how many items run at once.'),
    when: Condition.describe('The step is skipped unless this is true'),
    foreach: z
      .union([Text, z.array(z.unknown())], 'must be a list, or an expression that gives one')
      .describe('Runs the step for each `item` of a list. Its result has `results`.'),
    as: z
      .string()
      .regex(/^[A-Za-z]\w{0,63}$/, 'must start with a letter, and have only letters, digits and _')
      .describe('Another name for `item`'),
    retry: z
      .union([Retry.shape.times, retry], `must be a number up to ${MAX_RETRIES}, or have "times"`)
      .describe('How many more tries follow a failure'),
    timeout: Duration.refine((it) => millisecondsOf(it) !== 0, 'must be above 0').describe('For each try, such as 5m'),
    on_error: z
      .union([OnError, steps], 'must be fail, continue or a list of steps')
      .describe('After the last try: fail (the default), continue, or steps that deal with `error`'),
  })
  .partial();
export type StepFields = z.infer<typeof StepFields>;

export const FileFields = z.strictObject({
  name: Text.max(100)
    .optional()
    .describe("With - for spaces and signs, also its slash command. By default, the file's name."),
  description: z.string().optional().describe('Shown in lists of workflows'),
  params: z
    .record(Name, Param)
    .refine((all) => Object.keys(all).length <= MAX_PARAMS, `may have at most ${MAX_PARAMS} entries`)
    .optional()
    .describe('Steps use them as params.NAME'),
  steps: steps.describe('Run in order'),
  output: z.unknown().optional().describe("The workflow's result"),
});

const { shape } = StepFields;
const Steps: z.ZodType = z.array(z.lazy(() => Step)).min(1);
const like = (field: z.ZodOptional<z.ZodType>, schema: z.ZodType): z.ZodType =>
  schema.describe(field.unwrap().description ?? '').optional();
const Step: z.ZodType = StepFields.extend({
  steps: like(shape.steps, Steps),
  parallel: like(shape.parallel, z.union([Steps, z.boolean(), Width])),
  retry: like(shape.retry, z.union([Retry.shape.times, Retry])),
  on_error: like(shape.on_error, z.union([OnError, Steps])),
});

/** All of it, for editors. */
export const WorkflowFile = FileFields.extend({ steps: Steps.describe('Run in order') });
