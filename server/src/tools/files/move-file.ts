import * as z from 'zod';
import { defineTool, type Action, type ToolContext, type ToolOutput } from '../../agent/tool.ts';
import { fingerprint } from '../../text/fingerprint.ts';
import { asSpelled, refuseFolderName } from '../../workspace/paths.ts';
import type { FileMove } from '../../workspace/workspace.ts';
import { missing } from './missing.ts';
import { withholdFailure } from './withhold.ts';

function report({ from, to, text }: FileMove, context: ToolContext): ToolOutput {
  if (!to) return { text: `Deleted ${from.label}.` };
  const isKnown = text !== undefined && context.knowledgeOf(from, text) === 'current';
  return {
    text: `Moved ${from.label} to ${to.label}.`,
    seen: isKnown ? { path: to.path, fingerprint: fingerprint(text) } : undefined,
  };
}

function prepareMove(input: { path: string; new_path?: string }, context: ToolContext): Promise<Action> {
  const { workspace } = context;
  for (const path of [input.path, input.new_path ?? '']) refuseFolderName(path);
  const from = asSpelled(workspace.root, workspace.locateEntry(input.path));
  const to = input.new_path === undefined ? undefined : workspace.locateEntry(input.new_path);

  async function prepare(): Promise<Action> {
    const move = workspace.planMove(from, to);
    if (!move) throw await missing(from, workspace.root);
    return {
      kind: 'move',
      move,
      run() {
        workspace.move(move);
        return Promise.resolve(report(move, context));
      },
    };
  }
  // An earlier move of the same reply may have cleared the way by then.
  const retry = (): Promise<ToolOutput> => prepare().then(() => ({ text: '', next: input }));
  return withholdFailure(to ? [from, to] : [from], workspace, prepare, retry);
}

export const deleteFile = defineTool({
  id: 'local:files/delete_file',
  kind: 'move',
  description: 'Delete a file.',
  input: z.strictObject({ path: z.string().min(1) }),
  prepare: prepareMove,
});

export const moveFile = defineTool({
  id: 'local:files/move_file',
  kind: 'move',
  description: 'Rename or move a file. Makes missing folders, and never overwrites.',
  input: z.strictObject({ path: z.string().min(1), new_path: z.string().min(1) }),
  prepare: prepareMove,
});
