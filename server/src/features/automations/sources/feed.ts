// A new item in a feed. Dates and order say nothing of what is new: only an item's key does.
import { setImmediate as breathe } from 'node:timers/promises';
import * as z from 'zod';
import { messageOf } from '../../../../../protocol/errors.ts';
import { FEED_PERIOD } from '../sentence.ts';
import type { Findings, Source, SourceEvent, Watch } from '../source.ts';
import { periodOf, wrongTrigger } from '../times.ts';
import { download, type Answer } from './feed-download.ts';
import { payloadOf, readFeed, type Item } from './feed-items.ts';
import { keyOf, lineOf } from './texts.ts';

const MAX_SECONDS = 30;
const MAX_ITEMS = 1000;

const State = z.object({
  etag: z.string().optional(),
  modified: z.string().optional(),
  /** The keys of the last reading. The ledger forgets old keys, and an item may stay in its feed for ever. */
  present: z.array(z.string()),
  /** The keys that several items have had, and that therefore tell none apart. */
  shared: z.array(z.string()),
});
type State = z.infer<typeof State>;

/** What a server's Retry-After asks of a watch's next call. It is not saved, since that would say that the source works. */
const pauses = new WeakMap<AbortSignal, number>();

/** A site's move to https, or a new campaign, makes no new item. */
function steady(link: string | undefined): string | undefined {
  return link?.replace(/^https?:/i, '').replaceAll(/[?&]utm_\w+=[^&#]*/g, '');
}

/** From the key that survives most edits to the one that tells most items apart. */
function keysOf({ id, link, title, content, enclosures }: Item): string[] {
  const parts = [steady(id), steady(link), title, content ?? enclosures?.[0]].filter(Boolean);
  return parts.map((_, at) => keyOf(parts.slice(0, at + 1)));
}

function oldestFirst(items: Item[]): Item[] {
  const timeOf = ({ date }: Item): number => Date.parse(date ?? '');
  const reversed = items.toReversed();
  return items.every(timeOf) ? reversed.toSorted((a, b) => timeOf(a) - timeOf(b)) : reversed;
}

async function findingsIn(
  { text, url, validators }: Extract<Answer, { kind: 'document' }>,
  old: State | undefined,
): Promise<Findings & { state: State }> {
  const feed = readFeed(text);
  const keyed = oldestFirst(feed.items)
    .slice(-MAX_ITEMS)
    .map((item) => ({ item, keys: keysOf(item) }));
  const distinct = [...new Map(keyed.map((it) => [it.keys.at(-1), it])).values()];
  const present = new Set<string>();
  const shared = new Set(old?.shared);
  for (const key of distinct.flatMap(({ keys }) => keys)) (present.has(key) ? shared : present).add(key);

  const before = new Set(old?.present);
  const events: SourceEvent[] = [];
  for (const { item, keys } of old ? distinct : []) {
    const key = keys.find((it) => !shared.has(it)) ?? keys.at(-1);
    if (key === undefined || before.has(key)) continue;
    const summary = lineOf(item.title ?? item.link) || 'An item with no title';
    events.push({ key, summary, payload: payloadOf(item, feed, url) });
    await breathe();
  }
  const fired = new Set(events.map(({ key }) => key));
  const known = [...present].filter((key) => !before.has(key) && !fired.has(key));
  const state = { ...validators, present: [...present], shared: [...shared].slice(-MAX_ITEMS) };
  return { events, known, state };
}

async function poll(url: URL, state: State | undefined, watch: Watch): Promise<State | undefined> {
  const deadline = AbortSignal.timeout(MAX_SECONDS * 1000);
  let findings: Findings & { state: State | undefined } = { state };
  try {
    const answer = await download(url, state ?? {}, watch, AbortSignal.any([watch.signal, deadline]));
    if (answer.kind === 'refused') {
      if (answer.retryAfterMs > 0) pauses.set(watch.signal, answer.retryAfterMs);
      const pause = `, and asks for a pause of ${Math.ceil(answer.retryAfterMs / 1000)} s.`;
      const advice = answer.status < 500 && answer.status !== 429 ? '. Check the URL.' : '.';
      throw new Error(`It answered ${answer.status}${answer.retryAfterMs > 0 ? pause : advice}`);
    }
    if (answer.kind === 'document') findings = await findingsIn(answer, state);
  } catch (error) {
    const cause = deadline.aborted ? `It took more than ${MAX_SECONDS} s.` : messageOf(error) || 'No connection.';
    // A proxy's URL may hold a password.
    const said = cause.replaceAll(/\/\/[^\s/]*@/g, '//');
    throw new Error(`The feed at ${url.host}${url.pathname} cannot be read. ${said}`, { cause: error });
  }
  watch.save(findings);
  return findings.state;
}

export const source: Source<'feed'> = {
  check({ url, every = FEED_PERIOD }) {
    const parsed = URL.parse(url);
    if (!parsed || !/^https?:$/.test(parsed.protocol))
      throw wrongTrigger('A feed needs a whole http:// or https:// URL, such as https://example.com/feed.xml.');
    if (parsed.username || parsed.password)
      throw wrongTrigger("A feed's URL cannot hold a user name or a password. Use one with a token, if it has one.");
    periodOf(every);
  },

  async watch({ url, every = FEED_PERIOD }, watch) {
    const pause = pauses.get(watch.signal);
    pauses.delete(watch.signal);
    if (pause) await watch.sleep(pause);
    let state = State.safeParse(watch.state).data;
    for (;;) {
      state = await poll(new URL(url), state, watch);
      await watch.sleep(periodOf(every));
    }
  },
};
