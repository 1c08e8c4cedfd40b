import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../support/lab.ts';

const readBuilt = (path) => readFileSync(join(ROOT, path), 'utf8');

/** The source files in a bundle, and in those that it reaches by these kinds of import. */
function sourcesOf(entry, ...kinds) {
  const outputs = JSON.parse(readBuilt('.cache/bundles.json'));
  const files = new Set([Object.keys(outputs).find((path) => outputs[path].entryPoint?.endsWith(entry))]);
  for (const file of files) {
    for (const { path, kind, external } of outputs[file].imports)
      if (kinds.includes(kind) && !external) files.add(path);
  }
  return [...files].flatMap((file) => Object.keys(outputs[file].inputs));
}

describe('the build', () => {
  it('starts the command with no library but its parser and its connection', () => {
    const libraries = sourcesOf('cli/main.ts', 'import-statement').flatMap(
      (path) => /node_modules\/([^/]+)/.exec(path)?.[1] ?? [],
    );
    assert.deepEqual(new Set(libraries), new Set(['commander', 'vscode-jsonrpc']));
  });

  it("never loads the host in a thread or in a plugin's process", () => {
    const loadsHost = (entry) => sourcesOf(entry, 'import-statement', 'dynamic-import').includes('server/src/host.ts');
    const entries = ['daemon/main.ts', 'search-thread.ts', 'onnx-thread.ts', 'pdf-thread.ts', 'plugins/child.ts'];
    assert.deepEqual(entries.filter(loadsHost), ['daemon/main.ts']);
  });

  it('has the licences of what it bundles', () => {
    assert.match(readBuilt('dist/notices/server.txt'), /^zod \S+ \(MIT\).*\n\nMIT License/m);
    assert.match(readBuilt('dist/notices/media.txt'), /^@vscode\/codicons \S+ \(CC-BY-4\.0\)/m);
  });
});
