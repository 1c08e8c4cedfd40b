// Settings by their dotted keys, and as they may be shown.
import * as z from 'zod';
import { CairnError } from '../../../protocol/errors.ts';
import { suggest } from '../text/nearest.ts';
import { ConfigLayer } from './schema.ts';
import { hideKeys } from './secrets.ts';

export const HIDDEN = '[hidden]';

const STEP = /(?:^|(?!^)\.)(?:"([^"]+)"|([^."[\]]+))|\[(\d+)\]/gy;
/** Nothing tells a secret among these from a harmless value. */
const OPAQUE =
  /^(env|headers|args|default|api_key_command|password_command)$|(secret|password|token|key|authorization)$/i;
/** Models' names look like keys. */
const MODEL_NAMES = new Set(['model', 'model_id', 'fallback_models', 'embedding_model']);
/** What is under these is named by the user, so that a server called "env" is no secret. */
const NAMED = new Set(['providers', 'models', 'policies', 'mcp_servers']);

export function splitKey(key: string): string[] {
  const steps = [...key.matchAll(STEP)];
  if (steps.map(([whole]) => whole).join('') !== key)
    throw new CairnError('invalid_params', 'Write a key as names between dots, such as tool_policy.auto_approve.');
  return steps.map(([, quoted, plain, index]) => quoted ?? plain ?? index ?? '');
}

/** Refuses a key that config cannot have. */
export function parseKey(key: string): string[] {
  const path = splitKey(key);
  check(ConfigLayer, path);
  return path;
}

function check(schema: unknown, path: string[]): void {
  const [step, ...rest] = path;
  if (step === undefined || schema instanceof z.ZodUnknown) return;
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodDefault) return check(schema.unwrap(), path);
  // The long form is the one with keys.
  if (schema instanceof z.ZodUnion) return check(schema.options.at(-1), path);
  if (schema instanceof z.ZodPipe) return check(schema.out, path);
  if (schema instanceof z.ZodRecord) return check(schema.valueType, rest);
  if (schema instanceof z.ZodArray && /^\d+$/.test(step)) return check(schema.element, rest);
  if (schema instanceof z.ZodObject && Object.hasOwn(schema.shape, step)) return check(schema.shape[step], rest);
  const quoting = 'A name with a dot in it goes in double quotes.';
  const advice = schema instanceof z.ZodObject ? suggest(step, Object.keys(schema.shape)) : 'Nothing has a name there.';
  throw new CairnError('invalid_params', hideKeys(`Unknown key "${step}". ${/^\d/.test(step) ? quoting : advice}`));
}

export function valueAt(root: unknown, path: readonly string[]): unknown {
  return path.reduce<unknown>(
    (value, key) => (value instanceof Object && Object.hasOwn(value, key) ? Reflect.get(value, key) : undefined),
    root,
  );
}

function withoutCredentials(text: string): string {
  return hideKeys(text)
    .replace(/(?<=:\/\/)[^\s/]+(?=@)/g, HIDDEN)
    .replace(/(?<=[?&][\w.-]+=|(?:key|token|secret|password)=|\bBearer )[^\s&"']+/gi, HIDDEN);
}

/** The names of variables and headers stay, and so does a value that only refers to a variable. */
export function withoutSecrets(value: unknown, name = '', isOpaque = false): unknown {
  if (Array.isArray(value)) return value.map((item) => withoutSecrets(item, name, isOpaque));
  if (value instanceof Object) {
    const hides = (key: string): boolean => isOpaque || (!NAMED.has(name) && OPAQUE.test(key));
    const nameOf = (key: string): string => (NAMED.has(name) ? '' : key);
    return Object.fromEntries(
      Object.entries(value).map(([key, it]) => [key, withoutSecrets(it, nameOf(key), hides(key))]),
    );
  }
  if (value === undefined) return undefined;
  if (isOpaque) return typeof value === 'string' && /^(Bearer )?\$\{(\w+:)?[\w-]+\}$/.test(value) ? value : HIDDEN;
  return typeof value === 'string' && !MODEL_NAMES.has(name) ? withoutCredentials(value) : value;
}
