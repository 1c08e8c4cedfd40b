// What the server's bundles need of esbuild beyond its options. Both save start-up time and memory.
import { resolve } from 'node:path';

/** These run in a thread or a process of their own, where nothing is loaded already. */
const APART = /(-thread|[\\/]child)\.ts$/;

/**
 * Puts all that `start` imports into one file. esbuild makes a chunk of each set of modules that the same lazy parts
 * need, which is over a hundred files for Node to resolve and link. If every lazy part needs all of `start`, which is
 * loaded by then, there is one such set.
 */
export function startingFrom(start, { before = [] } = {}) {
  const anchor = resolve(start);
  const early = new Set([anchor, ...before.map((path) => resolve(path))]);
  return {
    name: 'starting-from',
    setup(builder) {
      builder.onResolve({ filter: /^\..*\.ts$/ }, ({ kind, path, importer, resolveDir }) => {
        const lazy = resolve(resolveDir, path);
        if (kind !== 'dynamic-import' || early.has(lazy) || APART.test(lazy) || APART.test(importer)) return undefined;
        return { path: lazy, suffix: '?lazy' };
      });
      builder.onLoad({ filter: /\.ts$/ }, ({ path, suffix }) =>
        suffix ? { contents: `import ${JSON.stringify(anchor)}; export * from ${JSON.stringify(path)};` } : undefined,
      );
    },
  };
}

/** A library that imports `z` whole would put zod's 60 translations, which nothing uses, into every host. */
export const zodInEnglish = {
  name: 'zod-in-english',
  setup(builder) {
    builder.onLoad({ filter: /zod[\\/]v4[\\/]locales[\\/]index\.js$/ }, () => ({
      contents: "export { default as en } from './en.js';",
    }));
  },
};
