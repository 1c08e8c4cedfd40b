// Slash commands that are Markdown files.
import { statSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { brokenCommand, COMMAND_NAME, type Command } from '../agent/slash-command.ts';
import { parseMarkdown } from './front-matter.ts';
import { namesOn, orProblem, readShelved, under, type Shelf } from './shelves.ts';
import { headOf } from '../text/cap.ts';
import { withArguments } from '../text/placeholders.ts';
import { isWithin, realPath } from '../workspace/paths.ts';

const MAX_DEPTH = 3;
const MAX_FILES = 500;
const MAX_DESCRIPTION_CHARACTERS = 200;

/** Other agents have more keys, which are no mistake. */
const Fields = z.object({
  description: z.string().optional(),
  'argument-hint': z.union([z.string(), z.array(z.string()).transform((words) => words.join(' '))]).optional(),
});

export function commandsOn(shelf: Shelf, root: string, secrets: readonly string[]): Command[] {
  return filesOn(shelf, []).map((steps) => {
    const path = join(shelf.folder, ...steps);
    const name = steps.join(':').slice(0, -'.md'.length).replaceAll(/\s+/g, '-');
    const read = orProblem(() => commandOf(name, path, readShelved(path, shelf, root, secrets)));
    return 'problem' in read ? brokenCommand(name, read.problem) : read;
  });
}

/** Each as the names that lead to it. */
function filesOn(shelf: Shelf, steps: string[], found: string[][] = []): string[][] {
  for (const name of namesOn(under(shelf, ...steps))) {
    const way = [...steps, name];
    if (found.length === MAX_FILES) break;
    if (/\.md$/i.test(name)) found.push(way);
    else if (way.length < MAX_DEPTH && isOwnFolder(under(shelf, ...way))) filesOn(shelf, way, found);
  }
  return found;
}

function isOwnFolder({ folder, within }: Shelf): boolean {
  try {
    return statSync(folder).isDirectory() && (!within || isWithin(within, realPath(folder)));
  } catch {
    return false; // A link that leads nowhere.
  }
}

function commandOf(name: string, path: string, text: string): Command {
  const { fields, body } = parseMarkdown(path, text, Fields);
  if (!body) return brokenCommand(name, `${path}:1: the file has no prompt. Write one below the front matter.`);
  if (!COMMAND_NAME.test(name)) return brokenCommand(name, `${path}: name the file with letters, digits, "-" and "_".`);
  const description = fields.description ?? /[^#\s].*/.exec(body)?.[0] ?? '';
  return {
    name,
    description: headOf(description.replaceAll(/\s+/g, ' ').trim(), MAX_DESCRIPTION_CHARACTERS),
    argumentHint: fields['argument-hint'],
    invoke: (given, words) => ({
      expansion: withArguments(body, words ?? given, { numbered: true }).trim() || `/${name}`,
    }),
  };
}
