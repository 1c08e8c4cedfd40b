// Slash commands: the built-in one, and those that features bring.
import { existsSync } from 'node:fs';
import { CairnError } from '../../../protocol/errors.ts';
import type { commandMethods } from '../../../protocol/methods/commands.ts';
import type { GivenFile } from '../../../protocol/methods/runs.ts';
import type { AgentParts } from '../agent/active-run.ts';
import type { Need } from '../agent/feature.ts';
import { COMMAND_NAME, type Command, type Lead } from '../agent/slash-command.ts';
import type { Blobs } from '../ledger/blobs.ts';
import type { UserMessage } from '../ledger/runs.ts';
import { nearest } from '../text/nearest.ts';
import type { NewFile } from '../workspace/workspace.ts';
import { attach, needOf } from './attach.ts';
import { checkFolder, locate } from './folders.ts';
import type { Handlers, Request } from './handler.ts';

const COMPACT: Command = {
  name: 'compact',
  description: 'Summarise the conversation to make room',
  argumentHint: '[focus]',
  invoke: (focus) => ({ compact: { focus } }),
};

/** What the user typed, and what it stands for. */
export interface Said {
  text: string;
  files: NewFile[];
  expansion?: string;
  compact?: { focus: string };
  lead?: Lead;
}

/** By their names in lower case. Of two with one name, the first counts. With no `need`, no server is asked for its own. */
async function commandsOf(
  { features, configFiles }: AgentParts,
  root: string | undefined,
  need?: Need,
): Promise<Map<string, Command>> {
  const { config } = need ?? configFiles.load(root);
  const brought = await Promise.all(
    features.map(async (feature) => (await feature.commands?.(config, root, need)) ?? []),
  );
  const commands = new Map<string, Command>();
  for (const command of [COMPACT, ...brought.flat()].toSorted(
    (a, b) => Number(!!a.isFromPlugin) - Number(!!b.isFromPlugin),
  )) {
    const key = command.name.normalize().toLowerCase();
    if (!commands.has(key)) commands.set(key, command);
  }
  return commands;
}

async function invoke(
  parts: AgentParts,
  sessionId: string,
  text: string,
  request: Request,
  isAnswer: boolean,
): Promise<Partial<Said>> {
  const [typed = '', name = ''] = /^\s*\/(\S{1,200})(?!\S)/.exec(text) ?? [];
  if (!COMMAND_NAME.test(name)) return {};
  const root = checkFolder(parts.ledger.sessions.get(sessionId).workspace);
  const commands = await commandsOf(parts, root, { ...needOf(parts, root, sessionId, request), wanted: [name] });
  const command = commands.get(name.normalize().toLowerCase());
  if (command) return command.invoke(text.slice(typed.length).trim());
  // An answer may well be a route or a path.
  const guess = isAnswer || existsSync(`/${name}`) ? undefined : nearest(name, commands.keys());
  if (!guess) return {};
  throw new CairnError(
    'not_found',
    `There is no command /${name}. Did you mean /${guess}? To send it as text, put it in quotes or backticks.`,
  );
}

/** The workflow of this name, as the target of a session. */
export async function targetOf({ features }: AgentParts, name: string, need: Need): Promise<Command | undefined> {
  return features.find((feature) => 'target' in feature)?.target?.(name, need);
}

async function toTarget(parts: AgentParts, sessionId: string, text: string, request: Request): Promise<Partial<Said>> {
  const { workflow, workspace } = parts.ledger.sessions.get(sessionId);
  if (!workflow) return {};
  const target = await targetOf(parts, workflow, needOf(parts, checkFolder(workspace), sessionId, request));
  return (await target?.invoke(text.trim())) ?? {};
}

/** Every message from a user comes through here. `@` attaches files only where the user typed it. */
export async function readMessage(
  parts: AgentParts,
  sessionId: string,
  text: string,
  given: readonly GivenFile[] | undefined,
  request: Request,
  { isAnswer = false } = {},
): Promise<Said> {
  let meant = await invoke(parts, sessionId, text, request, isAnswer);
  if (!isAnswer && Object.keys(meant).length === 0) meant = await toTarget(parts, sessionId, text, request);
  const wanted = given?.filter((file) => !((meant.compact ?? meant.lead) && 'path' in file && file.active));
  if (meant.lead && wanted?.length)
    throw new CairnError('invalid_params', 'A workflow takes params, and no files. Give it a path as a param.');
  if (meant.lead) return { ...meant, text: meant.lead.text, files: [] };
  const attached = await attach(parts, sessionId, meant.compact ? '' : text, wanted, request);
  return { ...meant, text, files: [...(meant.files ?? []), ...attached] };
}

export function storeMessage(blobs: Blobs, { text, expansion, files }: Said): UserMessage {
  return { text, expansion, files: files.map((file) => blobs.putFile(file)) };
}

export function commandHandlers(parts: AgentParts): Handlers<keyof typeof commandMethods> {
  return {
    async 'slashCommand/list'({ workspace, sessionId, filesOnly }, request) {
      const { root, session } = locate(parts.ledger, workspace, sessionId);
      const commands = await commandsOf(
        parts,
        root,
        root && !filesOnly ? needOf(parts, root, session?.id, request) : undefined,
      );
      if (filesOnly) commands.delete(COMPACT.name);
      const items = [...commands.values()].map(({ name, description, argumentHint }) => ({
        name,
        description,
        argumentHint,
      }));
      return { items };
    },

    async 'slashCommand/expand'({ workspace, name, arguments: given = '' }) {
      const commands = await commandsOf(parts, locate(parts.ledger, workspace, undefined).root);
      const command = commands.get(name.normalize().toLowerCase());
      const meant = await (Array.isArray(given)
        ? command?.invoke(given.join(' '), given)
        : command?.invoke(given.trim()));
      if (meant && 'expansion' in meant) return { text: meant.expansion };
      throw new CairnError('not_found', `There is no command file or skill "${name}".`);
    },
  };
}
