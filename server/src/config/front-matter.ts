// Markdown that may start with YAML between two lines of `---`.
import type * as z from 'zod';
import { CairnError } from '../../../protocol/errors.ts';
import { YamlFile } from './yaml-file.ts';

const MAX_CHARACTERS = 32_000;
const OPENING = /^\s*---[ \t]*\n/;
const CLOSING = /^---[ \t]*$/m;
/** Files made for other agents leave these unquoted, as in `argument-hint: [a] [b]` and `description: Use when: …`. */
const PROSE = /^(?:description|argument-hint):[ \t]+[^\s"'|>]/;
/** A key at the margin, with the indented lines and list items below it. */
const ENTRY = /^([\w-]+):(?!\S).*(?:\n+[ \t-].*)*/gm;

const lineEndsOf = (text: string): string => text.replaceAll(/[^\n]/g, '');

/** Line ends must be LF. A mistake is reported by file and line. */
export function parseMarkdown<T>(
  path: string,
  text: string,
  schema: z.ZodType<T> & Pick<z.ZodObject, 'shape'>,
): { fields: T; body: string } {
  const [opening = ''] = OPENING.exec(text) ?? [];
  const rest = text.slice(opening.length);
  const closing = opening ? CLOSING.exec(rest) : undefined;
  if (closing === null)
    throw new CairnError('config_invalid', `${path}:1: the front matter has no end. Close it with a line of "---".`);
  if (closing && closing.index > MAX_CHARACTERS)
    throw new CairnError(
      'config_invalid',
      `${path}:1: the front matter is over 32,000 characters. Move text below it.`,
    );
  // Blank lines stand for what is taken out, so that lines keep their numbers.
  const yaml = rest.slice(0, closing?.index ?? 0).replaceAll(ENTRY, (entry, key: string) => {
    // It is for another agent, whose parser may be more lenient.
    if (!Object.hasOwn(schema.shape, key)) return lineEndsOf(entry);
    if (!PROSE.test(entry)) return entry;
    const value = entry
      .slice(key.length + 1)
      .replaceAll(/\s+/g, ' ')
      .trim();
    return `${key}: ${JSON.stringify(value)}${lineEndsOf(entry)}`;
  });
  const fields = new YamlFile(path, lineEndsOf(opening) + yaml).parse(schema);
  return { fields, body: rest.slice(closing ? closing.index + closing[0].length : 0).trim() };
}
