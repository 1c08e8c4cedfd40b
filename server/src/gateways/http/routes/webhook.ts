// An automation's webhook. Its own secret lets a sender in, and no token of Cairn's does.
import { createHash } from 'node:crypto';
import * as z from 'zod';
import { hasCode, messageOf } from '../../../../../protocol/errors.ts';
import { automationMethods, MAX_WEBHOOK_BYTES } from '../../../../../protocol/methods/automations.ts';
import { secretOf } from '../access.ts';
import { HttpError } from '../errors.ts';
import type { Route } from '../route.ts';

/** In each list, the first that a request has counts. */
const SIGNATURES = ['x-hub-signature-256', 'x-hub-signature'];
const DELIVERY_IDS = [
  'idempotency-key',
  'x-github-delivery',
  'x-gitea-delivery',
  'x-gitlab-event-uuid',
  'x-request-uuid',
  'webhook-id',
  'x-delivery-id',
];
const EVENT_NAMES = ['x-github-event', 'x-gitea-event', 'x-gitlab-event', 'x-event-key', 'x-event-name'];
/** The method takes no more of a header. A secret that is cut to this is still a wrong one. */
const MAX_CHARACTERS = 200;

export const webhookRoute: Route = {
  method: 'POST',
  path: '/v1/automations/:automationId/webhook',
  access: 'public',
  summary:
    "Takes an event, and answers once it is stored. Send the webhook's own secret as the bearer token or as " +
    '`X-Gitlab-Token`, or sign the body with it in `X-Hub-Signature-256`.',
  maxBytes: MAX_WEBHOOK_BYTES,
  body: z.unknown().describe('Of any content type'),
  result: automationMethods['automation/deliver'].result,
  status: 202,
  async handle({ context, client, signal }) {
    const { req } = context;
    const first = (names: string[]): string | undefined => names.map((name) => req.header(name)).find(Boolean);
    const id = first(DELIVERY_IDS);
    const delivery = {
      automationId: req.param('automationId') ?? '',
      body: Buffer.from(await req.arrayBuffer()).toString('base64'),
      secret: (req.header('x-gitlab-token') || secretOf(context))?.slice(0, MAX_CHARACTERS),
      signature: first(SIGNATURES)?.slice(0, MAX_CHARACTERS),
      // A sender's id may be of any length.
      deliveryId: id && createHash('sha256').update(id).digest('hex'),
      event: first(EVENT_NAMES)?.slice(0, MAX_CHARACTERS),
    };
    try {
      return Response.json(await client.call('automation/deliver', delivery, signal), { status: 202 });
    } catch (error) {
      if (hasCode(error, 'unauthorized'))
        throw new HttpError('unauthorized', messageOf(error), { 'WWW-Authenticate': 'Bearer realm="Cairn webhook"' });
      if (hasCode(error, 'rate_limited'))
        throw new HttpError('rate_limited', messageOf(error), { 'Retry-After': '60' });
      throw error;
    }
  },
};
