import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { launcherOf } from '../../client/src/host/launcher.ts';
import { scratchFolder } from '../support/scratch.ts';

describe("the extension's launcher for `cairn`", () => {
  it('passes arguments, variables and the status through, whatever its paths hold', () => {
    const odd = `O'Brien's $HOME "é" \`x\``;
    const program = 'console.log(JSON.stringify([process.argv.slice(2), process.env.A, process.env.PATH]))';
    const folder = scratchFolder({ [`${odd}/cli.mjs`]: `${program}; process.exitCode = 3` });
    const node = { path: process.execPath, variables: { A: odd } };
    const { name, text } = launcherOf({ node, entry: join(folder, odd, 'cli.mjs'), programs: odd }, 'linux');
    writeFileSync(join(folder, name), text, { mode: 0o755 });

    const { status, stdout } = spawnSync(join(folder, name), ['a b', '', '*'], { env: { PATH: '/own' } });
    assert.deepEqual([status, JSON.parse(String(stdout))], [3, [['a b', '', '*'], odd, `/own:${odd}`]]);
  });

  it('is a batch file on Windows, where a percent sign in a path is doubled', () => {
    const node = { path: String.raw`C:\VS Code\Code.exe`, variables: { ELECTRON_RUN_AS_NODE: '1' } };
    const { name, text } = launcherOf({ node, entry: String.raw`C:\100% & more\cli.mjs` }, 'win32');
    assert.equal(name, 'cairn.cmd');
    assert.deepEqual(text.split('\r\n'), [
      '@echo off',
      'setlocal',
      'set "ELECTRON_RUN_AS_NODE=1"',
      String.raw`"C:\VS Code\Code.exe" "C:\100%% & more\cli.mjs" %*`,
      '',
    ]);
  });

  it('has cmd.exe read a path with an accent as UTF-8', () => {
    const { text } = launcherOf({ node: { path: 'node' }, entry: String.raw`C:\José\cli.mjs` }, 'win32');
    assert.deepEqual(text.split('\r\n').slice(3), [
      'chcp 65001 <nul >nul',
      String.raw`chcp %CONSOLE_PAGE% <nul >nul & "node" "C:\José\cli.mjs" %*`,
      '',
    ]);
  });
});
