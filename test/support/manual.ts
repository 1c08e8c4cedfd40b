// The README and docs/, as tokens of Markdown.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Marked } from 'marked';
import { ROOT } from './homes.ts';

export const PAGES = readdirSync(join(ROOT, 'docs'))
  .filter((name) => name.endsWith('.md'))
  .map((name) => `docs/${name}`);

const read = new Map();

/** All of a page's tokens at every depth, in order. Each names its `page`. */
export function tokensOf(page) {
  if (!read.has(page)) {
    const [marked, tokens] = [new Marked(), []];
    const tree = marked.lexer(readFileSync(join(ROOT, page), 'utf8'));
    void marked.walkTokens(tree, (token) => void tokens.push({ ...token, page }));
    read.set(page, tokens);
  }
  return read.get(page);
}

export const everyToken = (type) => ['README.md', ...PAGES].flatMap(tokensOf).filter((it) => it.type === type);

/** The texts of a page's code blocks in one language. */
export const blocksOf = (page, lang) =>
  tokensOf(page).flatMap((it) => (it.type === 'code' && it.lang === lang ? it.text : []));
