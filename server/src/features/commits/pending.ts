// What the next commit would hold, for a model to read.
import { lstatSync } from 'node:fs';
import { CairnError } from '../../../../protocol/errors.ts';
import type { Source } from '../../attachments/find.ts';
import { PLAIN_DIFF } from '../../attachments/git-diff.ts';
import { capText, headOf } from '../../text/cap.ts';
import type { Mask } from '../../text/credentials.ts';
import { gitWith, NO_FILE, repositoryOf } from '../../workspace/repository.ts';

const RECENT_COMMITS = 10;
const MAX_MESSAGE_CHARACTERS = 400;
const MAX_READ_FILES = 40;
const MAX_NEW_FILE_BYTES = 100_000;

interface Pending {
  staged: boolean;
  paths: string[];
  leftOut: string[];
  /** One for each file. */
  diffs: string[];
  recent: string[];
}

export async function readPending({ workspace, variables, signal }: Source): Promise<Pending> {
  const run = gitWith(variables);
  const { root } = workspace;
  if (!(await repositoryOf(run, root)))
    throw new CairnError('not_found', `${root} is in no git repository. Run "git init" there first.`);
  const git = (...args: string[]): Promise<string> => {
    signal.throwIfAborted();
    return run(root, '--no-optional-locks', '--literal-pathspecs', '-c', 'core.quotePath=false', ...args);
  };
  const list = async (...args: string[]): Promise<string[]> => (await git(...args)).split('\0').filter(Boolean);

  const inIndex = await list('diff', ...PLAIN_DIFF, '--cached', '--name-only', '-z');
  const staged = inIndex.length > 0;
  const tracked = staged ? inIndex : await list('diff', ...PLAIN_DIFF, '--name-only', '-z');
  const untracked = staged ? [] : await list('ls-files', '--others', '--exclude-standard', '-z');
  const paths = [...tracked, ...untracked];
  if (paths.length === 0)
    throw new CairnError('not_found', 'Nothing differs from the last commit. Save your files first.');

  const leftOut = paths.filter((path) => workspace.isSecret(workspace.locateEntry(path)));
  const secrets = new Set(leftOut);
  const readable = (all: string[]): string[] => all.filter((path) => !secrets.has(path)).slice(0, MAX_READ_FILES);
  const changed = readable(tracked);
  const diff =
    changed.length > 0 ? await git('diff', ...PLAIN_DIFF, ...(staged ? ['--cached'] : []), '--', ...changed) : '';
  const diffs = diff.split(/^(?=diff --git )/m).filter(Boolean);
  for (const path of readable(untracked)) {
    const stats = lstatSync(workspace.locateEntry(path).path, { throwIfNoEntry: false });
    if (stats?.isFile() && stats.size <= MAX_NEW_FILE_BYTES)
      diffs.push(await git('diff', ...PLAIN_DIFF, '--no-index', '--', NO_FILE, path));
  }

  const hasCommits = await git('rev-parse', '--quiet', '--verify', 'HEAD');
  const recent = hasCommits
    ? await list('log', '-z', '--no-merges', '--no-show-signature', `-${RECENT_COMMITS}`, '--format=%B')
    : [];
  return { staged, paths, leftOut, diffs, recent };
}

/** In about `room` characters. Short diffs go whole, and the long ones share what is left. */
export function describePending({ paths, diffs, recent }: Pending, mask: Mask, room: number): string {
  const messages = recent.map((message) => headOf(mask.text(message.trim()), MAX_MESSAGE_CHARACTERS));
  const head = [
    `Recent messages:\n${headOf(messages.join('\n---\n'), Math.floor(room / 4)) || 'None.'}`,
    `Changed files:\n${capText(paths.join('\n'), Math.floor(room / 4))}`,
  ].join('\n\n');
  let left = room - head.length;
  const shares = diffs
    .toSorted((a, b) => a.length - b.length)
    .map((diff, index) => {
      const share = headOf(mask.text(diff), Math.floor(left / (diffs.length - index)));
      left -= share.length;
      return share.trimEnd();
    });
  return `${head}\n\nTheir diffs, which may be cut short or left out:\n${shares.join('\n')}`;
}
