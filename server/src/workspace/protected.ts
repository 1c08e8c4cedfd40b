import { isWithin } from './paths.ts';
import type { Place, Workspace } from './workspace.ts';

/** A file there can loosen policy or make git run a program. Letter case is ignored, as most desktops do. */
export function isProtected({ path, label }: Place, workspace: Workspace, home: string): boolean {
  if (/(^|[\\/])\.(cairn|git)([\\/]|$)/i.test(label)) return true;
  // Either folder may be a link, and a place is known by where links lead.
  return [home, '.cairn', '.cairn/config.yaml', '.git'].some((it) => isWithin(workspace.locate(it).path, path));
}
