// A mail arriving. The mailbox is opened read-only, so nothing is marked as read.
import { isDeepStrictEqual } from 'node:util';
import { ImapFlow, type FetchMessageObject, type MailboxObject } from 'imapflow';
import * as z from 'zod';
import { messageOf } from '../../../../../protocol/errors.ts';
import type { EventTrigger } from '../../../../../protocol/methods/automations.ts';
import { isAddressOrDomain, type MailServer } from '../../../config/mail.ts';
import type { Config } from '../../../config/schema.ts';
import { loginTo, routeTo } from '../mail-account.ts';
import type { Source, SourceEvent, Watch } from '../source.ts';
import { wrongTrigger } from '../times.ts';
import { Bell } from './bell.ts';
import { eventOf, HEAD, isWanted, mailKey, MAX_BYTES } from './mail-message.ts';
import { lineOf } from './texts.ts';

const POLL_MS = 60_000;
const BATCH = 100;
const DAY_MS = 24 * 3600_000;

type Trigger = Extract<EventTrigger, { kind: 'mail' }>;

const Cursor = z.object({
  account: z.string(),
  validity: z.string(),
  /** The highest UID that has been looked at. */
  uid: z.number(),
  /** When the latest of those arrived. */
  arrived: z.number(),
});
type Cursor = z.infer<typeof Cursor>;

const Failure = z.object({
  authenticationFailed: z.boolean().optional(),
  mailboxMissing: z.boolean().optional(),
  responseText: z.string().optional(),
});

function serverIn({ mail }: Config): MailServer {
  if (!mail?.imap) throw wrongTrigger('There is no mail account to watch. Set mail.imap in your config.');
  return mail.imap;
}

const timeOf = (date: Date | string | undefined): number => new Date(date ?? 0).getTime() || 0;

function movedPast(cursor: Cursor, heads: FetchMessageObject[]): Cursor {
  const times = heads.map(({ internalDate }) => Math.min(timeOf(internalDate), Date.now()));
  const uid = Math.max(cursor.uid, ...heads.map((it) => it.uid));
  return { ...cursor, uid, arrived: Math.max(cursor.arrived, ...times) };
}

async function uidsOf(client: ImapFlow, query: Parameters<ImapFlow['search']>[0]): Promise<number[]> {
  const uids = await client.search(query, { uid: true });
  if (!Array.isArray(uids)) throw new Error('it refused a search');
  return uids.toSorted((a, b) => a - b);
}

/** Gives the batches' heads, in the order of their UIDs. */
async function* headsOf(client: ImapFlow, uids: number[]): AsyncGenerator<FetchMessageObject[]> {
  for (let at = 0; at < uids.length; at += BATCH) {
    const heads = await client.fetchAll(uids.slice(at, at + BATCH).join(), HEAD, { uid: true });
    // A change of flags comes as a mail with nothing else.
    yield heads.filter(({ envelope }) => envelope).toSorted((a, b) => a.uid - b.uid);
  }
}

async function eventsOf(client: ImapFlow, heads: FetchMessageObject[], trigger: Trigger): Promise<SourceEvent[]> {
  const events: SourceEvent[] = [];
  for (const head of heads.filter((it) => isWanted(it, trigger))) {
    const query = { source: { maxLength: MAX_BYTES }, bodyStructure: true };
    const body = (await client.fetchAll(String(head.uid), query, { uid: true })).find(({ source }) => source);
    if (body) events.push(await eventOf(head, body));
    // Otherwise it was deleted a moment ago.
    else if (!client.usable) throw new Error('the connection was lost');
  }
  return events;
}

