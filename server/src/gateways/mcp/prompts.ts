// Command files and skills, as prompts.
import type { Prompt, Server } from '@modelcontextprotocol/server';
import type { Client } from '../../../../protocol/client.ts';
import { CairnError } from '../../../../protocol/errors.ts';
import type { SlashCommand } from '../../../../protocol/methods/commands.ts';
import { onePage, refuse } from './results.ts';

const WHOLE = 'arguments';
const HINTED = /\[[^\]]*\]|<[^>]*>|\S+/g;

/** A hint such as `FILE [focus]` names them. Any other command takes one text, as it would be typed. */
function namesIn(hint = ''): string[] | undefined {
  const names = (hint.match(HINTED) ?? []).map((word) => word.replaceAll(/^[[<]|[\]>]$/g, '').replaceAll(' ', '_'));
  const arePlain = names.every((name) => /^[\p{L}\p{N}_-]+$/u.test(name)) && new Set(names).size === names.length;
  return arePlain && names.length > 1 ? names : undefined;
}

function describe({ name, description, argumentHint }: SlashCommand): Prompt {
  const named = namesIn(argumentHint)?.map((it) => ({ name: it }));
  return { name, description, arguments: named ?? [{ name: WHOLE, description: argumentHint }] };
}

export function offerPrompts(server: Server, client: Client, workspace: string): void {
  const list = async (): Promise<SlashCommand[]> =>
    (await client.call('slashCommand/list', { workspace, filesOnly: true })).items;

  async function expand(name: string, given: Map<string, string>): Promise<{ description: string; text: string }> {
    const command = (await list()).find((it) => it.name === name);
    if (!command) throw new CairnError('not_found', `There is no prompt "${name}". prompts/list names them.`);
    const names = namesIn(command.argumentHint);
    const known = names ?? [WHOLE];
    const unknown = [...given.keys()].find((it) => !known.includes(it));
    if (unknown !== undefined)
      throw new CairnError('invalid_params', `"${name}" has no argument "${unknown}". It takes: ${known.join(', ')}.`);
    const words = names?.slice(0, names.findLastIndex((it) => given.get(it)) + 1).map((it) => given.get(it) ?? '');
    const { text } = await client.call('slashCommand/expand', {
      workspace,
      name,
      arguments: words ?? given.get(WHOLE),
    });
    return { description: command.description, text };
  }

  server.registerCapabilities({ prompts: {} });
  server.setRequestHandler(
    'prompts/list',
    onePage(async () => ({ prompts: (await list()).map(describe) })),
  );
  server.setRequestHandler('prompts/get', async ({ params: { name, arguments: given = {} } }) => {
    const { description, text } = await expand(name, new Map(Object.entries(given))).catch(refuse);
    return { description, messages: [{ role: 'user', content: { type: 'text', text } }] };
  });
}
