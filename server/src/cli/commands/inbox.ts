import { Option } from 'commander';
import { ageOf } from '../../../../protocol/age.ts';
import { CairnError } from '../../../../protocol/errors.ts';
import type { InboxEntry, InboxKind } from '../../../../protocol/methods/inbox.ts';
import { examples, type AddCommand, type Context } from '../context.ts';
import { wholeNumber } from '../parsers.ts';
import type { Output, Style } from '../output.ts';

const STYLES: Partial<Record<InboxKind, Style>> = { waiting: 'yellow', failed: 'red' };

interface Flags {
  here?: boolean;
  unseen?: boolean;
  limit?: number;
  before?: number;
  after?: number;
  claim?: boolean;
  all?: boolean;
  upTo?: number;
  automation?: string;
  json?: boolean;
}

const addNumber = (value: string, earlier: number[] = []): number[] => [...earlier, wholeNumber(1)(value)];

function nextStep({ kind, seen, sessionId, occurrenceId, automationId }: InboxEntry): string | undefined {
  if (kind === 'waiting') return seen || !sessionId ? undefined : `cairn attach ${sessionId}`;
  if (occurrenceId && kind === 'news' && sessionId) return `cairn automations discuss ${occurrenceId}`;
  return automationId ? `cairn automations show ${automationId}` : sessionId && `cairn sessions show ${sessionId}`;
}

function show(output: Output, entry: InboxEntry): void {
  const { seq, time, kind, title, text, seen } = entry;
  const head = `${seen ? ' ' : '•'} ${seq}  ${ageOf(time).padStart(4)}  ${kind.padEnd(8)}  ${title.replaceAll('\n', ' ')}`;
  output.line(head, seen ? undefined : (STYLES[kind] ?? 'bold'));
  for (const line of text.split(/\r?\n/).filter(Boolean)) output.line(`    ${line}`);
  const step = nextStep(entry);
  if (step) output.line(`    ${step}`, 'dim');
}

async function follow({ client, stdout, stderr }: Context, { after, claim, json }: Flags): Promise<void> {
  const { cursor: latest } = await client.call('inbox/tail', {});
  stderr.line('[Following the inbox. Ctrl+C ends this.]', 'dim');
  // A reader that has had enough, such as `head`, ends it too.
  const left = new AbortController();
  process.stdout.once('error', () => left.abort());
  for (let cursor = Math.min(after ?? latest, latest); !left.signal.aborted;) {
    const page = await client.call('inbox/tail', { after: cursor }, left.signal).catch((error: unknown) => {
      if (!left.signal.aborted) throw error;
      return { items: [], cursor };
    });
    for (const entry of page.items) {
      if (entry.kind === 'read' || entry.kind === 'seen') continue;
      if (claim && !(await client.call('inbox/claim', { seq: entry.seq })).claimed) continue;
      if (json) stdout.json(entry);
      else show(stdout, entry);
    }
    cursor = page.cursor;
  }
}

export const addInbox: AddCommand = (program, context) => {
  const { client, stdout, stderr } = context;
  const whereOf = ({ here }: Flags): string | undefined => (here ? context.workspace() : undefined);
  const inbox = program
    .command('inbox')
    .description('see which runs wait, finished or failed, and what automations have to say')
    .addHelpText('after', examples('cairn inbox --unseen', 'cairn inbox follow', 'cairn inbox seen --all'));

  inbox
    .command('list', { isDefault: true })
    .description('list the entries of every folder, the newest first; a dot marks the unseen')
    .option('--unseen', 'only those that are not seen')
    .option('--here', 'only those of this folder')
    .option('-n, --limit <count>', 'at most this many', wholeNumber(1, 500), 20)
    .option('--before <number>', 'only those before this entry', wholeNumber(0))
    .option('--json', 'print an array')
    .addHelpText('after', examples('cairn inbox list --unseen --here'))
    .action(async (flags: Flags) => {
      const { unseen, limit, before, json } = flags;
      const { items, next } = await client.call('inbox/list', { workspace: whereOf(flags), unseen, limit, before });
      if (json) return stdout.json(items);
      if (items.length === 0) stderr.line(unseen ? 'Nothing is unseen.' : 'There are no entries.');
      for (const entry of items) show(stdout, entry);
      if (next) stderr.line(`[For earlier ones, add: --before ${next}]`, 'dim');
    });

  inbox
    .command('follow')
    .description('print each new entry as it comes')
    .option('--after <number>', 'begin with those after this entry', wholeNumber(0))
    .option('--claim', 'print only what no other client has notified you of, and keep them from doing so')
    .option('--json', 'print JSON lines')
    .addHelpText('after', examples('cairn inbox follow --json'))
    .action((flags: Flags) => follow(context, flags));

  inbox
    .command('seen')
    .description('mark the entries that fit all that is given as seen, for every client')
    .argument('[numbers...]', 'from "cairn inbox"', addNumber)
    .addOption(new Option('--all', 'every entry').conflicts('upTo'))
    .option('--up-to <number>', 'this entry and all before it', wholeNumber(1))
    .option('--automation <id-or-name>', 'those of this automation')
    .option('--here', 'those of this folder')
    .addHelpText('after', examples('cairn inbox seen 12 13', 'cairn inbox seen --automation audit'))
    .action(async (seqs: number[], flags: Flags) => {
      const { all, upTo, automation, here } = flags;
      if (seqs.length === 0 && !all && !upTo && !automation && !here)
        throw new CairnError('invalid_params', 'Say which: their numbers, --up-to, --automation, --here or --all.');
      const automationId = automation && (await client.call('automation/get', { automationId: automation })).id;
      const filter = { seqs: seqs.length > 0 ? seqs : undefined, upTo, automationId, workspace: whereOf(flags) };
      await client.call('inbox/markSeen', filter);
      const { items, next } = await client.call('inbox/list', { unseen: true });
      stdout.line(
        items.length === 0 ? 'Nothing is unseen now.' : `Still unseen: ${next ? 'over ' : ''}${items.length}.`,
      );
    });
};
