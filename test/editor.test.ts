// All of test/editor as one file, so that a parallel run gives those tests one job and one editor.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';

/** In this order, the tests that share a window follow each other. */
const LAST = ['review', 'clients', 'history', 'mcp', 'memory', 'workflows', 'voice'].map((it) => `${it}.test.ts`);

const names = readdirSync(join(import.meta.dirname, 'editor')).filter((name) => name.endsWith('.test.ts'));
for (const name of names.toSorted((a, b) => LAST.indexOf(a) - LAST.indexOf(b))) await import(`./editor/${name}`);
