import { isAbsolute, relative, resolve, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Option } from 'commander';
import { CairnError } from '../../../../../protocol/errors.ts';
import type { ChangedFile, RewindReport } from '../../../../../protocol/methods/changes.ts';
import { OUTCOME_STATUS } from '../../../../../protocol/outcomes.ts';
import { examples, type AddCommand, type Context } from '../../context.ts';
import type { Printer } from '../../output.ts';
import { confirm } from '../../questions.ts';
import { findSession, SESSION_HELP } from '../../sessions.ts';
import { showDiff } from '../../waits.ts';

interface Flags {
  to?: string;
  undo?: boolean;
  only?: 'files' | 'conversation';
  path?: string[];
  yes?: boolean;
  json?: boolean;
}

export function showFiles(output: Printer, files: ChangedFile[], uncovered: string[]): void {
  for (const { diff } of files) if (diff) showDiff(output, diff);
  for (const { operation, path, added, removed, binary, unsaved, conflict } of files) {
    const size = binary ? 'binary' : `+${added} -${removed}`;
    output.line(`${operation.padEnd(6)}  ${path}  (${size}${unsaved ? ', unsaved in the editor' : ''})`);
    if (conflict) output.line(`        ${conflict}`, 'yellow');
  }
  for (const sentence of uncovered) output.line(`Not covered: ${sentence}`, 'yellow');
}

export function showReport(output: Printer, { files, conflicts, uncovered, prompt }: RewindReport): void {
  showFiles(output, files, uncovered);
  for (const { path, conflict } of conflicts) output.line(`Left alone: ${path}. ${conflict}`, 'yellow');
  if (prompt !== undefined) output.line(`The prompt: ${prompt}`, 'dim');
}

async function isWanted(context: Context, preview: RewindReport, json: boolean | undefined): Promise<boolean> {
  const subject = { files: 'the files', conversation: 'the conversation', both: 'the files and the conversation' };
  const answer = await confirm(context, `Rewind ${subject[preview.what]}?`, (output) => showReport(output, preview));
  if (answer === true) return true;
  if (json) context.stdout.json(preview);
  else if (answer === 'no terminal') showReport(context.stdout, preview);
  context.stderr.line(`Nothing was changed.${answer === 'no terminal' ? ' To rewind, add --yes.' : ''}`);
  context.setStatus(answer === 'interrupted' ? OUTCOME_STATUS.cancelled : OUTCOME_STATUS.approval_required);
  return false;
}

async function rewind(context: Context, idOrName: string, { to, undo, only, path, yes, json }: Flags): Promise<void> {
  const { client, stdout } = context;
  const { id: sessionId, workspace } = await findSession(context, idOrName);
  // Outside the session's folder, paths are as `changes` lists them.
  const here = fileURLToPath(context.workspace());
  const way = relative(fileURLToPath(workspace), here);
  // On Windows, the way to another drive is absolute.
  const isInside = way.split(sep)[0] !== '..' && !isAbsolute(way);
  const request = { sessionId, to, undo, what: only, paths: path?.map((it) => (isInside ? resolve(here, it) : it)) };
  const preview = yes ? undefined : await client.call('session/previewRewind', { ...request, diffs: true });
  if (preview && !(await isWanted(context, preview, json))) return;
  const done = await client.call('session/rewind', { ...request, token: preview?.token });
  if (path && done.files.length + done.conflicts.length === 0) {
    throw new CairnError(
      'not_found',
      `No change to ${path.join(', ')} since then.${to === 'start' ? '' : ' To go further back, add --to start.'}`,
    );
  }
  if (json) return stdout.json(done);
  showReport(stdout, done);
  const extent = done.conflicts.length + done.uncovered.length > 0 ? ' in part' : '';
  stdout.line(
    done.itemId ? `Rewound${extent}. To undo: cairn sessions rewind ${sessionId} --undo` : 'Nothing was rewound.',
  );
}

export const addChanges: AddCommand = (sessions, context) => {
  sessions
    .command('changes')
    .description('list the files that a session changed')
    .argument('<session>', SESSION_HELP)
    .option('--diff', 'show the changes too')
    .option('--json', 'print the files, and what is not covered')
    .addHelpText('after', examples('cairn sessions changes ID --diff'))
    .action(async (idOrName: string, { diff, json }: { diff?: boolean; json?: boolean }) => {
      const { id: sessionId } = await findSession(context, idOrName);
      const changes = await context.client.call('session/changes', { sessionId, diffs: diff });
      if (json) return context.stdout.json(changes);
      if (changes.files.length === 0) context.stdout.line('No file holds a change of this session.');
      showFiles(context.stdout, changes.files, changes.uncovered);
    });

  sessions
    .command('rewind')
    .description('take back what a session did to files and its conversation, keeping what others changed since')
    .argument('<session>', SESSION_HELP)
    .option(
      '--to <item>',
      'before a prompt or after a reply, from "cairn sessions show", or "start"; else the last prompt',
    )
    .option('--undo', 'undo the last rewind')
    .addOption(new Option('--only <what>', 'leave the other as it is').choices(['files', 'conversation']))
    .option('--path <path>', 'only this file or folder; may be repeated', (one, all?: string[]) => [
      ...(all ?? []),
      one,
    ])
    .option('-y, --yes', 'do not show the preview and ask')
    .option('--json', 'print what was done, or the preview when nothing was')
    .addHelpText(
      'after',
      examples(
        'cairn sessions rewind ID',
        'cairn sessions rewind ID --to start --path src/app.ts --yes',
        'cairn sessions rewind ID --undo',
      ),
    )
    .action((idOrName: string, flags: Flags) => rewind(context, idOrName, flags));
};
