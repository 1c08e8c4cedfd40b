// The one way from a method's name to its handler: lookup, scope, validation.
import { ResponseError } from 'vscode-languageserver';
import type * as z from 'zod';
import { CairnError, messageOf, type ErrorCode } from '../../../protocol/errors.ts';
import { listIssues } from '../../../protocol/input-problems.ts';
import { isMethod, methods, type MethodName, type Params } from '../../../protocol/methods.ts';
import type { Scope } from '../../../protocol/methods/define.ts';
import type { Log } from '../host-options.ts';
import { isShallow } from '../text/json.ts';
import { nearest } from '../text/nearest.ts';
import type { Caller, Handlers, Request } from './handler.ts';

/** JSON-RPC's and LSP's own numbers. Everything else is LSP's RequestFailed. */
const NUMBERS: Partial<Record<ErrorCode, number>> = {
  invalid_request: -32600,
  unknown_method: -32601,
  invalid_params: -32602,
  internal: -32603,
  not_initialized: -32002,
  request_cancelled: -32800,
};
const PARSE_ERROR = -32700;
const REQUEST_FAILED = -32803;
/** Far short of what would overflow the stack of whatever checks or stores them. */
const MAX_DEPTH = 200;

export function dispatch(handlers: Handlers, name: string, params: unknown, request: Request): unknown {
  if (isMethod(name)) return invoke(handlers, name, params, request);
  const guess = nearest(name.slice(0, 100), Object.keys(methods));
  throw new CairnError('unknown_method', `There is no method "${name}".${guess ? ` Did you mean "${guess}"?` : ''}`);
}

function invoke<M extends MethodName>(handlers: Handlers<M>, name: M, params: unknown, request: Request): unknown {
  const { scope } = methods[name];
  requireScope(request.caller, scope, name);
  if (scope !== 'read') request.caller.visitor?.countRequest?.();
  // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- TypeScript cannot tie a schema to its own key.
  return handlers[name](parseParams(name, methods[name].params, params) as Params<M>, request);
}

export function parseParams<Schema extends z.ZodType>(name: string, schema: Schema, params: unknown): z.infer<Schema> {
  if (!isShallow(params, MAX_DEPTH))
    throw new CairnError(
      'too_large',
      `The params of ${name} are nested over ${MAX_DEPTH} levels deep. Send them flatter.`,
    );
  const parsed = schema.safeParse(params ?? {});
  if (parsed.success) return parsed.data;
  throw new CairnError('invalid_params', `Wrong params for ${name}. ${listIssues(parsed.error.issues, 'params')}.`);
}

export function requireScope(caller: Caller, scope: Scope, what: string): void {
  if (caller.scopes.includes(scope)) return;
  throw new CairnError('forbidden', `${what} needs the ${scope} scope, which this connection lacks.`);
}

export function toWire(error: unknown, log: Log): ResponseError<{ code: ErrorCode }> {
  if (!(error instanceof CairnError)) {
    log.error('A request failed', error);
    return toWire(
      new CairnError('internal', `A fault in Cairn: ${messageOf(error)}. The host log has the details.`),
      log,
    );
  }
  const isParseError = error.code === 'invalid_request' && error.cause instanceof SyntaxError;
  return new ResponseError(isParseError ? PARSE_ERROR : (NUMBERS[error.code] ?? REQUEST_FAILED), error.message, {
    ...error.data,
    code: error.code,
  });
}
