// An agent's answer as JSON that fits a schema.
import * as z from 'zod';
import { messageOf } from '../../../../protocol/errors.ts';
import { listIssues } from '../../../../protocol/input-problems.ts';
import { parseJson } from '../../text/json.ts';
import { bounded, ValueError } from './expressions.ts';

type Schema = Record<string, unknown>;

const KEYWORDS = ['type', 'enum', 'const', 'anyOf', 'oneOf', 'allOf', '$ref'];

export function validatorOf(schema: Schema): z.ZodType {
  // Without one of these, anything would fit.
  if (!KEYWORDS.some((keyword) => keyword in schema))
    throw new ValueError('The schema needs a type, as in "type: object" beside its "properties".');
  try {
    return z.fromJSONSchema(schema, { defaultTarget: 'definitions' in schema ? 'draft-7' : 'draft-2020-12' });
  } catch (error) {
    throw new ValueError(`The schema cannot be used: ${messageOf(error).replace(/\.$/, '')}.`);
  }
}

export function withSchema(prompt: string, schema: Schema): string {
  return `${prompt}\n\nYour last message must be JSON and nothing else. It must fit this JSON Schema:\n${JSON.stringify(schema)}`;
}

/** The work is done, and only its report is asked for again. */
export function repairPrompt(answer: string, problem: string, schema: Schema): string {
  return withSchema(`Rewrite this answer, and use no tool. ${problem}\n\n<answer>\n${answer}\n</answer>`, schema);
}

/** Models put a fence or a sentence around it, whatever they are told. */
function jsonIn(answer: string): unknown {
  const fenced = [...answer.matchAll(/^```\w*\n(.*?)^```/gms)].at(-1)?.[1];
  const start = answer.search(/[[{]/);
  const end = answer.lastIndexOf(answer[start] === '[' ? ']' : '}');
  return [answer, fenced ?? '', answer.slice(start, end + 1)].map(parseJson).find((it) => it !== undefined);
}

export function readAnswer(answer: string, schema: Schema): { json: unknown } | { problem: string } {
  const json = jsonIn(answer);
  if (json === undefined) return { problem: 'It is not JSON.' };
  try {
    const { data, error } = bounded(() => validatorOf(schema).safeParse(json, { jitless: true }));
    return error
      ? { problem: `It does not fit the schema: ${listIssues(error.issues, 'the whole')}.` }
      : { json: data };
  } catch (error) {
    if (error instanceof ValueError) return { problem: `It could not be checked. ${error.message}.` };
    throw error;
  }
}
