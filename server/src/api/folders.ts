import { realpathSync, statSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { CairnError, messageOf } from '../../../protocol/errors.ts';
import type { Ledger } from '../ledger/ledger.ts';
import type { SessionRecord } from '../ledger/sessions.ts';

/** The real path of a workspace, so that every way to reach a folder finds the same sessions. */
export function folderOf(uri: string): string;
export function folderOf(uri: string | undefined): string | undefined;
export function folderOf(uri: string | undefined): string | undefined {
  return uri === undefined ? undefined : checkFolder(pathOf(uri));
}

/** Whether or not anything is there. */
export function pathOf(uri: string): string {
  try {
    const path = fileURLToPath(uri);
    // The system refuses some paths outright, such as one with a NUL or a name that is too long.
    statSync(path, { throwIfNoEntry: false });
    return path;
  } catch (error) {
    throw new CairnError('invalid_params', `${uri} is no file: URI of this machine (${messageOf(error)}).`);
  }
}

/** The same, for a folder whose sessions are wanted. They follow it here if it was renamed. */
export function workspaceOf({ folders }: Ledger, uri: string): string {
  const path = folderOf(uri);
  folders.visit(path);
  return path;
}

/** Where a request stands that names a session, a workspace, both or neither. */
export function locate(
  ledger: Ledger,
  workspace: string | undefined,
  sessionId: string | undefined,
): { session?: SessionRecord; root?: string } {
  const given = workspace && workspaceOf(ledger, workspace);
  const session = sessionId === undefined ? undefined : ledger.sessions.get(sessionId, given);
  return { session, root: session?.workspace ?? given };
}

export function checkFolder(path: string): string {
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) return realpathSync.native(path);
  throw new CairnError('not_found', `${path} is not a folder. Create it, or name one that exists.`);
}
