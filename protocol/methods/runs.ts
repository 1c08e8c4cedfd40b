import * as z from 'zod';
import { GivenPins, Id, Run, RunResult } from '../resources.ts';
import { once, type Method } from './define.ts';

const MAX_PROMPT_CHARACTERS = 4_000_000;

export const Prompt = z.string().max(MAX_PROMPT_CHARACTERS).regex(/\S/, 'must not be blank');
export const MAX_ATTACHMENTS = 50;

export const Lines = z.object({ first: z.int().min(1), last: z.int().min(1) }).describe('From 1, both included');
export type Lines = z.infer<typeof Lines>;

export const FileReference = z.object({
  path: z.string().min(1).describe('Absolute, relative to the workspace, or a unique basename. A folder is listed.'),
  lines: Lines.optional(),
  active: z
    .boolean()
    .optional()
    .describe('It is merely open in the editor: only its name and `lines` go, and never a secret or an error'),
});
export type FileReference = z.infer<typeof FileReference>;

/** A line of a file. The model is shown it only as far as it may read that file unasked. */
export const Finding = z.object({
  uri: z.string().startsWith('file:'),
  line: z.int().describe('From 1'),
  text: z.string(),
});
export type Finding = z.infer<typeof Finding>;
export const MAX_GIVEN_FINDINGS = 1000;

const FileName = z.string().min(1).max(255);

export const Upload = z.object({ name: FileName, data: z.string().describe('In base64') });

export const GivenFile = z.union([
  FileReference,
  Upload,
  z.object({
    name: FileName,
    findings: z
      .array(Finding)
      .max(MAX_GIVEN_FINDINGS)
      .describe("Such as an editor's problems. Secret files are left out."),
  }),
]);
export type GivenFile = z.infer<typeof GivenFile>;

const attachments = z
  .array(GivenFile)
  .max(MAX_ATTACHMENTS)
  .optional()
  .describe('Text, images and PDFs. `@path` in the text attaches a file of the workspace, too.');

const ofRun = z.object({ ...once, runId: Id });

/** Fixed when a run starts. */
export const RunOptions = z.object({
  model: z.string().optional().describe("provider/model. By default the session's last model, then config's."),
  system: z.string().max(MAX_PROMPT_CHARACTERS).optional().describe('Added to the system prompt'),
  policy: z.string().optional().describe('A named model policy'),
  sampling: z
    .object({ temperature: z.number().min(0).max(2), topP: z.number().min(0).max(1), maxTokens: z.int().min(1) })
    .partial()
    .optional()
    .describe("They beat config's and the agent's"),
  approveAll: z.boolean().optional().describe('As `--yes`. Needs the approve scope.'),
  noTools: z.boolean().optional().describe('The model is offered no tools'),
  spoken: z
    .boolean()
    .optional()
    .describe('The answer is read aloud, so the model is told to answer for the ear. It answers no wait.'),
  maxCost: z.number().positive().optional().describe("The spending cap, in US dollars. By default config's."),
  timeoutSeconds: z.number().positive().max(2_000_000).optional().describe('Time spent waiting or paused is free'),
});
export type RunOptions = z.infer<typeof RunOptions>;

const runPins = GivenPins.optional().describe("For this run. They beat the session's.");

export const runMethods = {
  'session/send': {
    summary:
      "Sends a chat's message. It answers an open question, which needs the approve scope. Else it steers the active " +
      'run, else it starts one. `/compact` always queues. The options and pins count only for a run that it starts.',
    scope: 'run',
    params: RunOptions.extend({
      ...once,
      sessionId: Id,
      text: Prompt.describe('One that starts with a slash command runs it'),
      attachments,
      pins: runPins,
      queue: z.boolean().optional().describe('It neither answers nor steers, and waits for the active run to end'),
      waitId: Id.nullish().describe('The only question that it may answer. With null, none. By default, the oldest.'),
    }),
    result: z.object({ runId: Id, effect: z.enum(['answered', 'steered', 'queued', 'started']) }),
  },
  'session/stop': {
    summary: 'Ends the active run now, and withdraws all that is queued behind it.',
    scope: 'run',
    params: z.object({ ...once, sessionId: Id }),
    result: z.object({
      withdrawn: z.array(z.object({ runId: Id, text: z.string() })).describe('The queued messages, for the input'),
    }),
  },
  'run/start': {
    summary: 'Sends a prompt. It queues behind an active run, and ends an interrupted one.',
    scope: 'run',
    params: RunOptions.extend({
      ...once,
      sessionId: Id,
      prompt: Prompt.describe('One that starts with a slash command runs it'),
      attachments,
      pins: runPins,
      supersede: z.boolean().optional().describe('Also end a run that waits or is paused'),
    }),
    result: z.object({ runId: Id }),
  },
  'session/continue': {
    summary:
      'Starts a run where the last one failed, timed out or was cancelled, with no new prompt. ' +
      'It keeps what restricted that run, and nothing that approved for it. In any other state the error is `run_not_active`.',
    scope: 'run',
    params: z.object({ ...once, sessionId: Id, model: RunOptions.shape.model }),
    result: z.object({ runId: Id.describe('Of the new run') }),
  },
  'run/wait': {
    summary: 'Answers once the run waits for the user or ends. It picks up an interrupted run.',
    scope: 'read',
    params: z.object({ runId: Id }),
    result: RunResult,
  },
  'run/steer': {
    summary: 'Sends a message that the model sees at its next step.',
    scope: 'run',
    params: ofRun.extend({ text: Prompt, attachments }),
    result: Run,
  },
  'run/pause': { summary: 'Holds the run before its next step.', scope: 'run', params: ofRun, result: Run },
  'run/resume': { summary: 'Continues a paused or interrupted run.', scope: 'run', params: ofRun, result: Run },
  'run/cancel': {
    summary: 'Ends the run now, or withdraws it from the queue. A run that has ended stays as it is.',
    scope: 'run',
    params: ofRun,
    result: Run,
  },
} satisfies Record<string, Method>;
