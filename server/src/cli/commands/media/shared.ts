import { accessSync, constants, statSync, writeFileSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import type { Command } from 'commander';
import { refuseLargeAudio } from '../../../../../protocol/audio-size.ts';
import { CairnError, messageOf } from '../../../../../protocol/errors.ts';
import { setInConfig } from '../../../../../protocol/media-routes.ts';
import type { Context } from '../../context.ts';
import { readImport } from '../../read-import.ts';

export interface Flags {
  session?: string;
  json?: boolean;
}

/** `printed` is what `--json` prints. */
export function withFlags(command: Command, printed: string, session = "go by this session's routes"): Command {
  return command.option('--session <id-or-name>', session).option('--json', `print ${printed}`);
}

export function whose(context: Context, { session }: Flags): { workspace: string; sessionId?: string } {
  return { workspace: context.workspace(), sessionId: session };
}

export async function readRecording(file: string): Promise<{ name: string; data: string }> {
  const name = file === '-' ? 'stdin' : basename(file).slice(-200);
  if (file !== '-') refuseLargeAudio(name, statSync(file, { throwIfNoEntry: false })?.size ?? 0);
  return { name, data: (await readImport(file, (size) => refuseLargeAudio(name, size))).toString('base64') };
}

/** Refuses a path before anything is paid for, and gives what writes there. `-` is stdout. */
export function writerTo(path: string, { json }: Flags, flag: 'w' | 'wx' = 'w'): (bytes: Buffer) => void {
  if (path === '-') {
    if (process.stdout.isTTY || json)
      throw new CairnError('invalid_params', '"--out -" is for a pipe, and does not go with --json. Name a file.');
    return (bytes) => void process.stdout.write(bytes);
  }
  function attempt(work: () => void): void {
    try {
      work();
    } catch (cause) {
      throw new CairnError('invalid_params', `Cannot write ${path}: ${messageOf(cause)}. Give --out another path.`, {
        cause,
      });
    }
  }
  attempt(() => {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (stats?.isDirectory()) throw new Error('it is a folder');
    accessSync(stats ? path : dirname(resolve(path)), constants.W_OK);
  });
  return (bytes) => attempt(() => writeFileSync(path, bytes, { flag }));
}

/** In the session, or else in the user's config. With no value, it is taken out. */
export async function choose(context: Context, name: string, value: string | undefined, flags: Flags): Promise<void> {
  const { client, stdout, stderr } = context;
  const key = `media.${name}`;
  let place: string;
  if (flags.session === undefined) {
    place =
      value === undefined ? (await client.call('config/unset', { key })).path : await setInConfig(client, name, value);
  } else {
    const { id: sessionId } = await client.call('session/get', {
      sessionId: flags.session,
      workspace: context.workspace(),
    });
    await client.call('session/update', { sessionId, pins: { media: { [name]: value ?? null } } });
    place = `session ${sessionId}`;
  }
  const routes = await client.call('media/routes', whose(context, flags));
  if (flags.json) return stdout.json(routes);
  stdout.line(value === undefined ? `${key} is no longer set in ${place}.` : `Set ${key} to ${value} in ${place}.`);
  const now = name === 'voice' ? routes.voice : routes.items.find(({ route }) => route === name)?.target;
  if (value !== undefined && now !== value)
    stderr.line(`Here it is still ${now}, by CAIRN_MEDIA_${name.toUpperCase()} or the project's config.`, 'yellow');
}

export function printRows({ stdout }: Context, rows: string[][]): void {
  const cells = rows.map((row) => row.map((cell) => cell.replaceAll(/\s+/g, ' ')));
  const widths = (cells[0] ?? []).map((_, column) => Math.max(...cells.map((row) => row[column]?.length ?? 0)));
  for (const row of cells)
    stdout.line(
      row
        .map((cell, column) => cell.padEnd(widths[column] ?? 0))
        .join('  ')
        .trimEnd(),
    );
}
