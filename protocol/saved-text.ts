const ENCODING_BY_BOM: Record<string, string> = { '255,254': 'utf-16le', '254,255': 'utf-16be' };

/** Follows "it is" or "the file is". */
export const NOT_TEXT = 'not UTF-8 text. Save it as UTF-8';

/** The text of a file for Cairn itself: UTF-8, or UTF-16 with a BOM. Undefined for anything else, which would be misread. */
export function savedText(bytes: Uint8Array): string | undefined {
  try {
    const text = new TextDecoder(ENCODING_BY_BOM[bytes.subarray(0, 2).join()], { fatal: true }).decode(bytes);
    return text.includes('\0') ? undefined : text;
  } catch {
    return undefined;
  }
}
