// An agent as one JSON file: its definition, its own memory and its conversation.
import { randomUUID } from 'node:crypto';
import { mkdir, open, readFile, rename, rm, stat } from 'node:fs/promises';
import { dirname } from 'node:path';
import * as z from 'zod';
import type { Client } from '../../../protocol/client.ts';
import { CairnError, messageOf } from '../../../protocol/errors.ts';
import { NOT_TEXT, savedText } from '../../../protocol/saved-text.ts';
import { AGENT_FILE_VERSION, AgentFile } from '../../../protocol/methods/agents.ts';

/** Indented, a file is larger than what the host gave. */
const MAX_BYTES = 256 * 2 ** 20;

const Head = z.object({ format: AgentFile.shape.format, version: z.int() });

export async function writeAgentFile(client: Client, path: string, sessionId: string): Promise<void> {
  const json = `${JSON.stringify(await client.call('storedAgent/export', { sessionId }), undefined, 2)}\n`;
  await replace(path, json).catch((cause: unknown) => {
    throw new CairnError('storage_failed', `${path} cannot be written: ${messageOf(cause)}.`, { cause });
  });
}

/** A crash leaves the earlier file whole. */
async function replace(path: string, text: string): Promise<void> {
  const draft = `${path}.${randomUUID().slice(0, 8)}`;
  await mkdir(dirname(path), { recursive: true });
  const handle = await open(draft, 'wx', 0o600);
  try {
    await handle
      .writeFile(text)
      .then(() => handle.sync())
      .finally(() => handle.close());
    await rename(draft, path);
  } finally {
    await rm(draft, { force: true });
  }
}

/** Gives undefined for JSON that is something else. */
export async function readAgentFile(path: string): Promise<AgentFile | undefined> {
  const stats = await stat(path).catch(() => undefined);
  if (!stats?.isFile()) throw new CairnError('not_found', `There is no file ${path}. Save the agent first.`);
  if (stats.size > MAX_BYTES) throw new CairnError('too_large', `${path} is over 256 MB, which no saved agent is.`);
  const text = savedText(await readFile(path));
  if (text === undefined) throw new CairnError('invalid_params', `${path} is ${NOT_TEXT}.`);
  let json: unknown;
  try {
    json = JSON.parse(text);
  } catch (cause) {
    throw new CairnError('invalid_params', `${path} cannot be read as JSON: ${messageOf(cause)}.`, { cause });
  }
  const head = Head.safeParse(json).data;
  if (!head) return undefined;
  if (head.version > AGENT_FILE_VERSION)
    throw new CairnError('invalid_params', `A newer Cairn saved ${path}. Update Cairn.`);
  const { data, error } = AgentFile.safeParse(json);
  if (error) throw new CairnError('invalid_params', `${path} is damaged. ${z.prettifyError(error)}`);
  return data;
}
