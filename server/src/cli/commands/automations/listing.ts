// `cairn automations list`, `show`, `preview` and `sources`.
import { fileURLToPath } from 'node:url';
import { allItems } from '../../../../../protocol/pages.ts';
import { examples, type AddCommand } from '../../context.ts';
import { wholeNumber } from '../../parsers.ts';
import { AUTOMATION_HELP, showBriefly, showFully, showOccurrence, timeIn } from './showing.ts';
import { triggerOf, withTriggerFlags, type TriggerFlags } from './trigger-flags.ts';

interface Flags {
  all?: boolean;
  archived?: boolean;
  limit?: number;
  cursor?: string;
  after?: string;
  json?: boolean;
}

export const addListing: AddCommand = (automations, context) => {
  const { client, stdout, stderr } = context;

  automations
    .command('list')
    .description("list this folder's automations, the newest first")
    .option('--all', 'of every folder')
    .option('--archived', 'only archived ones')
    .option('--json', 'print an array')
    .addHelpText('after', examples('cairn automations list --all'))
    .action(async ({ all, archived, json }: Flags) => {
      const workspace = all ? undefined : context.workspace();
      const found = await allItems((page) => client.call('automation/list', { workspace, archived, ...page }));
      if (json) return stdout.json(found);
      const none = `There are no ${archived ? 'archived ' : ''}automations`;
      if (found.length === 0) stderr.line(all ? `${none}.` : `${none} here. --all looks in every folder.`);
      for (const automation of found) {
        showBriefly(stdout, automation);
        if (all) stdout.line(`  ${fileURLToPath(automation.workspace)}`, 'dim');
      }
    });

  automations
    .command('show')
    .description('print one, and its occurrences, the newest first')
    .argument('<automation>', AUTOMATION_HELP)
    .option('-n, --limit <count>', 'at most this many occurrences', wholeNumber(1, 500), 10)
    .option('--cursor <cursor>', 'go on from where the last page ended')
    .option('--json', 'print it with `occurrences`, and the cursor `next`')
    .addHelpText('after', examples('cairn automations show audit -n 50'))
    .action(async (automationId: string, { limit, cursor, json }: Flags) => {
      const automation = await client.call('automation/get', { automationId });
      const { items, next } = await client.call('automation/occurrences', {
        automationId: automation.id,
        limit,
        cursor,
      });
      if (json) return stdout.json({ ...automation, occurrences: items, next });
      if (cursor === undefined) {
        showFully(stdout, automation);
        stdout.line(items.length > 0 ? '' : '\nIt has not run yet.');
      }
      for (const occurrence of items) showOccurrence(stdout, automation.timeZone, occurrence);
      if (next) stderr.line(`[For earlier ones: cairn automations show ${automation.id} --cursor ${next}]`, 'dim');
    });

  const preview = automations
    .command('preview')
    .description('print a trigger in words, and its next times; nothing is stored')
    .option('-n, --limit <count>', 'this many times', wholeNumber(1, 1000), 5)
    .option('--after <when>', 'the times after this, in place of now')
    .option('--json', 'print the sentence, the times and the zone')
    .addHelpText('after', examples('cairn automations preview --weekly mon,fri --at 09:00 --time-zone Europe/Paris'));
  withTriggerFlags(preview).action(async (flags: Flags & TriggerFlags) => {
    const trigger = triggerOf(flags);
    const result = await client.call('automation/preview', {
      trigger,
      timeZone: flags.timeZone,
      from: flags.after,
      count: flags.limit,
    });
    if (result.next.length === 0 && (trigger.kind === 'every' || 'at' in trigger))
      stderr.line('That schedule has no time in the future. Check its dates, and its time zone.');
    if (flags.json) return stdout.json(result);
    stdout.line(result.sentence);
    for (const time of result.next) stdout.line(`  ${timeIn(result.timeZone, time)}`);
  });

  automations
    .command('sources')
    .description('list the kinds of trigger, and what each still needs')
    .option('--json', 'print an array')
    .addHelpText('after', examples('cairn automations sources'))
    .action(async ({ json }: Flags) => {
      const { items } = await client.call('automation/sources', {});
      if (json) return stdout.json(items);
      for (const { kind, title, needs } of items)
        stdout.line(`--${kind.padEnd(8)} ${title}${needs ? `  [${needs}]` : ''}`);
    });
};
