// The host's file: URIs, as paths and names.

/** The host's path, which may be of another system than this browser's. */
export function pathOf(uri: string): string {
  const path = URL.canParse(uri) ? new URL(uri).pathname : uri;
  return (new URLSearchParams(`a=${path.replaceAll(/[+&]/g, encodeURIComponent)}`).get('a') ?? '').replace(
    /^\/(?=\w:)/,
    '',
  );
}

export function uriOf(path: string): string {
  const parts = /^\w:/.test(path) ? ['', ...path.split(/[\\/]/)] : path.split('/');
  return `file://${parts.map((part) => encodeURIComponent(part.toWellFormed()).replaceAll('%3A', ':')).join('/')}`;
}

export function nameOf(uri: string): string {
  return pathOf(uri).split('/').findLast(Boolean) ?? '/';
}
