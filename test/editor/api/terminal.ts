// The command that the extension puts on the PATH of the editor's terminals.
import assert from 'node:assert/strict';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import * as vscode from 'vscode';
import { temporaryFolder, writeFiles } from '../../support/scratch.ts';
import { until } from './until.ts';

describe("the editor's terminal", () => {
  let folder;
  const addToPath = (value) => vscode.workspace.getConfiguration('cairn').update('addToPath', value, true);

  before(() => (folder = temporaryFolder()));
  after(async () => {
    await addToPath(undefined);
    rmSync(folder, { recursive: true });
  });

  /** The terminal's own PATH has no Node and no `cairn`. */
  async function output(command) {
    const terminal = vscode.window.createTerminal({
      shellPath: '/bin/sh',
      shellArgs: ['-c', `{ ${command}; } >output 2>errors </dev/null`],
      cwd: folder,
      env: { CAIRN_HOME: process.env.CAIRN_HOME, PATH: join(folder, 'nothing') },
    });
    await until(vscode.window.onDidCloseTerminal, () => terminal.exitStatus);
    return ['output', 'errors'].map((name) => readFileSync(join(folder, name), 'utf8'));
  }

  it('has a `cairn` that runs a prompt with tools, though no Node is on its PATH', async () => {
    const replies = [
      { calls: [{ name: 'search', with: { pattern: 'b.ried' } }] },
      { expect: 'notes.txt:1:', text: 'Found it.' },
    ];
    writeFiles(folder, { 'notes.txt': 'buried\n', 'script.yaml': JSON.stringify({ replies }) });
    const [printed, errors] = await output('cairn run -m scripted/script.yaml "Where is it?"');
    assert.equal(printed, 'Found it.\n', errors);
  });

  it('has none once the setting is off', async () => {
    await addToPath(false);
    assert.deepEqual(await output('command -v cairn || echo none'), ['none\n', '']);
  });
});
