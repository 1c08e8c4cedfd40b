// Core memory blocks, as resources.
import { ResourceNotFoundError, type Server } from '@modelcontextprotocol/server';
import type { Client } from '../../../../protocol/client.ts';
import type { CoreBlock } from '../../../../protocol/methods/blocks.ts';
import { onePage } from './results.ts';

const TEMPLATE = 'cairn:memory/{name}';
const MAX_COMPLETIONS = 100;
const mimeType = 'text/plain';

const uriOf = ({ name }: CoreBlock): string => TEMPLATE.replace('{name}', encodeURIComponent(name));

export function offerResources(server: Server, client: Client, workspace: string): void {
  const list = async (): Promise<CoreBlock[]> => (await client.call('block/list', { workspace })).items;

  server.registerCapabilities({ resources: {}, completions: {} });
  server.setRequestHandler(
    'resources/list',
    onePage(async () => ({
      resources: (await list()).map((it) => ({ uri: uriOf(it), name: it.name, description: it.description, mimeType })),
    })),
  );
  server.setRequestHandler(
    'resources/templates/list',
    onePage(() => ({
      resourceTemplates: [{ uriTemplate: TEMPLATE, name: 'memory', description: 'A core memory block', mimeType }],
    })),
  );
  server.setRequestHandler('resources/read', async ({ params: { uri } }) => {
    const block = (await list()).find((it) => uriOf(it) === URL.parse(uri)?.href);
    if (!block) throw new ResourceNotFoundError(uri, `There is no resource "${uri}". resources/list names them.`);
    return { contents: [{ uri, mimeType, text: block.content }] };
  });
  // A prompt's arguments are free text, so only a block's name has anything to suggest.
  server.setRequestHandler('completion/complete', async ({ params: { ref, argument } }) => {
    const blocks = ref.type === 'ref/resource' && ref.uri === TEMPLATE ? await list() : [];
    const names = blocks.map(({ name }) => name).filter((name) => name.startsWith(argument.value));
    return { completion: { values: names.slice(0, MAX_COMPLETIONS), hasMore: names.length > MAX_COMPLETIONS } };
  });
}
