// From what the user names to the repositories of a dispatch.
import { existsSync, readFileSync, statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { CairnError, messageOf } from '../../../protocol/errors.ts';
import { NOT_TEXT, savedText } from '../../../protocol/saved-text.ts';
import { checkRef, checkRepository, isRemote } from './addresses.ts';
import type { Git } from './git.ts';

const MAX_TARGETS = 1000;
const MAX_FILE_BYTES = 2 ** 20;

export interface Target {
  /** As the user wrote it. */
  name: string;
  repository: string;
  ref?: string;
  /** The user's own copy, when they named a folder that is one. */
  checkout?: string;
  /** It has work that the job will not see. */
  isDirty?: boolean;
}

interface Named {
  name: string;
  /** What a relative path starts from. */
  from: string;
  /** How an error points to it. A URL itself may hold a password. */
  where: string;
}

export function readText(file: string): string {
  try {
    if (statSync(file).size > MAX_FILE_BYTES) throw new Error('It is over the limit of 1 MB.');
    const text = savedText(readFileSync(file));
    if (text === undefined) throw new Error(`It is ${NOT_TEXT}.`);
    return text;
  } catch (cause) {
    throw new CairnError('invalid_params', `Cannot read ${file}. ${messageOf(cause)}`, { cause });
  }
}

function namedIn(file: string): Named[] {
  return readText(file)
    .split('\n')
    .map((line, at) => ({ name: line.trim(), from: dirname(resolve(file)), where: `${file}:${at + 1}` }))
    .filter(({ name }) => name && !name.startsWith('#'));
}

const pathOf = (from: string, place: string): string =>
  place.startsWith('file:') ? fileURLToPath(place) : resolve(from, place);

async function targetOf(
  git: Git,
  { name, from }: Named,
  usual: string | undefined,
  isShared: boolean,
): Promise<Target> {
  const hash = existsSync(resolve(from, name)) ? -1 : name.indexOf('#');
  const [place, named] = hash < 0 ? [name, usual] : [name.slice(0, hash), name.slice(hash + 1)];
  const ref = named === undefined ? undefined : checkRef(named);
  if (isRemote(place)) return { name, repository: checkRepository(place), ref };

  const folder = pathOf(from, place);
  if (!existsSync(folder)) throw new CairnError('not_found', `There is no folder ${folder}.`);
  if ((await git(folder, 'rev-parse', '--is-bare-repository')) === 'true') return { name, repository: folder, ref };
  const checkout = resolve(await git(folder, 'rev-parse', '--show-toplevel'));
  // Another machine cannot see this folder.
  const origin = isShared ? await git(checkout, 'config', '--get', 'remote.origin.url').catch(() => '') : '';
  const repository = checkRepository(isRemote(origin) ? origin : pathOf(checkout, origin));
  const head = (): Promise<string> =>
    git(checkout, 'rev-parse', '--verify', 'HEAD').catch(() => {
      throw new CairnError('not_found', `${checkout} has no commit yet. A job sees only what is committed.`);
    });
  const isDirty = !ref && (await git(checkout, '--no-optional-locks', 'status', '--porcelain')) !== '';
  return { name, repository, ref: ref ?? (await head()), checkout, isDirty };
}

/** Each is a URL or a folder, perhaps followed by #REF. */
export async function findTargets(
  git: Git,
  given: { names: string[]; file?: string; ref?: string; isShared: boolean },
): Promise<Target[]> {
  const all = [
    ...given.names.map((name, at) => ({ name, from: process.cwd(), where: `Repository ${at + 1}` })),
    ...(given.file === undefined ? [] : namedIn(given.file)),
  ];
  if (all.length === 0 || all.length > MAX_TARGETS)
    throw new CairnError(
      'invalid_params',
      `Name from 1 to ${MAX_TARGETS} repositories, as arguments or with --repos FILE.`,
    );
  const targets: Target[] = [];
  for (const named of all) {
    try {
      targets.push(await targetOf(git, named, given.ref, given.isShared));
    } catch (cause) {
      throw new CairnError('invalid_params', `${named.where}: ${messageOf(cause)}`, { cause });
    }
  }
  return targets;
}
