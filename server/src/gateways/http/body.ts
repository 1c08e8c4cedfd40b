// A request's body. The route's `maxBytes` has been applied by the time that these run.
import * as z from 'zod';
import { listIssues } from '../../../../protocol/input-problems.ts';
import { HttpError, ParamError } from './errors.ts';
import type { HttpContext } from './route.ts';

const MAX_DEPTH = 200;
/** A schema makes an issue for each wrong one, which takes a hundred times the memory of its two bytes. */
const MAX_VALUES = 500_000;

/** An empty body is an empty object. The type is not checked, because `curl -d` sends a wrong one. */
export async function readJson({ req }: HttpContext): Promise<Record<string, unknown>> {
  const bytes = await req.arrayBuffer();
  let value: unknown;
  try {
    const text = new TextDecoder('utf-8', { fatal: true }).decode(bytes);
    value = text.trim() ? JSON.parse(text) : {};
  } catch (error) {
    if (!(error instanceof SyntaxError || error instanceof TypeError)) throw error;
    throw new HttpError('invalid_request', `The body must be JSON in UTF-8. ${error.message}.`);
  }
  if (!(value instanceof Object) || Array.isArray(value))
    throw new HttpError('invalid_params', 'The body must be a JSON object.');
  checkShape(value);
  return Object(value);
}

/** `what` names the value in an error, such as "the body". */
export function parse<Schema extends z.ZodType>(what: string, schema: Schema, value: unknown): z.infer<Schema> {
  try {
    return schema.parse(value);
  } catch (error) {
    // zod passes a list's issues on as arguments, of which a stack holds only so many.
    if (error instanceof RangeError) throw new ParamError('', `There are too many mistakes in ${what} to list.`);
    if (!(error instanceof z.ZodError)) throw error;
    const { issues } = error;
    throw new ParamError(
      issues[0]?.path.join('.') ?? '',
      `There is a mistake in ${what}. ${listIssues(issues, what)}.`,
    );
  }
}

function checkShape(value: object): void {
  let count = 0;
  for (let level = [value], depth = 1; level.length > 0; depth++) {
    if (depth > MAX_DEPTH) throw new HttpError('too_large', `JSON may nest ${MAX_DEPTH} levels deep.`);
    level = level.flatMap((it) => {
      const values: unknown[] = Array.isArray(it) ? it : Object.values(it);
      count += values.length;
      if (count > MAX_VALUES) throw new HttpError('too_large', 'JSON may hold 500,000 values. Send less at once.');
      return values.filter((inner) => inner instanceof Object);
    });
  }
}
