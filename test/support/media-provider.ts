// A provider of audio, images and video on loopback. It refuses a request that is not of its maker's documented shape.
import { once } from 'node:events';
import { createServer } from 'node:http';
import * as z from 'zod';
import { afterTest } from './cleanup.ts';
import { openLab } from './lab.ts';

/** 2 by 1 pixels. */
export const PICTURE = Buffer.from(
  'iVBORw0KGgoAAAANSUhEUgAAAAIAAAABCAYAAAD0In+KAAAADklEQVR4nGP4z8DwHwQBEPgD/U6VwW8AAAAASUVORK5CYII=',
  'base64',
);
export const VIDEO = Buffer.from('\0\0\0\x14ftypisom\0\0\0\0isom', 'latin1');

/** At 1,000 samples a second, a byte each. Its sizes are those of a server that streams. */
export function wav(samples) {
  const head = '52494646ffffffff57415645666d74201000000001000100e8030000e80300000100080064617461ffffffff';
  return Buffer.concat([Buffer.from(head, 'hex'), Buffer.from(samples)]);
}

/** 24 ms. */
export const mp3Frame = (content) =>
  Buffer.concat([Buffer.from('fffb14c0', 'hex'), Buffer.from(content.padEnd(92).slice(0, 92))]);
export const mp3 = (text) =>
  Buffer.concat([Buffer.from('ID3\x04\0\0\0\0\0\x02ab'), mp3Frame(`${' '.repeat(17)}Info`), mp3Frame(text)]);

const text = z.string().min(1);
const file = (extensions) => z.instanceof(File).refine(({ name }) => new RegExp(`\\.(${extensions})$`).test(name));
const [audio, image] = [file('flac|mp3|mp4|m4a|ogg|wav|webm'), file('png|jpg|webp')];
const shape = (required, optional = {}) => z.strictObject({ ...z.object(optional).partial().shape, ...required });
const format = z.enum(['mp3', 'opus', 'aac', 'flac', 'wav', 'pcm']);
const size = z.string().regex(/^(\d+x\d+|auto)$/);

// From the types of the `openai` and `@mistralai/mistralai` packages, and from vLLM-Omni's page on its speech API.
const OPENAI = {
  'POST /audio/transcriptions form': shape(
    { file: audio, model: text },
    { language: z.string().length(2), prompt: text },
  ),
  'POST /audio/speech json': shape(
    { model: text, input: text.max(4096), voice: z.union([text, shape({ id: text })]) },
    { instructions: text, response_format: format, speed: z.number() },
  ),
  'POST /audio/voices form': shape({ name: text, consent: text, audio_sample: audio }),
  'POST /images/generations json': shape({ prompt: text }, { model: text, size, quality: text }),
  'POST /images/edits form': shape({ image, prompt: text }, { model: text, size }),
  'POST /videos form': shape(
    { prompt: text },
    { model: text, size, seconds: z.enum(['4', '8', '12']), input_reference: image },
  ),
};
const SHAPES = {
  openai: OPENAI,
  mistral: {
    'POST /audio/speech json': shape({ model: text, input: text, voice_id: text }, { response_format: format }),
    'POST /audio/voices json': shape(
      { name: text, sample_audio: z.base64() },
      { sample_filename: text, languages: z.array(text), description: text },
    ),
    'PATCH /audio/voices/mine json': shape({ name: text }),
  },
  omni: {
    'POST /audio/speech json': shape(
      { input: text },
      { model: text, voice: text, response_format: format, instructions: text, task_type: z.literal('VoiceDesign') },
    ),
    'POST /audio/voices form': shape({ name: text, consent: text, audio_sample: audio }, { speaker_description: text }),
  },
};

const USUAL = {
  'GET /models': () => ({ data: [{ id: 'chat' }, { id: 'tts-1' }, { id: 'whisper-1' }] }),
  'POST /audio/transcriptions': async (fields) => ({
    text: ` ${(await fields.file.text()).split('data').at(-1).slice(4)} `,
  }),
  'POST /audio/speech': ({ input, response_format: wanted }) => (wanted === 'wav' ? wav(input) : mp3(input)),
  'POST /images/generations': () => ({ data: [{ b64_json: PICTURE.toString('base64') }] }),
  'POST /images/edits': () => ({ data: [{ b64_json: PICTURE.toString('base64') }] }),
};

/** `answers` are by method and path. One gives bytes, JSON, or `{ refuse, headers }`. Audio's samples are its words. */
export async function startMediaProvider(answers = {}, maker = 'openai') {
  const requests = [];
  async function answer(request) {
    const route = `${request.method} ${request.url.replace(/^\/v1/, '')}`;
    const body = new Response(Buffer.concat(await request.toArray()), { headers: request.headers });
    const kind = request.headers['content-type']?.startsWith('multipart/') ? 'form' : 'json';
    let fields;
    if (request.method.startsWith('P')) {
      fields = kind === 'form' ? Object.fromEntries(await body.formData()) : await body.json();
      SHAPES[maker][`${route} ${kind}`].parse(fields);
    }
    requests.push({ route, fields, key: request.headers.authorization });
    return ({ ...USUAL, ...answers }[route] ?? (() => ({ refuse: 404 })))(fields);
  }
  async function respond(request, response) {
    const given = await answer(request).catch((error) => ({ refuse: 418, error: { message: error.message } }));
    const isBytes = Buffer.isBuffer(given);
    const type = isBytes ? 'application/octet-stream' : 'application/json';
    response.writeHead(given.refuse ?? 200, { 'content-type': type, ...given.headers });
    response.end(isBytes ? given : JSON.stringify(given));
  }
  const server = createServer((request, response) => void respond(request, response));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  afterTest(() => server.close().closeAllConnections());
  const origin = `http://127.0.0.1:${server.address().port}`;
  return { origin, url: `${origin}/v1`, requests, answers };
}

/** A lab with that provider as `studio`, whose key is in the variables of `lab.client`. `set` rewrites its config. */
export async function openMediaLab({
  media,
  answers,
  maker,
  name = 'studio',
  type = 'openai-compatible',
  config,
  ...options
} = {}) {
  const lab = await openLab(options);
  const provider = await startMediaProvider(answers, maker);
  lab.variables.STUDIO_KEY = 'studio-secret';
  const providers = {
    local: { type: 'openai-compatible', base_url: lab.model.url },
    [name]: { type, base_url: provider.url, api_key_env: 'STUDIO_KEY' },
  };
  const set = (routes, more = config) => lab.configure({ providers, media: routes, ...more });
  set(media);
  return Object.assign(lab, { provider, set, client: lab.connect() });
}
