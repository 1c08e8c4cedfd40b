// What a route can be set to.
import { messageOf } from '../../../../protocol/errors.ts';
import { TOOLS_ONLY } from '../../../../protocol/media-routes.ts';
import type { Result } from '../../../../protocol/methods.ts';
import type { MediaRoute } from '../../../../protocol/resources.ts';
import { allModelsOf } from '../../models/offered.ts';
import { findProvider, providerNames } from '../../models/providers.ts';
import { openServer } from '../../models/server.ts';
import type { Choices } from './routes.ts';

const LIKELY: Record<MediaRoute, RegExp> = {
  transcription: /whisper|transcri|voxtral(?!.*tts)|parakeet|stt|asr\b|speech.to.text/i,
  speech: /tts|kokoro|piper|orpheus|speak|speech(?!.to.text)/i,
  image: /image|dall-e|flux|diffusion|sdxl|draw|picture/i,
  image_edit: /gpt-image|edit|kontext|inpaint|dall-e-2/i,
  upscale: /upscal|esrgan|enlarge/i,
  video: /video|sora|veo|\bwan|t2v/i,
  image_to_video: /video|sora|veo|\bwan|i2v|animate/i,
  music: /music|song|compose|lyria/i,
  sound: /sound|sfx|effect/i,
};

export async function listTargets(
  route: MediaRoute,
  { config, environment }: Choices,
  home: string,
  toolIds: string[],
): Promise<Result<'media/targets'>> {
  const problems: string[] = [];
  async function modelsOf(name: string): Promise<string[]> {
    const provider = findProvider(config, environment, `${name}/`);
    if (provider.type !== 'openai' && provider.type !== 'openai-compatible') return [];
    const listed = await openServer(name, provider, environment, home)
      .then(allModelsOf)
      .catch((error: unknown) => (problems.push(messageOf(error)), []));
    return [...new Set([...Object.keys(provider.models ?? {}), ...listed])].map((id) => `${name}/${id}`);
  }
  const models = TOOLS_ONLY.includes(route) ? [] : await Promise.all(providerNames(config, environment).map(modelsOf));
  const items = [
    ...models.flat().map((target) => ({ target, kind: 'model' as const })),
    ...toolIds.map((target) => ({ target, kind: 'tool' as const })),
  ].map((it) => ({ ...it, likely: LIKELY[route].test(it.target.slice(it.target.indexOf('/') + 1)) }));
  return { items: items.toSorted((a, b) => Number(b.likely) - Number(a.likely)), problems };
}
