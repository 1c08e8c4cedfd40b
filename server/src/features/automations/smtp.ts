import type { Environment } from '../../../../protocol/methods/host.ts';
import type { Config } from '../../config/schema.ts';

export interface Letter {
  /** The same for each try to send it. */
  id: string;
  to: string[];
  subject: string;
  text: string;
}

/** Throws a CairnError unless config has an SMTP server, and allows every one of them. */
export function checkRecipients(_config: Config, _to: string[]): void {}

/** Checks the recipients again. Throws a CairnError, whose code is `mail_failed` when another try may work. */
export async function send(
  _letter: Letter,
  _config: Config,
  _environment: Environment,
  _home: string,
  _signal: AbortSignal,
): Promise<void> {}
