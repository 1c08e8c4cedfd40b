// Which model or tool does each kind of work with sound and pictures.
import * as z from 'zod';
import { MEDIA_ROUTES } from '../../../protocol/media-route-names.ts';
import { whyNoTarget } from '../../../protocol/media-routes.ts';
import type { MediaRoute } from '../../../protocol/resources.ts';
import { Text } from './values.ts';

const Target = Text.max(500);
const Parameter = z.enum([
  'prompt',
  'text',
  'voice',
  'format',
  'audio',
  'language',
  'image',
  'size',
  'seconds',
  'scale',
]);

const RouteSettings = z.strictObject({
  target: Target.describe("provider/model, or an MCP or plugin tool's id."),
  options: z.record(z.string(), z.unknown()).optional().describe('Added to each request, such as `{ speed: 1.2 }`.'),
  parameters: z
    .partialRecord(Parameter, Text)
    .optional()
    .describe("A tool's names for Cairn's parameters, such as `{ prompt: description }`."),
  files: z.enum(['path', 'base64', 'data_url']).optional().describe('How a tool is given a file. `path` by default.'),
});
export type RouteSettings = z.infer<typeof RouteSettings>;

const Route = z.union([Target, RouteSettings], {
  error: 'must be a model or a tool, or have a target and any of options, parameters and files',
});

const routes = {
  transcription: Route.describe('From speech to text: dictation and audio attachments.'),
  speech: Route.describe('From text to speech.'),
  image: Route.describe('From a prompt to an image.'),
  image_edit: Route.describe('From an image and a prompt to an image.'),
  upscale: Route.describe('From an image to a larger one.'),
  video: Route.describe('From a prompt to a video.'),
  image_to_video: Route.describe('From an image and a prompt to a video.'),
  music: Route.describe('From a prompt to music.'),
  sound: Route.describe('From a prompt to a sound effect.'),
} satisfies Record<MediaRoute, unknown>;

export const MediaSettings = z
  .strictObject({ ...routes, voice: Text.max(200).describe('The voice of speech. `cairn voices` lists them.') })
  .partial()
  .superRefine((media, context) => {
    for (const name of MEDIA_ROUTES) {
      const route = media[name];
      const message = route && whyNoTarget(name, typeof route === 'string' ? route : route.target);
      if (message) context.addIssue({ code: 'custom', path: [name], message });
    }
  })
  .describe("For each kind of media, a provider's model or a tool.");
export type MediaSettings = z.infer<typeof MediaSettings>;
