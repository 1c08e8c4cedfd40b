import type { Source } from '../source.ts';

export const source: Source<'files'> = { check() {}, async watch() {} };
