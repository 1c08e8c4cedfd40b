// A tool for the model for each route that is set.
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod';
import { CairnError } from '../../../../protocol/errors.ts';
import { extensionOf } from '../../../../protocol/media-files.ts';
import { isToolTarget } from '../../../../protocol/media-routes.ts';
import { MAX_SPOKEN_CHARACTERS } from '../../../../protocol/methods/media.ts';
import type { MediaRoute } from '../../../../protocol/resources.ts';
import { disabledBy } from '../../agent/rules.ts';
import type { Action, Execution, Tool, ToolContext, ToolOutput } from '../../agent/tool.ts';
import { fingerprint } from '../../text/fingerprint.ts';
import { WorkspaceError } from '../../workspace/workspace.ts';
import { MADE_WITH } from './files.ts';
import { findImage } from './input-image.ts';
import type { Clip, Job, Surroundings } from './job.ts';
import { makeImages, makeVideo } from './pictures.ts';
import { openProvider } from './provider.ts';
import { TOOL_IDS, type Route, type ToolRoute } from './routes.ts';
import { speak } from './speech.ts';
import { callTool, clipsOf } from './through-tool.ts';

const words = (most: number): z.ZodString => z.string().trim().min(1).max(most);
const Fields = z.strictObject({
  prompt: words(32_000),
  text: words(MAX_SPOKEN_CHARACTERS),
  image: words(4096).describe("A path, or an attachment's name"),
  size: z.string().max(20).optional().describe('Such as 1024x1024'),
  seconds: z.number().positive().max(3600).optional(),
  scale: z.number().min(1).max(16).optional(),
  voice: words(200).optional(),
});
/** `cleared` is the path that policy let the call read. Only a redirect can bring it, since the tools' schemas lack it. */
const Input = Fields.partial().extend({ cleared: z.string().optional() });
type Input = Omit<z.infer<typeof Input>, 'cleared'>;

const KINDS: Record<ToolRoute, { gives: 'image' | 'video' | 'audio'; description: string; input: Tool['input'] }> = {
  speech: {
    gives: 'audio',
    description: 'Make a recording of a text, spoken.',
    input: Fields.pick({ text: true, voice: true }),
  },
  image: { gives: 'image', description: 'Make an image.', input: Fields.pick({ prompt: true, size: true }) },
  image_edit: {
    gives: 'image',
    description: 'Make a changed copy of an image.',
    input: Fields.pick({ image: true, prompt: true, size: true }),
  },
  upscale: {
    gives: 'image',
    description: 'Make a larger copy of an image.',
    input: Fields.pick({ image: true, scale: true }),
  },
  video: {
    gives: 'video',
    description: 'Make a video.',
    input: Fields.pick({ prompt: true, seconds: true, size: true }),
  },
  image_to_video: {
    gives: 'video',
    description: 'Make a video that starts from an image.',
    input: Fields.pick({ image: true, prompt: true, seconds: true, size: true }),
  },
  music: { gives: 'audio', description: 'Make music.', input: Fields.pick({ prompt: true, seconds: true }) },
  sound: { gives: 'audio', description: 'Make a sound effect.', input: Fields.pick({ prompt: true, seconds: true }) },
};

async function make(
  job: Job,
  name: ToolRoute,
  input: Input,
  image: Clip | undefined,
  execution: Execution,
): Promise<Clip[]> {
  const { gives } = KINDS[name];
  if (name === 'speech') return [await speak(job, { text: input.text ?? '', voice: input.voice })];
  if (isToolTarget(job.route.target)) return clipsOf(job, await callTool(job, input, image && ['image', image]), gives);
  const provider = await openProvider(job);
  if (gives === 'image') return makeImages(provider, input, image);
  return [await makeVideo(provider, input, image, (text) => execution.progress(text))];
}

/** The copies are for a command to put in the workspace. The call has been paid for, so it does not fail for them. */
async function outputOf(clips: Clip[], name: MediaRoute, target: string, folder: string): Promise<ToolOutput> {
  const files = clips.map(({ mediaType, bytes }) => ({
    name: `${name.replaceAll('_', '-')}-${fingerprint(bytes).slice(0, 8)}.${extensionOf(mediaType)}`,
    mediaType,
    bytes,
  }));
  const lines = await Promise.all(
    files.map((file) =>
      mkdir(folder, { recursive: true, mode: 0o700 })
        .then(() => writeFile(join(folder, file.name), file.bytes))
        .then(
          () => join(folder, file.name),
          () => file.name,
        ),
    ),
  );
  const note = 'The user has been shown it. It is not in the workspace: copy it there if they want that.';
  return { text: [`${MADE_WITH}${target}:`, ...lines, note].join('\n'), files };
}

export function toolOf(surroundings: Surroundings, name: ToolRoute, route: Route): Tool {
  const { ledger } = surroundings.parts;
  const { target } = route;

  function jobOf({ config, environment, root, sessionId }: ToolContext, { runId, signal, byUser }: Execution): Job {
    const { parentId, settings } = ledger.runs.get(runId);
    const lead = ledger.runs.get(parentId ?? runId);
    const { guest, approveAll, toolsOf = parentId ? lead.sessionId : sessionId } = lead.settings;
    const isApproved = byUser || approveAll === true;
    const choices = { config, environment, pins: settings.pins.media };
    return {
      ...surroundings,
      ...choices,
      route,
      root,
      sessionId: toolsOf,
      isApproved,
      guest: isApproved ? undefined : guest,
      signal,
    };
  }

  function prepare(given: Record<string, unknown>, context: ToolContext): Action {
    const { cleared, ...input } = Input.parse(given);
    // The tool's own run lacks this one's switches, such as a subagent's.
    const switches = isToolTarget(target) && surroundings.runner.active(context.sessionId)?.switches();
    const rule = switches && disabledBy({ id: target, kind: 'call' }, switches);
    if (rule) throw new WorkspaceError(`media.${name} is ${target}, which is disabled (${rule}). Tell the user.`);
    const image = input.image === undefined ? undefined : findImage(ledger, input.image, context);
    const place = image?.guarded;
    if (place && place.path !== cleared)
      return { kind: 'read', place, run: async () => ({ text: '', next: { ...input, cleared: place.path } }) };
    image?.check();
    return {
      kind: 'call',
      input: { ...input, with: target },
      async run(execution) {
        try {
          const clips = await make(jobOf(context, execution), name, input, image?.read(), execution);
          return await outputOf(clips, name, target, context.outputFolder);
        } catch (error) {
          if (error instanceof CairnError && !execution.signal.aborted) return { failed: true, text: error.message };
          throw error;
        }
      },
    };
  }

  const { description, input } = KINDS[name];
  return { id: TOOL_IDS[name], description, input, kind: 'call', prepare };
}
