// The script that stands for `cairn` where only the extension is installed.

export interface Launch {
  node: { path: string; variables?: Record<string, string> };
  /** The built command. */
  entry: string;
  /** A folder of programs that the command may need, searched after the user's own. */
  programs?: string;
}

export interface Launcher {
  name: string;
  text: string;
}

const forShell = (word: string): string => `'${word.replaceAll("'", `'\\''`)}'`;
/** Between double quotes, a batch file gives meaning to nothing else that a path can hold. */
const forBatch = (word: string): string => word.replaceAll('%', '%%');

function shellScript({ node, entry, programs }: Launch): string[] {
  return [
    '#!/bin/sh',
    ...Object.entries(node.variables ?? {}).map(([name, value]) => `export ${name}=${forShell(value)}`),
    ...(programs ? [`export PATH="$PATH":${forShell(programs)}`] : []),
    `exec ${forShell(node.path)} ${forShell(entry)} "$@"`,
  ];
}

function batchFile({ node, entry, programs }: Launch): string[] {
  const settings = [
    ...Object.entries(node.variables ?? {}).map(([name, value]) => `set "${name}=${forBatch(value)}"`),
    ...(programs ? [`set "PATH=%PATH%;${forBatch(programs)}"`] : []),
  ];
  const command = `"${forBatch(node.path)}" "${forBatch(entry)}" %*`;
  const isAscii = !/\P{ASCII}/u.test(settings.join('') + command);
  return ['@echo off', 'setlocal', ...(isAscii ? [...settings, command] : readAsUtf8(settings, command))];
}

/**
 * cmd.exe reads each line in the console's code page, and reads it whole before any of it runs. So the last line can
 * give the console its own page back. `chcp` would use up the command's input.
 */
function readAsUtf8(settings: string[], command: string): string[] {
  return [
    `for /f "tokens=2 delims=:." %%p in ('chcp ^<nul') do set "CONSOLE_PAGE=%%p"`,
    'chcp 65001 <nul >nul',
    ...settings,
    `chcp %CONSOLE_PAGE% <nul >nul & ${command}`,
  ];
}

export function launcherOf(launch: Launch, platform: NodeJS.Platform): Launcher {
  return platform === 'win32'
    ? { name: 'cairn.cmd', text: `${batchFile(launch).join('\r\n')}\r\n` }
    : { name: 'cairn', text: `${shellScript(launch).join('\n')}\n` };
}
