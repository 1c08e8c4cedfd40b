// Parsers of the values of options and arguments.
import { InvalidArgumentError } from 'commander';
import { CairnError, messageOf } from '../../../protocol/errors.ts';

const DAY_MS = 24 * 60 * 60 * 1000;
const MAX_DAYS = 36_500;

export function wholeNumber(least: number, most = Number.MAX_SAFE_INTEGER): (value: string) => number {
  const range =
    most === Number.MAX_SAFE_INTEGER ? (least > 0 ? ` above ${least - 1}` : '') : ` from ${least} to ${most}`;
  return (value) => {
    if (/^\d+$/.test(value) && Number(value) >= least && Number(value) <= most) return Number(value);
    throw new InvalidArgumentError(`Give a whole number${range}.`);
  };
}

/** From the value of `--days` to a time. */
export function expiryOf(days: string): string {
  if (Number(days) > 0 && Number(days) <= MAX_DAYS) return new Date(Date.now() + Number(days) * DAY_MS).toISOString();
  throw new InvalidArgumentError(`Give a number above 0, and at most ${MAX_DAYS}.`);
}

/** For a repeatable NAME=VALUE. */
export function collectNamed(given: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, name, value = ''] = /^([^=]+)=(.*)$/s.exec(given) ?? [];
  if (name) return { ...earlier, [name]: value };
  // Commander's own error would repeat the value, which may be a secret.
  throw new CairnError('invalid_params', 'Write each --param or --input as NAME=VALUE, as in since=v1.2.0.');
}

export function jsonObject(text: string, example: string): Record<string, unknown> {
  const advice = `Give a JSON object, such as '${example}'.`;
  let value;
  try {
    value = JSON.parse(text);
  } catch (cause) {
    throw new CairnError('invalid_params', `That is not JSON: ${messageOf(cause)}. ${advice}`, { cause });
  }
  if (value instanceof Object && !Array.isArray(value)) return value;
  throw new CairnError('invalid_params', advice);
}
