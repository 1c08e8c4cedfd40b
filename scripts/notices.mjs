// The licences of the packages that the bundles hold, which must ship with them.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** A copy that a package keeps under its own dist has no manifest, and counts as part of that package. */
const PACKAGE_FOLDER = /^.*(?<!dist\/)node_modules\/(?:@[^/]+\/)?[^/]+/;
const LEGAL_FILE = /^(licen[cs]e|copying|notice|third-?party)/i;

function noticeOf(folder) {
  const {
    name,
    version,
    license = 'see below',
    author,
  } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  const texts = readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isFile() && LEGAL_FILE.test(entry.name))
    .map((entry) => readFileSync(join(folder, entry.name), 'utf8').trim());
  const heading = `${name} ${version} (${license})${author ? `, by ${author.name ?? author}` : ''}`;
  return [`${'='.repeat(80)}\n${heading}`, ...texts].join('\n\n');
}

/** Writes dist/notices/NAME.txt, for what esbuild's `metafiles` list as inputs. */
export function writeNotices(name, metafiles) {
  const inputs = metafiles.flatMap((metafile) => Object.keys(metafile.inputs));
  // A file that a package switches off for browsers is listed too, with a prefix.
  const folders = new Set(inputs.flatMap((path) => (path.startsWith('(') ? [] : (PACKAGE_FOLDER.exec(path) ?? []))));
  mkdirSync('dist/notices', { recursive: true });
  writeFileSync(`dist/notices/${name}.txt`, `${[...folders].map(noticeOf).join('\n\n')}\n`);
}
