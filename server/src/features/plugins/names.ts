// What may be asked of npm: a package on a registry, of a known kind. npm would also take a URL, a path or a git repository.
import { CairnError } from '../../../../protocol/errors.ts';
import { PLUGIN_KINDS, type PluginKind } from '../../../../protocol/plugin-kinds.ts';
import { headOf } from '../../text/cap.ts';

/** npm's own limit for a name. */
const MAX_CHARACTERS = 214;
const NAME = /^(?:@[a-z\d][a-z\d._-]*\/)?([a-z\d][a-z\d._-]*)$/;
/** npm reads a name or a version with such an ending as a file. */
const ARCHIVE = /\.(tgz|tar.gz|tar)$/i;
const TAG = /^[a-z][\w.-]*$/i;
const PART = String.raw`(\d+|[x*])`;
const PARTIAL = String.raw`v?${PART}(\.${PART}(\.${PART}(-[\da-z.-]+)?(\+[\da-z.-]+)?)?)?`;
const COMPARATOR = String.raw`((\^|~|[<>]=?|=) *)?${PARTIAL}`;
const RANGE = new RegExp(`^(${PARTIAL} +- +${PARTIAL}|${COMPARATOR}( +${COMPARATOR})*)$`, 'i');

const quoted = (text: string): string => JSON.stringify(headOf(text, MAX_CHARACTERS));

export function kindOf(name: string): PluginKind {
  const [, bare] = (name.length <= MAX_CHARACTERS && !ARCHIVE.test(name) && NAME.exec(name)) || [];
  const kind = PLUGIN_KINDS.find(({ prefix }) => bare?.startsWith(prefix));
  if (bare === undefined || bare === kind?.prefix)
    throw new CairnError(
      'invalid_name',
      `${quoted(name)} is not a package's name. Give its name on the npm registry, in lower case: no URL, path or version.`,
    );
  if (kind) return kind;
  const prefixes = PLUGIN_KINDS.map(({ prefix }) => prefix).join(' or ');
  throw new CairnError(
    'unsupported_extension',
    `${quoted(name)} is no plugin. Give the package's whole name, which starts with ${prefixes} after any @scope/.`,
  );
}

export function checkVersion(version: string): void {
  const fits = version.length <= MAX_CHARACTERS && !ARCHIVE.test(version.trim());
  if (fits && (TAG.test(version) || version.split('||').every((range) => RANGE.test(range.trim())))) return;
  throw new CairnError(
    'invalid_version',
    `${quoted(version)} is not a version. Give one such as 1.2.3, a range such as ^1.2, or a tag such as latest.`,
  );
}
