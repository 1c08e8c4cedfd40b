// What reading and sending mail share: how a server is reached, and how Cairn knows its own mail.
import { CairnError } from '../../../../protocol/errors.ts';
import type { Environment } from '../../../../protocol/methods/host.ts';
import { isOnThisMachine, type MailServer } from '../../config/mail.ts';
import { runKeyCommand } from '../../models/keys.ts';
import { variable } from '../../models/providers.ts';

/** There are two marks, because some servers replace a Message-ID, and some drop headers. */
export const OWN_HEADER = 'x-cairn-occurrence';
export const OWN_ID_START = '<cairn-result.';

type Protocol = 'imap' | 'smtp';
type Security = NonNullable<MailServer['security']>;

const PORTS: Record<Protocol, Record<Security, number>> = {
  imap: { tls: 993, starttls: 143, none: 143 },
  smtp: { tls: 465, starttls: 587, none: 25 },
};

export function routeTo(protocol: Protocol, server: MailServer): { host: string; port: number; security: Security } {
  const { host, port } = server;
  const isTlsPort = port === undefined || port === PORTS[protocol].tls;
  const security = server.security ?? (isTlsPort ? 'tls' : isOnThisMachine(host) ? 'none' : 'starttls');
  return { host, port: port ?? PORTS[protocol][security], security };
}

/** Undefined for a server that needs no signing in. */
export async function loginTo(
  protocol: Protocol,
  { user, password_env: name, password_command: command }: MailServer,
  environment: Environment,
  home: string,
  signal: AbortSignal,
): Promise<{ user: string; pass: string } | undefined> {
  if (user === undefined) return undefined;
  const setting = `mail.${protocol}.password_command`;
  // Password managers print notes on the lines that follow.
  const pass = command
    ? (await runKeyCommand(setting, command, environment, home, signal)).split(/\r?\n/)[0]
    : variable(environment, name);
  if (pass) return { user, pass };
  throw new CairnError(
    'key_missing',
    command
      ? `${setting} printed no password. Try it in a terminal.`
      : `The host does not have ${name}, the password of mail.${protocol}. Set it and run \`cairn automations keep-keys\`, or use password_command.`,
  );
}
