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
  return [
    '@echo off',
    'setlocal',
    ...Object.entries(node.variables ?? {}).map(([name, value]) => `set "${name}=${forBatch(value)}"`),
    ...(programs ? [`set "PATH=%PATH%;${forBatch(programs)}"`] : []),
    `"${forBatch(node.path)}" "${forBatch(entry)}" %*`,
  ];
}

export function launcherOf(launch: Launch, platform: NodeJS.Platform): Launcher {
  return platform === 'win32'
    ? { name: 'cairn.cmd', text: `${batchFile(launch).join('\r\n')}\r\n` }
    : { name: 'cairn', text: `${shellScript(launch).join('\n')}\n` };
}
