// Changes to the user's config that keep its comments and layout.
import { existsSync, mkdirSync, realpathSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { isCollection, isMap, isNode, isScalar, isSeq, visit, type Document } from 'yaml';
import * as z from 'zod';
import { CairnError, messageOf } from '../../../protocol/errors.ts';
import { valueAt } from './keys.ts';
import { checkPolicyNames, userConfigPath } from './load.ts';
import { ConfigLayer, withDefaults } from './schema.ts';
import { MAX_FILE_BYTES } from './shelves.ts';
import { YamlFile } from './yaml-file.ts';

export function addToUserList(home: string, path: string[], value: string): void {
  moveInUserLists(home, value, [], path);
}

/** Takes a value out of some lists, and puts it in the list `to`. */
export function moveInUserLists(home: string, value: string, from: string[][], to?: string[]): void {
  editUserConfig(home, (document) => {
    for (const path of from) if (path.join() !== to?.join()) removeFrom(document, path, value);
    if (!to) return;
    const list = document.getIn(to, true);
    if (!isSeq(list)) set(document, to, [...valuesAt(document, to), value]);
    else if (!valuesAt(document, to).includes(value)) list.add(value);
  });
}

/** The comments of an entry that goes move to the next one, or to the list's end. */
function removeFrom(document: Document, path: string[], value: string): void {
  const values = valuesAt(document, path);
  if (!values.includes(value)) return;
  const list = document.getIn(path, true);
  if (!isSeq(list))
    return set(
      document,
      path,
      values.filter((it) => it !== value),
    );
  for (let at = values.lastIndexOf(value); at >= 0; at = values.slice(0, at).lastIndexOf(value)) {
    const [gone] = list.items.splice(at, 1);
    const next = list.items[at];
    const own = isNode(gone) ? [gone.commentBefore, gone.comment] : [];
    if (isNode(next)) next.commentBefore = [...own, next.commentBefore].filter(Boolean).join('\n') || undefined;
    else list.comment = [...own, list.comment].filter(Boolean).join('\n') || undefined;
  }
}

export function setUserValue(home: string, path: string[], value: unknown): void {
  setUserValues(home, [[path, value]]);
}

/** Makes all the changes or none. An undefined value removes its key. */
export function setUserValues(home: string, changes: [path: string[], value: unknown][]): void {
  editUserConfig(home, (document) => {
    for (const [path, value] of changes) {
      if (value !== undefined) set(document, path, value);
      else unset(document, path);
    }
  });
}

/** False when it was not there. */
export function unsetUserValue(home: string, path: string[]): boolean {
  let wasThere = false;
  editUserConfig(home, (document) => void (wasThere = unset(document, path)));
  return wasThere;
}

function commentsIn(...nodes: unknown[]): string[] {
  const comments: (string | null | undefined)[] = [];
  for (const node of nodes)
    if (isNode(node)) visit(node, { Node: (_, it) => void comments.push(it.commentBefore, it.comment) });
  return comments.filter((comment) => typeof comment === 'string');
}

/** The comments of what goes move to the next entry, or to the end of what held it. */
function unset(document: Document, path: string[]): boolean {
  const above = path.slice(0, -1);
  if (!document.hasIn(path) && plainAt(document, path) === undefined) return false;
  // Behind an alias, which gets a copy of its own.
  if (!isCollection(document.getIn(above, true))) set(document, above, plainAt(document, above));
  const holder = document.getIn(above, true);
  if (!isMap(holder) && !isSeq(holder)) return false;
  const entries = isMap(holder) ? holder.items.map(({ key, value }) => [key, value]) : holder.items.map((it) => [it]);
  const at = isMap(holder) ? entries.findIndex(([key]) => String(key) === path.at(-1)) : Number(path.at(-1));
  if (at < 0)
    throw new CairnError('config_invalid', `${path.join('.')} comes from a "<<" merge. Edit the file itself.`);
  holder.items.splice(at, 1);
  const own = commentsIn(...(entries[at] ?? []));
  const [next] = entries[at + 1] ?? [];
  if (isNode(next)) next.commentBefore = [...own, next.commentBefore].filter(Boolean).join('\n') || undefined;
  else holder.comment = [...own, holder.comment].filter(Boolean).join('\n') || undefined;
  return true;
}

/** Read through aliases and merges, which the document's own getters do not follow. */
function plainAt(document: Document, path: string[]): unknown {
  try {
    // Its aliases were counted as it was read.
    return valueAt(document.toJS({ maxAliasCount: -1 }), path);
  } catch (cause) {
    if (!(cause instanceof ReferenceError)) throw cause;
    const message = 'That value has an anchor (&), and another setting is its alias (*). Edit the file itself.';
    throw new CairnError('config_invalid', message, { cause });
  }
}

function valuesAt(document: Document, path: string[]): unknown[] {
  const values = plainAt(document, path);
  return Array.isArray(values) ? values : [];
}

function set(document: Document, path: string[], value: unknown): void {
  for (let depth = 0; depth <= path.length; depth++) {
    const place = path.slice(0, depth);
    const old = document.getIn(place, true);
    const isLast = depth === path.length;
    if (!isLast && isCollection(old)) continue;
    const node = document.createNode(isLast ? value : (plainAt(document, place) ?? {}));
    if (!isLast && !isCollection(node)) {
      const remedy = `Set ${place.join('.')} as a whole, with its keys in { }.`;
      throw new CairnError('invalid_params', `${place.join('.')} is one value, with no keys under it. ${remedy}`);
    }
    if (isCollection(old)) node.commentBefore = commentsIn(old).join('\n') || undefined;
    if (isScalar(old)) {
      // Above a collection, where it was, and beside a scalar.
      node[isScalar(node) ? 'comment' : 'commentBefore'] = old.comment;
    }
    document.setIn(place, node);
  }
}

function editUserConfig(home: string, edit: (document: Document) => void): void {
  const path = userConfigPath(home);
  const file = new YamlFile(path);
  // A file with a wrong setting may be edited, as long as the edit mends it.
  file.parse(z.record(z.string(), z.unknown()));
  const allowsManagement = (): boolean => plainAt(file.document, ['plugins', 'allow_management']) === true;
  const wasAllowed = allowsManagement();
  edit(file.document);
  // It holds back the very callers that edit config this way.
  if (allowsManagement() && !wasAllowed)
    throw new CairnError('forbidden', `plugins.allow_management is turned on only by editing ${path} itself.`);
  const isJson = /^\s*\{\s*"/.test(file.text) && !/(^|\s)#/.test(file.text);
  const printed = isJson
    ? `${JSON.stringify(file.document, null, 2)}\n`
    : file.document.toString({ lineWidth: 0, flowCollectionPadding: false });
  const text = file.text.includes('\r\n') ? printed.replace(/\r?\n/g, '\r\n') : printed;
  if (Buffer.byteLength(text) > MAX_FILE_BYTES)
    throw new CairnError('config_invalid', `${path} would be over the limit of 1 MB. Give a shorter value.`);
  const edited = new YamlFile(path, text);
  checkPolicyNames(withDefaults(edited.parse(ConfigLayer)), edited);
  replaceFile(path, text);
}

/** A link stays one, and a write that fails leaves the old text. */
function replaceFile(path: string, text: string): void {
  const exists = existsSync(path);
  const target = exists ? realpathSync(path) : path;
  const draft = `${target}.${process.pid}.tmp`;
  try {
    mkdirSync(dirname(target), { recursive: true, mode: 0o700 });
    writeFileSync(draft, text, { mode: exists ? statSync(target).mode : 0o600, flush: true });
    renameSync(draft, target);
  } catch (cause) {
    if (existsSync(draft)) rmSync(draft);
    const remedy = 'Check that its folder can be written, and that the disk has room.';
    throw new CairnError('config_invalid', `${target} cannot be saved (${messageOf(cause)}). ${remedy}`, { cause });
  }
}
