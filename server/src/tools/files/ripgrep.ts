// What search and list_files share: which files count, and how ripgrep is run.
import { existsSync, statSync } from 'node:fs';
import { dirname, join, relative, resolve, sep } from 'node:path';
import { whyTooSlow } from '../../../../protocol/globs.ts';
import type { ToolContext } from '../../agent/tool.ts';
import { headOf } from '../../text/cap.ts';
import { attempt } from '../../workspace/fs-errors.ts';
import { placeOf } from '../../workspace/paths.ts';
import { findProgram, isProgram } from '../../workspace/programs.ts';
import { WorkspaceError, type Place } from '../../workspace/workspace.ts';
import { missing } from './missing.ts';

const TIMEOUT_SECONDS = 30;
const MAX_ERROR_CHARACTERS = 1000;
const MAX_RESULT_CHARACTERS = 40_000;

export interface Scope {
  /** Ripgrep's arguments for walking it. */
  args: string[];
  /** The file at a path that ripgrep printed, unless the glob leaves it out. */
  admit(path: string): Place | undefined;
}

function inRepository(path: string): boolean {
  return existsSync(join(path, '.git')) || (dirname(path) !== path && inRepository(dirname(path)));
}

/** Ripgrep's own `--glob` would override .gitignore. A glob with no slash is matched against names. */
async function globFilter(glob: string): Promise<(paths: string[]) => boolean> {
  const problem = whyTooSlow(glob);
  if (problem) throw new WorkspaceError(`The glob ${problem}.`);
  const { globTest } = await import('../../workspace/globs.ts');
  const pattern = glob.replace(/^!/, '');
  const matches = globTest([pattern.includes('/') ? pattern : `**/${pattern}`]);
  return (paths) => paths.some((path) => matches(path)) !== glob.startsWith('!');
}

export async function scopeOf(place: Place, glob: string | undefined, root: string): Promise<Scope> {
  const stats = attempt(`read ${place.label}`, () => statSync(place.path, { throwIfNoEntry: false }));
  if (!stats) throw await missing(place, root);
  if (!stats.isFile() && !stats.isDirectory()) throw new WorkspaceError(`${place.label} is not a file or a folder.`);
  const filter = glob && glob !== '!' ? await globFilter(glob) : undefined;
  // A file type does respect .gitignore, and spares reading files that the glob would leave out.
  const extension = /^[^!]*(\*\.\w+)$/.exec(glob ?? '')?.[1];
  return {
    args: [
      '--hidden',
      '--glob=!.git',
      '--sort=path',
      // In a repository, this flag would also apply the .gitignore files above it, which git does not.
      ...(inRepository(place.path) ? [] : ['--no-require-git']),
      ...(extension ? [`--type-add=wanted:${extension}`, '--type=wanted'] : []),
      '--',
      place.inside ? `./${place.label}` : place.path,
    ],
    admit(printed) {
      const file = placeOf(root, resolve(root, printed));
      return !filter || filter([file.label, relative(place.path, file.path).replaceAll(sep, '/')]) ? file : undefined;
    },
  };
}

export type Searcher = Pick<ToolContext, 'workspace' | 'supervisor' | 'variables' | 'ripgrep'>;

export interface Query {
  args: string[];
  input?: string;
  separator: string;
  /** Gets each record, until it gives false. */
  take(record: string): boolean;
}

/** Gives a note for the model when the results are incomplete for a reason other than `take`. */
export async function ripgrep(query: Query, context: Searcher, signal: AbortSignal): Promise<string | undefined> {
  const { workspace, supervisor, variables } = context;
  const file =
    context.ripgrep && isProgram(context.ripgrep) ? context.ripgrep : findProgram('rg', variables, workspace.root);
  if (!file) {
    throw new WorkspaceError('ripgrep was not found. Ask the user to install it (rg on PATH), or use grep and find.');
  }
  const enough = new AbortController();
  let rest = '';
  let errors = '';
  const exit = await supervisor.run({
    file,
    args: ['--no-config', '--null', '--no-messages', ...query.args],
    input: query.input,
    folder: workspace.root,
    variables,
    timeoutMs: TIMEOUT_SECONDS * 1000,
    signal: AbortSignal.any([signal, enough.signal]),
    output(text) {
      if (enough.signal.aborted) return;
      const records = (rest + text).split(query.separator);
      rest = records.pop() ?? '';
      if (!records.every((record) => query.take(record))) enough.abort();
    },
    errors: (text) => (errors = headOf(errors + text, MAX_ERROR_CHARACTERS)),
  });
  signal.throwIfAborted();
  if (exit.ended === 'timeout') return `[Stopped after ${TIMEOUT_SECONDS} s. Give a narrower path.]`;
  if (exit.ended || exit.code === 0 || exit.code === 1) return undefined;
  // With --no-messages, ripgrep is silent about files that it cannot open, and explains only a fatal error.
  if (errors) throw new WorkspaceError(errors.trim());
  return '[Some files could not be read.]';
}

/** The first `max` lines, or as many as fit, and `advice` if there were more. */
export function firstLines(lines: string[], max: number, advice: string): string[] {
  let size = 0;
  const shown = lines.slice(0, max).filter((line) => (size += line.length + 1) <= MAX_RESULT_CHARACTERS);
  return shown.length < lines.length ? [...shown, `[Only the first ${shown.length} are shown. ${advice}]`] : shown;
}
