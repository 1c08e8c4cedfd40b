import { inboxMethods } from '../../../../../protocol/methods/inbox.ts';
import { parse } from '../body.ts';
import { describeError, HttpError } from '../errors.ts';
import { EVENTS, streamEvents } from '../event-stream.ts';
import { methodRoute, type Params } from '../method-route.ts';
import type { Route, Visit } from '../route.ts';

function numberOf(text: string, what: string): number {
  if (/^\d{1,15}$/.test(text)) return Number(text);
  throw new HttpError('invalid_params', `${what} must be an entry's seq, which is a whole number.`);
}

/** The next page is read only once the reader has taken the last, so a slow one costs no memory and misses nothing. */
function follow(params: Params, { context, host, client, signal }: Visit): Promise<Response> {
  // A browser reconnects to the same URL, so the header is the later of the two.
  const last = context.req.header('last-event-id');
  const after = last
    ? numberOf(last, 'Last-Event-ID')
    : parse('the query', inboxMethods['inbox/tail'].params, params).after;
  return streamEvents(
    context,
    async (events) => {
      let cursor = Math.min(after ?? Infinity, (await client.call('inbox/tail', {}, signal)).cursor);
      // With its id, a reader that is cut off before the first entry still resumes from here.
      await events.send(JSON.stringify({ cursor }), 'ready', String(cursor));
      // Node sends the head of an answer to HEAD only as that ends.
      if (context.req.method === 'HEAD') return;
      while (!signal.aborted) {
        const page = await client.call('inbox/tail', { after: cursor }, signal);
        for (const entry of page.items) await events.send(JSON.stringify(entry), 'entry', String(entry.seq));
        cursor = page.cursor;
      }
    },
    (events, cause) => void events.send(JSON.stringify({ error: describeError(cause, host).error }), 'error'),
  );
}

export const inboxRoutes: Route[] = [
  methodRoute('GET', '/v1/inbox', 'inbox/list'),
  methodRoute('GET', '/v1/inbox/tail', 'inbox/tail'),
  methodRoute('GET', '/v1/inbox/events', 'inbox/tail', {
    summary: 'Streams a `ready` event, then an `entry` event for each new entry. It resumes from `Last-Event-ID`.',
    omit: ['limit'],
    produces: EVENTS,
    handle: follow,
  }),
  methodRoute('POST', '/v1/inbox/seen', 'inbox/markSeen'),
  methodRoute('POST', '/v1/inbox/:seq/claim', 'inbox/claim', {
    async handle({ seq }, { client, signal }) {
      return Response.json(await client.call('inbox/claim', { seq: numberOf(String(seq), 'The path') }, signal));
    },
  }),
];
