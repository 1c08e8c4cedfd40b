// `cairn workflow list`, `runs` and `show`.
import type { StepEvidence, StepProgress, WorkflowTrace } from '../../../../../protocol/methods/workflows.ts';
import { examples, type AddCommand } from '../../context.ts';
import type { Printer, Style } from '../../output.ts';
import { shorten } from '../../transcript.ts';
import { showDiff } from '../../waits.ts';

const MARKS: Record<StepProgress['status'], [string, Style?]> = {
  pending: ['·', 'dim'],
  running: ['▸', 'cyan'],
  waiting: ['?', 'yellow'],
  done: ['✓'],
  failed: ['✗', 'red'],
  skipped: ['-', 'dim'],
  stopped: ['■', 'yellow'],
};

function notesOf({ status, reused, durationMs }: StepProgress | StepEvidence, tries: number, more?: string): string {
  const time = durationMs !== undefined && status !== 'skipped' && `${(durationMs / 1000).toFixed(1)} s`;
  return [status, reused ? 'reused' : time, tries > 1 && `${tries} tries`, more].filter(Boolean).join(', ');
}

function showTrace(output: Printer, trace: WorkflowTrace): void {
  const { name, runId, sessionId, status, outcome, replayOf, params, steps, error } = trace;
  output.line(`${name}: ${outcome ?? status}`, 'bold');
  output.line(`Run ${runId} in session ${sessionId}${replayOf ? `, a replay of ${replayOf.runId}` : ''}`, 'dim');
  for (const [key, value] of Object.entries(params)) output.line(`  ${key} = ${shorten(JSON.stringify(value))}`, 'dim');
  for (const step of steps) {
    const { id, title, depth, items, tries } = step;
    const [mark, style] = MARKS[step.status];
    const indent = '  '.repeat(depth);
    const notes = notesOf(step, tries, items && `${items.finished} of ${items.total}`);
    output.line(`${indent}${mark} ${id}${title === id ? '' : `: ${shorten(title)}`} (${notes})`, style);
    if (step.error) output.line(`${indent}  ${shorten(step.error)}`, 'dim');
  }
  if (error) output.line(error.message, 'red');
  if (trace.output !== undefined) showValue(output, 'Output', trace.output);
}

function showValue(output: Printer, label: string, value: unknown): void {
  output.line(`${label}:`, 'dim');
  output.line((typeof value === 'string' ? value : JSON.stringify(value, undefined, 2)).replaceAll(/^/gm, '  '));
}

function showEvidence(output: Printer, step: StepEvidence): void {
  output.line();
  output.line(`${step.key} (${notesOf(step, step.tries.length)})`, 'bold');
  if (step.input !== undefined) showValue(output, 'Input', step.input);
  if (step.output !== undefined) showValue(output, 'Output', step.output);
  for (const [at, { error, sessionId }] of step.tries.entries()) {
    if (error) showValue(output, `Try ${at + 1} failed`, error);
    if (sessionId) output.line(`Its agent's work: cairn sessions show ${sessionId}`, 'dim');
  }
  for (const { operation, path, diff } of step.changes) {
    if (diff) showDiff(output, diff);
    else output.line(`${operation} ${path}`);
  }
}

export const addShowing: AddCommand = (workflow, context) => {
  const { client, stdout, stderr } = context;

  workflow
    .command('list')
    .description("list the workflows: this project's, yours, and those of plugins")
    .option('--json', 'print an array')
    .addHelpText('after', examples('cairn workflow list --json'))
    .action(async ({ json }: { json?: boolean }) => {
      const { items } = await client.call('workflow/list', { workspace: context.workspace() });
      if (json) return stdout.json(items);
      const width = Math.max(...items.map(({ name }) => name.length));
      for (const { name, origin, description = '', params, problem } of items) {
        const takes = params.length > 0 ? ` (${params.map((it) => it.name).join(', ')})` : '';
        stdout.line(
          `${name.padEnd(width)}  [${origin}${problem ? ', broken' : ''}]  ${shorten(description)}${takes}`.trimEnd(),
        );
        if (problem) stderr.line(problem, 'yellow');
      }
      if (items.length === 0) stderr.line('There are no workflows. Write one in .cairn/workflows/NAME.yaml.');
    });

  workflow
    .command('runs')
    .description("list this folder's latest 100 runs of workflows")
    .option('--json', 'print an array, newest first')
    .addHelpText('after', examples('cairn workflow runs'))
    .action(async ({ json }: { json?: boolean }) => {
      const { items } = await client.call('workflow/runs', { workspace: context.workspace() });
      if (json) return stdout.json(items);
      for (const { runId, startedAt, name, status, outcome } of items)
        stdout.line(`${runId}  ${startedAt.slice(0, 19)}Z  ${name}  [${outcome ?? status}]`);
      if (items.length === 0) stderr.line('No workflow has run in this folder.');
    });

  workflow
    .command('show')
    .description('show where each step of a run stands')
    .argument('<run>', 'from "cairn workflow runs"')
    .option('--evidence', 'also what each step was given, gave and changed')
    .option('--json', 'print the trace, with its evidence')
    .addHelpText('after', examples('cairn workflow show RUN --evidence'))
    .action(async (runId: string, flags: { evidence?: boolean; json?: boolean }) => {
      const trace = await client.call('workflow/get', { runId });
      const isWanted = flags.evidence ?? (flags.json && trace.evidence);
      const evidence = isWanted ? await client.call('workflow/evidence', { runId }) : null;
      if (flags.json) return stdout.json({ ...trace, evidence });
      showTrace(stdout, trace);
      for (const step of evidence?.steps ?? []) showEvidence(stdout, step);
    });
};
