// A window connects at its first use of Cairn. It also joins a host that something else has started, so that the
// inbox's news reaches the user, and a terminal can use the editor's models.
import { unwatchFile, watchFile } from 'node:fs';
import { join } from 'node:path';
import * as vscode from 'vscode';
import { messageOf } from '../../../protocol/errors.ts';
import { findSocket } from '../../../server/src/daemon/connect.ts';
import type { Host } from './connection.ts';

const POLL_MS = 1000;

export function joinRunningHost(
  host: Pick<Host, 'client' | 'home' | 'isConnected'>,
  log: vscode.LogOutputChannel,
): vscode.Disposable {
  const { client, home } = host;
  const pointer = join(home, 'host.json');

  async function consider(): Promise<void> {
    if (host.isConnected() || !vscode.workspace.isTrusted) return;
    const found = await findSocket({ home, warn: (message) => log.warn(message) });
    found?.socket.destroy();
    if (found) await client.call('host/status', {});
  }

  const look = (): void => void consider().catch((error: unknown) => log.warn(messageOf(error)));
  // By polling, because the home may not exist yet.
  watchFile(pointer, { interval: POLL_MS, persistent: false }, look);
  look();
  return vscode.Disposable.from(
    { dispose: () => unwatchFile(pointer, look) },
    vscode.workspace.onDidGrantWorkspaceTrust(look),
  );
}
