// What a workflow's schema cannot know: the host's tools and agents, and what an expression can refer to.
import type { Client } from '../../../protocol/client.ts';
import { Schema, type Spot } from './schema-walk.ts';

type Path = Spot['path'];
type Fields = Record<string, unknown>;

const STEP_LISTS = ['steps', 'parallel', 'on_error'];
/** Their whole value is an expression. */
const BARE = ['when', 'assert', 'foreach'];

/** Such as `steps["unit-tests"].results[0].` at the end of a text. */
const CHAIN = /(?:[\w.]|\[[^[\]]*\])*$/;
const MAX_CHAIN_CHARACTERS = 500;

const about = (description: string): Schema => ({ description });

const RESULTS = {
  every: { status: about('How the step ended'), error: about('Why it failed') },
  tool: {
    text: about("The tool's answer"),
    output: about("The tool's output"),
    json: about('Its output, read as JSON'),
  },
  run_command: { exit_code: about("The command's exit status"), stdout: about('Its output without stderr') },
  read_file: { content: about("The file's text") },
  prompt: { text: about("The agent's answer") },
  ask: { answer: about("The user's answer") },
  event: { data: about('What came with the event') },
};

/** Under a step's `tool`, `agent` or `with`: the schema that holds there, and the spot within it. */
export async function namedAt(spot: Spot, client: Client, workspace: string): Promise<[Schema, Spot] | undefined> {
  const { steps, rest } = stepsAround(spot);
  const [key, ...path] = rest;
  const step = steps.at(-1)?.step;
  if (!step) return undefined;
  const within = (schema: Schema): [Schema, Spot] => [schema, { ...spot, path }];
  if (key === 'agent') {
    const { items } = await client.call('agent/list', { workspace });
    return within({ anyOf: items.map(({ name, description }) => ({ const: name, description })) });
  }
  if (key !== 'tool' && key !== 'with') return undefined;
  // Typing must start no MCP server.
  const { items } = await client.call('tool/list', { workspace, start: false });
  if (key === 'with') {
    const tool = items.find(({ id }) => id === step.tool) ?? items.find(({ name }) => name === step.tool);
    return within(Schema.safeParse(tool?.inputSchema).data ?? {});
  }
  const usable = items.filter(({ mode }) => mode !== 'off');
  return within({ anyOf: usable.map(({ id, description }) => ({ const: id, description })) });
}

/** Inside an expression: all that it can refer to, and the names before the one at the cursor. `head` ends there. */
export function referencesAt(spot: Spot, head: string): [Schema, Path] | undefined {
  if (spot.keys) return undefined;
  const { steps, rest } = stepsAround(spot);
  const key = steps.length > 0 && rest.length === 1 ? String(rest[0]) : '';
  const typed = head.slice(spot.scalar.range?.[0]);
  const expression = /\$\{([^}]*)$/.exec(typed)?.[1] ?? (BARE.includes(key) ? typed : undefined);
  if (expression === undefined || spot.path[0] === 'params') return undefined;
  const chain = CHAIN.exec(expression.slice(-MAX_CHAIN_CHARACTERS))?.[0] ?? '';

  const file = fieldsOf(spot.file);
  const params = Object.entries(fieldsOf(file.params)).map(([name, it]) => [name, described(it, 'description')]);
  const earlier = spot.path[0] === 'output' ? listOf(file.steps) : steps.flatMap(({ before }) => before);
  const loops = steps.filter(({ step }, at) => 'foreach' in step && (at < steps.length - 1 || key !== 'foreach'));
  const items = loops.map(({ step }) => [
    typeof step.as === 'string' ? step.as : 'item',
    about('The item of `foreach`'),
  ]);
  const properties = {
    params: { description: "The workflow's params", properties: Object.fromEntries(params) },
    steps: resultsOf(earlier, 'The results of earlier steps'),
    ...Object.fromEntries(items),
    ...(loops.length > 0 && { index: about("The item's place in the list, from 0") }),
    ...(steps.some(({ list }) => list === 'on_error') && { error: about('Why the step failed') }),
  };
  const links = chain.replace(/\w*$/, '').matchAll(/\[["']([^\]]*)["']\]|\[[^\]]*\]|(\w+)/g);
  return [{ properties }, Array.from(links, ([, quoted, name]) => quoted ?? name ?? 0)];
}

interface Around {
  /** The key of the list that it is in. */
  list: string;
  step: Fields;
  /** What has ended when it starts: those before it in that list, and the step whose failure it deals with. */
  before: Fields[];
}

/** The steps that a spot is inside, outermost first, and its path within the last. */
function stepsAround({ file, path }: Spot): { steps: Around[]; rest: Path } {
  const steps: Around[] = [];
  let holder = fieldsOf(file);
  for (let rest = path; ; rest = rest.slice(2)) {
    const [list, index] = rest;
    if (typeof list !== 'string' || !STEP_LISTS.includes(list) || typeof index !== 'number') return { steps, rest };
    const all = listOf(holder[list]);
    const before = [
      ...(list === 'on_error' ? [{ ...holder, on_error: [] }] : []),
      ...(list === 'parallel' ? [] : all.slice(0, index)),
    ];
    holder = all[index] ?? {};
    steps.push({ list, step: holder, before });
  }
}

function inside(step: Fields): Fields[] {
  return STEP_LISTS.flatMap((list) => listOf(step[list]));
}

/** The step, and those in it that ran only once. */
function leftBy(step: Fields): Fields[] {
  return [step, ...('foreach' in step ? [] : inside(step).flatMap(leftBy))];
}

function resultsOf(steps: Fields[], description: string): Schema {
  const results = steps.flatMap(leftBy).flatMap((it) => (typeof it.id === 'string' ? [[it.id, resultOf(it)]] : []));
  return { description, properties: Object.fromEntries(results) };
}

function resultOf(step: Fields): Schema {
  const tool = typeof step.tool === 'string' ? step.tool.split('/').at(-1) : undefined;
  const schema = Schema.safeParse(step.schema).data;
  const own = {
    ...RESULTS.every,
    ...(tool && RESULTS.tool),
    ...((tool === 'run_command' || tool === 'read_file') && RESULTS[tool]),
    ...('prompt' in step && RESULTS.prompt),
    ...(schema && { json: { ...schema, description: 'The answer, as the JSON that `schema` asks for' } }),
    ...('ask' in step && RESULTS.ask),
    ...('event' in step && RESULTS.event),
  };
  if (!('foreach' in step)) return { ...described(step, 'name'), properties: own };
  const inner = inside(step).length > 0 && { steps: resultsOf(inside(step), 'The results of the steps in it') };
  const results = { description: 'The result of each item, in order', items: { properties: { ...own, ...inner } } };
  return { ...described(step, 'name'), properties: { ...RESULTS.every, results } };
}

function described(value: unknown, key: string): Schema {
  const text = fieldsOf(value)[key];
  return typeof text === 'string' ? about(text) : {};
}

function fieldsOf(value: unknown): Fields {
  return typeof value === 'object' && value !== null ? { ...value } : {};
}

function listOf(value: unknown): Fields[] {
  return Array.isArray(value) ? value.map(fieldsOf) : [];
}
