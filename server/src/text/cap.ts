// Lengths are in UTF-16 units, and no cut falls inside a code point.

function splitsPair(text: string, index: number): boolean {
  return (text.codePointAt(index - 1) ?? 0) > 0xffff;
}

export function headOf(text: string, max: number): string {
  const end = Math.max(0, max);
  return text.slice(0, splitsPair(text, end) ? end - 1 : end);
}

export function tailOf(text: string, max: number): string {
  const start = Math.max(0, text.length - max);
  return text.slice(splitsPair(text, start) ? start + 1 : start);
}

/** What stands between a head and a tail. */
export function gapNote(characters: number): string {
  return `\n[… ${characters} characters left out …]\n`;
}

/** The head and the tail, with a count of the rest, in at most `maxCharacters`. */
export function capText(text: string, maxCharacters: number): string {
  if (text.length <= maxCharacters) return text;
  const room = maxCharacters - gapNote(text.length).length;
  if (room < 0) return headOf(text, maxCharacters);
  const head = headOf(text, Math.ceil(room / 2));
  const tail = tailOf(text, room - head.length);
  return head + gapNote(text.length - head.length - tail.length) + tail;
}

/** The first few, and a count of the rest. */
export function listed(names: readonly string[], max = 10): string {
  return names.slice(0, max).join(', ') + (names.length > max ? ` and ${names.length - max} more` : '');
}
