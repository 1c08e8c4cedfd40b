import type { Command } from 'commander';
import { wholeNumber } from '../../parsers.ts';

export function withQueue(command: Command): Command {
  return command.option(
    '--queue <url>',
    'a PostgreSQL URL (default: $CAIRN_QUEUE_URL, the place for one with a password)',
  );
}

/** How the jobs that run on this machine are run. */
export function withWorkFlags(command: Command): Command {
  return withQueue(command)
    .option('--yes', 'in jobs on this machine, approve all that is not disabled or denied')
    .option('--jobs <number>', 'how many run at once on this machine (default: 2)', wholeNumber(1, 64))
    .option('--timeout <seconds>', 'the longest that a job may take (default: 3600)', wholeNumber(1, 43_200));
}
