// Starting one hook's command.
import { join } from 'node:path';
import { hasCode, messageOf } from '../../../../protocol/errors.ts';
import type { ActiveRun } from '../../agent/active-run.ts';
import { confinementFor } from '../../agent/pipeline.ts';
import type { Hook } from '../../config/hooks.ts';
import { newId } from '../../ledger/ids.ts';
import { capText, headOf } from '../../text/cap.ts';
import { Capture } from '../../workspace/capture.ts';
import { shellFor } from '../../workspace/programs.ts';
import type { Exit, Job } from '../../workspace/supervisor.ts';

const DEFAULT_SECONDS = 60;
const MAX_OUTPUT_CHARACTERS = 8000;
const MAX_QUOTED_CHARACTERS = 80;
/** A quicker hook would only make the transcript flicker. */
const SHOWN_AFTER_MS = 500;
const NO_SANDBOX = 'was not run, because sandbox.commands is all and there is no sandbox';
/** The shell's codes for a program that cannot be run, and one that is not there. */
const NOT_STARTED = new Set([126, 127]);

/** What a hook gets on stdin, beside the session, the run and the workspace. */
export interface Occasion extends Record<string, unknown> {
  event: 'before_tool' | 'after_tool' | 'run_end';
  file?: string;
}

export interface Report {
  output: string;
  /** How it failed, such as "exited with 1". */
  failure?: string;
  /** It failed without having come to a verdict of its own. */
  isBroken?: boolean;
}

export function labelOf({ command }: Hook): string {
  const line = command.replaceAll(/\s+/g, ' ');
  return `\`${headOf(line, MAX_QUOTED_CHARACTERS)}${line.length > MAX_QUOTED_CHARACTERS ? '…' : ''}\``;
}

/** Gives what runs the hook. In a replay that no sandbox can hold it might reach the real folder, so there is none. */
export async function prepareHook(
  run: ActiveRun,
  hook: Hook,
  occasion: Occasion,
): Promise<(() => Promise<Report>) | undefined> {
  const context = run.toolContext();
  const { root, variables, supervisor, sandbox, outputFolder } = context;
  const confinement = await confinementFor(run, context, hook.unsandboxed);
  const isMissing = run.stage?.isolation || (context.config.sandbox.commands === 'all' && !hook.unsandboxed);
  if (isMissing && !confinement) {
    if (!run.stage?.isolation) return async () => ({ output: '', failure: NO_SANDBOX, isBroken: true });
    run.journal.warnOnce('A replay runs hooks only in the sandbox, so this one has none.');
    return undefined;
  }

  const seconds = hook.timeout_s ?? DEFAULT_SECONDS;
  const capture = new Capture(outputFolder);
  const job: Job = {
    ...shellFor(hook.command, variables, root),
    folder: root,
    variables: {
      ...variables,
      NO_COLOR: '1',
      PWD: root,
      CAIRN_WORKSPACE: root,
      CAIRN_FILE: occasion.file ?? '',
      CAIRN_PLUGIN: hook.pluginFolder ?? '',
    },
    input: `${JSON.stringify({ ...occasion, sessionId: run.sessionId, runId: run.id, workspace: root })}\n`,
    timeoutMs: seconds * 1000,
    signal: run.signal,
    output: (text) => void capture.add(text),
  };
  return async () => {
    try {
      const exit = await whileShown(run, `Running the hook ${labelOf(hook)}…`, () =>
        confinement ? sandbox.run(supervisor, job, confinement, join(outputFolder, 'tmp')) : supervisor.run(job),
      );
      const failure = failureOf(exit, seconds);
      return {
        output: capText(capture.text().trim(), MAX_OUTPUT_CHARACTERS),
        failure: failure && confinement ? `${failure}, in the sandbox` : failure,
        isBroken: exit.ended !== undefined || exit.code === null || NOT_STARTED.has(exit.code),
      };
    } catch (error) {
      if (hasCode(error, 'storage_failed')) throw error;
      return { output: messageOf(error), failure: 'could not be started', isBroken: true };
    } finally {
      capture.discard();
    }
  };
}

function failureOf({ code, signal, ended }: Exit, seconds: number): string | undefined {
  if (ended === 'timeout') return `was ended after its timeout_s of ${seconds}`;
  if (ended === 'abort') return 'was stopped before it finished';
  if (signal) return `was ended by ${signal}`;
  return code === 0 ? undefined : `exited with ${code}`;
}

async function whileShown<T>({ id: runId, journal }: ActiveRun, text: string, work: () => Promise<T>): Promise<T> {
  const item = { kind: 'notice', level: 'info', id: newId('e'), runId, time: new Date().toISOString(), text } as const;
  let isShown = false;
  const timer = setTimeout(() => {
    isShown = true;
    journal.show([{ op: 'put', item }]);
  }, SHOWN_AFTER_MS);
  try {
    return await work();
  } finally {
    clearTimeout(timer);
    if (isShown) journal.show([{ op: 'drop', id: item.id }]);
  }
}
