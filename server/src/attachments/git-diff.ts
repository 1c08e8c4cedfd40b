// What `@diff` attaches: all that differs from the last commit.
import { gitWith, NO_FILE, repositoryOf } from '../workspace/repository.ts';
import { WorkspaceError } from '../workspace/workspace.ts';
import type { Source } from './find.ts';

const MAX_NAMED = 200;
export const PLAIN_DIFF = ['--relative', '--no-color', '--no-ext-diff', '--no-textconv', '--no-renames'];

export async function uncommittedDiff({ workspace, variables }: Source): Promise<string> {
  const run = gitWith(variables);
  const { root } = workspace;
  if (!(await repositoryOf(run, root)))
    throw new WorkspaceError(`@diff needs a git repository, and ${root} is in none. Send the message without it.`);
  const git = (...args: string[]): Promise<string> =>
    run(root, '--no-optional-locks', '-c', 'core.quotePath=false', ...args);
  const names = async (...args: string[]): Promise<string[]> => (await git(...args)).split('\0').filter(Boolean);

  // Before the first commit, all is compared with the empty tree.
  const base =
    (await git('rev-parse', '--quiet', '--verify', 'HEAD')) || (await git('hash-object', '-t', 'tree', NO_FILE));
  const [changed, untracked] = await Promise.all([
    names('diff', ...PLAIN_DIFF, '--name-only', '-z', base, '--'),
    names('ls-files', '--others', '--exclude-standard', '-z'),
  ]);
  const secrets = changed.filter((path) => workspace.isSecret(workspace.locateEntry(path)));
  const diff = await git('diff', ...PLAIN_DIFF, base, '--', '.', ...secrets.map((path) => `:(exclude,literal)${path}`));
  const parts = [diff, listed('Changed too, but they may hold secrets', secrets), listed('Untracked files', untracked)];
  return parts.filter(Boolean).join('\n\n') || 'Nothing differs from the last commit.';
}

function listed(title: string, paths: string[]): string {
  const more = paths.length > MAX_NAMED ? [`and ${paths.length - MAX_NAMED} more`] : [];
  return paths.length > 0 ? [`${title}:`, ...paths.slice(0, MAX_NAMED), ...more].join('\n') : '';
}
