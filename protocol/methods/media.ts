import * as z from 'zod';
import { Attachment, Id, MediaRoute, Time } from '../resources.ts';
import { Empty, once, WorkspaceUri, type Method } from './define.ts';

export { MAX_AUDIO_BYTES } from '../audio-size.ts';
export const MAX_SPOKEN_CHARACTERS = 100_000;

/** Whose routes count: a session's, else a folder's, else the user's. */
const whose = { sessionId: Id.optional(), workspace: WorkspaceUri.optional() };
const Language = z.string().max(35).describe('Such as en or pt-BR');
const Recording = z.object({ name: z.string().min(1).max(255), data: z.string().describe('In base64, up to 25 MB') });

export const RouteState = z.object({
  route: MediaRoute,
  target: z.string().optional().describe("provider/model, or a tool's id. Absent when the route is not set."),
  origin: z.enum(['session', 'environment', 'config']).optional(),
  advice: z.string().optional().describe('Of one that is not set: what to set'),
});
export type RouteState = z.infer<typeof RouteState>;

export const Voice = z.object({
  id: z.string(),
  name: z.string(),
  languages: z.array(z.string()).describe('Empty when it speaks many, or the provider does not say'),
  description: z.string().optional(),
  custom: z.boolean().describe('The user made it'),
});
export type Voice = z.infer<typeof Voice>;

export const MediaFile = Attachment.extend({
  sessionId: Id,
  runId: Id,
  itemId: Id.describe('The call that made it'),
  time: Time,
  tool: z.string().describe('As the model calls it'),
  prompt: z.string().optional(),
  target: z.string().optional().describe('The model or tool that made it'),
  width: z.number().optional(),
  height: z.number().optional(),
  seconds: z.number().optional(),
});
export type MediaFile = z.infer<typeof MediaFile>;

export const mediaMethods = {
  'media/routes': {
    summary: 'Lists every route, and what it is set to. It reaches no server.',
    scope: 'read',
    params: z.object(whose),
    result: z.object({ items: z.array(RouteState), voice: z.string().optional().describe('The one that is chosen') }),
  },
  'media/targets': {
    summary: "Lists what a route can be set to: the providers' models, the likeliest first, and MCP and plugin tools.",
    scope: 'run',
    params: z.object({ ...whose, route: MediaRoute }),
    result: z.object({
      items: z.array(z.object({ target: z.string(), kind: z.enum(['model', 'tool']), likely: z.boolean() })),
      problems: z.array(z.string()).describe('Of the providers that could not be asked'),
    }),
  },
  'media/transcribe': {
    summary: 'Gives the words of a recording. With no route for that, the error is `route_not_set`.',
    scope: 'run',
    params: Recording.extend({ ...once, ...whose, language: Language.optional() }),
    result: z.object({ text: z.string() }),
  },
  'media/speak': {
    summary: "Gives a text as the provider's audio, from the cache when it was spoken lately.",
    scope: 'run',
    params: z.object({
      ...once,
      ...whose,
      text: z.string().max(MAX_SPOKEN_CHARACTERS).regex(/\S/, 'must not be blank'),
      voice: z.string().max(200).optional().describe('By default, the one that is chosen'),
      format: z.enum(['mp3', 'wav', 'opus', 'aac', 'flac', 'pcm']).optional().describe('By default, mp3'),
    }),
    result: z.object({ data: z.string().describe('In base64'), mediaType: z.string(), cached: z.boolean() }),
  },
  'media/files': {
    summary:
      "Lists the pictures, sounds and videos that a session's tools made, the oldest first. `attachment/read` gives one.",
    scope: 'read',
    params: z.object({
      sessionId: Id,
      runId: Id.optional().describe("Only this run's"),
      attachmentId: Id.optional().describe('Only this file'),
    }),
    result: z.object({ items: z.array(MediaFile) }),
  },
  'media/save': {
    summary: 'Saves one of those in the workspace. It replaces no file.',
    scope: 'approve',
    params: z.object({
      ...once,
      sessionId: Id,
      attachmentId: Id,
      path: z.string().min(1).max(4096).optional().describe('Inside the workspace. By default, its own name.'),
    }),
    result: z.object({ path: z.string(), uri: z.string() }),
  },
  'voice/list': {
    summary: "Lists the voices of the speech route's provider, and what that lets one do with them.",
    scope: 'run',
    params: z.object({ ...whose, language: Language.optional().describe('Only those that may speak it') }),
    result: z.object({
      items: z.array(Voice),
      offers: z.array(z.enum(['recording', 'description', 'rename', 'delete'])),
    }),
  },
  'voice/create': {
    summary:
      'Makes a voice from a recording or from a description. Where that is not offered, the error is `not_offered`.',
    scope: 'admin',
    params: z.object({
      ...once,
      ...whose,
      name: z.string().min(1).max(100),
      recording: Recording.optional(),
      description: z.string().max(2000).optional(),
      language: Language.optional(),
      consent: z
        .string()
        .max(200)
        .optional()
        .describe("The id of the speaker's consent, for a provider that wants one"),
    }),
    result: Voice,
  },
  'voice/rename': {
    summary: 'Renames a voice that the user made.',
    scope: 'admin',
    params: z.object({ ...whose, voiceId: Id, name: z.string().min(1).max(100) }),
    result: Voice,
  },
  'voice/delete': {
    summary: 'Deletes a voice that the user made, at its provider.',
    scope: 'admin',
    params: z.object({ ...whose, voiceId: Id }),
    result: Empty,
  },
} satisfies Record<string, Method>;
