import type { Source } from '../source.ts';

export const source: Source<'feed'> = { check() {}, async watch() {} };
