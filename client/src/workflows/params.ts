// Asks for a workflow's params, each in the way that fits its type.
import * as z from 'zod';
import type { WorkflowParam } from '../../../protocol/methods/workflows.ts';
import { ask, pick } from '../prompts.ts';
import { asLabel, asMessage } from '../text.ts';

const TYPED = {
  number: { schema: z.number(), hint: 'a number' },
  integer: { schema: z.int(), hint: 'a whole number' },
  array: { schema: z.array(z.unknown()), hint: 'a list in JSON, such as ["a", "b"]' },
  object: { schema: z.record(z.string(), z.unknown()), hint: 'an object in JSON, such as {"a": 1}' },
};

/** Undefined when the user gives up. */
export async function askParams(
  workflow: string,
  params: WorkflowParam[],
): Promise<Record<string, unknown> | undefined> {
  const given = new Map<string, unknown>();
  for (const [at, param] of params.entries()) {
    const place = params.length > 1 ? ` (${at + 1}/${params.length})` : '';
    const answer = await askParam(param, `Run ${asLabel(workflow)}: ${param.name}${place}`);
    if (!answer) return undefined;
    if ('value' in answer) given.set(param.name, answer.value);
  }
  return Object.fromEntries(given);
}

/** With no `value`, the default holds. */
async function askParam(param: WorkflowParam, title: string): Promise<{ value?: unknown } | undefined> {
  const { type, description, default: usual, secret } = param;
  if (param.enum || type === 'boolean') {
    const rows = (param.enum ?? [true, false])
      .map((value) => ({ value, label: asLabel(String(value)), description: value === usual ? 'default' : undefined }))
      .toSorted((a, b) => Number(b.value === usual) - Number(a.value === usual));
    return pick(rows, { title, placeHolder: description, ignoreFocusOut: true });
  }

  const typed = type === 'string' ? undefined : TYPED[type];
  // The host may have masked a secret's default.
  const keepsDefault = (text: string): boolean => secret === true && usual !== undefined && !text;
  const text = await ask({
    title,
    prompt: description && asMessage(description),
    placeHolder: keepsDefault('') ? 'Leave it empty for the default' : typed && `Type ${typed.hint}`,
    value: secret || usual === undefined ? '' : typeof usual === 'string' ? usual : JSON.stringify(usual),
    password: secret,
    ignoreFocusOut: true,
    check: (it) =>
      !typed || keepsDefault(it) || typed.schema.safeParse(jsonIn(it)).success
        ? undefined
        : `It must be ${typed.hint}.`,
  });
  if (text === undefined) return undefined;
  return keepsDefault(text) ? {} : { value: typed ? jsonIn(text) : text };
}

function jsonIn(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
