import * as z from 'zod';
import { ChangeSummary, Failure, Id, Outcome, RunStatus, Time, Usage, Wait } from '../resources.ts';
import { once, page, paging, WorkspaceUri, type Method } from './define.ts';
import { RunOptions } from './runs.ts';

export const MAX_WORKFLOW_CHARACTERS = 1024 * 1024;

const Name = z.string().min(1).max(200);
const Source = z.string().max(MAX_WORKFLOW_CHARACTERS).describe("A workflow's YAML");
const Path = z.string().max(4096).describe('What messages call the file that `source` came from');

export const ParamType = z.enum(['string', 'number', 'integer', 'boolean', 'array', 'object']);

export const WorkflowParam = z.object({
  name: z.string(),
  type: ParamType,
  description: z.string().optional(),
  default: z.unknown().optional().describe('With none, the param is required'),
  enum: z.array(z.union([z.string(), z.number()])).optional(),
  secret: z.boolean().optional(),
});
export type WorkflowParam = z.infer<typeof WorkflowParam>;

export const WorkflowEntry = z.object({
  name: z.string(),
  description: z.string().optional(),
  uri: z.string().describe('Its file'),
  origin: z.enum(['project', 'user', 'plugin']),
  params: z.array(WorkflowParam),
  problem: z.string().optional().describe('Why it cannot be run'),
});
export type WorkflowEntry = z.infer<typeof WorkflowEntry>;

export const WorkflowProblem = z.object({ line: z.int().describe('From 1'), message: z.string() });
export type WorkflowProblem = z.infer<typeof WorkflowProblem>;

export const StepKind = z.enum(['tool', 'prompt', 'ask', 'event', 'assert', 'steps', 'parallel']);
export type StepKind = z.infer<typeof StepKind>;

export const StepStatus = z
  .enum(['pending', 'running', 'waiting', 'done', 'failed', 'skipped', 'stopped'])
  .describe('A `waiting` step needs an answer or an event. The run ended during a `stopped` one.');
export type StepStatus = z.infer<typeof StepStatus>;

/** A step as the file has it. */
export const StepOutline = z.object({
  id: z.string(),
  title: z.string().describe('Its `name`, else its id'),
  kind: StepKind,
  line: z.int().describe('From 1'),
  depth: z.int().describe('How many steps it is inside'),
});
export type StepOutline = z.infer<typeof StepOutline>;

export const StepProgress = StepOutline.extend({
  status: StepStatus,
  tries: z.int().describe('Of its latest item, when it has `foreach`'),
  items: z.object({ finished: z.int(), total: z.int() }).optional().describe('Of a step with `foreach`'),
  reused: z.boolean().optional().describe('A replay took its result from the earlier run'),
  durationMs: z.number().optional(),
  error: z.string().optional().describe('The start of why it failed, or why its last try did'),
  retryAt: Time.optional().describe('When its next try starts'),
  itemId: Id.optional().describe('The item of its latest call'),
});
export type StepProgress = z.infer<typeof StepProgress>;

export const WorkflowProgress = z.object({
  runId: Id,
  name: z.string(),
  uri: z.string().optional().describe('Its file, when it has one'),
  steps: z.array(StepProgress).describe('In the order of the file'),
});
export type WorkflowProgress = z.infer<typeof WorkflowProgress>;

export const WorkflowTrace = WorkflowProgress.extend({
  sessionId: Id,
  status: RunStatus,
  outcome: Outcome.optional().describe('Once it waits or has ended'),
  error: Failure.optional(),
  wait: Wait.optional().describe('The first open wait, with secrets masked. `wait/list` has it whole.'),
  params: z.record(z.string(), z.unknown()).describe('With secrets masked'),
  output: z.unknown().optional(),
  usage: Usage,
  startedAt: Time,
  evidence: z.boolean().describe('Whether it keeps evidence'),
  replayOf: z.object({ runId: Id, step: z.string() }).optional(),
});
export type WorkflowTrace = z.infer<typeof WorkflowTrace>;

export const TryEvidence = z.object({
  startedAt: Time,
  endedAt: Time,
  status: z.enum(['done', 'failed']),
  error: z.string().optional(),
  sessionId: Id.optional().describe("Of a prompt: its agent's session"),
});

