// The one shape of an error over HTTP. It is also OpenAI's, so that their clients read it.
import { homedir } from 'node:os';
import { dirname, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import * as z from 'zod';
import { CairnError, type ErrorCode } from '../../../../protocol/errors.ts';
import { InstallFailure } from '../../../../protocol/methods/plugins.ts';
import { InputProblem } from '../../../../protocol/methods/tools.ts';
import { WorkflowProblem } from '../../../../protocol/methods/workflows.ts';
import type { HttpHost } from './host.ts';

const Details = z.object({ problems: z.array(InputProblem).describe("What is wrong with a tool's input") });

const Mistakes = z.object({ problems: z.array(WorkflowProblem).min(1).describe('What is wrong with a workflow') });

export const Envelope = z.object({
  error: z.object({
    code: z.string().describe('Stable, such as not_found'),
    message: z.string(),
    type: z.string(),
    param: z.string().nullable().describe('The field at fault, where the route itself checks it'),
    data: z.union([Details, Mistakes, InstallFailure]).optional(),
  }),
});
export type Envelope = z.infer<typeof Envelope>;

const STATUSES: Partial<Record<ErrorCode, number>> = {
  invalid_request: 400,
  context_overflow: 400,
  unsupported_extension: 400,
  invalid_name: 400,
  invalid_version: 400,
  unauthorized: 401,
  forbidden: 403,
  tool_denied: 403,
  extension_management_disabled: 403,
  not_found: 404,
  not_installed: 404,
  unknown_method: 404,
  too_large: 413,
  invalid_params: 422,
  ambiguous: 422,
  tool_failed: 422,
  workflow_invalid: 422,
  invalid_trigger: 422,
  recipient_not_allowed: 403,
  rate_limited: 429,
  config_invalid: 500,
  storage_failed: 500,
  internal: 500,
  key_missing: 502,
  key_refused: 502,
  model_failed: 502,
  install_failed: 502,
  uninstall_failed: 502,
  host_unavailable: 503,
  timeout: 504,
};
/** Every other code says that the request does not fit the present state. */
const CONFLICT = 409;

const TYPES: Record<number, string> = { 401: 'authentication_error', 403: 'permission_error', 429: 'rate_limit_error' };

/** From the start of a word to its last separator: a file: URI, or an absolute path of two parts or more. */
const FOLDERS = /(?<=^|[\s"'`(=])(?:file:\/\/|[A-Za-z]:)?[\\/](?:[^\s"'`\\/]+[\\/])+/g;

/** The gateway's own refusal. Its message may name a route, which is not to be taken for a file's path. */
export class HttpError extends CairnError {
  readonly headers: Record<string, string>;

  constructor(code: ErrorCode, message: string, headers: Record<string, string> = {}) {
    super(code, message);
    this.headers = headers;
  }
}

export class ParamError extends HttpError {
  readonly param: string;

  constructor(param: string, message: string) {
    super('invalid_params', message);
    this.param = param;
  }
}

export function typeOf(status: number): string {
  return TYPES[status] ?? (status < 500 ? 'invalid_request_error' : 'server_error');
}

export function describeError(cause: unknown, host: HttpHost): Envelope & { status: number } {
  if (!(cause instanceof CairnError)) host.report(cause);
  const code = cause instanceof CairnError ? cause.code : 'internal';
  const status = STATUSES[code] ?? CONFLICT;
  const type = typeOf(status);
  const param = (cause instanceof ParamError && cause.param) || null;
  return { status, error: { code, message: messageFor(cause, host), type, param, ...detailsOf(cause, host) } };
}

export function errorResponse(cause: unknown, host: HttpHost): Response {
  const { status, error } = describeError(cause, host);
  return Response.json({ error }, { status, headers: cause instanceof HttpError ? cause.headers : undefined });
}

function messageFor(cause: unknown, host: HttpHost): string {
  if (!(cause instanceof CairnError) || cause.code === 'internal')
    return 'A fault in Cairn. The host log has the details.';
  if (cause instanceof HttpError) return cause.message;
  return withoutPaths(cause.message, host);
}

/** Nothing else of an error's data goes out, since it may name files. */
function detailsOf(cause: unknown, host: HttpHost): Pick<Envelope['error'], 'data'> {
  const data = cause instanceof CairnError && cause.data;
  const failure = InstallFailure.safeParse(data).data;
  if (failure) return { data: failure };
  const mistakes = Mistakes.safeParse(data).data?.problems.map((it) => ({
    ...it,
    message: withoutPaths(it.message, host),
  }));
  if (mistakes) return { data: { problems: mistakes } };
  const given = Details.safeParse(data).data;
  const problems = given?.problems.map(({ path, constraint, message }) => ({
    path,
    // A regular expression only looks like a path.
    constraint: constraint.startsWith('pattern: ') ? constraint : withoutPaths(constraint, host),
    message: withoutPaths(message, host),
  }));
  return problems ? { data: { problems } } : {};
}

/** A space ends a path for the pattern, so the folders that we know are first made into words. */
function withoutPaths(text: string, host: HttpHost): string {
  const workspace = host.workspace();
  const known = [...(workspace ? [fileURLToPath(workspace), dirname(fileURLToPath(workspace))] : []), homedir()];
  return known
    .reduce(
      (rest, folder) => rest.replaceAll(folder + sep, () => folder.replaceAll(/[\s"'`]/g, '_') + sep),
      text.replaceAll(host.home, '$CAIRN_HOME'),
    )
    .replaceAll(FOLDERS, '…/');
}
