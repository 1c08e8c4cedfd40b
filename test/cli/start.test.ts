import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../support/lab.ts';

describe("the command's start", () => {
  it('loads no library but its parser and its connection', () => {
    const outputs = JSON.parse(readFileSync(join(ROOT, '.cache/cli-bundle.json'), 'utf8'));
    const files = new Set(['dist/server/cli.mjs']);
    for (const file of files) {
      for (const { path, kind, external } of outputs[file].imports)
        if (kind === 'import-statement' && !external) files.add(path);
    }
    const inputs = [...files].flatMap((file) => Object.keys(outputs[file].inputs));
    const libraries = new Set(inputs.flatMap((path) => /node_modules\/([^/]+)/.exec(path)?.[1] ?? []));
    assert.deepEqual(libraries, new Set(['commander', 'vscode-jsonrpc']));
  });
});
