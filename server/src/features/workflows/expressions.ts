// Expressions are CEL, which is parsed and interpreted: no text becomes code.
import { createContext, Script } from 'node:vm';
import { Environment, type ASTNode, type ParseResult } from '@marcbachmann/cel-js';
import { messageOf } from '../../../../protocol/errors.ts';
import { headOf } from '../../text/cap.ts';

const LIMIT_MS = 1000;
const MAX_QUOTED_CHARACTERS = 200;
const MAX_CACHED = 2000;

/** What a step cannot work with. It fails the step, or is a problem of the file. */
export class ValueError extends Error {}

export type Variables = Record<string, unknown>;

const base = new Environment({
  homogeneousAggregateLiterals: false,
  enableOptionalTypes: true,
  limits: { maxAstNodes: 2000, maxDepth: 50 },
})
  .registerFunction('string.lines(): list<string>', (text: string) => text.split(/\r?\n/).filter((it) => it.trim()))
  .registerFunction('string.json(): dyn', (text: string) => toCel(JSON.parse(text)))
  .registerFunction('list.flatten(): list', (list: unknown[]) => list.flat())
  .registerFunction('string.replace(string, string): string', (text: string, old: string, fresh: string) =>
    text.replaceAll(old, () => fresh),
  );

// JSON has one kind of number, and CEL has two that it does not mix.
const ARITHMETIC: Record<string, (a: number, b: number) => number> = {
  '+': (a, b) => a + b,
  '-': (a, b) => a - b,
  '*': (a, b) => a * b,
  '/': (a, b) => a / b,
};
for (const [operator, apply] of Object.entries(ARITHMETIC)) {
  for (const signature of [`int ${operator} double: double`, `double ${operator} int: double`])
    base.registerOperator(signature, (a: bigint | number, b: bigint | number) => apply(Number(a), Number(b)));
}

const parsed = new Map<string, ParseResult>();
const environments = new Map<string, Environment>();
const converted = new WeakMap<object, unknown>();

/** A regular expression can take years, and only a script's timeout interrupts one. The script is this fixed call. */
const CALL = new Script('work()');
const sandbox = createContext({});

export function bounded<T>(work: () => T): T {
  sandbox['work'] = work;
  try {
    return CALL.runInContext(sandbox, { timeout: LIMIT_MS });
  } catch (error) {
    if (Object(error).code === 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw new ValueError('It took over a second');
    throw error;
  } finally {
    sandbox['work'] = undefined;
  }
}

function toCel(value: unknown): unknown {
  if (typeof value === 'number' && Number.isSafeInteger(value)) return BigInt(value);
  if (typeof value !== 'object' || value === null) return value ?? null;
  // As a Map, so that a key such as "constructor" is only a key.
  const known =
    converted.get(value) ??
    (Array.isArray(value)
      ? value.map(toCel)
      : new Map(Object.entries(value).flatMap(([key, it]) => (it === undefined ? [] : [[key, toCel(it)]]))));
  converted.set(value, known);
  return known;
}

function fromCel(value: unknown): unknown {
  if (typeof value === 'bigint') return Number(value);
  if (value instanceof Date) return value.toISOString();
  if (Array.isArray(value)) return value.map(fromCel);
  const isPlain =
    typeof value === 'object' && value !== null && [Object.prototype, null].includes(Object.getPrototypeOf(value));
  if (value instanceof Map || isPlain) {
    const entries: [unknown, unknown][] = value instanceof Map ? [...value] : Object.entries(value);
    return Object.fromEntries(entries.map(([key, it]) => [String(key), fromCel(it)]));
  }
  if (value === null || typeof value === 'string' || typeof value === 'boolean' || Number.isFinite(value)) return value;
  throw new ValueError('Its value is none that JSON has. Convert it, as with string(…) or .orValue(…)');
}

/** To CEL, `steps.run-tests` would be a subtraction, and 9 / 10 would be 0. */
function adapted(source: string): string {
  return source.replaceAll(
    /"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\/\/.*|\/|(?<![\w.])(steps|params)\.(\w+(?:-[A-Za-z]\w*)+(?:-\d+)?|\w+-\d+(?=\.[a-z]))/g,
    (all, root?: string, name?: string) => (root ? `${root}["${name}"]` : all === '/' ? '* 1.0 /' : all),
  );
}

function explained<T>(source: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    const reason = String(Object(error).summary ?? messageOf(error)).replace(/\.$/, '');
    const isCut = /^No such key: (output|stdout|json|content)$/.test(reason);
    const hint = isCut
      ? ' A step has none where its result is too large to keep whole. Narrow it, or write it to a file.'
      : '';
    throw new ValueError(`In \${${headOf(source.trim(), MAX_QUOTED_CHARACTERS)}}: ${headOf(reason, 500)}.${hint}`);
  }
}

function parse(source: string, names: readonly string[]): ParseResult {
  if (parsed.size > MAX_CACHED) for (const cache of [parsed, environments]) cache.clear();
  const known = names.toSorted().join();
  const environment =
    environments.get(known) ?? names.reduce((it, name) => it.registerVariable(name, 'dyn'), base.clone());
  environments.set(known, environment);
  const key = `${known} ${source}`;
  const expression = parsed.get(key) ?? environment.parse(adapted(source));
  parsed.set(key, expression);
  return expression;
}

export function evaluate(source: string, variables: Variables): unknown {
  return explained(source, () => {
    const expression = parse(source, Object.keys(variables));
    const given = Object.fromEntries(Object.entries(variables).map(([name, value]) => [name, toCel(value)]));
    return bounded(() => fromCel(expression(given)));
  });
}

/** Throws for a mistake that shows without values. Gives what it reads, such as ['steps', 'log', 'output']. */
export function referencesOf(source: string, names: readonly string[]): string[][] {
  return explained(source, () => {
    const expression = parse(source, names);
    const { error } = expression.check();
    if (error) throw error;
    return chainsIn(expression.ast);
  });
}

function chainOf(node: ASTNode): string[] | undefined {
  if (node.op === 'id') return [node.args];
  if (node.op !== '.' && node.op !== '[]') return undefined;
  const [inner, key] = node.args;
  const name = typeof key === 'string' ? key : key.op === 'value' ? key.args : undefined;
  const chain = chainOf(inner);
  return chain && typeof name === 'string' ? [...chain, name] : undefined;
}

const isNode = (value: unknown): value is ASTNode => value instanceof Object && 'op' in value;

function chainsIn(value: unknown): string[][] {
  if (Array.isArray(value)) return value.flatMap(chainsIn);
  if (!isNode(value)) return [];
  const chain = chainOf(value);
  return chain ? [chain] : chainsIn(value.args);
}
