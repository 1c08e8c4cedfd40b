// Reading a list that the host gives a page at a time.
const PAGE_SIZE = 500;

type ReadPage<T> = (page: { cursor?: string; limit: number }) => Promise<{ items: T[]; next?: string }>;

/** A page is asked for only once the last has been used. */
export async function* eachItem<T>(read: ReadPage<T>, most = Infinity): AsyncGenerator<T> {
  let cursor: string | undefined;
  do {
    const { items, next } = await read({ cursor, limit: Math.min(PAGE_SIZE, most) });
    yield* items;
    most -= items.length;
    cursor = next;
  } while (cursor !== undefined && most > 0);
}

export async function allItems<T>(read: ReadPage<T>, most?: number): Promise<T[]> {
  const all: T[] = [];
  for await (const item of eachItem(read, most)) all.push(item);
  return all;
}

/** Reads the first pages of a list. `more` says whether others follow. */
export async function readPages<T>(
  pages: number,
  read: (cursor: string | undefined) => Promise<{ items: T[]; next?: string }>,
): Promise<{ items: T[]; more: boolean }> {
  const items: T[] = [];
  let cursor: string | undefined;
  do {
    const page = await read(cursor);
    items.push(...page.items);
    cursor = page.next;
  } while (cursor && --pages > 0);
  return { items, more: cursor !== undefined };
}
