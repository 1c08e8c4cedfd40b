// Finding skills: folders with a SKILL.md, as the Agent Skills specification has them.
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import * as z from 'zod';
import { CairnError } from '../../../../protocol/errors.ts';
import { COMMAND_NAME } from '../../agent/slash-command.ts';
import { parseMarkdown } from '../../config/front-matter.ts';
import { pluginShelves } from '../../config/plugin-shelves.ts';
import { namesOn, orProblem, projectShelves, readShelved, stampOf, under, type Shelf } from '../../config/shelves.ts';
import { Text } from '../../config/values.ts';
import { headOf } from '../../text/cap.ts';
import { isWithin, realPath } from '../../workspace/paths.ts';

const FILE = 'SKILL.md';
const MAX_PARSED = 2000;
const MAX_NAME_CHARACTERS = 64;
const MAX_DESCRIPTION_CHARACTERS = 1024;
/** Where other agents keep skills, in a project and in the user's folder. */
const SHARED = ['.agents', '.claude'];

/** `allowed-tools` is not among them: a skill needs no trust, so it approves nothing. */
const Fields = z.object({
  name: Text.max(MAX_NAME_CHARACTERS).optional(),
  description: Text.optional(),
  'argument-hint': z.string().optional().catch(undefined),
  'disable-model-invocation': z.boolean().optional(),
});

export interface Skill {
  name: string;
  description: string;
  argumentHint?: string;
  /** Only `/NAME` loads it. */
  isManual: boolean;
  isFromPlugin?: boolean;
  /** A real path. */
  folder: string;
  body: string;
}

interface Catalogue {
  skills: Skill[];
  /** `name` is the folder's. */
  broken: { name: string; problem: string; isFromPlugin: boolean }[];
  warnings: string[];
}

export type FindSkills = (root: string | undefined, secrets: readonly string[]) => Catalogue;
type Read = Skill | { problem: string };

/** It looks at the folders each time, and parses only the files that have changed. */
export function skillFinder(home: string): FindSkills {
  const parsed = new Map<string, { stamp: string; read: Read }>();
  return (root, secrets) =>
    findSkills(home, root, (shelf, name) => {
      const path = join(shelf.folder, FILE);
      const key = JSON.stringify([shelf, secrets, secrets.length > 0 && root]);
      const stamp = `${stampOf(path)} ${realPath(path)} ${realPath(shelf.folder)}`;
      const kept = parsed.get(key);
      if (kept?.stamp === stamp) return kept.read;
      const read = orProblem(() => readSkill(shelf, name, root ?? home, secrets));
      if (parsed.size >= MAX_PARSED) parsed.clear();
      parsed.set(key, { stamp, read });
      return read;
    });
}

/** Of two with one name, the project's beats the user's, Cairn's folder the shared ones, and all a plugin's. */
function findSkills(home: string, root: string | undefined, readOne: (shelf: Shelf, name: string) => Read): Catalogue {
  const ofPlugins = pluginShelves(home, 'skills');
  const shelves: Shelf[] = [
    ...(root ? projectShelves(root) : []).flatMap((it) =>
      ['.cairn', ...SHARED].map((name) => under(it, name, 'skills')),
    ),
    { folder: join(home, 'skills') },
    ...SHARED.map((name) => ({ folder: join(homedir(), name, 'skills') })),
    ...ofPlugins,
  ];
  const found: Catalogue = { skills: [], broken: [], warnings: [] };
  const names = new Set<string>();
  for (const shelf of shelves) {
    const isFromPlugin = ofPlugins.includes(shelf);
    for (const name of namesOn(shelf, found.warnings)) {
      const own = under(shelf, name);
      const read = existsSync(join(own.folder, FILE)) ? readOne(own, name) : misnamedOn(own);
      if (!read) continue;
      if ('problem' in read) found.broken.push({ name, ...read, isFromPlugin });
      else if (!names.has(read.name)) {
        names.add(read.name);
        found.skills.push({ ...read, isFromPlugin });
      }
    }
  }
  return found;
}

function misnamedOn(shelf: Shelf): Read | undefined {
  const name = namesOn(shelf).find((it) => it !== FILE && it.toLowerCase() === FILE.toLowerCase());
  return name === undefined ? undefined : { problem: `${join(shelf.folder, name)}: rename it to ${FILE}.` };
}

function readSkill(shelf: Shelf, folderName: string, root: string, secrets: readonly string[]): Skill {
  const path = join(shelf.folder, FILE);
  const mistake = (message: string): CairnError => new CairnError('config_invalid', `${path}:1: ${message}`);
  const { fields, body } = parseMarkdown(path, readShelved(path, shelf, root, secrets), Fields);
  const folder = realPath(shelf.folder);
  // All that it holds is read unasked.
  if (shelf.within && !isWithin(shelf.within, folder))
    throw mistake('its folder is a link that leads out of the project.');
  if (!fields.description)
    throw mistake('description is missing. Start the file with "---", "description: what it is for" and "---".');
  const name = [fields.name, folderName].find((it) => it && COMMAND_NAME.test(it));
  if (!name) throw mistake('name must be lower-case letters, digits and hyphens.');
  return {
    name,
    description: headOf(fields.description.replaceAll(/\s+/g, ' '), MAX_DESCRIPTION_CHARACTERS),
    argumentHint: fields['argument-hint'],
    isManual: fields['disable-model-invocation'] ?? false,
    folder,
    body,
  };
}
