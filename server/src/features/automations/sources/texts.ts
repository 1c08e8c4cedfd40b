// Text from outside, made fit for a payload.
import { createHash } from 'node:crypto';
import { headOf } from '../../../text/cap.ts';
import { toMarkdown } from '../../../tools/web/markdown.ts';

const MAX_LINE = 500;
export const MAX_TEXT = 20_000;
const MAX_HTML = 300_000;

export function keyOf(parts: unknown[]): string {
  return createHash('sha256').update(JSON.stringify(parts)).digest('base64url').slice(0, 16);
}

export function lineOf(text = '', max = MAX_LINE): string {
  return headOf(text.replaceAll(/[\s\p{Cc}]+/gu, ' ').trim(), max).toWellFormed();
}

export function bodyOf(text: string): { text: string; truncated: boolean } {
  const clean = text.replaceAll(/[^\P{Cc}\n\t]/gu, '').trim();
  return { text: headOf(clean, MAX_TEXT).toWellFormed(), truncated: clean.length > MAX_TEXT };
}

export function withoutTags(html: string): string {
  return html.replaceAll(/<\/?[a-z][^<>]*>/gi, '');
}

/** As Markdown. Nothing that it links to is fetched. */
export function fromHtml(html: string, base = new URL('about:blank')): string {
  const head = headOf(html, MAX_HTML);
  return toMarkdown(head, base) ?? withoutTags(head);
}

export function isoOf(date: Date | string | undefined): string {
  const time = new Date(date ?? NaN);
  return Number.isNaN(time.getTime()) ? '' : time.toISOString();
}
