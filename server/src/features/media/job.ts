import { join } from 'node:path';
import type { Client } from '../../../../protocol/client.ts';
import { CairnError } from '../../../../protocol/errors.ts';
import type { AgentParts } from '../../agent/active-run.ts';
import type { Runner } from '../../agent/runner.ts';
import type { Visitor } from '../../api/handler.ts';
import type { Choices, Route } from './routes.ts';

/** In base64, a file of this size still fits in one message. */
export const MAX_RESULT_BYTES = 40 * 2 ** 20;

export interface Surroundings {
  parts: AgentParts;
  runner: Runner;
  connect(visitor: Visitor): Client;
}

/** One use of a route. */
export interface Job extends Surroundings, Choices {
  route: Route;
  root?: string;
  sessionId?: string;
  /** The user asked for this, so a tool behind the route need not ask again. */
  isApproved: boolean;
  /** The token that it is done for, when that may not approve. */
  guest?: string;
  signal: AbortSignal;
}

export interface Clip {
  mediaType: string;
  bytes: Buffer;
}

export function tooLarge(): CairnError {
  const message = `The result is over ${MAX_RESULT_BYTES / 2 ** 20} MB, the limit. Ask for less, or for a compressed format.`;
  return new CairnError('invalid_params', message);
}

/** Where a recording or an image lies while a tool reads it. */
export function inputsIn(home: string): string {
  return join(home, 'media', 'inputs');
}
