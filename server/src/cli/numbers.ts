import { InvalidArgumentError } from 'commander';

/** A parser of an option's value. */
export function wholeNumber(least: number, most = Number.MAX_SAFE_INTEGER): (value: string) => number {
  const range =
    most === Number.MAX_SAFE_INTEGER ? (least > 0 ? ` above ${least - 1}` : '') : ` from ${least} to ${most}`;
  return (value) => {
    if (/^\d+$/.test(value) && Number(value) >= least && Number(value) <= most) return Number(value);
    throw new InvalidArgumentError(`Give a whole number${range}.`);
  };
}
