import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../support/lab.ts';

describe("the command's start", () => {
  it('loads no library but its parser and its connection', () => {
    const files = new Set(['cli.mjs']);
    const libraries = new Set();
    for (const file of files) {
      const code = readFileSync(join(ROOT, 'dist/server', file), 'utf8');
      for (const [, imported] of code.matchAll(/^(?:import|import .* from|\} from) "\.\/(.+)";$/gm))
        files.add(imported);
      for (const [, name] of code.matchAll(/^\/\/ \S*node_modules\/([^/]+)/gm)) libraries.add(name);
    }
    assert.deepEqual(libraries, new Set(['commander', 'vscode-jsonrpc']));
  });
});
