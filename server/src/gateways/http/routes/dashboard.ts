// The dashboard's page and its files. They hold nothing of the user's. media/src/dashboard/ is their source.
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import { accepts } from 'hono/accepts';
import { hasTag, tagOf } from '../etag.ts';
import type { Route } from '../route.ts';

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "connect-src 'self'",
  "img-src 'self'",
  'font-src data:',
  'media-src blob:',
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
].join('; ');

// Its addresses are relative, since a proxy may serve it under a path.
const PAGE = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1, interactive-widget=resizes-content">
<meta name="color-scheme" content="light dark">
<meta name="robots" content="noindex">
<title>Cairn</title>
<link rel="icon" href="dashboard.svg">
<link rel="stylesheet" href="dashboard.css">
<script src="dashboard.js" defer></script>
</head>
<body><div id="root"><noscript>Cairn's dashboard needs JavaScript.</noscript></div></body>
</html>
`;

interface Asset {
  plain: Uint8Array<ArrayBuffer>;
  packed: Uint8Array<ArrayBuffer>;
  tag: string;
}

/** The build puts it beside the host's code, so that every copy of that has it. */
async function readAsset(name: string): Promise<Asset> {
  const plain = await readFile(join(import.meta.dirname, name));
  return { plain, packed: await promisify(gzip)(plain), tag: tagOf(plain) };
}

function assetRoute(name: string, type: string): Route {
  let asset: Asset | undefined;
  return {
    method: 'GET',
    path: `/${name}`,
    access: 'public',
    summary: 'A file of the dashboard.',
    async handle({ context }) {
      const { plain, packed, tag } = (asset ??= await readAsset(name));
      const headers = { 'Content-Type': type, 'Cache-Control': 'no-cache', ETag: `W/${tag}`, Vary: 'Accept-Encoding' };
      if (hasTag(context, tag)) return context.body(null, 304, headers);
      return accepts(context, { header: 'Accept-Encoding', supports: ['gzip'], default: 'identity' }) === 'gzip'
        ? context.body(packed, 200, { ...headers, 'Content-Encoding': 'gzip' })
        : context.body(plain, 200, headers);
    },
  };
}

export const dashboardRoutes: Route[] = [
  {
    method: 'GET',
    path: '/',
    access: 'public',
    summary: 'The dashboard.',
    // Under `no-referrer`, some browsers give a POST the origin "null".
    handle: ({ context }) =>
      context.html(PAGE, 200, { 'Content-Security-Policy': POLICY, 'Referrer-Policy': 'same-origin' }),
  },
  assetRoute('dashboard.js', 'text/javascript; charset=utf-8'),
  assetRoute('dashboard.css', 'text/css; charset=utf-8'),
  assetRoute('dashboard.svg', 'image/svg+xml'),
];
