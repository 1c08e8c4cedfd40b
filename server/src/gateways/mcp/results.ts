import { ProtocolError, ProtocolErrorCode, type CallToolResult } from '@modelcontextprotocol/server';
import { hasCode, messageOf } from '../../../../protocol/errors.ts';
import type { RunResult } from '../../../../protocol/resources.ts';

export function success(text: string): CallToolResult {
  return { content: [{ type: 'text', text }] };
}

/** A result, not an error of the protocol, so that the calling model reads it. */
export function failure(text: string): CallToolResult {
  return { ...success(text), isError: true };
}

/** For a request that has no way to fail but the protocol's. */
export function refuse(error: unknown): never {
  if (!hasCode(error, 'not_found', 'invalid_params', 'too_large')) throw error;
  throw new ProtocolError(ProtocolErrorCode.InvalidParams, messageOf(error));
}

/** Every list is one page, so no cursor can be one of ours. */
export function onePage<List>(list: () => List): (request: { params?: { cursor?: string } }) => List {
  return ({ params }) => {
    if (!params?.cursor) return list();
    throw new ProtocolError(ProtocolErrorCode.InvalidParams, 'That is no cursor of this list. Ask with none.');
  };
}

export function failureOf({ outcome, error }: RunResult): string {
  return error?.message ?? (outcome === 'timed_out' ? 'It reached its time limit.' : 'The user stopped it in Cairn.');
}
