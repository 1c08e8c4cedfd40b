import { CairnError } from '../../../../protocol/errors.ts';
import { examples, type AddCommand } from '../context.ts';
import { followRun, withFollowFlags, type FollowFlags } from '../follow-run.ts';
import { readPiped } from '../piped.ts';
import { readText } from '../read-import.ts';
import { startRun, withRunFlags, type RunFlags } from '../run-flags.ts';

/** The host counts characters, and has the lower limit. */
const MAX_PROMPT_MEGABYTES = 16;

interface Flags extends RunFlags, FollowFlags {
  prompt?: string;
  stdin?: boolean;
  detach?: boolean;
}

export const addRun: AddCommand = (program, context) => {
  const command = program
    .command('run')
    .description('send a prompt, and follow the run until it ends or needs you')
    .argument('[prompt]', 'what to do; without one, it is read from stdin')
    .option('--prompt <text>', 'the prompt, as an option')
    .option('--stdin', 'wait for piped context, however long it takes to start')
    .option('--no-stdin', 'leave stdin unread')
    .option('-d, --detach', "print the session's id and leave; the run goes on");
  withFollowFlags(withRunFlags(command))
    .addHelpText(
      'after',
      examples(
        'cairn run "Fix the failing test"',
        'git diff | cairn run "Review this"',
        'cairn run --mode plan "Split @src/cart.js in two"',
        'cairn run --session docs --yes --json "Update the README"',
      ),
    )
    .action(async (argument: string | undefined, flags: Flags) => {
      const prompt = await promptOf(argument, flags);
      const isGiven = (argument ?? flags.prompt) !== undefined;
      const piped = isGiven && flags.stdin !== false ? await readPiped(context.stderr, flags.stdin) : undefined;
      // A recording may take minutes to transcribe.
      const start = flags.file && new AbortController();
      const starting = startRun(context, prompt, flags, piped, start?.signal);
      if (!flags.detach) return followRun(context, starting, flags, start);
      const { sessionId, runId } = await starting;
      if (flags.json) return context.stdout.json({ type: 'run', sessionId, runId });
      context.stdout.line(sessionId);
      context.stderr.line(`[It runs in the host. To follow it: cairn attach ${sessionId}]`, 'dim');
    });
};

async function promptOf(argument: string | undefined, flags: Flags): Promise<string> {
  if (argument !== undefined && flags.prompt !== undefined) {
    throw new CairnError('invalid_params', 'Give the prompt once: as an argument, or with --prompt.');
  }
  const prompt =
    argument ??
    flags.prompt ??
    (process.stdin.isTTY || flags.stdin === false ? '' : await readText('-', MAX_PROMPT_MEGABYTES));
  if (prompt.trim()) return prompt;
  throw new CairnError('invalid_params', 'Give a prompt, as in: cairn run "Fix the failing test"');
}