/** Finds where to go on from, in a mailbox that was just opened. */
async function place(
  client: ImapFlow,
  { uidValidity, uidNext, exists }: MailboxObject,
  account: string,
  trigger: Trigger,
  watch: Watch,
): Promise<Cursor> {
  const old = Cursor.safeParse(watch.state).data;
  const fresh = { account, validity: String(uidValidity), uid: (uidNext || 1) - 1, arrived: 0 };
  if (old?.account !== account) {
    const heads = exists > 0 ? await client.fetchAll(`${Math.max(1, exists - BATCH + 1)}:${exists}`, HEAD) : [];
    const state = movedPast(fresh, heads);
    watch.save({ known: heads.map(mailKey), state });
    return state;
  }
  if (old.validity === fresh.validity) return old;
  // It was numbered anew, so only dates and keys can tell what is new. A move between servers may reset the arrivals.
  const isRecent = ({ internalDate, envelope }: FetchMessageObject): boolean =>
    timeOf(internalDate) >= old.arrived && (timeOf(envelope?.date) || Infinity) >= old.arrived - DAY_MS;
  const since = new Date(Math.max(0, old.arrived - DAY_MS));
  let state = { ...fresh, arrived: old.arrived };
  for await (const heads of headsOf(client, await uidsOf(client, { since }))) {
    watch.save({ events: await eventsOf(client, heads.filter(isRecent), trigger), state: old });
    state = movedPast(state, heads);
  }
  return state;
}

function explain(error: unknown, mailbox: string): string {
  const { authenticationFailed, mailboxMissing, responseText } = Failure.safeParse(error).data ?? {};
  const said = lineOf(responseText ?? messageOf(error)) || 'no connection';
  if (mailboxMissing) return `has no mailbox "${mailbox}". Check its name.`;
  return authenticationFailed
    ? `refused to sign you in (${said}). Check the user and the password of mail.imap.`
    : `cannot be read (${said}). If that lasts, check mail.imap.`;
}

export const source: Source<'mail'> = {
  check({ from, mailbox = '' }, config) {
    if (from !== undefined && !isAddressOrDomain(from.trim()))
      throw wrongTrigger(`"${from}" is no sender. Give an address, such as me@example.com, or @example.com.`);
    if (/\p{Cc}/u.test(mailbox)) throw wrongTrigger("A mailbox's name is one line, such as INBOX.");
    serverIn(config);
  },

  async watch(trigger, watch) {
    const { mailbox = 'INBOX' } = trigger;
    const server = serverIn(watch.config());
    const { host, port, security } = routeTo('imap', server);
    const auth = await loginTo('imap', server, watch.environment(), watch.home, watch.signal);
    watch.signal.throwIfAborted();
    const client = new ImapFlow({
      host,
      port,
      auth,
      secure: security === 'tls',
      doSTARTTLS: security === 'starttls',
      logger: false,
      autoIdleDelay: 100,
      connectionTimeout: 30_000,
      socketTimeout: 3 * POLL_MS,
      maxLiteralSize: 2 * MAX_BYTES,
    });
    const bell = new Bell(watch, POLL_MS);
    client.on('exists', bell.ring).on('close', bell.ring).on('error', bell.ring);
    const close = (): void => client.close();
    watch.signal.addEventListener('abort', close);
    try {
      await client.connect();
      const opened = await client.mailboxOpen(mailbox, { readOnly: true });
      let cursor = await place(client, opened, `${server.user} ${host}`, trigger, watch);
      // After a change of config, the next call signs in anew.
      while (isDeepStrictEqual(watch.config().mail?.imap, server)) {
        // Some servers tell of new mail only then.
        if (client.usable) await client.noop();
        if (!client.usable) throw new Error('the connection was lost');
        // A range that ends in * always holds the last mail.
        const { uid: last } = cursor;
        const uids = (await uidsOf(client, { uid: `${last + 1}:*` })).filter((uid) => uid > last);
        for await (const heads of headsOf(client, uids)) {
          const events = await eventsOf(client, heads, trigger);
          cursor = movedPast(cursor, heads);
          watch.save({ events, state: cursor });
        }
        watch.save({ state: cursor });
        await bell.next();
      }
    } catch (error) {
      const why = explain(error, mailbox);
      throw new Error(`${host}:${port} ${auth ? why.replaceAll(auth.pass, '[hidden]') : why}`, { cause: error });
    } finally {
      watch.signal.removeEventListener('abort', close);
      close();
    }
  },
};
