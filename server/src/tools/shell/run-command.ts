import { join } from 'node:path';
import * as z from 'zod';
import {
  defineTool,
  MAX_DATA_CHARACTERS,
  type Execution,
  type ToolContext,
  type ToolOutput,
} from '../../agent/tool.ts';
import { Capture } from '../../workspace/capture.ts';
import { hasOnlyCmd, shellFor } from '../../workspace/programs.ts';
import type { Confinement } from '../../workspace/sandbox.ts';
import { parseCommand } from '../../workspace/shell.ts';
import type { Exit, Job, Supervisor } from '../../workspace/supervisor.ts';
import { WorkspaceError } from '../../workspace/workspace.ts';
import { report } from './background.ts';

/** Linux takes little more as one argument. */
const MAX_CHARACTERS = 128_000;
const DEFAULT_SECONDS = 120;
const MAX_SECONDS = 3600;
const BACKGROUND_SECONDS = 24 * 3600;
/** A background command's call waits this long for output, then a little for more, or for an early failure. */
const FIRST_OUTPUT_MS = 1500;
const SETTLE_MS = 200;
const MAX_NAMED_SURVIVORS = 10;
const IN_CMD = '[It ran in cmd.exe, not bash, as Git for Windows is not installed.]';

/** Nobody is there to page, edit or answer. */
const UNATTENDED = {
  TERM: 'dumb',
  NO_COLOR: '1',
  PAGER: 'cat',
  GIT_PAGER: 'cat',
  GH_PAGER: 'cat',
  MANPAGER: 'cat',
  EDITOR: 'true',
  VISUAL: 'true',
  GIT_EDITOR: 'true',
  GIT_SEQUENCE_EDITOR: 'true',
  GIT_TERMINAL_PROMPT: '0',
  GCM_INTERACTIVE: 'never',
  SSH_ASKPASS_REQUIRE: 'never',
  DEBIAN_FRONTEND: 'noninteractive',
};

function failure({ code, signal, ended }: Exit, seconds: number): string | undefined {
  if (ended === 'timeout') return `[Timed out after ${seconds} s, and was ended. Raise timeout_s if it needs longer.]`;
  if (ended === 'abort') return '[Stopped before it finished.]';
  if (signal) return `[Ended by ${signal}]`;
  return code === 0 ? undefined : `[Exit code ${code}]`;
}

function survivorNote({ survivors }: Exit): string | undefined {
  if (survivors.length === 0) return undefined;
  const pids = survivors.slice(0, MAX_NAMED_SURVIVORS).join(', ');
  return `[Still running in the background: pid ${pids}. Further output is not shown.]`;
}

function explain(exit: Exit, seconds: number, confinement: Confinement | undefined): string | undefined {
  const problem = failure(exit, seconds);
  if (!problem || !confinement || exit.ended === 'abort') return problem;
  const limits = `${confinement.network ? '' : 'no network, '}no writes outside the workspace and $TMPDIR, or to git's config and hooks`;
  return `${problem}\n[It ran in a sandbox: ${limits}. If that is the cause, rerun with unsandboxed: true, which asks the user.]`;
}

/** `job` is what differs between the foreground and the background. */
function launch(
  { workspace, variables, sandbox, outputFolder }: ToolContext,
  supervisor: Supervisor,
  command: string,
  job: Pick<Job, 'timeoutMs' | 'signal' | 'output' | 'stdout' | 'endSurvivors'>,
  confinement: Confinement | undefined,
): Promise<Exit> {
  const whole: Job = {
    ...job,
    ...shellFor(command, variables, workspace.root),
    folder: workspace.root,
    variables: { ...variables, ...UNATTENDED, PWD: workspace.root },
  };
  return confinement ? sandbox.run(supervisor, whole, confinement, join(outputFolder, 'tmp')) : supervisor.run(whole);
}

