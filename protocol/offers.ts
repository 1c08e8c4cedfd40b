import type { ServerStatus } from './methods/mcp.ts';

/** What an MCP server offers, such as "12 tools, 1 prompt". */
export function offersOf({ tools, prompts, resources }: ServerStatus): string {
  return Object.entries({ tool: tools, prompt: prompts, resource: resources })
    .flatMap(([noun, count]) => (count > 0 ? `${count} ${noun}${count === 1 ? '' : 's'}` : []))
    .join(', ');
}
