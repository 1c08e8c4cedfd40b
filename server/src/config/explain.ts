// Puts a schema's complaint into words for the person who wrote the file. It never quotes a free-form value.
import * as z from 'zod';
import { headOf } from '../text/cap.ts';
import { suggest } from '../text/nearest.ts';

const MAX_QUOTED_CHARACTERS = 100;

const KINDS: Record<string, string> = {
  string: 'text (put it in quotes)',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list, such as [a, b]',
  object: 'a set of "key: value" lines',
  record: 'a set of "key: value" lines',
};

export function explainIssue(issue: z.core.$ZodIssue, schema: z.ZodType): { path: PropertyKey[]; message: string } {
  if (issue.code !== 'unrecognized_keys') {
    const subject = issue.path.join('.').replace(/\.(\d+)(?=\.|$)/g, '[$1]') || 'the file';
    return { path: issue.path, message: `${subject} ${complaint(issue)}` };
  }
  const [key = ''] = issue.keys;
  const advice = /^(api[_-]?)?(key|token)$/i.test(key)
    ? 'Config holds no keys: put the key in an environment variable, and name that with api_key_env.'
    : issue.path[0] === 'mail' && /^pass(word)?$/i.test(key)
      ? 'Config holds no passwords: put it in an environment variable, and name that with password_env.'
      : suggest(key, keysAt(schema, issue.path));
  return { path: [...issue.path, key], message: `unknown key "${headOf(key, MAX_QUOTED_CHARACTERS)}". ${advice}` };
}

function complaint(issue: z.core.$ZodIssue): string {
  switch (issue.code) {
    case 'invalid_type':
      return issue.input === undefined ? 'is missing.' : `must be ${KINDS[issue.expected] ?? issue.expected}.`;
    case 'invalid_value': {
      const advice = suggest(typeof issue.input === 'string' ? issue.input : '', issue.values.map(String));
      return `${issue.input === undefined ? 'is missing' : 'has an unknown value'}. ${advice}`;
    }
    case 'invalid_key':
      return `is not a valid name: it ${issue.issues[0]?.message}.`;
    case 'too_big':
      if (issue.origin === 'string') return `may have at most ${issue.maximum} characters.`;
      return issue.origin === 'array'
        ? `may have at most ${issue.maximum} entries.`
        : `must be at most ${issue.maximum}.`;
    case 'too_small':
      if (issue.origin === 'string') return 'must not be blank.';
      if (issue.origin === 'array') return 'must not be empty.';
      return `must be ${issue.inclusive ? 'at least' : 'above'} ${issue.minimum}.`;
    default:
      return `${issue.message}.`;
  }
}

function keysAt(schema: unknown, path: readonly PropertyKey[]): string[] {
  const [step, ...rest] = path;
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodDefault) return keysAt(schema.unwrap(), path);
  if (schema instanceof z.ZodUnion) return keysAt(schema.options.at(-1), path);
  if (schema instanceof z.ZodArray) return keysAt(schema.element, rest);
  if (schema instanceof z.ZodRecord) return keysAt(schema.valueType, rest);
  if (!(schema instanceof z.ZodObject)) return [];
  return step === undefined ? Object.keys(schema.shape) : keysAt(schema.shape[String(step)], rest);
}
