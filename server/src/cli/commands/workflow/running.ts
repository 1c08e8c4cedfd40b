// `cairn workflow run`, `replay`, `send` and `check`.
import type { Command } from 'commander';
import { CairnError } from '../../../../../protocol/errors.ts';
import type { Params } from '../../../../../protocol/methods.ts';
import type { Mode } from '../../../../../protocol/resources.ts';
import { examples, type AddCommand, type Context } from '../../context.ts';
import { followRun, withFollowFlags, type FollowFlags, type Target } from '../../follow-run.ts';
import { collectNamed } from '../../parsers.ts';
import { parseMode, withLimitFlags, type LimitFlags } from '../../run-flags.ts';
import { BAD_USAGE } from '../../status.ts';
import { isFile, readWorkflowFile } from './file.ts';

interface Flags extends FollowFlags, LimitFlags {
  model?: string;
  evidence?: boolean;
  detach?: boolean;
}

interface RunFlags extends Flags {
  param?: Record<string, string>;
  session?: string;
  mode?: Mode;
}

/** What is no JSON is text. */
function parseData(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    if (!/^\s*[[{]/.test(text)) return text;
    throw new CairnError('invalid_params', 'The data starts like JSON, and is not. Check its quotes.');
  }
}

function withFlags(command: Command): Command {
  return withFollowFlags(withLimitFlags(command))
    .option('-m, --model <provider/model>', 'the model of the prompts that name none')
    .option('--no-evidence', 'keep the trace, and no evidence')
    .option('-d, --detach', "print the run's id and leave; it goes on");
}

function optionsOf(flags: Flags): Omit<Params<'workflow/replay'>, 'runId' | 'step'> {
  const { model, yes: approveAll, maxCost, timeout: timeoutSeconds, evidence } = flags;
  return { model, approveAll, maxCost, timeoutSeconds, evidence: evidence ? undefined : false };
}

async function follow(context: Context, starting: Promise<Target>, flags: Flags): Promise<void> {
  const { stdout, stderr } = context;
  const announced = starting.then((target) => {
    if (!flags.json && !flags.detach) stderr.line(`[Run ${target.runId}]`, 'dim');
    return target;
  });
  if (!flags.detach) return followRun(context, announced, flags);
  const { sessionId, runId } = await announced;
  if (flags.json) return stdout.json({ type: 'run', sessionId, runId });
  stdout.line(runId);
  stderr.line(`[It runs in the host. To follow it: cairn attach ${sessionId}]`, 'dim');
}

async function start(context: Context, given: string, flags: RunFlags): Promise<Target> {
  const { client } = context;
  const { session: name, mode, param: params } = flags;
  const which = isFile(given) ? await readWorkflowFile(given) : { name: given };
  const workspace = context.workspace();
  const draft = name === undefined;
  const session = (name ?? mode) && (await client.call('session/create', { workspace, name, mode, draft }));
  const sessionId = session ? session.id : undefined;
  if (sessionId && mode) await client.call('session/update', { sessionId, mode });
  return client.call('workflow/run', { ...which, ...optionsOf(flags), workspace, sessionId, params, supersede: true });
}

export const addRunning: AddCommand = (workflow, context) => {
  const { client, stdout, stderr } = context;

  withFlags(workflow.command('run'))
    .description('check a workflow, run it, and follow it until it ends or needs you')
    .argument('<file-or-name>', 'a YAML file, - for stdin, or a name from "cairn workflow list"')
    .option('--param <name=value>', 'a param (repeatable)', collectNamed)
    .option('--session <id-or-name>', 'run it in this session, or create that')
    .option('--mode <mode>', "set the session's mode: ask, accept-edits, plan or auto", parseMode)
    .addHelpText('after', examples('cairn workflow run release.yaml --param since=v1.2.0 --yes'))
    .action((given: string, flags: RunFlags) => follow(context, start(context, given, flags), flags));

  withFlags(workflow.command('replay'))
    .description('run it again from a step, with the results of the steps before that')
    .argument('<run>', 'from "cairn workflow runs"')
    .argument('<step>', "the step's id")
    .option('--file <path>', 'the workflow as it is now, instead of as it ran')
    .addHelpText(
      'after',
      examples('cairn workflow replay RUN notes', 'cairn workflow replay RUN notes --file release.yaml'),
    )
    .action(async (runId: string, step: string, flags: Flags & { file?: string }) => {
      const source = flags.file === undefined ? undefined : (await readWorkflowFile(flags.file)).source;
      await follow(context, client.call('workflow/replay', { ...optionsOf(flags), runId, step, source }), flags);
    });

  workflow
    .command('send')
    .description("send an event to this folder's runs that have a step for it")
    .argument('<event>', 'its name')
    .argument('[data]', 'JSON, or text')
    .option('--run <id>', 'only to this run, wherever it is')
    .option('--json', 'print the ids of the runs')
    .addHelpText('after', examples(`cairn workflow send deployed '{"url": "https://example.com"}'`))
    .action(async (event: string, text: string | undefined, { run: runId, json }: { run?: string; json?: boolean }) => {
      const data = text === undefined ? undefined : parseData(text);
      const sent = await client.call('workflow/send', { event, data, runId, workspace: context.workspace() });
      if (sent.runIds.length === 0)
        throw new CairnError(
          'not_found',
          `No active run in this folder has a step for "${event}". See "cairn workflow runs".`,
        );
      if (json) stdout.json(sent);
      else for (const id of sent.runIds) stdout.line(`Sent to ${id}.`);
    });

  workflow
    .command('check')
    .description('check a workflow as a run would, and run nothing')
    .argument('<file>', 'a YAML file, or - for stdin')
    .option('--json', 'print the problems, the params and the steps')
    .addHelpText('after', examples('cairn workflow check .cairn/workflows/release.yaml'))
    .action(async (file: string, { json }: { json?: boolean }) => {
      const text = await readWorkflowFile(file);
      const result = await client.call('workflow/check', { ...text, workspace: context.workspace(), start: true });
      if (result.problems.length > 0) context.setStatus(BAD_USAGE);
      if (json) return stdout.json(result);
      for (const { line, message } of result.problems) stdout.line(`${file}:${line}: ${message}`);
      if (result.problems.length === 0) stderr.line(`${file} is ready to run.`);
    });
};
