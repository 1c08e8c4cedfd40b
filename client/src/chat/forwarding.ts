// Passes a page's requests to the host, and the patches of its subscriptions back.
import * as z from 'zod';
import type { Client } from '../../../protocol/client.ts';
import { CairnError } from '../../../protocol/errors.ts';
import { methods } from '../../../protocol/methods.ts';
import type { Review } from '../review/review.ts';
import type { Handle, Panel } from './panel.ts';

interface Forwarding {
  forward: Handle;
  /** For when the page is gone. */
  unsubscribe(): void;
  dispose(): void;
}

export function forwardToHost(client: Client, review: Review, panel: Panel): Forwarding {
  const subscriptions = new Set<string>();
  const stopListening = client.listen({
    patch: (patch) => subscriptions.has(patch.subscriptionId) && panel.notify('session/patch', patch),
    lost: () => panel.notify('shell/connectionLost', {}),
  });

  function unsubscribe(): void {
    // If this fails the connection is gone, and the subscription with it.
    for (const subscriptionId of subscriptions) client.call('session/unsubscribe', { subscriptionId }).catch(() => {});
    subscriptions.clear();
  }

  return {
    async forward(method, params, signal) {
      if (method === 'wait/answer') return review.answer(parse(methods[method].params, params));
      if (method === 'session/subscribe') {
        const { sessionId, subscriptionId = sessionId } = parse(methods[method].params, params);
        subscriptions.add(subscriptionId);
      }
      if (method === 'session/unsubscribe') subscriptions.delete(parse(methods[method].params, params).subscriptionId);
      return client.request(method, params, signal);
    },
    unsubscribe,
    dispose() {
      unsubscribe();
      stopListening();
    },
  };
}

export function parse<T>(schema: z.ZodType<T>, params: unknown): T {
  const result = schema.safeParse(params);
  if (!result.success) throw new CairnError('invalid_params', z.prettifyError(result.error));
  return result.data;
}
