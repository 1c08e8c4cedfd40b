// Bytes that a user, a model or a tool made. A browser saves them, and never shows or runs them.

export const BYTES = 'application/octet-stream';

/** The name goes twice, as RFC 6266 has it: plainly for old clients, and whole in RFC 8187's encoding. */
function dispositionOf(name: string): string {
  const safe = name.toWellFormed().replaceAll(/[\p{Cc}\p{Bidi_Control}\\/]/gu, '_');
  const encoded = encodeURIComponent(safe).replaceAll(/['()*]/g, (it) => `%${it.charCodeAt(0).toString(16)}`);
  return `attachment; filename="${safe.replaceAll(/[^\w. -]/gu, '_')}"; filename*=UTF-8''${encoded}`;
}

export function download(name: string, body: string | Uint8Array<ArrayBuffer>, type = BYTES): Response {
  return new Response(body, { headers: { 'Content-Type': type, 'Content-Disposition': dispositionOf(name) } });
}

/** An SVG is left out, since it can hold a script. */
const PLAYABLE = /^(image\/(png|jpeg|gif|webp)|(audio|video)\/[\w.-]+)$/;

/** For an `<img>` or a player, which may ask for one range. Any other `Range` is ignored, as RFC 9110 allows. */
export function playable(name: string, bytes: Uint8Array<ArrayBuffer>, type: string, range = ''): Response {
  const size = bytes.length;
  const headers = {
    'Content-Type': PLAYABLE.test(type) ? type : BYTES,
    'Content-Disposition': dispositionOf(name),
    'Accept-Ranges': 'bytes',
  };
  const [, from = '', to = ''] = /^bytes=(\d*)-(\d*)$/i.exec(range) ?? [];
  if (!(from || to) || (from && to && Number(to) < Number(from))) return new Response(bytes, { headers });
  const first = from ? Number(from) : Math.max(0, size - Number(to));
  const last = from && to ? Math.min(Number(to), size - 1) : size - 1;
  if (first >= size) return new Response(null, { status: 416, headers: { 'Content-Range': `bytes */${size}` } });
  const part = { ...headers, 'Content-Range': `bytes ${first}-${last}/${size}` };
  return new Response(bytes.subarray(first, last + 1), { status: 206, headers: part });
}
