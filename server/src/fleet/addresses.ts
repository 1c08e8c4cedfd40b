// Repositories, refs and callbacks, and the lists that allow them. Each is parsed by a strict grammar and compared by
// its parts, so that git or fetch cannot read it in another way than the list did.
import { realpathSync } from 'node:fs';
import { isAbsolute, resolve, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import { CairnError, messageOf } from '../../../protocol/errors.ts';

const HOST = String.raw`(?:[a-z\d][a-z\d.-]*|\[[\da-f:]+\])`;
const USER = String.raw`\w[\w.-]*@`;
const AS_URL = new RegExp(String.raw`^((?:(?:https?|git)://|ssh://(?:${USER})?)${HOST}(?::\d{1,5})?)/(.*)$`, 'i');
const AS_SCP = new RegExp(String.raw`^(${USER}${HOST}:/?)(.*)$`, 'i');
/** Of the escapes only a space, since a server may decode any other into a dot or a slash. */
const SEGMENT = /^(?!-|\.+$)(?:[\w.~+-]|%20)+$/;
const REF = /^(?!.*(?:\.\.|\/\/|\/\.|\.lock(?:\/|$)))[\p{L}\p{N}_][\p{L}\p{M}\p{N}_./+@#=,-]{0,254}(?<![./])$/u;

const MAX_CHARACTERS = 2000;
const FORMS = 'https://host/path, ssh://user@host/path, user@host:path or an absolute path';

interface Place {
  /** The scheme, user, host and port. Empty for a folder of this machine. */
  server: string;
  segments: string[];
}

const invalid = (message: string): CairnError => new CairnError('invalid_params', message);

export const isRemote = (text: string): boolean => /^(?!file:)[a-z][\w+.-]+:|^[^/\\]+@[^/\\]+:/i.test(text);

/** No message repeats the text, which may hold a password. */
function placeOf(text: string): Place {
  if (text.length > MAX_CHARACTERS || /\p{Cc}/u.test(text)) throw invalid(`A repository must be ${FORMS}.`);
  if (isAbsolute(text) || text.startsWith('file:///')) {
    if (/(^|[/\\])\.\.([/\\]|$)|%2[ef]|^[/\\]{2}/i.test(text))
      throw invalid('A repository must have no ".." or "//" in its path.');
    return { server: '', segments: realFolder(text).split(sep).filter(Boolean) };
  }
  if (/^https?:\/\/[^/]*@/i.test(text))
    throw invalid("A repository's URL must hold no user or password. Give the worker's git a credential helper.");
  const [, server, path] = AS_URL.exec(text) ?? AS_SCP.exec(text) ?? [];
  const segments = path?.split('/').filter((segment, at, all) => segment || at < all.length - 1);
  if (!server || !segments?.every((segment) => SEGMENT.test(segment)))
    throw invalid(`A repository must be ${FORMS}, with no "..", query or escape.`);
  return { server: server.replace(/[^@]*$/, (host) => host.toLowerCase()), segments };
}

/** A link in an allowed folder may lead out of it. A path that is not there may be there for a worker. */
function realFolder(text: string): string {
  let path = text;
  try {
    path = resolve(isAbsolute(text) ? text : fileURLToPath(text));
    return realpathSync.native(path);
  } catch {
    return path;
  }
}

/** Gives what to hand to git. */
export function checkRepository(text: string): string {
  return placeOf(text).server ? text : realFolder(text);
}

export function checkRef(ref: string): string {
  if (REF.test(ref)) return ref;
  throw invalid('A ref must be a branch, a tag, a full name such as refs/pull/7/head, or a commit id.');
}

function entryOf(text: string, index: number): Place {
  try {
    return placeOf(text);
  } catch (error) {
    throw invalid(`Allowed repository ${index + 1} has a mistake. ${messageOf(error)}`);
  }
}

/** An entry is one repository, or with "/*" at its end, all beneath a path. */
export function repositoryList(entries: readonly string[]): (repository: string) => boolean {
  const pathOf = ({ server, segments }: Place): string => segments.join('/').replace(server ? /\.git$/ : /$/, '');
  const tests = entries.map((entry, index) => {
    const isPrefix = /[/:]\*$/.test(entry);
    const allowed = entryOf(isPrefix ? entry.slice(0, -1) : entry, index);
    const isBeneath = ({ segments }: Place): boolean =>
      segments.length > allowed.segments.length && allowed.segments.every((segment, at) => segments[at] === segment);
    return (place: Place) =>
      place.server === allowed.server && (isPrefix ? isBeneath(place) : pathOf(place) === pathOf(allowed));
  });
  return (repository) => {
    const place = placeOf(repository);
    return tests.some((test) => test(place));
  };
}

export function checkCallback(text: string): URL {
  const url = text.length <= MAX_CHARACTERS ? URL.parse(text) : null;
  if (!url || !['http:', 'https:'].includes(url.protocol) || url.username || url.password)
    throw invalid('A callback must be an http or https URL, with no user or password.');
  return url;
}

/** An entry is a host, perhaps with a port. It stands for HTTPS unless it starts with http://. */
export function callbackList(entries: readonly string[]): (callback: URL) => boolean {
  const origins = entries.map((entry) => {
    const url = checkCallback(entry.includes('://') ? entry : `https://${entry}`);
    if (url.href === `${url.origin}/` && !url.host.includes('*')) return url.origin;
    throw invalid('An allowed callback must be one host with no path, such as ci.example.com or http://10.0.0.5:8080.');
  });
  return (callback) => origins.includes(callback.origin);
}
