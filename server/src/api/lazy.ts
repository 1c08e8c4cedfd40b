import type { MethodName, Params } from '../../../protocol/methods.ts';
import type { Handlers, Request } from './handler.ts';

/** Handlers for a table of methods, whose code is loaded at the first call. */
export function lazyHandlers<Name extends MethodName>(
  table: Record<Name, unknown>,
  load: () => Promise<Handlers<Name>>,
): Handlers<Name> {
  const handlers: Partial<Record<Name, unknown>> = {};
  for (const name in table)
    handlers[name] = async (params: Params<Name>, request: Request) => (await load())[name](params, request);
  // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- It has one for each of the table's keys.
  return handlers as Handlers<Name>;
}
