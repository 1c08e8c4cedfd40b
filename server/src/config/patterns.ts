import { fingerprint } from '../text/fingerprint.ts';
import { nearest } from '../text/nearest.ts';

const MAX_NAME_CHARACTERS = 64;
const HASH_CHARACTERS = 8;

/**
 * What a model calls a tool. Servers choose their names without regard to each other or to providers, so an MCP tool
 * is SERVER__NAME and a plugin's PACKAGE__NAME. It ends in a hash wherever that would be refused or could be another's.
 */
export function toolNameOf(toolId: string): string {
  const cut = toolId.lastIndexOf('/');
  if (!/^(mcp|plugin):/.test(toolId)) return toolId.slice(cut + 1);
  const server = toolId
    .slice(0, cut)
    .replace(/^plugin:@(.+)\+/, '$1_')
    .replace(/^(mcp|plugin):/, '');
  const name = `${server}__${toolId.slice(cut + 1)}`;
  const safe = name.replaceAll(/[^\w-]/g, '_').replace(/^(?![a-z_])/i, '_');
  if (safe === name && name.length <= MAX_NAME_CHARACTERS && !/__|_$/.test(server)) return name;
  const hash = fingerprint(toolId).slice(0, HASH_CHARACTERS).replaceAll(/\W/g, '_');
  return `${safe.slice(0, MAX_NAME_CHARACTERS - HASH_CHARACTERS - 1)}_${hash}`;
}

/** `*` stops at `/`. */
export function matchesTool(pattern: string, toolId: string): boolean {
  const [globs, parts] = [pattern.split('/'), toolId.split('/')];
  return globs.length === parts.length && globs.every((glob, at) => fits(glob, parts[at] ?? ''));
}

/** As a regular expression, a row of stars would take exponential time, and any project may write one. */
function fits(glob: string, text: string): boolean {
  const [first = '', ...literals] = glob.split('*');
  const last = literals.pop();
  if (last === undefined || !text.startsWith(first)) return text === glob;
  let at = first.length;
  for (const literal of literals) {
    const found = text.indexOf(literal, at);
    if (found < 0) return false;
    at = found + literal.length;
  }
  return text.slice(at).endsWith(last);
}

/** Says so when a pattern can match nothing. `toolIds` are the built-in ones: tools of other origins come and go. */
export function whyNoMatch(pattern: string, toolIds: readonly string[]): string | undefined {
  if (/^(mcp|plugin|client|\*):.*\//.test(pattern) || toolIds.some((id) => matchesTool(pattern, id))) return undefined;
  const names = toolIds.map((id) => id.slice(id.lastIndexOf('/') + 1));
  const name = pattern.split('/').at(-1) ?? '';
  const guess =
    toolIds[names.indexOf(name)] ?? nearest(pattern, toolIds) ?? toolIds[names.indexOf(nearest(name, names) ?? '')];
  const remedy = guess ? `Did you mean "${guess}"?` : 'An id is origin:source/name, such as local:shell/run_command.';
  return `"${pattern}" matches no tool. ${remedy}`;
}
