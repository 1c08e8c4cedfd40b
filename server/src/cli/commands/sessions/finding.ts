import type { Command } from 'commander';
import type { Item } from '../../../../../protocol/items.ts';
import { allItems } from '../../../../../protocol/pages.ts';
import { examples, type AddCommand, type Context } from '../../context.ts';
import { wholeNumber } from '../../parsers.ts';
import type { Output } from '../../output.ts';
import { findSession, SESSION_HELP, sessionLine } from '../../sessions.ts';

const MAX_HITS = 500;

interface Flags {
  all?: boolean;
  archived?: boolean;
  limit?: number;
  json?: boolean;
}

function withFilter(command: Command): Command {
  return command
    .option('--all', 'of every folder')
    .option('--archived', 'only archived sessions')
    .option('-n, --limit <count>', 'at most this many', wholeNumber(1))
    .option('--json', 'print an array');
}

function filterOf(context: Context, { all, archived }: Flags): { workspace?: string; archived?: 'only' } {
  return { workspace: all ? undefined : context.workspace(), archived: archived ? 'only' : undefined };
}

export const addFinding: AddCommand = (sessions, context) => {
  const { client, stdout, stderr } = context;
  const sayNone = (what: string, { all }: Flags): void =>
    stderr.line(all ? `${what}.` : `${what} here. --all looks in every folder.`);

  withFilter(sessions.command('list').description("list this folder's sessions, the latest active first"))
    .addHelpText('after', examples('cairn sessions list --all -n 10'))
    .action(async (flags: Flags) => {
      const filter = filterOf(context, flags);
      const found = await allItems((page) => client.call('session/list', { ...filter, ...page }), flags.limit);
      if (flags.json) return stdout.json(found);
      if (found.length === 0) sayNone('There are no sessions', flags);
      for (const session of found) stdout.line(sessionLine(session));
    });

  withFilter(sessions.command('search').description('find sessions by the words of their titles, prompts and replies'))
    .argument('<words...>', 'what one message must hold')
    .addHelpText('after', examples('cairn sessions search rate limit'))
    .action(async (words: string[], flags: Flags) => {
      const limit = flags.limit && Math.min(flags.limit, MAX_HITS);
      const { items } = await client.call('session/search', {
        ...filterOf(context, flags),
        query: words.join(' '),
        limit,
      });
      if (flags.json) return stdout.json(items);
      if (items.length === 0) sayNone('No session matches', flags);
      for (const hit of items) {
        stdout.line(sessionLine(hit));
        if (hit.itemId) stdout.line(`    ${hit.snippet}`, 'dim');
      }
    });

  sessions
    .command('show')
    .description('print a session, with the id of each item')
    .argument('<session>', SESSION_HELP)
    .option('--json', 'print the session with its items')
    .addHelpText('after', examples('cairn sessions show ID'))
    .action(async (idOrName: string, { json }: Flags) => {
      const { id: sessionId } = await findSession(context, idOrName);
      const { state, items: latest, earlier } = await client.call('session/subscribe', { sessionId });
      const pages = [latest];
      for (let before = earlier; before;) {
        const page = await client.call('session/items', { sessionId, before });
        pages.unshift(page.items);
        before = page.earlier;
      }
      const { session } = state;
      if (json) stdout.json({ ...session, items: pages.flat() });
      else {
        stdout.line(sessionLine(session), 'bold');
        if (session.summary) stdout.line(session.summary, 'dim');
        for (const item of pages.flat()) showItem(stdout, item);
      }
      await client.call('session/markRead', { sessionId, revision: session.revision });
    });
};

function showItem(output: Output, item: Item): void {
  if (item.kind === 'tool')
    return output.line(`• ${item.text.split('\n')[0]}${item.status === 'done' ? '' : ` (${item.status})`}`, 'dim');
  if (item.kind !== 'prompt' && item.kind !== 'reply') return output.line(`[${item.text}]`, 'dim');
  if (!item.text) return;
  output.line();
  output.line(`${item.kind === 'prompt' ? 'You' : item.model}  ${item.id}`, 'cyan');
  output.line(item.text);
  for (const { name } of (item.kind === 'prompt' && item.attachments) || []) output.line(`[Attached: ${name}]`, 'dim');
}
