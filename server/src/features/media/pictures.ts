// Images and videos from a provider's model.
import { setTimeout as delay } from 'node:timers/promises';
import * as z from 'zod';
import { CairnError, messageOf } from '../../../../protocol/errors.ts';
import { Failure } from '../../models/failure.ts';
import { proxySettings } from '../../models/proxy.ts';
import { get } from '../../tools/web/download.ts';
import { parseUrl } from '../../tools/web/url.ts';
import { hostAndPort, isListedHost } from '../../workspace/hosts.ts';
import { mediaTypeOf, recordingTypeOf } from '../../workspace/media.ts';
import type { Clip } from './job.ts';
import { ask, form, json, parseAnswer, readWhole, unexpected, type Provider } from './provider.ts';

const MAX_IMAGES = 10;
const MAX_REDIRECTS = 5;
const DOWNLOAD_MS = 120_000;
const MAX_LOST_POLLS = 20;
const FIRST_POLL_MS = 100;
const MAX_POLL_MS = 10_000;
const VIDEO_MINUTES = 30;

const Images = z.object({
  data: z.array(z.object({ b64_json: z.string().nullish(), url: z.string().nullish() })).min(1),
});
const Video = z.object({
  id: z.string(),
  status: z.string(),
  progress: z.number().nullish(),
  error: z.object({ message: z.string() }).nullish().catch(undefined),
});

export interface Wish {
  prompt?: string;
  size?: string;
  seconds?: number;
}

function given(fields: Record<string, unknown>): Record<string, unknown> {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined));
}

/** With no key: the URL may be anyone's. */
async function download({ server, job }: Provider, link: string): Promise<Buffer> {
  if (link.startsWith('data:')) return Buffer.from(link.slice(link.indexOf(',') + 1), 'base64');
  const base = new URL(server.url);
  const signal = AbortSignal.any([job.signal, AbortSignal.timeout(DOWNLOAD_MS)]);
  const route = {
    proxyEnv: proxySettings(job.environment),
    headers: { accept: 'image/*', 'accept-encoding': 'identity' },
    signal,
  };
  try {
    let url = parseUrl(link, base);
    for (let count = 0; count <= MAX_REDIRECTS; count++) {
      const mayBePrivate = hostAndPort(url) === hostAndPort(base) || isListedHost(job.config.web.allow, url);
      const response = await get(url, { ...route, mayBePrivate });
      const { statusCode: status = 0, headers } = response;
      if (status < 300) return (await readWhole(response)).bytes;
      response.destroy();
      if (status >= 400 || !headers.location) throw new Error(`${url.host} answered ${status}.`);
      url = parseUrl(headers.location, url);
    }
    throw new Error(`It redirects more than ${MAX_REDIRECTS} times.`);
  } catch (error) {
    job.signal.throwIfAborted();
    throw new CairnError('model_failed', `The image was made, but could not be downloaded. ${messageOf(error)}`);
  }
}

/** No `response_format` is sent, since GPT Image refuses one. So either form may come back. */
export async function makeImages(provider: Provider, { prompt, size }: Wish, image?: Clip): Promise<Clip[]> {
  const fields = { model: provider.model, ...provider.job.route.options, ...given({ prompt, size }) };
  const [path, body] = image ? ['/images/edits', await form(fields, { image })] : ['/images/generations', json(fields)];
  const { data } = parseAnswer(provider, await ask(provider, path, { ...body, isCostly: true }), Images, 'an image');
  const clips: Clip[] = [];
  for (const { b64_json: encoded, url } of data.slice(0, MAX_IMAGES)) {
    const bytes = !encoded && url ? await download(provider, url) : Buffer.from(encoded ?? '', 'base64');
    const mediaType = mediaTypeOf('', bytes);
    if (!mediaType?.startsWith('image/')) throw unexpected(provider, 'a PNG, JPEG, GIF or WebP image');
    clips.push({ mediaType, bytes });
  }
  return clips;
}

export async function makeVideo(
  provider: Provider,
  { prompt, size, seconds }: Wish,
  image: Clip | undefined,
  progress: (text: string) => void,
): Promise<Clip> {
  const { model, job, server } = provider;
  const fields = { model, ...job.route.options, ...given({ prompt, size, seconds }) };
  const started = await ask(provider, '/videos', {
    ...(await form(fields, { input_reference: image })),
    isCostly: true,
  });
  let video = parseAnswer(provider, started, Video, "a video's job");
  const path = `/videos/${encodeURIComponent(video.id)}`;
  const deadline = performance.now() + VIDEO_MINUTES * 60_000;
  /** The video is paid for, and the provider goes on with it whatever becomes of one request. */
  async function follow(where: string): ReturnType<typeof ask> {
    for (let tries = 1; ; tries++) {
      try {
        return await ask(provider, where);
      } catch (error) {
        if (!(error instanceof CairnError) || job.signal.aborted) throw error;
        if (error.code !== 'model_failed' || tries === MAX_LOST_POLLS || performance.now() > deadline)
          throw new CairnError(
            error.code,
            `${error.message} The provider has the video as ${video.id}. Do not make it again.`,
          );
      }
      await delay(Math.min(FIRST_POLL_MS * 2 ** tries, MAX_POLL_MS), undefined, { signal: job.signal });
    }
  }
  for (
    let wait = FIRST_POLL_MS;
    ['queued', 'in_progress'].includes(video.status);
    wait = Math.min(wait * 2, MAX_POLL_MS)
  ) {
    if (performance.now() > deadline)
      throw new CairnError(
        'model_failed',
        `The video ${video.id} took over ${VIDEO_MINUTES} minutes. Look for it at the provider.`,
      );
    progress(`${video.id}: ${video.status}, ${video.progress ?? 0}%\n`);
    await delay(wait, undefined, { signal: job.signal });
    video = parseAnswer(provider, await follow(path), Video, "a video's job");
  }
  if (video.status !== 'completed')
    throw server.report(new Failure('final', `The video was not made: ${video.error?.message ?? video.status}`));
  const { bytes } = await follow(`${path}/content`);
  const mediaType = recordingTypeOf('', bytes, 'video');
  if (!mediaType) throw unexpected(provider, 'an MP4 or WebM video');
  return { mediaType, bytes };
}
