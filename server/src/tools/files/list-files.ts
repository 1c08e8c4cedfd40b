import * as z from 'zod';
import { defineTool, type ToolOutput } from '../../agent/tool.ts';
import type { Place } from '../../workspace/workspace.ts';
import { firstLines, ripgrep, scopeOf, type Searcher } from './ripgrep.ts';

const MAX_LISTED = 500;
const MAX_COUNTED = 100_000;

/** Folds files into their folders, as deep as fits, so that one big folder does not hide the others. */
function overview(files: string[], folderDepth: number): string[] {
  const paths = files.map((file) => file.split('/'));
  let best: string[] | undefined;
  for (let depth = folderDepth + 1; ; depth++) {
    const counts = new Map<string, number>();
    for (const parts of paths) {
      const entry = parts.slice(0, depth).join('/') + (parts.length > depth ? '/' : '');
      counts.set(entry, (counts.get(entry) ?? 0) + 1);
    }
    const lines = [...counts].map(([entry, count]) =>
      entry.endsWith('/') ? `${entry} (${count} ${count === 1 ? 'file' : 'files'})` : entry,
    );
    if (lines.length > MAX_LISTED) return best ?? lines;
    best = lines;
  }
}

export async function listFolder(
  place: Place,
  glob: string | undefined,
  context: Searcher,
  signal: AbortSignal,
): Promise<ToolOutput> {
  const scope = await scopeOf(place, glob, context.workspace.root);
  const files: string[] = [];
  const take = (record: string): boolean => {
    const label = scope.admit(record)?.label;
    return label === undefined || files.push(label) < MAX_COUNTED;
  };
  const note = await ripgrep({ args: ['--files', ...scope.args], separator: '\0', take }, context, signal);
  const depth = place.label === '.' ? 0 : place.label.split('/').length;
  const entries = files.length > MAX_LISTED ? overview(files, depth) : files;
  const lines = firstLines(entries, MAX_LISTED, 'Give a narrower path or glob.');
  if (files.length === MAX_COUNTED) lines.push(`[Stopped at ${MAX_COUNTED} files. Give a narrower path.]`);
  const data = { output: files.length === MAX_COUNTED || note ? null : files.join('\n') };
  return { text: [...lines, ...(note ? [note] : [])].join('\n') || 'No files.', data };
}

export const listFiles = defineTool({
  id: 'local:files/list_files',
  kind: 'read',
  description: 'List the files under a folder, at any depth, except those in .gitignore.',
  input: z.strictObject({
    path: z.string().optional().describe('Default: the workspace'),
    glob: z.string().optional().describe('Such as *.ts or src/**/*.test.js'),
  }),
  prepare({ path = '.', glob }, context) {
    const place = context.workspace.locate(path);
    return {
      kind: 'read',
      place,
      run: ({ signal }) => listFolder(place, glob, context, signal),
    };
  },
});
