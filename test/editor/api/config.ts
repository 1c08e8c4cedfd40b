// Completion and hover, in an editor without the YAML extension.
import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import * as vscode from 'vscode';

async function ask(what, path, text, position) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
  const { uri } = await vscode.workspace.openTextDocument(path);
  return vscode.commands.executeCommand(`vscode.execute${what}Provider`, uri, new vscode.Position(...position));
}

async function keys(...place) {
  const { items } = await ask('CompletionItem', ...place);
  return items.filter(({ kind }) => kind === vscode.CompletionItemKind.Property).map(({ label }) => label);
}

describe('config', () => {
  const folder = vscode.workspace.workspaceFolders[0].uri.fsPath;

  it("completes in a project and in the home's agents, explains a key, and leaves other files alone", async () => {
    assert.deepEqual(await keys(join(folder, 'sub/.cairn/config.yaml'), 'commands:\n  ', [1, 2]), ['allow', 'deny']);
    assert.deepEqual(await keys(join(folder, 'config.yaml'), 'commands:\n  ', [1, 2]), []);
    const [hover] = await ask('Hover', join(process.env.CAIRN_HOME, 'agents/a.yaml'), 'max_steps: 3\n', [0, 2]);
    assert.equal(hover.contents[0].value, 'The most rounds of tool calls in a run.');
  });

  it("completes a workflow's tools, their input and its agents from the host", async () => {
    const place = (name, text) => [join(folder, `.cairn/workflows/${name}.yaml`), `steps:\n  - ${text}`, [9, 99]];
    const values = async (...given) =>
      (await ask('CompletionItem', ...place(...given))).items.map(({ label }) => label);
    assert.match(String(await values('a', 'tool: local:sh')), /local:shell\/run_command/);
    assert.deepEqual(await keys(...place('b', 'tool: local:files/read_file\n    with:\n      path: a\n      ')), [
      'column',
      'limit',
      'offset',
    ]);
    await vscode.workspace.fs.writeFile(
      vscode.Uri.file(join(folder, '.cairn/agents/critic.yaml')),
      Buffer.from('description: Reads'),
    );
    assert.ok((await values('c', 'agent: ')).includes('critic'));
    // As other files, they lose their problems, which later tests would see.
    for (const document of vscode.workspace.textDocuments.filter(({ uri }) => uri.path.includes('/workflows/')))
      await vscode.languages.setTextDocumentLanguage(document, 'plaintext');
  });
});
