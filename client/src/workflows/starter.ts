// A new workflow's file.
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as vscode from 'vscode';
import { requireLocalHost } from '../host/far-side.ts';
import { ask, pick } from '../prompts.ts';
import { nameOf, windowFolders } from '../sessions/roots.ts';
import { asLabel } from '../text.ts';

const starterOf = (
  name: string,
): string => `# Press Run above, or send /${name} in the chat. Ctrl+Space lists what can go at the cursor.
name: ${JSON.stringify(name)}
description: Summarizes the latest commits

params:
  count: { type: integer, default: 5, description: How many commits }

# A step has one of tool, prompt, ask, event, assert, steps and parallel.
# It may add when, foreach, retry, timeout and on_error.
steps:
  - id: log
    tool: local:shell/run_command
    with:
      # \${…} holds an expression over params and earlier steps. In a command it stays one word.
      command: git log --oneline -n \${params.count}

  - id: summary
    read_only: true
    prompt: |
      Summarize these commits in three lines:
      \${steps.log.output}

output: \${steps.summary.text}
`;

export async function newWorkflow(home: string): Promise<void> {
  requireLocalHost('A new workflow', 'Add it to .cairn/workflows there.');
  const title = 'New Workflow';
  const places = [
    ...windowFolders().map((folder) => ({
      label: asLabel(nameOf(folder)),
      description: 'for this project, in .cairn/workflows',
      folder: join(vscode.Uri.parse(folder).fsPath, '.cairn', 'workflows'),
    })),
    { label: 'Home', description: 'for all your projects', folder: join(home, 'workflows') },
  ];
  const place = places.length > 1 ? await pick(places, { title, placeHolder: 'Where does it go?' }) : places[0];
  if (!place) return;

  function check(name: string): string | undefined {
    if (!/^[a-z][\w-]{0,63}$/i.test(name)) return 'Use up to 64 letters, digits, - and _, starting with a letter.';
    const taken = ['yaml', 'yml'].some((ending) => existsSync(join(place?.folder ?? '', `${name}.${ending}`)));
    return taken ? 'There is a workflow with that name.' : undefined;
  }
  const name = await ask({ title, placeHolder: 'Its name, such as release-notes', check });
  if (!name) return;
  const path = join(place.folder, `${name}.yaml`);
  mkdirSync(home, { recursive: true, mode: 0o700 });
  mkdirSync(place.folder, { recursive: true });
  writeFileSync(path, starterOf(name), { flag: 'wx' });
  await vscode.window.showTextDocument(vscode.Uri.file(path));
}
