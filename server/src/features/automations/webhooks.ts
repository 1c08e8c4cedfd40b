// A webhook is an event that comes to the host. It is answered once it is stored.
import { createHash, createHmac, randomUUID, timingSafeEqual } from 'node:crypto';
import { CairnError } from '../../../../protocol/errors.ts';
import { MAX_WEBHOOK_BYTES } from '../../../../protocol/methods/automations.ts';
import type { Handlers } from '../../api/handler.ts';
import { capText } from '../../text/cap.ts';
import { parseJson } from '../../text/json.ts';
import type { Shared } from './shared.ts';
import { MAX_WAITING } from './store.ts';

const MAX_PAYLOAD_CHARACTERS = 90_000;

const digest = (text: string): Buffer => createHash('sha256').update(text).digest();
const isSame = (given: string | undefined, right: string): boolean =>
  timingSafeEqual(digest(given ?? ''), digest(right));

export function webhookHandlers({ surroundings: { parts, clock }, store }: Shared): Handlers<'automation/deliver'> {
  return {
    'automation/deliver'({ automationId: id, body, secret: given, signature, deliveryId = randomUUID(), event }) {
      const bytes = Buffer.from(body, 'base64');
      if (bytes.length > MAX_WEBHOOK_BYTES) throw new CairnError('too_large', "A webhook's body may have 1 MB.");
      const { secret, state } = store.find(id) ?? {};
      const signed = secret && `sha256=${createHmac('sha256', secret).update(bytes).digest('hex')}`;
      if (
        !secret ||
        !signed ||
        state === 'archived' ||
        !(isSame(given, secret) || isSame(signature?.toLowerCase(), signed))
      )
        throw new CairnError(
          'unauthorized',
          "That is not this webhook's secret. Send it as a bearer token, or sign the body with it.",
        );
      if (state !== 'active') return { accepted: false };
      if (store.countWaiting(id) >= MAX_WAITING)
        throw new CairnError(
          'rate_limited',
          `${MAX_WAITING} events are waiting for this automation. Send this one later.`,
        );

      const text = new TextDecoder().decode(bytes);
      const json = parseJson(text);
      const fits = json !== undefined && JSON.stringify(json).length <= MAX_PAYLOAD_CHARACTERS;
      const payload = { event: event ?? null, body: fits ? json : capText(text, MAX_PAYLOAD_CHARACTERS) };
      const found = { key: deliveryId, summary: event ? `Webhook: ${event}` : 'Webhook', payload };
      return parts.ledger.db.durably(() => {
        const accepted = store.note(id, found.key, clock.now(), found);
        store.forgetOldKeys(id);
        parts.ledger.db.afterCommit(() => store.changes.note(id));
        return { accepted };
      });
    },
  };
}
