import * as z from 'zod';
import { MAX_MESSAGE_BYTES } from '../../../../../protocol/message-size.ts';
import { methods } from '../../../../../protocol/methods.ts';
import { MAX_AUDIO_BYTES } from '../../../../../protocol/methods/media.ts';
import { parse } from '../body.ts';
import { playable } from '../download.ts';
import { HttpError } from '../errors.ts';
import { methodRoute } from '../method-route.ts';
import type { Route } from '../route.ts';

const FILES = '/v1/sessions/:sessionId/media';

export const mediaRoutes: Route[] = [
  methodRoute('GET', '/v1/media/routes', 'media/routes'),
  methodRoute('GET', '/v1/media/routes/:route/targets', 'media/targets'),
  methodRoute('POST', '/v1/media/transcribe', 'media/transcribe', {
    maxBytes: MAX_AUDIO_BYTES,
    omit: ['name', 'data'],
    body: z.string().describe("The recording's bytes"),
    async handle(params, { context, client, signal }) {
      const data = Buffer.from(await context.req.arrayBuffer()).toString('base64');
      return Response.json(await client.request('media/transcribe', { ...params, name: 'The body', data }, signal));
    },
  }),
  methodRoute('POST', '/v1/media/speak', 'media/speak', {
    produces: 'audio/*',
    respond: ({ data, mediaType }) => playable('speech', Buffer.from(data, 'base64'), mediaType),
  }),
  methodRoute('GET', FILES, 'media/files', { omit: ['attachmentId'] }),
  methodRoute('GET', `${FILES}/:attachmentId`, 'media/files', {
    summary: "Gives one of a session's pictures, sounds or videos, with its media type. It takes `Range`.",
    omit: ['runId'],
    produces: '*/*',
    async handle(params, { context, client, signal }) {
      const { items } = await client.call(
        'media/files',
        parse('the path', methods['media/files'].params, params),
        signal,
      );
      const file = items.at(-1);
      if (!file) throw new HttpError('not_found', `The session made no such file. ${FILES} lists them.`);
      const { data } = await client.call('attachment/read', { attachmentId: file.id }, signal);
      return playable(file.name, Buffer.from(data, 'base64'), file.mediaType, context.req.header('range'));
    },
  }),
  methodRoute('POST', `${FILES}/:attachmentId/save`, 'media/save', { status: 201 }),
  methodRoute('GET', '/v1/voices', 'voice/list'),
  methodRoute('POST', '/v1/voices', 'voice/create', { status: 201, maxBytes: MAX_MESSAGE_BYTES }),
  methodRoute('PATCH', '/v1/voices/:voiceId', 'voice/rename'),
  methodRoute('DELETE', '/v1/voices/:voiceId', 'voice/delete'),
];
