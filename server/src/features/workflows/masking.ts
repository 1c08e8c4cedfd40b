// Secrets are masked as the evidence is written, since only the run knows the keys of its environment.
import type { Environment } from '../../../../protocol/methods/host.ts';
import type { WorkflowParam } from '../../../../protocol/methods/workflows.ts';
import { knownKeys, Mask, MASKED } from '../../text/credentials.ts';
import { escapeForQuotes } from './command-words.ts';
import { textOf, textsIn } from './templates.ts';

/** A shorter value would be found all over, and in the word that stands for it. */
const MIN_CHARACTERS = 4;

export function maskFor(
  environment: Environment,
  keyVariables: string[],
  declared: WorkflowParam[],
  params: Record<string, unknown>,
): Mask {
  const secrets = declared
    .filter(({ secret }) => secret)
    .flatMap(({ name, default: usual }) => [params[name], usual])
    .flatMap((value) => [textOf(value), ...textsIn(value, []).map(({ text }) => text)])
    .flatMap((text) => [
      text,
      escapeForQuotes(text),
      encodeURIComponent(text.toWellFormed()),
      JSON.stringify(text).slice(1, -1),
    ])
    .filter((text) => text.length >= MIN_CHARACTERS && !MASKED.includes(text));
  return new Mask([...secrets, ...knownKeys(environment, keyVariables)].toSorted((a, b) => b.length - a.length));
}

export function maskValue(mask: Mask, value: unknown, name = ''): unknown {
  if (typeof value === 'string') return mask.named(name, value);
  if (typeof value === 'number') return mask.text(String(value)) === String(value) ? value : MASKED;
  if (Array.isArray(value)) return value.map((it) => maskValue(mask, it));
  if (typeof value !== 'object' || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, it]) => [mask.text(key), maskValue(mask, it, key)]));
}

export function maskParams(
  mask: Mask,
  declared: WorkflowParam[],
  params: Record<string, unknown>,
): Record<string, unknown> {
  const shown = declared.filter(({ name }) => Object.hasOwn(params, name));
  return Object.fromEntries(
    shown.map(({ name, secret }) => [name, secret ? MASKED : maskValue(mask, params[name], name)]),
  );
}
