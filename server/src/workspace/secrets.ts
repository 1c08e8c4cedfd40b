// Which files may hold secrets. It goes by names, so that nothing is read to find out.
import { readdirSync, readlinkSync } from 'node:fs';
import { dirname, isAbsolute, join, resolve, sep } from 'node:path';
import { globTest, patternsOf } from './globs.ts';
import { expandHome, isWithin, placeOf, realPath } from './paths.ts';
import type { Place } from './workspace.ts';

const MAX_LINKS = 40;

/** Each is matched against the end of a path, from the start of a name. */
const USUAL = [
  /\.env([.\-_][^/]*)?|[^/]+\.env|\.envrc|\.flaskenv|\.dev\.vars(\.[^/]*)?/,
  /id_(rsa|dsa|ecdsa|ed25519)([-_][\w-]*)?|ssh_host_\w+_key/,
  /[^/]+\.(pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|keytab)/,
  /[._]netrc|\.(npmrc|pypirc|pgpass|my\.cnf|htpasswd|git-credentials|vault-token|s3cfg|boto|dockercfg)/,
  /\.?(secrets?|credentials)\.(json|ya?ml|toml)|(client_secret|service[-_]account)[^/]*\.json/,
  /application_default_credentials\.json|kubeconfig|[^/]+\.(tfvars(\.json)?|tfstate(\.backup)?)/,
  /\.(aws|cargo|gem)\/credentials|\.docker\/config\.json|\.kube\/config|gh\/hosts\.yml|\.(ssh|gnupg)\/.+/,
];
const USUAL_SECRET = new RegExp(`(^|/)(${USUAL.map(({ source }) => source).join('|')})(~|\\.(bak|old|orig))?$`, 'i');
/** Made to be shared, or code that is only named like a secret. */
const HARMLESS =
  /([/.\-_](examples?|sample|template|tmpl)|\.(dist|schema))(\.(env|local|json|ya?ml|toml|tfvars))?$|\.(pub|d\.ts)$/i;

/** A process's environment and arguments hold its keys. */
const OF_PROCESS = /^\/proc\/\d+\//;
/** All else in Cairn's home is secret: tokens, sign-ins, the ledger, and the copies of other folders' files. */
const OPEN_IN_HOME = ['output', 'skills', 'commands', 'agents', 'AGENTS.md', 'plugins/packages'];

/** Undefined where a link leads nowhere or a folder cannot be listed, since nothing can then be read through it. */
function ifReadable<Result>(look: () => Result): Result | undefined {
  try {
    return look();
  } catch {
    return undefined;
  }
}

/** `home` is the real path of Cairn's. */
export function secretTest(root: string, globs: readonly string[], home?: string): (place: Place) => boolean {
  const patterns = globs.flatMap((glob) => patternsOf(expandHome(glob).replaceAll(sep, '/')));
  const options = { nocase: true, nonegate: true };
  const matchesLabel = globTest(patterns, options);
  // Only an absolute glob sees the folders above the workspace. Otherwise one of their names could make all of it secret.
  const matchesPath = globTest(
    patterns.filter((pattern) => isAbsolute(pattern)),
    options,
  );
  const targetsByFolder = new Map<string, string[]>();

  function isCairns(path: string): boolean {
    if (home === undefined || !isWithin(home, path)) return false;
    return !OPEN_IN_HOME.some((name) => isWithin(join(home, name), path));
  }

  function isNamed(path: string): boolean {
    const absolute = path.replaceAll(sep, '/');
    if (isCairns(path) || OF_PROCESS.test(absolute)) return true;
    if (USUAL_SECRET.test(absolute) && !HARMLESS.test(absolute)) return true;
    return globs.length > 0 && (matchesPath(absolute) || matchesLabel(placeOf(root, path).label.replaceAll(sep, '/')));
  }

  function passesSecretName(alias: string | undefined): boolean {
    for (let links = 0; alias !== undefined && links < MAX_LINKS; links++) {
      const link: string = alias;
      if (isNamed(link)) return true;
      alias = ifReadable(() => resolve(realPath(dirname(link)), readlinkSync(link)));
    }
    return false;
  }

  /** Where the links with secret names lead, of those in `folder` and above it, up to the workspace. */
  function targetsIn(folder: string): string[] {
    let targets = targetsByFolder.get(folder);
    if (!targets) {
      const own = (ifReadable(() => readdirSync(folder, { withFileTypes: true })) ?? [])
        .filter((entry) => entry.isSymbolicLink() && isNamed(join(folder, entry.name)))
        .flatMap(({ name }) => ifReadable(() => realPath(join(folder, name))) ?? []);
      targets = folder === root ? own : [...own, ...targetsIn(isWithin(root, folder) ? dirname(folder) : root)];
      targetsByFolder.set(folder, targets);
    }
    return targets;
  }

  return ({ path, alias }) =>
    isNamed(path) || passesSecretName(alias) || targetsIn(dirname(path)).some((target) => isWithin(target, path));
}
