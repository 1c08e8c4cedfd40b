// Asking a plugin's code one question, in a process of its own. Its crash, hang or leak then touches nothing else.
import { existsSync } from 'node:fs';
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import { fileURLToPath } from 'node:url';
import * as z from 'zod';
import { listIssues } from '../../../../protocol/input-problems.ts';
import type { Log } from '../../host-options.ts';
import { headOf, tailOf } from '../../text/cap.ts';
import { findProgram } from '../../workspace/programs.ts';
import type { Job, Supervisor } from '../../workspace/supervisor.ts';
import type { Question } from './child.ts';

const LAST_WORDS_CHARACTERS = 4000;
const MAX_QUOTED_CHARACTERS = 500;
const Problem = z.object({ problem: z.string() });

export interface Launch extends Pick<Job, 'folder' | 'variables' | 'signal'> {
  supervisor: Supervisor;
  log: Log;
}

/** With `isCut`, the process ended before it could answer. */
export interface Failure {
  problem: string;
  isCut?: boolean;
}

/** An editor's program is Node only with a variable, which the supervisor passes to no child. */
function nodeFor({ variables, folder }: Launch): [file: string, ...args: string[]] {
  if (!process.versions['electron']) return [process.execPath];
  if (process.platform === 'win32') return [findProgram('node', variables, folder) ?? 'node.exe'];
  return ['/usr/bin/env', 'ELECTRON_RUN_AS_NODE=1', process.execPath];
}

export async function askPlugin<Answer>(
  question: Question,
  schema: z.ZodType<Answer>,
  launch: Launch,
  { timeoutMs = Infinity, output }: Partial<Pick<Job, 'timeoutMs' | 'output'>> = {},
): Promise<Answer | Failure> {
  const { childUrl, CHILD_FLAG } = await import('./child.ts');
  // That one is meant for the user's project.
  const { NODE_OPTIONS: _, ...variables } = launch.variables;
  const [file, ...args] = nodeFor(launch);
  const scratch = await mkdtemp(join(tmpdir(), 'cairn-call-'));
  const answerPath = join(scratch, 'answer.json');
  const input = new PassThrough();
  input.write(`${JSON.stringify(question)}\n`);
  let printed = '';
  try {
    const { code, signal, ended } = await launch.supervisor.run({
      file,
      args: [...args, fileURLToPath(childUrl), CHILD_FLAG, answerPath],
      folder: launch.folder,
      variables,
      input,
      timeoutMs,
      signal: launch.signal,
      endSurvivors: true,
      output(text) {
        printed = tailOf(printed + text, LAST_WORDS_CHARACTERS);
        output?.(text);
      },
    });
    launch.signal.throwIfAborted();
    if (ended === 'timeout')
      return { isCut: true, problem: `It was ended after ${timeoutMs / 1000} s (plugins.call_timeout_s).` };
    if (code === 0 && existsSync(answerPath)) {
      const answer: unknown = JSON.parse(await readFile(answerPath, 'utf8'));
      const parsed = schema.safeParse(answer);
      if (parsed.success) return parsed.data;
      return Problem.safeParse(answer).data ?? { problem: `${listIssues(parsed.error.issues, 'answer')}.` };
    }
    const how = signal ? `was ended by ${signal}` : `exited with status ${code}`;
    launch.log.warn(`The process of ${question.entry} ${how}:\n${printed.trim()}`);
    const error = printed.split('\n').findLast((line) => /^\w*error\b/i.test(line));
    const detail = error ? ` (${headOf(error.trim(), MAX_QUOTED_CHARACTERS)})` : '';
    return { isCut: true, problem: `Its process ${how}${detail}.` };
  } finally {
    input.destroy();
    await rm(scratch, { recursive: true, force: true });
  }
}