async function inForeground(
  context: ToolContext,
  command: string,
  seconds: number,
  execution: Execution,
): Promise<ToolOutput> {
  const { signal, confinement, forProgram } = execution;
  const capture = new Capture(context.outputFolder);
  const whole = { output: '', stdout: '' };
  // What goes past the limit is dropped whole later on.
  const keep = (name: keyof typeof whole, text: string): void => {
    if (forProgram && whole[name].length <= MAX_DATA_CHARACTERS) whole[name] += text;
  };
  function output(raw: string): void {
    const text = capture.add(raw);
    keep('output', text);
    execution.progress(text);
  }
  const stdout = forProgram ? (text: string): void => keep('stdout', text) : undefined;
  const exit = await launch(
    context,
    context.supervisor,
    command,
    { timeoutMs: seconds * 1000, signal, output, stdout },
    confinement,
  );
  const problem = explain(exit, seconds, confinement);
  const shellNote = problem && hasOnlyCmd(context.variables, context.root) && IN_CMD;
  const said = capture.text().replace(/\n$/, '');
  return {
    text: [said, problem, shellNote, survivorNote(exit)].filter(Boolean).join('\n') || '[No output]',
    failed: problem !== undefined,
    data: {
      output: whole.output.replace(/\n$/, ''),
      stdout: whole.stdout.replace(/\n$/, ''),
      exit_code: exit.ended ? null : (exit.code ?? null),
    },
  };
}

async function inBackground(
  context: ToolContext,
  command: string,
  seconds: number,
  { signal, confinement }: Execution,
): Promise<ToolOutput> {
  // Models add `&` from habit, and the command would be over as soon as it began.
  const script = hasOnlyCmd(context.variables, context.root) ? command : `trap wait EXIT; ${command}`;
  const started = context.background.start({
    sessionId: context.sessionId,
    command,
    capture: new Capture(context.outputFolder),
    run: (supervisor, job) => launch(context, supervisor, script, { ...job, timeoutMs: seconds * 1000 }, confinement),
    explain: (exit) => explain(exit, seconds, confinement),
  });
  await started.wait(FIRST_OUTPUT_MS, signal, '');
  await started.wait(SETTLE_MS, signal);
  const result = report(started);
  if (started.state.status !== 'running' || !confinement || confinement.network) return result;
  return {
    text: `${result.text}\n[Its sandbox has no network, so nothing else can reach its ports. For that, use unsandboxed: true.]`,
  };
}

export const runCommand = defineTool({
  id: 'local:shell/run_command',
  kind: 'command',
  description:
    'Run a bash command in the workspace folder, and get its stdout and stderr. Each call is a new shell, with no stdin or terminal.',
  input: z.strictObject({
    command: z.string().min(1),
    timeout_s: z.number().positive().max(MAX_SECONDS).optional().describe(`Default ${DEFAULT_SECONDS}`),
    background: z.boolean().optional().describe('For servers and watchers'),
    unsandboxed: z.boolean().optional().describe('Only after the sandbox blocked it'),
  }),
  async prepare({ command, timeout_s: seconds, background, unsandboxed }, context) {
    if (command.includes('\0')) throw new WorkspaceError('A command cannot hold a zero byte. Write it as an escape.');
    if (command.length > MAX_CHARACTERS) {
      throw new WorkspaceError(
        `The command is too long: ${MAX_CHARACTERS} characters is the limit. Put it in a script file.`,
      );
    }
    if (background) context.background.checkRoom(context.sessionId);
    const parsed = await parseCommand(command);
    return {
      kind: 'command',
      // cmd.exe quotes by other rules, and takes a program from the workspace first, so no prefix vouches for it.
      command: hasOnlyCmd(context.variables, context.root) ? { ...parsed, plain: false } : parsed,
      background,
      unsandboxed,
      run: (execution) =>
        background
          ? inBackground(context, command, seconds ?? BACKGROUND_SECONDS, execution)
          : inForeground(context, command, seconds ?? DEFAULT_SECONDS, execution),
    };
  },
});
