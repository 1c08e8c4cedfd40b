import type { Command } from 'commander';
import type { Result } from '../../../../../protocol/methods.ts';
import { examples, type AddCommand, type Context } from '../../context.ts';
import { followRun, withFollowFlags, type FollowFlags } from '../../follow-run.ts';
import { findSession, SESSION_HELP, showSession } from '../../sessions.ts';
import { showDiff } from '../../waits.ts';

const WHERE = { worktree: 'changed in the worktree', original: 'changed in the original', both: 'changed in both' };

/** Follows the run that brings changes back. It ends with 1 if any were left out. */
export async function followProposal(
  context: Context,
  { run, leftOut }: Result<'worktree/apply'>,
  flags: FollowFlags,
): Promise<void> {
  const { stdout, stderr } = context;
  const setStatus = (status: number): void => context.setStatus(status || Number(leftOut.length > 0));
  if (flags.json) stdout.json({ type: 'leftOut', files: leftOut });
  if (run) return followRun({ ...context, setStatus }, Promise.resolve(run), flags);
  for (const { path, reason } of leftOut) stderr.line(`Left out ${path}: ${reason}.`, 'yellow');
  if (leftOut.length === 0) stderr.line('There is nothing to bring back.');
  setStatus(0);
}

export const addWorktrees: AddCommand = (sessions, context) => {
  const { client, stdout, stderr } = context;
  const worktree = sessions
    .command('worktree')
    .description('compare, bring back or remove the worktree of a fork')
    .addHelpText('after', examples('cairn sessions worktree compare FORK', 'cairn sessions fork ID --worktree'));
  const command = (name: string, description: string): Command =>
    worktree
      .command(name)
      .description(description)
      .argument('<session>', SESSION_HELP)
      .addHelpText('after', examples(`cairn sessions worktree ${name} FORK`));

  command('compare', 'show how the worktree differs from the original folder')
    .option('--stat', 'name the files, without diffs')
    .option('--json', 'print an array of the files')
    .action(async (idOrName: string, { stat, json }: { stat?: boolean; json?: boolean }) => {
      const { id: sessionId } = await findSession(context, idOrName);
      const { files } = await client.call('worktree/compare', { sessionId, diffs: !stat });
      if (json) return stdout.json(files);
      if (files.length === 0) stderr.line('The two have the same files.');
      for (const { path, binary, added, removed, changedIn, diff } of files) {
        stdout.line(`${path}  ${binary ? 'binary' : `+${added} -${removed}`}  [${WHERE[changedIn]}]`, 'bold');
        if (diff) showDiff(stdout, diff);
      }
    });

  withFollowFlags(command('apply', "bring the worktree's changes to the original folder, through the usual review"))
    .option('--yes', 'approve them, except edits to .cairn/ and .git/')
    .action(async (idOrName: string, flags: FollowFlags & { yes?: boolean }) => {
      const { id: sessionId } = await findSession(context, idOrName);
      await followProposal(context, await client.call('worktree/apply', { sessionId, approveAll: flags.yes }), flags);
    });

  command('remove', 'remove the worktree; its sessions go on in the original folder')
    .option('--force', 'even if it has changes that were not brought back')
    .option('--json', 'print the session')
    .action(async (idOrName: string, { force, json }: { force?: boolean; json?: boolean }) => {
      const { id: sessionId } = await findSession(context, idOrName);
      showSession(context, await client.call('worktree/remove', { sessionId, force }), json);
    });
};
