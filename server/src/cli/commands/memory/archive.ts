import type { Command } from 'commander';
import type { Memory } from '../../../../../protocol/methods/memory.ts';
import { allItems } from '../../../../../protocol/pages.ts';
import { examples, type AddCommand } from '../../context.ts';
import type { Output } from '../../output.ts';
import { inEditor } from '../../editor.ts';
import { wholeNumber } from '../../parsers.ts';

const MAX_HITS = 500;
const MAX_SHOWN_CHARACTERS = 600;
const EXPIRES = 'forget it then, such as 2027-01-31, or after a span, such as 30d';

interface Flags {
  source?: string;
  time?: string;
  expires?: string;
  agent?: string;
  limit?: number;
  json?: boolean;
}

function show(output: Output, { id, time, source, origin, sessionId, agent, expires, content }: Memory): void {
  const marks = [source ?? origin, sessionId, agent && `agent ${agent}`, expires && `expires ${expires}`];
  output.line(`${id}  ${time.slice(0, 10)}  [${marks.filter(Boolean).join(', ')}]`, 'dim');
  const shown = content.length > MAX_SHOWN_CHARACTERS ? `${content.slice(0, MAX_SHOWN_CHARACTERS)}…` : content;
  output.line(
    shown
      .toWellFormed()
      .trimEnd()
      .replaceAll(/^(?=.)/gm, '  '),
  );
}

export const addArchive: AddCommand = (memory, context) => {
  const { client, stdout, stderr } = context;
  const listing = (command: Command): Command =>
    command.option('--agent <name>', "only what this agent's runs see").option('--json', 'print an array');
  const report = (stored: Memory, { json }: Flags): void => (json ? stdout.json(stored) : stdout.line(stored.id));
  function warn(warning: string | undefined): void {
    if (warning) stderr.line(`cairn: ${warning}`, 'yellow');
  }

  memory
    .command('add')
    .description('store a text, exactly as it is given')
    .argument('<text...>')
    .option('--source <text>', 'where it is from')
    .option('--time <time>', 'when it was learnt, instead of now')
    .option('--expires <time>', EXPIRES)
    .option('--agent <name>', "for this agent's runs alone")
    .option('--json', 'print the memory')
    .addHelpText('after', examples('cairn memory add "The staging database is down" --expires 2d'))
    .action(async (words: string[], flags: Flags) => {
      const { source, time, expires, agent } = flags;
      const draft = { content: words.join(' '), source, time, expires, agent };
      report(await client.call('memory/add', { workspace: context.workspace(), ...draft }), flags);
    });

  listing(memory.command('search').description('find memories by their words, and with an embedding model by meaning'))
    .argument('<query...>')
    .option('-k, --limit <count>', 'at most this many, instead of memory.retrieval_k', wholeNumber(1, MAX_HITS))
    .addHelpText('after', examples('cairn memory search "how do we deploy?" -k 3', 'cairn memory search -- --force'))
    .action(async (words: string[], { limit: k, agent, json }: Flags) => {
      const query = words.join(' ');
      const { items, warning } = await client.call('memory/search', {
        workspace: context.workspace(),
        query,
        k,
        agent,
      });
      warn(warning);
      if (json) return stdout.json(items);
      if (items.length === 0) stderr.line('No memory of this project matches.');
      for (const item of items) show(stdout, item);
    });

  listing(memory.command('list').description('list the memories, the last stored first'))
    .option('-n, --limit <count>', 'at most this many', wholeNumber(1))
    .addHelpText('after', examples('cairn memory list -n 20'))
    .action(async (flags: Flags) => {
      const filter = { workspace: context.workspace(), agent: flags.agent };
      const items = await allItems((page) => client.call('memory/list', { ...filter, ...page }), flags.limit);
      if (flags.json) return stdout.json(items);
      if (items.length === 0) stderr.line('This project has no memories.');
      for (const item of items) show(stdout, item);
    });

  memory
    .command('edit')
    .description("change a memory's text or expiry; with neither, open it in $VISUAL or $EDITOR")
    .argument('<id>')
    .argument('[text...]')
    .option('--expires <time>', `${EXPIRES}, or never`)
    .option('--json', 'print the memory')
    .addHelpText('after', examples('cairn memory edit ID "Deploys go out on Mondays" --expires never'))
    .action(async (id: string, words: string[], flags: Flags) => {
      const target = { workspace: context.workspace(), id };
      const expires = flags.expires === 'never' ? null : flags.expires;
      const save = (content?: string, revision?: number): Promise<Memory> =>
        client.call('memory/update', { ...target, content, expires, revision });
      if (words.length > 0) return report(await save(words.join(' ')), flags);
      if (expires !== undefined) return report(await save(), flags);
      const old = await client.call('memory/get', target);
      const saveChange = async (text: string): Promise<Memory> =>
        text === old.content.trimEnd() ? old : save(text, old.revision);
      const file = { name: old.id, content: old.content, otherwise: 'give the text as an argument' };
      report(await inEditor(context, file, saveChange), flags);
    });

  memory
    .command('forget')
    .description('remove memories for good')
    .argument('<id...>')
    .option('--json', 'print an array of what was forgotten')
    .addHelpText('after', examples('cairn memory forget ID'))
    .action(async (ids: string[], { json }: Flags) => {
      const workspace = context.workspace();
      // A slip in one id forgets none.
      const items = await Promise.all([...new Set(ids)].map((id) => client.call('memory/get', { workspace, id })));
      for (const { id } of items) {
        warn((await client.call('memory/forget', { workspace, id })).warning);
        if (!json) stdout.line(`Forgot ${id}.`);
      }
      if (json) stdout.json(items);
    });
};
