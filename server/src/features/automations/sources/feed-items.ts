// From a feed's text to its items, in one shape for every format.
import { parseFeed, type AnyFeed } from 'feedsmith';
import { bodyOf, fromHtml, isoOf, lineOf, withoutTags } from './texts.ts';

const MAX_URL = 2000;
const MAX_ENCLOSURES = 10;

export interface Item {
  id?: string;
  title?: string;
  /** As written, so perhaps relative. */
  link?: string;
  /** Its xml:base. */
  base?: string;
  date?: string;
  author?: string;
  content?: string;
  isPlain?: boolean;
  enclosures?: (string | undefined)[];
}

export interface Feed {
  title?: string;
  base?: string;
  items: Item[];
}

/** Feeds often escape a title twice, or put markup in it. */
function plainTitle(html: string | undefined): string | undefined {
  if (!html || !/<\/|&#?\w+;/.test(html)) return html;
  const text = html.includes('</') ? withoutTags(html) : html;
  return fromHtml(lineOf(text).replaceAll('<', '&lt;')).replaceAll(/\\(\W|_)/g, '$1');
}

function unify({ format, feed }: AnyFeed): Feed {
  if (format === 'atom') {
    const items = feed.entries?.map(({ id, title, links = [], authors = feed.authors, ...entry }): Item => {
      const body = entry.content?.value ? entry.content : entry.summary;
      return {
        id,
        title: title?.type?.includes('html') ? plainTitle(title.value) : title?.value,
        link: links.find(({ rel = 'alternate' }) => rel === 'alternate')?.href,
        base: entry.xml?.base,
        date: entry.published ?? entry.updated,
        author: authors?.[0]?.name,
        content: body?.value ?? entry.media?.groups?.[0]?.description?.value,
        isPlain: !body?.type?.includes('html'),
        enclosures: links.filter(({ rel }) => rel === 'enclosure').map(({ href }) => href),
      };
    });
    return { title: feed.title?.value, base: feed.xml?.base, items: items ?? [] };
  }
  if (format === 'json') {
    const items = feed.items?.map((item): Item => ({
      id: item.id,
      title: item.title,
      link: item.url,
      date: item.date_published,
      author: item.authors?.[0]?.name,
      content: item.content_html ?? item.content_text ?? item.summary,
      isPlain: !item.content_html,
      enclosures: item.attachments?.map(({ url }) => url),
    }));
    return { title: feed.title, items: items ?? [] };
  }
  const own: Item[] | undefined =
    format === 'rdf'
      ? feed.items?.map(({ rdf }) => ({ id: rdf?.about }))
      : feed.items?.map(({ guid, link, pubDate, authors, enclosures }) => ({
          id: guid?.value,
          link: link ?? (guid?.isPermaLink !== false && guid?.value?.startsWith('http') ? guid.value : undefined),
          date: pubDate,
          author: authors?.[0]?.name ?? authors?.[0]?.email,
          enclosures: enclosures?.map(({ url }) => url),
        }));
  const items = feed.items?.map(({ title, link, description, content, dc, xml }, at): Item => {
    const item = own?.[at];
    return {
      ...item,
      title: plainTitle(title),
      link: link ?? item?.link,
      base: xml?.base,
      date: item?.date ?? dc?.dates?.[0],
      author: dc?.creators?.[0] ?? item?.author,
      content: content?.encoded ?? description,
    };
  });
  return { title: plainTitle(feed.title), base: feed.xml?.base, items: items ?? [] };
}

export function readFeed(text: string): Feed {
  if (/^(<\?xml[^>]*>\s*)?<(!doctype html|html)\b/i.test(text))
    throw new Error('It is a web page. Give the URL of an RSS or Atom feed.');
  try {
    return unify(parseFeed(text));
  } catch (error) {
    throw new Error('It is not an RSS or Atom feed that can be read. Check the URL.', { cause: error });
  }
}

function webUrl(link: string | undefined, base: URL): URL | undefined {
  const url = link ? URL.parse(link, base.href) : null;
  return url && /^https?:$/.test(url.protocol) && url.href.length <= MAX_URL ? url : undefined;
}

/** Every field is always there, so that a workflow can name it. `url` is where the feed was read. */
export function payloadOf(item: Item, feed: Feed, url: URL): Record<string, unknown> {
  // Its query may hold a token, which a link such as "#top" would take along.
  const place = new URL(url.pathname, url.origin);
  const feedBase = webUrl(feed.base, place) ?? place;
  const base = webUrl(item.base, feedBase) ?? feedBase;
  const link = webUrl(item.link, base);
  const { content = '' } = item;
  return {
    feed: lineOf(feed.title),
    id: lineOf(item.id),
    title: lineOf(item.title),
    link: link?.href ?? '',
    author: lineOf(item.author),
    published: isoOf(item.date),
    ...bodyOf(item.isPlain ? content : fromHtml(content, item.base || feed.base ? base : (link ?? base))),
    enclosures: (item.enclosures ?? []).slice(0, MAX_ENCLOSURES).flatMap((it) => webUrl(it, base)?.href ?? []),
  };
}
