// The voices of the speech route's provider. No API for them is common, so each has only what its maker documents.
import * as z from 'zod';
import { CairnError } from '../../../../protocol/errors.ts';
import { extensionOf } from '../../../../protocol/media-files.ts';
import type { Params, Result } from '../../../../protocol/methods.ts';
import type { Voice } from '../../../../protocol/methods/media.ts';
import { newId } from '../../ledger/ids.ts';
import { suggest } from '../../text/nearest.ts';
import { forgetSpeech } from './cache.ts';
import type { Clip } from './job.ts';
import { ownVoices, setOwnVoice } from './own-voices.ts';
import { ask, form, hasStatus, json, parseAnswer, type Provider } from './provider.ts';

type Catalogue = Result<'voice/list'>;

export const USUAL_VOICE = 'alloy';
const VOICES = '/audio/voices';
const TTS_1_VOICES = [USUAL_VOICE, 'ash', 'coral', 'echo', 'fable', 'nova', 'onyx', 'sage', 'shimmer'];
const LATER_VOICES = ['ballad', 'cedar', 'marin', 'verse'];
const PAGE = 100;
const MAX_VOICES = 2000;
/** The first letter of a Kokoro voice, such as af_heart. */
const KOKORO: Record<string, string> = {
  a: 'en-US',
  b: 'en-GB',
  e: 'es',
  f: 'fr',
  h: 'hi',
  i: 'it',
  j: 'ja',
  p: 'pt-BR',
  z: 'zh',
};

const Words = z.string().optional().catch(undefined);
const Listed = z
  .preprocess(
    (it) => (typeof it === 'string' ? { id: it } : it),
    z.object({
      id: Words,
      voice_id: Words,
      name: Words,
      language: Words,
      languages: z.array(z.string()).optional().catch(undefined),
      description: Words,
      speaker_description: Words, // vLLM-Omni
      user_id: Words, // Mistral
    }),
  )
  .transform((it): Voice => {
    const id = it.id ?? it.voice_id ?? it.name ?? '';
    const said = it.languages ?? [it.language ?? KOKORO[/^([a-z])[fm]_/.exec(id)?.[1] ?? ''] ?? ''];
    const languages = said.filter((tag) => /^[a-z]{2,3}([-_]\w+)*$/i.test(tag)).map((tag) => tag.replaceAll('_', '-'));
    return {
      id,
      name: it.name ?? id,
      languages,
      description: it.description ?? it.speaker_description,
      custom: Boolean(it.user_id),
    };
  })
  .refine(({ id }) => id !== '');
const List = z.array(Listed);
const Listing = z.union([
  z.object({ voices: List, uploaded_voices: List.optional() }),
  z
    .union([List, z.object({ data: List }).transform(({ data }) => data)])
    .transform((voices) => ({ voices, uploaded_voices: undefined })),
]);

const plain = (id: string): Voice => ({ id, name: id, languages: [], custom: false });
const pathOf = (id: string): string => `${VOICES}/${encodeURIComponent(id)}`;

async function mistralVoices(provider: Provider): Promise<Voice[]> {
  const voices: Voice[] = [];
  for (;;) {
    const answer = await ask(provider, `${VOICES}?limit=${PAGE}&offset=${voices.length}`);
    const { items, total } = parseAnswer(
      provider,
      answer,
      z.object({ items: List, total: z.number() }),
      'a list of voices',
    );
    if (voices.push(...items) >= Math.min(total, MAX_VOICES) || items.length === 0) return voices;
  }
}

async function catalogueOf(provider: Provider): Promise<Catalogue> {
  const { maker, model } = provider;
  if (maker === 'mistral') return { items: await mistralVoices(provider), offers: ['recording', 'rename', 'delete'] };
  if (maker === 'openai') {
    if (model.startsWith('tts-1')) return { items: TTS_1_VOICES.map(plain), offers: [] };
    const items = [...[...TTS_1_VOICES, ...LATER_VOICES].toSorted().map(plain), ...ownVoices(provider)];
    return { items, offers: ['recording', 'description', 'rename', 'delete'] };
  }
  const answer = await ask(provider, VOICES).catch((error: unknown) => {
    if (!hasStatus(error, 404, 405)) throw error;
  });
  // A server with no list of its own follows OpenAI's.
  if (!answer) return { items: TTS_1_VOICES.map(plain), offers: [] };
  const { voices, uploaded_voices: uploaded } = parseAnswer(provider, answer, Listing, 'a list of voices');
  // Only vLLM-Omni has the second list.
  if (!uploaded) return { items: voices, offers: [] };
  const given = voices.filter(({ id }) => !uploaded.some((it) => it.id.toLowerCase() === id.toLowerCase()));
  const items = [...given, ...uploaded.map((it) => ({ ...it, custom: true })), ...ownVoices(provider)];
  return { items, offers: /VoiceDesign/i.test(model) ? ['description', 'rename', 'delete'] : ['recording', 'delete'] };
}

