// What the server's bundles need of esbuild beyond its options. Each saves start-up time and memory.
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';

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

/**
 * Writes the files of a build that has `write: false` and a `require`. Importing one of Node's own modules reads all its
 * exports, and so loads whatever they stand for, where `require` reads only those that are named.
 */
export const requiringBuiltIns = {
  name: 'requiring-built-ins',
  setup(builder) {
    builder.onEnd(({ outputFiles = [] }) => {
      for (const { path, text } of outputFiles) {
        const required = text.replaceAll(
          /import\{([\w$ ,]+)\}from("node:[\w/]+");/g,
          (_, names, module) => `var{${names.replaceAll(' as ', ':')}}=require(${module});`,
        );
        mkdirSync(dirname(path), { recursive: true });
        writeFileSync(path, required);
      }
    });
  },
};
