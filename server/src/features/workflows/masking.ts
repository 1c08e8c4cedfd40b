// Secrets are masked as the evidence is written, since only the run knows the keys of its environment.
import type { WorkflowParam } from '../../../../protocol/methods/workflows.ts';
import type { Wait } from '../../../../protocol/resources.ts';
import { capText } from '../../text/cap.ts';
import { MASKED, type Mask } from '../../text/credentials.ts';
import { escapeForQuotes } from './command-words.ts';
import { textOf, textsIn } from './templates.ts';

/** A shorter value would be found all over. */
const MIN_CHARACTERS = 4;
/** A text is cut to twice this first, so that what the cut halves of a secret is cut away after the masking. */
const MAX_CHARACTERS = 100_000;

/** The values of the secret params, in each way that they may be spelt. */
export function secretsOf(declared: WorkflowParam[], params: Record<string, unknown>): string[] {
  const spellings = declared
    .filter(({ secret }) => secret)
    .flatMap(({ name, default: usual }) => [params[name], usual])
    .flatMap((value) => [textOf(value), ...textsIn(value, []).map(({ text }) => text)])
    .flatMap((text) => [text, encodeURIComponent(text.toWellFormed()), JSON.stringify(text).slice(1, -1)])
    .flatMap((text) => [text, escapeForQuotes(text)]);
  return [...new Set(spellings)].filter((text) => text.length >= MIN_CHARACTERS);
}

export function maskValue(mask: Mask, value: unknown, name = ''): unknown {
  if (typeof value === 'string') return capText(mask.named(name, capText(value, 2 * MAX_CHARACTERS)), MAX_CHARACTERS);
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

export function maskWait(mask: Mask, wait: Wait): Wait {
  const [title = '', command, diff, input, url] = [wait.title, wait.command, wait.diff, wait.input, wait.url].map(
    (text) => text && mask.text(text),
  );
  return {
    ...wait,
    always: wait.always && mask.text(wait.always),
    title,
    command,
    diff,
    input,
    url,
    options: wait.options?.map((text) => mask.text(text)),
  };
}
