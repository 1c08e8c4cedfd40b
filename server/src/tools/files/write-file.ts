import * as z from 'zod';
import { defineTool } from '../../agent/tool.ts';
import { NEWLINE, withEndingsOf, withoutBom } from '../../workspace/lines.ts';
import { refuseFolderName } from '../../workspace/paths.ts';
import { WorkspaceError } from '../../workspace/workspace.ts';
import { propose } from './propose.ts';

export const writeFile = defineTool({
  id: 'local:files/write_file',
  kind: 'change',
  description:
    'Create a file, with any missing folders, or replace one that you have read. To change a part, use edit_file.',
  input: z.strictObject({ path: z.string().min(1), content: z.string() }),
  prepare({ path, content }, context) {
    refuseFolderName(path);
    return propose(path, context.workspace, (before, place) => {
      const knowledge = before === null || context.mayOverwrite ? 'current' : context.knowledgeOf(place, before);
      if (knowledge !== 'current') {
        const cause =
          knowledge === 'none' ? 'exists, and you have not read it in this run' : 'has changed since you read it';
        throw new WorkspaceError(`${place.label} ${cause}. Read it first, or use edit_file.`);
      }
      const text = withoutBom(content);
      return before?.includes('\n') ? withEndingsOf(before, text, NEWLINE) : text;
    });
  },
});
