// What a JSON Schema says of one spot in a YAML file that is being typed, and so is seldom valid.
import { isMap, isScalar, isSeq, parseDocument, type Document, type Scalar } from 'yaml';
import * as z from 'zod';

export const Schema = z.object({
  type: z.union([z.string(), z.array(z.string())]).optional(),
  description: z.string().optional(),
  enum: z.array(z.unknown()).optional(),
  const: z.unknown().optional(),
  $ref: z.string().optional(),
  get properties() {
    return z.record(z.string(), Schema).optional();
  },
  get additionalProperties() {
    return z.union([z.boolean(), Schema]).optional();
  },
  get items() {
    // A tuple's list says nothing here, and must not cost the rest of the schema.
    return Schema.optional().catch(undefined);
  },
  get anyOf() {
    return z.array(Schema).optional();
  },
  get oneOf() {
    return z.array(Schema).optional();
  },
  get allOf() {
    return z.array(Schema).optional();
  },
  get definitions() {
    return z.record(z.string(), Schema).optional();
  },
  get $defs() {
    return z.record(z.string(), Schema).optional();
  },
});
export type Schema = z.infer<typeof Schema>;

export interface Suggestion {
  label: string;
  /** Present for a key: what it takes. */
  takes?: 'map' | 'named' | 'list' | 'choice' | 'value';
  description?: string;
}

export interface Spot {
  /** Of the map that has the key, or of the value. */
  path: (string | number)[];
  /** Present when it is a key: all the keys of that map. */
  keys?: string[];
  scalar: Scalar;
  /** Nothing but a word is on its line, which may be a key that has no colon yet, or an item of a list. */
  isAlone?: boolean;
  /** All that the file says. */
  file: unknown;
}

/** Stands at the cursor, so that there is a node to find. */
const MARK = 'x';

/** Where a word that is typed at that offset would stand. */
export function cursorAt(text: string, offset: number): Spot | undefined {
  const [head, tail] = [text.slice(0, offset), text.slice(offset)];
  const isAlone = /^[\s-]*\w*$/.test(head.slice(head.lastIndexOf('\n') + 1)) && /^\w*[ \t]*(\r?\n|$)/.test(tail);
  const spot = spotAt(head + MARK + (isAlone ? tail.replace(/^\w*/, '$&:') : tail), offset);
  return spot && { ...spot, isAlone };
}

export function suggest(schema: Schema, { path, keys, isAlone }: Spot): Suggestion[] {
  const schemas = schemasAt(schema, path);
  if (!keys || (isAlone && schemas.every(({ properties }) => !properties)))
    return schemas.flatMap((it) =>
      choicesOf(it).map((label) => ({ label, description: it.const === undefined ? undefined : it.description })),
    );
  return keysAt(schema, path).filter(({ label }) => !keys.includes(label));
}

export function keysAt(schema: Schema, path: Spot['path']): Suggestion[] {
  return schemasAt(schema, path)
    .flatMap(({ properties = {} }) => Object.entries(properties))
    .map(([label, it]) => {
      const forms = formsOf(it, schema);
      return {
        label,
        takes: kindOf(forms.find(({ $ref, allOf }) => !$ref && !allOf) ?? it),
        description: explain(forms),
      };
    });
}

/** Of a key, or of a value that has words of its own. */
export function describe(schema: Schema, { path, keys, scalar: { value } }: Spot): string | undefined {
  if (keys) return explain(schemasAt(schema, [...path, String(value)]));
  return schemasAt(schema, path).find((it) => it.const === value)?.description;
}

export function spotAt(text: string, offset: number): Spot | undefined {
  const holds = (node: unknown): node is Scalar =>
    isScalar(node) && !!node.range && node.range[0] <= offset && offset < node.range[1];
  const nameOf = (key: unknown): string => (isScalar(key) ? String(key.value) : '');

  function search(node: unknown, path: Spot['path']): Omit<Spot, 'file'> | undefined {
    if (holds(node)) return { path, scalar: node };
    if (isSeq(node)) return node.items.map((item, index) => search(item, [...path, index])).find(Boolean);
    if (!isMap(node)) return undefined;
    return node.items
      .map(({ key, value }) =>
        holds(key)
          ? { path, scalar: key, keys: node.items.map((it) => nameOf(it.key)) }
          : search(value, [...path, nameOf(key)]),
      )
      .find(Boolean);
  }
  const document = parseDocument(text, { logLevel: 'silent' });
  const found = search(document.contents, []);
  return found && { ...found, file: valueOf(document) };
}

/** An alias that is half typed leads nowhere, and one inside its own anchor never ends. */
function valueOf(document: Document): unknown {
  try {
    return JSON.parse(JSON.stringify(document));
  } catch {
    return undefined;
  }
}

function schemasAt(root: Schema, path: Spot['path']): Schema[] {
  const inside = ({ items, properties = {}, additionalProperties }: Schema, step: string | number): Schema[] => {
    const next =
      typeof step === 'number' ? items : Object.hasOwn(properties, step) ? properties[step] : additionalProperties;
    return typeof next === 'object' ? formsOf(next, root) : [];
  };
  return path.reduce((schemas, step) => schemas.flatMap((it) => inside(it, step)), formsOf(root, root));
}

/** The schema, and all that it refers to or may be. A tool's may refer to itself. */
function formsOf(schema: Schema, root: Schema): Schema[] {
  const forms = new Set([schema]);
  for (const { $ref, anyOf = [], oneOf = [], allOf = [] } of forms) {
    const target = $ref === '#' ? root : (root.definitions ?? root.$defs)?.[$ref?.split('/').at(-1) ?? ''];
    for (const form of [...anyOf, ...oneOf, ...allOf, ...(target ? [target] : [])]) forms.add(form);
  }
  return [...forms];
}

function choicesOf(schema: Schema): string[] {
  if (schema.const !== undefined) return [schema.const].map(String);
  return schema.type === 'boolean' ? ['true', 'false'] : (schema.enum ?? []).map(String);
}

function kindOf(schema: Schema): Suggestion['takes'] {
  if (schema.type === 'object')
    return typeof schema.additionalProperties === 'object' && schema.additionalProperties.properties ? 'named' : 'map';
  if (schema.type === 'array') return 'list';
  return choicesOf(schema).length > 0 ? 'choice' : 'value';
}

function explain(forms: Schema[]): string | undefined {
  const { description, enum: choices } = forms.find((it) => it.description) ?? forms[0] ?? {};
  const oneOf = choices && `One of ${choices.map((it) => `\`${String(it)}\``).join(', ')}.`;
  return [description, oneOf].filter(Boolean).join('\n\n') || undefined;
}
