// Where workflows are kept. The first of a name counts.
import { join } from 'node:path';
import type { WorkflowEntry } from '../../../../protocol/methods/workflows.ts';
import { pluginShelves } from '../../config/plugin-shelves.ts';
import { namesOn, projectShelves, under, type Shelf } from '../../config/shelves.ts';

export interface WorkflowFile {
  path: string;
  shelf: Shelf;
  origin: WorkflowEntry['origin'];
}

export function workflowFiles(home: string, root: string | undefined): WorkflowFile[] {
  const on = (origin: WorkflowFile['origin'], shelves: Shelf[]): WorkflowFile[] =>
    shelves.flatMap((shelf) =>
      namesOn(shelf).flatMap((name) =>
        /\.ya?ml$/i.test(name) ? { path: join(shelf.folder, name), shelf, origin } : [],
      ),
    );
  return [
    ...on(
      'project',
      (root ? projectShelves(root) : []).map((it) => under(it, '.cairn', 'workflows')),
    ),
    ...on('user', [{ folder: join(home, 'workflows') }]),
    ...on('plugin', pluginShelves(home, 'workflows')),
  ];
}
