// One entry of the route table. Access control and the OpenAPI document both derive from it.
import type { HttpBindings } from '@hono/node-server';
import type { Context } from 'hono';
import type * as z from 'zod';
import type { Client } from '../../../../protocol/client.ts';
import type { Scope } from '../../../../protocol/methods/define.ts';
import type { Grant, HttpHost } from './host.ts';

export type HttpContext = Context<{ Bindings: HttpBindings }>;

/** One request, once it has been let in. */
export interface Visit {
  context: HttpContext;
  host: HttpHost;
  /** Absent only on a public route, when the request brought no valid token. */
  grant: Grant | undefined;
  /** It has the grant's scopes, or else may only read. It closes when the response is over. */
  client: Client;
  /** Aborts when the response is over, the client has left or its token has ended. */
  signal: AbortSignal;
  /** Counts another request against its rate, or throws. For a connection that carries many. */
  countRequest: () => void;
}

export interface Route {
  method: 'GET' | 'POST' | 'PATCH' | 'DELETE';
  /** With `:name` for a parameter. */
  path: string;
  /** A public route must itself keep back all that a stranger may not see. */
  access: Scope | 'public';
  summary: string;
  /** Of its body. By default, 1 MB. */
  maxBytes?: number;
  /** For the OpenAPI document. */
  body?: z.ZodType;
  query?: z.ZodObject;
  result?: z.ZodType;
  /** The answer's media type, when it is not JSON. */
  produces?: string;
  /** Of a success. By default, 200. */
  status?: number;
  handle(visit: Visit): Response | Promise<Response>;
  /** Ends what it keeps between requests, as the server stops. */
  close?(): Promise<void>;
}
