import type { Share } from '../../../../../protocol/methods/links.ts';
import { allItems } from '../../../../../protocol/pages.ts';
import { ONLY_HERE, opensOnlyHere } from '../../browser.ts';
import { examples, type AddCommand } from '../../context.ts';
import { expiryOf } from '../../parsers.ts';
import { findSession, SESSION_HELP } from '../../sessions.ts';
import { withRedaction, type Redaction } from './sharing.ts';

const IS_OFF =
  'HTTP is off, so no link opens yet. "cairn serve" turns it on, and prints the URL that the path follows.';

function describe({ id, url, path, title, expiresAt }: Share): string {
  return `${id}  ${url ?? path}  ${title}${expiresAt ? `  (until ${expiresAt})` : ''}`;
}

export const addLinks: AddCommand = (sessions, context) => {
  const { client, stdout, stderr } = context;
  const share = sessions
    .command('share')
    .description('make, list and revoke links to a read-only snapshot of a session')
    .addHelpText('after', examples('cairn sessions share ID --days 7', 'cairn sessions share list'));

  withRedaction(share.command('create', { isDefault: true }))
    .description('make one, and print it')
    .argument('<session>', SESSION_HELP)
    .option('--days <number>', 'it expires after this many', expiryOf)
    .option('--json', 'print it with its id')
    .addHelpText('after', examples('cairn sessions share create ID --redact-args'))
    .action(async (idOrName: string, { days, json, ...redaction }: Redaction & { days?: string; json?: boolean }) => {
      const { id: sessionId } = await findSession(context, idOrName);
      const made = await client.call('share/create', { sessionId, expiresAt: days, ...redaction });
      if (json) stdout.json(made);
      else stdout.line(made.url ?? made.path);
      if (!made.url) stderr.line(IS_OFF, 'yellow');
      if (json) return;
      if (made.url && opensOnlyHere(made.url)) stderr.line(ONLY_HERE);
      const until = made.expiresAt ? `${made.expiresAt}, or ` : '';
      stderr.line(`Anyone who has it can read this snapshot, until ${until}"cairn sessions share revoke ${made.id}".`);
    });

  share
    .command('list')
    .description('list the valid ones, newest first')
    .argument('[session]', 'only those of this session')
    .option('--json', 'print an array')
    .addHelpText('after', examples('cairn sessions share list'))
    .action(async (idOrName: string | undefined, { json }: { json?: boolean }) => {
      const sessionId = idOrName && (await findSession(context, idOrName)).id;
      const all = await allItems((page) => client.call('share/list', { sessionId, ...page }));
      if (json) return stdout.json(all);
      if (all.length === 0) stderr.line('There are no share links. "cairn sessions share ID" makes one.');
      for (const each of all) stdout.line(describe(each));
      if (all.some(({ url }) => !url)) stderr.line(IS_OFF, 'yellow');
    });

  share
    .command('revoke')
    .description('end one, and delete its snapshot')
    .argument('<id-or-link>', 'from "cairn sessions share list"')
    .addHelpText('after', examples('cairn sessions share revoke LINK'))
    .action(async (given: string) =>
      stdout.line(`Revoked ${(await client.call('share/revoke', { share: given })).id}.`),
    );
};