/** `en` takes in `en-GB`, and the other way round. */
function maySpeak({ languages }: Voice, language: string): boolean {
  const wanted = `${language.toLowerCase().replaceAll('_', '-')}-`;
  const tags = languages.map((tag) => `${tag.toLowerCase()}-`);
  return tags.length === 0 || tags.some((tag) => tag.startsWith(wanted) || wanted.startsWith(tag));
}

export async function listVoices(provider: Provider, language?: string): Promise<Catalogue> {
  const { items, offers } = await catalogueOf(provider);
  return { items: language ? items.filter((voice) => maySpeak(voice, language)) : items, offers };
}

export async function firstVoice(provider: Provider): Promise<string | undefined> {
  return (await catalogueOf(provider)).items[0]?.id;
}

/** How a request for speech names the voice. */
export function voiceFields(provider: Provider, id: string): object {
  const { maker } = provider;
  const instructions = ownVoices(provider).find((it) => it.id === id)?.description;
  if (instructions) return maker ? { voice: USUAL_VOICE, instructions } : { task_type: 'VoiceDesign', instructions };
  if (maker === 'mistral') return { voice_id: id };
  return { voice: maker === 'openai' && id.startsWith('voice_') ? { id } : id };
}

function notOffered({ job }: Provider, what: string): CairnError {
  return new CairnError(
    'not_offered',
    `${job.route.target} has no way to ${what}. docs/media.md lists the providers that have.`,
  );
}

export async function createVoice(
  provider: Provider,
  { name, description, language, consent }: Params<'voice/create'>,
  sample: Clip | undefined,
): Promise<Voice> {
  if (!sample && !description?.trim()) throw new CairnError('invalid_params', 'Give a recording or a description.');
  const { items, offers } = await catalogueOf(provider);
  const source = sample ? 'recording' : 'description';
  if (!offers.includes(source)) throw notOffered(provider, `make a voice from a ${source}`);
  // vLLM-Omni would replace it.
  if (items.some((it) => it.name.toLowerCase() === name.toLowerCase()))
    throw new CairnError('invalid_params', `There is already a voice "${name}". Choose another name.`);
  const languages = language ? [language] : [];
  const keep = (voice: Voice): Voice => (setOwnVoice(provider, voice.id, voice), voice);
  if (!sample) return keep({ id: newId('v'), name, languages, description, custom: true });

  if (provider.maker === 'mistral') {
    const file = {
      sample_audio: sample.bytes.toString('base64'),
      sample_filename: `sample.${extensionOf(sample.mediaType)}`,
    };
    const answer = await ask(provider, VOICES, { ...json({ name, languages, description, ...file }), isCostly: true });
    return { ...parseAnswer(provider, answer, Listed, 'a voice'), custom: true };
  }
  if (!consent)
    throw new CairnError(
      'invalid_params',
      `${provider.name} wants the id of the speaker's consent. Give it as consent (--consent).`,
    );
  const fields = { name, consent, speaker_description: provider.maker ? undefined : description };
  const answer = await ask(provider, VOICES, { ...(await form(fields, { audio_sample: sample })), isCostly: true });
  if (provider.maker) return keep({ ...parseAnswer(provider, answer, Listed, 'a voice'), languages, custom: true });
  await forgetSpeech(provider.job.parts.home);
  return { ...parseAnswer(provider, answer, z.object({ voice: Listed }), 'a voice').voice, custom: true };
}

async function customVoice(provider: Provider, wanted: string, verb: 'rename' | 'delete'): Promise<Voice> {
  const { items, offers } = await catalogueOf(provider);
  if (!offers.includes(verb)) throw notOffered(provider, `${verb} a voice`);
  const voice = items.find(({ id }) => id === wanted);
  if (!voice)
    throw new CairnError(
      'not_found',
      `There is no voice "${wanted}". ${suggest(
        wanted,
        items.map(({ id }) => id),
      )}`,
    );
  if (!voice.custom)
    throw new CairnError(
      'invalid_params',
      `"${wanted}" is the provider's own. You can ${verb} only a voice that you made.`,
    );
  return voice;
}

export async function renameVoice(provider: Provider, id: string, name: string): Promise<Voice> {
  const voice = { ...(await customVoice(provider, id, 'rename')), name };
  if (provider.maker === 'mistral') await ask(provider, pathOf(id), { ...json({ name }), method: 'PATCH' });
  else if (ownVoices(provider).some((it) => it.id === id)) setOwnVoice(provider, id, voice);
  else throw notOffered(provider, 'rename a recorded voice');
  return voice;
}

export async function deleteVoice(provider: Provider, id: string): Promise<void> {
  await customVoice(provider, id, 'delete');
  const own = ownVoices(provider).find((it) => it.id === id);
  if (!own?.description) {
    await ask(provider, pathOf(id), { method: 'DELETE' }).catch((error: unknown) => {
      // It was deleted at the provider, and only our record is left.
      if (!own || !hasStatus(error, 404)) throw error;
    });
  }
  if (own) setOwnVoice(provider, id);
  await forgetSpeech(provider.job.parts.home);
}
