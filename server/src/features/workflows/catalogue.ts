// The workflows that have names.
import { pathToFileURL } from 'node:url';
import { CairnError } from '../../../../protocol/errors.ts';
import type { WorkflowEntry } from '../../../../protocol/methods/workflows.ts';
import type { AgentParts } from '../../agent/active-run.ts';
import { orProblem, readShelved } from '../../config/shelves.ts';
import { nearest } from '../../text/nearest.ts';
import { workflowFiles } from './files.ts';
import { asName, readWorkflow, stemOf } from './read.ts';

/** A broken file keeps its name, so that running it says what is wrong. With no `source`, it cannot be read. */
export interface Listed extends WorkflowEntry {
  path: string;
  source?: string;
}

const keyOf = (name: string): string => asName(name.normalize()).toLowerCase();

export function listWorkflows({ home, configFiles }: AgentParts, root: string | undefined): Listed[] {
  const { secrets } = configFiles.load(root).config.files;
  const found = new Map<string, { listed: Listed; folder: string }>();
  for (const { path, shelf, origin } of workflowFiles(home, root)) {
    const read = orProblem(() => ({ source: readShelved(path, shelf, root ?? home, secrets) }));
    const { workflow, problems: [first] = [] } = 'source' in read ? readWorkflow(read.source, path) : {};
    const { name = asName(stemOf(path)), description, params = [] } = workflow ?? {};
    const problem = first && `${path}:${first.line}: ${first.message}`;
    const shown = params.map((it) => (it.secret && it.default !== undefined ? { ...it, default: '' } : it));
    const listed = { name, description, params: shown, origin, path, uri: pathToFileURL(path).href, problem, ...read };
    const other = found.get(keyOf(name));
    if (!other) found.set(keyOf(name), { listed, folder: shelf.folder });
    else if (other.folder === shelf.folder) {
      const clash = `${other.listed.path} and ${path} are both named "${name}". Rename one.`;
      Object.assign(other.listed, { problem: clash, source: undefined });
    }
  }
  return [...found.values()].map(({ listed }) => listed);
}

/** By its name, or else its file's. */
export function workflowNamed(parts: AgentParts, root: string, name: string): Listed {
  const all = listWorkflows(parts, root);
  const listed = all.find((it) => keyOf(it.name) === keyOf(name)) ?? all.find(({ path }) => stemOf(path) === name);
  if (listed) return listed;
  const guess = nearest(
    name,
    all.map((it) => it.name),
  );
  const remedy = guess ? `Did you mean "${guess}"?` : 'Put its file in .cairn/workflows.';
  throw new CairnError('not_found', `There is no workflow "${name}". ${remedy}`);
}

export function sourceOf({ source, problem }: Listed): string {
  if (source === undefined) throw new CairnError('workflow_invalid', problem ?? '');
  return source;
}
