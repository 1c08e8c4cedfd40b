// Text with `${…}` in it, and the values of a file that hold such text.
import { headOf } from '../../text/cap.ts';
import { evaluate, ValueError, type Variables } from './expressions.ts';

const MAX_CHARACTERS = 4_000_000;
const MAX_EXPRESSION_CHARACTERS = 10_000;
const STRING = String.raw`"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'`;

/** There is one more text than there are expressions. */
export interface Template {
  texts: string[];
  expressions: string[];
}

/** The place of the brace that closes one before `start`. */
function closingOf(text: string, start: number): number {
  const token = new RegExp(`${STRING}|[{}]`, 'gs');
  const rest = text.slice(start, start + MAX_EXPRESSION_CHARACTERS + 1);
  for (let depth = 1, found; (found = token.exec(rest));) {
    if (found[0] === '{') depth++;
    if (found[0] === '}' && --depth === 0) return start + found.index;
  }
  const within = rest.length > MAX_EXPRESSION_CHARACTERS ? ' within 10,000 characters' : '';
  const quoted = headOf(rest.split('\n')[0] ?? '', 60);
  throw new ValueError(`"\${${quoted}" has no closing brace${within}. For those very characters, write $\${.`);
}

export function parseTemplate(text: string): Template {
  const template: Template = { texts: [], expressions: [] };
  let [literal, at] = ['', 0];
  for (let open; (open = text.indexOf('${', at)) >= 0;) {
    literal += text.slice(at, open);
    if (open > at && text[open - 1] === '$') {
      literal += '{';
      at = open + 2;
      continue;
    }
    const close = closingOf(text, open + 2);
    const expression = text.slice(open + 2, close);
    if (/^\{\s*(params|steps|item)\b/.test(expression))
      throw new ValueError(`A reference has one pair of braces. Write \${${expression.slice(1, -1).trim()}}.`);
    template.texts.push(literal);
    template.expressions.push(expression);
    [literal, at] = ['', close + 1];
  }
  template.texts.push(literal + text.slice(at));
  return template;
}

/** A condition or a list is an expression as it stands. Braces around it, or around a part, change nothing. */
export function expressionOf(text: string): string {
  if (text.length > MAX_EXPRESSION_CHARACTERS)
    throw new ValueError('An expression may have 10,000 characters. Pass long data as a param.');
  if (new RegExp(String.raw`(?:^|[^\w'"])(["'])[^"'\n]*\$\{`).test(text.replaceAll(/\$\{[^}]*\}/g, '${}')))
    throw new ValueError('This is an expression, so a reference needs no quotes: params.kind == "fix".');
  const { texts, expressions } = parseTemplate(text.trim());
  if (expressions.length === 1 && texts.join('') === '') return expressions[0] ?? '';
  return texts.map((it, at) => (at === 0 ? it : `(${expressions[at - 1]})${it}`)).join('');
}

export function textOf(value: unknown): string {
  return typeof value === 'string' ? value : value === null || value === undefined ? '' : JSON.stringify(value);
}

export function join({ texts, expressions }: Template, fill: (expression: string, at: number) => string): string {
  let joined = texts[0] ?? '';
  for (const [at, expression] of expressions.entries()) {
    joined += fill(expression, at) + texts[at + 1];
    if (joined.length > MAX_CHARACTERS) throw new ValueError('With its references it is over 4,000,000 characters.');
  }
  return joined;
}

export function renderText(text: string, variables: Variables): string {
  return join(parseTemplate(text), (expression) => textOf(evaluate(expression, variables)));
}

/** A value that is one reference keeps its type. */
export function render(value: unknown, variables: Variables): unknown {
  if (Array.isArray(value)) return value.map((it) => render(it, variables));
  if (typeof value === 'object' && value !== null) return renderFields(value, variables);
  if (typeof value !== 'string') return value;
  const { texts, expressions } = parseTemplate(value);
  const [only] = expressions;
  return only !== undefined && texts.length === 2 && texts.join('') === ''
    ? evaluate(only, variables)
    : renderText(value, variables);
}

export function renderFields(fields: object, variables: Variables): Record<string, unknown> {
  return Object.fromEntries(Object.entries(fields).map(([key, it]) => [key, render(it, variables)]));
}

/** Every text inside a value, with the way to it. */
export function textsIn(value: unknown, path: PropertyKey[]): { text: string; path: PropertyKey[] }[] {
  if (typeof value === 'string') return [{ text: value, path }];
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([key, it]) => textsIn(it, [...path, key]));
}

export function isTrue(condition: string | boolean, variables: Variables): boolean {
  const value = typeof condition === 'boolean' ? condition : evaluate(expressionOf(condition), variables);
  if (typeof value === 'boolean') return value;
  const shown = headOf(JSON.stringify(value), 60);
  throw new ValueError(`"${condition}" gives ${shown}, not true or false. Compare it, as with != "" or > 0.`);
}
