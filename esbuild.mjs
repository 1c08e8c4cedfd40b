// Builds dist/. Name targets to build only those: node esbuild.mjs server library extension media
import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { promisify } from 'node:util';
import { gzipSync } from 'node:zlib';
import { build } from 'esbuild';
import { requiringBuiltIns, startingFrom, zodInEnglish } from './scripts/bundle-plugins.mjs';
import { writeNotices } from './scripts/notices.mjs';

const common = {
  bundle: true,
  logLevel: 'warning',
  metafile: true,
  target: 'node22',
  // Its main file is UMD, whose requires a bundler cannot follow.
  alias: { 'jsonc-parser': 'jsonc-parser/lib/esm/main.js' },
  sourcemap: process.env.SOURCE_MAPS ? 'inline' : false,
};

const browser = { ...common, target: 'es2023', minify: true };

const splitForNode = {
  outExtension: { '.js': '.mjs' },
  platform: 'node',
  format: 'esm',
  splitting: true,
  banner: { js: "import { createRequire } from 'node:module'; const require = createRequire(import.meta.url);" },
};

/** Split, so that a program loads only the code that it runs. It gives esbuild's account of what went where. */
async function buildProgram(entryPoints, start) {
  const { metafile } = await build({
    ...common,
    ...splitForNode,
    entryPoints,
    outdir: 'dist/server',
    external: ['@vscode/ripgrep'],
    plugins: [start, zodInEnglish, requiringBuiltIns],
    write: false,
    // V8 keeps each loaded file's text, at two bytes a character if one comment strays from ASCII. Names stay, for the
    // stacks in the log.
    minifyWhitespace: true,
    minifySyntax: true,
    legalComments: 'linked',
  });
  return metafile;
}

const targets = {
  async server() {
    // The second is the copy that the tests' hosts share.
    for (const old of ['dist/server', '.cache/runtime', 'dist/fleet']) await rm(old, { recursive: true, force: true });
    const cli = await buildProgram({ cli: 'server/src/cli/main.ts' }, startingFrom('server/src/cli/program.ts'));
    const host = await buildProgram(
      { host: 'server/src/daemon/main.ts' },
      startingFrom('server/src/host.ts', { before: ['server/src/daemon/serve.ts', 'server/src/daemon/log.ts'] }),
    );
    // For the tests of what each program loads.
    await mkdir('.cache', { recursive: true });
    await writeFile('.cache/bundles.json', JSON.stringify({ ...cli.outputs, ...host.outputs }));
    // The runner and the workers. Being outside dist/server keeps them out of the VSIX and of the host's copy.
    const fleet = await build({
      ...common,
      external: ['pg-native'],
      entryPoints: ['server/src/fleet/index.ts', 'server/src/fleet/sweeper.ts'],
      outdir: 'dist/fleet',
      ...splitForNode,
    });
    // The host puts these into an HTML export, and serves the dashboard.
    const page = await build({
      ...browser,
      sourcemap: false,
      entryPoints: [
        { in: 'media/src/export/page.tsx', out: 'page' },
        { in: 'media/src/dashboard/main.tsx', out: 'dashboard' },
        { in: 'media/icons/dashboard.svg', out: 'dashboard' },
      ],
      outdir: 'dist/server',
      loader: { '.ttf': 'dataurl', '.svg': 'copy' },
    });
    writeNotices('server', [cli, host, page.metafile]);
    writeNotices('fleet', [fleet.metafile]);
    // It runs local embedding models. Packed, it is a quarter of the size in each copy that a host runs from.
    const onnx = await readFile(new URL(import.meta.resolve('onnxruntime-web/ort-wasm-simd-threaded.wasm')));
    await writeFile('dist/server/onnx.wasm.gz', gzipSync(onnx, { level: 3 }));
    // The hash names the copy that the host runs from.
    const { version } = JSON.parse(await readFile('package.json', 'utf8'));
    const hash = createHash('sha256').update(version).update(onnx);
    const outputs = Object.keys({ ...cli.outputs, ...host.outputs, ...page.metafile.outputs });
    for (const file of outputs.toSorted()) hash.update(await readFile(file));
    await writeFile('dist/server/build.json', JSON.stringify({ version, hash: hash.digest('hex').slice(0, 16) }));
  },

  // It runs in the caller's process, and starts the host from dist/server.
  async library() {
    for (const folder of ['dist/sdk', 'dist/types']) await rm(folder, { recursive: true, force: true });
    const { metafile } = await build({
      ...common,
      target: 'node20',
      external: ['@vscode/ripgrep', 'zod'],
      entryPoints: ['server/src/sdk/index.ts'],
      outdir: 'dist/sdk',
      ...splitForNode,
    });
    writeNotices('library', [metafile]);
    await promisify(execFile)(process.execPath, [
      'node_modules/typescript/bin/tsc',
      '-p',
      'server/tsconfig.types.json',
    ]);
  },

  async extension() {
    const { metafile } = await build({
      ...common,
      entryPoints: ['client/src/extension.ts'],
      outfile: 'dist/extension.cjs',
      platform: 'node',
      external: ['vscode'],
    });
    writeNotices('extension', [metafile]);
    // Bundled first, because the Node that builds may be too old to run TypeScript.
    const entryPoints = ['server/src/config/json-schemas.ts'];
    const { outputFiles } = await build({ ...common, entryPoints, platform: 'node', format: 'esm', write: false });
    const { JSON_SCHEMAS } = await import(
      `data:text/javascript;base64,${Buffer.from(outputFiles[0].contents).toString('base64')}`
    );
    await mkdir('dist/schemas', { recursive: true });
    for (const [name, schema] of Object.entries(JSON_SCHEMAS))
      await writeFile(`dist/schemas/${name}.json`, JSON.stringify(schema));
  },

  async media() {
    const { metafile } = await build({
      ...browser,
      entryPoints: { webview: 'media/src/webview.tsx' },
      outdir: 'dist/media',
      loader: { '.ttf': 'file' },
    });
    writeNotices('media', [metafile]);
  },
};

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(targets);
await Promise.all(names.map((name) => targets[name]()));
