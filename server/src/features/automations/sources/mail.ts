import type { Source } from '../source.ts';

export const source: Source<'mail'> = { check() {}, async watch() {} };
