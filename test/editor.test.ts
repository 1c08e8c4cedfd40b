// All of test/editor as one file, so that a parallel run gives those tests one job and one editor.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';

for (const name of readdirSync(join(import.meta.dirname, 'editor')).toSorted())
  if (name.endsWith('.test.ts')) await import(`./editor/${name}`);
