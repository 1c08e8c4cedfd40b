import { byCategory, toolDocs } from '../../../../protocol/catalogue.ts';
import { CairnError } from '../../../../protocol/errors.ts';
import type { ToolInfo } from '../../../../protocol/methods/tools.ts';
import { examples, type AddCommand } from '../context.ts';
import { followRun } from '../follow-run.ts';
import { jsonObject } from '../parsers.ts';
import { readText } from '../read-import.ts';
import { SESSION_HELP } from '../sessions.ts';

const MAX_INPUT_MEGABYTES = 20;

interface Flags {
  session?: string;
  category?: string;
  json?: boolean;
  yes?: boolean;
}

export const addTools: AddCommand = (program, context) => {
  const { client, stdout } = context;
  const tools = program.command('tools').description('list, document and call the tools');
  const ofSession = ['--session <id-or-name>', `as this session has them: ${SESSION_HELP}`] as const;

  async function list({ session: sessionId, category }: Flags): Promise<ToolInfo[]> {
    const { items } = await client.call('tool/list', { workspace: context.workspace(), sessionId });
    const groups = new Map(byCategory(items));
    const chosen = category === undefined ? items : groups.get(category);
    if (chosen) return chosen;
    throw new CairnError(
      'not_found',
      `There is no category "${category}". Use one of: ${[...groups.keys()].join(', ')}.`,
    );
  }

  tools
    .command('list', { isDefault: true })
    .description('list them by category')
    .option('--category <name>', 'only these')
    .option(...ofSession)
    .option('--json', 'print the catalogue: an array, with schemas')
    .addHelpText('after', examples('cairn tools list --category files'))
    .action(async (flags: Flags) => {
      const items = await list(flags);
      if (flags.json) return stdout.json(items);
      const width = Math.max(...items.map(({ id }) => id.length));
      for (const [category, own] of byCategory(items)) {
        stdout.line(category, 'bold');
        for (const { id, description, disabledBy } of own) {
          const [sentence] = description.split(/(?<=\.)\s|\n/);
          stdout.line(
            `  ${id.padEnd(width)}  ${disabledBy ? `[off: ${disabledBy}]` : sentence}`,
            disabledBy ? 'dim' : undefined,
          );
        }
      }
    });

  tools
    .command('docs')
    .description('print their reference, in Markdown')
    .argument('[tool]', 'only this one, by name or id')
    .option('--category <name>', 'only these')
    .option(...ofSession)
    .option('--json', 'print the catalogue instead')
    .addHelpText('after', examples('cairn tools docs edit_file', 'cairn tools docs > TOOLS.md'))
    .action(async (tool: string | undefined, flags: Flags) => {
      const items = (await list(flags)).filter(({ id, name }) => [undefined, id, name].includes(tool));
      if (tool !== undefined && items.length === 0)
        throw new CairnError('not_found', `There is no tool "${tool}". "cairn tools" lists them.`);
      return flags.json ? stdout.json(items, 2) : stdout.line(toolDocs(items));
    });

  tools
    .command('run')
    .description('call one under policy, with no model, and end as "cairn run" does')
    .argument('<tool>', 'its name or id')
    .argument('[input]', 'a JSON object, or - to read one from stdin', '{}')
    .option(...ofSession)
    .option('--yes', 'approve it, unless it is disabled or denied, or edits .cairn/ or .git/')
    .option('--json', 'print JSON lines, of which the last is the result')
    .addHelpText('after', examples(`cairn tools run search '{"pattern": "TODO"}'`))
    .action(async (tool: string, given: string, { session: sessionId, yes, json }: Flags) => {
      const input = jsonObject(
        given === '-' ? await readText(given, MAX_INPUT_MEGABYTES) : given,
        '{"path": "README.md"}',
      );
      const params = { workspace: context.workspace(), sessionId, tool, input, approveAll: yes, overwrite: true };
      await followRun(context, client.call('tool/execute', params), { json, stream: 'off' });
    });

  tools.addHelpText('after', examples('cairn tools', `cairn tools run read_file '{"path": "README.md"}'`));
};
