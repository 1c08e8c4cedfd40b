import type { RunnerFlags } from '../../fleet/runner.ts';
import type { WorkerFlags } from '../../fleet/worker.ts';
import { examples, type AddCommand } from '../context.ts';
import { wholeNumber } from '../parsers.ts';
import { collect } from '../run-flags.ts';
import { addDispatch } from './fleet/dispatch.ts';
import { withWorkFlags } from './fleet/flags.ts';
import { withFleet } from './fleet/load.ts';

const FAREWELL =
  'Stopping once the jobs under way are over. Ask again to stop now, and leave them for another attempt.';
const ALLOW_REPO = 'a repository, or with /* all beneath a path (repeatable; default: $CAIRN_ALLOWED_REPOS)';

export const addFleet: AddCommand = (program, context) => {
  const { stdout } = context;

  withWorkFlags(
    program
      .command('runner')
      .description('verify commits for a CI system: POST /run queues a workflow, and a callback gets its verdict')
      .option('--port <number>', '0 picks a free one', wholeNumber(0, 65_535), 4171)
      .option('--bind <address>', 'listen here', '127.0.0.1')
      .option('--allow-repo <repository>', ALLOW_REPO, collect)
      .option(
        '--allow-callback <host>',
        'where verdicts may go (repeatable; default: $CAIRN_ALLOWED_CALLBACKS)',
        collect,
      )
      .option('--max-queued <number>', 'refuse jobs while this many wait', wholeNumber(1, 1_000_000), 100),
  )
    .option('--json', 'print the URL in an object')
    .addHelpText('after', '\nIts key is $CAIRN_RUNNER_KEY, which requests send in X-Internal-Key.')
    .addHelpText(
      'after',
      examples("cairn runner --allow-repo 'https://github.com/acme/*' --allow-callback ci.acme.dev"),
    )
    .action((flags: RunnerFlags & { json?: boolean }) => {
      const listening = (url: string): void => (flags.json ? stdout.json({ url }) : stdout.line(url));
      return withFleet(context, (fleet, surroundings) => fleet.runRunner(surroundings, flags, listening), FAREWELL);
    });

  withWorkFlags(program.command('worker').description('run jobs from a PostgreSQL queue on this machine'))
    .option('--allow-repo <repository>', `${ALLOW_REPO}; with none, any`, collect)
    .addHelpText('after', examples('cairn worker --queue postgres://cairn@db.acme.dev/cairn --jobs 4'))
    .action((flags: WorkerFlags) =>
      withFleet(context, (fleet, surroundings) => fleet.runWorker(surroundings, flags), FAREWELL),
    );

  addDispatch(program, context);
};
