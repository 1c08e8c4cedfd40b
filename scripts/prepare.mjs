// npm runs this in the clone that it makes of a git URL, which has no build. It also runs it for `npm pack`, and
// before version 11 even with --ignore-scripts, so a build that is there, and may be in use, is left alone.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT, run } from './project.mjs';

if (!existsSync(join(ROOT, 'dist')) && !run('node', ['esbuild.mjs'])) process.exitCode = 1;
