// A value in a command is one word, whatever it holds and whatever quotes the reference stands in.
import { forEachChild, parse, type SyntaxNode } from 'unbash';
import { evaluate, ValueError, type Variables } from './expressions.ts';
import { join, parseTemplate, textOf, type Template } from './templates.ts';

const MAX_REFERENCES = 200;

/** The quote that is open where a reference stands. */
type Quote = '' | '"' | "'";

/** Where the shell reads a word again, or takes no quotes. */
const UNSAFE: [RegExp, string][] = [
  [/^HereDoc/, 'a here-document. Use a here-string: <<< ${…}'],
  [/^Arithmetic|^ArrayValue$/, 'shell arithmetic or an array. Compute it inside ${…}'],
  [/^TestCommand$/, '[[ ]]. Use [ ], or the step\'s "when"'],
  [/^(Parameter|Simple|Brace)Expansion$|Glob$|^AnsiCQuoted$|^LocaleString$/, 'an expansion. Give it a word of its own'],
];

const markOf = (at: number): string => `cairn0reference${at}x`;

/** The command with a plain word for each reference. */
export function withMarks(template: Template): string {
  return join(template, (_, at) => markOf(at));
}

function whyUnsafe(node: SyntaxNode): string | undefined {
  if (node.type === 'CommandExpansion' && node.text.startsWith('`')) return 'backticks. Use $( )';
  if (node.type === 'Assignment' && node.index) return 'an assignment to an array';
  return UNSAFE.find(([types]) => types.test(node.type))?.[1];
}

/** The nodes from the script down to the smallest that holds the mark. */
function pathTo(node: SyntaxNode, mark: string): SyntaxNode[] | undefined {
  let inner: SyntaxNode[] | undefined;
  forEachChild(node, (child) => void (inner ??= pathTo(child, mark)));
  if (inner) return [node, ...inner];
  return 'text' in node && node.text.includes(mark) ? [node] : undefined;
}

/** Throws for a reference that no quoting would keep to one word. */
export function quotesOf(template: Template): Quote[] {
  if (template.expressions.length === 0) return [];
  if (template.expressions.length > MAX_REFERENCES)
    throw new ValueError(`A command may have ${MAX_REFERENCES} references. Split it, or use foreach.`);
  const marked = withMarks(template);
  const script = parse(marked);
  const [error] = script.errors ?? [];
  if (error) throw new ValueError(`The command is not valid bash: ${error.message}.`);
  return template.expressions.map((expression, at) => {
    const path = marked.split(markOf(at)).length === 2 ? pathTo(script, markOf(at)) : undefined;
    const [leaf, parent] = path?.toReversed() ?? [];
    const isEscaped = leaf?.type !== 'SingleQuoted' && /(?<!\\)(\\\\)*\\$/.test(template.texts[at] ?? '');
    const place = path ? path.map(whyUnsafe).find(Boolean) : 'a comment, or a name. Remove it';
    if (place ?? isEscaped) {
      const where = place ? `inside ${place}` : 'after a backslash. For a shell variable, write $NAME or $${NAME}';
      throw new ValueError(`\${${expression}} cannot be kept to one word ${where}.`);
    }
    return leaf?.type === 'SingleQuoted' ? "'" : parent?.type === 'DoubleQuoted' ? '"' : '';
  });
}

/** As it stands between single quotes. */
export function escapeForQuotes(value: string): string {
  return value.replaceAll("'", `'\\''`);
}

export function renderCommand(command: string, variables: Variables): string {
  const template = parseTemplate(command);
  const quotes = quotesOf(template);
  return join(template, (expression, at) => {
    const value = escapeForQuotes(textOf(evaluate(expression, variables)));
    // An open double quote is closed around the value, and an open single quote is already the right one.
    return quotes[at] === "'" ? value : `${quotes[at]}'${value}'${quotes[at]}`;
  });
}
