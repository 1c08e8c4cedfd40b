// From speech to text, and back.
import * as z from 'zod';
import { refuseLargeAudio } from '../../../../protocol/audio-size.ts';
import { CairnError } from '../../../../protocol/errors.ts';
import { isToolTarget } from '../../../../protocol/media-routes.ts';
import type { Params } from '../../../../protocol/methods.ts';
import { decodeUpload, recordingTypeOf } from '../../workspace/media.ts';
import { joinClips, piecesOf, refuseUnjoinable } from './audio.ts';
import { cached } from './cache.ts';
import { MAX_RESULT_BYTES, tooLarge, type Clip, type Job } from './job.ts';
import { ask, form, hasStatus, json, openProvider, parseAnswer, unexpected, type Provider } from './provider.ts';
import { chosenVoice } from './routes.ts';
import { callTool, clipsOf } from './through-tool.ts';
import { firstVoice, USUAL_VOICE, voiceFields } from './voices.ts';

type Format = NonNullable<Params<'media/speak'>['format']>;

const TYPES: Record<Format, string> = {
  mp3: 'audio/mpeg',
  wav: 'audio/wav',
  opus: 'audio/ogg',
  aac: 'audio/aac',
  flac: 'audio/flac',
  pcm: 'audio/pcm',
};

export async function recordingOf({ name, data }: { name: string; data: string }): Promise<Clip> {
  refuseLargeAudio(name, Buffer.byteLength(data, 'base64'));
  const bytes = decodeUpload(name, data);
  if (bytes.length === 0) throw new CairnError('invalid_params', `${name} is empty. Record it again.`);
  const mediaType = recordingTypeOf(name, bytes);
  if (mediaType) return { mediaType, bytes };
  throw new CairnError('invalid_params', `${name} is not audio. Give WAV, MP3, M4A, AAC, FLAC, Ogg or WebM.`);
}

export async function transcribe(job: Job, audio: Clip, given?: string): Promise<string> {
  // The APIs take ISO 639-1, with no region.
  const language = given?.split(/[-_]/)[0]?.toLowerCase() || undefined;
  if (isToolTarget(job.route.target)) return (await callTool(job, { language }, ['audio', audio])).text.trim();
  const provider = await openProvider(job);
  const fields = { model: provider.model, ...job.route.options, ...(language && { language }) };
  const answer = await ask(provider, '/audio/transcriptions', await form(fields, { file: audio }));
  if (answer.mediaType === 'text/plain') return answer.bytes.toString().trim();
  return parseAnswer(provider, answer, z.object({ text: z.string() }), 'a transcript').text.trim();
}

export async function speak(
  job: Job,
  { text, voice = chosenVoice(job), format = 'mp3' }: Pick<Params<'media/speak'>, 'text' | 'voice' | 'format'>,
): Promise<Clip & { cached: boolean }> {
  const { route } = job;
  // No cache stands between a tool and the policy that may have come to refuse it.
  if (isToolTarget(route.target))
    return { ...clipsOf(job, await callTool(job, { text, voice, format }), 'audio')[0], cached: false };

  const provider = await openProvider(job);
  const say = (piece: string): Promise<Clip & { cached: boolean }> =>
    cached(job, [provider.server.url, provider.model, route.options, voice, format, piece], () =>
      synthesize(provider, piece, format, voice),
    );
  const [head = '', ...rest] = piecesOf(text);
  if (rest.length > 0) refuseUnjoinable(TYPES[format]);
  const first = await say(head);
  if (rest.length > 0) refuseUnjoinable(first.mediaType);
  // Before the rest is paid for. A short piece is mostly header, and says nothing.
  if (head.length > 1000 && (first.bytes.length / head.length) * text.length > MAX_RESULT_BYTES) throw tooLarge();
  const others: (typeof first)[] = [];
  let size = first.bytes.length;
  for (const piece of rest) {
    const clip = await say(piece);
    if ((size += clip.bytes.length) > MAX_RESULT_BYTES) throw tooLarge();
    others.push(clip);
  }
  return { ...joinClips([first, ...others]), cached: [first, ...others].every((it) => it.cached) };
}

async function synthesize(provider: Provider, input: string, format: Format, chosen?: string): Promise<Clip> {
  const { model, maker, job } = provider;
  const send = (voice: string): Promise<Clip> =>
    ask(
      provider,
      '/audio/speech',
      json({ model, ...job.route.options, input, ...voiceFields(provider, voice), response_format: format }),
    );
  const voice = chosen ?? (maker === 'mistral' ? await firstVoice(provider) : undefined);
  const answer = await send(voice ?? USUAL_VOICE).catch(async (error: unknown) => {
    // Not every server knows OpenAI's voices.
    const other = !voice && hasStatus(error, 400, 404, 422) && (await firstVoice(provider).catch(() => undefined));
    if (!other || other === USUAL_VOICE) throw error;
    return send(other);
  });
  // Some servers give an error as JSON, under whatever type.
  const isWrapped =
    answer.mediaType === 'application/json' || /^\s*\{\s*"/.test(answer.bytes.toString('latin1', 0, 20));
  const bytes = isWrapped
    ? Buffer.from(parseAnswer(provider, answer, z.object({ audio_data: z.string() }), 'audio').audio_data, 'base64')
    : answer.bytes;
  const found = recordingTypeOf('', bytes);
  if (bytes.length === 0 || (!found && answer.mediaType.startsWith('text/'))) throw unexpected(provider, 'audio');
  // Bare samples may start as anything does.
  return { bytes, mediaType: format === 'pcm' && found !== 'audio/wav' ? TYPES.pcm : (found ?? TYPES[format]) };
}
