// What a server offers. Each entry is checked alone, where the SDK would refuse a whole list for one.
import type { Client } from '@modelcontextprotocol/client';
import * as z from 'zod';
import { messageOf } from '../../../../protocol/errors.ts';
import { headOf } from '../../text/cap.ts';
import { portableSchema, type Schema } from './schema.ts';

const MAX_PAGES = 200;
const MAX_ENTRIES = 2000;
const MAX_WARNINGS = 10;
const METHOD_NOT_FOUND = -32601;

const Words = z.string().optional().catch(undefined);
const Page = z.looseObject({ nextCursor: Words });
const ListedTool = z.object({
  // A star would make its id a pattern, and an approval of it one of others.
  name: z.string().regex(/^[^\p{Cc}*]{1,200}$/u, 'its name is empty, too long, or has a * in it'),
  title: Words,
  description: Words,
  inputSchema: z.record(z.string(), z.unknown(), 'its inputSchema is no object').nullish(),
  annotations: z.object({ readOnlyHint: z.boolean() }).optional().catch(undefined),
  execution: z.object({ taskSupport: Words }).optional().catch(undefined),
});
const Prompt = z.object({
  name: z.string().min(1),
  description: Words,
  arguments: z.array(z.object({ name: z.string(), required: z.boolean().nullish() })).nullish(),
});
const Resource = z.object({ uri: z.string(), name: Words });
const Template = z.object({ uriTemplate: z.string(), name: Words });

export type ServerTool = z.infer<typeof ListedTool> & { portable: Schema };
export type ServerPrompt = z.infer<typeof Prompt>;

export interface Catalogue {
  tools: ServerTool[];
  prompts: ServerPrompt[];
  resources: { uri: string; name?: string; isTemplate: boolean }[];
  instructions: string | undefined;
  warnings: string[];
}

export async function readCatalogue(client: Client): Promise<Catalogue> {
  const offers = client.getServerCapabilities() ?? {};
  const warnings: string[] = [];

  async function list(method: string, key: string): Promise<unknown[]> {
    const entries: unknown[] = [];
    const cursors = new Set<string>();
    for (let cursor: string | undefined; ;) {
      const asking = client.request({ method, params: cursor === undefined ? {} : { cursor } }, Page);
      // An empty cursor is one like any other, but some servers mark the end with it, and then refuse it.
      const page = await (cursor === '' ? asking.catch(() => Page.parse({})) : asking);
      for (const entry of [page[key] ?? []].flat().slice(0, MAX_ENTRIES + 1)) entries.push(entry);
      cursor = page.nextCursor;
      const isCut = entries.length > MAX_ENTRIES || (cursor !== undefined && cursors.size + 1 === MAX_PAGES);
      if (isCut)
        warnings.push(`${method} has over ${MAX_ENTRIES} entries or ${MAX_PAGES} pages. The rest is left out.`);
      if (cursor === undefined || cursors.has(cursor) || isCut) return entries.slice(0, MAX_ENTRIES);
      cursors.add(cursor);
    }
  }

  /** Its tools are of use without these. */
  async function extras<T>(isOffered: unknown, method: string, key: string, Entry: z.ZodType<T>): Promise<T[]> {
    try {
      return isOffered ? (await list(method, key)).flatMap((entry) => Entry.safeParse(entry).data ?? []) : [];
    } catch (error) {
      if (Object(error).code !== METHOD_NOT_FOUND) warnings.push(`${method} failed. ${headOf(messageOf(error), 200)}`);
      return [];
    }
  }

  const [listed, prompts, resources, templates] = await Promise.all([
    offers.tools ? list('tools/list', 'tools') : [],
    extras(offers.prompts, 'prompts/list', 'prompts', Prompt),
    extras(offers.resources, 'resources/list', 'resources', Resource),
    extras(offers.resources, 'resources/templates/list', 'resourceTemplates', Template),
  ]);
  const tools = listed.flatMap((entry) => {
    try {
      return toolOf(entry);
    } catch (error) {
      const name = Words.parse(Object(entry).name) ?? '';
      warnings.push(`the tool "${headOf(name, 100)}" is left out, because ${messageOf(error)}.`);
      return [];
    }
  });
  const distinct = [...new Set(warnings)];
  if (distinct.length > MAX_WARNINGS) {
    const rest = distinct.splice(MAX_WARNINGS);
    distinct.push(`${rest.length} more tools are left out.`);
  }
  return {
    // In an order of our own, so that providers' caches hit whatever order the server lists them in.
    tools: unique(tools, ({ name }) => name).toSorted((a, b) => (a.name < b.name ? -1 : 1)),
    prompts: unique(prompts, ({ name }) => name),
    resources: unique(
      [
        ...resources.map((it) => ({ ...it, isTemplate: false })),
        ...templates.map(({ uriTemplate: uri, name }) => ({ uri, name, isTemplate: true })),
      ],
      ({ uri }) => uri,
    ),
    instructions: client.getInstructions(),
    warnings: distinct,
  };
}

function toolOf(entry: unknown): ServerTool {
  const { data, error } = ListedTool.safeParse(entry);
  if (error) throw new Error(error.issues[0]?.message);
  if (data.execution?.taskSupport === 'required') throw new Error('it runs only as a task, and Cairn starts none');
  return { ...data, portable: portableSchema(data.inputSchema ?? {}) };
}

function unique<T>(entries: T[], keyOf: (entry: T) => string): T[] {
  return [...new Map(entries.map((entry) => [keyOf(entry), entry])).values()];
}
