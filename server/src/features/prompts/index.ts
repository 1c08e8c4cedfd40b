// The project's and the user's command files.
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { Feature } from '../../agent/feature.ts';
import { commandsOn } from '../../config/command-files.ts';
import { projectShelves, under, type Shelf } from '../../config/shelves.ts';

export function promptsFeature(home: string): Feature {
  return {
    commands(config, root) {
      const shelves: Shelf[] = [
        ...(root ? projectShelves(root) : []).flatMap((it) =>
          ['.cairn', '.claude'].map((name) => under(it, name, 'commands')),
        ),
        { folder: join(home, 'commands') },
        { folder: join(homedir(), '.claude', 'commands') },
      ];
      return shelves.flatMap((shelf) => commandsOn(shelf, root ?? home, config.files.secrets));
    },
  };
}
