// A transcript as one page, drawn by the panel's own components. media/src/export/ is the page's side of this.
import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { ExportedPage } from '../../../../protocol/exported-page.ts';
import { toMarkdown } from './markdown.ts';
import type { Transcript } from './transcript.ts';

const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;' };
const escaped = (text: string): string => text.replace(/[&<>]/g, (character) => ENTITIES[character] ?? '');
const allowed = (source: string): string => `'sha256-${createHash('sha256').update(source).digest('base64')}'`;

/** The build puts them beside the host's code, so that every copy of it has them. */
const readAsset = (name: string): Promise<string> => readFile(join(import.meta.dirname, name), 'utf8');

/** That of a page that `toHtml` made, even in an earlier release. */
export function policyOf(html: string): string {
  return /<meta http-equiv="Content-Security-Policy" content="([^"]+)">/.exec(html)?.[1] ?? "default-src 'none'";
}

export async function toHtml(transcript: Transcript, blobs: ReadonlyMap<string, Buffer>): Promise<string> {
  const { title, summary, entries } = transcript;
  const [built, style] = await Promise.all([readAsset('page.js'), readAsset('page.css')]);
  // The highlighter's grammars spell "<!--" and then "<script", after which a browser would miss the closing tag.
  const script = built.replace(/<(?=script)/gi, '\\x3C');
  const files = entries.flatMap(({ item }) => ('attachments' in item ? (item.attachments ?? []) : []));
  const page: ExportedPage = {
    title,
    summary,
    entries: entries.map(({ item, system }) => ({ item, system })),
    attachments: Object.fromEntries(files.map(({ id }) => [id, blobs.get(id)?.toString('base64') ?? ''])),
  };
  const media = files.some(({ mediaType }) => /^(audio|video)\//.test(mediaType)) ? ' media-src blob:;' : '';
  const policy = `default-src 'none'; script-src ${allowed(script)}; style-src ${allowed(style)}; font-src data:;${media} base-uri 'none'; form-action 'none'`;
  // The Markdown is for a search through files, and for a viewer that runs no script.
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta http-equiv="x-dns-prefetch-control" content="off">
<meta name="referrer" content="no-referrer">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${escaped(title)}</title>
<style>${style}</style>
</head>
<body>
<pre id="text">${escaped(toMarkdown(transcript))}</pre>
<script id="session" type="application/json">${JSON.stringify(page).replaceAll('<', '\\u003c')}</script>
<script>${script}</script>
</body>
</html>
`;
}
