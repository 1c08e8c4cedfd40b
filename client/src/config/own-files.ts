// The YAML files that Cairn reads, in a project's `.cairn` and in the home.
import { relative } from 'node:path';

const OWN_PATH = /^(?:config\.yaml|(agents|workflows)[\\/][^\\/]+\.ya?ml)$/;

export interface OwnFile {
  /** Also the name of its schema. */
  kind: 'config' | 'agent' | 'workflow';
  inDotCairn: boolean;
}

export function ownFileOf(path: string, home: string): OwnFile | undefined {
  const usual = OWN_PATH.exec(/.*[\\/]\.cairn[\\/](.*)/.exec(path)?.[1] ?? '');
  const match = usual ?? OWN_PATH.exec(relative(home, path));
  if (!match) return undefined;
  return { kind: match[1] === 'agents' ? 'agent' : match[1] ? 'workflow' : 'config', inDotCairn: usual !== null };
}
