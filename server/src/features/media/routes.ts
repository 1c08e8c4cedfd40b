// What each route is set to: by the session, else by the environment, else in config.
import { CairnError } from '../../../../protocol/errors.ts';
import { whyNoTarget } from '../../../../protocol/media-routes.ts';
import type { Environment } from '../../../../protocol/methods/host.ts';
import type { RouteState } from '../../../../protocol/methods/media.ts';
import type { MediaRoute, Pins } from '../../../../protocol/resources.ts';
import type { RouteSettings } from '../../config/media.ts';
import type { Config } from '../../config/schema.ts';
import { variable } from '../../models/providers.ts';

export interface Choices {
  config: Config;
  environment: Environment;
  pins: Pins['media'];
}

export interface Route extends RouteSettings {
  name: MediaRoute;
  origin: NonNullable<RouteState['origin']>;
}

export type ToolRoute = Exclude<MediaRoute, 'transcription'>;

export const TOOL_IDS: Record<ToolRoute, string> = {
  speech: 'local:media/generate_speech',
  image: 'local:media/generate_image',
  image_edit: 'local:media/edit_image',
  upscale: 'local:media/upscale_image',
  video: 'local:media/generate_video',
  image_to_video: 'local:media/animate_image',
  music: 'local:media/generate_music',
  sound: 'local:media/generate_sound',
};

const EXAMPLES: Record<MediaRoute, string> = {
  transcription: 'openai/whisper-1',
  speech: 'openai/gpt-4o-mini-tts',
  image: 'openai/gpt-image-1',
  image_edit: 'openai/gpt-image-1',
  upscale: 'mcp:SERVER/TOOL',
  video: 'PROVIDER/MODEL',
  image_to_video: 'PROVIDER/MODEL',
  music: 'mcp:SERVER/TOOL',
  sound: 'mcp:SERVER/TOOL',
};

const variableOf = (name: string): string => `CAIRN_MEDIA_${name.toUpperCase()}`;

export function adviceOn(name: MediaRoute): string {
  return `Set media.${name} in config.yaml, as with "cairn media set ${name} ${EXAMPLES[name]}", or set ${variableOf(name)}.`;
}

export function findRoute(name: MediaRoute, { config, environment, pins }: Choices): Route | undefined {
  const written = config.media?.[name];
  const configured = typeof written === 'string' ? { target: written } : written;
  const target = pins?.[name] ?? variable(environment, variableOf(name));
  if (target === undefined) return configured && { ...configured, name, origin: 'config' };
  // Options and names that were written for one target mean nothing to another.
  return {
    ...(configured?.target === target && configured),
    target,
    name,
    origin: pins?.[name] ? 'session' : 'environment',
  };
}

/** Config's own are checked as it is read. */
export function checkRoute(route: Route): Route {
  const { name, target, origin } = route;
  const problem = whyNoTarget(name, target);
  if (!problem) return route;
  const source = origin === 'session' ? `The session's pin media.${name}` : variableOf(name);
  throw new CairnError('config_invalid', `${source} ${problem}.`);
}

export function requireRoute(name: MediaRoute, choices: Choices): Route {
  const route = findRoute(name, choices);
  if (!route) throw new CairnError('route_not_set', `No model or tool is set for ${name}. ${adviceOn(name)}`);
  return checkRoute(route);
}

export function chosenVoice({ config, environment, pins }: Choices): string | undefined {
  return pins?.voice ?? variable(environment, variableOf('voice')) ?? config.media?.voice;
}
