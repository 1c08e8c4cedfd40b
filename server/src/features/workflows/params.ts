// From what a user gives to a workflow's typed params.
import { CairnError } from '../../../../protocol/errors.ts';
import type { WorkflowParam } from '../../../../protocol/methods/workflows.ts';
import { isShallow, MAX_DEPTH, parseJson } from '../../text/json.ts';
import { suggest } from '../../text/nearest.ts';

const MAX_JSON_CHARACTERS = 4_000_000;
const WANTED: Record<WorkflowParam['type'], string> = {
  string: 'text',
  number: 'a number',
  integer: 'a whole number',
  boolean: 'true or false',
  array: 'a list, such as a,b or ["a", "b"]',
  object: 'a JSON object',
};
const TRUTHS: Record<string, boolean> = { true: true, yes: true, false: false, no: false };

export function typeOf(value: unknown): WorkflowParam['type'] {
  if (Array.isArray(value)) return 'array';
  const type = typeof value;
  return type === 'number' || type === 'boolean' || type === 'object' ? type : 'string';
}

export function whyUnfit({ type, enum: values }: WorkflowParam, value: unknown): string | undefined {
  const fits = type === 'integer' ? Number.isSafeInteger(value) : value !== null && typeOf(value) === type;
  if (!fits || (type === 'number' && !Number.isFinite(value))) return `must be ${WANTED[type]}`;
  return values && !values.some((it) => it === value) ? `must be one of: ${values.join(', ')}` : undefined;
}

/** A terminal and a form have only text. */
function read({ type }: WorkflowParam, value: unknown): unknown {
  if (typeof value !== 'string' || type === 'string') return value;
  const text = value.trim();
  if (type === 'boolean') return Object.hasOwn(TRUTHS, text.toLowerCase()) ? TRUTHS[text.toLowerCase()] : value;
  if (type === 'array' && !text.startsWith('[')) return text.split(',').flatMap((it) => it.trim() || []);
  return type === 'array' || type === 'object' ? parseJson(text) : text ? Number(text) : value;
}

export function resolveParams(
  workflow: string,
  declared: WorkflowParam[],
  given: Record<string, unknown>,
): Record<string, unknown> {
  const names = declared.map(({ name }) => name);
  const refuse = (message: string): never => {
    throw new CairnError('invalid_params', message);
  };
  if (!isShallow(given) || JSON.stringify(given).length > MAX_JSON_CHARACTERS)
    throw new CairnError('too_large', `Params may have 4,000,000 characters and ${MAX_DEPTH} levels. Pass a path.`);
  const unknown = Object.keys(given).find((name) => !names.includes(name));
  if (unknown !== undefined) {
    const remedy = names.length > 0 ? suggest(unknown, names) : 'It takes none.';
    refuse(`${workflow} has no param "${unknown.slice(0, 100)}". ${remedy}`);
  }
  const entries = declared.map((param): [string, unknown] => {
    const { name, description } = param;
    const value = Object.hasOwn(given, name) ? read(param, given[name] ?? param.default) : param.default;
    if (value === undefined && !Object.hasOwn(given, name))
      refuse(
        `${workflow} needs the param "${name}"${description ? ` (${description})` : ''}. Give it as ${name}=VALUE.`,
      );
    const problem = whyUnfit(param, value);
    return problem ? refuse(`The param "${name}" ${problem}.`) : [name, value];
  });
  return Object.fromEntries(entries);
}

/** What follows a slash command: NAME=VALUE pairs, and then free text for the first text param that is left. */
export function paramsFromText(workflow: string, declared: WorkflowParam[], text: string): Record<string, unknown> {
  const given: Record<string, unknown> = {};
  let rest = text;
  for (let pair; (pair = /^([A-Za-z][\w-]*)=(?:"([^"]*)"|'([^']*)'|(\S*))(?:\s+|$)/.exec(rest));) {
    const [whole, name = '', double, single, bare] = pair;
    given[name] = double ?? single ?? bare;
    rest = rest.slice(whole.length);
  }
  if (!rest) return given;
  const left = declared.filter(({ name }) => !Object.hasOwn(given, name));
  const taker = left.find((it) => it.default === undefined) ?? left.find(({ type }) => type === 'string');
  if (taker) return { ...given, [taker.name]: rest };
  const remedy = declared.length > 0 ? `Write ${hintOf(declared)}.` : 'It takes none.';
  throw new CairnError('invalid_params', `${workflow} has no param for "${rest.slice(0, 60)}". ${remedy}`);
}

export function hintOf(declared: WorkflowParam[]): string {
  return declared.map(({ name, default: usual }) => (usual === undefined ? `${name}=…` : `[${name}=…]`)).join(' ');
}
