import { checkImportSize } from '../../../../../protocol/export-size.ts';
import { eachItem } from '../../../../../protocol/pages.ts';
import { examples, type AddCommand } from '../../context.ts';
import { readImport } from '../../read-import.ts';
import { followIndexing } from './status.ts';

export const addTransfer: AddCommand = (memory, context) => {
  const { client, stdout, stderr } = context;

  memory
    .command('import')
    .description('store a memory for each line of {"content", "source"?, "time"?, "expires"?}, or with a bad line none')
    .argument('[file]', 'without one, or with -, it is read from stdin')
    .option('--agent <name>', "for this agent's runs alone")
    .option('--no-wait', 'leave as soon as they are stored, while the host embeds them')
    .option('--json', 'print the counts')
    .addHelpText('after', examples('cairn memory import notes.jsonl'))
    .action(async (file: string | undefined, flags: { agent?: string; wait: boolean; json?: boolean }) => {
      const data = (await readImport(file, checkImportSize)).toString('base64');
      const result = await client.call('memory/import', { workspace: context.workspace(), data, agent: flags.agent });
      const { imported, skipped } = result;
      const rest = skipped > 0 ? ` Skipped ${skipped} that had expired or were here already.` : '';
      if (flags.json) stdout.json(result);
      else stdout.line(`Imported ${imported} ${imported === 1 ? 'memory' : 'memories'}.${rest}`);
      const { problem } = flags.wait ? await followIndexing(context, false) : {};
      if (problem) stderr.line(`cairn: Keywords find them, but not all were embedded. ${problem}`, 'yellow');
    });

  memory
    .command('export')
    .description('print the memories as JSON lines, in the order in which they were stored')
    .option('--agent <name>', "only what this agent's runs see")
    .option('--json', 'the same')
    .addHelpText('after', examples('cairn memory export > memories.jsonl'))
    .action(async ({ agent }: { agent?: string }) => {
      const filter = { workspace: context.workspace(), agent, oldestFirst: true };
      for await (const item of eachItem((page) => client.call('memory/list', { ...filter, ...page })))
        stdout.json(item);
    });
};
