// Finding the text that a model means.
import { headOf } from '../../text/cap.ts';
import { findHunks } from '../../workspace/hunks.ts';
import { lineAt, NEWLINE, splitLines } from '../../workspace/lines.ts';
import { WorkspaceError } from '../../workspace/workspace.ts';

export interface Match {
  start: number;
  end: number;
  replacement: string;
}

const MAX_MATCHES = 100_000;
const SKIPPED_BY_CHARACTERS = 16;
const MAX_NAMED_LINES = 20;
const MAX_NEAREST_CHARACTERS = 4000;
const COMPARED_CHARACTERS = 200;

/** Overlapping ones too. It is Knuth, Morris and Pratt's search, since `indexOf` is quadratic on text that repeats. */
export function occurrences(text: string, sought: string): number[] {
  /** By length: how much of a match still stands when its next character fails. */
  const borders = new Int32Array(sought.length + 1);
  const extend = (length: number, next: number): number => {
    while (length > 0 && sought.charCodeAt(length) !== next) length = borders[length] ?? 0;
    return sought.charCodeAt(length) === next ? length + 1 : 0;
  };
  for (let at = 1; at < sought.length; at++) borders[at + 1] = extend(borders[at] ?? 0, sought.charCodeAt(at));

  const start = sought.slice(0, SKIPPED_BY_CHARACTERS);
  const found: number[] = [];
  for (let at = 0, length = 0; at < text.length; at++) {
    if (length === 0 && (at = text.indexOf(start, at)) < 0) break;
    length = extend(length, text.charCodeAt(at));
    if (length === sought.length && found.push(at + 1 - length) > MAX_MATCHES) {
      throw new WorkspaceError(`old_text occurs over ${MAX_MATCHES} times. Give more text, or use a command.`);
    }
  }
  return found;
}

/** In order, overlapping ones too. LF and CRLF count as the same, since the model is shown only LF. */
export function exactMatches(text: string, wanted: string, replacement: string): Match[] {
  const [plain, sought] = [text.replaceAll('\r\n', '\n'), wanted.replaceAll('\r\n', '\n')];
  /** Maps rising positions in `plain` to those in `text`. */
  const mapper = (): ((index: number) => number) => {
    let dropped = 0;
    let next = text.indexOf('\r\n');
    return (index) => {
      for (; next >= 0 && next < index + dropped; next = text.indexOf('\r\n', next + 2)) dropped++;
      return index + dropped;
    };
  };
  const [startOf, endOf] = [mapper(), mapper()];
  return occurrences(plain, sought).map((at) => ({ start: startOf(at), end: endOf(at + sought.length), replacement }));
}

export function lineNumbers(text: string, matches: Match[]): string {
  const lines = matches.slice(0, MAX_NAMED_LINES).map(({ start }) => lineAt(text, start));
  return lines.join(', ') + (matches.length > lines.length ? ' and more' : '');
}

function indentOf(line: string): string {
  return /^[ \t]*/.exec(line)?.[0] ?? '';
}

/** The rule that turns each of the model's indents into the file's, if there is one: tabs for spaces, then a shift. */
function indentRule(pairs: [sent: string, real: string][]): ((indent: string) => string) | undefined {
  const toTabs = pairs.some(([, real]) => real.includes('\t'));
  const retabs = [4, 2, 8, 3].map((width) => (indent: string): string => {
    const spaces = ' '.repeat(width);
    return toTabs ? indent.replaceAll(spaces, '\t') : indent.replaceAll('\t', spaces);
  });
  const [sent = '', real = ''] = pairs[0] ?? [];
  const shifts = retabs.map((retab) => (indent: string): string => {
    const extra = real.length - retab(sent).length;
    return extra >= 0 ? real.slice(0, extra) + retab(indent) : retab(indent).slice(-extra);
  });
  return [(indent: string): string => indent, ...retabs, ...shifts].find((rule) =>
    pairs.every(([from, to]) => rule(from) === to),
  );
}

