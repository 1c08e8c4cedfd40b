// npm runs this in the clone that it makes of a git URL, which has no build. It also runs it for `npm pack`, and
// before version 11 even with --ignore-scripts, so a build that is there, and may be in use, is left alone.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT, run } from './project.mjs';

const NO_TOOLS = `Cairn cannot be built without its development dependencies, which "npm install -g" does not fetch for a git URL.
Run "npm pack" with that URL, and install the .tgz. In a clone, run "npm ci --include=dev".`;

function build() {
  if (existsSync(join(ROOT, 'node_modules', 'esbuild'))) return run('node', ['esbuild.mjs']);
  console.error(NO_TOOLS);
  return false;
}

if (!existsSync(join(ROOT, 'dist')) && !build()) process.exitCode = 1;