export const StepEvidence = z.object({
  id: z.string(),
  key: z.string().describe('The id, with the item of a `foreach` and the try of a group around it: `lint[2]`'),
  kind: StepKind,
  status: StepStatus,
  reused: z.boolean().optional(),
  input: z.unknown().optional().describe('With its references filled in'),
  output: z.unknown().optional(),
  error: z.string().optional(),
  startedAt: Time,
  endedAt: Time.optional(),
  durationMs: z.number().optional().describe('With the time that it waited'),
  tries: z.array(TryEvidence),
  changes: z.array(ChangeSummary.pick({ operation: true, path: true }).extend({ diff: z.string().optional() })),
});
export type StepEvidence = z.infer<typeof StepEvidence>;

export const WorkflowEvidence = z.object({
  runId: Id,
  name: z.string(),
  source: z.string().describe('The workflow as it ran'),
  params: z.record(z.string(), z.unknown()),
  output: z.unknown().optional(),
  steps: z.array(StepEvidence).describe('In the order that they began'),
});
export type WorkflowEvidence = z.infer<typeof WorkflowEvidence>;

const where = { workspace: WorkspaceUri.optional(), sessionId: Id.optional() };
const runOptions = RunOptions.pick({ model: true, approveAll: true, maxCost: true, timeoutSeconds: true });
const evidence = z.boolean().optional().describe('With false, it keeps its trace and no evidence');
const Started = z.object({ sessionId: Id, runId: Id.describe('For `run/wait`, and every other method of runs') });

export const workflowMethods = {
  'workflow/list': {
    summary: "Lists the workflows of a project, the user and plugins. Of two with one name, it gives the project's.",
    scope: 'read',
    params: z.object(where),
    result: z.object({ items: z.array(WorkflowEntry) }),
  },
  'workflow/check': {
    summary: 'Checks a workflow as `workflow/run` would: its schema, its references, and its tools against policy.',
    scope: 'read',
    params: z.object({
      ...where,
      source: Source,
      path: Path.optional(),
      start: z.boolean().optional().describe('Start the MCP servers that it names. Without it, they may go unchecked.'),
    }),
    result: z.object({
      problems: z.array(WorkflowProblem),
      params: z.array(WorkflowParam).describe('Empty when the schema is not met, as `steps` is'),
      steps: z.array(StepOutline),
    }),
  },
  'workflow/run': {
    summary:
      'Starts a workflow, in a new session of `workspace` or in `sessionId`. ' +
      'If it has mistakes, nothing runs, and the error is `workflow_invalid` with `data.problems`.',
    scope: 'run',
    params: runOptions.extend({
      ...once,
      ...where,
      name: Name.optional().describe('One that `workflow/list` gives. Give this or `source`.'),
      source: Source.optional(),
      path: Path.optional(),
      params: z.record(z.string(), z.unknown()).optional().describe('Text is read as the type of its param'),
      evidence,
      supersede: z.boolean().optional().describe("Also end the session's run that waits or is paused"),
    }),
    result: Started,
  },
  'workflow/runs': {
    summary: 'Lists the runs of workflows, the newest first.',
    scope: 'read',
    params: z.object({ ...paging, workspace: WorkspaceUri.optional() }),
    result: page(
      WorkflowTrace.pick({ runId: true, sessionId: true, name: true, status: true, outcome: true, startedAt: true }),
    ),
  },
  'workflow/get': {
    summary: "Gives a workflow run's trace: where each step stands.",
    scope: 'read',
    params: z.object({ runId: Id }),
    result: WorkflowTrace,
  },
  'workflow/evidence': {
    summary: 'Gives what each step was given, gave and changed, and the workflow itself, with secrets masked.',
    scope: 'read',
    params: z.object({ runId: Id }),
    result: WorkflowEvidence,
  },
  'workflow/replay': {
    summary:
      'Runs a workflow again from a step, in a new session, with the results of the steps before it. No approval carries over.',
    scope: 'run',
    params: runOptions.extend({
      ...once,
      runId: Id,
      step: Name.describe('Its id'),
      source: Source.optional().describe('The workflow as it is now. By default, as it ran.'),
      evidence,
    }),
    result: Started,
  },
  'workflow/send': {
    summary: 'Sends an event to the active runs that have a step for it. One that is not there yet keeps the event.',
    scope: 'run',
    params: z.object({
      ...once,
      event: Name,
      data: z.unknown().optional().describe('Any JSON, up to 1 MB'),
      runId: Id.optional().describe('Only to this run'),
      workspace: WorkspaceUri.optional().describe('Only to the runs in this folder'),
    }),
    result: z.object({ runIds: z.array(Id) }),
  },
} satisfies Record<string, Method>;
