// From what another program says of its tool to what the agent needs of one.
import * as z from 'zod';
import { CairnError, messageOf } from '../../../../protocol/errors.ts';
import type { LentTool } from '../../../../protocol/methods/tools.ts';
import type { Tool } from '../../agent/tool.ts';

const MAX_TOOL_CHARACTERS = 100_000;
const ANY_INPUT = z.record(z.string(), z.unknown());

type Fields = Record<string, unknown>;

/** `remedy` is for a schema that cannot be checked. */
export function describeTool(
  given: LentTool,
  remedy: string,
): Pick<Tool, 'description' | 'category' | 'examples' | 'inputSchema' | 'input'> {
  const { name, description, category, examples, checksInput } = given;
  const { inputSchema = { type: 'object', properties: {} } } = given;
  if (JSON.stringify(given).length > MAX_TOOL_CHARACTERS)
    throw new CairnError(
      'too_large',
      `The tool "${name}" is over 100,000 characters long. Shorten its schema or examples.`,
    );
  if (inputSchema.type !== 'object')
    throw new CairnError('invalid_params', `The input of "${name}" must be an object, with a key for each parameter.`);
  const input = checksInput ? ANY_INPUT : ANY_INPUT.pipe(compile(name, inputSchema, remedy));
  return { description, category, examples, inputSchema, input };
}

function compile(name: string, schema: Fields, remedy: string): z.ZodType<Fields, Fields> {
  // zod follows a $ref only to where the schema's draft keeps definitions, and many schemas name no draft.
  const defaultTarget = 'definitions' in schema ? 'draft-7' : 'draft-2020-12';
  try {
    // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- The schema's type is "object".
    return z.fromJSONSchema(schema, { defaultTarget }) as z.ZodType<Fields, Fields>;
  } catch (cause) {
    throw new CairnError('invalid_params', `The schema of "${name}" cannot be used: ${messageOf(cause)}. ${remedy}`);
  }
}
