// The words of a message that may be an `@path`. Only the files can tell which are.
import type { Lines } from './methods/runs.ts';

const MAX_MENTIONS = 1000;
const FENCE = /^[ \t]*(`{3,}|~{3,})(.*)/;
const INLINE_CODE = /`[^`]*`/g;
/** It starts a word, unlike the @ of an e-mail address or a quoted package. Chinese and Japanese need no space first. */
const MENTION =
  /(?<![^\s([{,*，。、：；（\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}])@(?:["“]([^"“”]{1,500})["”](:\d+-\d+)?|((?:(?!,@)[^\s"，。、：；！？（）]){1,500}))/gu;
const PUNCTUATION = new Set(`.,;:!?)]}>'’”*…`);
/** A possessive, or a place in the file such as :12, :12:3 or #L12-L20. */
const SUFFIX = /(['’]s|[:#]L?\d+([-:]L?\d+)?)$/;
const RANGE = /[:#]L?([1-9]\d{0,8})-L?([1-9]\d{0,8})\W*$/;

export interface Mention {
  /** The paths that it may mean, the longest first. */
  readings: string[];
  lines?: Lines;
}

/** The lines outside Markdown's code blocks, without their inline code. */
function* prose(text: string): Generator<string> {
  let opening: string | undefined;
  for (const line of text.split(/\r\n?|\n/)) {
    const [, fence, rest = ''] = FENCE.exec(line) ?? [];
    if (opening) opening = fence?.startsWith(opening) && rest.trim() === '' ? undefined : opening;
    else if (fence && !rest.includes('`')) opening = fence;
    else if (line.includes('@')) yield line.replace(INLINE_CODE, ' ');
  }
}

function readingsOf(word: string): string[] {
  let end = word.length;
  while (PUNCTUATION.has(word[end - 1] ?? '')) end--;
  const bare = word.slice(0, end);
  return [...new Set([word, bare, bare.replace(SUFFIX, '')])].filter(Boolean);
}

function rangeOf(word: string): Lines | undefined {
  const [, first, last] = RANGE.exec(word) ?? [];
  return first ? { first: Number(first), last: Number(last) } : undefined;
}

export function findMentions(text: string): Mention[] {
  const mentions = new Map<string, Mention>();
  for (const line of prose(text)) {
    for (const [whole, quoted, range, word = ''] of line.matchAll(MENTION)) {
      if (!mentions.has(whole))
        mentions.set(whole, { readings: quoted ? [quoted] : readingsOf(word), lines: rangeOf(range ?? word) });
      if (mentions.size === MAX_MENTIONS) return [...mentions.values()];
    }
  }
  return [...mentions.values()];
}

/** Whether a word with a meaning of its own, such as `@diff`, is among them. */
export function isMentioned(word: string, mentions: readonly Mention[]): boolean {
  return mentions.some(({ readings }) => readings.includes(word));
}

/** How to write a path so that it is read back as that. */
export function mentionOf(path: string, lines?: Lines): string {
  const plain = `@${path}`;
  const name = findMentions(plain)[0]?.readings[0] === path && !RANGE.test(path) ? plain : `@"${path}"`;
  return lines ? `${name}:${lines.first}-${lines.last}` : name;
}
