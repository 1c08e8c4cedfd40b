import type { ErrorCode } from '../../../protocol/errors.ts';
import { isSetUpError, OUTCOME_STATUS } from '../../../protocol/outcomes.ts';

export const BAD_USAGE = 2;

const USAGE: ErrorCode[] = [
  'invalid_params',
  'unknown_method',
  'too_large',
  'not_found',
  'ambiguous',
  'wait_closed',
  'unauthorized',
  'forbidden',
  'stale',
  'session_busy',
  'unmerged',
  'workflow_invalid',
  'invalid_trigger',
  'route_not_set',
  'not_offered',
  'automation_busy',
  'automation_idle',
  'automation_archived',
  'recipient_not_allowed',
  'unsupported_extension',
  'invalid_name',
  'invalid_version',
  'extension_management_disabled',
  'not_installed',
];

export function statusOfError(code: ErrorCode): number {
  if (code === 'request_cancelled') return OUTCOME_STATUS.cancelled;
  return isSetUpError(code) || USAGE.includes(code) ? BAD_USAGE : OUTCOME_STATUS.failed;
}
