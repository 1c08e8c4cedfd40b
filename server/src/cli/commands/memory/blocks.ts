import type { Command } from 'commander';
import { CairnError } from '../../../../../protocol/errors.ts';
import type { CoreBlock } from '../../../../../protocol/methods/blocks.ts';
import { examples, type AddCommand } from '../../context.ts';
import { readText } from '../../read-import.ts';
import { findSession, SESSION_HELP } from '../../sessions.ts';
import { inEditor } from '../../editor.ts';

interface Flags {
  session?: string;
  json?: boolean;
  expires?: string;
}

export const addBlocks: AddCommand = (memory, context) => {
  const { client, stdout } = context;
  const blocks = memory
    .command('blocks')
    .description('list, read and change the core blocks, which are in every prompt')
    .addHelpText('after', examples('cairn memory blocks', 'cairn memory blocks append user "Answer in French"'));
  const command = (usage: string, description: string, example: string): Command =>
    blocks
      .command(usage, { isDefault: usage === 'list' })
      .description(description)
      .option('--session <id-or-name>', `as this session sees them, with its agent's: ${SESSION_HELP}`)
      .option('--json', 'print JSON')
      .addHelpText('after', examples(`cairn memory blocks ${example}`));
  const whose = async ({ session }: Flags): Promise<{ sessionId?: string; workspace?: string }> =>
    session ? { sessionId: (await findSession(context, session)).id } : { workspace: context.workspace() };
  const report = (block: CoreBlock, { json }: Flags): void =>
    json ? stdout.json(block) : stdout.line(`The ${block.name} block holds ${usageOf(block)}.`);

  command('list', 'list them with their text, the highest priority first', 'list --json').action(
    async (flags: Flags) => {
      const { items } = await client.call('block/list', await whose(flags));
      if (flags.json) return stdout.json(items);
      if (items.length === 0) stdout.line('Config has turned every block off.');
      for (const block of items) {
        stdout.line(`${block.name}  [${block.scope} scope, ${usageOf(block)}]  ${block.description}`.trim(), 'bold');
        if (block.content.trim()) stdout.line(block.content.trimEnd().replaceAll(/^(?=.)/gm, '  '));
        else stdout.line('  (empty)', 'dim');
      }
    },
  );

  command('show <block>', "print a block's text", 'show project').action(async (name: string, flags: Flags) => {
    const block = await client.call('block/get', { ...(await whose(flags)), name });
    if (flags.json) stdout.json(block);
    else if (block.content) stdout.line(block.content);
  });

  command(
    'set <block> [text]',
    "replace a block's text; without one, it is read from stdin",
    'set project < notes.md',
  ).action(async (name: string, text: string | undefined, flags: Flags) => {
    const content = text ?? (await readStdin());
    report(await client.call('block/update', { ...(await whose(flags)), name, content }), flags);
  });

  command('append <block> <text...>', 'add a line to a block', 'append user "I am on call" --expires 2027-01-31')
    .option('--expires <time>', 'take it out again then, such as 2027-01-31, or after a span, such as 30d')
    .action(async (name: string, words: string[], flags: Flags) => {
      const line = { content: words.join(' '), append: true, expires: flags.expires };
      report(await client.call('block/update', { ...(await whose(flags)), name, ...line }), flags);
    });

  command('edit <block>', 'edit a block in $VISUAL or $EDITOR', 'edit project').action(
    async (name: string, flags: Flags) => {
      const target = { ...(await whose(flags)), name };
      const block = await client.call('block/get', target);
      const save = async (content: string): Promise<CoreBlock> =>
        content === block.content.trimEnd()
          ? block
          : client.call('block/update', { ...target, content, revision: block.revision });
      report(await inEditor(context, { ...block, otherwise: 'use "cairn memory blocks set"' }, save), flags);
    },
  );

  memory
    .command('undo')
    .description('take back a write that the agent made to memory')
    .argument('<item>', 'the id that was printed with the write')
    .addHelpText('after', examples('cairn memory undo ITEM'))
    .action(async (itemId: string) => {
      await client.call('memory/undo', { itemId });
      stdout.line('Undone.');
    });
};

function usageOf({ tokens, size }: CoreBlock): string {
  return `${tokens} of ${size} tokens`;
}

/** An empty pipe is more likely a failed command than a wish to erase the block. */
async function readStdin(): Promise<string> {
  const text = process.stdin.isTTY ? '' : (await readText('-')).trimEnd();
  if (text) return text;
  throw new CairnError('invalid_params', 'Give the text as an argument or on stdin. To empty the block, give "".');
}
