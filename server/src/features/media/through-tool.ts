// A route that names a tool. The call is a run of its own, so policy, hooks and the ledger see it as any other.
import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { CairnError } from '../../../../protocol/errors.ts';
import { extensionOf } from '../../../../protocol/media-files.ts';
import { recordingTypeOf } from '../../workspace/media.ts';
import { inputsIn, type Clip, type Job } from './job.ts';

export interface ToolAnswer {
  text: string;
  clips: Clip[];
}

/** `given` has Cairn's names for the parameters. */
export async function callTool(
  job: Job,
  given: Record<string, unknown>,
  file?: [name: string, Clip],
): Promise<ToolAnswer> {
  if (!file) return execute(job, given);
  const [name, { mediaType, bytes }] = file;
  const { files = 'path' } = job.route;
  if (files !== 'path') {
    const start = files === 'data_url' ? `data:${mediaType};base64,` : '';
    return execute(job, { ...given, [name]: start + bytes.toString('base64') });
  }
  const parent = inputsIn(job.parts.home);
  await mkdir(parent, { recursive: true, mode: 0o700 });
  const folder = await mkdtemp(join(parent, 'input-'));
  try {
    const path = join(folder, `${name}.${extensionOf(mediaType)}`);
    await writeFile(path, bytes);
    return await execute(job, { ...given, [name]: path });
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

async function execute(job: Job, given: Record<string, unknown>): Promise<ToolAnswer> {
  const { route, parts, environment, guest, sessionId, signal } = job;
  const { ledger } = parts;
  const scopes = guest === undefined ? (['read', 'run', 'approve'] as const) : (['read', 'run'] as const);
  const client = job.connect({ name: guest ?? 'media', scopes, environment });
  const where = sessionId === undefined ? { workspace: pathToFileURL(job.root ?? parts.home).href } : { sessionId };
  let own: string | undefined;
  try {
    const { items } = await client.call('tool/list', { ...where, start: true }, signal);
    const known = Object.keys(Object(items.find(({ id }) => id === route.target)?.inputSchema['properties']));
    const names = new Map(Object.entries(route.parameters ?? {}));
    const input = { ...route.options };
    for (const [name, value] of Object.entries(given)) {
      // A tool may well have no use for a size or a voice. Without the others, its own complaint says what to map.
      const isWanted = names.has(name) || known.includes(name) || ['prompt', 'text', 'audio', 'image'].includes(name);
      if (value !== undefined && isWanted) input[names.get(name) ?? name] = value;
    }
    const call = { ...where, tool: route.target, input, approveAll: job.isApproved || undefined };
    const started = await client.call('tool/execute', call, signal).catch((error: unknown) => {
      if (!(error instanceof CairnError) || error.code !== 'invalid_params') throw error;
      throw new CairnError('config_invalid', `${error.message} Map their names in media.${route.name}.parameters.`);
    });
    own = started.sessionId;
    const { outcome, error, wait } = await client.call('run/wait', { runId: started.runId }, signal);
    if (wait?.kind === 'approval')
      throw new CairnError(
        'tool_denied',
        `${route.target} needs approval (${wait.rule}). Add it to tool_policy.auto_approve.`,
      );
    if (outcome !== 'completed') {
      const reason = wait
        ? `It stopped to ask, which a route cannot answer: ${wait.title}`
        : (error?.message ?? 'It was stopped.');
      throw new CairnError(error?.code === 'tool_denied' ? 'tool_denied' : 'tool_failed', `${route.target}: ${reason}`);
    }
    const result = [...ledger.events.backwards(ledger.sessions.get(own).head)].find((event) => event.type === 'result');
    const clips = (result?.files ?? []).map(({ mediaType, blob }) => ({ mediaType, bytes: ledger.blobs.bytes(blob) }));
    return { text: result?.text ?? '', clips };
  } finally {
    // That also stops a call which is still under way, and leaves no recording in the ledger.
    if (own)
      await client
        .call('session/delete', { sessionId: own })
        .catch((error: unknown) => parts.log.error("A route's session could not be deleted", error));
    await client.close();
  }
}

export function clipsOf(
  { route }: Job,
  { text, clips }: ToolAnswer,
  kind: 'image' | 'audio' | 'video',
): [Clip, ...Clip[]] {
  // A plugin need not say what its file is.
  const typed = clips.map(({ mediaType, bytes }) => ({
    mediaType: (kind !== 'image' && recordingTypeOf('', bytes, kind)) || mediaType,
    bytes,
  }));
  const [first, ...rest] = typed.filter(({ mediaType }) => mediaType.startsWith(`${kind}/`));
  if (first) return [first, ...rest];
  throw new CairnError('tool_failed', `${route.target} gave no ${kind} in its result. It said: ${text.slice(0, 2000)}`);
}
