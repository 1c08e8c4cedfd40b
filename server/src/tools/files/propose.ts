import { messageOf } from '../../../../protocol/errors.ts';
import type { Action } from '../../agent/tool.ts';
import { NoChange, WorkspaceError, type FileChange, type Place, type Workspace } from '../../workspace/workspace.ts';
import { withholdFailure } from './withhold.ts';

function refuseBrokenNotebook({ place, after }: FileChange): void {
  if (!/\.ipynb$/i.test(place.path)) return;
  try {
    JSON.parse(after);
  } catch (error) {
    throw new WorkspaceError(
      `${place.label} would no longer be valid JSON (${messageOf(error)}). Check quotes, escapes and commas.`,
    );
  }
}

/** `rewrite` gives the new text. A change that could not be written is refused, so that nobody is asked to review it. */
export function propose(
  path: string,
  workspace: Workspace,
  rewrite: (before: string | null, place: Place) => string | Promise<string>,
): Promise<Action> {
  const place = workspace.locate(path);
  return withholdFailure([place], workspace, async () => {
    const before = await workspace.readText(place);
    const change = { place, before, after: await rewrite(before, place) };
    if (change.after === before) {
      throw new NoChange(
        `That would change nothing in ${place.label}. Line endings are kept as they are: to convert them, use a command.`,
      );
    }
    refuseBrokenNotebook(change);
    await workspace.check(change);
    return { kind: 'change', change };
  });
}
