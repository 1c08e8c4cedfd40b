// A familiar route for a method. Its scope, summary and schemas are the method's.
import * as z from 'zod';
import { methods, type MethodName, type Result } from '../../../../protocol/methods.ts';
import type { Method } from '../../../../protocol/methods/define.ts';
import { readJson } from './body.ts';
import { HttpError } from './errors.ts';
import type { Route, Visit } from './route.ts';

export type Params = Record<string, unknown>;

export interface Mapping<M extends MethodName> extends Partial<Omit<Route, 'method' | 'path' | 'handle' | 'query'>> {
  /** The method's params that the route does not take. */
  omit?: string[];
  /** Takes over from the call, with the params of the path, the query and the body. */
  handle?: (params: Params, visit: Visit) => Response | Promise<Response>;
  /** By default, the result goes as JSON. */
  respond?: (result: Result<M>, visit: Visit) => Response | Promise<Response>;
}

const SPELLINGS: Record<string, boolean> = { true: true, false: false };

export function parametersOf(path: string): string[] {
  return [...path.matchAll(/:(\w+)/g)].map(([, name = '']) => name);
}

/** What does not fit its type stays text, for the schema to refuse. */
function typed(schema: z.core.$ZodType, text: string): unknown {
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodDefault) return typed(schema.unwrap(), text);
  if (schema instanceof z.ZodNumber) return /^-?\d+(\.\d+)?$/.test(text) ? Number(text) : text;
  return schema instanceof z.ZodBoolean && Object.hasOwn(SPELLINGS, text) ? SPELLINGS[text] : text;
}

/** A misspelt `redactArgs` must not pass in silence. */
export function refuseUnknown(given: Params, { shape }: z.ZodObject, where: string): void {
  const unknown = Object.keys(given).find((name) => !Object.hasOwn(shape, name));
  if (unknown === undefined) return;
  const known = Object.keys(shape).join(', ') || 'nothing';
  throw new HttpError(
    'invalid_params',
    `The ${where} has "${unknown.slice(0, 100)}". This route takes ${known} there.`,
  );
}

export function readQuery({ context }: Visit, schema: z.ZodObject): Params {
  // That is the half of a browser's token, which `Access` has read.
  const { pageKey: _, ...given } = context.req.query();
  refuseUnknown(given, schema, 'query');
  return Object.fromEntries(Object.entries(given).map(([name, text]) => [name, typed(schema.shape[name], text)]));
}

/** Params come from the path, and from a body's JSON or else the query. A needed `workspace` is by default the server's. */
export function methodRoute<M extends MethodName>(
  method: Route['method'],
  path: string,
  name: M,
  { omit = [], handle, respond, ...described }: Mapping<M> = {},
): Route {
  const { scope, summary, params, result }: Method = methods[name];
  const taken = new Set([...parametersOf(path), ...omit]);
  const shape = Object.fromEntries(Object.entries(params.shape).filter(([key]) => !taken.has(key)));
  const needsWorkspace = 'workspace' in shape && !z.safeParse(shape['workspace'], undefined).success;
  if (needsWorkspace) shape['workspace'] = z.optional(shape['workspace']);
  const hasJson = (method === 'POST' || method === 'PATCH') && !described.body;
  const [body, query] = hasJson ? [z.object(shape), z.object({})] : [undefined, z.object(shape)];

  return {
    method,
    path,
    access: scope,
    summary,
    body,
    query,
    result,
    ...described,
    async handle(visit) {
      const { context, host, client, signal } = visit;
      const sent = body && (await readJson(context));
      if (sent) refuseUnknown(sent, body, 'body');
      const usual = needsWorkspace && { workspace: host.workspace() };
      const all: Params = { ...usual, ...readQuery(visit, query), ...sent, ...context.req.param() };
      if (handle) return handle(all, visit);
      // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- The host checks the params, and so the result is the method's.
      const answer = (await client.request(name, all, signal)) as Result<M>;
      return respond ? respond(answer, visit) : Response.json(answer, { status: described.status });
    },
  };
}
