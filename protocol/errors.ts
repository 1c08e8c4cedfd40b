/** Every code that can appear in an error's `data.code`, with its meaning. A released code never changes. */
export const ERROR_CODES = {
  invalid_request: 'The frame was not a JSON-RPC request.',
  invalid_params: 'The params do not fit the method.',
  unknown_method: 'The host has no such method.',
  not_initialized: '`initialize` must come first.',
  protocol_mismatch: 'Client and host speak different major versions of the protocol.',
  unauthorized: 'A request over HTTP has no token, or one that is not valid.',
  rate_limited: 'A token has made too many requests. `Retry-After` says how long to wait.',
  forbidden: 'This connection lacks the scope that the method needs.',
  too_large: 'The input is past a stated limit.',
  not_found: 'No session, run, wait or file has that id or name.',
  ambiguous: 'More than one thing matches.',
  run_not_active: 'The run has ended.',
  session_busy: 'The session has an active run.',
  wait_closed: 'The wait was answered already, or its run has ended.',
  stale: 'What the request names has changed since the client saw it.',
  unmerged: 'A worktree has changes that were not brought back.',
  replay_differs: 'A tool result of a replay is not the recorded one.',
  request_cancelled: 'The client cancelled the request.',
  config_invalid: 'A config file has a mistake.',
  model_not_configured: 'No model is chosen, or its provider is not defined.',
  key_missing: 'The provider needs a key, and there is none.',
  key_refused: 'The provider refused the key.',
  model_failed: 'The model server failed or could not be reached.',
  context_overflow: "The conversation no longer fits the model's window.",
  iteration_limit: 'The run reached `max_tool_iterations`.',
  run_stopped: 'A run waits for the user, was cancelled or timed out. Only the library raises it.',
  tool_failed: 'A tool that was called directly failed.',
  tool_denied: 'Policy, a hook or the user refused a tool that was called directly.',
  workflow_invalid: 'A workflow has mistakes, so nothing of it ran. `data.problems` has each, with its line.',
  step_denied: 'Policy, a hook or the user refused a step of a workflow.',
  step_failed: 'A step of a workflow failed.',
  invalid_trigger: "An automation's trigger or time zone cannot work.",
  automation_busy: 'An occurrence of the automation is under way.',
  automation_idle: 'No occurrence of the automation is under way.',
  automation_archived: 'The automation is archived.',
  recipient_not_allowed: 'Config does not let mail go to that address.',
  mail_failed: 'A mail server could not be reached, or asked to be tried later.',
  route_not_set: 'No model or tool is set for that kind of media.',
  not_offered: 'The provider does not offer that.',
  server_failed: 'An MCP server could not be started or reached, or refused a request.',
  unsupported_extension: "A package's name is of no kind that `plugin/kinds` lists.",
  invalid_name: 'It is not the name of a package on an npm registry.',
  invalid_version: 'It is no semver version or range, and no tag.',
  extension_management_disabled: "Changing plugins needs `plugins.allow_management` in the user's config.",
  not_installed: 'No plugin of that name is installed.',
  entrypoint_missing: 'A package declares no entry, or one that cannot be used, so it was not installed.',
  rollback_failed: 'A package was not installed, and its files could not be removed. They are not used.',
  install_failed: 'npm failed, or the plugin could not be stored. The host log has the details.',
  uninstall_failed: 'The plugin could not be removed, and is still installed.',
  timeout: 'An install took longer than `plugins.install_timeout_s`.',
  storage_failed: 'The ledger could not be read or written.',
  host_unavailable: 'The host could not be started or reached.',
  host_outdated:
    "An older host, which stays until its runs stop, lacks a method or param. Only Cairn's clients raise it.",
  internal: 'A fault in Cairn. The host log has the details.',
} as const;

export type ErrorCode = keyof typeof ERROR_CODES;

/** A failure whose message is meant for the user: what happened, then what to do. */
export class CairnError extends Error {
  override readonly name: string = 'CairnError';
  readonly code: ErrorCode;
  /** What a program needs to act on it. On the wire it is beside `code`. */
  readonly data: Record<string, unknown> | undefined;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions & { data?: Record<string, unknown> }) {
    super(message, options);
    this.code = code;
    this.data = options?.data;
  }
}

export function isErrorCode(code: unknown): code is ErrorCode {
  return typeof code === 'string' && Object.hasOwn(ERROR_CODES, code);
}

export function hasCode(error: unknown, ...codes: ErrorCode[]): error is CairnError {
  return error instanceof CairnError && codes.includes(error.code);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Turns a JSON-RPC error back into the failure that the host raised. */
export function fromWire(error: unknown): CairnError {
  if (error instanceof CairnError) return error;
  const data = error instanceof Object && 'data' in error ? error.data : undefined;
  const { code, ...rest }: Record<string, unknown> = data instanceof Object ? Object(data) : {};
  return new CairnError(isErrorCode(code) ? code : 'internal', messageOf(error), { cause: error, data: rest });
}
