import type { Attachment } from './resources.ts';

const EXTENSIONS: Record<string, string> = {
  'audio/mpeg': 'mp3',
  'audio/mp4': 'm4a',
  'image/jpeg': 'jpg',
  'video/quicktime': 'mov',
};

export function extensionOf(mediaType: string): string {
  return EXTENSIONS[mediaType] ?? mediaType.replace(/^.*\/(x-)?/, '').replaceAll(/\W/g, '-');
}

/** A name to save it under. A tool chose its own, which may be a URI, a path or a dotfile. */
export function fileNameOf({ name, mediaType }: Pick<Attachment, 'name' | 'mediaType'>): string {
  const stem = (name.split(/[/\\]/).at(-1) ?? '')
    .replace(/\.\w{1,5}$/, '')
    .slice(0, 60)
    .replaceAll(/[^\p{L}\p{N}_-]+/gu, '-');
  return `${stem.replace(/^-+/, '') || 'file'}.${extensionOf(mediaType)}`;
}
