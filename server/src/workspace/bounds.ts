import { dirname } from 'node:path';
import { isWithin } from './paths.ts';

/** What a sandbox is to enforce, on any system. All paths are real. */
export interface Bounds {
  writable: string[];
  /** Inside those, and yet not to be written. Of two paths, one inside the other, the inner one counts. */
  readOnly: string[];
  /** Hidden, but for any writable folder in it. */
  home: string;
  /** Folders in the home that may be read all the same. */
  readable?: string[];
  temporary: string;
  network: boolean;
}

/** The writable folders above these paths. Renaming one would carry a path out from under its rule. */
export function foldersAbove(paths: string[], writable: string[]): string[] {
  const found = new Set<string>();
  for (let path of paths) {
    while (path !== dirname(path)) found.add((path = dirname(path)));
  }
  return [...found].filter((folder) => writable.some((root) => isWithin(root, folder)));
}
