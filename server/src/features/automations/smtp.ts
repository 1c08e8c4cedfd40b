// Sends one mail, to those whom the user's config allows.
import { once } from 'node:events';
import { connect } from 'node:net';
import { createTransport } from 'nodemailer';
import * as z from 'zod';
import { CairnError, messageOf } from '../../../../protocol/errors.ts';
import type { Environment } from '../../../../protocol/methods/host.ts';
import { coversAddress, isAddress, type MailSettings } from '../../config/mail.ts';
import type { Config } from '../../config/schema.ts';
import { headOf } from '../../text/cap.ts';
import { loginTo, OWN_HEADER, OWN_ID_START, routeTo } from './mail-account.ts';

const MAX_SECONDS = 120;
const Refusal = z.object({ code: z.string().optional(), responseCode: z.number().min(500) });

export interface Letter {
  /** The same for each try to send it. */
  id: string;
  to: string[];
  subject: string;
  text: string;
}

/** Throws a CairnError unless config has an SMTP server, and allows every one of them. */
export function checkRecipients({ mail }: Config, to: string[]): NonNullable<MailSettings['smtp']> {
  if (!mail?.smtp)
    throw new CairnError('config_invalid', 'There is no server to send mail through. Set mail.smtp in your config.');
  for (const address of to) {
    if (!isAddress(address))
      throw new CairnError('invalid_params', `${JSON.stringify(address)} is no address. Write it as me@example.com.`);
    if (!mail.recipients?.some((allowed) => coversAddress(allowed, address)))
      throw new CairnError(
        'recipient_not_allowed',
        `Mail may not go to ${address}. To allow it, add it to mail.recipients in your config.`,
      );
  }
  return mail.smtp;
}

/** Checks the recipients again. Throws a CairnError, whose code is `mail_failed` when another try may work. */
export async function send(
  { id, to, subject, text }: Letter,
  config: Config,
  environment: Environment,
  home: string,
  signal: AbortSignal,
): Promise<void> {
  const server = checkRecipients(config, to);
  const { host, port, security } = routeTo('smtp', server);
  const from = server.from ?? server.user ?? '';
  const auth = await loginTo('smtp', server, environment, home, signal).catch((error: unknown) => {
    throw new CairnError('mail_failed', messageOf(error));
  });
  const deadline = AbortSignal.timeout(MAX_SECONDS * 1000);
  // The socket is ours, because nodemailer cannot be stopped otherwise.
  const connection = connect({ host, port, signal: AbortSignal.any([signal, deadline]) }).on('error', () => {});
  let rejected: unknown[];
  try {
    await once(connection, 'connect');
    const tls = { secure: security === 'tls', requireTLS: security === 'starttls', ignoreTLS: security === 'none' };
    ({ rejected } = await createTransport({ host, port, connection, auth, ...tls }).sendMail({
      from: { name: 'Cairn', address: from },
      to: to.map((address) => ({ name: '', address })),
      subject: subject.replaceAll(/[\s\p{Cc}]+/gu, ' '),
      text,
      messageId: `${OWN_ID_START}${id}${from.slice(from.indexOf('@'))}>`,
      headers: { 'Auto-Submitted': 'auto-generated', 'X-Auto-Response-Suppress': 'All', [OWN_HEADER]: id },
    }));
  } catch (error) {
    signal.throwIfAborted();
    const said = deadline.aborted ? `it took more than ${MAX_SECONDS} s` : messageOf(error) || 'no connection';
    const cause = headOf(auth ? said.replaceAll(auth.pass, '[hidden]') : said, 300).trim();
    const refusal = Refusal.safeParse(error).data;
    const remedy = refusal?.code === 'EAUTH' ? 'the user and the password of mail.smtp' : 'mail.smtp';
    const message = `Sending through ${host}:${port} failed (${cause}). Check ${remedy}.`;
    throw new CairnError(refusal ? 'config_invalid' : 'mail_failed', message);
  } finally {
    connection.destroy();
  }
  // Another try would reach the others twice.
  if (rejected.length > 0)
    throw new CairnError(
      'recipient_not_allowed',
      `${host} refused ${rejected.join(', ')}, though the others got it. Check the address.`,
    );
}