/** The new lines in the file's own indentation. Those that the model left alone keep their bytes. */
function reindent(sent: string[], real: string[], fresh: string[]): string[] | undefined {
  const pairs = sent.map((line, index): [string, string] => [line, real[index] ?? '']);
  const rule = indentRule(pairs.filter(([line]) => line.trim()).map(([a, b]) => [indentOf(a), indentOf(b)]));
  if (!rule) return undefined;
  const shift = (line: string): string => (line.trim() ? line.replace(/^[ \t]*/, rule) : line);
  const parts: string[][] = [];
  let next = 0;
  for (const { start, end, newStart, newEnd } of findHunks(sent, fresh)) {
    parts.push(real.slice(next, start), fresh.slice(newStart, newEnd).map(shift));
    next = end;
  }
  const indented = [...parts.flat(), ...real.slice(next)];
  // A new line at a depth that the rule does not explain would get a mixture of tabs and spaces.
  const mixes = (line: string): boolean => /^(?:\t+ +[^ *]| +\t)/.test(line);
  return indented.some(mixes) && !real.some(mixes) ? undefined : indented;
}

/** Whole lines that differ only in the whitespace around them. None, if their indentation cannot be carried over. */
export function looseMatches(text: string, wanted: string, replacement: string): Match[] {
  const { texts, endings } = splitLines(text, NEWLINE);
  const sent = splitLines(wanted, NEWLINE).texts;
  const takesEnding = sent.at(-1) === '';
  if (takesEnding) sent.pop();
  const sought = sent.map((line) => line.trim()).join('\n');
  if (!sought.trim()) return [];

  const trimmed = `\n${texts.map((line) => line.trim()).join('\n')}\n`;
  const matches: Match[] = [];
  let [line, position, start] = [0, 0, 0];
  for (const at of occurrences(trimmed, `\n${sought}\n`)) {
    for (; position < at; position = trimmed.indexOf('\n', position + 1), line++) {
      start += (texts[line]?.length ?? 0) + (endings[line]?.length ?? 0);
    }
    // Several matches are refused, so only their places matter.
    if (matches.length > 0) {
      matches.push({ start, end: start, replacement });
      continue;
    }
    const real = texts.slice(line, line + sent.length);
    const lastEnding = endings[line + sent.length - 1] ?? '';
    const fresh = reindent(sent, real, splitLines(replacement, NEWLINE).texts)?.join('\n');
    if (fresh === undefined) return [];
    const length =
      real.join('').length + endings.slice(line, line + sent.length - (takesEnding ? 0 : 1)).join('').length;
    const unended = takesEnding && lastEnding === '';
    matches.push({ start, end: start + length, replacement: unended ? fresh.replace(/\n$/, '') : fresh });
  }
  return matches;
}

/** For a part of a line, which is unlike any whole one: the line that has most of its three-letter pieces, or -1. */
function lineHoldingMostOf(lines: string[], part: string): number {
  const pieces = Array.from({ length: Math.max(0, part.length - 2) }, (_, at) => part.slice(at, at + 3));
  const deadline = performance.now() + 500;
  let best = { index: -1, count: pieces.length * 0.6 };
  for (const [index, line] of lines.entries()) {
    const count = pieces.filter((piece) => line.includes(piece)).length;
    if (count > best.count) best = { index, count };
    if (performance.now() > deadline) break;
  }
  return best.index;
}

/** The stretch of the file that is most like `wanted`, if any is. */
export async function nearestText(text: string, wanted: string): Promise<{ line: number; text: string } | undefined> {
  const { default: levenshtein } = await import('fastest-levenshtein');
  const key = (line: string): string => line.trim().slice(0, COMPARED_CHARACTERS);
  const lines = text.split(/\r?\n/);
  const sought = wanted.trim().split('\n').map(key);
  // Comparing every line with every line is too slow, so the longest few stand for the rest.
  const probes = [...sought.entries()].toSorted(([, a], [, b]) => b.length - a.length).slice(0, 3);
  const keys = lines.map(key);
  const deadline = performance.now() + 500;
  let best = { start: -1, score: 0.4 };
  for (let start = 0; start < keys.length && performance.now() < deadline; start++) {
    let score = 0;
    for (const [index, probe] of probes) {
      const line = keys[start + index] ?? '';
      score += (1 - levenshtein.distance(probe, line) / Math.max(1, probe.length, line.length)) / probes.length;
    }
    if (score > best.score) best = { start, score };
  }
  if (best.start < 0 && sought.length === 1) best.start = lineHoldingMostOf(lines, sought[0] ?? '');
  if (best.start < 0) return undefined;
  const from = Math.max(0, best.start - 1);
  const shown = lines.slice(from, best.start + sought.length + 1).join('\n');
  return { line: from + 1, text: headOf(shown, MAX_NEAREST_CHARACTERS) };
}
