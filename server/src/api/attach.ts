import { CairnError } from '../../../protocol/errors.ts';
import { findMentions } from '../../../protocol/mentions.ts';
import type { GivenFile } from '../../../protocol/methods/runs.ts';
import type { AgentParts } from '../agent/active-run.ts';
import type { Need } from '../agent/feature.ts';
import type { Source } from '../attachments/find.ts';
import { openWorkspace } from '../workspace/open.ts';
import { WorkspaceError, type NewFile } from '../workspace/workspace.ts';
import { requireScope } from './dispatch.ts';
import { checkFolder } from './folders.ts';
import type { Request } from './handler.ts';

/** A feature that hears audio attachments. */
export interface Transcriber {
  transcribe(file: NewFile, sessionId: string, request: Request): Promise<string>;
}

const isTranscriber = <T extends object>(feature: T): feature is T & Transcriber => 'transcribe' in feature;

/** A workspace as the sender of a request sees it. */
export function sourceOf(parts: AgentParts, root: string, { caller, signal }: Request): Source {
  const { files } = parts.configFiles.load(root).config;
  const buffers = parts.buffersOf(caller.window?.id);
  const workspace = openWorkspace({ ...files, root, home: parts.home, buffers });
  const { variables, ripgrep } = caller.environment;
  const mayReadAnything = caller.scopes.includes('approve');
  return {
    workspace,
    otherRoots: buffers.rootsBeside(root),
    supervisor: parts.supervisor,
    variables,
    ripgrep,
    mayReadAnything,
    signal,
  };
}

/** What features may start for the sender of a request. `start` is its own wish, if it has one. */
export function needOf(
  parts: AgentParts,
  root: string,
  sessionId: string | undefined,
  { caller, signal }: Request,
  start?: boolean,
): Need {
  const { scopes, environment, window } = caller;
  const mayStart = start ?? scopes.includes('run');
  // Whoever may change config may name any program there.
  if (mayStart && !scopes.includes('admin')) requireScope(caller, 'run', 'Starting MCP servers');
  const { config } = parts.configFiles.load(root);
  const mayApprove = scopes.includes('approve');
  return { root, sessionId, window: window?.id, config, environment, signal, mayStart, mayApprove };
}

/** For work whose failure is the sender's to mend, where a tool's would be the model's. */
export function blameParams(error: unknown): never {
  throw error instanceof WorkspaceError ? new CairnError('invalid_params', error.message) : error;
}

/** Reads the files that go with a message. */
export async function attach(
  parts: AgentParts,
  sessionId: string,
  text: string,
  given: readonly GivenFile[] = [],
  request: Request,
): Promise<NewFile[]> {
  if (given.length === 0 && !text.includes('@')) return [];
  const root = checkFolder(parts.ledger.sessions.get(sessionId).workspace);
  const source = sourceOf(parts, root, request);
  const [mentions, need] = [findMentions(text), needOf(parts, root, sessionId, request)];
  const readers = await Promise.all(parts.features.map(async (it) => (await it.mentioned?.(mentions, need)) ?? []));
  const { collectAttachments } = await import('../attachments/collect.ts');
  const files = await collectAttachments(text, given, source, readers.flat()).catch(blameParams);
  // Last, so that nothing is paid for a message that is refused.
  for (const file of files)
    if (file.mediaType.startsWith('audio/'))
      file.text = await parts.features.find(isTranscriber)?.transcribe(file, sessionId, request);
  return files;
}
