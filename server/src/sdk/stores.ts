// The two places where agents are kept by id.
import { existsSync } from 'node:fs';
import { readdir, realpath, rm } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Client } from '../../../protocol/client.ts';
import { CairnError, hasCode } from '../../../protocol/errors.ts';
import { checkExportSize } from '../../../protocol/export-size.ts';
import type { AgentFile } from '../../../protocol/methods/agents.ts';
import { allItems } from '../../../protocol/pages.ts';
import type { GivenAgent, Session } from '../../../protocol/resources.ts';
import { workspaceOf } from './conversation.ts';
import { definitionOf, settingsOf, type AgentSettings, type LoadOptions, type Storage } from './options.ts';

export interface AgentDescription {
  id: string;
  settings: AgentSettings;
  savedAt: string;
  /** In SQLite: its conversation, unless that was deleted. */
  session?: Session;
  /** In a folder: its file. */
  path?: string;
}

export interface Loaded {
  definition: GivenAgent;
  sessionId: string;
}

export interface Store {
  save(client: Client, sessionId: string, id: string): Promise<unknown>;
  load(client: Client, id: string, options: LoadOptions): Promise<Loaded>;
  describe(client: Client, id: string): Promise<AgentDescription>;
  list(client: Client): Promise<AgentDescription[]>;
  delete(client: Client, id: string): Promise<unknown>;
}

export function storeOf(storage: Storage = { type: 'sqlite' }): Store {
  if (storage.type === 'sqlite') return LEDGER;
  if (storage.type === 'json' && storage.folder) return folderStore(resolve(storage.folder));
  throw new CairnError('invalid_params', "`storage` must be { type: 'sqlite' } or { type: 'json', folder }.");
}

function describe(stored: { definition: GivenAgent; savedAt: string; session?: Session }): AgentDescription {
  const { definition, savedAt, session } = stored;
  return { id: String(definition.name), settings: settingsOf(definition), savedAt, ...(session && { session }) };
}

const LEDGER: Store = {
  save: (client, sessionId) => client.call('storedAgent/save', { sessionId }),
  async load(client, agentId, where) {
    const { definition, session } = await client.call('storedAgent/load', { agentId, workspace: workspaceOf(where) });
    const own = fileURLToPath(session.workspace);
    if (where.workspace !== undefined && (await realpath(where.workspace).catch(() => where.workspace)) !== own) {
      throw new CairnError(
        'invalid_params',
        `The conversation of "${agentId}" is in ${own}. Leave out \`workspace\` to go on there, or start one ` +
          'elsewhere with new Agent({ id, workspace }) and the settings that Agent.describe(id) gives.',
      );
    }
    return { definition, sessionId: session.id };
  },
  describe: async (client, agentId) => describe(await client.call('storedAgent/get', { agentId })),
  list: async (client) => (await allItems((page) => client.call('storedAgent/list', page))).map(describe),
  async delete(client, agentId) {
    const { warning } = await client.call('storedAgent/delete', { agentId });
    if (warning) process.emitWarning(warning, 'CairnWarning');
  },
};

/** It brings zod, which the rest of the library starts faster without. */
const files = (): Promise<typeof import('./agent-file.ts')> => import('./agent-file.ts');

async function read(path: string): Promise<AgentFile> {
  const file = await (await files()).readAgentFile(path);
  if (file) return file;
  throw new CairnError('invalid_params', `${path} is no saved agent. Give a file that saveFile() wrote.`);
}

export async function saveFile(client: Client, path: string, sessionId: string): Promise<void> {
  return (await files()).writeAgentFile(client, path, sessionId);
}

export async function loadFile(client: Client, path: string, options: LoadOptions): Promise<Loaded> {
  return importFile(client, path, await read(path), options);
}

async function importFile(client: Client, path: string, file: AgentFile, options: LoadOptions): Promise<Loaded> {
  checkExportSize(Buffer.byteLength(JSON.stringify(file)));
  const { id, trust } = options;
  const overrides = { ...definitionOf(options), ...(id !== undefined && { name: id }) };
  const { withheld, ...loaded } = await client
    .call('storedAgent/import', { workspace: workspaceOf(options), file, overrides, trust })
    .catch((cause: unknown) => {
      throw hasCode(cause, 'invalid_params')
        ? new CairnError(cause.code, `${path}: ${cause.message}`, { cause })
        : cause;
    });
  if (withheld.length > 0) {
    const remedy = 'If the file is yours, load it with { trust: true }.';
    process.emitWarning(`${path} was loaded without its ${withheld.join(', ')}. ${remedy}`, 'CairnWarning');
  }
  return loaded;
}

function unlessNotFound(error: unknown): undefined {
  if (hasCode(error, 'not_found')) return undefined;
  throw error;
}

function folderStore(folder: string): Store {
  const pathOf = (id: string): string => join(folder, `${encodeURIComponent(id).replaceAll('*', '%2A')}.json`);
  const described = ({ definition, savedAt }: AgentFile, path: string): AgentDescription => ({
    ...describe({ definition, savedAt }),
    path,
  });
  /** On macOS and Windows, ids that differ in letter case name one file. */
  async function readOwn(id: string): Promise<AgentFile> {
    const file = await read(pathOf(id));
    const owner = String(file.definition.name);
    if (owner === id || owner.toLowerCase() !== id.toLowerCase()) return file;
    const remedy = 'Use that id, or one that differs in more than letter case.';
    throw new CairnError('invalid_params', `${pathOf(id)} holds the agent "${owner}". ${remedy}`);
  }
  return {
    async save(client, sessionId, id) {
      // The folder may hold other JSON: an agent called "package" must not replace package.json.
      if (existsSync(pathOf(id))) await readOwn(id);
      await saveFile(client, pathOf(id), sessionId);
    },
    load: async (client, id, options) => importFile(client, pathOf(id), await readOwn(id), { ...options, id }),
    describe: async (_, id) => described(await readOwn(id), pathOf(id)),
    async list() {
      const found: AgentDescription[] = [];
      const entries = existsSync(folder) ? await readdir(folder, { withFileTypes: true }) : [];
      const names = entries.filter((it) => !it.isDirectory() && it.name.endsWith('.json')).map(({ name }) => name);
      for (const name of names.toSorted()) {
        const file = await (await files()).readAgentFile(join(folder, name));
        if (file) found.push(described(file, join(folder, name)));
      }
      return found;
    },
    async delete(client, id) {
      const hasFile = existsSync(pathOf(id));
      if (hasFile) await readOwn(id);
      // Memory goes by id, so it is also that of a namesake in SQLite.
      const namesake = await LEDGER.describe(client, id).catch(unlessNotFound);
      if (!namesake) await LEDGER.delete(client, id).catch(hasFile ? unlessNotFound : undefined);
      else if (!hasFile) await read(pathOf(id));
      await rm(pathOf(id), { force: true });
    },
  };
}
