import { CairnError } from '../../../../protocol/errors.ts';
import { isToolTarget } from '../../../../protocol/media-routes.ts';
import type { Params } from '../../../../protocol/methods.ts';
import type { mediaMethods, Voice } from '../../../../protocol/methods/media.ts';
import { MediaRoute } from '../../../../protocol/resources.ts';
import { readyFeatures, toolboxOf } from '../../agent/active-run.ts';
import { blameParams, needOf } from '../../api/attach.ts';
import { locate } from '../../api/folders.ts';
import type { Handlers, Request } from '../../api/handler.ts';
import { lenderOf } from '../../api/runs.ts';
import type { NewFile } from '../../workspace/workspace.ts';
import { listFiles } from './files.ts';
import type { Job, Surroundings } from './job.ts';
import { openProvider, type Provider } from './provider.ts';
import { adviceOn, chosenVoice, findRoute, requireRoute, type Choices } from './routes.ts';
import { saveFile } from './saving.ts';
import { recordingOf, speak, transcribe } from './speech.ts';
import { listTargets } from './targets.ts';
import { createVoice, deleteVoice, listVoices, renameVoice } from './voices.ts';

type Whose = Params<'media/routes'>;

function choicesOf(
  { parts }: Surroundings,
  whose: Whose,
  { caller }: Request,
): Choices & Pick<Job, 'root' | 'sessionId'> {
  const { session, root } = locate(parts.ledger, whose.workspace, whose.sessionId);
  const { config } = parts.configFiles.load(root);
  return { config, environment: caller.environment, pins: session?.pins.media, root, sessionId: session?.id };
}

function jobOf(surroundings: Surroundings, name: MediaRoute, whose: Whose, request: Request): Job {
  const choices = choicesOf(surroundings, whose, request);
  const route = requireRoute(name, choices);
  const { guest } = lenderOf(request.caller);
  return { ...surroundings, ...choices, route, guest, isApproved: guest === undefined, signal: request.signal };
}

export function transcribeAttachment(
  surroundings: Surroundings,
  { mediaType, bytes }: NewFile,
  sessionId: string,
  request: Request,
): Promise<string> {
  return transcribe(jobOf(surroundings, 'transcription', { sessionId }, request), {
    mediaType,
    bytes: Buffer.from(bytes),
  });
}

export function mediaHandlers(surroundings: Surroundings): Handlers<keyof typeof mediaMethods> {
  const { parts } = surroundings;
  const { commands } = parts.ledger;

  /** A client sends a request again when its connection is lost, and nobody knows how far the first one got. */
  function begin(method: string, commandId: string | undefined): void {
    if (commands.isDone(`${method} begun`, commandId))
      throw new CairnError(
        'host_unavailable',
        'The connection was lost while that was under way, so it was not repeated. Check what it did.',
      );
    commands.once(`${method} begun`, commandId, () => ({}));
  }

  function speaker(whose: Whose, request: Request): Promise<Provider> {
    const job = jobOf(surroundings, 'speech', whose, request);
    if (!isToolTarget(job.route.target)) return openProvider(job);
    throw new CairnError(
      'not_offered',
      `${job.route.target} is a tool, so Cairn cannot manage its voices. Set media.voice.`,
    );
  }

  return {
    'media/routes'(params, request) {
      const choices = choicesOf(surroundings, params, request);
      const items = MediaRoute.options.map((route) => {
        const found = findRoute(route, choices);
        return found ? { route, target: found.target, origin: found.origin } : { route, advice: adviceOn(route) };
      });
      return { items, voice: chosenVoice(choices) };
    },

    async 'media/targets'(params, request) {
      const choices = choicesOf(surroundings, params, request);
      const need = needOf(parts, choices.root ?? parts.home, choices.sessionId, request);
      const warnings = await readyFeatures(parts, need);
      const toolIds = toolboxOf(parts, need)
        .all()
        .map(({ id }) => id);
      const { items, problems } = await listTargets(params.route, choices, parts.home, toolIds.filter(isToolTarget));
      return { items, problems: [...problems, ...warnings] };
    },

    async 'media/transcribe'(params, request) {
      const job = jobOf(surroundings, 'transcription', params, request);
      const audio = await recordingOf(params).catch(blameParams);
      if (isToolTarget(job.route.target)) begin('media/transcribe', params.commandId);
      return { text: await transcribe(job, audio, params.language) };
    },

    async 'media/speak'(params, request) {
      const job = jobOf(surroundings, 'speech', params, request);
      if (isToolTarget(job.route.target)) begin('media/speak', params.commandId);
      const { bytes, mediaType, cached } = await speak(job, params);
      return { data: bytes.toString('base64'), mediaType, cached };
    },

    'media/files': (params) => ({ items: listFiles(parts.ledger, params) }),

    'media/save': (params, request) => saveFile(surroundings, params, request).catch(blameParams),

    async 'voice/list'(params, request) {
      const job = jobOf(surroundings, 'speech', params, request);
      return isToolTarget(job.route.target)
        ? { items: [], offers: [] }
        : listVoices(await openProvider(job), params.language);
    },

    async 'voice/create'(params, request) {
      let voice: Voice | undefined;
      if (!commands.isDone('voice/create', params.commandId)) {
        const sample = params.recording && (await recordingOf(params.recording).catch(blameParams));
        // It goes on without its client, since the voice must be recorded once the provider has made it.
        const provider = await speaker(params, { ...request, signal: new AbortController().signal });
        begin('voice/create', params.commandId);
        voice = await createVoice(provider, params, sample);
      }
      // oxlint-disable-next-line typescript/no-non-null-assertion -- It is asked for only when it was just made.
      return commands.once('voice/create', params.commandId, () => voice!);
    },

    'voice/rename': async (params, request) => renameVoice(await speaker(params, request), params.voiceId, params.name),

    async 'voice/delete'(params, request) {
      await deleteVoice(await speaker(params, request), params.voiceId);
      return {};
    },
  };
}
