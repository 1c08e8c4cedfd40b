import * as z from 'zod';
import { defineTool, type ToolContext } from '../../agent/tool.ts';
import { standardName } from '../../workspace/encoding.ts';
import { isWithin } from '../../workspace/paths.ts';
import type { Place, Workspace } from '../../workspace/workspace.ts';
import { firstLines, ripgrep, scopeOf, type Scope } from './ripgrep.ts';

const MAX_MATCHES = 200;
const FORMAT = ['--line-number', '--with-filename', '--crlf', '--max-columns=300', '--max-columns-preview'];
const MATCH = /^([^\0]*)\0(\d+:.*?)\r?$/s;
/** Printed for a binary file that is searched by name. */
const BINARY_MATCH = /^(.*):( binary file matches) /;

interface Hit {
  label: string;
  /** The line's number, a colon and its text. */
  line: string;
}

/** Ripgrep's order: by each part of the path in turn. */
function byPath(a: Hit, b: Hit): number {
  const [left, right] = [a.label.replaceAll('/', '\0'), b.label.replaceAll('/', '\0')];
  return left < right ? -1 : Number(left > right);
}

/** Gathers one hit more than is shown. `labelOf` may turn a file down. */
function gatherInto(hits: Hit[], labelOf: (path: string) => string | undefined): (record: string) => boolean {
  let count = 0;
  return (record) => {
    const [, path, line] = MATCH.exec(record) ?? BINARY_MATCH.exec(record) ?? [];
    const label = path && labelOf(path);
    if (!label || !line) return true;
    hits.push({ label, line });
    return ++count <= MAX_MATCHES;
  };
}

/** A secret that is itself the `place` searched has been asked for. Nothing tells whether any other one matched. */
function withoutSecrets(scope: Scope, place: Place, workspace: Workspace): Scope {
  return {
    args: scope.args,
    admit(printed) {
      const file = scope.admit(printed);
      return file && (file.path === place.path || !workspace.isSecret(file)) ? file : undefined;
    },
  };
}

/** The files with unsaved text that a search of `place` would visit. Only ripgrep knows which are ignored. */
async function unsavedIn(place: Place, scope: Scope, context: ToolContext, signal: AbortSignal): Promise<Place[]> {
  const unsaved = context.workspace.unsaved().filter(({ path }) => isWithin(place.path, path));
  const unseen = new Set(unsaved.map(({ label }) => label));
  const take = (record: string): boolean => !unseen.delete(scope.admit(record)?.label ?? '') || unseen.size > 0;
  if (unseen.size > 0) await ripgrep({ args: ['--files', ...scope.args], separator: '\0', take }, context, signal);
  return unsaved.filter(({ label }) => !unseen.has(label));
}

export const search = defineTool({
  id: 'local:files/search',
  kind: 'read',
  description:
    'Find lines that match a ripgrep regular expression, as path:line:text. Skips secrets and files in .gitignore.',
  input: z.strictObject({
    pattern: z.string().min(1).describe('Start with (?i) to ignore case'),
    path: z.string().optional().describe('A file or folder. Default: the workspace'),
    glob: z.string().optional().describe('Only such files, as in *.ts'),
  }),
  prepare({ pattern, path = '.', glob }, context) {
    const { workspace } = context;
    const place = workspace.locate(path);
    return {
      kind: 'read',
      place,
      async run({ signal }) {
        const scope = withoutSecrets(await scopeOf(place, glob, workspace.root), place, workspace);
        const args = [...FORMAT, '--regexp', pattern];
        const hits: Hit[] = [];
        const unsaved = await unsavedIn(place, scope, context, signal);
        for (const file of unsaved) {
          const input = (await workspace.readText(file)) ?? '';
          const take = gatherInto(hits, () => file.label);
          await ripgrep({ args: [...args, '-'], input, separator: '\n', take }, context, signal);
        }

        const encoding = standardName(workspace.encoding);
        if (encoding !== 'utf-8') args.push(`--encoding=${encoding}`);
        const take = gatherInto(hits, (printed) => {
          const label = scope.admit(printed)?.label;
          return unsaved.some((file) => file.label === label) ? undefined : label;
        });
        const note = await ripgrep({ args: [...args, ...scope.args], separator: '\n', take }, context, signal);

        const found = hits.toSorted(byPath).map(({ label, line }) => `${label}:${line}`);
        const lines = firstLines(found, MAX_MATCHES, 'Give a narrower pattern, path or glob.');
        const data = { output: found.length > MAX_MATCHES || note ? null : found.join('\n') };
        return { text: [...lines, ...(note ? [note] : [])].join('\n') || 'No matches.', data };
      },
    };
  },
});
